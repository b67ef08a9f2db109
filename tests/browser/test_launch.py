import re
import shutil
import zipfile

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
