"""Bundled definitions: their spiders, and confining a server to them."""

import json
import os
import sys
import zipfile

import pytest
from scrapy.settings import Settings

from scrapekit_suite import DefinitionError
from scrapekit_suite.extensions.load_errors import REPORTS_KEPT, begin_job
from scrapekit_suite.project import Project
from scrapekit_suite.spiders import SpiderLoader

SITE = "start: http://127.0.0.1/bundled\nfields: {name: h1}"
DATA_DEF = {"data": {"key-path": [{"tag": "h1"}]}}


@pytest.fixture
def bundled(tmp_path, monkeypatch):
    """The settings of a project whose package, with these files, is zipped."""

    def settings_for(files, spiders=""):
        with zipfile.ZipFile(tmp_path / "project.egg", "w") as egg:
            egg.writestr("own_spiders.py", spiders)
            for name, text in {"__init__.py": "", **files}.items():
                egg.writestr(f"own_sites/{name}", text)
        monkeypatch.syspath_prepend(tmp_path / "project.egg")
        modules = ["scrapekit_suite.spiders.suite", "own_spiders"]
        return Settings({"SCRAPEKIT_DEFINITIONS": "own_sites", "SPIDER_MODULES": modules})

    monkeypatch.chdir(tmp_path)
    yield settings_for
    for name in ("own_sites", "own_spiders"):
        sys.modules.pop(name, None)


def spiders(settings):
    """Each name with its file, as a new process would find it."""
    found = {at: SpiderLoader(settings).load(at) for at in SpiderLoader(settings).list()}
    del found["suite"]
    return {at: str(spider.definition).split("own_sites/")[-1] for at, spider in found.items()}


def test_sixty_sites_are_sixty_spiders(bundled):
    files = {f"site{number}.yaml": "extends: base.yaml\n" + SITE for number in range(60)}
    listed = spiders(bundled({**files, "base.yaml": "follow: a"}))
    assert listed == {name.removesuffix(".yaml"): name for name in files}


def test_parts_are_no_spiders_and_broken_files_are(bundled):
    files = {
        "shop.yaml": "extends: _base.yaml\n" + SITE,
        "_base.yaml": "each: {scrapekit: shop.sk, json: rows}\nfields: {a: {data_def: row.json}}",
        "shop.sk": "@main",
        "row.json": json.dumps(DATA_DEF),
        "shop-de.YML": "\ufeffExtends: shop.yaml\r\n",
        "alone.sk": "@main",
        "program.py": "print('listed')\nraise SystemExit\nstart_urls = []",
        "tools.py": "def title(): ...",
        "schema.json": '{"type": "object"}',
        "_drafts/new.yaml": SITE,
        "syntax.yaml": "start: [",
        "syntax2.json": "{",
        "nul.yaml": 'extends: "a\\0"',
        "latin.yaml": b"start: \xe9",
    }
    assert sorted(spiders(bundled(files))) == sorted(
        "shop shop-de alone program syntax syntax2 nul latin".split()
    )


def test_every_site_gets_a_name_of_its_own_that_scrapyd_can_use(bundled):
    by_hand = """
from scrapekit_suite.spiders import SuiteSpider
class Mine(SuiteSpider):
    name, definition = "mine", "mine.yaml"
"""
    names = ["a.yaml", "a.yml", "suite.yaml", "mine.yaml", "uk/b c.yaml", "uk.b_c.yaml", "-x.yaml"]
    files = dict.fromkeys(names, SITE) | {"tv.json": json.dumps({"on": DATA_DEF, "off": DATA_DEF})}
    settings = bundled(files, by_hand)
    assert spiders(settings) == {
        "a.yaml": "a.yaml",
        "a.yml": "a.yml",
        "suite.yaml": "suite.yaml",
        "mine": "mine.yaml",
        "uk.b_c.yaml": "uk/b c.yaml",
        "uk.b_c.yaml_": "uk.b_c.yaml",
        "_x": "-x.yaml",
        "tv.on": "tv.json#on",
        "tv.off": "tv.json#off",
    }
    assert (
        Project(settings).load(SpiderLoader(settings).load("tv.on").definition, {}).name == "tv-on"
    )
    with pytest.raises(KeyError, match="Spider not found"):
        SpiderLoader(settings).load("a")


def test_a_spider_that_is_written_by_hand_needs_no_bundle():
    settings = {"SCRAPEKIT_DEFINITIONS": "missing", "SPIDER_MODULES": ["scrapekit_suite.spiders"]}
    assert SpiderLoader(Settings(settings)).load("suite").name == "suite"


@pytest.mark.parametrize("value", ["1", "yes"])
def test_confinement(bundled, write, monkeypatch, value):
    def start(name, **args):
        return next(Project(settings).load(name, args).starts()).url.rpartition("/")[2]

    settings = bundled({"shop.yaml": SITE, "urls.txt": "http://127.0.0.1/listed"})
    local = write("shop.yaml", SITE.replace("bundled", "local"))
    urls = write("urls.txt", "http://127.0.0.1/local")
    assert (start("shop.yaml"), start("shop", url_file="urls.txt")) == ("local", "local")
    monkeypatch.setenv("SCRAPEKIT_CONFINE", value)
    settings.set("SCRAPEKIT_CONFINE", "0", "cmdline")
    with pytest.raises(DefinitionError, match="read only from the environment"):
        start("shop.yaml")
    del settings["SCRAPEKIT_CONFINE"]
    assert (start("shop.yaml"), start("shop", url_file="urls.txt")) == ("bundled", "listed")
    for name in (str(local), "../../shop.yaml", "./shop.yaml", f"{local}#a", "__init__.py"):
        with pytest.raises(DefinitionError, match="is not bundled"):
            start(name)
    for argument in ("url_file", "arg.url_file"):
        for name in (str(urls), "../../urls.txt"):
            with pytest.raises(DefinitionError, match="is not bundled"):
                start("shop", **{argument: name})
    settings.set("SCRAPEKIT_DEFINITIONS", "spiders.definitions", "cmdline")
    for find in (lambda: start("bookshop"), lambda: SpiderLoader(settings).load("bookshop")):
        with pytest.raises(DefinitionError, match="cannot be changed"):
            find()


@pytest.mark.parametrize(
    "text", [SITE, "x" * 100_000, "é" * 200, "a/" * 5000, "a" * 300 + "#b"], ids=len
)
def test_contents_in_the_place_of_a_name_are_refused(text, write):
    with pytest.raises(DefinitionError, match="definition is not the name of a file"):
        Project({}).load(text, {})
    with pytest.raises(DefinitionError, match="url_file is not the name of a file"):
        Project({}).load(write("site.yaml", SITE), {"url_file": text})


def test_the_oldest_reports_go_and_an_argument_cannot_move_them(write, tmp_path, monkeypatch):
    for number in range(REPORTS_KEPT):
        os.utime(write(f"shops/_reports/shop/{number}.json", "{}"), (number, number))
    log = f"LOG_FILE={tmp_path}/shops/shop/new.log"
    argv = ["crawl", "shop", "-s", log, "-a", "_job=new", "-a", f"LOG_FILE={tmp_path}/a/b/new.log"]
    monkeypatch.setattr(sys, "argv", argv)
    begin_job({})
    kept = {path.stem for path in tmp_path.glob("shops/_reports/shop/*")}
    assert kept == {"new", *map(str, range(1, REPORTS_KEPT))}


def test_a_file_in_a_language_of_the_users_is_a_spider(bundled):
    settings = bundled({"book.patterns": "title (.+)", "film.JS": "", "_draft.patterns": ""})
    settings.set("SCRAPEKIT_LANGUAGES", {".patterns": print, "js": print})
    assert spiders(settings) == {"book": "book.patterns", "film": "film.JS"}


def test_a_schema_is_no_spider_whatever_its_fields_are_called(bundled):
    schema = json.dumps({"properties": {"data": {"type": "string"}}})
    assert list(spiders(bundled({"shop.yaml": SITE, "item.json": schema}))) == ["shop"]
