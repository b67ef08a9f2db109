"""Runs the editor's text on the loaded page. It lives in the worker process."""

import ast
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple

from scrapekit_suite.core.errors import DefinitionError, ExtractionError, Position, Problem
from scrapekit_suite.core.flow import is_scripted, offline_settings, require_browser_extra
from scrapekit_suite.core.model import Definition, Found, PartNeededError
from scrapekit_suite.core.page import Download, Page
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.visit import START_STEP
from scrapekit_suite.languages.loader import language_of
from scrapekit_suite.project import Project, current_project
from scrapekit_suite.settings import flow_settings
from scrapekit_suite.workbench.data_tree import MAX_LINES, DataTree
from scrapekit_suite.workbench.editing import Value, set_key
from scrapekit_suite.workbench.errors import WorkbenchError
from scrapekit_suite.workbench.outline import PageOutline
from scrapekit_suite.workbench.picking import Picker
from scrapekit_suite.workbench.results import Json, placed, table
from scrapekit_suite.workbench.rule import OpenRule
from scrapekit_suite.workbench.stepping import Stepper

if TYPE_CHECKING:
    from scrapekit_suite.workbench.browsing import PreviewBrowser

_NAMES_A_PROGRAM = re.compile(r"""\bcspider["']?\s*:""", re.IGNORECASE)


class Loaded(NamedTuple):
    download: Download
    # Those of the definition that fetched it, which the page may repeat.
    secrets: Secrets
    number: int


class Bench:
    def __init__(
        self, args: Mapping[str, str], settings: Mapping[str, str], loaded: Loaded | None = None
    ) -> None:
        self._args, self._settings = args, settings
        self._secrets = Secrets()
        self._tree: tuple[Source, DataTree] | None = None
        self.load(loaded)
        # The report says the same.
        warnings.filterwarnings("ignore", module=r"scrapekit_suite\.datadef:")

    def load(self, loaded: Loaded | None) -> None:
        self._loaded, self._tree = loaded, None
        self._charset = loaded.download.charset if loaded else None
        self._parsed: tuple[Page, PageOutline] | None = None

    def start_of(self, source: Source) -> tuple[str | None, Secrets]:
        """The first start URL, if there is one, and what must be masked."""
        definition = self._compile(source)
        first = None
        with suppress(DefinitionError):
            first = next(definition.starts(), None)
        return (first.url if first else None), definition.secrets

    def run(self, source: Source, step: str, may_run_code: bool) -> Json:
        """Without `table`, the last result stands. `view` changes when the page must be redrawn."""
        result: Json = {"problems": []}
        try:
            is_own = PurePath(source.name).suffix.lower() in self._project.bundle.more_suffixes
            result["language"] = language = "own" if is_own else language_of(source)
            result["is_code"] = language == "cspider" or bool(
                language == "crawl" and _NAMES_A_PROGRAM.search(source.text)
            )
            if may_run_code or not result["is_code"]:
                self._run(source, step, result)
            elif language == "cspider":
                _check_python(source)
        except DefinitionError as error:
            result["problems"][:0] = placed(error.problems, "error", source, self._mask)
        except ExtractionError as error:
            cause = f": {error.__cause__}" if result["is_code"] and error.__cause__ else ""
            position = error.position or Position("this page")
            problem = Problem(position, error.message + cause, "")
            result["problems"][:0] = placed([problem], "error", source, self._mask)
        if self._loaded:
            result["view"] = f"{self._loaded.number} {self._charset} {self._secrets!r}"
        return result

    def view(self) -> Json:
        return self._page()[1].view(self._mask)

    def page_source(self) -> Json:
        return {"text": self._mask(self._page()[0].text)}

    def propose(self, source: Source, step: str, number: int) -> Json:
        elements = self._page()[1].elements
        if not 0 <= number < len(elements):
            raise WorkbenchError("this element is not on the page")
        picker = Picker(self._rule(source, step), self._mask)
        return {"choices": picker.choices(elements[number]), "taken": picker.taken}

    def accept(self, source: Source, step: str, keys: list[str], value: Value) -> Json:
        return {"text": set_key(source, (*self._rule(source, step).path, *keys), value)}

    def step(self, source: Source, at: int, until: str | None) -> Json:
        stepper = Stepper(at, until)
        definition = self._compile(source, language="scrapekit", debugger=stepper)
        return stepper.state_after(partial(definition.read, self._page()[0]))

    def tree(self, source: Source, toggled: list[str]) -> Json:
        if not self._tree or self._tree[0] != source:
            step: Any = self._compile(source, language="datadef").steps[START_STEP]
            try:
                self._tree = source, DataTree(step.data_def, self._page()[0].text)
            except ExtractionError as error:
                raise WorkbenchError(error.message) from None
        lines = list(islice(self._tree[1].lines(set(toggled)), MAX_LINES + 1))
        return {"lines": lines[:MAX_LINES], "is_cut": len(lines) > MAX_LINES}

    @cached_property
    def _project(self) -> Project:
        project = current_project(self._settings)
        offline_settings.set(flow_settings(project.settings))
        return project

    @cached_property
    def _browser(self) -> "PreviewBrowser":
        require_browser_extra()
        from scrapekit_suite.workbench.browsing import PreviewBrowser

        return PreviewBrowser(flow_settings(self._project.settings))

    def _compile(self, source: Source, **how: Any) -> Definition:
        definition = self._project.load(source, self._args, **how)
        self._secrets = definition.secrets
        return definition

    def _mask(self, text: str) -> str:
        text = self._secrets.mask(text)
        return self._loaded.secrets.mask(text) if self._loaded else text

    def _page(self, step: str = START_STEP) -> tuple[Page, PageOutline]:
        """It is decoded and parsed once, however often it is read."""
        if not self._loaded:
            raise WorkbenchError("load a page first")
        if not self._parsed:
            page = self._loaded.download._replace(charset=self._charset).page()
            self._parsed = page, PageOutline(page)
        page = self._parsed[0]
        page.visit = page.visit._replace(step=step)
        page.parts.clear()
        return self._parsed

    def _rule(self, source: Source, step: str) -> OpenRule:
        page, outline = self._page(step)
        if outline.root is None:
            raise WorkbenchError("this page has no elements")
        return OpenRule(source, page, outline)

    def _run(self, source: Source, step: str, result: Json) -> None:
        definition = self._compile(source)
        result["problems"] += placed(definition.warnings, "warning", source, self._mask)
        result["details"] = details = list(filter(is_detail, definition.steps))
        if not self._loaded:
            return
        if (charset := definition.encoding or self._loaded.download.charset) != self._charset:
            self._charset, self._parsed, self._tree = charset, None, None
        page, outline = self._page(step if step in details else START_STEP)
        result["table"] = table(definition, self._read(definition, page), self._mask)
        if result["language"] == "crawl" and outline.root:
            result["marks"] = OpenRule(source, page, outline).marks()

    def _read(self, definition: Definition, page: Page) -> list[Found]:
        """As `Definition.read`, with this workbench's browser wherever one is needed."""
        if definition.flow:
            return self._browser.drive(definition.flow, page)
        step = definition.steps[page.visit.step]
        if is_scripted(step):
            return self._browser.extract(step, page)
        while True:
            try:
                return list(step.extract(page))
            except PartNeededError as need:
                page.parts[id(need.part)] = self._read(need.part, need.page)


def is_detail(step: str) -> bool:
    return step.endswith(".detail")


def _check_python(source: Source) -> None:
    try:
        ast.parse(source.text)
    except SyntaxError as error:
        position = source.position(error.lineno or 1, error.offset or 1)
        raise DefinitionError(Problem(position, f"not valid Python: {error.msg}", "")) from None
