import doctest
import importlib
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

from scrapekit_suite.formats import scrapekit
from scrapekit_suite.formats.scrapekit.rules import BUILT_IN_VERBS

MANUAL = Path(__file__).parents[3] / "docs" / "scrapekit.md"


def test_the_examples_of_the_manual(tmp_path, monkeypatch):
    (script,) = re.findall(r"```text\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    (tmp_path / "shops.sk").write_text(script)
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testfile(str(MANUAL), module_relative=False)
    assert attempted and not failed


def test_the_manual_names_every_verb():
    text = MANUAL.read_text()
    assert [verb.name for verb in BUILT_IN_VERBS.values() if f"`{verb.name}" not in text] == []


def test_the_examples_in_docstrings():
    modules = pkgutil.iter_modules(scrapekit.__path__, f"{scrapekit.__name__}.")
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert any(result.attempted for result in results)
    assert not any(result.failed for result in results)


def test_running_a_script_does_not_import_scrapy():
    program = (
        "import sys; from scrapekit_suite.scrapekit import Engine;"
        "Engine().compile('@main').run('');"
        "print(sorted({'scrapy', 'twisted', 'itemadapter'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
