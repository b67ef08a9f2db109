"""Messages about a definition that breaks and recovers, and runs that overlap or are killed."""

import json
import subprocess
import threading

import pytest

from scrapekit_suite.core.messages import Message, changes_message
from scrapekit_suite.extensions import notifier
from scrapekit_suite.extensions.notifier import Notifier
from scrapekit_suite.settings import NOTIFY
from scrapekit_suite.storage.history import History
from scrapekit_suite.storage.outbox import Outbox
from scrapekit_suite.storage.scrapers import Scraper
from tests.jobs.support import Redis
from tests.support import BIN, ENV, read_lines, until

RULES = "each: li\nfields: {name: b, price: .price}"
GOOD = "".join(f"<li><b>{number}</b><i class=price>{number}</i>" for number in range(30))
BROKEN = GOOD.replace("price", "cost")
TOKEN = "T0PSECRETt0ken"


@pytest.fixture
def site(serve):
    return serve({"*": GOOD, "/robots.txt": ""})


@pytest.fixture
def hook(serve):
    def receive(asked):
        if hook.is_up:
            hook.told.append(json.loads(asked.body))
        return (200 if hook.is_up else 500), {}, b""

    hook = serve({"*": receive})
    hook.told, hook.is_up, hook.address = [], True, f"json://{hook.host}/{TOKEN}"
    hook.titles = lambda: [message["title"] for message in hook.told]
    return hook


def test_one_message_for_a_break_even_if_it_must_wait(site, hook, crawl, tmp_path, history_folder):
    def run():
        options = {"SCRAPEKIT_NOTIFY": hook.address, "LOG_LEVEL": "DEBUG"}
        done = crawl(site.url, RULES, "-O", "out.jsonl", **options)
        assert TOKEN not in done.log
        return done

    site.pages["*"], hook.is_up = BROKEN, False
    assert "URL 1 of SCRAPEKIT_NOTIFY (json://) was not told, and the next run" in run().log
    hook.is_up = True
    run()
    assert hook.titles() == ["site is broken"]
    assert "price: .price (site.yaml:3) matched nowhere" in hook.told[0]["message"]
    site.pages["*"], hook.is_up = GOOD, False
    assert (run().status, len(read_lines(tmp_path / "out.jsonl"))) == (0, 30)
    assert TOKEN.encode() not in (history_folder / "history.sqlite").read_bytes()
    hook.is_up = True
    run()
    assert hook.titles() == ["site is broken", "site has recovered"]


def test_a_message_holds_no_secret_argument(site, hook, crawl, history_folder):
    site.pages["*"] = BROKEN
    start, rules = f"{site.url}/${{token}}", f"args: {{token: null}}\n{RULES}"
    crawl(start, rules, "-a", f"token={TOKEN}", SCRAPEKIT_NOTIFY=hook.address)
    assert hook.titles() == ["site token=*** is broken"]
    assert f"{site.url}/***" in hook.told[0]["message"]
    assert TOKEN.encode() not in (history_folder / "history.sqlite").read_bytes()


@pytest.mark.parametrize("is_exported", [False, True])
def test_changes_are_told_if_asked_for(site, hook, crawl, is_exported):
    asked = {"SCRAPEKIT_NOTIFY": hook.address, "SCRAPEKIT_NOTIFY_CHANGES": "True"}
    options = {"env": asked} if is_exported else asked
    assert "ignored" not in crawl(site.url, RULES, "--changes", "changes.jsonl", **options).log
    assert hook.told[0]["message"].endswith("found 30 added.")


def test_a_definition_that_does_not_load_is_broken(site, hook, crawl, scrapekit, tmp_path):
    env = {"SCRAPEKIT_NOTIFY": hook.address}
    assert crawl(site.url, "feilds: {}", env=env).status == 2
    assert scrapekit("run", "mistyped.yaml", env=env).status == 2
    (row,) = scrapekit("status", "--json").items
    assert (row["definition"], row["verdict"]) == ("site", "not loaded")
    assert crawl(site.url, RULES, env=env).status == 0
    (tmp_path / "site.yaml").unlink()
    scrapekit("run", "site.yaml", env=env)
    assert hook.titles() == ["site is broken", "site has recovered", "site is broken"]


def test_a_load_error_shows_the_arguments_that_are_known_to_be_no_secret(site, hook, crawl):
    rules = "args: {repo: null, who: null}\nheaders: {Authorization: '${who}'}\n" + RULES

    def run(repo, mistake=""):
        arguments = "-a", f"repo={repo}", "-a", f"who={TOKEN}"
        start = f"{site.url}/${{repo}}"
        return crawl(start, rules + mistake, *arguments, SCRAPEKIT_NOTIFY=hook.address).status

    assert [run("old"), run("old", "\nfeilds: {}"), run("new", "\nfeilds: {}")] == [0, 2, 2]
    assert hook.titles() == ["site repo=old who=*** is broken", "site repo=*** who=*** is broken"]


def test_the_workers_of_a_run_send_one_message(site, hook, crawl, tmp_path_factory):
    site.pages["*"] = BROKEN
    server = Redis(tmp_path_factory.mktemp("redis")).start()
    try:
        shared = {"SCRAPEKIT_REDIS_URL": server.url, "SCRAPEKIT_RUN": "one"}
        for machine in "first", "second":
            crawl(
                site.url, RULES, SCRAPEKIT_HISTORY=machine, SCRAPEKIT_NOTIFY=hook.address, **shared
            )
    finally:
        server.kill()
    assert hook.titles() == ["site is broken"]


def test_a_run_keeps_out_its_like_until_it_is_killed(site, hook, write, scrapekit, tmp_path):
    def verdicts():
        return {row["arguments"]: row["verdict"] for row in scrapekit("status", "--json").items}

    release = threading.Event()
    site.pages["/"] = lambda _: (release.wait(120), GOOD)[1]
    write("site.yaml", f"start: {site.url}\n{RULES}")
    nightly = "run", "site.yaml", "-o", "out.jsonl"
    with subprocess.Popen([BIN / "scrapekit", *nightly], cwd=tmp_path, env=ENV) as first:
        try:
            until(lambda: site.paths)
            second = scrapekit(*nightly, "-s", "SCRAPEKIT_REPORT=report.json")
            assert (second.status, "is still going" in second.log) == (2, True)
            assert not (tmp_path / "report.json").exists()
            assert scrapekit(*nightly, f"{site.url}/other").status == 0
            assert verdicts() == {"": "running", f"url={site.url}/other": "healthy"}
        finally:
            first.kill()
            release.set()
    assert verdicts()[""] == "killed"
    assert scrapekit(*nightly, env={"SCRAPEKIT_NOTIFY": hook.address}).status == 0
    assert hook.titles() == ["site is broken", "site has recovered"]
    assert "killed" in hook.told[0]["message"]


def test_a_run_keeps_out_its_like_without_a_history(site, write, scrapekit, tmp_path):
    release = threading.Event()
    site.pages["/"] = lambda _: (release.wait(120), GOOD)[1]
    write("site.yaml", f"start: {site.url}\n{RULES}")
    nightly = "run", "site.yaml", "-o", "out.jsonl", "-s", "SCRAPEKIT_HISTORY=off"
    with subprocess.Popen([BIN / "scrapekit", *nightly], cwd=tmp_path, env=ENV) as first:
        try:
            until(lambda: site.paths)
            second = scrapekit(*nightly)
            assert (second.status, "is still going" in second.log) == (2, True)
        finally:
            first.kill()
            release.set()
    assert scrapekit(*nightly).status == 0


@pytest.fixture
def outbox(tmp_path):
    history = History(tmp_path)
    return Outbox(history.path, history.begin(Scraper("shop", "shop")).scraper)


def test_a_wrong_url_shows_at_once_and_a_corrected_one_gets_what_waits(hook, outbox):
    wrong = Notifier([f"jsno://{TOKEN}"], outbox)
    assert wrong.send([]) == [
        "URL 1 of SCRAPEKIT_NOTIFY (jsno://) cannot be told: Apprise cannot use this URL"
    ]
    assert wrong.send([Message("failure", "shop is broken", "<b>why</b>")])
    assert Notifier([f"{hook.address}?format=html"], outbox).send([]) == []
    assert "&lt;b&gt;why" in hook.told[0]["message"]


def test_a_service_that_hangs_is_given_up(hook, outbox, monkeypatch):
    release = threading.Event()
    hook.pages["*"] = lambda _: (release.wait(120), "")[1]
    monkeypatch.setattr(notifier, "SEND_TIMEOUT", 0.2)
    (problem,) = Notifier([hook.address], outbox).send([Message("info", "a", "b")])
    release.set()
    assert problem.endswith("tries again: this did not finish within 0.2 s")


def test_without_a_history_each_failure_is_news():
    alone = Notifier(["json://localhost"], None)
    assert [alone.is_news(broken) for broken in (True, True, False)] == [True, True, False]


def test_changes_are_told_only_if_there_are_any():
    assert changes_message("shop", 0, {"added": 0, "changed": 0, "removed": 0}) is None
    counts = {"added": 1200, "changed": 0, "removed": 1}
    assert changes_message("shop", 0, counts).body.endswith("found 1,200 added, 1 removed.")


@pytest.mark.parametrize("between", [",", " ", ", ", "\n"])
def test_urls_may_hold_commas(between):
    urls = "mailto://host?to=a@example.com,b@example.com", "json://host"
    assert NOTIFY.read({NOTIFY.name: between.join(urls)}) == urls
