"""`scrapekit init`, and what goes into an egg."""

import zipfile

import pytest

from scrapekit_suite.deploy.egg import DeployError, build_egg
from scrapekit_suite.deploy.packing import check
from scrapekit_suite.deploy.scaffold import package_for
from scrapekit_suite.project import Project
from tests.support import ROOT


def test_init_adds_only_what_is_missing(scrapekit, write, tmp_path):
    write("scrapy.cfg", "[settings]\ndefault = old.settings")
    settings = write("old/settings.py", "BOT_NAME = 'old'")
    done = scrapekit("init", ".")
    assert (done.status, settings.read_text()) == (0, "BOT_NAME = 'old'")
    assert "kept old/settings.py" in done.log
    assert "lacks the suite's settings" in done.log
    assert (tmp_path / "old/definitions/example.yaml").is_file()
    assert (tmp_path / "setup.py").read_text() == (ROOT / "setup.py").read_text()


def test_a_package_gets_a_name_that_can_be_imported(tmp_path):
    folders = ["My Shops", "2030", "class", "scrapy", "tests", "本"]
    packages = "my_shops project_2030 class_project scrapy_project tests_project project"
    assert [package_for(tmp_path / name) for name in folders] == packages.split()


def test_an_egg_holds_code_and_its_data_and_nothing_else(write, tmp_path):
    write("scrapy.cfg", "\ufeff[settings]\r\ndefault = settings\r\n[deploy]\r\npassword = a")
    packed = ["settings.py", "shops/__init__.py", "shops/lists/urls.txt"]
    others = ["setup.py", ".env", "shops/.env", "items.jsonl", "tests/__init__.py", "venv/a.py"]
    for name in [*packed, *others, "local.py"]:
        write(name, "")
    egg = build_egg(tmp_path, tmp_path / "dist", ["local.py"])
    files = [name for name in zipfile.ZipFile(egg).namelist() if not name.endswith("/")]
    assert [at for at in files if not at.startswith(("EGG-INFO", "scrapekit_suite"))] == packed
    with pytest.raises(DeployError, match="the egg lacks spiders/definitions/"):
        check(egg, tmp_path, Project({"SCRAPEKIT_DEFINITIONS": "spiders.definitions"}))


def test_a_comment_after_the_settings_name_is_refused(write, tmp_path):
    write("scrapy.cfg", "[settings]\ndefault = shops.settings  # ours")
    with pytest.raises(DeployError, match="no comment after it"):
        build_egg(tmp_path, tmp_path)
