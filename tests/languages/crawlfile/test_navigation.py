"""Start entries, details and pagination, on loopback sites."""

import gzip
import json
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite import Visit
from scrapekit_suite.languages.crawlfile.parameters import get_parameter, with_parameter
from tests.support import HTML, POSTGRES_MANUAL, ROOT, folder_pages, links, read_lines, redirect

PAGES = read_lines(ROOT / "tests/cases/pages.jsonl")
CASES = read_lines(ROOT / "tests/cases/crawl.jsonl") + PAGES
CASES += read_lines(ROOT / "tests/cases/features.jsonl")
NAME = "fields: {name: h1}"


def as_json(data):
    return 200, {"Content-Type": "application/json"}, json.dumps(data).encode()


def ordered(items):
    return sorted(items, key=lambda item: json.dumps(item, sort_keys=True))


def query(request):
    return {name: values[0] for name, values in parse_qs(urlsplit(request.path).query).items()}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_cases(case, serve, write, scrapekit):
    site = serve({})
    case = json.loads(json.dumps(case).replace("{{BASE}}", site.url))
    for path, page in case["site"].items():
        headers = {"Content-Type": page["type"], **page.get("headers", {})}
        site.pages[path] = page.get("status", 200), headers, page["body"].encode()
    for name, text in case.get("files", {}).items():
        write(name, text)
    arguments = [f"-a{name}={value}" for name, value in case.get("args", {}).items()]
    if case["name"] in {page["name"] for page in PAGES}:
        # Some hold a value that is unreadable on purpose.
        arguments.append("-sSCRAPEKIT_MAX_ERRORS=100%")
    done = scrapekit("run", write("case.yaml", case["definition"]), *arguments)
    assert (done.status, ordered(done.items)) == (0, ordered(case["items"]))


def test_every_sql_command_of_the_postgresql_manual(serve, crawl):
    rules = """
        each: dl.toc > dt
        fields:
          purpose: {css: .refpurpose, re: '— (.*)'}
        detail:
          link: a
          fields:
            name: {css: .refentrytitle, required: true}
            synopsis: {css: pre.synopsis, type: raw}
            summary: .refsect1 p
            url: {value: "${page.url}"}
    """
    done = crawl(serve(folder_pages(POSTGRES_MANUAL)).url + "/sql-commands.html", rules)
    assert (done.status, len(set(done.values()))) == (0, 183)
    abort = next(item for item in done.items if item["name"] == "ABORT")
    assert abort["purpose"] == "abort the current transaction"
    assert abort["synopsis"].startswith("ABORT [ WORK | TRANSACTION ]")


def test_no_row_is_lost_whatever_becomes_of_its_detail(serve, crawl):
    away = serve({})
    rows = ["/ok", "/ok", "/gone", "/out", away.url, "/no", "/picture", "/deep", "mailto:a", "#"]
    site = serve(
        {
            "/": "".join(f"<li><b>{n}</b>{links(link)}" for n, link in enumerate(rows)),
            "/robots.txt": (200, {}, b"User-agent: *\nDisallow: /no"),
            "/ok": "<h1>ok</h1>",
            "/out": redirect(away.url),
            "/picture": (200, {"Content-Type": "image/png"}, b"\0"),
            "/deep": "<p><i>" * 900 + "<div>" * 900 + "</div>" * 900,
        }
    )
    rules = "each: li\nfields: {row: b}\ndetail: {link: a, fields: {name: h1, tags: {each: i}}}"
    done = crawl(site.url, rules)
    assert ordered(done.items) == ordered(
        {"row": str(n), "name": "ok" if n < 2 else None, "tags": []} for n in range(10)
    )
    assert away.asked == []


def test_details_nest_and_page_for_each_record(serve, crawl):
    site = serve(
        {
            "/": f"<li><b>a</b>{links('/s')}<li><b>b</b>{links('/s')}<li><b>c</b>{links('/none')}",
            "/s": "<p><a href=/1></a></p><a rel=next href=/s2></a>",
            "/s2": "<p><a href=/2></a></p><a rel=next href=/s></a>",
            "/none": "no rows",
            "/1": "<h1>1</h1><b>own</b>",
            "/2": "<h1>2</h1>",
        }
    )
    rules = """
        each: li
        fields: {shop: b}
        detail:
          link: a
          each: p
          next: a[rel=next]
          detail:
            link: a
            fields: {shop: {css: b, default: unknown}, name: h1}
    """
    found = sorted((item["shop"], item["name"]) for item in crawl(site.url, rules).items)
    assert found == [("a", "2"), ("b", "2"), ("c", None), ("own", "1"), ("own", "1")]


def test_scraped_text_stays_text_in_a_details_request(serve, crawl):
    odd = 'a&b=/?#"\r\nX-Extra: 1'
    site = serve({"/": as_json([{"id": odd}, {"other": 1}]), "*": as_json({"ok": True})})
    rules = """
        each: "@"
        detail:
          url: "api/${id}?id=${id}"
          headers: {X-Id: "${id}"}
          body: {ids: ["${id}", 2]}
          fields: {ok: ok}
    """
    assert ordered(crawl(site.url, rules).items) == [
        {"id": odd, "ok": True},
        {"other": 1, "ok": None},
    ]
    asked = site.asked[-1]
    assert (asked.method, query(asked), json.loads(asked.body)) == (
        "POST",
        {"id": odd},
        {"ids": [odd, 2]},
    )
    assert (asked.headers["X-Extra"], asked.headers["Content-Type"]) == (None, "application/json")


def test_next_keeps_its_rule_and_stops_at_a_loop_a_limit_or_a_condition(serve, crawl):
    pages = {
        f"/{n}": f"<h1>{n}</h1><a href={n % 4 + 1}></a>" + "<i></i>" * (n < 2) for n in range(1, 5)
    }
    start = serve(pages).url + "/1"

    def names(next_page):
        return crawl(start, f"depth: 0\nmatch: /1$\n{NAME}\nnext: {next_page}").values()

    assert names("a") == ["1", "2", "3", "4"]
    assert names("{css: a, max: 3}") == ["1", "2", "3"]
    assert names("{css: a, while: i}") == ["1", "2"]


@pytest.mark.parametrize("past_the_end", [(404, HTML, b""), "no rows", "<h1>20</h1>"])
def test_a_counter_stops_by_itself(serve, crawl, past_the_end):
    def page(request):
        return f"<h1>{at}</h1>" if (at := int(query(request)["from"])) <= 20 else past_the_end

    site = serve({"/robots.txt": "", "*": page})
    done = crawl(
        f"{site.url}/?from=0&b=%7e+", "each: h1\nfields: {name: .}\nnext: {param: from, step: 10}"
    )
    assert (done.status, done.values()) == (0, ["0", "10", "20"])
    # Two more may have been asked for ahead. After a repeat, the list is one page longer.
    asked, end = sorted(site.paths), 80 if past_the_end == "<h1>20</h1>" else 60
    assert asked == [f"/?from={offset}&b=%7e+" for offset in range(0, end, 10)][: len(asked)]
    assert len(asked) >= 4


def test_a_counter_needs_its_parameter(serve, crawl):
    done = crawl(serve({"/": "<h1>a</h1>"}).url, NAME + "\nnext: {param: page}")
    assert (done.status, "needs a number in the parameter page" in done.log) == (1, True)


def test_pages_of_a_form_and_of_a_json_body(serve, crawl):
    def by_form(request):
        page = int(parse_qs(request.body.decode())["page"][0])
        return "<h1>form</h1>" + f"<b>{page}</b>" if page < 3 else ""

    def by_json(request):
        after = json.loads(request.body)["variables"].get("after", 0)
        return as_json({"name": "json", "n": after, "end": after + 1 if after < 1 else None})

    site = serve({"/form": by_form, "/json": by_json})
    starts = [
        {"url": f"{site.url}/form", "form": {"q": "é", "page": 1}},
        {"url": f"{site.url}/json", "body": {"query": "q", "variables": {}}},
    ]
    rules = """
        pages:
          - {match: form, fields: {name: h1, n: b}, next: {param: page}}
          - {match: json, fields: {name: name, n: n}, next: {json: end, param: variables.after}}
    """
    assert crawl(starts, rules).values() == ["form", "form", "json", "json"]
    assert b"q=%C3%A9&page=2" in [asked.body for asked in site.asked]


@given(
    st.text(min_size=1, max_size=6), st.text(max_size=6), st.sampled_from(["", "a=1&b", '{"a": 1}'])
)
def test_a_parameter_that_is_set_reads_back(name, value, body):
    visit = Visit("http://a.test/?z=%7e", method="POST" if body else "GET", body=body)
    changed = with_parameter(visit, name, value)
    assert get_parameter(changed, name) == value
    assert name == "z" or "z=%7e" in changed.url


def test_the_first_item_of_a_rule_and_key_is_kept(serve, crawl):
    page = "<li><b>1</b><i>first</i><li><b>1</b><i>second</i><li><i>keyless</i>"
    rules = """
        key: id
        pages:
          - {match: /a, name: apples, each: li, fields: {id: b, name: i}}
          - {each: li, fields: {id: b, name: i}, key: [id, name]}
    """
    done = crawl(serve({"*": page}).url + "/{a1,a2,b}", rules)
    assert done.values() == ["first", "first", "second"]
    assert "3 items (1 apples)" in done.log
    assert (done.status, "dropped 3: the key id is missing" in done.log) == (1, True)


def sitemap(kind, entry, *locations):
    entries = "".join(f"<{entry}><loc>\n {at} </loc></{entry}>" for at in locations)
    return f'\n<?xml version="1.0"?><{kind} xmlns="urn:sitemap">{entries}</{kind}>'


def test_sitemaps_are_told_by_their_content(serve, crawl):
    away, site = serve({}), serve({"*": lambda request: f"<h1>{request.path}</h1>"})
    away.pages["/map"] = sitemap("urlset", "url", f"{away.url}/4")
    pages = sitemap("urlset", "url", f"{site.url}/1?a&b", f"{site.url}/2", f"{away.url}/3")
    site.pages |= {
        "/robots.txt": f"User-agent: *\nSITEMAP: {site.url}/index\n",
        "/index": sitemap("sitemapindex", "sitemap", f"{site.url}/inner", f"{site.url}/index"),
        "/inner": sitemap("sitemapindex", "sitemap", f"{site.url}/packed", f"{away.url}/map"),
        "/packed": (200, {"Content-Type": "image/png"}, gzip.compress(pages.encode())),
    }
    done = crawl([{"sitemap": f"{site.url}/robots.txt"}, f"{site.url}/2"], NAME)
    assert (done.status, done.values(), away.paths) == (0, ["/1?a&b", "/2"], ["/map"])


@pytest.mark.parametrize(
    "answer", [(500, HTML, b""), "<html>", "<urlset><url>", "<html/>", "hello"]
)
def test_a_sitemap_that_cannot_be_read_fails_the_run(serve, crawl, answer):
    site = serve({"/map": answer, "*": "<h1>a</h1>"})
    done = crawl([{"sitemap": f"{site.url}/map"}, f"{site.url}/{{1..20}}"], NAME)
    assert (done.status, len(done.items), "FAILED sitemap" in done.log) == (1, 20, True)


def test_a_large_sitemap_is_not_queued(serve, crawl):
    site = serve({"*": "<h1>a</h1>"})
    site.pages["/map"] = sitemap("urlset", "url", *(f"{site.url}/{n}" for n in range(50_000)))
    done = crawl({"sitemap": f"{site.url}/map"}, NAME, CLOSESPIDER_ITEMCOUNT=20, LOG_LEVEL="INFO")
    assert int(done.log.split("'scheduler/enqueued': ")[1].split(",")[0]) < 200


def test_settings_apply_and_the_command_line_wins(serve, crawl):
    site = serve({"/": lambda request: f"<h1>{request.headers['User-Agent']}</h1>"})
    rules = f"settings: {{USER_AGENT: ours, robotstxt_obey: no, DOWNLOAD_DELAY: 0.01}}\n{NAME}"
    assert (crawl(site.url, rules).values(), len(site.asked)) == (["ours"], 1)
    assert crawl(site.url, rules, USER_AGENT="given").values() == ["given"]


def test_a_counter_goes_by_what_the_rows_held(serve, crawl):
    def page(request):
        number = min(int(query(request)["page"]), 4)
        return f"<b>{number}</b>" + f"<h1>{number}</h1>" * (number in (1, 4))

    rules = """
        fields: {n: b, name: {css: h1, required: true}, url: {value: "${page.url}"}}
        next: {param: page, max: 30}
    """
    done = crawl(serve({"/robots.txt": "", "*": page}).url + "/?page=1", rules)
    assert (done.values(), "dropped 2:" in done.log) == (["1", "4"], True)


@pytest.mark.parametrize("tuned", [True, False])
def test_follow_does_not_take_the_pages_of_next(serve, crawl, tuned):
    def page(name, after):
        return f"<h1>{name}</h1><a class=next href=#top></a><a class=next href={after}></a>"

    pages = {"/cat": page(1, "/p2") + links("/p3"), "/p2": page(2, "/p3"), "/p3": page(3, "/p2")}
    rules = f"follow: a\npages: [{{match: /cat$, next: a.next, {NAME}}}]"
    assert crawl(serve(pages).url + "/cat", rules, SCRAPEKIT_TUNING=tuned).values() == [
        "1",
        "2",
        "3",
    ]


def test_cookie_and_referer_headers_are_sent(serve, crawl):
    site = serve({"/x/a": "<h1>a</h1>" + links("/b"), "/b": "<h1>b</h1>"})
    start = {"url": f"{site.url}/x/a", "headers": {"Cookie": "own=2"}}
    crawl(start, f"headers: {{cookie: 'all=1', Referer: 'http://r.test/'}}\nfollow: a\n{NAME}")
    sent = [
        (sorted(at.headers["Cookie"].split("; ")), at.headers["Referer"]) for at in site.asked[1:]
    ]
    assert sent == [(["all=1", "own=2"], "http://r.test/")] * 2
