"""A compiled data_def, which drives the stages."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo
from typing import Any

from scrapekit_suite.core.errors import Position, Problem
from scrapekit_suite.core.model import Item
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.json_file import JsonFile
from scrapekit_suite.languages.datadef.check import check_top_level
from scrapekit_suite.languages.datadef.context import PageContext, PathScope, Trace
from scrapekit_suite.languages.datadef.dates import read_zone
from scrapekit_suite.languages.datadef.files import read_file
from scrapekit_suite.languages.datadef.filters import Additions, ValueFilters
from scrapekit_suite.languages.datadef.functions import FUNCTIONS, SOURCE_FILE_FUNCTIONS
from scrapekit_suite.languages.datadef.hooks import Hook
from scrapekit_suite.languages.datadef.items import ItemCompiler
from scrapekit_suite.languages.datadef.keywords import (
    Compilation,
    KeywordNote,
    KeywordPlace,
    Keywords,
)
from scrapekit_suite.languages.datadef.pages import HtmlPages, JsonPages, page_dialect
from scrapekit_suite.languages.datadef.paths import compile_value_path
from scrapekit_suite.languages.datadef.request import Request, RequestParts, Variables
from scrapekit_suite.languages.datadef.rows import (
    Queue,
    Row,
    RowReader,
    Signal,
    dialect_of,
    read_blocks,
)
from scrapekit_suite.languages.datadef.status import (
    ConversionWarning,
    DataTreeWarning,
    DataWarning,
    Flag,
    PageError,
    ParseWarning,
    Status,
    warning_module,
)
from scrapekit_suite.languages.datadef.tree import NULL_NODE, Dialect, Node, NullNode, Tree


@dataclass(frozen=True)
class Caller:
    """The arguments of an `Engine`, checked."""

    link_functions: Mapping[int, Hook] = field(default_factory=dict)
    url_functions: Mapping[int, Hook] = field(default_factory=dict)
    value_filters: Additions = field(default_factory=dict)
    zone: tzinfo | None = None
    today: date | None = None
    id: int = 0
    warning_queue: Queue | None = None
    trace: Trace | None = None


@dataclass(frozen=True, slots=True)
class Result:
    """What one page gave. Without a top-level `values`, the items are the rows."""

    rows: list[Row]
    items: list[Item] | list[Row]
    status: Status
    flags: Flag
    start_node: Node | NullNode
    # How often each thing happened that is worth telling.
    notes: Mapping[KeywordNote, int]


class DataDef:
    """Extracts rows and items from pages. It keeps nothing of a page, so threads can share it."""

    def __init__(
        self, source: Source, caller: Caller, value_filters: Additions | None = None
    ) -> None:
        top, file = read_file(source)
        self._caller = caller
        self._shown: dict[Any, Any] = {}
        self.keywords = top
        own_zone = read_zone(file, "site-timezone") if file else read_zone(top, "timezone")
        self.zone = caller.zone or own_zone
        self.filters = ValueFilters(top, caller.value_filters, value_filters or {})
        data = top.within("data")
        blocks = read_blocks(data)
        self.dialect = dialect_of(top, data, blocks)
        dialects = [self.dialect] if self.dialect else list(Dialect)
        self._rows = {
            dialect: RowReader(data, blocks, self._scope(dialect, top)) for dialect in dialects
        }
        self._pages = {
            dialect: HtmlPages(top) if dialect is Dialect.HTML else JsonPages(data)
            for dialect in dialects
        }
        last_varid = max((len(block.value_paths) for block in blocks), default=0)
        self._item_of = self._compile_items(top, file, last_varid)
        self.request_parts = RequestParts(top, self.zone, caller.url_functions)
        self.encoding: str = top.get("encoding", str, "")
        self.cookies = _cookies(top, file)
        self._no_start = (data / "init-path").note(ParseWarning, "the init-path found nothing")
        self._no_rows = data.place.note(None, "the key path found no rows")
        self._cut_off = top.place.note(
            DataWarning, "the page seems cut off, so rows may be missing"
        )
        check_top_level(top, data)
        compilation = top.place.compilation
        compilation.problems.raise_any()
        self.warnings = compilation.problems.sorted_warnings()
        self.flags = compilation.flags

    def _scope(self, dialect: Dialect, top: Keywords) -> PathScope:
        return PathScope(dialect, top, self.zone, self.filters, self._caller.trace)

    def _compile_items(
        self, top: Keywords, file: Keywords | None, last_varid: int
    ) -> Callable[[Row, PageContext], Item] | None:
        if top.get("values", dict) is None:
            return None
        empty = (file or top).get("empty-values", list, [None, "", "-"] if file else [None, ""])
        functions = {**FUNCTIONS, **SOURCE_FILE_FUNCTIONS} if file else FUNCTIONS
        hooks = self._caller.link_functions
        compiler = ItemCompiler(tuple(empty), last_varid, self.zone, functions, hooks)
        return compiler.compile(top.within("values"))

    def today(self) -> date:
        return self._caller.today or datetime.now(self.zone).date()

    def request(self, variables: Variables | None = None, *, today: date | None = None) -> Request:
        """Build the request, or raise `DefinitionError`, such as for a missing variable."""
        parts = self.request_parts
        variables, today = variables or {}, today or self.today()
        parts.check_has_url()
        return Request(
            "".join(str(part.value(variables, today)) for part in parts.url),
            self.encoding,
            {name: part.value(variables, today) for name, part in parts.headers.items()},
            {name: part.value(variables, today) for name, part in parts.data.items()},
            self.dialect is Dialect.JSON,
        )

    def parse(self, page: Any) -> Tree:
        """Prepare text or decoded JSON and build its tree, or raise `PageError`."""
        dialect = page_dialect(page)
        if dialect not in self._pages:
            message = f"the page is {dialect}, and this data_def reads {self.dialect}"
            raise PageError.of(Status.OTHER_DIALECT, message)
        return page if isinstance(page, Tree) else self._pages[dialect].parse(page)

    def extract(
        self,
        page: Any,
        *,
        today: date | None = None,
        progress: Queue | None = None,
        abort: Signal | None = None,
        warn: bool = True,
    ) -> Result:
        """Read text, decoded JSON or a tree. With `warn=False`, notes raise no warnings."""
        run = PageContext(today or self.today())
        result = self._read(self.parse(page), run, progress, abort)
        if warn:
            self._warn_of(run)
        return result

    def _read(
        self, tree: Tree, run: PageContext, progress: Queue | None, abort: Signal | None
    ) -> Result:
        run.notes.update(tree.failed_sorts)
        paths = self._rows[tree.dialect]
        try:
            start = paths.start_node(tree.root, run)
            if isinstance(start, Node):
                rows, status = paths.read(start, run, progress, abort)
            else:
                rows, status = [], Status.NO_START_NODE
        except RecursionError:
            raise PageError.of(Status.UNUSABLE_PAGE, "the page is nested too deeply") from None
        if progress is not None and not rows and status is not Status.ABORTED:
            progress.put((0, 0))
        self._account_for(tree, status, run)
        item_of = self._item_of
        items = [item_of(row, run) for row in rows] if item_of else rows
        flags = self.flags | (Flag.SORT_FAILED if tree.failed_sorts else Flag.NONE)
        return Result(rows, items, status, flags, start, run.notes)

    def _account_for(self, tree: Tree, status: Status, run: PageContext) -> None:
        """Note why a page gave nothing, or raise `PageError` if it was cut off."""
        all_dropped = any(note.place.path[-1:] == ("member-off",) for note in run.notes)
        found_nothing = status in (Status.NO_START_NODE, Status.NO_ROWS) and not all_dropped
        if tree.is_cut_off and found_nothing:
            raise PageError.of(Status.CUT_OFF, "the page seems cut off, and has no rows")
        if tree.is_cut_off:
            run.notes[self._cut_off] += 1
        if found_nothing:
            run.notes[self._no_rows if status is Status.NO_ROWS else self._no_start] += 1

    def find_value(self, path: list[Any], start: Any) -> Any:
        """The result of one value path from a node, or from the start node of a page or tree."""
        run = PageContext(self.today())
        if not isinstance(start, Node | NullNode):
            tree = self.parse(start)
            start = self._rows[tree.dialect].start_node(tree.root, run)
        if start is NULL_NODE:
            self._warn(ParseWarning, self._no_start.message, self._no_start.position)
            return None
        compilation = Compilation(JsonFile(Source.of(json.dumps(list(path)), "<path>")))
        scope = self._scope(start.dtree.dialect, self.keywords)
        value_path = compile_value_path(compilation.file.data, KeywordPlace(compilation), scope)
        compilation.problems.raise_any()
        self.warn_of_problems(ConversionWarning, compilation.problems.sorted_warnings())
        run.nodes, run.values = {}, {}
        value = value_path(start, run)
        self._warn_of(run)
        return value

    def _warn_of(self, run: PageContext) -> None:
        for note in run.notes:
            if note.category:
                self._warn(note.category, note.message, note.position)

    def warn_of_problems(self, category: type[DataTreeWarning], found: Iterable[Problem]) -> None:
        for problem in found:
            self._warn(category, f"{problem.message}; {problem.hint}", problem.position)

    def _warn(self, category: type[DataTreeWarning], message: str, position: Position) -> None:
        """Raise a Python warning that points into the definition, or put it on the queue."""
        caller = self._caller
        if caller.warning_queue is not None:
            caller.warning_queue.put((f"{position}: {message}", caller.id, category.severity))
            return
        warning = category(message)
        warning.caller = caller.id
        module = warning_module(category.severity, caller.id)
        warnings.warn_explicit(warning, category, position.file, position.line, module, self._shown)


def _cookies(top: Keywords, file: Keywords | None) -> dict[str, str]:
    owner = file if file and top.get("cookiejar", dict) is None else top
    return {name: str(value) for name, value in owner.get("cookiejar", dict, {}).items()}
