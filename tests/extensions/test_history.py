"""Each run is compared with the earlier healthy ones."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from scrapekit_suite.core.profile import FieldProfile, Profile
from scrapekit_suite.storage import history
from scrapekit_suite.storage.history import History, Outcome
from scrapekit_suite.storage.scrapers import Scraper
from tests.jobs.support import Redis
from tests.support import HTML, read_lines

RULES = "each: li\nfields:\n  name: b\n  price: {css: .price, type: number}"


def shop(count=100, price_class="price"):
    row = "<li><b>name {0}</b><i class={1}>{0}.5</i>"
    return "".join(row.format(n, price_class if n % 2 else "price") for n in range(count))


@pytest.fixture
def site(serve):
    return serve({"*": shop(), "/robots.txt": ""})


def test_a_drop_fails_until_it_is_accepted(site, crawl, tmp_path):
    def run(*arguments):
        done = crawl(site.url, RULES, "-O", "out.jsonl", *arguments, SCRAPEKIT_REPORT="report")
        report = json.loads((tmp_path / "report").read_text())
        kept = len(read_lines(tmp_path / "out.jsonl"))
        return done.log, (done.status, kept, report["compared_with"])

    log, outcome = run()
    assert (outcome, "there is no earlier run to compare with" in log) == ((0, 100, 0), True)
    site.pages["*"] = shop(30)
    log, outcome = run()
    assert (outcome, "--accept" in log) == ((1, 100, 1), True)
    assert "FAILED drift: 30 items, down from 100" in log
    assert run()[1] == (1, 100, 1)
    log, outcome = run("--accept")
    assert (outcome, "accepted: 30 items, down from 100" in log) == ((0, 30, 1), True)
    assert run()[1] == (0, 30, 1)


@pytest.mark.parametrize("job", [False, True])
def test_the_message_names_the_selector_and_pages(site, crawl, job):
    assert crawl(site.url, RULES, JOBDIR="first" * job).status == 0
    site.pages["*"] = shop(price_class="cost")
    assert (
        "FAILED drift: price is filled in 50% of items, down from 100%; "
        f"price: .price (site.yaml:5); see {site.url}/"
    ) in crawl(site.url, RULES, JOBDIR="second" * job).log


def test_other_arguments_and_a_changed_definition_start_afresh(site, crawl):
    crawl(site.url, RULES)
    site.pages["*"] = shop(10)
    assert "no earlier run" in crawl(site.url, RULES, f"{site.url}/other").log
    done = crawl(site.url, RULES.replace("name: b", "name: li > b"))
    assert done.status == 0
    for said in "starts afresh", "new in it: name: li > b", "gone in it: name: b", "down from 100":
        assert said in done.log


def test_samples_and_previews_are_neither_compared_nor_remembered(site, crawl, history_folder):
    start = f"{site.url}/{{1..60}}"
    crawl(start, RULES, "--limit", "3")
    assert not history_folder.exists()
    site.pages["*"] = shop(2)
    assert crawl(start, RULES).status == 0
    done = crawl(start, RULES, CLOSESPIDER_ITEMCOUNT=1, CONCURRENT_REQUESTS=1)
    assert (done.status, "neither compared nor remembered" in done.log) == (0, True)
    with closing(sqlite3.connect(history_folder / "history.sqlite")) as database:
        assert database.execute("SELECT items FROM runs").fetchall() == [(120,)]


def test_it_can_be_moved_or_turned_off_and_holds_no_secret(site, crawl, write, history_folder):
    start, secret = f"{site.url}/?key=${{env.KEY}}", {"KEY": "TOPSECRET99"}
    assert crawl(start, RULES, env=secret, SCRAPEKIT_HISTORY="mine").status == 0
    site.pages["*"] = shop(price_class="cost")
    assert crawl(start, RULES, env=secret, SCRAPEKIT_HISTORY="mine").status == 1
    assert crawl(start, RULES, env=secret, SCRAPEKIT_HISTORY="off").status == 0
    assert not history_folder.exists()
    stored = write("x", "").with_name("mine").joinpath("history.sqlite").read_bytes()
    assert (b"TOPSECRET" in stored, b"name 1" in stored) == (False, False)
    assert crawl(start, RULES, env=secret, SCRAPEKIT_HISTORY="x").status == 2


def test_a_state_folder_that_cannot_be_used_costs_no_items(site, crawl, write):
    done = crawl(site.url, RULES, env={"XDG_STATE_HOME": str(write("a file", ""))})
    assert (done.status, len(done.items), "cannot be used" in done.log) == (0, 100, True)


def test_every_language_is_compared(site, write, scrapekit):
    write("site.sk", "@main\nPushBetween <b> exclude </b> exclude\nPopIntoVar name")
    start = f"{site.url}/{{1..20}}"
    site.pages["*"] = lambda request: f"<b>page {request.path}</b>"
    assert scrapekit("run", "site.sk", start).status == 0
    site.pages["*"] = "<b>Accept cookies</b>"
    assert "name has one value in 100% of items" in scrapekit("run", "site.sk", start).log


def test_workers_with_other_histories_reach_one_verdict(site, crawl, tmp_path_factory):
    crawl(site.url, RULES)
    site.pages["*"] = shop(30)
    server = Redis(tmp_path_factory.mktemp("redis")).start()
    try:
        shared = {"SCRAPEKIT_REDIS_URL": server.url, "SCRAPEKIT_RUN": "one"}
        for folder in "", "another machine":
            done = crawl(site.url, RULES, SCRAPEKIT_HISTORY=folder, **shared)
            assert "30 items, down from 100" in done.log
    finally:
        server.kill()


SHOP = Scraper("shop", "/shop.yaml", series="series", fingerprint="text")


def remember(store, number, healthy=True):
    run = store.begin(SHOP)
    profile = Profile(number, fields={"a": FieldProfile(1, 2)})
    store.end(run, Outcome(1, healthy, False, None, number, profile))
    return run


def test_it_is_bounded_and_keeps_the_last_healthy_run(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "RUNS_KEPT", 5)
    store = History(tmp_path)
    last = [remember(store, number, healthy=number < 3) for number in range(12)][-1]
    assert store.healthy_before(last) == [Profile(2, fields={"a": FieldProfile(1, 2)})]
    with closing(sqlite3.connect(store.path)) as database:
        assert database.execute("SELECT count(*) FROM runs").fetchone() == (6,)


def test_runs_at_the_same_time_all_count(tmp_path):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda number: remember(History(tmp_path), number), range(16)))
    now = History(tmp_path).begin(SHOP)
    assert sorted(run.items for run in History(tmp_path).healthy_before(now)) == list(range(16))


def test_a_newer_format_is_left_alone(tmp_path):
    remember(store := History(tmp_path), 1)
    with closing(sqlite3.connect(store.path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(sqlite3.Error, match="newer release"):
        remember(store, 2)


def rows_of(values, tag="i"):
    return "".join(f"<li><b>name {n}</b><{tag}>{value}</{tag}>" for n, value in enumerate(values))


PRICES = [f"{n % 7}.99" for n in range(60)]
ON_SALE = rows_of(PRICES[:20]) + rows_of(PRICES[20:], "u").replace("name", "other")


@pytest.mark.parametrize(
    ("field", "before", "after", "said"),
    [
        ("{css: i, type: number}", rows_of(PRICES), rows_of([0] * 60), "one value in 100%"),
        ("{css: i, default: x}", rows_of(PRICES), rows_of(PRICES, "u"), "only its default"),
        ("i", rows_of(PRICES), rows_of(PRICES[:12]) * 5, "only 12 different values"),
        ("{css: i, optional: true}", rows_of(PRICES), rows_of(PRICES, "u"), "filled in 0%"),
        ("{css: i, optional: true}", ON_SALE, rows_of(PRICES, "u"), None),
    ],
    ids=["zeros", "default", "repeats", "optional", "end of a sale"],
)
def test_fields_that_are_filled_may_still_be_wrong(site, crawl, field, before, after, said):
    rules = f"each: li\nfields: {{name: b, price: {field}}}"
    site.pages["*"] = before
    assert crawl(site.url, rules).status == 0
    site.pages["*"] = after
    done = crawl(site.url, rules)
    assert (done.status, (said or "") in done.log) == (int(bool(said)), True)


def test_a_job_stays_accepted(site, crawl):
    crawl(site.url, RULES)
    site.pages["*"] = shop(30)
    runs = [{}, {"SCRAPEKIT_ACCEPT": 1}, {}]
    assert [crawl(site.url, RULES, JOBDIR="job", **more).status for more in runs] == [1, 0, 0]
    assert crawl(site.url, RULES).status == 0


BANNED = """
from scrapy.exceptions import CloseSpider

class Banned:
    def process_spider_input(self, response):
        if b"banned" in response.body:
            raise CloseSpider("banned")
"""


def test_a_run_that_a_component_closes_is_compared(site, crawl, write):
    write("mine.py", BANNED)
    site.pages |= {"/": shop(10) + "<a href=/2></a>", "/2": shop(200)}
    rules, mine = f"{RULES}\nnext: a", {"SPIDER_MIDDLEWARES": {"mine.Banned": 500}}
    assert crawl(f"{site.url}/", rules, **mine).status == 0
    site.pages["/2"] = "banned"
    assert "FAILED drift: 10 items, down from 210" in crawl(f"{site.url}/", rules, **mine).log


def test_batches_are_replaced_together_or_not_at_all(site, crawl, tmp_path):
    def batches(page):
        site.pages["*"] = page
        crawl(site.url, RULES, "-O", "b%(batch_id)d.jsonl", FEED_EXPORT_BATCH_ITEM_COUNT=25)
        return [len(read_lines(path)) for path in sorted(tmp_path.glob("b?.jsonl"))]

    assert batches(shop(100)) == [25] * 4
    assert batches(shop(110)) == [25] * 4 + [10]
    assert batches(shop(200, "cost")) == [25] * 4 + [10]


@pytest.mark.parametrize(
    ("start", "arguments"),
    [
        ("{file: in.csv}", ()),
        ("{file: in.csv, url: '${url}'}", ()),
        ("[]", ("-a", "url_file=in.csv")),
    ],
)
def test_an_edit_of_the_start_file_keeps_the_history(site, write, scrapekit, start, arguments):
    def run(*pages):
        write("in.csv", "url\n" + "".join(f"{site.url}/{page}\n" for page in pages))
        return scrapekit("run", "site.yaml", *arguments)

    write("site.yaml", f"start: {start}\n{RULES}")
    assert (run(1, 2, 3).status, run(1).status) == (0, 0)
    site.pages["*"] = shop(price_class="cost")
    assert "FAILED drift: price is filled in 50%" in run(1, 4).log


def test_an_edit_of_the_start_file_keeps_what_refresh_knows(site, write, crawl):
    def page(request):
        return (304, {}, b"") if request.headers["If-None-Match"] else tagged

    tagged = 200, {**HTML, "ETag": '"1"'}, shop(2).encode()
    site.pages["*"] = page
    for pages in "1", "21":
        write("in.txt", "".join(f"{site.url}/{number}\n" for number in pages))
        done = crawl({"file": "in.txt"}, f"refresh: 7d\n{RULES}")
    assert "reused: 0 not asked, 1 not modified" in done.log


def test_a_slice_of_a_job_saves_nothing_while_it_differs(site, crawl, tmp_path):
    def run(**settings):
        done = crawl(site.url + "/{1..30}", RULES, "-O", "out.jsonl", **settings)
        return done, len(read_lines(tmp_path / "out.jsonl"))

    site.pages["*"] = shop(10)
    run()
    site.pages["*"] = shop(10, price_class="cost")
    done, kept = run(JOBDIR="job", CLOSESPIDER_ITEMCOUNT=50, CONCURRENT_REQUESTS=1)
    assert (done.status, kept, "price is filled in 50%" in done.log) == (0, 300, True)
    done, kept = run(JOBDIR="job")
    assert (done.status, kept) == (1, 300)
