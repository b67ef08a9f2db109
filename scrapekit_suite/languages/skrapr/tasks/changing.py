"""Tasks that change the page, until the tab loads another document."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from scrapekit_suite.languages.skrapr.context import Context
from scrapekit_suite.languages.skrapr.errors import BadValueError
from scrapekit_suite.languages.skrapr.kinds import Css, JavaScript, Name, Selector
from scrapekit_suite.languages.skrapr.properties import Alias
from scrapekit_suite.languages.skrapr.task import Company, Operation, QuietTask, Task, Trait


@dataclass(frozen=True, kw_only=True)
class EnsureJQuery(QuietTask):
    """Loads jQuery, unless the page has its own."""

    j_query_url: Name | None = None
    no_conflict: bool = False
    remove_all: bool = False
    global_name: Name | None = None

    @classmethod
    def traits_with(cls, given: Mapping[str, Any]) -> Trait:
        return Trait.LIVE if "j_query_url" in given else Trait.NONE

    def operation(self) -> Operation:
        return {
            "op": "jquery",
            "always": self.condition is not None,
            "url": self.j_query_url,
            "noConflict": self.no_conflict,
            "removeAll": self.remove_all,
            "globalName": self.global_name,
        }


@dataclass(frozen=True, kw_only=True)
class InjectScriptElement(QuietTask):
    """Appends a script element to the body, and waits until it has run."""

    traits = Trait.LIVE

    script_url: Name | None = None
    contents: JavaScript | None = None
    type: Name = "text/javascript"
    async_: bool = False

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> None:
        if "script_url" not in given and "contents" not in given:
            raise BadValueError("scriptUrl or contents is missing", "add one of them")

    @property
    def company(self) -> Company:
        # What the definition's own statements set off, such as a navigation, comes first.
        return Company.ANY if self.script_url else Company.NONE

    def operation(self) -> Operation:
        return {
            "op": "script",
            "url": self.script_url,
            "contents": self.contents,
            "type": self.type,
            "isAsync": self.async_,
        }


@dataclass(frozen=True, kw_only=True)
class InjectStyleElement(QuietTask):
    """Appends a style element to the head."""

    styles: Css

    def operation(self) -> Operation:
        return {"op": "style", "styles": self.styles}


@dataclass(frozen=True, kw_only=True)
class Eval(Task):
    """Runs a script, and discards its value."""

    traits = Trait.ACTS

    script: Annotated[JavaScript, Alias("expression")]
    is_navigation: bool = False

    async def run(self, context: Context) -> None:
        async with context.tab.acting(navigates=self.is_navigation):
            await context.ask({"op": "run", "code": self.script})


@dataclass(frozen=True, kw_only=True)
class RemoveDomElement(QuietTask):
    """Removes the first match."""

    selector: Selector

    def operation(self) -> Operation:
        return {"op": "remove", "selector": self.selector}


@dataclass(frozen=True, kw_only=True)
class SetAttributeValue(QuietTask):
    """Sets an attribute on the first match."""

    selector: Selector
    attribute_name: Name
    attribute_value: str = ""

    def operation(self) -> Operation:
        name, value = self.attribute_name, self.attribute_value
        return {"op": "attribute", "selector": self.selector, "name": name, "value": value}
