"""`scrapekit record` and `scrapekit test`, for the languages that need no browser."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite import load
from scrapekit_suite.cli import main
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.testing.fetching import FetchError, fetch
from scrapekit_suite.testing.recording import record_page
from scrapekit_suite.testing.saved import Recording
from tests.support import HTML, command, redirect

LIST = """<ul><li><a href="/kettle">Kettle</a> <b class="price">$24.50</b></li>
<li><a href="/whisk">Whisk</a> <b class="price">$4.20</b></li></ul>
<a class="next" href="/2">2</a>"""
RULES = """
each: li
fields:
  name: a
  price: {css: .price, type: number}
detail: {link: a, fields: {colour: .colour}}
next: a.next
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The command line in this process, which is quicker."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda *words, **env: CliRunner().invoke(main, words, env=env, catch_exceptions=False)


@pytest.fixture
def saved(write, here):
    def save(name, text, body, **args):
        body = body if isinstance(body, bytes) else body.encode()
        return record_page(write(name, text), Download(body, "http://shop.test/"), args, {})

    return save


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_list_its_details_and_its_next_page(serve, write, here, tmp_path):
    detail = '<p class="colour">red</p>'
    site = serve({"/": LIST, "/2": "<ul></ul>", "/kettle": detail, "/whisk": detail})
    shop = write("shop.yaml", f"start: {site.url}/{RULES}")
    assert here("record", "shop.yaml", "--follow", "1").stderr.count("recorded") == 3
    assert here("record", "shop.yaml", f"{site.url}/whisk").exit_code == 0
    assert sorted(site.paths) == ["/", "/2", "/kettle", "/whisk"]
    (whisk,) = tmp_path.glob("shop.yaml.tests/whisk-*.test.json")
    assert json.loads(whisk.read_text())["items"] == [
        {"name": "Whisk", "price": 4.2, "colour": "red"}
    ]
    assert here("test").stderr == "4 passed\n"
    assert len(site.paths) == 4

    site.pages["/"] = LIST.replace("24.50", "19.00")
    assert here("test", "--live").stderr == "4 passed\n"

    site.pages |= {"/": LIST.replace('"price"', '"cost"'), "/2": (404, HTML, b"")}
    before, done = shop.read_text(), here("test", "--live")
    assert done.exit_code == 1
    assert "stopped matching: price: .price (shop.yaml:5)" in done.stderr
    assert 'hint: shop.yaml:5: price: replace ".price" with ".cost"' in done.stderr
    assert "/2: HTTP 404" in done.stderr
    assert shop.read_text() == before

    edit(shop, ".price", ".cost")
    assert "link 1: price: 24.5 -> null" in here("test").stderr
    assert here("test", "--live", "--update").stderr.endswith("3 updated, 1 failed\n")
    assert here("test").exit_code == 0


def test_differences_are_shown_and_accepted(saved, here, tmp_path):
    saved("a.yaml", "each: li\nfields: {name: a, price: .price}\nfollow: .next", LIST)
    edit(tmp_path / "a.yaml", ".price}\nfollow: .next", ".prize, to: a::attr(href)}")
    done = here("test", "a.yaml")
    assert done.exit_code == 1
    assert done.stderr.splitlines()[1:] == [
        '    item 1: price: "$24.50" -> null',
        '    item 1: to: added "/kettle"',
        '    item 2: price: "$4.20" -> null',
        '    item 2: to: added "/whisk"',
        "    no links, where there were 1",
        'hint: a.yaml:2: price: replace ".prize" with ".price", which gives the recorded values on '
        "1 page",
        "1 failed",
    ]
    assert here("test", "--update").exit_code == 0
    assert here("test").stderr == "1 passed\n"


def test_what_has_no_sure_answer_says_so(saved, here):
    path = saved("a.yaml", "fields: {name: {json: name}, id: {json: id}}", '{"name":"a","id":1}')
    edit(next(path.parent.glob("*.page.*")), "name", "title")
    assert "no sure replacement" in here("test").stderr


def test_other_languages_with_their_arguments_clock_and_zone(serve, write, here, tmp_path):
    site = serve({"*": "<html><body><h1>Tea</h1></body></html>"})
    write("a.sk", "@main\n  PushBetween <h1> exclude </h1> exclude\n  PopIntoVar name\n")
    data_def = {
        "data": {"key-path": [{"path": "all", "tag": "h1"}], "values": [[{"select": "text"}]]}
    }
    write("b.json", json.dumps({"base": data_def, "other": data_def}))
    write("c.yaml", "args: {shelf: null}\nfields: {name: h1, shelf: {value: '${shelf}'}}")
    program = """
        from datetime import datetime
        def process(spider, body, url):
            print("noise")
            spider.save({"now": datetime.now().isoformat()})
            spider.add_url(url + "more")
        def save(data):
            open("saved", "w")
    """
    write("d.py", program)
    for words in (["a.sk"], ["b.json#base"], ["c.yaml", "-a", "shelf=top"], ["d.py"]):
        done = command(
            "scrapekit", "record", *words, site.url, cwd=tmp_path, env={"TZ": "IST-5:30"}
        )
        assert "1 item" in done.log, done.log
    assert not (tmp_path / "saved").exists()
    (path,) = tmp_path.glob("d.py.tests/*.test.json")
    test = json.loads(path.read_text())
    assert test["time"] == test["items"][0]["now"] + "+05:30"
    path.write_text(path.read_text().replace(test["time"][:10], "2001-02-03"))

    # Moved, renamed, and checked out by Git on Windows.
    moved = tmp_path / "far" / "away"
    shutil.copytree(tmp_path, moved, ignore=shutil.ignore_patterns("far", "__pycache__"))
    for name in ("a.sk", "a.sk.tests"):
        (moved / name).rename(moved / f"new-{name}")
    for file in filter(lambda at: at.is_file(), moved.rglob("*")):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    check = "from scrapekit_suite.cli import main\ntry: main(['test', 'far'])\n"
    check += "finally: import sys; assert 'scrapy' not in sys.modules"
    done = command("python", "-c", check, cwd=tmp_path, env={"TZ": "America/Lima"})
    assert (done.status, done.log) == (0, "4 passed\n")


@given(st.text("\r\nx", max_size=12))
def test_line_ends_survive_conversion(tmp_path_factory, text):
    folder = tmp_path_factory.getbasetemp()
    (folder / "ends.yaml").write_text("each: p\nfields: {name: h1}")
    path = record_page(folder / "ends.yaml", Download(text.encode(), "http://shop.test/"), {}, {})
    (page,) = path.parent.glob("*.html")
    assert b"\r\n" not in page.read_bytes()
    assert Recording.read(path).body == text.encode()
    page.write_bytes(page.read_bytes().replace(b"\n", b"\r\n"))
    assert Recording.read(path).body == text.encode()


@pytest.mark.parametrize("charset", ["cp1252", "utf-16"])
def test_charsets(saved, here, charset):
    body = "<meta charset=windows-1252><h1>Crème</h1>".encode(charset)
    assert '"name": "Crème"' in saved("a.yaml", "fields: {name: h1}", body).read_text("utf-8")
    assert here("test").exit_code == 0


def test_no_secret_is_saved_or_needed(serve, write, here, tmp_path):
    key, password, session = "k3y/with&signs+9", "hunter2-pässword", "5e55i0nc00k1e"
    token, csrf, literal = "argument-t0ken", "f0rmGuard9f8e7d6c", "l1teralbearer"

    def page(request):
        if session not in request.headers.get("Cookie", ""):
            return redirect("/login")
        assert request.path == "/?k=k3y%2Fwith%26signs%2B9"
        assert request.headers["X-Token"] == token
        echo = f"{request.path} k3y/with&amp;signs+9 {json.dumps(password)} {request.headers}"
        body = f'<h1>Hello {password}</h1><pre>{echo}</pre><input name="csrf" value="{csrf}">'
        return 200, {**HTML, "Set-Cookie": "fresh=an0therC00kie", "X-Echo": token}, body.encode()

    def login(request):
        if request.method == "GET":
            return '<form method="post"><input name="pw" type="password"></form>'
        return 200, {**HTML, "Set-Cookie": f"sid={session}"}, b"Welcome"

    site = serve({"/login": login, "/robots.txt": "", "*": page})
    rules = f"""
        start: {site.url}/?k=${{env.KEY}}
        args: {{t: null}}
        headers: {{X-Token: '${{t}}', Authorization: Bearer {literal}}}
        login: {{url: '{site.url}/login', form: {{pw: '${{env.PW}}'}}}}
        fields: {{name: h1, echo: pre, at: {{value: '${{page.url}}'}}}}
    """
    write("a.yaml", rules)
    done = here("record", "a.yaml", "-a", f"t={token}", KEY=key, PW=password)
    assert done.exit_code == 0, done.stderr
    files = sorted(tmp_path.glob("a.yaml.tests/*"))
    kept = "".join(f"{file.name} {file.read_text('utf-8')}" for file in files) + done.stderr
    assert "Hello hidden-env-pw" in kept
    for secret in ("k3y", "hunter2", session, token, csrf, literal, "an0ther"):
        assert secret not in kept
    assert here("test").stderr == "1 passed\n"
    assert "pass -a t=VALUE" in here("test", "--live").stderr
    assert here("test", "--live", "-a", f"t={token}", KEY=key, PW=password).stderr == "1 passed\n"


def test_a_token_that_a_row_carries_to_its_detail_is_not_saved(write):
    path = write("a.yaml", "fields: {token: b}\ndetail: {link: a, fields: {name: h1}}")
    url, record = "http://shop.test/pot", {"token": "9f8e7d6c5b4a3210"}
    (step,) = (name for name in load(path).steps if name.endswith(".detail"))
    visit = Visit(url, step, values={"record": record})
    kept = record_page(path, Download(b"<h1>Pot</h1>", url, visit=visit), {}, {}).read_text()
    assert '"name": "Pot"' in kept
    assert "9f8e7d" not in kept


def test_a_site_whose_address_is_a_secret(serve, write, here):
    site = serve({"/": LIST, "/2": "No results", "/kettle": '<p class="colour">red</p>'})
    write("a.yaml", f"start: ${{env.SHOP}}/{RULES}")
    assert here("record", "a.yaml", "--follow", "1", SHOP=site.url).exit_code == 0
    assert here("test").stderr == "3 passed\n"
    assert here("test", "--live", SHOP=site.url).stderr == "3 passed\n"


def test_fetch_from_threads_as_the_crawl_would(serve, write, here):
    robots = 200, {}, b"User-agent: *\nDisallow: /private"
    site = serve(
        {"/robots.txt": robots, "/big": "x" * 999, "*": lambda at: at.body.decode() or "-"}
    )
    start = f"start: {{url: '{site.url}/find', form: {{q: tea}}}}"
    path = write("a.yaml", start + "\nsettings: {DOWNLOAD_MAXSIZE: 500}\nfollow: a")
    asked = [(path, "/find"), ("new.yaml", "/"), (path, "/big"), (None, "/private")]
    with ThreadPoolExecutor(2) as threads:
        found, new, big, private = (
            threads.submit(fetch, file, site.url + at, {}, {}) for file, at in asked
        )
    assert (found.result().body, new.result().body) == (b"q=tea", b"-")
    assert "DOWNLOAD_MAXSIZE" in str(big.exception())
    assert "robots.txt" in str(private.exception())
    with pytest.raises(FetchError, match="whole address"):
        fetch(None, "file:///a.html", {}, {})


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"version": 1', '"version": 9', "version 9"),
        ('"items"', '"itmes"', "did you mean 'items'?"),
        ('"links": []', '"links": [3]', "is damaged"),
        ('"kind": "html"', '"kind": "../x"', "'kind' must be"),
        ('"kind": "html"', '"kind": "xml"', "cannot read"),
        ('"utf-8"', '"utf-8", "redirects": [1]', "is damaged"),
        ("{", "<<<<<<< HEAD\n{", "not valid JSON"),
        ('"status": 200', '"status": null', "'status' must be a whole number"),
        ('"utf-8"', '"utf-8", "headers": {"a": null}', "each of 'headers' must be a text"),
    ],
)
def test_a_damaged_test_fails_alone(saved, here, old, new, said):
    edit(saved("a.yaml", "fields: {name: a}", LIST), old, new)
    saved("b.yaml", "fields: {name: a}", LIST)
    done = here("test", "--update")
    assert done.exit_code == 1
    assert said in done.stderr
    assert done.stderr.endswith("1 passed, 1 failed\n")


def test_no_tests_and_broken_definitions(saved, write, here):
    write("none.yaml", "fields: {name: a}")
    assert [here("test", *at).exit_code for at in ([], ["none.yaml"], ["typo"])] == [2, 2, 2]
    saved("a.yaml", "fields: {name: a}", LIST)
    write("a.yaml", "feilds: {name: a}")
    done = here("test", "--update")
    assert done.exit_code == 1
    assert "a.yaml:1:1: error: unknown key 'feilds'" in done.stderr


def test_under_pytest(saved, write, tmp_path):
    saved("a.yaml", "fields: {name: a}", LIST)
    saved("b.yaml", "fields: {next: .next}", LIST)
    write("b.yaml", "fields: {next: .later}")
    done = command("pytest", "-q", cwd=tmp_path)
    assert "1 failed, 1 passed" in done.out
    assert "no items, where there were 1" in done.out
    assert "hint: " in done.out


def test_later_steps_that_send_secrets_of_their_own(serve, write, here, tmp_path):
    def guarded(request):
        sent = request.headers["Authorization"], request.headers["X-Api-Key"], request.body
        is_known = sent == ("Bearer l1teral", "fr0m-outside", b'{"password":"two words"}')
        return '<p class="colour">red</p>' if is_known else (403, HTML, b"")

    site = serve({"/": LIST, "*": guarded})
    rules = f"""
        start: {site.url}/
        each: li
        fields: {{name: a}}
        detail:
          url: /goods/${{name}}
          headers: {{Authorization: Bearer l1teral, X-Api-Key: '${{env.KEY}}'}}
          body: {{password: two words}}
          fields: {{colour: .colour}}
    """
    write("a.yaml", rules)
    assert here("record", "a.yaml", "--follow", "1", KEY="fr0m-outside").exit_code == 0
    assert here("record", "a.yaml", f"{site.url}/goods/Whisk", KEY="fr0m-outside").exit_code == 0
    kept = "".join(file.read_text() for file in tmp_path.glob("a.yaml.tests/*"))
    assert not any(secret in kept for secret in ("l1teral", "fr0m", "words"))
    assert here("test").stderr == "3 passed\n"
    assert here("test", "--live", KEY="fr0m-outside").stderr == "3 passed\n"
