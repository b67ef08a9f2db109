"""Runs the editor's text on the loaded page. It lives in the worker process."""

import ast
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from scrapekit_suite.core.errors import DefinitionError, ExtractionError, Position, Problem
from scrapekit_suite.core.flow import is_scripted, offline_settings, require_browser_extra
from scrapekit_suite.core.model import Definition, Found, PartNeededError
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.visit import START_STEP
from scrapekit_suite.languages.loader import language_of
from scrapekit_suite.project import Project, current_project
from scrapekit_suite.settings import PROXIES, flow_settings
from scrapekit_suite.workbench.choices import Choices
from scrapekit_suite.workbench.data_tree import MAX_LINES, DataTree
from scrapekit_suite.workbench.editing import Value
from scrapekit_suite.workbench.errors import WorkbenchError
from scrapekit_suite.workbench.fetch_keys import changed_keys, fetch_keys
from scrapekit_suite.workbench.json_picking import JsonPicker
from scrapekit_suite.workbench.loaded import FirstPage, Loaded, visit_as
from scrapekit_suite.workbench.notes import ON_A_COPY, ON_THE_SITE, gathered_so_far, page_notes
from scrapekit_suite.workbench.outline import PageOutline
from scrapekit_suite.workbench.picking import ElementPicker
from scrapekit_suite.workbench.replacing import set_selector
from scrapekit_suite.workbench.results import MAX_ROWS, Json, is_detail, links_in, placed, table
from scrapekit_suite.workbench.rule import OpenRule
from scrapekit_suite.workbench.script_errors import failed_tasks
from scrapekit_suite.workbench.stepping import Stepper

if TYPE_CHECKING:
    from scrapekit_suite.workbench.browsing import PreviewBrowser

_NAMES_A_PROGRAM = re.compile(r"""\bcspider["']?\s*:""", re.IGNORECASE)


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
        self._fetched_with: dict[str, Any] | None = None
        self._charset = loaded.download.charset if loaded else None
        self._parsed: tuple[Page, PageOutline] | None = None

    def start_of(self, source: Source) -> FirstPage:
        definition = self._compile(source)
        first = None
        with suppress(DefinitionError):
            first = next(definition.starts(), None)
        url = first.url if first else None
        proxies = definition.requests.proxy or definition.settings.get(PROXIES.name)
        return FirstPage(url, definition.secrets, bool(proxies))

    def run(
        self, source: Source, step: str, may_run_code: bool, found: list[Found] | None = None
    ) -> Json:
        """Read the page, or show what a run on the site has `found`.

        Without `table`, the last result stands. `view` changes when the page must be redrawn.
        """
        result: Json = {"problems": []}
        try:
            is_own = PurePath(source.name).suffix.lower() in self._project.bundle.more_suffixes
            result["language"] = language = "own" if is_own else language_of(source)
            result["is_code"] = language == "cspider" or bool(
                language == "crawl" and _NAMES_A_PROGRAM.search(source.text)
            )
            if may_run_code or not result["is_code"]:
                self._run(source, step, result, found)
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

    def view(self, is_styled: bool) -> Json:
        files_url = self._loaded.files_url if self._loaded else None
        return self._page()[1].view(self._mask, is_styled, files_url)

    def page_source(self) -> Json:
        return {"text": self._mask(self._page()[0].text)}

    def propose(self, source: Source, step: str, number: int) -> Json:
        outline = self._page()[1]
        choices = Choices(self._rule(source, step), self._mask)
        if not 0 <= number < len(outline.data.entries if outline.data else outline.elements):
            raise WorkbenchError("this element is not on the page")
        if outline.data:
            offered = JsonPicker(choices, outline.data).choices(number)
        else:
            offered = ElementPicker(choices).choices(outline.elements[number])
        return {"choices": offered, "taken": list(choices.keys.fields)}

    def accept(
        self, source: Source, step: str, keys: list[str], value: Value, keeps_type: bool
    ) -> Json:
        path = (*self._rule(source, step).path, *keys)
        is_json = self._page()[1].data is not None
        return {"text": set_selector(source, path, value, is_json, keeps_type)}

    def step(self, source: Source, at: int, until: str | None) -> Json:
        stepper = Stepper(at, until)
        definition = self._compile(source, language="scrapekit", debugger=stepper)
        return stepper.state_after(partial(definition.read, self._page()[0]))

    def tree(self, source: Source, chosen: dict[str, bool]) -> Json:
        if not self._tree or self._tree[0] != source:
            step: Any = self._compile(source, language="datadef").steps[START_STEP]
            try:
                self._tree = source, DataTree(step.data_def, self._page()[0].text)
            except ExtractionError as error:
                raise WorkbenchError(error.message) from None
        lines = list(islice(self._tree[1].lines(chosen), MAX_LINES + 1))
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
        page.visit = visit_as(self._loaded.download.visit, step)
        page.parts.clear()
        return self._parsed

    def _rule(self, source: Source, step: str) -> OpenRule:
        page, outline = self._page(step)
        if outline.root is None and outline.data is None:
            raise WorkbenchError("this page has no elements")
        return OpenRule(source, page, outline)

    def _run(self, source: Source, step: str, result: Json, found: list[Found] | None) -> None:
        definition = self._compile(source)
        result["problems"] += placed(definition.warnings, "warning", source, self._mask)
        result["details"] = details = list(filter(is_detail, definition.steps))
        result["drives_a_browser"] = bool(definition.flows)
        result["calls_own_functions"] = definition.calls_own_functions
        if not self._loaded:
            return
        charset = definition.encoding or self._loaded.download.charset
        if charset != self._charset:
            self._charset, self._parsed, self._tree = charset, None, None
        step = step if step in details else START_STEP
        page, outline = self._page(step)
        has_rule = result["language"] == "crawl" and bool(outline.root or outline.data)
        result["outdated"] = self._outdated(source, step, has_rule)
        rule = self._rule(source, step) if has_rule else None
        notes = [ON_A_COPY if found is None else ON_THE_SITE] if definition.flows else []
        if found is None:
            found = self._read(definition, page, source)
        shown, gathering = gathered_so_far(found)
        result["table"] = table(definition, shown, self._mask, rule.owns if rule else bool)
        result["table"]["notes"] += [*notes, *gathering]
        result["table"]["notes"] += page_notes(page.visit, shown, outline.view_count)
        result["visits"] = links_in(found)[:MAX_ROWS]
        result["marks"] = rule.marks() if rule else []
        if result["language"] == "skrapr":
            result["problems"] += placed(failed_tasks(source, found), "error", source, self._mask)

    def _outdated(self, source: Source, step: str, has_rule: bool) -> list[str]:
        """The keys that would now fetch the page in another way."""
        assert self._loaded
        if self._fetched_with is None:
            earlier, earlier_step = self._loaded.source, self._loaded.download.visit.step
            path = self._rule(earlier, earlier_step).path if earlier and has_rule else ()
            self._fetched_with = fetch_keys(earlier, path)
        path = self._rule(source, step).path if has_rule else ()
        return changed_keys(self._fetched_with, fetch_keys(source, path))

    def _read(self, definition: Definition, page: Page, source: Source) -> list[Found]:
        """As `Definition.read`, with this workbench's browser wherever one is needed."""
        if definition.flow:
            return self._browser.drive(definition.flow, page)
        step = definition.steps[page.visit.step]
        if is_scripted(step):
            return self._browser.extract(step, page, source)
        while True:
            try:
                return list(step.extract(page))
            except PartNeededError as need:
                page.parts[id(need.part)] = self._read(need.part, need.page, source)


def _check_python(source: Source) -> None:
    try:
        ast.parse(source.text)
    except SyntaxError as error:
        position = source.position(error.lineno or 1, error.offset or 1)
        raise DefinitionError(Problem(position, f"not valid Python: {error.msg}", "")) from None
