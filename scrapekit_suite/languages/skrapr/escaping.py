"""Put a page's values into each kind of text so that they stay data."""

import re
from collections.abc import Iterator
from functools import lru_cache

from scrapekit_suite.languages.skrapr.keys import literally
from scrapekit_suite.languages.skrapr.templates import Filled

_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_NOT_ALPHANUMERIC = re.compile(r"[^A-Za-z0-9]+")
_CSS_SPECIAL = re.compile(r"[^-\w\x80-\U0010ffff]", re.ASCII)

# Stands for a value while the JavaScript around it is read.
_HOLE = "\0"
_CODE = re.compile(
    r"""(?P<comment> //[^\n\r]*+ | /\*.*?(?:\*/|\Z) )
    | (?P<string> '(?:[^'\\\n]|\\.)*+'? | "(?:[^"\\\n]|\\.)*+"? )
    | (?P<word> [\w$\0]++ ) | (?P<space> \s++ ) | \+\+ | -- | .""",
    re.VERBOSE | re.DOTALL,
)
_BACKTICKS = re.compile(r"(?P<string>.(?:[^`\\$]|\\.|\$(?!\{))*+(?:`|\$\{)?)", re.DOTALL)
_REGEX = re.compile(r"(?P<regex>/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\]?)*+/?)")
_BEFORE_A_VALUE = frozenset(
    "await case delete do else in instanceof new of return throw typeof void yield".split()
)


def unchanged(filled: Filled) -> str:
    return filled.join(filled.values)


def file_name(filled: Filled) -> str:
    return filled.join([re.sub(r"[/\\]", "_", value) for value in filled.values])


def typed(filled: Filled) -> str:
    return filled.join([literally(value) for value in filled.values])


def selector(filled: Filled) -> str:
    return unchanged(filled) if filled.is_one_token else css(filled)


def css(filled: Filled) -> str:
    written = ""
    for text, value in zip(filled.texts, filled.values, strict=False):
        written += text
        written += _css_value(value, written)
    return written + filled.texts[-1]


def _css_value(value: str, before: str) -> str:
    # A name cannot start with a bare digit, while :nth-child(2) and 2px need just that.
    starts_name = before.endswith(("#", ".")) or before.rstrip().endswith("=")
    if not starts_name and _NUMBER.fullmatch(value) and not re.match(r"[\w-]", before[-1:]):
        return value
    escaped = _CSS_SPECIAL.sub(lambda char: _css_char(char[0]), value)
    if starts_name and re.match(r"-?[0-9]|-\Z", value):
        return _css_char(value[0]) + escaped[1:]
    return escaped


def _css_char(char: str) -> str:
    return f"\\{ord(char):x} "


def javascript(filled: Filled) -> str:
    r"""Fill a script so that each value is a literal, or a part of one, wherever it stands.

    >>> print(javascript(Filled(("f('", "', ", ", ", ")"), ("O'Neil", "12", "a b"))))
    f('O\u0027Neil', 12, "a\u0020b")
    """
    contexts = zip(filled.values, _contexts(filled.texts), filled.texts[1:], strict=True)
    return filled.join([_js_value(*context) for context in contexts])


def _js_value(value: str, context: str, after: str) -> str:
    if context == "word" and _NUMBER.fullmatch(value):
        # Bare, these would not parse: 5--3, 12.toFixed().
        return f"({value})" if value[0] == "-" or re.match(r"\.[A-Za-z]", after) else value
    # With nothing but letters, digits and escapes, even a misjudged context admits no statement.
    escaped = _NOT_ALPHANUMERIC.sub(lambda run: _js_escapes(run[0]), value)
    if context == "regex":
        return escaped or "(?:)"
    return f'"{escaped}"' if context == "word" else escaped


def _js_escapes(text: str) -> str:
    return "\\u" + text.encode("utf-16-be", "surrogatepass").hex(" ", 2).replace(" ", "\\u")


@lru_cache(maxsize=1024)
def _contexts(texts: tuple[str, ...]) -> tuple[str, ...]:
    """For each value, what it stands in: a string, a regex, a comment, or a word of code."""
    code = _HOLE.join(text.replace(_HOLE, " ") for text in texts)
    return tuple(kind for kind, text in _lexemes(code) for _ in range(text.count(_HOLE)))


def _lexemes(code: str) -> Iterator[tuple[str, str]]:
    # For each open brace, whether it is the ${ of a backtick string.
    braces: list[bool] = []
    offset, after_value = 0, False
    while offset < len(code):
        char, pattern = code[offset], _CODE
        if char == "`" or (char == "}" and braces and braces.pop()):
            pattern = _BACKTICKS
        elif char == "/" and not after_value and not code.startswith(("//", "/*"), offset):
            pattern = _REGEX
        found = pattern.match(code, offset)
        assert found
        kind, text, offset = found.lastgroup or "mark", found[0], found.end()
        yield kind, text
        if text == "{" or (pattern is _BACKTICKS and text.endswith("${")):
            braces.append(text != "{")
            after_value = False
        elif kind == "mark":
            after_value = text in (")", "]", "++", "--")
        elif kind not in ("space", "comment"):
            after_value = text not in _BEFORE_A_VALUE
