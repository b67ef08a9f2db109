"""`scrapekit status`, on histories that are written here."""

import json
import random
import subprocess
import sys
import time

import pytest
import time_machine
from click.testing import CliRunner

from scrapekit_suite.cli import main
from scrapekit_suite.core.profile import FieldProfile, Profile
from scrapekit_suite.status.rhythm import overdue_after
from scrapekit_suite.storage.history import History, Outcome, OverlapError
from scrapekit_suite.storage.scrapers import Scraper
from tests.support import ENV

HOUR, DAY = 3600, 86_400
HOSTILE = '<script>alert(1)</script>\x1b[2J\n"><img src=x>'


@pytest.fixture
def history(history_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return History(history_folder)


def scraper(name, **changes):
    return Scraper(name, f"/{name}.yaml", series=name, fingerprint="1")._replace(**changes)


def remember(history, scraper, days_ago=0, items=100, cause=None, job=None):
    with time_machine.travel(time.time() - days_ago * DAY):
        run = history.begin(scraper)
    if job:
        history.join(run, job)
    profile = Profile(items, fields={HOSTILE: FieldProfile(1, 2)})
    history.end(run, Outcome(12.0, not cause, False, cause, items, profile))


def status(*arguments):
    return CliRunner().invoke(main, ["status", *arguments], catch_exceptions=False)


def rows(*arguments):
    return [json.loads(line) for line in status("--json", *arguments).stdout.splitlines()]


def test_the_table_has_the_unwell_first(history):
    assert (status().exit_code, status().stdout) == (0, "")
    for days_ago in range(6, 0, -1):
        remember(history, scraper("books"), days_ago - 0.5, items=100 if days_ago > 1 else 80)
        remember(history, scraper("jobs"), days_ago + 2)
    assert status("books").exit_code == 0
    remember(history, scraper("shop"), 0.25, items=3, cause="drift: 3 items")
    done = status()
    assert done.exit_code == 1
    assert done.stdout.splitlines() == [
        "definition  last run    verdict  items  usual  took  trend   cause",
        "jobs        3 days ago  overdue    100    100  12 s  ▇▇▇▇▇▇  it has not run for 3 days",
        "shop        6 h ago     failed       3         12 s  x       drift: 3 items",
        "books       12 h ago    healthy     80    100  12 s  ▇▇▇▇▇▆",
    ]
    assert [run["items"] for run in rows("books")] == [100] * 5 + [80]
    assert [status("--forget", name).exit_code for name in ("jobs", "shop", "shop")] == [0, 0, 2]
    assert status().exit_code == 0


def test_scraped_text_stays_text(history, tmp_path):
    remember(history, scraper("shop", arguments=HOSTILE), cause=f"drift: {HOSTILE}\ud800")
    for arguments in ("--html", "page.html"), ("shop",), ("--json",):
        assert "\x1b" not in status(*arguments).stdout
    assert len(status().stdout.splitlines()) == 2
    assert HOSTILE in rows()[0]["cause"]
    page = (tmp_path / "page.html").read_text()
    assert ("<script" in page, "<img" in page, page.count("<polyline")) == (False, False, 3)


def test_a_scraper_keeps_its_row_when_it_is_edited_or_moved(history):
    remember(history, scraper("shop"), cause="drift")
    remember(history, scraper("shop", series="another host", fingerprint="2"))
    remember(history, scraper("shop", series="another host", fingerprint="2", file="/new.yaml"))
    assert [(row["healthy"], row["runs"]) for row in rows()] == [(True, 3)]
    remember(history, scraper("shop", series="another host", fingerprint="3", file="/de/shop.yaml"))
    assert [line.split()[0] for line in status().stdout.splitlines()[1:]] == [
        "/de/shop.yaml",
        "/new.yaml",
    ]


def test_a_job_is_one_run_whichever_worker_is_killed(history):
    first, second = history.begin(scraper("shop")), history.begin(scraper("shop"))
    for worker in first, second:
        history.join(worker, "job")
    second.lock.remove()
    assert [(row["verdict"], row["healthy"]) for row in rows()] == [("running", True)]
    first.lock.remove()
    assert [(row["verdict"], row["healthy"]) for row in rows()] == [("killed", False)]
    remember(history, scraper("shop"), job="job")
    assert [(row["verdict"], row["runs"]) for row in rows()] == [("healthy", 1)]


def test_only_runs_with_the_same_output_keep_each_other_out(history):
    going = [history.begin(scraper("shop"), output) for output in ("a", "b", None, None)]
    with pytest.raises(OverlapError):
        history.begin(scraper("shop"), "a")
    history.forget(going[0])
    assert history.begin(scraper("shop"), "a")


SCHEDULES = {
    "nightly": [day * DAY for day in range(70)],
    "weekdays": [day * DAY for day in range(70) if day % 7 < 5],
    "twice a day": [day * DAY + hour * HOUR for day in range(40) for hour in (9, 12)],
    "office hours": [
        day * DAY + hour * HOUR for day in range(28) if day % 7 < 5 for hour in range(9, 18)
    ],
    "weekly": [week * 7 * DAY for week in range(20)],
    "five minutes": [number * 300 for number in range(400)],
}


@pytest.mark.parametrize("name", SCHEDULES)
def test_a_schedule_is_overdue_only_when_it_has_missed_a_run(name):
    chance = random.Random(name)
    starts = [start + chance.uniform(0, 5) for start in SCHEDULES[name]]
    for count in range(len(starts) // 2, len(starts) - 3):
        assert starts[count] < overdue_after(starts[:count]) < starts[count + 3]


def test_runs_by_hand_have_no_rhythm():
    chance, found = random.Random(1), 0
    for _ in range(200):
        starts = [0.0]
        for _ in range(chance.randint(2, 40)):
            starts.append(starts[-1] + chance.expovariate(1 / chance.choice([30, 200, 200, DAY])))
        found += overdue_after(starts) is not None
    assert found <= 2


def test_it_imports_no_scrapy(history):
    remember(history, scraper("shop"))
    command = [sys.executable, "-X", "importtime", "-m", "scrapekit_suite", "status"]
    done = subprocess.run(command, env=ENV, capture_output=True, text=True)
    assert (done.returncode, "shop" in done.stdout, " scrapy" in done.stderr) == (0, True, False)
