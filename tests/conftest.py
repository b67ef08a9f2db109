import json
from pathlib import Path
from textwrap import dedent
from uuid import uuid4

import pytest
from hypothesis import settings

from tests.support import ENV, Site, as_options, command

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def history_folder(monkeypatch, tmp_path_factory):
    """No test is compared with another's runs, or writes to the user's own history."""
    folder = str(tmp_path_factory.getbasetemp() / f"state-{uuid4().hex}")
    monkeypatch.setenv("XDG_STATE_HOME", folder)
    monkeypatch.setitem(ENV, "XDG_STATE_HOME", folder)
    return Path(folder, "scrapekit")


@pytest.fixture
def serve():
    """Start a loopback site; see `Site`."""
    sites = []

    def start(pages, tls=None):
        sites.append(Site(pages, tls))
        return sites[-1]

    yield start
    for site in sites:
        site.shutdown()
        site.server_close()


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())
        return path

    return write_file


@pytest.fixture
def scrapekit(tmp_path):
    """Run the command line in an empty folder."""
    return lambda *arguments, **options: command("scrapekit", *arguments, cwd=tmp_path, **options)


@pytest.fixture
def crawl(write, scrapekit):
    """Crawl from `start` with the given rules. Keywords are settings."""

    def run(start, rules="follow: a\nfields: {name: h1}", *arguments, env=None, **settings):
        write("site.yaml", f"start: {json.dumps(start)}\n{dedent(rules)}")
        return scrapekit("run", "site.yaml", *arguments, *as_options(settings), env=env)

    return run
