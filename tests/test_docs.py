"""The manual's examples, run against the bookshop.

A block with title="name" is a file, one with quote="path" must stand in that file of the
project or of the page, a console block is run, and a pycon block is a doctest.
"""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from itertools import takewhile

import pytest

import scrapekit_suite
from scrapekit_suite.addon import SAFE_DEFAULTS
from tests.jobs.support import Redis
from tests.support import ROOT, command

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
LINKING_PAGES = [*PAGES, ROOT / "CHANGELOG.md", ROOT / "examples/README.md"]
REDIS_URL = "redis://localhost:6379"
BLOCK = re.compile(r'^```(\w+)(?: (title|quote)="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)


@pytest.fixture
def bookshop():
    serve = [sys.executable, ROOT / "examples/serve.py", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.terminate()


@pytest.fixture
def redis_url(page, tmp_path_factory):
    """A Redis for the page that names one."""
    if REDIS_URL not in page.read_text():
        yield REDIS_URL
        return
    server = Redis(tmp_path_factory.mktemp("redis")).start()
    yield server.url
    server.kill()


def timeless(text):
    return re.sub(r"in [\d.]+ s", "in no time", text).splitlines()


def run_console(block, folder):
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        line, *shown = timeless(step)
        words = shlex.split(line)
        env = dict(word.split("=", 1) for word in takewhile(lambda word: "=" in word, words))
        program, *arguments = words[len(env) :]
        program = shutil.which(program) if program == "curl" else program
        done = command(program, *arguments, cwd=folder, env=env)
        got = timeless(done.out + done.log)
        if "..." in shown:
            # A line that ends in three dots is the beginning of one.
            for wanted in set(shown) - {"..."}:
                beginning = wanted.removesuffix(" ...")
                assert wanted in got or (
                    beginning != wanted and any(each.startswith(beginning) for each in got)
                ), (line, wanted, got)
        else:
            assert sorted(got) == sorted(shown), line


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples(page, bookshop, redis_url, write, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    text = page.read_text().replace("http://localhost:8000", bookshop)
    text, names = text.replace(REDIS_URL, redis_url), {}
    for language, role, name, block in BLOCK.findall(text):
        if role == "title":
            write(name, block)
        elif role == "quote":
            quoted = tmp_path / name if (tmp_path / name).exists() else ROOT / name
            assert block in quoted.read_text()
        elif language == "console":
            run_console(block, tmp_path)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(block, names, page.name, None, None)
            assert not doctest.DocTestRunner().run(example, clear_globs=False).failed
            names = example.globs


def source():
    return "".join(path.read_text() for path in ROOT.glob("scrapekit_suite/**/*.py"))


def first_column(page, heading):
    """The names in the first column of the table that begins with this heading."""
    table = (ROOT / "docs" / page).read_text().split(f"| {heading} |")[1].split("\n\n")[0]
    return set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (.*?) \|", table, re.MULTILINE))))


def test_every_setting_is_described():
    page = (ROOT / "docs/reference/settings.md").read_text()
    names = set(re.findall(r'"(SCRAPEKIT_\w+)"', source()))
    assert [name for name in names if f"`{name}`" not in page] == []
    assert first_column("reference/settings.md", "Setting | Default here") >= SAFE_DEFAULTS.keys()


def test_every_public_name_is_described():
    page = (ROOT / "docs/reference/python-api.md").read_text()
    assert set(scrapekit_suite.__all__) <= set(re.findall(r"`(\w+)[`(]", page))


def test_every_check_is_in_the_table():
    code, listed = source(), first_column("guides/failures.md", "Check")
    raised = re.findall(
        r'(?:FailedCheck|fail_check|\.stop|health\.fail|CloseSpider)\(\s*"(\w+)"', code
    )
    assert set(raised) <= listed
    assert [name for name in listed if f'"{name}"' not in code] == []


@pytest.mark.parametrize("page", LINKING_PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        text = (page.parent / path if path else page).read_text(errors="replace")
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        slugs = [re.sub(r"[^\w -]", "", name).lower().replace(" ", "-") for name in headings]
        assert not anchor or anchor in slugs, (path, anchor)
