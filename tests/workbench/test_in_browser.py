import json
import threading
from html import escape

from playwright.sync_api import expect

from tests.drafting import shops
from tests.support import POSTGRES_MANUAL, folder_pages
from tests.workbench.running import cells, editor_text, go_to, replace_text

LIST = "<ul><li><b>Ada</b> <i>1815</i><li><b>Bo</b> <i>1950</i></ul>"


def pick(tab, text):
    tab.frame_locator("#frame").get_by_text(text, exact=True).first.click()
    return tab.locator("#picker .choice").first


def test_clicks_build_a_file_that_crawls(window, serve, scrapekit, write, tmp_path):
    site = serve(folder_pages(POSTGRES_MANUAL))
    write("commands.yaml", f"start: {site.url}/sql-commands.html\n")
    tab = window("commands.yaml")
    page = tab.frame_locator("#frame")
    total = (POSTGRES_MANUAL / "sql-commands.html").read_text().count('class="refpurpose"')

    rows = pick(tab, "ALTER DOMAIN")
    expect(rows).to_contain_text(f"{total} rows")
    rows.get_by_role("button").click()
    expect(page.locator("[workbench-row]")).to_have_count(total)
    for name, text in (("name", "ABORT"), ("purpose", "— change a database")):
        field = pick(tab, text).get_by_label("Name of the field")
        field.fill(name)
        field.press("Enter")
        expect(tab.get_by_role("columnheader", name=name)).to_be_visible()
    expect(cells(tab)).to_have_text(["ABORT", "— abort the current transaction"])
    expect(page.locator("[workbench-colour]")).to_have_count(2 * total)

    tab.keyboard.press("Control+z")
    expect(cells(tab)).to_have_text(["ABORT"])
    tab.keyboard.press("Control+Shift+z")
    expect(cells(tab)).to_have_count(2)
    assert site.paths == ["/sql-commands.html", "/stylesheet.css"]
    assert sum("/api/view" in url for url in tab.asked) == 1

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
    expect(cells(tab)).to_have_text(["Ada"])

    tab.locator("#editor").click(position={"x": 400, "y": 130})
    tab.keyboard.type("\nlink: {css: a, tpye: url}")
    expect(tab.locator("#problems")).to_contain_text("Line 7unknown key 'tpye'did you mean 'type'?")
    expect(tab.locator("#editor .error pre")).to_have_text("  link: {css: a, tpye: url}")
    replace_text(tab, text)
    expect(tab.locator("#problems li")).to_have_count(0)

    tab.get_by_role("tab", name="Links").click()
    tab.get_by_role("button", name=f"{site.url}/ada").click()
    pick(tab, "Ada Lovelace").get_by_role("button").click()
    expect(cells(tab)).to_have_text(["Ada", "Ada Lovelace"])
    tab.get_by_role("button", name="Earlier page").click()
    expect(cells(tab)).to_have_text(["Ada", "null"])
    assert site.paths == ["/", "/ada"]

    file.write_bytes(b"# theirs\r\n")
    tab.keyboard.press("Control+s")
    expect(tab.get_by_role("alert")).to_be_visible()
    assert file.read_bytes() == b"# theirs\r\n"
    tab.get_by_role("button", name="Overwrite it").click()
    expect(tab.locator("#unsaved")).to_be_hidden()
    assert b"  link: a\r\n  fields:\r\n    title: h1\r\nfields:\r\n" in file.read_bytes()

    file.write_text(f"{text}\n# from another editor")
    tab.evaluate("dispatchEvent(new Event('focus'))")
    expect(tab.locator("#editor")).to_contain_text("from another editor")
    tab.get_by_label("Definition", exact=True).press("Control+z")
    assert editor_text(tab) == file.read_text()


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
    expect(tab.locator("#editor .next")).to_contain_text("CreateVar")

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


def test_a_page_runs_nothing_and_loads_only_its_styles_and_images(window, serve, write):
    other = serve({"*": ""})
    script = "top.document.title = 'changed'"
    markup = f'</td><img src="{other.url}/text" onerror="{script}"><script>{script}</script>'
    hostile = f"""
        <meta http-equiv="refresh" content="0; url={other.url}/refresh"><base href="{other.url}/">
        <link rel="stylesheet" href="a.css"><link rel="prefetch" href="b">
        <link rel="preconnect" href="/">
        <style>@import "c.css"; body {{ background: url(d) }}</style>
        <script>{script}</script><script src="e.js"></script>
        <body onload="{script}" background="f">
        <img src="g" srcset="h" onerror="{script}" alt="{escape(markup)}">
        <iframe src="i"></iframe><object data="j"></object><video poster="k" src="l"></video>
        <svg onload="{script}"><image href="m"/></svg><noscript><img src="n"></noscript>
        <form action="o" id="text" name="body"><button>Send</button></form>
        <a href="javascript:{script}" ping="p" target="_top" style="background: url(q)">Go</a>
        <p style="background: image-set('api/disk' 1x)" workbench-row
           class="{escape(markup)}">{escape(markup)}</p><h1>key-hunter2-value</h1>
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
    assert tab.locator("img, script").count() == tab.locator("head script, .brand img").count() == 5
    active = "script, form, iframe, object, [onerror], [onload], [ping], [workbench-row]"
    assert tab.frames[1].locator(active).count() == 0
    assert "hunter2" not in tab.content() + tab.frames[1].content()
    assert all(url.startswith((address, "http://files.localhost:")) for url in tab.answered)
    assert not [url for url in tab.answered if url.endswith("/api/disk")]
    assert {"/a.css", "/c.css"} <= set(other.paths) <= {"/a.css", "/c.css", "/d", "/g", "/q"}
    assert site.paths == ["/?k=key-hunter2-value"]


def test_code_waits_to_be_run_and_an_endless_loop_gives_way(window, serve, tmp_path):
    tab = window("titles.py", serve({"/": "<title>Tides</title>"}).url)
    problems = tab.locator("#problems")
    expect(cells(tab)).to_have_text(['["Tides"]'])
    program = editor_text(tab)

    replace_text(tab, f"{program}def")
    expect(problems).to_contain_text("not valid Python")
    replace_text(tab, f"open('ran', 'w').close()\n{program}while True: pass")
    expect(problems).to_be_empty()
    assert not (tmp_path / "ran").exists()
    tab.keyboard.press("Control+Enter")
    expect(tab.get_by_role("button", name="Stop")).to_be_visible()

    replace_text(tab, program.replace('xpath(body, "//title")', "len(body)"))
    tab.get_by_role("button", name="Run").click()
    expect(cells(tab)).to_have_text(["20"])


def test_a_new_file_is_drafted_and_follows_the_address_bar(window, serve):
    first = shops.around("".join(shops.row("hashed classes", good) for good in shops.GOODS))
    site, tab = serve({"/": first, "/other": LIST}), window("new.yaml", has_page=False)
    expect(tab.locator("#no-page")).to_contain_text("Enter the address")
    go_to(tab, site.url)
    expect(tab.locator("#item-count")).to_have_text("14")
    expect(cells(tab).filter(has_text="Kettle no. 0")).to_have_count(1)

    go_to(tab, f"{site.url}/gone")
    expect(tab.locator("#no-page")).to_contain_text("HTTP 404")
    expect(tab.locator("#status")).to_have_text("failed")
    expect(cells(tab)).to_have_count(0)

    replace_text(tab, f"start: {site.url}/\neach: li\nfields: {{a: b}}")
    go_to(tab, f"{site.url}/other")
    expect(cells(tab)).to_have_text(["Ada"])
    assert editor_text(tab) == f"start: {site.url}/other\neach: li\nfields: {{a: b}}"

    tab.get_by_label("Definition", exact=True).press("Control+End")
    tab.keyboard.type("\nheaders: {Tea: green}")
    expect(tab.locator("#outdated")).to_contain_text("before the change to 'headers'")
    tab.get_by_role("button", name="Load again").click()
    expect(cells(tab)).to_have_text(["Ada"])
    expect(tab.locator("#outdated")).to_be_hidden()
    assert site.asked[-1].headers["Tea"] == "green"


def test_the_editor_completes_keys_and_values(window):
    tab = window("new.yaml", has_page=False)
    expect(tab.locator("#language")).to_have_text("crawl file")
    hints = tab.locator(".CodeMirror-hint b")
    for before, typed, offered in [
        ("", "ex", ["expect", "extends"]),
        ("fields:\n  a:\n    css: '{'\n    ", "h", ["header", "hidden"]),
        ("fields:\n  a:\n    css: i\n", "h", ["hosts", "headers"]),
        ("pages:\n  - match: a\n    detail:\n      ", "li", ["link"]),
        ("each: a[b]\nnext: {css: 'a, b', ", "m", ["microdata", "max"]),
        ('{"settings": {"', "user", ["USER_AGENT"]),
        ("fields: {a: {css: i}, b: {type: ", "d", ["date", "datetime"]),
    ]:
        replace_text(tab, f"# A shop\n{before}")
        tab.keyboard.type(typed)
        expect(hints).to_have_text(offered)
        tab.keyboard.press("Enter")
        assert editor_text(tab).startswith(f"# A shop\n{before}{offered[0]}")


def test_the_tree_of_a_data_def(window, serve, write):
    data = {"init-path": [{"tag": "ul"}], "key-path": [{"tag": "li"}, {"tag": "b"}], "values": []}
    write("names.json", json.dumps({"data": data}))
    tab = window("names.json", serve({"/": "<ul><li><b>Ada</b></li></ul>"}).url)
    expect(cells(tab)).to_have_text(['["Ada"]'])
    expect(tab.locator("#tree .start")).to_have_text("0<ul>start node")
    expect(tab.locator("#tree")).to_contain_text("<b> text='Ada'")
    tab.locator("#tree .start").click()
    expect(tab.locator("#tree")).not_to_contain_text("Ada")


def test_hiding_a_notice_a_plain_page_and_a_worse_recording(window, serve, write):
    released = threading.Event()
    notice = '<div style="position: fixed; inset: 0"><p>Cookies</p></div><p hidden>Unseen</p>'
    site = serve(
        {"/": f'<img src="/slow">{LIST}{notice}', "/slow": lambda _: released.wait(120) and ""}
    )
    write("people.yaml", f"start: {site.url}/\neach: li\nfields: {{name: b}}")
    tab = window("people.yaml")
    page = tab.frame_locator("#frame")
    pick(tab, "Cookies")
    tab.get_by_role("button", name="Hide").click()
    expect(pick(tab, "1815")).to_contain_text("1950")
    tab.keyboard.press("Escape")
    expect(page.get_by_text("Unseen")).to_be_hidden()
    tab.get_by_label("Styles").uncheck()
    expect(page.get_by_text("Unseen")).to_be_visible()

    tab.get_by_role("button", name="Record test").click()
    expect(tab.locator("#toast")).to_contain_text("Recorded")
    replace_text(tab, editor_text(tab).replace("each: li", "each: ul"))
    tab.get_by_role("button", name="Record test").click()
    expect(tab.locator("#worse")).to_contain_text("The saved test has 2 items")
    tab.get_by_role("button", name="Replace it").click()
    expect(tab.locator("#worse")).to_be_hidden()
    expect(tab.get_by_role("button", name="Record test")).to_be_enabled()
    expect(tab.locator("#toast")).to_contain_text("Recorded")
    released.set()


def test_run_gives_skraprs_table_from_the_site(window, serve, write):
    more = "onclick=\"this.before(Object.assign(document.createElement('b'), {innerText: 'Cy'}))\""
    site = serve({"/": f"{LIST}<button {more}>More</button>"})
    names = {"name": "Scrape", "script": "$$('b').map((b) => ({name: b.textContent}))"}
    tasks = [
        {"name": "SubFlow", "tasks": [{"name": "ClickDomElement", "selector": "button"}, names]}
    ]
    rule = {"type": "UrlPattern", "urlPattern": ".", "tasks": tasks}
    write(
        "flow.json",
        json.dumps({"startup": [{"name": "Navigate", "url": site.url}], "rules": [rule]}),
    )
    tab = window("flow.json")
    expect(tab.locator("#notes")).to_contain_text("a run may give more")
    expect(tab.locator("#item-count")).to_have_text("2")
    tab.get_by_role("button", name="Run").click()
    expect(tab.locator("#notes")).to_contain_text("This ran on the site")
    expect(tab.locator("#item-count")).to_have_text("3")
