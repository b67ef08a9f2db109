import json
import sqlite3
from contextlib import closing

import pytest
from scrapy.http import Response

from scrapekit_suite.pipelines.file_kinds import impostor_for
from tests.support import redirect

PNG = 200, {"Content-Type": "image/png"}, b"picture"
RULES = """
    headers: {X-Api-Key: secret, Cookie: "token=secret"}
    fields: {cover: b, more: {each: i}}
"""


def test_files_are_fetched_without_headers_and_failures_show(serve, crawl, write, tmp_path):
    other = serve({"/a.png": PNG, "/moved.png": redirect("/a.png")})
    more = [f"{other.url}/moved.png", f"{other.url}/gone.png", write("local.txt", "x").as_uri()]
    site = serve({"/": f"<b>{other.url}/a.png</b>" + "".join(f"<i>{url}</i>" for url in more)})
    done = crawl(site.url, RULES, SCRAPEKIT_FILES="cover,more", FILES_STORE="store")
    (item,) = done.items
    assert [file["url"] for file in item["files"]] == [item["cover"], more[0]]
    stored = {tmp_path / "store" / file["path"]: b"picture" for file in item["files"]}
    assert {path: path.read_bytes() for path in tmp_path.glob("store/*/*")} == stored
    assert "secret" in str(site.asked[-1].headers)
    assert not [sent for sent in other.asked if "secret" in str(sent.headers)]
    assert done.status == 1
    assert "2 of 4 file download values" in done.log
    assert "HTTP 404" in done.log
    assert "not a whole http(s) URL" in done.log


def test_a_file_that_cannot_be_stored_fails_a_hand_written_spider(serve, own_spider, write):
    site = serve({"/a.png": PNG})
    site.pages["/"] = json.dumps([{"name": "a", "cover": f"{site.url}/a.png"}])
    write("store/full", "a file where the folder should be")
    done = own_spider(site.url, SCRAPEKIT_FILES="cover", FILES_STORE="store")
    assert done.status == 1
    assert "a file could not be saved" in done.log


def test_it_needs_a_store(serve, crawl):
    site = serve({})
    done = crawl(site.url, SCRAPEKIT_FILES="name")
    assert done.status != 0
    assert "needs FILES_STORE" in done.log
    assert not site.asked


def test_a_store_that_lacks_its_library_stops_the_run(serve, crawl, write):
    store = """
        from scrapy.exceptions import NotConfigured

        class Store:
            def __init__(self, uri):
                raise NotConfigured("missing cloud library")
    """
    write("stores.py", store)
    site, storages = serve({}), json.dumps({"cloud": "stores.Store"})
    done = crawl(site.url, SCRAPEKIT_FILES="name", FILES_STORE="cloud:a", MEDIA_STORAGES=storages)
    assert (done.status != 0, site.asked) == (True, [])
    assert "missing cloud library" in done.log


def test_a_file_that_leads_to_the_login_is_fetched_after_logging_in_again(serve, crawl, tmp_path):
    logins = []

    def login(request):
        if request.method != "POST":
            return "<form method=post><input name=u></form>"
        logins.append(1)
        return 200, {"Content-Type": "text/html", "Set-Cookie": f"n={len(logins)}"}, b"<p>in"

    def picture(request):
        return PNG if request.headers["Cookie"] == "n=2" else redirect("/login")

    site = serve({"/login": login, "/a.png": picture})
    site.pages["/"] = f"<b>{site.url}/a.png</b>"
    rules = f"login: {{url: '{site.url}/login', form: {{u: a}}}}\nheaders: {{X-Key: secret}}\n"
    done = crawl(site.url, rules + "fields: {cover: b}", SCRAPEKIT_FILES="cover", FILES_STORE="s")
    assert done.status == 0, done.log
    assert [path.read_bytes() for path in tmp_path.glob("s/*/*")] == [b"picture"]
    assert [sent.headers["X-Key"] for sent in site.asked if sent.path == "/a.png"] == ["secret"] * 2


PDF = 200, {"Content-Type": "application/pdf"}, b"%PDF real"
CHECK = b"<!-- wait -->\n<!DOCTYPE html><h1>Checking your browser</h1>"


@pytest.mark.parametrize(
    ("name", "content_type", "body", "is_impostor"),
    [
        ("a.PDF?v=1", "text/html", CHECK, True),
        ("a.jpg", "image/jpeg", CHECK, True),
        ("a.csv", "text/html", CHECK, True),
        ("a.zip", "application/json", b'{"error": "slow down"}', True),
        ("a.pdf", "text/plain", b"Access denied", True),
        ("a.pdf", "text/html", b"<br />Warning: deprecated\n%PDF-1.7", False),
        ("a.png", "text/html", b"\x89PNG\r\n\x1a\n\0", False),
        ("a.csv", "text/html", b"a,b\n1,2", False),
        ("a.svg", "text/html", b'<?xml version="1.0"?><svg/>', False),
        ("a.xls", "application/vnd.ms-excel", b"<table><tr><td>1", False),
        ("a.html", "text/html", CHECK, False),
        ("article.php", "text/html", CHECK, False),
    ],
)
def test_a_page_in_place_of_a_file_is_told_apart(name, content_type, body, is_impostor):
    url = f"https://example.com/{name}"
    response = Response(url, headers={"Content-Type": content_type}, body=body)
    assert bool(impostor_for(url, response)) == is_impostor


def test_a_bot_check_is_not_kept_as_the_file(serve, crawl, tmp_path):
    site = serve({"/a.pdf": CHECK.decode(), "/get": CHECK.decode()})
    site.pages["/"] = f"<b>{site.url}/a.pdf</b><i>{site.url}/get</i>"
    settings = {"SCRAPEKIT_FILES": "cover,more", "FILES_STORE": "store"}
    assert "a web page in place of a .pdf file" in crawl(site.url, RULES, **settings).log
    assert not list(tmp_path.glob("store/*/*.pdf"))
    site.pages |= {"/a.pdf": PDF, "/get": PDF}
    assert crawl(site.url, RULES, **settings).status == 0
    assert [path.read_bytes() for path in tmp_path.glob("store/*/*")] == [b"%PDF real"] * 2


def test_a_job_retries_a_failed_download_for_each_page_that_needs_it(serve, crawl):
    site = serve({"/a.pdf": (403, {}, b"no")})
    site.pages["/"] = f"<h1>1</h1><b>{site.url}/a.pdf</b><a href=/2>2</a>"
    site.pages["/2"] = f"<h1>2</h1><b>{site.url}/a.pdf</b>"
    rules = "follow: a\nfields: {name: h1, cover: b}"
    settings = {"SCRAPEKIT_FILES": "cover", "FILES_STORE": "store", "JOBDIR": "job"}
    assert crawl(site.url, rules, **settings).status == 1
    site.pages["/a.pdf"] = PDF
    done = crawl(site.url, rules, SCRAPEKIT_RETRY_FAILED=1, **settings)
    assert (done.status, [len(item["files"]) for item in done.items]) == (0, [1, 1])


def test_a_failed_download_does_not_empty_the_stored_list(serve, crawl, tmp_path):
    site = serve({})
    site.pages["/"] = f"<h1>1</h1><b>{site.url}/a.pdf</b>"
    rules = "key: name\nexpect: {max_errors: 100%}\nfields: {name: h1, cover: b}"
    settings = {"SCRAPEKIT_FILES": "cover", "SCRAPEKIT_DATABASE_URL": "sqlite:///a.db"}
    for store, site.pages["/a.pdf"] in ("first", PDF), ("second", CHECK.decode()):
        assert crawl(site.url, rules, FILES_STORE=store, **settings).status == 0
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        assert database.execute("SELECT json_array_length(files) FROM items").fetchall() == [(1,)]
