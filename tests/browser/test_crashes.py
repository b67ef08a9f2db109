import asyncio
import contextlib
import json
import os
import signal
import subprocess
import time

import psutil
import pytest

from scrapekit_suite.core.flow import RetryableError, TaskError
from tests.support import BIN, ENV, until

TITLE = "() => document.title"


def children(name, parent=None):
    found = []
    for child in (parent or psutil.Process()).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if name in " ".join(child.cmdline()):
                found.append(child)
    return found


def test_endless_loops_cost_only_their_page(serve, drive):
    site = serve(
        {
            "/": "<title>fine</title><body onclick='for (;;);'>words",
            "/loop": "<script>for (;;);</script>",
        }
    )

    async def start(run):
        tab = await run.main_tab()
        await tab.goto(site.url)
        for endless in ("() => { for (;;); }", "() => new Promise(() => {})"):
            with pytest.raises(TaskError, match=r"within 0\.3 s"):
                await tab.evaluate(endless, timeout=0.3)
            assert await tab.evaluate(TITLE) == "fine"
        with pytest.raises(RetryableError):
            async with tab.acting():
                await tab.page.mouse.click(15, 15)
        with pytest.raises(RetryableError, match="did not load"):
            await tab.goto(site.url + "/loop", timeout=1)
        await tab.goto(site.url)
        assert await tab.evaluate(TITLE) == "fine"

    drive(site, start, SCRAPEKIT_SCRIPT_TIMEOUT=4)


@pytest.mark.parametrize("victim", ["--type=renderer", "--remote-debugging-pipe", "run-driver"])
def test_a_killed_process_costs_only_the_pages_in_flight(serve, drive, victim):
    login = "<script>document.cookie = 'id=1'; localStorage.token = 2</script>"
    site = serve({"/login": login, "/": "<p>", "/slow": lambda request: time.sleep(60) or ""})
    before = set(children(""))

    async def load_slowly(run):
        async with run.tab() as tab:
            await tab.goto(site.url + "/slow")
            await tab.evaluate("() => new Promise(() => {})")

    async def start(run):
        tab = await run.main_tab()
        await tab.goto(site.url + "/login")
        await tab.session_storage()
        waiting = asyncio.gather(
            tab.evaluate("() => new Promise(() => {})"), load_slowly(run), return_exceptions=True
        )
        while "/slow" not in site.paths:
            await asyncio.sleep(0.05)
        for process in set(children(victim)) - before:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        assert [isinstance(error, RetryableError) for error in await waiting] == [True, True]
        await tab.goto(site.url)
        assert await tab.evaluate("() => [document.cookie, localStorage.token]") == ["id=1", "2"]

    drive(site, start, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert set(children("chrom")) <= before


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_browser_ends_with_the_run(serve, write, tmp_path, how):
    site = serve({"*": "<h1>a</h1>"})
    write("a.js", "($) => $('h1').text()")
    command = [BIN / "scrapekit", "run", "a.js", site.url + "/{1..100000}"]
    with subprocess.Popen(
        command, cwd=tmp_path, env=ENV, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        assert run.stdout.readline()
        started = children("", psutil.Process(run.pid))
        run.send_signal(how)
        _, log = run.communicate(timeout=60)
    assert len(started) > 3
    until(lambda: not any(map(is_alive, started)))
    assert "Traceback" not in log


def test_ctrl_c_ends_a_flow_without_its_finish(serve, write, tmp_path):
    site = serve({"*": lambda request: f"<a href=/{int(request.path[1:] or 0) + 1}>next</a>"})
    tasks = [{"name": "Scrape", "script": "1"}, {"name": "AddAnchorsAsTargets", "selector": "a"}]
    definition = {
        "startup": [{"name": "Navigate", "url": site.url}],
        "rules": [{"type": "UrlPattern", "urlPattern": ".", "tasks": tasks}],
        "shutdown": [{"name": "Scrape", "script": "'finish'"}],
    }
    write("a.json", json.dumps(definition))
    site.pages |= {"/robots.txt": "", "/favicon.ico": ""}
    command = [BIN / "scrapekit", "run", "a.json", "-s", "LOG_LEVEL=INFO"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    env = ENV | {"PYTHONUNBUFFERED": "1"}
    with subprocess.Popen(command, cwd=tmp_path, env=env, process_group=0, **pipes) as run:
        while "/5" not in site.paths:
            assert run.poll() is None
            time.sleep(0.05)
        started = children("", psutil.Process(run.pid))
        os.killpg(run.pid, signal.SIGINT)  # as a terminal does
        out, log = run.communicate(timeout=60)
    assert (run.returncode, set(out.split())) == (1, {'{"value":1}'})
    assert "Traceback" not in log
    assert "Failed http" not in log
    assert "'scrapekit/failed': 0" in log
    until(lambda: not any(map(is_alive, started)))


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_missing_browser_is_explained(serve, write, scrapekit):
    site = serve({"/": "<h1>a</h1>"})
    write("a.js", "($) => 1")
    write("a.html", "<p>")
    for command in (["run", "a.js", site.url], ["extract", "a.js", "a.html"]):
        done = scrapekit(*command, "-s", "SCRAPEKIT_BROWSER=no-such-browser")
        assert done.status != 0
        assert "no-such-browser is not a program" in done.log
        assert "Traceback" not in done.log
    done = scrapekit("run", "a.js", site.url, env={"PATH": "", "PLAYWRIGHT_BROWSERS_PATH": "none"})
    assert (done.status, "playwright install chromium" in done.log) == (1, True)
