"""Logging in for a token: where it goes, where it must not, and when it is renewed."""

import json
import logging
from urllib.parse import parse_qs, urlsplit

import pytest

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.project import Project
from tests.support import HTML, redirect

JSON = {"Content-Type": "application/json"}
LOGIN = "login: {url: BASE/token, body: {password: s3cret}, token: access}\n"


def as_json(value, status=200):
    return status, JSON, json.dumps(value).encode()


class Api:
    """Each token lasts for `pages` pages. `forbidden` says which paths no token opens."""

    def __init__(self, pages=1000, status=401, forbidden=lambda path: False):
        self.pages, self.status, self.forbidden = pages, status, forbidden
        self.logins = self.left = 0

    @property
    def token(self):
        return f'T0ken/+"{self.logins}=='

    def __call__(self, request):
        if request.path == "/robots.txt":
            return ""
        if request.path == "/token":
            assert (request.method, request.headers["Authorization"]) == ("POST", None)
            self.logins, self.left = self.logins + 1, self.pages
            return as_json({"access": self.token})
        if self.forbidden(request.path):
            return as_json({}, self.status)
        if self.token not in self.tokens_in(request) or self.left <= 0:
            return as_json({}, self.status)
        self.left -= 1
        return as_json({"name": urlsplit(request.path).path})

    def tokens_in(self, request):
        body = json.loads(request.body) if request.body.startswith(b"{") else {}
        query = parse_qs(f"{urlsplit(request.path).query}&{request.body.decode()}")
        bearer = (request.headers["Authorization"] or "").removeprefix("Bearer ")
        return [bearer, request.headers["X-Key"], body.get("key"), *query.get("key", ())]


@pytest.fixture
def run(serve, crawl_here):
    def crawl(api, pages=6, rules=LOGIN, **settings):
        site = serve({"*": api})
        rules = rules.replace("BASE", site.url) + "fields: {name: name}"
        return site, crawl_here(f"{site.url}/{{1..{pages}}}", rules, **settings)

    return crawl


def login_failure(done):
    return next(each.message for each in done.health.failed_checks() if each.check == "login")


@pytest.mark.parametrize("status", [401, 403])
def test_a_token_that_expires_is_renewed(run, status):
    _, done = run(api := Api(pages=5, status=status), pages=20)
    assert (len(done.items), done.is_healthy, api.logins) == (20, True, 4)


@pytest.mark.parametrize(
    "place",
    [
        "url: 'BASE/1?key=${login.token}'",
        "url: BASE/1, headers: {X-Key: '${login.token}'}",
        "url: BASE/1, form: {key: '${login.token}'}",
        "url: BASE/1, body: {key: '${login.token}'}",
    ],
)
def test_a_placeholder_takes_the_place_of_the_bearer_header(serve, crawl_here, caplog, place):
    caplog.set_level(logging.DEBUG)
    site = serve({"*": Api(pages=1)})
    rules = f"{LOGIN}detail: {{{place}, fields: {{name: name}}}}".replace("BASE", site.url)
    site.pages["/"] = "<p>public"
    done = crawl_here(site.url, rules)
    assert done.items == [{"name": "/1"}]
    assert {asked.headers["Authorization"] for asked in site.asked} == {None}
    assert "T0ken" not in caplog.text


@pytest.mark.parametrize("status", [401, 403])
def test_forbidden_pages_fail_only_themselves(run, status):
    api = Api(pages=45, status=status, forbidden=lambda path: 5 < int(path[1:]) <= 35)
    _, done = run(api, pages=80)
    assert len(done.items) == 50
    assert [each.check for each in done.health.failed_checks()] == ["max_errors"]
    assert [f"HTTP {status}" in reason for reason in done.failures] == [True]
    assert status == 401 or api.logins < 8


@pytest.mark.parametrize(("status", "pages"), [(401, 10), (403, 50)])
def test_a_token_that_is_always_refused_ends_the_run(run, status, pages):
    _, done = run(api := Api(pages=0, status=status), pages=500)
    assert f"{pages} pages in a row) gets HTTP {status}, even after" in login_failure(done)
    assert api.logins <= 11


def test_one_page_with_a_refused_token_names_the_cause(run):
    _, done = run(Api(pages=0), pages=1)
    assert not done.is_healthy
    assert list(done.failures) == ["HTTP 401, even after logging in again"]


def test_a_response_with_no_token_fails_the_run(run):
    site, done = run(lambda request: as_json({"error": "no"}))
    assert "'token' found nothing" in login_failure(done)
    assert site.paths == ["/token"]


def test_a_token_may_come_in_a_header_of_an_empty_response(run):
    def api(request):
        if request.method == "POST":
            return 204, {"X-Token": "abc"}, b""
        return as_json({"name": request.headers["Authorization"]})

    _, done = run(api, 1, "login: {url: BASE/token, token: {header: X-Token}}\n")
    assert done.items == [{"name": "Bearer abc"}]


def test_files_get_the_token_only_on_the_crawls_own_origin(serve, crawl_here, tmp_path):
    pdf = 200, {"Content-Type": "application/pdf"}, b"%PDF"
    other, api = serve({"*": pdf}), Api()
    site = serve({"/token": api, "/a.pdf": pdf, "/b.pdf": redirect(f"{other.url}/b.pdf")})
    urls = [f"{site.url}/a.pdf", f"{site.url}/b.pdf", f"{other.url}/c.pdf?hidden-login-token"]
    site.pages["/"] = as_json({"pdf": urls})
    rules = LOGIN.replace("BASE", site.url) + "headers: {X-Key: k}\nfields: {pdf: {each: pdf}}"
    done = crawl_here(site.url, rules, SCRAPEKIT_FILES="pdf", FILES_STORE=str(tmp_path / "files"))
    assert len(done.items[0]["files"]) == 3

    def sent(server):
        files = (asked for asked in server.asked if ".pdf" in asked.path)
        return {(asked.headers["Authorization"], asked.headers["X-Key"]) for asked in files}

    assert (sent(site), sent(other)) == ({(f"Bearer {api.token}", "k")}, {(None, None)})
    assert "T0ken" not in str(other.paths)


def test_a_token_that_links_repeat_is_renewed_and_not_stored(serve, crawl, tmp_path):
    logins = []

    def api(request):
        if request.path == "/token":
            logins.append(f"LongT0ken{len(logins)}")
            return as_json({"access": logins[-1]})
        query = parse_qs(urlsplit(request.path).query)
        page = int(query["page"][0])
        if query["key"] != logins[-1:] or (page == 3 and len(logins) == 1):
            return 401, HTML, b""
        return as_json({"name": page, "next": f"/?page={page + 1}&key={logins[-1]}" * (page < 4)})

    site = serve({"*": api, "/robots.txt": ""})
    rules = LOGIN.replace("BASE", site.url) + "next: next\nfields: {name: name}"
    settings = {"JOBDIR": "job", "LOG_LEVEL": "DEBUG", "SCRAPEKIT_REPORT": "report.json"}
    done = crawl(site.url + "/?page=1&key=${login.token}", rules, **settings)
    assert (done.values(), len(logins), "LongT0ken" in done.log) == ([1, 2, 3, 4], 2, False)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in files if b"LongT0ken" in path.read_bytes()] == []


def test_a_recording_has_neither_the_token_nor_the_password(serve, write, scrapekit, tmp_path):
    def page(request):
        return as_json({"name": "a", "echo": request.headers["Authorization"], "sent": "s3cret"})

    site = serve({"/token": as_json({"access": "LongT0ken1"}), "/": page})
    rules = LOGIN.replace("BASE", site.url) + "fields: {name: name}"
    write("site.yaml", f"start: {site.url}/\n{rules}")
    assert scrapekit("record", "site.yaml", site.url + "/").status == 0
    saved = [path for path in tmp_path.rglob("*") if path.is_file() and path.name != "site.yaml"]
    text = b"".join(path.read_bytes() for path in saved)
    assert (b"echo" in text, b"LongT0ken" in text, b"s3cret" in text) == (True, False, False)
    assert scrapekit("test", "site.yaml").status == 0


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("headers: {X: '${login.token}'}", "no login with a token"),
        ("login: {url: 'http://a.test/?${login.token}', token: t}", "its own token"),
        ("login: {url: 'http://a.test/', token: t}\nheaders: {authorization: a}", "token's place"),
        ("login: {url: 'http://a.test/', render: true}", "needs 'do'"),
        ("login: {url: 'http://a.test/', form: {a: b}, render: {do: [{click: a}]}}", "takes no"),
    ],
)
def test_a_mistake_is_a_load_error(write, rules, message):
    with pytest.raises(DefinitionError, match=message):
        Project({}).load(str(write("site.yaml", f"start: http://a.test/\n{rules}")), {})


def test_a_token_that_a_redirect_repeats_is_not_stored(serve, crawl, tmp_path, history_folder):
    token, query = "LongT0ken/1", "?key=LongT0ken%2F1"
    other = serve({}).url.replace("127.0.0.1", "localhost")
    pages = {
        "/token": as_json({"access": token}),
        "/1": redirect(f"/here{query}"),
        f"/here{query}": "<h1>a</h1>",
        "/2": redirect(f"/broken{query}"),
        f"/broken{query}": (400, HTML, b""),
        "/3": redirect(f"{other}/{query}"),
        "/4": redirect(f"/odd{query.replace('%2F', '%2f')}"),
    }
    site = serve({**pages, "*": (400, HTML, b""), "/robots.txt": ""})
    rules = LOGIN.replace("BASE", site.url) + "next: a\neach: body\nfields: {name: h1}"
    settings = {"JOBDIR": "job", "LOG_LEVEL": "DEBUG", "SCRAPEKIT_REPORT": "report.json"}
    done = crawl(site.url + "/{1..4}", rules, **settings)
    assert (done.status, done.values(), "LongT0ken" in done.log) == (1, ["a"], False)
    assert "/broken?key=" in (tmp_path / "report.json").read_text()
    files = [path for path in (*tmp_path.rglob("*"), *history_folder.rglob("*")) if path.is_file()]
    assert [path for path in files if b"LongT0ken" in path.read_bytes()] == []
