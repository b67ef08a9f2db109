"""A job gives every destination each item once, as the pipelines left it."""

import csv
import json

import pytest

from tests.support import read_lines

JOB = {"JOBDIR": "job"}
OWN = """
import json, scrapy

class Named(scrapy.Item):
    name = scrapy.Field(serializer=lambda name: f"<{name}>")

class AsItem:
    def process_item(self, item):
        return Named(item)

class Appender:
    def __init__(self):
        self.lines = []

    def write(self, batch):
        self.lines += [json.dumps(envelope.item) + "\\n" for envelope in batch]

    def commit(self, healthy):
        with open("sink.jsonl", "a") as file:
            file.writelines(self.lines if healthy else [])

class Broken(Appender):
    def write(self, batch):
        raise OSError("no room")
"""
SINK = {"SCRAPEKIT_SINKS": {"own.Appender": 600}}


@pytest.fixture(autouse=True)
def own_code(write):
    write("own.py", OWN)


def names(path):
    return sorted(item["name"] for item in read_lines(path))


def test_a_sink_gets_each_item_once_through_a_kill_a_limit_and_a_rerun(crawls, tree, tmp_path):
    tree.size = 60
    crawls.kill_at(tree, 15, **JOB, **SINK)
    crawls.run(CLOSESPIDER_ITEMCOUNT=5, CONCURRENT_REQUESTS=1, **JOB, **SINK)
    assert 0 < len(names(tmp_path / "sink.jsonl")) < 60
    for _ in range(2):
        assert crawls.run(**JOB, **SINK).status == 0
        assert names(tmp_path / "sink.jsonl") == tree.names


def test_workers_feed_a_sink_and_a_shared_file_once(crawls, tree, server, tmp_path):
    tree.size, shared = 40, {"SCRAPEKIT_REDIS_URL": server.url, "SCRAPEKIT_RUN": "one"}
    workers = [crawls.start("-o", "out.jsonl", **shared, **SINK) for _ in range(2)]
    assert [crawls.end(worker).status for worker in workers] == [0, 0]
    assert names(tmp_path / "sink.jsonl") == names(tmp_path / "out.jsonl") == tree.names


@pytest.mark.parametrize("job", [{}, JOB])
def test_a_sink_that_raises_fails_the_run_and_the_file_is_kept(crawls, tree, write, job):
    tree.size, good = 2, write("out.jsonl", "good\n")
    done = crawls.run("-O", "out.jsonl", SCRAPEKIT_SINKS={"own.Broken": 900}, **job)
    assert (done.status, good.read_text()) == (1, "good\n")
    assert "FAILED sink: the items could not all be saved: OSError: no room" in done.log


def test_serializers_apply_in_a_process_that_has_made_no_item(crawls, tree):
    tree.size = 1
    for _ in range(2):
        assert crawls.run(ITEM_PIPELINES={"own.AsItem": 1}, **JOB).values() == ["<0>"]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv"])
def test_a_file_that_is_added_to_is_known_in_another_folder(crawls, tree, tmp_path, name):
    tree.size = 12
    (tmp_path / "here").mkdir()
    crawls.run("-o", f"here/{name}", CLOSESPIDER_ITEMCOUNT=3, CONCURRENT_REQUESTS=1, **JOB)
    (tmp_path / "here").rename(tmp_path / "there")
    assert crawls.run("-o", f"there/{name}", **JOB).status == 0
    lines = (tmp_path / "there" / name).read_text().splitlines()
    assert len(lines) == len(set(lines)) == 12 + name.endswith("csv")


@pytest.mark.parametrize("secret", ["ada", "ada.lovelace"])
def test_scraped_text_is_kept_as_it_is_though_it_holds_a_secret(
    serve, write, crawls, scrapekit, secret
):
    text = "Made in Canada by ada.lovelace"
    site = serve({"/": f"<li><b>{text}</b><a href=/more></a>", "/more": f"<h1>{text}</h1>"})
    rules = "each: li\nfields: {row: b}\ndetail: {link: a, fields: {name: h1}}"
    write("site.yaml", f"start: {site.url}/\nheaders: {{X-User: '${{env.WHO}}'}}\n{rules}")
    crawls.run(env={"WHO": secret}, CLOSESPIDER_PAGECOUNT=1, ROBOTSTXT_OBEY=False, **JOB)
    wanted = [{"row": text, "name": text}]
    assert crawls.run(env={"WHO": "someone else"}, **JOB).items == wanted
    assert scrapekit("runs", "export", "job").items == wanted


@pytest.mark.parametrize(
    ("name", "earlier"),
    [
        ("out.jsonl", '{"name":"old","price":"0"}\n'),
        ("out.json", '[\n{"name":"old","price":"0"}\n]'),
        ("out.csv", "name,price\r\nold,0\r\n"),
        ("out.csv", None),
    ],
)
def test_a_page_that_is_tried_again_replaces_its_row_in_a_file_that_is_added_to(
    serve, write, crawls, tmp_path, name, earlier
):
    site = serve({"/": "<li><a href=/1>a</a><li><a href=/2>b</a>", "/1": "<i>1</i>"})
    rules = "each: li\nfields: {name: a}\ndetail: {link: a, fields: {price: i}}"
    write("site.yaml", f"start: {site.url}/\n{rules}")
    if earlier:
        write(name, earlier.encode())
    assert crawls.run("-o", name, **JOB).status == 1
    site.pages["/2"] = "<i>2</i>"
    read = {"out.jsonl": lambda file: map(json.loads, file), "out.json": json.load}
    for again in {"SCRAPEKIT_RETRY_FAILED": 1}, {}:
        assert crawls.run("-o", name, **again, **JOB).status == 0
        with (tmp_path / name).open() as file:
            rows = [(row["name"], row["price"]) for row in read.get(name, csv.DictReader)(file)]
        assert rows == [("old", "0")] * bool(earlier) + [("a", "1"), ("b", "2")]
