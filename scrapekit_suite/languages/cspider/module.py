"""A program written as a module. Loading one runs it."""

import ast
import sys
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import fields, replace
from difflib import get_close_matches
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any

from scrapekit_suite.core.errors import DefinitionError, Position, Problem, suggest
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.cspider.processing import place_of
from scrapekit_suite.languages.cspider.program import Program

is_loading: ContextVar[bool] = ContextVar("is_loading", default=False)

_OPTIONS = [option.name for option in fields(Program)]
_module_numbers = count(1)


def compile_definition(source: Source, args: Mapping[str, Any]) -> Definition:
    if args:
        raise DefinitionError(*(_unknown_argument(source, name) for name in args))
    tree = _parse(source)
    names, places = _run(tree, source), _places(tree, source)
    # A script that builds a CSpider, and runs it only as __main__, is a definition too.
    built = [value for value in names.values() if isinstance(value, Program)]
    if len(built) == 1:
        (program,) = built
    else:
        program = Program(**{option: names[option] for option in _OPTIONS if option in names})
    definition = program.compile(source.stem, lambda name: places.get(name) or source.position())
    return replace(definition, warnings=() if built else _misspelt(places))


def _unknown_argument(source: Source, name: str) -> Problem:
    hint = suggest(name, ["url", "url_file"], "set it in the program")
    return Problem(source.position(), f"a CSpider program has no argument {name!r}", hint)


def _parse(source: Source) -> ast.Module:
    try:
        return ast.parse(source.text, source.name)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise _load_error(error, source) from None


def _run(tree: ast.Module, source: Source) -> dict[str, Any]:
    module = ModuleType(f"cspider_program_{next(_module_numbers)}")
    module.__file__ = source.name
    sys.modules[module.__name__] = module  # dataclasses and pickle look for it there
    # As under `python program.py`, it can import the modules beside it.
    folder = str(Path(source.name).resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    token = is_loading.set(True)
    try:
        exec(compile(tree, source.name, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise _load_error(error, source) from error
    finally:
        is_loading.reset(token)
    return vars(module)


def _load_error(error: BaseException, source: Source) -> DefinitionError:
    if isinstance(error, SyntaxError) and error.filename == source.name:
        position = source.position(error.lineno or 1, error.offset or 1)
        return DefinitionError(Problem(position, f"not valid Python: {error.msg}", "correct it"))
    raised_at = place_of(error, source.position())
    message = f"loading the program raised {type(error).__name__}: {error}"
    hint = "its top level runs when it is loaded; do the work in process and save"
    return DefinitionError.at(source.position(raised_at.line, raised_at.column), message, hint)


def _places(tree: ast.Module, source: Source) -> dict[str, Position]:
    """Where each top-level name is last set."""
    places = {}
    for node in tree.body:
        match node:
            case (
                ast.FunctionDef(name=name)
                | ast.AsyncFunctionDef(name=name)
                | ast.Assign(targets=[ast.Name(id=name)])
                | ast.AnnAssign(target=ast.Name(id=name))
            ):
                places[name] = source.position(node.lineno)
    return places


def _misspelt(places: Mapping[str, Position]) -> tuple[Problem, ...]:
    """Warn of top-level names that are nearly those of options which are not set."""
    unset = [option for option in _OPTIONS if option not in places]
    warnings = []
    for name, position in places.items():
        close = get_close_matches(name.lower(), unset, n=1, cutoff=0.9)
        if close and name not in _OPTIONS:
            hint = f"did you mean {close[0]!r}?"
            warnings.append(Problem(position, f"{name!r} is not an option", hint))
    return tuple(warnings)
