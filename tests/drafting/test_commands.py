"""`scrapekit draft` and `scrapekit test --live --fix`, against sites on loopback."""

import io
import json
import time
from itertools import pairwise

import xlsxwriter

from tests.drafting import shops

STYLE = "utility classes"


def crawled(scrapekit, *fields):
    found = scrapekit("run", "shop.yaml").items
    return sorted(tuple(item[name] for name in fields) for item in found)


def wanted(*fields):
    return sorted(tuple(good[name] for name in fields) for good in shops.GOODS)


def test_an_example_from_the_linked_page_adds_a_detail(serve, scrapekit):
    site = serve(shops.shop(STYLE))
    examples = ["-e", "title=Kettle no. 0", "-e", "price=7.50", "-e", "sku=K-700"]
    done = scrapekit("draft", site.url, *examples, "-o", "shop.yaml")
    assert '{"title": "Kettle no. 0", "price": 7.5, "sku": "K-700"}' in done.log
    assert len(site.paths) == len(set(site.paths)) <= 10
    assert crawled(scrapekit, "title", "price", "sku") == wanted("title", "price", "sku")


def test_a_page_that_scripts_build_is_drafted_from_its_api(serve, scrapekit, tmp_path):
    page = """<h1>Shop</h1><ul></ul><script>
        fetch("/menu");
        fetch("/api?page=1").then((response) => response.json()).then(({data}) => {
          document.querySelector("ul").innerHTML =
            data.goods.map((good) => `<li><b>${good.title}</b> ${good.price}`).join("");
        })</script>"""
    menu = json.dumps([{"label": f"Shelf {number}"} for number in range(99)]).encode()
    site = serve(
        {"/": page, "/menu": (200, {"Content-Type": "application/json"}, menu)} | shops.api()
    )
    scrapekit("draft", site.url, "-o", "shop.yaml")
    assert "render" not in (tmp_path / "shop.yaml").read_text()
    assert crawled(scrapekit, "title", "price") == wanted("title", "price")


def test_with_no_api_it_renders(serve, scrapekit):
    page = """<ul></ul><script>document.querySelector("ul").innerHTML = ["A", "B", "C"]
        .map((name, number) => `<li class="good"><h2>Pot ${name}</h2>$${number}.50`).join("")
        </script>"""
    done = scrapekit("draft", serve({"/": page}).url)
    assert "render: {wait: .good}\n" in done.out
    assert '{"title": "Pot A", "price": 0.5}' in done.log


def test_robots_txt_applies(serve, scrapekit):
    robots = 200, {"Content-Type": "text/plain"}, b"User-agent: *\nDisallow: /?page="
    site = serve(shops.shop(STYLE) | {"/robots.txt": robots})
    assert "# check: its page could not be fetched" in scrapekit("draft", site.url).out
    assert site.paths == ["/"]


def test_crawl_delay_is_kept_between_the_pages(serve, scrapekit):
    times = []

    def timed(page):
        def respond(request):
            times.append(time.monotonic())
            return page

        return respond

    robots = 200, {"Content-Type": "text/plain"}, b"User-agent: *\nCrawl-delay: 2"
    pages = {path: timed(page) for path, page in shops.shop(STYLE).items()}
    assert scrapekit("draft", serve(pages | {"/robots.txt": robots}).url).status == 0
    assert [later - earlier >= 2 for earlier, later in pairwise(times)] == [True, True]


def test_robots_txt_is_fetched_once(serve, scrapekit):
    robots = 200, {"Content-Type": "text/plain"}, b"User-agent: *\nDisallow: /?page=3"
    site = serve(shops.shop(STYLE) | {"/robots.txt": robots})
    assert scrapekit("draft", site.url).status == 0
    assert [request.path for request in site.asked] == ["/robots.txt", "/", "/?page=2"]


def test_a_csv_url_and_a_csv_file(serve, scrapekit, write):
    text = "Title;Unit price\nPot;6,50\nPan;1.016,00\n"
    wanted = [{"title": "Pot", "unit_price": 6.5}, {"title": "Pan", "unit_price": 1016.0}]
    site = serve({"/": (200, {"Content-Type": "text/csv"}, text.encode())})
    scrapekit("draft", site.url, "-o", "shop.yaml")
    assert scrapekit("run", "shop.yaml").items == wanted
    write("stock.csv", text)
    scrapekit("draft", "stock.csv", "-o", "stock.yaml")
    assert scrapekit("extract", "stock.yaml", "stock.csv").items == wanted


def test_a_workbook(serve, scrapekit):
    body = io.BytesIO()
    with xlsxwriter.Workbook(body) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([("Title", "Weight"), ("Pot", 0.125), ("Pan", 2)]):
            sheet.write_row(number, 0, row)
    site = serve({"/": (200, {"Content-Type": "application/octet-stream"}, body.getvalue())})
    scrapekit("draft", site.url, "-o", "shop.yaml")
    assert crawled(scrapekit, "title", "weight") == [("Pan", 2), ("Pot", 0.125)]


def test_a_saved_page_and_a_file_that_is_there(scrapekit, write):
    write("page.html", shops.list_page(STYLE, 1))
    assert scrapekit("draft", "page.html", "-o", "shop.yaml").status == 0
    assert len(scrapekit("extract", "shop.yaml", "page.html").items) == shops.PER_PAGE
    mine = write("mine.yaml", "mine")
    done = scrapekit("draft", "page.html", "-o", "mine.yaml")
    assert (done.status, mine.read_text()) == (2, "mine")
    assert scrapekit("draft", "page.html", "-e", "a=nowhere").status == 1


def test_fix_applies_only_the_sure_repairs(serve, scrapekit, write):
    row = '<li><b class="{}">Pot {name}</b><i class="{}">Ann {name}</i><u class="{}">{}</u></li>'
    pages = {"/": "".join(row.format("name", "by", "left", name * 2, name=name) for name in "ABC")}
    text = (
        f"\ufeffstart: {serve(pages).url}/\r\neach: li\r\nfields:\r\n  name: .name  # mine\r\n"
        "  by: {xpath: './i[@class=\"by\"]', type: text}\r\n  left: .left\r\n"
    )
    file = write("shop.yaml", text.encode())
    scrapekit("record", "shop.yaml")
    pages["/"] = "".join(row.format("title", "maker", "stock", "?", name=name) for name in "ABC")
    done = scrapekit("test", "--live", "--fix")
    assert done.status == 1
    assert "left: no sure replacement" in done.log
    fixed = text.replace(".name", '".title"').replace(
        "xpath: './i[@class=\"by\"]'", 'css: ".maker"'
    )
    assert file.read_bytes().decode() == fixed
