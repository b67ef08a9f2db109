import re
import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from scrapekit_suite.browser.launch import launch_options
from tests.support import ROOT, command

WITHOUT_THE_EXTRA = """
import sys
sys.modules["scrapy_playwright"] = None
from scrapekit_suite.cli import main
main(["check", "a.js"])
"""


def test_a_missing_extra_is_explained(write, tmp_path):
    write("a.js", "() => 1")
    done = command("python", "-c", WITHOUT_THE_EXTRA, cwd=tmp_path)
    assert (done.status, "`browser` extra" in done.log, "Traceback" in done.log) == (1, True, False)


@pytest.mark.parametrize(
    ("installed", "own", "chosen"),
    [
        (["chromium", "chromium-headless-shell"], {}, "chromium-headless-shell"),
        (["chromium", "chromium-headless-shell"], {"headless": False}, "chromium"),
        (["google-chrome"], {}, "google-chrome"),
    ],
)
def test_the_headless_shell_is_preferred(tmp_path, monkeypatch, installed, own, chosen):
    for name in installed:
        (tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("SCRAPEKIT_BROWSER", raising=False)
    kind = SimpleNamespace(name="chromium", executable_path=str(tmp_path / "missing"))
    assert Path(launch_options(kind, None, True, own)["executable_path"]).name == chosen


@pytest.mark.parametrize("program", ["chromium", "chromium-headless-shell"])
def test_either_build_renders_pages(serve, drive, program):
    site = serve({"*": "<script>document.write(`<h1>${location.pathname}</h1>`)</script>"})

    async def start(run):
        tab = await run.main_tab()
        for path in "/a", "/b":
            await tab.goto(site.url + path)
            assert await tab.evaluate("() => document.querySelector('h1').textContent") == path

    drive(site, start, SCRAPEKIT_BROWSER=program)


def test_a_users_provider_and_context_options_win(serve, drive):
    from scrapy_playwright.provider import PlaywrightBrowserProvider

    calls = []

    class Own(PlaywrightBrowserProvider):
        async def launch_browser(self):
            calls.append(self.config.launch_options["args"])
            return await super().launch_browser()

    async def start(run):
        tab = await run.main_tab()
        assert await tab.evaluate("() => innerWidth") == 500

    drive(
        serve({}),
        start,
        PLAYWRIGHT_BROWSER_PROVIDER=Own,
        PLAYWRIGHT_LAUNCH_OPTIONS={"args": ["--mute-audio", "--disable-features=Mine"]},
        PLAYWRIGHT_CONTEXTS={"default": {"viewport": {"width": 500, "height": 500}}},
    )
    (args,) = calls
    assert "--mute-audio" in args
    assert re.fullmatch("--disable-features=.+,Mine", args[-1])


def test_the_egg_holds_every_script(tmp_path):
    left_out = shutil.ignore_patterns(".*", "__pycache__", "tests", "build", "dist")
    checkout = shutil.copytree(ROOT, tmp_path / "checkout", ignore=left_out)
    assert command("python", "setup.py", "bdist_egg", cwd=checkout).status == 0
    (egg,) = checkout.glob("dist/*.egg")
    scripts = {path.relative_to(ROOT).as_posix() for path in ROOT.glob("scrapekit_suite/**/*.js")}
    assert scripts
    assert scripts <= set(zipfile.ZipFile(egg).namelist())
