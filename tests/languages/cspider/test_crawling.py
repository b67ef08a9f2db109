import time
from textwrap import dedent

import pytest

from tests.support import (
    HTML,
    POSTGRES_MANUAL,
    ROOT,
    command,
    folder_pages,
    links,
    read_lines,
    redirect,
)

PROCESS = """
from scrapekit_suite.cspider import CSpider, joinall, xpath

def process(spider, body, url):
    spider.save_all({"name": name} for name in xpath(body, "//h1"))
    spider.add_urls(joinall(url, xpath(body, "//a/@href")))
"""


@pytest.fixture
def run(write, scrapekit):
    def run_program(site, more="", *arguments):
        write("a.py", f"start_urls = ['{site.host}']{PROCESS}{dedent(more)}")
        return scrapekit("run", "a.py", *arguments)

    return run_program


def test_pages_come_once_first_in_first_out_and_in_scope(serve, run):
    away = serve({})
    pages = {
        "/": "<h1>home</h1>" + links("/a", "/b#x", "/b", away.url, "mailto:a@b.test"),
        "/a": redirect("/dir/a"),
        "/dir/a": "<h1>a</h1>" + links("c", "/"),
        "/b": "<h1>b</h1>",
        "/dir/c": "<h1>c</h1>",
    }
    site = serve(pages)
    done = run(site, "threads = 1")
    assert (done.status, site.paths, away.asked) == (0, ["/", "/a", "/dir/a", "/b", "/dir/c"], [])


def test_the_cookie_stays_with_the_start_hosts(serve, run):
    friend = serve({"/": "<h1>friend</h1>"})
    elsewhere = f"localhost:{friend.server_port}"
    site = serve({"/": redirect("/x/y"), "/x/y": links("/z", f"http://{elsewhere}/"), "/z": ""})
    done = run(site, f"cookie = 'a=1; b=2'\nuser_agent = 'ours'\nhosts = ['{elsewhere}']")
    assert done.values() == ["friend"]
    pages = [asked for asked in site.asked if asked.path != "/robots.txt"]
    assert [asked.headers["Cookie"] for asked in pages] == ["a=1; b=2"] * 3
    assert {asked.headers["Cookie"] for asked in friend.asked} == {None}
    assert {asked.headers["User-Agent"] for asked in site.asked + friend.asked} == {"ours"}


def test_every_request_goes_through_the_proxy(serve, run):
    site, proxy = serve({}), serve({"*": "<h1>proxied</h1>"})
    assert run(site, f"proxy = '{proxy.host}'").values() == ["proxied"]
    assert (site.asked, len(proxy.asked)) == ([], 2)


def test_the_timeout_is_in_milliseconds_and_the_command_line_wins(serve, run):
    stuck = serve({"/": lambda _: time.sleep(20) or "<h1>late</h1>"})
    assert "DownloadTimeoutError" in run(stuck, "timeout = 300").log
    site = serve({"/": lambda _: time.sleep(0.6) or "<h1>slow</h1>"})
    assert run(site, "timeout = 300", "-s", "DOWNLOAD_TIMEOUT=30").values() == ["slow"]


def test_the_log_file(serve, run, tmp_path):
    site = serve({"/": "<h1>a</h1>"})
    assert run(site, "logfile = 'crawl.log'\ntimeout = 0").status == 0
    log = (tmp_path / "crawl.log").read_text()
    assert log.index(f"{site.url}/ download finish.") < log.index(f"{site.url}/ save finish.")


def test_an_error_page_is_processed_but_counts_as_failed(serve, run):
    done = run(serve({"/": "<h1>a</h1>" + links("/x"), "/x": (404, HTML, b"<h1>gone</h1>")}))
    assert (done.status, done.values()) == (1, ["a", "gone"])
    assert "1 of 2 requests failed" in done.log


def many(count):
    return {"/": links(*range(count)), "*": "<h1>a</h1>" + " " * 200_000}


def test_a_blocked_save_does_not_stall_downloads_and_calls_do_not_overlap(serve, run):
    program = """
        import threading
        all_processed, alone, seen, plain = threading.Event(), threading.Lock(), [], process

        def process(spider, body, url):
            plain(spider, body, url)
            seen.append(url)
            if len(seen) == 61:
                all_processed.set()

        def save(data):
            assert alone.acquire(blocking=False)
            assert all_processed.wait(30)
            alone.release()
    """
    done = run(serve(many(60)), program)
    assert (done.status, len(done.items)) == (0, 60)


def test_saves_overlap_on_request(serve, run):
    program = """
        import threading
        save_threads, together = 3, threading.Barrier(3)

        def save(data):
            together.wait(30)
    """
    assert run(serve(many(6)), program).status == 0


@pytest.mark.parametrize("error", ["OSError", "StopIteration", "SystemExit"])
def test_a_save_that_raises_fails_the_run(serve, run, error):
    done = run(serve(many(30)), f"def save(data):\n    raise {error}(0)")
    assert (done.status, error in done.log) == (1, True)


def test_a_script_with_contexts_can_crawl_twice(serve, write, tmp_path):
    site, proxy = serve({"/": "<h1>a</h1><h1>b</h1>"}), serve({"*": "<h1>c</h1>"})
    script = f"""
        import signal
        from scrapekit_suite.cspider import CrawlError, CSpider, xpath

        def process(spider, body, url, path):
            spider.save_all(xpath(body, path))

        saved, before = [], signal.getsignal(signal.SIGINT)
        spider = CSpider(process=process, process_context="//h1", save_context=saved)
        spider.save = lambda data, into: into.append(data)
        spider.add_url("{site.host}")
        assert spider.run() == 0
        spider.proxy = "{proxy.host}"
        spider.run()
        print(saved, signal.getsignal(signal.SIGINT) is before)
        spider.save = lambda data, into: 1 / 0
        try:
            spider.run()
        except CrawlError as error:
            print(error)
        CSpider("{site.host}", lambda spider, body, url: print(spider.status)).run()
    """
    done = command("python", write("main.py", script), cwd=tmp_path)
    assert done.out.splitlines() == [
        "['a', 'b', 'c'] True",
        "a pipeline failed on 1 item: ZeroDivisionError: division by zero",
        "200",
    ], done.log
    assert done.status == 0


def test_one_file_crawls_the_manual_as_a_script_and_under_scrapy(serve, write, tmp_path):
    site = serve(folder_pages(POSTGRES_MANUAL))
    ending = f"""
        crawler = CSpider(["{site.host}/index.html"], process, save=print)
        if __name__ == "__main__":
            crawler.run()
    """
    program = write("manual.txt", PROCESS.replace("//h1", "//title") + dedent(ending))
    pages = len(list(POSTGRES_MANUAL.glob("*.html")))
    done = command("python", program, cwd=tmp_path)
    assert (done.status, len(done.out.splitlines())) == (0, pages)
    arguments = ["-a", f"definition={program}", "-O", tmp_path / "items.jsonl"]
    assert command("scrapy", "crawl", "cspider", *arguments, cwd=ROOT).status == 0
    assert len(read_lines(tmp_path / "items.jsonl")) == pages
