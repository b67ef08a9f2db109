import pytest

from tests.support import command

SPIDER = """
import asyncio
import scrapy

class Own(scrapy.Spider):
    name = "own"
    custom_settings = {settings}

    async def start(self):
        yield {{"name": type(asyncio.get_running_loop()).__module__}}
"""
STANDARD = {"ASYNCIO_EVENT_LOOP": "asyncio.SelectorEventLoop"}


@pytest.fixture
def scrapy(write, tmp_path):
    def run(arguments, spider_settings, modules):
        write("own.py", SPIDER.format(settings=spider_settings))
        write("scrapy.cfg", "[settings]\ndefault = project")
        write(
            "project.py",
            f"SPIDER_MODULES = {modules}\nADDONS = {{'scrapekit_suite.Addon': 100}}\n"
            "TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False",
        )
        return command("scrapy", *arguments.split(), "-o", "-:jsonl", cwd=tmp_path)

    return run


@pytest.mark.parametrize(
    ("settings", "loop"), [(None, "uvloop"), (STANDARD, "asyncio.unix_events")]
)
def test_a_spider_gets_the_loop_that_it_names(scrapy, settings, loop):
    done = scrapy("crawl own", settings, ["own"])
    assert (done.status, done.values()) == (0, [loop])


def test_a_spider_that_is_known_too_late_still_runs(scrapy):
    done = scrapy("runspider own.py", STANDARD, [])
    assert (done.status, done.values()) == (0, ["uvloop"])
    assert "set ASYNCIO_EVENT_LOOP for the whole project" in done.log
