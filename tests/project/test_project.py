"""The Scrapy project at the top of the checkout."""

import json

from tests.support import (
    HTML,
    POSTGRES_MANUAL,
    ROOT,
    closed_port,
    command,
    folder_pages,
    read_lines,
)

BOOKSHOP = folder_pages(ROOT / "examples/bookshop")


def scrapekit(*arguments):
    return command("scrapekit", *arguments, cwd=ROOT)


def test_every_spider_is_listed():
    listed = command("scrapy", "list", cwd=ROOT).out.split()
    languages = ["cspider", "datadef", "scrapekit", "skrapr", "zscrape"]
    bundled = ["book_list", "bookshop", "postgres_manual"]
    assert sorted(listed) == sorted([*languages, "suite", *bundled])


def test_named_spiders(serve, tmp_path):
    def crawl(name, url):
        out = tmp_path / "items.jsonl"
        assert command("scrapy", "crawl", name, "-a", f"url={url}", "-O", out, cwd=ROOT).status == 0
        return read_lines(out)

    assert len(crawl("bookshop", serve(BOOKSHOP).url)) == 5
    assert (
        len(crawl("postgres_manual", serve(folder_pages(POSTGRES_MANUAL)).url + "/index.html"))
        > 1100
    )


def test_bundled_definitions_are_found_by_name():
    done = scrapekit("extract", "book_list", "examples/bookshop/page-2.html", "-a", "each=books")
    assert done.items[0] == {"link": "books/moby-dick.html", "title": "Moby-Dick"}
    assert "did you mean 'bookshop'?" in scrapekit("check", "bookshp").log


def test_the_webhook_gets_every_item_even_after_a_hiccup(serve):
    statuses = [503]
    hook = serve({"/hook": lambda _: (statuses.pop() if statuses else 204, {}, b"")})
    done = scrapekit("run", "bookshop", serve(BOOKSHOP).url, "-s", f"WEBHOOK_URL={hook.url}/hook")
    posted = [json.loads(asked.body) for asked in hook.asked]
    assert (done.status, len(done.items), len(posted)) == (0, 5, 6)
    assert all(item in posted for item in done.items)


def test_a_webhook_that_refuses_fails_the_run_and_keeps_its_token(serve):
    hook = serve({"*": (403, HTML, b"")})
    done = scrapekit("run", "bookshop", serve(BOOKSHOP).url, "-s", f"WEBHOOK_URL={hook.url}/token")
    assert (done.status, len(hook.asked)) == (1, 5)
    assert "HTTP 403" in done.log
    assert "token" not in done.log


def test_the_setting_proxies_names_the_proxies(serve, write):
    site, proxies = serve({}), [serve({"*": f"<h1>{name}</h1>"}) for name in "ab"]
    listed = ",".join([f"http://127.0.0.1:{closed_port()}", *(proxy.url for proxy in proxies)])
    definition = write("site.yaml", f"start: {site.url}/{{1..12}}\nfields: {{name: h1}}")
    done = scrapekit("run", definition, "-s", f"PROXIES={listed}")
    assert (done.status, len(done.items), set(done.values())) == (0, 12, {"a", "b"})
    assert site.asked == []


def test_a_budget_of_requests_stops_the_run(serve, write):
    site = serve({"*": "<h1>a</h1>"})
    definition = write("site.yaml", f"start: {site.url}/{{1..50}}\nfields: {{name: h1}}")
    done = scrapekit("run", definition, "-s", "REQUEST_BUDGET=5")
    assert (done.status, "request_budget" in done.log) == (1, True)
    assert 0 < len(site.asked) <= 5
