"""Runs a checked expression on simpleeval, within limits of time and size."""

import ast
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from simpleeval import EvalWithCompoundTypes

from scrapekit_suite.languages.crawlfile.expressions.library import (
    FUNCTIONS,
    METHODS,
    OPERATORS,
    Function,
    SortedSet,
)
from scrapekit_suite.languages.crawlfile.expressions.limits import (
    MAX_SECONDS,
    MEMBER_SIZE,
    LimitError,
    check_size,
    size_of,
)

# Most expressions end before the clock is first read.
_NODES_PER_TIME_CHECK = 32
_SCALARS = frozenset({bool, float, type(None)})
_MAKES_A_VALUE = frozenset(
    {ast.BinOp, ast.Call, ast.JoinedStr, ast.FormattedValue, ast.List, ast.Tuple, ast.Set, ast.Dict}
)
_CONVERSIONS: dict[int, Function] = {ord("s"): str, ord("r"): repr, ord("a"): ascii}

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class MissingFieldError(Exception):
    """An operation has failed on the value of a missing field."""


class Evaluator(EvalWithCompoundTypes):  # type: ignore[misc]
    """Evaluates one tree at a time. It trusts `syntax` to have refused what is not allowed."""

    def __init__(self) -> None:
        super().__init__(operators=OPERATORS, functions={})
        self.nodes.update(
            {
                ast.Name: lambda node: self.names[node.id],
                ast.Constant: lambda node: node.value,
                ast.Call: self._call,
                ast.Lambda: self._key_function,
                ast.JoinedStr: lambda node: "".join(map(self._eval, node.values)),
                ast.FormattedValue: self._formatted,
                ast.ListComp: lambda node: list(self._members(node)),
                ast.GeneratorExp: lambda node: list(self._members(node)),
                ast.SetComp: lambda node: set(self._members(node)),
                ast.DictComp: lambda node: dict(self._members(node)),
            }
        )

    def run(self, tree: ast.expr, names: dict[str, Any], functions: Mapping[str, Function]) -> Any:
        """Return the value, or raise `LimitError`, `MissingFieldError` or Python's own error."""
        self.names = self._fields = names
        self.functions = functions
        self._nodes_done = self._size = 0
        self._deadline = 0.0
        self._has_failed = False
        # The latest result of each node, which tells where an error has come from.
        self._results: dict[ast.AST, Any] = {}
        return self._eval(tree)

    def has_read_missing(self) -> bool:
        """Whether the last run came upon a missing value."""
        reads = (node for node in self._results if isinstance(node, ast.Name | ast.Subscript))
        return any(map(self._is_missing, reads))

    def _eval(self, node: ast.AST) -> Any:
        # simpleeval's own searches every result for modules, which makes a loop quadratic.
        # Here no value can be called, and only those in `METHODS` have attributes.
        self._nodes_done += 1
        if not self._nodes_done % _NODES_PER_TIME_CHECK:
            self._check_time()
        kind = type(node)
        try:
            result = self.nodes[kind](node)
        except (TypeError, LookupError, ValueError) as error:
            if self._has_missing_operand(node):
                raise MissingFieldError from error
            raise
        if type(result) is set:
            result = SortedSet(result)
        is_slice = type(node) is ast.Subscript and type(node.slice) is ast.Slice
        if (kind in _MAKES_A_VALUE or is_slice) and type(result) not in _SCALARS:
            self._count_size(size_of(result))
        self._results[node] = result
        return result

    def _check_time(self) -> None:
        now = time.thread_time()
        self._deadline = self._deadline or now + MAX_SECONDS
        if now > self._deadline:
            raise LimitError(f"took more than {MAX_SECONDS} s")

    def _count_size(self, size: int) -> None:
        self._size += size
        check_size(self._size)

    def _has_missing_operand(self, node: ast.AST) -> bool:
        """Whether the node that has failed was given a missing field, alone or in a list."""
        if self._has_failed:
            return False  # the error is on its way up from a node within
        self._has_failed = True
        return any(map(self._is_missing, ast.iter_child_nodes(node)))

    def _is_missing(self, node: ast.AST) -> bool:
        result = self._results.get(node, node)
        match node:
            case ast.Name():
                is_field = any(result is value for value in self._fields.values())
                return is_field and result in (None, [], {})
            case ast.Subscript():
                return result is None
            case ast.BoolOp() | ast.IfExp() | ast.Call(func=ast.Name()) if result is not None:
                return False
            case ast.BinOp() | ast.Compare() | ast.Call(func=ast.Attribute()):
                return False
        return any(map(self._is_missing, ast.iter_child_nodes(node)))

    def _call(self, node: ast.Call) -> Any:
        arguments = []
        if isinstance(node.func, ast.Attribute):
            arguments.append(self._eval(node.func.value))
            function = _method_of(arguments[0], node.func.attr)
        else:
            assert isinstance(node.func, ast.Name)
            function = self.functions[node.func.id]
        arguments += map(self._eval, node.args)
        if not node.keywords:
            return function(*arguments)
        options = {str(option.arg): self._eval(option.value) for option in node.keywords}
        return function(*arguments, **options)

    def _key_function(self, node: ast.Lambda) -> Callable[[Any], Any]:
        def key(member: Any) -> Any:
            outer = self.names
            self.names = {**outer, node.args.args[0].arg: member}
            result = self._eval(node.body)
            self._count_size(size_of(result))
            self.names = outer
            return result

        return key

    def _formatted(self, node: ast.FormattedValue) -> str:
        value = self._eval(node.value)
        if value is None or not (node.format_spec or node.conversion in _CONVERSIONS):
            return str(FUNCTIONS["str"](value))
        if node.conversion in _CONVERSIONS:
            value = _CONVERSIONS[node.conversion](value)
        return format(value, self._eval(node.format_spec) if node.format_spec else "")

    def _members(self, node: _Comprehension) -> Iterator[Any]:
        """Yield what a comprehension makes. simpleeval's own stops at 10,000 members."""
        outer = self.names
        self.names = dict(outer)
        for _ in self._rounds(node.generators):
            if isinstance(node, ast.DictComp):
                member = self._eval(node.key), self._eval(node.value)
            else:
                member = self._eval(node.elt)
            self._count_size(MEMBER_SIZE + size_of(member))
            yield member
        self.names = outer

    def _rounds(self, loops: list[ast.comprehension]) -> Iterator[None]:
        """Set the loops' variables, and yield for each round that passes their conditions."""
        loop, *inner = loops
        for member in self._eval(loop.iter):
            self._assign(loop.target, member)
            if all(map(self._eval, loop.ifs)):
                yield from self._rounds(inner) if inner else (None,)

    def _assign(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.names[target.id] = value
            return
        assert isinstance(target, ast.Tuple)
        for part, member in zip(target.elts, value, strict=True):
            self._assign(part, member)


def _method_of(value: Any, name: str) -> Function:
    # Text from markup may be of a class derived from str.
    kind = str if isinstance(value, str) else type(value)
    if name not in METHODS.get(kind, ()):
        raise TypeError(f"{kind.__name__} has no method {name!r}")
    return METHODS[kind][name]
