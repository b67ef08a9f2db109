"""Parses an expression, and refuses at load time all that it may not use."""

import ast
import re
import warnings
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from scrapekit_suite.core.errors import DefinitionError, Position, suggest
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile.expressions.library import METHODS, OPERATORS
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.placeholders import PAGE_URL

MAX_LENGTH = 10_000
MAX_DEPTH = 100

_METHOD_NAMES = {name for methods in METHODS.values() for name in methods}
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# What needs no check but that of its parts.
_PLAIN = (
    *(ast.BoolOp, ast.BinOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Subscript, ast.Slice),
    *(ast.List, ast.Tuple, ast.Set, ast.Dict, ast.JoinedStr),
)
_F_STRING = "write an f-string, such as f'{price:.2f}'"
_HINTS = {
    "format": _F_STRING,
    "format_map": _F_STRING,
    "sort": "write sorted(...)",
    "reverse": "write reversed(...)",
    "append": "join lists with +",
    "extend": "join lists with +",
    "null": "write None",
    "value": "add a selector: 'xpath: .' reads the row itself, and \"json: '@'\" a JSON row",
}


class Parsed(NamedTuple):
    tree: ast.expr
    # The fields and arguments that it reads, and the functions that it calls.
    names: tuple[str, ...]
    functions: frozenset[str]


def parse(written: Scalar, place: Place, functions: Collection[str]) -> Parsed:
    """Return the checked tree of an expression, or raise `DefinitionError`."""
    if len(written.text) > MAX_LENGTH:
        message = f"an expression of more than {MAX_LENGTH:,} characters"
        raise DefinitionError.at(written.position, message, "split it among hidden fields")
    checker = _SyntaxChecker(written, place, functions)
    tree = checker.checked(_tree_of(written), frozenset(), 0)
    return Parsed(tree, tuple(checker.names), frozenset(checker.called))


def _tree_of(written: Scalar) -> ast.expr:
    text = written.text.strip()
    # A YAML block has several lines, and in double quotes YAML has made a line break of '\n'.
    for form in (f"({text}\n)", text.replace("\n", r"\n")) if "\n" in text else ():
        with suppress(SyntaxError):
            return _python_tree(form)
    try:
        return _python_tree(text)
    except SyntaxError as error:
        position = _position_of(written, (error.offset or len(text) + 1) - 1)
        raise DefinitionError.at(position, f"bad expression: {error.msg}", _hint(text)) from None


def _python_tree(text: str) -> ast.expr:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, mode="eval").body
    except (RecursionError, MemoryError):
        raise SyntaxError("it is nested too deeply") from None
    except ValueError as error:
        raise SyntaxError(str(error)) from None


def _hint(text: str) -> str:
    if "${" in text:
        return "write a name on its own, without ${ }"
    if re.search(r"&&|\|\||!(?!=)", text):
        return "write and, or, not"
    if re.search(r"^[^(]*[^=!<>(]=[^=]", text):
        return "compare with =="
    return "write one Python expression; inside {...}, put quotes around one that has a comma"


def _position_of(written: Scalar, offset: int) -> Position:
    """Return where a character of the expression is in the file, if it stands there unescaped."""
    position, text = written.position, written.text.strip()
    start = position.line_text.find(text[:offset] or text[:1], position.column - 1)
    return position if start < 0 else replace(position, column=start + offset + 1)


class _SyntaxChecker:
    """In each method, `local` holds the variables of the comprehensions around the node."""

    def __init__(self, written: Scalar, place: Place, functions: Collection[str]) -> None:
        self._written, self._place, self._functions = written, place, functions
        self.names: dict[str, None] = {}
        self.called: set[str] = set()

    def checked(self, node: ast.expr, local: frozenset[str], depth: int) -> ast.expr:
        """Return the node, or one in its place that the evaluator can run."""
        if depth > MAX_DEPTH:
            message = f"an expression that is nested more than {MAX_DEPTH} deep"
            raise self._error(node, message, "split it among hidden fields")
        match node:
            case ast.Constant(value=str() | int() | float() | None):
                pass
            case ast.Name(id=name):
                self._check_name(node, name, local)
            case ast.Attribute(value=ast.Name(id="page"), attr="url") if "page" not in local:
                self.names[PAGE_URL] = None
                return ast.Name(PAGE_URL)
            case ast.Attribute():
                self._check_attribute(node)
                raise self._error(node, f"{node.attr!r} is not called", "add () after it")
            case ast.Call():
                self._check_call(node, local, depth + 1)
            case ast.FormattedValue():
                self._check_format(node)
                node.value = self.checked(node.value, local, depth + 1)
            case ast.BinOp(op=ast.Mod(), left=ast.Constant(value=str())):
                raise self._error(node, "% does not format text here", _F_STRING)
            case ast.BinOp(op=operator) if type(operator) not in OPERATORS:
                raise self._error(node, "this operator is not available", "use * or //")
            case _ if isinstance(node, _COMPREHENSIONS):
                self._check_parts(node, self._check_loops(node.generators, local, depth), depth)
            case _ if isinstance(node, _PLAIN):
                self._check_parts(node, local, depth)
            case _:
                hint = "use operators, calls and comprehensions; a lambda may only follow key="
                raise self._error(node, "an expression cannot have this", hint)
        return node

    def _check_parts(self, node: ast.expr, local: frozenset[str], depth: int) -> None:
        def checked(part: object) -> object:
            return self.checked(part, local, depth + 1) if isinstance(part, ast.expr) else part

        for name, part in ast.iter_fields(node):
            setattr(node, name, list(map(checked, part)) if type(part) is list else checked(part))

    def _check_name(self, node: ast.expr, name: str, local: frozenset[str]) -> None:
        if name in local:
            return
        place = self._place
        if name not in place.names and (not place.any_name or name.startswith("__")):
            known = [*place.names, *local, "True", "False", "None"]
            hint = suggest(name, known, "declare it under 'args' or as a field above")
            raise self._error(node, f"unknown name {name!r}", _HINTS.get(name, hint))
        self.names[name] = None

    def _check_attribute(self, node: ast.Attribute) -> None:
        if node.attr not in _METHOD_NAMES:
            hint = suggest(node.attr, _METHOD_NAMES, f"for a member, write [{node.attr!r}]")
            end = (node.end_col_offset or 0) - len(node.attr.encode())
            name = ast.Name(node.attr, col_offset=end)
            raise self._error(name, f"unknown method {node.attr!r}", _HINTS.get(node.attr, hint))

    def _check_function(self, node: ast.expr) -> None:
        if not isinstance(node, ast.Name):
            hint = "call a function by its name; after key=, a lambda also works"
            raise self._error(node, "this is not a function", hint)
        if node.id not in self._functions:
            hint = suggest(node.id, self._functions, "add your own with SCRAPEKIT_FUNCTIONS")
            raise self._error(node, f"unknown function {node.id!r}", hint)
        self.called.add(node.id)

    def _check_call(self, node: ast.Call, local: frozenset[str], depth: int) -> None:
        if isinstance(node.func, ast.Attribute):
            node.func.value = self.checked(node.func.value, local, depth)
            self._check_attribute(node.func)
        else:
            self._check_function(node.func)
        node.args = [self.checked(argument, local, depth) for argument in node.args]
        takes_key = getattr(node.func, "id", "") in ("sorted", "min", "max")
        for option in node.keywords:
            if option.arg is None:
                raise self._error(option.value, "** is not available in a call", "name each one")
            if takes_key and option.arg == "key":
                option.value = self._checked_key(option.value, local, depth)
            else:
                option.value = self.checked(option.value, local, depth)

    def _checked_key(self, node: ast.expr, local: frozenset[str], depth: int) -> ast.Lambda:
        """Return a sort key as a lambda, so that each call of it counts towards the limits."""
        match node:
            case ast.Lambda(args=ast.arguments(args=[only], defaults=[])):
                variable, body = only.arg, node.body
            case ast.Attribute(value=ast.Name(id="str")):
                variable = "<member>"
                node.value = ast.Name(variable)
                body = ast.Call(node, [], [])
            case ast.Lambda():
                raise self._error(node, "a key takes one argument", "write lambda x: ...")
            case _:
                variable = "<member>"
                body = ast.Call(node, [ast.Name(variable)], [])
        arguments = ast.arguments([], [ast.arg(variable)], None, [], [], None, [])
        return ast.Lambda(arguments, self.checked(body, local | {variable}, depth))

    def _check_loops(
        self, loops: list[ast.comprehension], local: frozenset[str], depth: int
    ) -> frozenset[str]:
        """Check the `for` clauses of a comprehension, and return `local` with their variables."""
        for loop_depth, loop in enumerate(loops, depth + 1):
            loop.iter = self.checked(loop.iter, local, loop_depth)
            parts = [part for part in ast.walk(loop.target) if isinstance(part, ast.expr)]
            if loop.is_async or not all(isinstance(part, ast.Name | ast.Tuple) for part in parts):
                raise self._error(loop.target, "a loop takes plain names", "write 'for a, b in'")
            local |= {part.id for part in parts if isinstance(part, ast.Name)}
            loop.ifs = [self.checked(test, local, loop_depth) for test in loop.ifs]
        return local

    def _check_format(self, node: ast.FormattedValue) -> None:
        """Allow only a format that is written out, so that scraped text is never taken for one."""
        parts = node.format_spec.values if isinstance(node.format_spec, ast.JoinedStr) else []
        for part in parts:
            if not isinstance(part, ast.Constant) or re.search(r"\d{4}", str(part.value)):
                message = "a format must be written out, with a width below 1,000"
                raise self._error(node, message, _F_STRING)

    def _error(self, node: ast.expr, message: str, hint: str) -> DefinitionError:
        text = self._written.text.strip()
        # Python counts bytes.
        before = text.encode(errors="replace")[: getattr(node, "col_offset", 0)]
        offset = 0 if "\n" in text else len(before.decode(errors="ignore"))
        return DefinitionError.at(_position_of(self._written, offset), message, hint)
