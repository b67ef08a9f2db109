"""The wheel and the egg, built from a copy of the checkout and run away from it."""

import shutil
import sysconfig
import zipfile

import pytest

from tests.support import ROOT, command, folder_pages


@pytest.fixture
def checkout(tmp_path):
    left_out = shutil.ignore_patterns(".*", "__pycache__", "tests", "build", "dist")
    return shutil.copytree(ROOT, tmp_path / "checkout", ignore=left_out)


def run_from(archive, *arguments, cwd, **env):
    """With -S the editable install is out of reach, while its dependencies are not."""
    env["PYTHONPATH"] = f"{archive}:{sysconfig.get_path('purelib')}"
    return command("python", "-S", "-m", *arguments, cwd=cwd, env=env)


def test_the_wheel_holds_only_the_package_and_crawls(checkout, serve, tmp_path):
    assert command("python", "-m", "hatchling", "build", "-t", "wheel", cwd=checkout).status == 0
    (wheel,) = checkout.glob("dist/*.whl")
    folders = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {name for name in folders if not name.endswith(".dist-info")} == {"scrapekit_suite"}
    assert run_from(wheel, "scrapekit_suite", "init", "mine", cwd=tmp_path).status == 0
    url = serve({"/": "<title>a</title>"}).url
    done = run_from(wheel, "scrapekit_suite", "run", "example", url, cwd=tmp_path / "mine")
    assert done.values("title") == ["a"]
    assert "scraped_at" not in done.items[0]
    settings = tmp_path / "mine/mine/settings.py"
    settings.write_text(settings.read_text().replace('# "mine.', '"mine.'))
    done = run_from(wheel, "scrapekit_suite", "run", "example", url, cwd=tmp_path / "mine")
    assert done.items[0]["scraped_at"]


def test_the_egg_runs_zipped_with_its_definitions(checkout, serve, tmp_path):
    egg = tmp_path / "project.egg"
    assert command("scrapyd-deploy", "--build-egg", egg, cwd=checkout).status == 0
    assert b"settings = settings" in zipfile.ZipFile(egg).read("EGG-INFO/entry_points.txt")
    url = serve(folder_pages(ROOT / "examples/bookshop")).url
    arguments = ["scrapy", "crawl", "bookshop", "-a", f"url={url}", "-o", "-:jsonl"]
    done = run_from(egg, *arguments, cwd=tmp_path, SCRAPY_SETTINGS_MODULE="settings")
    assert (done.status, len(done.items)) == (0, 5)
