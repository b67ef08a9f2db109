"""A misspelt setting is refused, and not ignored."""

import pytest

from scrapekit_suite import DefinitionError
from scrapekit_suite.settings import SETTINGS, refuse_misspelt
from tests.support import command


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("SCRAPEKIT_DATABASE", "SCRAPEKIT_DATABASE_URL"),
        ("SCRAPEKIT_REDIS", "SCRAPEKIT_REDIS_URL"),
        ("SCRAPEKIT_NOTIFY_URL", "SCRAPEKIT_NOTIFY"),
        ("SCRAPKIT_REPORT", "SCRAPEKIT_REPORT"),
        ("SCRAPE_KIT_KEY", "SCRAPEKIT_KEY"),
        ("scrapekit_min_items", "SCRAPEKIT_MIN_ITEMS"),
        ("SCRAPEKIT_JOBDIR", "JOBDIR"),
    ],
)
@pytest.mark.parametrize("is_hand_written", [False, True])
def test_the_right_name_is_suggested(given, meant, is_hand_written):
    with pytest.raises(DefinitionError, match=f"did you mean '{meant}'"):
        refuse_misspelt({given: "x"}, only_if_close=is_hand_written)


def test_only_a_hand_written_spider_may_have_its_own_with_the_prefix():
    refuse_misspelt(dict.fromkeys([*SETTINGS, "SCRAPER_KEY", "SCRAPEOPS_KEY", "SCRAPYD_KEY"]))
    refuse_misspelt({"SCRAPEKIT_COLOUR": "x"}, only_if_close=True)
    with pytest.raises(DefinitionError, match="give it another prefix"):
        refuse_misspelt({"SCRAPEKIT_COLOUR": "x"})


def test_nothing_is_crawled(serve, crawl):
    site = serve({"*": "<h1>a</h1>"})
    done = crawl(site.url, SCRAPEKIT_DATABASE="sqlite:///items.db")
    assert (done.status, site.asked) == (2, [])
    assert "there is no setting SCRAPEKIT_DATABASE" in done.log


def test_a_hand_written_spider_is_refused_without_a_traceback(write, tmp_path):
    write("own.py", "import scrapy\nclass Own(scrapy.Spider):\n    name = 'own'\n")
    options = "-s", 'ADDONS={"scrapekit_suite.Addon": 100}', "-s", "SCRAPEKIT_DATABASE=x"
    done = command("scrapy", "runspider", "own.py", *options, cwd=tmp_path)
    assert (done.status, "did you mean" in done.log, "Traceback" in done.log) == (1, True, False)
