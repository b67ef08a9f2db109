"""A misspelt setting is refused, and not ignored."""

import pytest

from scrapekit_suite import DefinitionError
from scrapekit_suite.settings import SETTINGS, ignored_variables, refuse_misspelt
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


@pytest.mark.parametrize("name", [name for name in SETTINGS if name.startswith("SCRAPEKIT_")])
def test_an_exported_setting_is_read_or_warned_of(name, monkeypatch):
    monkeypatch.setenv(name, "1")
    hints = [each.hint for each in ignored_variables({}) if each.message.startswith(f"{name} ")]
    if SETTINGS[name].is_set({}):
        assert not hints
    else:
        assert f'-s {name}="${name}"' in hints[0]
    assert not ignored_variables({name: "1"})
    assert not ignored_variables({}, used=[name])


def test_a_misspelt_variable_is_warned_of_and_others_are_not(monkeypatch):
    for name in "SCRAPEKIT_NOTIFY_URL", "SCRAPEKIT_CONFINE", "SCRAPEKIT_COLOUR", "JOBDIR":
        monkeypatch.setenv(name, "1")
    assert [each.hint for each in ignored_variables({})] == ["did you mean 'SCRAPEKIT_NOTIFY'?"]


def test_commands_warn_once_and_do_not_show_the_value(serve, crawl, scrapekit):
    site, env = serve({"*": "<h1>a</h1>"}), {"SCRAPEKIT_DATABASE_URL": "sqlite:///s3cret.db"}
    results = [crawl(site.url, env=env)]
    for words in ("check", "site.yaml"), ("status",), ("draft", site.url, "-e", "a=a"):
        results.append(scrapekit(*words, env=env))
    for done in results:
        assert (done.status, "s3cret" in done.log) == (0, False)
        assert done.log.count("SCRAPEKIT_DATABASE_URL is ignored in the environment") == 1
