import signal
import subprocess

import pytest

from tests.support import BIN, ENV, HTML, ROOT, closed_port, command, links, read_lines, redirect

NAME = "fields: {name: h1}"


@pytest.fixture
def scrapy_crawl(write, tmp_path):
    def run(text, *arguments, name="site.yaml", spider="suite"):
        named = ["-a", f"definition={write(name, text)}", "-O", tmp_path / "items.jsonl"]
        return command("scrapy", "crawl", spider, *named, *arguments, cwd=ROOT)

    return run


def test_a_run_with_no_items_fails_and_its_close_reason_says_why(serve, scrapy_crawl):
    done = scrapy_crawl(f"start: {serve({'/': '<h2>renamed</h2>'}).url}\n{NAME}")
    assert done.status == 1
    assert "'finish_reason': 'min_items'" in done.log
    assert "skipped 1: no field found anything" in done.log


@pytest.mark.parametrize(("pages", "status"), [(10, 0), (9, 1)])
def test_over_a_tenth_of_requests_failed(serve, scrapy_crawl, tmp_path, pages, status):
    site = serve({"*": "<h1>a</h1>", "/1": (500, HTML, b"<h1>error</h1>")})
    done = scrapy_crawl(f"start: {site.url}/{{1..{pages}}}\n{NAME}")
    assert done.status == status
    file = "items.jsonl.failed" if status else "items.jsonl"
    assert read_lines(tmp_path / file) == [{"name": "a"}] * (pages - 1)
    assert f"failed 1: HTTP 500 ({site.url}/1)" in done.log
    assert "'scrapekit/failed': 1" in done.log
    assert ("'finish_reason': 'max_errors'" in done.log) == bool(status)


def test_settings_override_expect(serve, crawl):
    start, rules = serve({"/1": "<h1>a</h1>"}).url + "/{1,2}", NAME
    assert crawl(start, rules + "\nexpect: {max_errors: 50%}").status == 0
    assert crawl(start, rules + "\nexpect: {max_errors: 50%, min_items: 2}").status == 1
    rules += "\nexpect: {min_items: 2}"
    assert crawl(start, rules, SCRAPEKIT_MIN_ITEMS=0, SCRAPEKIT_MAX_ERRORS="100%").status == 0


def test_every_way_to_fail_is_counted(serve, crawl):
    site = serve({"/": "<h1>a</h1>", "/loop": redirect("/loop"), "/cut": b"HTTP/1.1 200 OK\r\n"})
    starts = [site.url + "/{,loop,cut,gone}", f"http://127.0.0.1:{closed_port()}/"]
    done = crawl(starts)
    assert (done.status, done.values()) == (1, ["a"])
    assert "4 of 5 requests failed" in done.log
    assert "too many redirects" in done.log
    assert "Traceback" not in done.log


def test_a_page_that_breaks_the_script_costs_only_itself(serve, write, scrapekit):
    write("a.sk", "@main\n:spin\nPushBetween [ include ] include\nIfFailure spin\nPopIntoVar name")
    site = serve({"*": "[a]", "/7": "no brackets"})
    done = scrapekit("run", "a.sk", f"{site.url}/{{1..20}}", "-s", "SCRAPEKIT_MAX_RULES=1000")
    assert (done.status, done.values()) == (0, ["[a]"] * 19)
    assert "failed 1: a.sk:" in done.log
    assert f"{site.url}/7" in done.log


def test_a_failing_pipeline_fails_the_run(serve, crawl, write):
    write("own.py", "class Broken:\n    def process_item(self, item):\n        raise KeyError(7)\n")
    done = crawl(serve({"/": "<h1>a</h1>"}).url, ITEM_PIPELINES={"own.Broken": 1})
    assert done.status == 1
    assert "a pipeline failed on 1 item: KeyError: 7" in done.log


@pytest.mark.parametrize(
    ("target", "cause"),
    [("/dev/full:jsonl", "No space left"), ("site.yaml/items.jsonl", "cannot be written: File")],
)
def test_a_feed_that_cannot_be_written_fails_the_run(serve, crawl, target, cause):
    done = crawl(serve({"/": "<h1>a</h1>"}).url, NAME, "-O", target)
    assert done.status == 1
    assert "FAILED feed" in done.log
    assert cause in done.log


def test_an_interrupted_run_is_not_healthy(serve, write):
    site = serve({"*": lambda request: "<h1>a</h1>" * 1000 + links(request.path + "/x")})
    definition = write("site.yaml", f"start: {site.url}/{{1..9999999}}\neach: h1\nfields: {{a: .}}")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    arguments = [BIN / "scrapekit", "run", definition]
    with subprocess.Popen(arguments, cwd=definition.parent, env=ENV, **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, log = process.communicate(timeout=60)
    assert process.returncode == 1
    assert b"stopped before its end" in log


@pytest.mark.parametrize(
    ("rules", "arguments", "said"),
    [
        ("fields:\n  name: div..a", [], "site.yaml:3:9: error: bad CSS selector"),
        (NAME, ["-a", "parse=1"], "unknown argument 'parse'"),
        (NAME, ["-s", "SCRAPEKIT_MAX_ERRORS=5"], "SCRAPEKIT_MAX_ERRORS: '5' is not a percentage"),
    ],
)
def test_a_load_error_comes_first_and_plainly(serve, scrapy_crawl, write, rules, arguments, said):
    site, good = serve({"/": "<h1>a</h1>"}), write("items.jsonl", "yesterday\n")
    done = scrapy_crawl(f"start: {site.url}\n{rules}", *arguments)
    assert done.status == 1
    assert done.log.count(said) == 1
    assert "hint: " in done.log
    assert "Traceback" not in done.log
    assert site.asked == []
    assert good.read_text() == "yesterday\n"


def test_a_named_spider_forces_its_language(serve, scrapy_crawl, tmp_path):
    url = f"url={serve({'/': 'a'}).url}"
    done = scrapy_crawl("@main\nPopIntoVar text", "-a", url, name="a.txt", spider="scrapekit")
    assert (done.status, read_lines(tmp_path / "items.jsonl")) == (0, [{"text": "a"}])


def test_a_script_needs_a_url(scrapy_crawl):
    done = scrapy_crawl("@main", name="a.sk")
    assert (done.status, "-a url=" in done.log) == (1, True)


def test_a_pipeline_that_cannot_finish_fails_the_run(serve, crawl, write):
    write(
        "own.py", "class Broken:\n    def close_spider(self):\n        raise OSError('no commit')\n"
    )
    done = crawl(serve({"/": "<h1>a</h1>"}).url, ITEM_PIPELINES={"own.Broken": 1})
    assert (done.status, "could not finish: OSError: no commit" in done.log) == (1, True)


def test_a_crawl_that_runs_out_of_memory_fails(serve, crawl):
    start = serve({"*": "<h1>a</h1>"}).url + "/{1..999999}"
    done = crawl(start, MEMUSAGE_LIMIT_MB=1, SCRAPEKIT_MIN_ITEMS=0)
    assert (done.status, "FAILED memusage_exceeded" in done.log) == (1, True)
