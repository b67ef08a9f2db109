import json
from html import escape

from playwright.sync_api import expect

from tests.support import POSTGRES_MANUAL, folder_pages

LIST = "<ul><li><b>Ada</b> <i>1815</i><li><b>Bo</b> <i>1950</i></ul>"


def cells(tab, row=1):
    return tab.locator(f"#items tbody tr:nth-child({row}) td:not(:first-child)")


def pick(tab, text):
    tab.frame_locator("#frame").get_by_text(text, exact=True).first.click()
    return tab.locator("#picker .choice").first


def test_clicks_build_a_file_that_crawls(window, serve, scrapekit, tmp_path):
    site = serve(folder_pages(POSTGRES_MANUAL))
    tab = window("commands.yaml", f"{site.url}/sql-commands.html")
    page = tab.frame_locator("#frame")
    total = (POSTGRES_MANUAL / "sql-commands.html").read_text().count('class="refpurpose"')

    rows = pick(tab, "ALTER DOMAIN")
    expect(rows).to_contain_text(f"{total} rows")
    rows.get_by_role("button").click()
    expect(page.locator("[data-row]")).to_have_count(total)
    for name, text in (("name", "ABORT"), ("purpose", "— change a database")):
        field = pick(tab, text).get_by_label("Name of the field")
        field.fill(name)
        field.press("Enter")
        expect(tab.get_by_role("columnheader", name=name)).to_be_visible()
    expect(cells(tab)).to_have_text(["ABORT", "— abort the current transaction"])
    expect(page.locator("[data-colour]")).to_have_count(2 * total)

    tab.keyboard.press("Control+z")
    expect(cells(tab)).to_have_text(["ABORT"])
    tab.keyboard.press("Control+Shift+z")
    expect(cells(tab)).to_have_count(2)
    assert site.paths == ["/sql-commands.html"]
    assert sum(url.endswith("/view") for url in tab.asked) == 1

    tab.get_by_role("button", name="Save").click()
    expect(tab.locator("#unsaved")).to_be_hidden()
    assert (tmp_path / "commands.yaml").read_text().splitlines()[1:] == [
        "each: .toc dt",
        "fields:",
        "  name: a",
        "  purpose: .refpurpose",
    ]
    items = scrapekit("run", "commands.yaml").items
    assert len(items) == total
    assert {
        "name": "VACUUM",
        "purpose": "— garbage-collect and optionally analyze a database",
    } in items

    tab.get_by_role("button", name="Record test").click()
    expect(tab.locator("#toast")).to_contain_text("Recorded")
    (recorded,) = tmp_path.glob("commands.yaml*/*.json")
    assert json.loads(recorded.read_text())["items"] == items


def test_typing_errors_a_detail_page_and_a_change_on_disk(window, serve, write):
    site = serve({"/": '<p><a href="/ada">Ada</a>', "/ada": "<h1>Ada Lovelace</h1>"})
    text = f"start: {site.url}/\neach: p\ndetail:\n  link: a\nfields:\n  name: a"
    file = write("people.yaml", text.replace("\n", "\r\n").encode())
    tab = window("people.yaml")
    editor = tab.get_by_label("Definition", exact=True)
    expect(cells(tab)).to_have_text(["Ada"])

    editor.click(position={"x": 400, "y": 130})
    tab.keyboard.type("\nlink: {css: a, tpye: url}")
    expect(tab.locator("#problems")).to_contain_text("Line 7unknown key 'tpye'did you mean 'type'?")
    expect(tab.locator("#lines .error")).to_have_text("  link: {css: a, tpye: url}")
    editor.fill(text)
    expect(tab.locator("#problems li")).to_have_count(0)

    tab.get_by_role("tab", name="Links").click()
    tab.get_by_role("button", name=f"{site.url}/ada").click()
    pick(tab, "Ada Lovelace").get_by_role("button").click()
    expect(cells(tab)).to_have_text(["Ada Lovelace"])

    file.write_bytes(b"# theirs\r\n")
    tab.keyboard.press("Control+s")
    expect(tab.get_by_role("alert")).to_be_visible()
    assert file.read_bytes() == b"# theirs\r\n"
    tab.get_by_role("button", name="Overwrite it").click()
    expect(tab.locator("#unsaved")).to_be_hidden()
    assert b"  link: a\r\n  fields:\r\n    title: h1\r\nfields:\r\n" in file.read_bytes()


def test_stepping_through_a_script(window, serve, write):
    write(
        "names.sk",
        """
        @main
            CreateVar NSMutableArray names
            :next
                PushBetween <b> exclude </b> exclude
                IfFailure done
                Break
                Call keep
                Goto next
            :done
        @keep
            PopIntoVar names
        """,
    )
    tab = window("names.sk", serve({"/": f"🙂{LIST}"}).url)
    expect(cells(tab)).to_have_text(['["Ada", "Bo"]'])
    tab.get_by_role("tab", name="Steps").click()
    expect(tab.locator("#lines .next")).to_contain_text("CreateVar")

    def move(button, where):
        tab.get_by_role("button", name=button, exact=True).click()
        expect(tab.locator("#where")).to_have_text(where)

    move("Step", "Next is line 3 in main, after 1 rule")
    expect(tab.locator("#variables li")).to_have_text(["names[]"])
    move("Continue", "Break at line 6 in main, after 4 rules")
    expect(tab.locator("#stack li")).to_have_text(["0Ada", f"1🙂{LIST}"])
    expect(tab.locator("#trace")).to_contain_text('Pushing "Ada" onto text stack')
    assert tab.evaluate("String([...CSS.highlights.get('ahead')][0])") == "Ada"
    move("Step", "Next is line 7 in main, after 5 rules")
    move("Step", "Next is line 11 in keep, after 6 rules")
    move("Back", "Next is line 7 in main, after 5 rules")
    move("Step over", "Next is line 8 in main, after 7 rules")
    move("Continue", "Break at line 6 in main, after 11 rules")
    expect(tab.locator("#variables li")).to_have_text(['names["Ada"]'])
    move("Continue", "Finished after 19 rules")
    expect(tab.locator("#variables li")).to_have_text(['names["Ada", "Bo"]'])


def test_a_page_changes_nothing_and_loads_nothing(window, serve, write):
    other = serve({"*": ""})
    script = "top.document.title = 'changed'"
    markup = f'</td><img src="{other.url}/text" onerror="{script}"><script>{script}</script>'
    hostile = f"""
        <meta http-equiv="refresh" content="0; url={other.url}/refresh"><base href="{other.url}/">
        <link rel="stylesheet" href="a.css"><link rel="prefetch" href="b">
        <link rel="preconnect" href="/">
        <style>@import "c.css"; body {{ display: none; background: url(d) }}</style>
        <script>{script}</script><script src="e.js"></script>
        <body onload="{script}" background="f">
        <img src="g" srcset="h" onerror="{script}" alt="{escape(markup)}">
        <iframe src="i"></iframe><object data="j"></object><video poster="k" src="l"></video>
        <svg onload="{script}"><image href="m"/></svg><noscript><img src="n"></noscript>
        <form action="o" id="text" name="body"><button>Send</button></form>
        <a href="javascript:{script}" ping="p" target="_top" style="background: url(q)">Go</a>
        <p class="{escape(markup)}">{escape(markup)}</p><h1>key-hunter2-value</h1>
    """
    site = serve({"*": hostile})
    fields = f"{{{json.dumps(markup)}: p, key: h1}}"
    write("site.yaml", f"start: {site.url}/?k=${{env.KEY}}\nfields: {fields}")
    tab = window("site.yaml", "-s", "METAREFRESH_ENABLED=False", env={"KEY": "key-hunter2-value"})
    address = tab.url

    expect(cells(tab)).to_have_text([markup, "***"])
    expect(tab.locator("#items th").nth(1)).to_have_text(markup)
    expect(tab.locator("#url")).to_have_value(f"{site.url}/?k=***")
    for text in ("Send", "Go", markup, "***"):
        expect(pick(tab, text)).to_contain_text(text[:40])
        tab.keyboard.press("Escape")
    tab.get_by_role("tab", name="Source").click()
    expect(tab.locator("#source")).to_contain_text("<h1>***</h1>")

    assert (tab.title(), tab.url, len(tab.frames)) == ("site.yaml · workbench", address, 2)
    assert tab.locator("img, script").count() == 2
    assert tab.frames[1].locator("body :is(img, script, form, [href], [style])").count() == 0
    assert "hunter2" not in tab.content() + tab.frames[1].content()
    assert all(url.startswith(address) for url in tab.asked)
    assert (other.asked, site.paths) == ([], ["/?k=key-hunter2-value"])


def test_code_waits_to_be_run_and_an_endless_loop_gives_way(window, serve, tmp_path):
    tab = window("titles.py", serve({"/": "<title>Tides</title>"}).url)
    editor, problems = tab.get_by_label("Definition", exact=True), tab.locator("#problems")
    expect(cells(tab)).to_have_text(['["Tides"]'])
    program = editor.input_value()

    editor.fill(f"{program}def")
    expect(problems).to_contain_text("not valid Python")
    editor.fill(f"open('ran', 'w').close()\n{program}while True: pass")
    expect(problems).to_be_empty()
    assert not (tmp_path / "ran").exists()
    editor.press("Control+Enter")
    expect(tab.get_by_role("button", name="Stop")).to_be_visible()

    editor.fill(program.replace('xpath(body, "//title")', "len(body)"))
    tab.get_by_role("button", name="Run").click()
    expect(cells(tab)).to_have_text(["20"])


def test_a_new_file_takes_the_address_of_its_first_page(window, serve):
    site, tab = serve({"/": LIST}), window("new.yaml", has_page=False)
    address = tab.get_by_label("Address of the page")
    expect(tab.locator("#no-page")).to_contain_text("Enter the address")
    address.fill(f"{site.url}/gone")
    address.press("Enter")
    expect(tab.locator("#no-page")).to_contain_text("HTTP 404")
    address.fill(site.url)
    address.press("Enter")
    expect(tab.get_by_label("Definition", exact=True)).to_have_value(f"start: {site.url}/\n")


def test_the_tree_of_a_data_def(window, serve, write):
    data = {"init-path": [{"tag": "ul"}], "key-path": [{"tag": "li"}, {"tag": "b"}], "values": []}
    write("names.json", json.dumps({"data": data}))
    tab = window("names.json", serve({"/": "<ul><li><b>Ada</b></li></ul>"}).url)
    expect(cells(tab)).to_have_text(['["Ada"]'])
    expect(tab.locator("#tree .start")).to_have_text("0<ul>start node")
    expect(tab.locator("#tree")).to_contain_text("<b> text='Ada'")
    tab.locator("#tree .start").click()
    expect(tab.locator("#tree")).not_to_contain_text("Ada")
