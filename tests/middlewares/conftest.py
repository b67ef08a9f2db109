import asyncio
import os

import pytest

from tests.browser.conftest import crawl_in_process


@pytest.fixture
def crawl_here(write, monkeypatch):
    """Crawl in this process, which is quicker and lets a test bring its own components."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def run(start, rules="follow: a\nfields: {name: h1}", **settings):
        definition = write("site.yaml", f"start: {start!r}\n{rules}")
        return asyncio.run(crawl_in_process(definition, settings))

    return run
