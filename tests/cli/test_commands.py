import contextlib
import csv
import os
import pty
import re
import subprocess
import time

import pytest

from tests.support import BIN, ENV, read_lines

RULES = "fields: {name: h1}\n"


def test_run_gives_items_and_a_short_summary(serve, write, scrapekit):
    site = serve({"*": lambda request: f"<h1>é{request.path}</h1>"})
    write("site.yaml", "start: http://127.0.0.1:1/\n" + RULES)
    done = scrapekit("run", "site.yaml", f"{site.url}/{{1,2}}", f"{site.url}/3")
    assert (done.status, done.values()) == (0, ["é/1", "é/2", "é/3"])
    assert re.fullmatch(
        r"3 items from 3 pages in [\d.]+ s\nfilled: name 100%\nthere is no earlier run.*\n",
        done.log,
    )


def test_run_writes_files(serve, crawl, tmp_path):
    site = serve({"/": "<h1>a</h1>"})
    for option, lines in ("-o", 1), ("-o", 2), ("-O", 1):
        done = crawl(site.url, RULES, option, "items.jsonl", option, "items.csv")
        summary = [line for line in done.log.splitlines() if "no earlier run" not in line]
        assert (done.status, done.out, len(summary)) == (0, "", 2)
        assert read_lines(tmp_path / "items.jsonl") == [{"name": "a"}] * lines
    assert list(csv.reader((tmp_path / "items.csv").read_text().split())) == [["name"], ["a"]]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["run", "missing.yaml"], "missing.yaml:1:1: error: cannot read"),
        (["run", "bad.yaml"], "bad.yaml:1:1: error: unknown key"),
        (["run", "good.yaml"], "no URL to start at"),
        (["run", "good.yaml", "shop.test"], "must start with http://"),
        (["run", "good.yaml", "-O", "items.doc"], "Unrecognized output format"),
        (["run", "good.yaml", "-a", "oops"], "not NAME=VALUE"),
        (["run", "good.yaml", "-s", "DOWNLOAD_DELAY=1s"], "DOWNLOAD_DELAY cannot be '1s'"),
        (["run", "good.yaml", "-s", "ROBOTSTXT_OBEY=no"], "ROBOTSTXT_OBEY cannot be 'no'"),
        (["extract", "bad.yaml", "-"], "bad.yaml:1:1: error: unknown key"),
        (["extract", "good.yaml", "-", "--url", "shop.test"], "must start with http://"),
        (
            ["extract", "good.yaml", "-", "-s", 'SCRAPEKIT_RULES={"A": "no.such"}'],
            "SCRAPEKIT_RULES",
        ),
    ],
)
def test_what_cannot_start_exits_2_without_a_traceback(write, scrapekit, arguments, said):
    write("good.yaml", RULES)
    write("bad.yaml", "feilds: {}")
    done = scrapekit(*arguments, stdin="")
    assert (done.status, done.out) == (2, "")
    assert done.log.count(said) == 1
    assert "Traceback" not in done.log


def test_progress_and_items_on_a_terminal(serve, write):
    site = serve({"*": lambda _: time.sleep(0.1) or "<h1>[b]a</h1>", "/1": (404, {}, b"")})
    definition = write("site.yaml", f"start: {site.url}/{{1..40}}\n{RULES}")
    screen, terminal = pty.openpty()
    options = {"cwd": definition.parent, "env": ENV | {"TERM": "xterm"}}
    arguments, shown = [BIN / "scrapekit", "run", definition], b""
    with subprocess.Popen(arguments, stdout=terminal, stderr=terminal, **options) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 65536):
                shown += chunk
    os.close(screen)
    text = re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode())
    assert process.returncode == 0
    assert len(set(re.findall(r"(\d+) pages  \d+ items  1 error  [\d.]+ pages/s", text))) > 1
    assert text.count('{"name":"[b]a"}\r\n') == 39
    assert "39 items from 39 pages" in text


def test_run_stops_when_its_reader_leaves(serve, write):
    site = serve({"*": f"<h1>{'a' * 9000}</h1>"})
    definition = write("site.yaml", f"start: {site.url}/{{1..9999999}}\n{RULES}")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    arguments = [BIN / "scrapekit", "run", definition]
    with subprocess.Popen(arguments, cwd=definition.parent, env=ENV, **pipes) as process:
        assert process.stdout.readline().startswith(b'{"name"')
        process.stdout.close()
        assert process.stderr.read() == b""


def test_extract_goes_on_after_a_bad_page(write, scrapekit):
    write("site.yaml", "match: /p/\nfields: {name: h1, link: {css: a, type: url}}")
    write("a.html", "<h1>a</h1><a href=x></a>")
    done = scrapekit("extract", "site.yaml", "missing.html", "a.html", "--url", "http://a.test/p/")
    assert (done.status, done.items) == (1, [{"name": "a", "link": "http://a.test/p/x"}])
    assert "No such file or directory (missing.html)" in done.log


def test_extract_fails_when_nothing_is_found(write, scrapekit):
    write("site.yaml", RULES)
    assert scrapekit("extract", "site.yaml", "-", stdin="<h1>a</h1>").log == ""
    done = scrapekit("extract", "site.yaml", "-", stdin="<h2>a</h2>")
    assert (done.status, "no field found anything" in done.log) == (1, True)


def test_extract_traces_to_standard_error(write, scrapekit):
    write("a.sk", "@main\nBreak\nPushBetween <h1> exclude </h1> exclude\nPopIntoVar name")
    done = scrapekit("extract", "a.sk", "-", "--trace", stdin="<h1>a</h1>")
    assert done.items == [{"name": "a"}]
    assert 'main[PopIntoVar] Popping "a" into name' in done.log


def test_check_reports_every_file(write, scrapekit):
    write("good.yaml", RULES)
    write("odd.sk", "@main\nGoto nowhere")
    write("bad.sk", "@main\nPsh a\nPopIntoVar")
    assert scrapekit("check", "good.yaml", "odd.sk").status == 0
    done = scrapekit("check", "bad.sk", "odd.sk", "good.yaml")
    places = re.findall(r"^(\S+:\d+):\d+: (\w+)", done.log, re.MULTILINE)
    assert places == [("bad.sk:2", "error"), ("bad.sk:3", "error"), ("odd.sk:2", "warning")]
    assert (done.status, done.out, done.log.endswith("good.yaml: ok\n")) == (1, "", True)


@pytest.mark.parametrize("name", ["run", "extract", "check"])
def test_help_has_an_example(scrapekit, name):
    assert f"Example: scrapekit {name}" in scrapekit(name, "--help").out


@pytest.mark.parametrize("name", ["check", "run", "record"])
def test_settings_that_cannot_be_imported(scrapekit, write, name):
    write("a.yaml", "fields: {name: h1}")
    done = scrapekit(name, "a.yaml", env={"SCRAPY_SETTINGS_MODULE": "mistyped"})
    assert done.status == 2
    assert "mistyped, cannot be imported" in done.log


def test_an_unreadable_project_file_is_named(scrapekit, write):
    write("scrapy.cfg", b"\xef\xbb\xbf[settings]\ndefault = mine\n")
    write("a.yaml", "fields: {a: h1}")
    for words in ("check", "a.yaml"), ("run", "a.yaml"), ("cron", "a.yaml"):
        done = scrapekit(*words)
        assert (done.status > 0, "no byte-order mark" in done.log) == (True, True), done.log


def test_a_wait_that_the_site_asks_for_is_shown(serve, crawl):
    robots = 200, {}, b"User-agent: *\nCrawl-delay: 0.1"
    done = crawl(serve({"/robots.txt": robots, "/": "<h1>a</h1>"}).url)
    assert "warning: The robots.txt of 127.0.0.1 asks for 0.1 s between pages" in done.log
