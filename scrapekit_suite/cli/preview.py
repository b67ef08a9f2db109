"""`scrapekit run --limit`: the first few items as a table, from a crawl that keeps nothing."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from itemadapter import ItemAdapter
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.utils.defer import deferred_from_coro

from scrapekit_suite.core.errors import printable
from scrapekit_suite.core.expect import Expect
from scrapekit_suite.core.jsonable import as_json
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.report import report_lines
from scrapekit_suite.core.tally import counted
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.project import Project
from scrapekit_suite.testing.isolation import isolate

_LONGEST_CELL = 60
# With less room than this for a column, each item gets a block of rows.
_NARROWEST = 14


class Preview:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._items: list[dict[str, Any]] = []
        # As it stood at the last item: the downloads that are dropped then are no errors.
        self._report: dict[str, Any] | None = None

    @property
    def is_full(self) -> bool:
        return self._report is not None

    def load(self, settings: Settings, args: Mapping[str, Any]) -> Definition:
        own = {name: value for name, value in args.items() if name != "definition"}
        definition = isolate(settings, Project(settings).load(args["definition"], own))
        # A few items cannot meet the expectations of a whole crawl.
        settings.setdict({"SCRAPEKIT_MIN_ITEMS": None, "SCRAPEKIT_FILLED": None}, "cmdline")
        expect = definition.expect
        return replace(definition, expect=Expect(min(1, expect.min_items), expect.max_errors))

    def watch(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._on_item, signals.item_scraped)

    def show(self) -> None:
        if self._items:
            console = Console(highlight=False)
            if not console.is_terminal:
                console.width = 10_000
            console.print(_table(self._items, console.width))

    def report_lines(self) -> list[str]:
        assert self._report
        _, *rest = report_lines(self._report | {"faults": [], "never_matched": [], "filled": {}})
        pages = counted(self._report["pages"], "page")
        return [f"the first {counted(self._limit, 'item')}, from {pages}", *rest]

    def _on_item(self, item: Any) -> None:
        if self.is_full:
            return
        self._items.append(as_json(ItemAdapter(item).asdict()))
        if len(self._items) == self._limit:
            self._report = health_of(self._crawler).collector.report()
            deferred_from_coro(self._crawler.engine.close_spider_async(reason="limit", mode="fast"))


def _table(items: Sequence[dict[str, Any]], width: int) -> Table:
    names = list(dict.fromkeys(name for item in items for name in item))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    if len(names) * _NARROWEST > width:
        headings: list[Any] = ["item", "field", "value"]
        rows: list[list[Any]] = [
            [number if not place else None, name, value]
            for number, item in enumerate(items, 1)
            for place, (name, value) in enumerate(item.items())
        ]
    else:
        headings, rows = names, [[item.get(name) for name in names] for item in items]
    for heading in headings:
        table.add_column(_cell(heading), overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    return table


def _cell(value: Any) -> Text:
    """Scraped text stays text: no markup of rich's, and no escape code."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) > _LONGEST_CELL:
        text = text[: _LONGEST_CELL - 3] + "..."
    return Text("" if value is None else printable(text))
