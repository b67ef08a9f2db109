"""Tests that earlier versions saved still replay, and pytest finds them by itself."""

import shutil

from tests.support import ROOT, command

SAVED = ROOT / "tests/stored/v1/saved_tests"
OTHER_PROJECT = """
import sys

def test_little_is_imported(pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("scrapekit_suite.testing.pytest_plugin")
    assert not {"scrapy", "scrapekit_suite.core.model"} & sys.modules.keys()
"""


def test_version_1_replays_and_still_notices_a_change(scrapekit, tmp_path):
    shutil.copytree(SAVED, tmp_path, dirs_exist_ok=True)
    done = scrapekit("test")
    assert (done.status, "4 passed" in done.out + done.log) == (0, True), done
    shop = tmp_path / "shop.yaml"
    shop.write_text(shop.read_text().replace(".price", ".cost"))
    assert scrapekit("test", "shop.yaml").status == 1


def test_the_plugin_leaves_another_project_alone(write, tmp_path):
    write("test_other.py", OTHER_PROJECT)
    write("api.tests/login.test.json", '{"request": "/login"}')
    write("conftest.py", 'pytest_plugins = ["scrapekit_suite.testing.pytest_plugin"]')
    done = command("pytest", "-q", cwd=tmp_path)
    assert (done.status, "1 passed in" in done.out) == (0, True), done
