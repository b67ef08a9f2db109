"""A worker gives results, and leaves no process behind however it ends."""

import asyncio
import os
import re
import subprocess
import sys
import threading
from contextlib import aclosing, closing, suppress
from functools import partial

import psutil
import pytest

from scrapekit_suite.core.worker import Worker, WorkerEndedError, WorkerError
from tests.support import ENV, until

# The child holds this text, and `exec` is called on it.
HANGING = """
import pathlib, re, subprocess
subprocess.Popen(["sleep", "600"])
if with_browser:
    import shutil
    from playwright.sync_api import sync_playwright
    browser = sync_playwright().start().chromium.launch(executable_path=shutil.which("chromium"))
    browser.new_page().evaluate("setTimeout(() => { while (true); }, 100)")
pathlib.Path(mark).touch()
re.match("(a+)+$", "a" * 60 + "!")
"""
PARENT = """
import sys
from functools import partial
from scrapekit_suite.core.worker import Worker
Worker(partial(str, sys.argv[1])).call(exec, {"mark": sys.argv[2], "with_browser": True})
"""


def running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process)
    return alive


def test_it_keeps_its_object_and_raises_expected_errors_as_they_are():
    with closing(Worker(dict, expected=(KeyError,), is_quiet=True)) as worker:
        worker.call(dict.update, big=b"x" * 9_000_000)
        assert len(worker.call(dict.pop, "big")) == 9_000_000
        with pytest.raises(KeyError, match="big"):
            worker.call(dict.pop, "big")
        with pytest.raises(WorkerError, match="TypeError was raised"):
            worker.call(dict.pop)
    with pytest.raises(WorkerError, match="closing"):
        worker.call(len)


def test_after_a_timeout_or_a_crash_the_next_call_gets_a_new_process():
    with closing(Worker(holding("(a+)+$"), timeout=2)) as worker:
        with pytest.raises(WorkerError, match="did not finish within 2 s"):
            worker.call(re.match, "a" * 60 + "!")
        assert worker.call(len) == 6
    with closing(Worker(int)) as worker, pytest.raises(WorkerEndedError, match="its own process"):
        worker.call(os._exit)


def holding(text):
    return partial(str, text)


def test_submitted_calls_give_their_results_in_turn():
    async def run():
        worker = Worker(partial(str, "{}!"))
        async with aclosing(worker.results()) as results:
            assert await anext(results) is None
            for number in range(500):
                worker.submit(str.format, number)
            assert [await anext(results) for _ in range(500)] == [f"{n}!" for n in range(500)]
            worker.stop()
            with pytest.raises(WorkerEndedError, match="was stopped"):
                await anext(results)

    asyncio.run(run())


def test_stopping_ends_its_children(tmp_path):
    before, started = set(psutil.Process().children(recursive=True)), []

    def stop():
        until((tmp_path / "mark").exists)
        started.extend(set(psutil.Process().children(recursive=True)) - before)
        worker.stop()

    with closing(Worker(holding(HANGING))) as worker:
        threading.Thread(target=stop).start()
        with pytest.raises(WorkerError, match="was stopped"):
            worker.call(exec, {"mark": str(tmp_path / "mark"), "with_browser": False})
    assert len(started) == 2
    until(lambda: not running(started))


def test_a_killed_parent_takes_the_worker_and_chromium_with_it(tmp_path):
    arguments = [sys.executable, "-c", PARENT, HANGING, tmp_path / "mark"]
    with subprocess.Popen(arguments, env=ENV) as parent:
        try:
            until((tmp_path / "mark").exists)
            started = psutil.Process(parent.pid).children(recursive=True)
            assert any("chrom" in process.name() for process in running(started))
        finally:
            parent.kill()
    until(lambda: not running(started))
