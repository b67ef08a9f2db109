"""The kinds of value that a property takes: how each is checked, and how tokens go into it.

A task names them in its annotations, which drive both the reader and the JSON Schema.
"""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import PureWindowsPath
from typing import Annotated, Any

from scrapekit_suite.core.errors import suggest
from scrapekit_suite.core.flow import BLANK
from scrapekit_suite.languages.skrapr import escaping
from scrapekit_suite.languages.skrapr.errors import BadValueError
from scrapekit_suite.languages.skrapr.keys import Stroke, parse_keys
from scrapekit_suite.languages.skrapr.schedules import Schedule
from scrapekit_suite.languages.skrapr.templates import Filled
from scrapekit_suite.languages.skrapr.urls import compile_pattern

# The longest time that a browser's timers can hold.
MAX_MILLISECONDS = 2**31 - 1

_TYPE_NAMES = {
    str: "text",
    bool: "true or false",
    list: "a list",
    dict: "an object",
    type(None): "null",
}
_JQUERY_ONLY = re.compile(
    r":(?:(?:eq|gt|lt|contains)\(|(?:first|last|even|odd|visible|hidden|input|selected)(?![\w-]))"
)


@dataclass(frozen=True, eq=False)
class Kind:
    """How one kind of value is checked, described to editors, and filled with tokens."""

    # From the file's value to the task's. Raises `BadValueError`.
    convert: Callable[[Any], Any]
    schema: Mapping[str, Any] = field(default_factory=lambda: {"type": "string"})
    escape: Callable[[Filled], str] = escaping.unchanged
    # Whether a token's value cannot be wrong, so that a template can be checked with any.
    takes_any_text: bool = True
    # Whether blank text counts as not given.
    drops_blank: bool = False
    # A likely mistake in a converted value, as a message and a hint.
    doubt: Callable[[Any], tuple[str, str] | None] = lambda value: None


def wrong_type(value: Any, wanted: str, example: str) -> BadValueError:
    given = _TYPE_NAMES.get(type(value), "a number")
    return BadValueError(f"expected {wanted}, not {given}", f"write {example}")


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise wrong_type(value, "text", "it in quotes")
    return value


def _flag(value: Any) -> bool:
    if isinstance(value, str) and value.strip().lower() in ("true", "false"):
        return value.strip().lower() == "true"
    if not isinstance(value, bool):
        raise wrong_type(value, "true or false", "true or false")
    return value


def _number(value: Any, least: float, most: float, whole: bool) -> float:
    if isinstance(value, str) and re.fullmatch(r"\s*[-+]?[0-9]*\.?[0-9]+\s*", value):
        value = float(value)
    if type(value) not in (int, float):
        raise wrong_type(value, "a number", "digits only, such as 250")
    if value != value or abs(value) > 2**63 or (whole and value != int(value)):
        wanted = "a whole number" if whole else "a finite number"
        raise BadValueError(f"expected {wanted}", "write one such as 250")
    if not least <= value <= most:
        bound = f"{least:,} or more" if value < least else f"{most:,} or less"
        raise BadValueError(f"this number must be {bound}", "correct it, or leave it out")
    return int(value) if whole else float(value)


def number(least: float = -math.inf, most: float = math.inf, *, whole: bool = False) -> Kind:
    schema: dict[str, Any] = {"type": ["integer" if whole else "number", "string"]}
    schema |= {"minimum": least} if math.isfinite(least) else {}
    convert = partial(_number, least=least, most=most, whole=whole)
    return Kind(convert, schema, takes_any_text=False, drops_blank=True)


def choice(*words: str) -> Kind:
    spellings = {word.lower(): word for word in words}

    def convert(value: Any) -> str:
        word = spellings.get(_text(value).strip().lower())
        if word:
            return word
        wanted = f"one of {', '.join(words)}"
        raise BadValueError(f"expected {wanted}", suggest(value, words, f"write {wanted}"))

    pattern = "|".join(map(any_case, words))
    schema = {"anyOf": [{"enum": [*words]}, {"type": "string", "pattern": f"^({pattern})$|[{{]"}]}
    return Kind(convert, schema, takes_any_text=False, drops_blank=True)


def any_case(word: str) -> str:
    """Write a regex for a word in any letter case. JSON Schema has no flag for that."""
    return "".join(f"[{char.upper()}{char.lower()}]" if char.isalpha() else char for char in word)


def _keys(value: Any) -> tuple[Stroke, ...]:
    return parse_keys(_text(value))


def _jquery_only(selector: str) -> tuple[str, str] | None:
    found = _JQUERY_ONLY.search(re.sub(r"""\\.|"[^"]*"|'[^']*'""", "", selector))
    if found:
        hint = "a task's selector is plain CSS: try :nth-child(), :first-child or :has()"
        return f"{found[0].rstrip('(')} exists only in jQuery, so this task will fail", hint
    return None


def _other_scheme(url: str) -> tuple[str, str] | None:
    if re.match(r"(?i)\s*(?!https?:)[a-z][a-z0-9+.-]*:", url) and not url.startswith(BLANK):
        return "this URL cannot be loaded, so this task will fail", "start it with https://"
    if re.match(r"(?i)\s*www\.", url):
        return "this URL is read as relative to the page", "start it with https://"
    return None


def _leaves_folder(name: str) -> tuple[str, str] | None:
    path = PureWindowsPath(name)
    if path.root or path.parts[:1] == ("..",):
        hint = "write a relative name, and set SCRAPEKIT_OUTPUT_FOLDER"
        return "this name may lead out of the output folder, which fails the task", hint
    return None


TEXT = Kind(_text)
FLAG = Kind(_flag, {"type": ["boolean", "string"]}, takes_any_text=False, drops_blank=True)
JAVASCRIPT = Kind(_text, escape=escaping.javascript, drops_blank=True)
ASSERTION = Kind(lambda value: (_text(value),), escape=escaping.javascript, drops_blank=True)
KEYS = Kind(_keys, escape=escaping.typed)
# What a bare annotation means.
PLAIN = {str: TEXT, bool: FLAG, int: number(whole=True), float: number()}

Name = Annotated[str, Kind(_text, drops_blank=True)]
Url = Annotated[str, Kind(_text, drops_blank=True, doubt=_other_scheme)]
JavaScript = Annotated[str, JAVASCRIPT]
Selector = Annotated[
    str, Kind(_text, escape=escaping.selector, drops_blank=True, doubt=_jquery_only)
]
Css = Annotated[str, Kind(_text, escape=escaping.css)]
FileName = Annotated[
    str, Kind(_text, escape=escaping.file_name, drops_blank=True, doubt=_leaves_folder)
]
Keys = Annotated[tuple[Stroke, ...], KEYS]
Milliseconds = Annotated[float, number(0, MAX_MILLISECONDS)]
Count = Annotated[int, number(0, whole=True)]
Pattern = Annotated[re.Pattern[str], Kind(lambda value: compile_pattern(_text(value)))]
Cron = Annotated[Schedule, Kind(lambda value: Schedule.parse(_text(value)))]
