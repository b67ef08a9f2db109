"""Install what the tests need, then lint, check types and imports, build the manual, and test.

The quick tests then run again on the newest Python. Arguments go to pytest, and leave that out.
"""

import sys

from environment import BIN, call, install, install_on_newest, install_system

REQUIREMENTS = ("--editable", ".[all]", "--group", "dev")
# The core, the languages that need no browser, and whole crawls of a shop on loopback.
QUICK_TESTS = (
    "scrapekit_suite/core",
    "scrapekit_suite/languages",
    "tests/core",
    "tests/test_loader.py",
    "tests/pipelines/test_validate.py",
    "tests/languages/common",
    "tests/languages/datadef",
    "tests/languages/scrapekit",
    "tests/languages/cspider/test_loading.py",
    "tests/languages/cspider/test_tools.py",
    "tests/languages/crawlfile/test_loading.py",
    "tests/languages/crawlfile/test_selectors.py",
    "tests/languages/crawlfile/test_types.py",
    "tests/languages/crawlfile/test_shop.py",
    "tests/languages/skrapr/test_loading.py",
)


def main() -> None:
    servers = "nginx-light", "postgresql-15", "redis-server"
    browsers = "chromium", "chromium-headless-shell"
    install_system("curl", "git", "postgresql-doc-15", *servers, *browsers)
    install(*REQUIREMENTS)
    call(BIN / "ruff", "check")
    call(BIN / "ruff", "format", "--check")
    call(BIN / "mypy")
    call(BIN / "lint-imports")
    call(BIN / "mkdocs", "build")
    call(BIN / "pytest", "--numprocesses=auto", *sys.argv[1:])
    newest = None if sys.argv[1:] else install_on_newest(*REQUIREMENTS)
    if newest:
        call(newest / "pytest", "--numprocesses=auto", *QUICK_TESTS)


if __name__ == "__main__":
    main()
