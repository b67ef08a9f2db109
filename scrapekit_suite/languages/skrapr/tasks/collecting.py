"""Tasks that deliver items or save files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import unquote, urlsplit

from scrapekit_suite.languages.skrapr.context import Context
from scrapekit_suite.languages.skrapr.errors import BadValueError
from scrapekit_suite.languages.skrapr.item_schema import SkraprItemSchema
from scrapekit_suite.languages.skrapr.kinds import JAVASCRIPT, FileName, JavaScript, Kind, Url
from scrapekit_suite.languages.skrapr.page import value_of
from scrapekit_suite.languages.skrapr.properties import Ignored, JsonProperty, MapOf
from scrapekit_suite.languages.skrapr.task import Company, Operation, PageTask, Task, Trait

_SCHEMA = JsonProperty(Kind(SkraprItemSchema, {"type": ["object", "boolean"]}))


@dataclass(frozen=True, kw_only=True)
class Scrape(PageTask):
    """Delivers one item of gathered fields, or the items that a script gives."""

    traits = Trait.ONCE

    gather: Annotated[Mapping[str, str] | None, MapOf(JAVASCRIPT)] = None
    script: JavaScript | None = None
    schema: Annotated[SkraprItemSchema | None, _SCHEMA] = None
    resources: Annotated[None, Ignored("this property has no effect")] = None

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> None:
        if "gather" not in given and "script" not in given:
            hint = 'add "gather": {"title": "document.title"}'
            raise BadValueError("gather or script is missing", hint)

    @property
    def company(self) -> Company:
        return Company.READERS

    def operation(self) -> Operation:
        return {"op": "scrape", "code": self.script, "gather": list((self.gather or {}).items())}

    async def use(self, context: Context, result: Any) -> None:
        given = {} if result["items"] is None else value_of(result["items"])
        for value in given if isinstance(given, list) else [given]:
            if value is None:
                continue
            item = value if isinstance(value, dict) else {"value": value}
            # Parsed for each item, as pipelines change items in place.
            item.update(zip(self.gather or (), map(value_of, result["fields"]), strict=True))
            error = self.schema.error_in(item) if self.schema else None
            if error:
                context.warn(f"an item is dropped, as it fails the schema: {error}")
                context.state.run.skip(
                    f"{context.where}: an item fails the schema", context.tab.url
                )
            else:
                context.deliver(item)


@dataclass(frozen=True, kw_only=True)
class Screenshot(Task):
    """Saves a PNG of the full page."""

    traits = Trait.LIVE

    output_filename: FileName = "screenshot.png"

    async def run(self, context: Context) -> None:
        async with context.tab.acting():
            image = await context.tab.page.screenshot(full_page=True, type="png", caret="initial")
        context.save(self.output_filename, image)


@dataclass(frozen=True, kw_only=True)
class PrintToPDF(Task):
    """Saves the page as a PDF."""

    traits = Trait.LIVE

    output_filename: FileName = "printtopdf.pdf"

    async def run(self, context: Context) -> None:
        async with context.tab.acting():
            document = await context.tab.page.pdf()
        context.save(self.output_filename, document)


@dataclass(frozen=True, kw_only=True)
class SaveResponseAsBlob(Task):
    """Saves the bytes of a URL, or of the current page, requested with the session's cookies."""

    traits = Trait.NONE

    url: Url | None = None
    output_filename: FileName | None = None

    async def run(self, context: Context) -> None:
        url = await context.absolute(self.url) if self.url else context.tab.url
        context.loading = url
        context.save(self.output_filename or _name_in(url), await context.tab.fetch(url))
        context.loading = None


def _name_in(url: str) -> str:
    name = re.sub(r"[/\\\x00-\x1f]", "_", unquote(urlsplit(url).path.rpartition("/")[2]))
    return name if name.strip(". ") else "response"
