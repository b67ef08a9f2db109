"""A script as a definition: the variables of each page become its items."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, time, timedelta
from numbers import Number
from typing import Any

from scrapekit_suite.core.errors import DefinitionError, ExtractionError, Position, Problem, suggest
from scrapekit_suite.core.model import Definition, Item, Skipped
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.visit import START_STEP
from scrapekit_suite.languages.scrapekit.engine import Engine, Script
from scrapekit_suite.languages.scrapekit.parser import MAIN
from scrapekit_suite.languages.scrapekit.rules import Op

# Values that have no fields to make an item of. All but text and lists come from custom rules.
_BARE = (str, list, bytes, tuple, set, Number, date, time, timedelta, type(None))


def compile_definition(
    source: Source, args: Mapping[str, Any], engine: Engine | None = None
) -> Definition:
    """Compile a script. Its one argument, `each`, names an array whose elements are the items."""
    script = (engine or Engine()).compile(source)
    problems = [
        Problem(
            source.position(),
            f"a ScrapeKit script has no argument {name!r}",
            suggest(name, ["each", "url", "url_file"], "its only argument is each=VARIABLE"),
        )
        for name in args
        if name != "each"
    ]
    extractor: _Variables | _Elements = _Variables(script)
    if "each" in args:
        each = str(args["each"])
        bound = _first_bindings(script)
        if each not in bound and not _uses_custom_rules(script):
            message = f"each={each} names a variable that this script never sets"
            hint = suggest(each, bound, f"add a rule 'CreateVar NSMutableArray {each}'")
            problems.append(Problem(source.position(), message, hint))
        extractor = _Elements(script, each, bound.get(each, script.functions[MAIN].position))
    if problems:
        raise DefinitionError(*problems)
    return Definition(name=source.stem, steps={START_STEP: extractor}, warnings=script.warnings)


def _first_bindings(script: Script) -> dict[str, Position]:
    bound: dict[str, Position] = {}
    for function in script.functions.values():
        for rule in function.rules:
            if rule.target:
                bound.setdefault(rule.target[0], rule.position)
    return bound


def _uses_custom_rules(script: Script) -> bool:
    functions = script.functions.values()
    return any(rule.op is Op.CUSTOM for function in functions for rule in function.rules)


@dataclass(frozen=True, slots=True)
class _Variables:
    script: Script

    def extract(self, page: Page) -> Iterator[Item]:
        yield self.script.run(page.text, page.url)


@dataclass(frozen=True, slots=True)
class _Elements:
    script: Script
    variable: str
    position: Position

    def extract(self, page: Page) -> Iterator[Item | Skipped]:
        elements = self.script.run(page.text, page.url).get(self.variable)
        if elements is None:
            yield Skipped(f"the script did not set {self.variable!r}")
        elif isinstance(elements, list):
            yield from map(_item_of, elements)
        else:
            message = (
                f"each={self.variable} needs an array; "
                f"make one first with 'CreateVar NSMutableArray {self.variable}'"
            )
            raise ExtractionError(message, page.url, self.position)


def _item_of(element: Any) -> Any:
    if type(element) is dict:
        # The array may hold one record twice, and pipelines change items in place.
        return element.copy()
    return {"value": element} if isinstance(element, _BARE) else element
