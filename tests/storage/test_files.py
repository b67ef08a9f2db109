"""The last good output survives."""

import io
import json
import stat

import pytest

from scrapekit_suite.storage.files import mend_last_line
from tests.jobs.support import Crawls, Tree
from tests.support import read_lines, until

GOOD = '{"name": "yesterday"}\n'


def listing(folder):
    return sorted(path.name for path in folder.glob("out*"))


def test_only_a_healthy_run_replaces_the_file(serve, crawl, write, tmp_path):
    real = write("kept/real.jsonl", GOOD)
    real.chmod(0o600)
    (tmp_path / "out.jsonl").symlink_to(real)
    url, rules = serve({"/": "<h1>a</h1>"}).url, "fields: {name: h1}"
    failed = crawl(url, rules, "-O", "out.jsonl", SCRAPEKIT_MIN_ITEMS=2)
    assert (failed.status, real.read_text()) == (1, GOOD)
    assert f"out.jsonl is left as it was; this run's items are in {real}.failed" in failed.log
    assert crawl(url, "fields: {name: h2}", "-O", "out.jsonl").status == 1
    assert read_lines(f"{real}.failed") == [{"name": "a"}]
    assert crawl(url, rules, "-O", "out.jsonl").status == 0
    assert (read_lines(real), list(real.parent.iterdir())) == ([{"name": "a"}], [real])
    assert (tmp_path / "out.jsonl").is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


@pytest.fixture
def tree(serve, write):
    tree = Tree(40)
    write("site.yaml", f"start: {serve({'*': tree}).url}/\nfollow: a\nfields: {{name: h1}}")
    yield tree
    tree.go_on()


@pytest.fixture
def crawls(tmp_path):
    yield (crawls := Crawls(tmp_path))
    crawls.close()


def test_a_killed_run_leaves_the_file_and_the_next_tidies_up(crawls, tree, write, tmp_path):
    out = write("out.jsonl", GOOD)
    crawls.kill_at(tree, 20, "-O", "out.jsonl")
    assert (out.read_text(), len(listing(tmp_path))) == (GOOD, 2)
    assert crawls.run("-O", "out.jsonl").status == 0
    assert (len(read_lines(out)), listing(tmp_path)) == (40, ["out.jsonl"])


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_a_full_disk_fails_the_run(crawls, tree, write, name):
    out = write(name, GOOD)
    done = crawls.run("-O", name, file_size=100)
    assert (done.status, "FAILED feed" in done.log, out.read_text()) == (1, True, GOOD)


@pytest.mark.parametrize("target", ["file/out.jsonl", "folder.jsonl", "%(nothing)s.jsonl"])
def test_a_file_that_cannot_be_written_stops_the_run_before_any_request(
    crawls, tree, write, target
):
    write("file", "")
    write("folder.jsonl/inside", "")
    done = crawls.run("-O", target)
    assert (done.status, "FAILED feed" in done.log, tree.served) == (1, True, [])


def test_a_device_is_written_to_and_not_replaced(crawls, tree):
    assert crawls.run("-O", "/dev/stdout:jsonl").values() == tree.names
    assert crawls.run("-O", "/dev/full:jsonl").status == 1


def test_adding_to_a_file_loses_nothing_that_another_program_adds(crawls, tree, write, tmp_path):
    out = write("out.json", "[1]")
    tree.hold_at(20)
    process = crawls.start("-o", "out.json")
    until(lambda: len(listing(tmp_path)) == 2 and tree.waiting.is_set())
    out.write_text("[1, 2]")
    tree.go_on()
    assert "another program has changed" in crawls.end(process).log
    assert out.read_text() == "[1, 2]"
    assert len(json.loads((tmp_path / "out.json.failed").read_text())) == 41


UPLOADER = """
import os
from scrapy import signals

class Uploader:
    @classmethod
    def from_crawler(cls, crawler):
        (self := cls()).crawler = crawler
        crawler.signals.connect(self.upload, signals.feed_slot_closed)
        return self

    def upload(self, slot):
        lines = len(open(slot.uri).readlines())
        print(os.path.basename(slot.uri), lines, self.crawler.engine.running)
"""


def test_a_file_is_this_runs_when_scrapy_says_that_it_is_closed(crawls, tree, write):
    write("own.py", UPLOADER)
    write("out.jsonl", GOOD)
    settings = {"EXTENSIONS": {"own.Uploader": 1}, "LOG_LEVEL": "INFO"}
    done = crawls.run("-O", "out.jsonl", **settings)
    assert done.out == "out.jsonl 40 False\n"
    assert "'feedexport/success_count/FileFeedStorage': 1" in done.log
    # A batch that would replace a file waits for the verdict.
    write("2.jsonl", GOOD)
    done = crawls.run("-O", "%(batch_id)d.jsonl", FEED_EXPORT_BATCH_ITEM_COUNT=15, **settings)
    assert sorted(done.out.splitlines()) == [
        "1.jsonl 15 True",
        "2.jsonl 15 False",
        "3.jsonl 10 False",
    ]


def test_a_full_disk_leaves_no_half_line(crawls, tree, tmp_path):
    assert crawls.run("-o", "out.jsonl", file_size=100, SCRAPEKIT_HISTORY="off").status == 1
    assert 0 < len(read_lines(tmp_path / "out.jsonl")) < 40


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"", b""),
        (b'{"a": 1}\n', b'{"a": 1}\n'),
        (b'{"a": 1}', b'{"a": 1}\n'),
        (b'{"a": 1}\n{"a": "' + b"x" * 200_000, b'{"a": 1}\n'),
        (b'{"a": "\xc3', b""),
        (b"a note", b"a note\n"),
    ],
    ids=range(6),
)
def test_a_last_line_is_ended_or_else_cut_off(before, after):
    mend_last_line(file := io.BytesIO(before))
    assert (file.getvalue(), file.tell()) == (after, len(after))
