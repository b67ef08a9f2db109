import json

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
    assert not [at for at in other.asked if "secret" in str(at.headers)]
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
    assert [at.headers["X-Key"] for at in site.asked if at.path == "/a.png"] == [None, None]
