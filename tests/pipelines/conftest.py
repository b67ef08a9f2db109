import pytest

from tests.support import as_options, command

SPIDER = """
    import dataclasses
    import json
    import scrapy

    @dataclasses.dataclass
    class Book:
        name: str
        price: object = None
        cover: object = None
        files: object = None

    class Spider(scrapy.Spider):
        name = "own"

        async def start(self):
            yield scrapy.Request(self.url)

        def parse(self, response):
            for fields in json.loads(response.text):
                yield Book(**fields)
"""


@pytest.fixture
def own_spider(write, tmp_path):
    """Run a hand-written spider that makes a dataclass of each element of a JSON array."""
    write("own.py", SPIDER)

    def run(url, *arguments, **settings):
        shared = {
            "ADDONS": {"scrapekit_suite.Addon": 100},
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
            "COOKIES_ENABLED": False,
            "LOG_LEVEL": "INFO",
        }
        options = ["-a", f"url={url}", *(arguments or ["-o", "-:jsonl"])]
        options += as_options(shared | settings)
        return command("scrapy", "runspider", "own.py", *options, cwd=tmp_path)

    return run
