"""What fails a run even when it is the first."""

import sqlite3
from contextlib import closing

import pytest

from scrapekit_suite import load
from scrapekit_suite.core.collector import Collector
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.profile import FieldProfile, Profile
from tests.support import HTML, links, read_lines, redirect

LIST = "each: li\nnext: a.next\nfields: {name: .}"


def chain(count=30):
    def page(number):
        return f"<li>{number}</li>" + f"<a class=next href=/{number + 1}></a>" * (number < count)

    return {f"/{number}": page(number) for number in range(1, count + 1)}


@pytest.mark.parametrize(
    ("rules", "how"),
    [
        (LIST, "error"),
        (LIST, "robots"),
        (LIST, "off-site"),
        (LIST, "picture"),
        ("follow: a.next\neach: li\nfields: {name: .}", "error"),
    ],
)
def test_one_lost_page_of_a_list_fails_the_run(serve, crawl, write, rules, how):
    site, good = serve(chain()), write("out.jsonl", "good\n")
    site.pages |= {
        "error": {"/25": (500, HTML, b"")},
        "robots": {"/robots.txt": (200, {}, b"User-agent: *\nDisallow: /25")},
        "off-site": {"/25": redirect(serve({}).url)},
        "picture": {"/25": (200, {"Content-Type": "image/png"}, b"\0")},
    }[how]
    done = crawl(f"{site.url}/1", rules, "-O", "out.jsonl")
    assert (done.status, "FAILED lost_page: " in done.log, good.read_text()) == (1, True, "good\n")
    assert len(read_lines(f"{good}.failed")) == 24


def test_max_errors_of_100_percent_excuses_lost_pages_on_later_runs_too(serve, crawl):
    site, rules = serve(chain(60)), LIST + "\nexpect: {max_errors: 100%}"
    assert crawl(f"{site.url}/1", rules).status == 0
    site.pages["/3"] = (500, HTML, b"")
    done = crawl(f"{site.url}/1", rules)
    assert (done.status, len(done.items), "is not compared" in done.log) == (0, 2, True)


def test_a_job_asks_for_a_lost_page_again_by_itself(serve, crawl):
    site = serve(chain(4) | {"/3": (500, HTML, b"")})
    assert crawl(f"{site.url}/1", LIST, JOBDIR="job").status == 1
    site.pages |= chain(4)
    done = crawl(f"{site.url}/1", LIST, JOBDIR="job")
    assert (done.status, done.values(), site.paths.count("/1")) == (0, ["1", "2", "3", "4"], 1)


@pytest.mark.parametrize("job", [{}, {"JOBDIR": "job"}])
def test_a_time_limit_fails_a_run(serve, crawl, write, job):
    start, good = serve({"*": "<h1>a</h1>"}).url + "/{1..999999}", write("out.jsonl", "good\n")
    done = crawl(start, "fields: {name: h1}", "-O", "out.jsonl", CLOSESPIDER_TIMEOUT=0.3, **job)
    assert (done.status, good.read_text()) == (1, "good\n")
    assert "FAILED closespider_timeout" in done.log


def test_a_sitemap_on_another_host_is_read_without_the_definitions_headers(serve, crawl):
    site, other = serve({"*": "<h1>a</h1>"}), serve({})
    other.pages["/map"] = f"<urlset><url><loc>{site.url}/a</loc></url></urlset>"
    site.pages["/robots.txt"] = f"Sitemap: {other.url}/map"
    rules = "headers: {X-Key: k}\nfields: {name: h1}"
    done = crawl({"sitemap": f"{site.url}/robots.txt"}, rules)
    assert (done.status, done.values()) == (0, ["a"])
    assert {asked.headers["X-Key"] for asked in other.asked} == {None}


@pytest.mark.parametrize(
    "more", [{}, {"SCRAPEKIT_ITEM_CLASS": "collections.OrderedDict", "JOBDIR": "job"}]
)
def test_a_value_that_could_not_be_fetched_replaces_nothing(serve, crawl, tmp_path, more):
    pages = {f"/{n}": "<b>5</b><i>new</i>" for n in range(40)}
    site = serve({"/": "".join(f"<li>{n}{links(f'/{n}')}" for n in range(40)), **pages})
    rules = """
        each: li
        key: id
        fields: {id: {re: '\\d+'}}
        detail: {link: a, fields: {price: b, badge: {css: i, default: none}}}
    """
    settings = {"SCRAPEKIT_DATABASE_URL": "sqlite:///db", "SCRAPEKIT_ONLY_CHANGED": "seen"}
    assert crawl(site.url, rules, **settings).status == 0
    site.pages |= {
        "/1": (500, HTML, b""),
        "/2": "<h1>Checking your browser</h1>",
        "/3": redirect(serve({}).url),
        "/4": "<b>6</b>",
    }
    assert crawl(site.url, rules, **settings).items == [{"id": "4", "price": "6", "badge": "none"}]
    done = crawl(site.url, rules, SCRAPEKIT_DATABASE_URL="sqlite:///db", **more)
    assert (done.status, "failed 1: a bot check" in done.log) == (0, True)
    with closing(sqlite3.connect(tmp_path / "db")) as database:
        rows = database.execute("SELECT price, badge, count(*) FROM items GROUP BY 1, 2").fetchall()
    assert rows == [("5", "new", 39), ("6", "none", 1)]


@pytest.fixture
def failed_checks(write):
    def run(rules, rows=20, earlier=()):
        definition = load(write("site.yaml", rules))
        collector = Collector(definition)
        collector.health.earlier = earlier
        page = Page("<li><b>a</b><p><u>b</u></p></li>" * rows, "http://shop.test/")
        collector.collect(definition.with_rescues(definition.read(page)), page.url)
        return [f"{check}: {message}" for check, message in collector.health.failed_checks()]

    return run


@pytest.mark.parametrize(
    ("rules", "selector"),
    [
        ("fields: {a: b, price: .price}", "price: .price"),
        ("fields: {a: b, tags: {each: .tag}}", "tags: .tag"),
        ("fields: {a: b, more: {css: p, fields: {x: u, y: s}}}", "more.y: s"),
        ("fields: {a: b}\ndetail: {link: a, fields: {c: h1}}", "link: a"),
    ],
)
def test_a_selector_that_matches_nowhere_fails_the_run(failed_checks, rules, selector):
    (failed,) = failed_checks(f"each: li\n{rules}")
    assert failed.startswith(f"no_match: {selector} (site.yaml:")
    assert "matched nowhere in 20 tries" in failed
    assert failed_checks(f"each: li\n{rules}", rows=19) == []


@pytest.mark.parametrize(
    "rules",
    [
        "fields: {a: b, was: {css: s, optional: true}}",
        "fields: {a: b, was: {css: s, default: 0}}",
        "fields: {a: b, sale: {css: s, type: exists}}",
        "fields: {a: b, more: {css: s, optional: true, fields: {x: u}}}",
        "fields: {a: b}\ndetail: {link: a, optional: true, fields: {c: h1}}",
    ],
)
def test_what_excuses_it(failed_checks, rules):
    assert failed_checks(f"each: li\n{rules}") == []


def test_a_history_in_which_it_was_rare_excuses_it(failed_checks):
    earlier = [Profile(20, fields={"was": FieldProfile(2, 20)})]
    assert failed_checks("each: li\nfields: {a: b, was: s}", earlier=earlier) == []
