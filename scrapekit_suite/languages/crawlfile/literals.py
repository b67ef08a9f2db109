"""Reads a JavaScript literal as JSON. No code is run: what would need running is null."""

import json
import re
from math import isfinite
from typing import Any

STRING = r""" "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | `(?:[^`\\]|\\.)*+` """
COMMENT = r""" (?<!:)//[^\n]* | /\*.*?(?:\*/|\Z) """
# It is one only where a value may stand; elsewhere `/` divides.
REGEX = r""" /(?![*/]) (?: [^/\\\[\n] | \\. | \[(?:[^\]\\\n]|\\.){0,200}+\] ){1,1000}+ / """

_FLAGS = re.VERBOSE | re.DOTALL
_TOKEN = re.compile(
    rf"""(?: \s | //[^\n]* | {COMMENT} )*+
    (?: (?P<string> {STRING} )
      | (?P<number> (?: 0[xX][0-9a-fA-F]+ | (?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)? ) (?![\w$]) )
      | (?P<word> [\w$]+ )
      | (?P<sign> \.\.\. | . )
      | (?P<end> \Z )
    )""",
    _FLAGS,
)
_REGEX = re.compile(REGEX, _FLAGS)
_ESCAPE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.S
)
_ESCAPES = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | {"\n": "", "\r\n": ""}
_WORDS = {"true": True, "false": False, **dict.fromkeys(("null", "undefined", "NaN", "Infinity"))}
_ENDS_VALUE = (",", "}", "]")
_CODE = object()


def _float(text: str) -> float | None:
    """No JSON output could hold NaN or infinity."""
    number = float(text)
    return number if isfinite(number) else None


# Sites leave line breaks in their strings, which `strict` would refuse.
DECODER = json.JSONDecoder(strict=False, parse_constant=_float, parse_float=_float)


def read_literal(text: str, start: int, *, allow_code: bool = True) -> tuple[Any, int]:
    """The object or array that opens at `start`, and where it ends. Raises ValueError.

    >>> read_literal("x = {a: 'b', n: .5, ok: !0, when: now(), list: [1,],};", 4)
    ({'a': 'b', 'n': 0.5, 'ok': True, 'when': None, 'list': [1]}, 53)
    """
    parser = _LiteralParser(text, start, allow_code)
    try:
        return parser.literal(), parser.last_end
    except RecursionError:
        raise ValueError("nested too deeply") from None


def string_value(written: str) -> str:
    """The text of a string in any of JavaScript's quotes."""
    if "\\" not in written:
        return written[1:-1]
    text = _ESCAPE.sub(_unescaped, written[1:-1])
    # Two escapes may be the halves of one character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2] or escape[3]
    return chr(min(int(code, 16), 0x10FFFF)) if code else _ESCAPES.get(escape[4], escape[4])


class _LiteralParser:
    def __init__(self, text: str, start: int, allow_code: bool) -> None:
        self._text, self._allow_code = text, allow_code
        self._kind = self._token = ""
        self._end = self.last_end = start
        self._take()

    def _take(self) -> str:
        """Return the current token, and move on to the next."""
        taken, self.last_end = self._token, self._end
        found = _TOKEN.match(self._text, self._end)
        assert found
        self._kind = found.lastgroup or "end"
        self._token, self._end = found[self._kind], found.end()
        return taken

    def literal(self) -> Any:
        """The literal at the current token, or `_CODE` if something else is there."""
        kind, token = self._kind, self._token
        if token in ("{", "["):
            return self._object() if token == "{" else self._array()
        if kind == "string" and not (token[0] == "`" and "${" in token):
            return string_value(self._take())
        if kind == "number":
            return _number(self._take())
        if kind == "word" and token in _WORDS:
            return _WORDS[self._take()]
        if token in ("-", "+", "!"):
            self._take()
            operand = self.literal()
            if type(operand) in (int, float):
                return {"-": -operand, "+": operand, "!": not operand}[token]
        elif self._text.startswith("JSON.parse(", self._end - len(token)):
            return self._parsed_string()
        return _CODE

    def _parsed_string(self) -> Any:
        for _ in ("JSON", ".", "parse", "("):
            self._take()
        text = self.literal()
        if isinstance(text, str) and self._token == ")":
            self._take()
            return DECODER.decode(text)
        self._skip_code(depth=1)
        return _CODE

    def _value(self) -> Any:
        value = self.literal()
        if value is not _CODE and self._token in _ENDS_VALUE:
            return value
        self._skip_code(after_value=value is not _CODE)
        return None

    def _object(self) -> dict[str, Any]:
        members = {}
        self._take()
        while self._token != "}":
            if self._kind in ("string", "word", "number"):
                name = string_value(self._take()) if self._kind == "string" else self._take()
                if self._token == ":":
                    self._take()
                    members[name] = self._value()
                else:  # a method, or the name of a variable
                    self._skip_code()
            else:  # `...other`, or a computed name
                self._skip_code(colons=1)
            self._take_comma("}")
        self._take()
        return members

    def _array(self) -> list[Any]:
        elements = []
        self._take()
        while self._token != "]":
            elements.append(self._value())
            self._take_comma("]")
        self._take()
        return elements

    def _take_comma(self, closing: str) -> None:
        if self._token == ",":
            self._take()
        elif self._token != closing:
            raise ValueError("brackets that do not match")

    def _skip_code(self, *, depth: int = 0, colons: int = 0, after_value: bool = False) -> None:
        """Pass over an expression. What cannot be one, as after a lost comma, is an error."""
        after_word = False
        while self._allow_code and (depth or self._token not in _ENDS_VALUE):
            kind, token = self._kind, self._token
            if depth == 0:
                colons += (token == "?") - (token == ":")
                is_operand = kind != "sign" and token not in ("in", "instanceof")
                if token in (";", ")") or colons < 0 or (after_value and is_operand):
                    break
            if kind == "end" or token in ('"', "'", "`"):
                break
            if token == "/" and not (after_value or after_word):
                regex = _REGEX.match(self._text, self._end - 1)
                self._end = regex.end() if regex else self._end
            depth += (token in ("{", "[", "(")) - (token in ("}", "]", ")"))
            after_value = kind in ("string", "number")
            after_word = (kind == "word" and token != "return") or token in (")", "]")
            self._take()
        if not self._allow_code or depth or self._token not in _ENDS_VALUE:
            raise ValueError("neither JSON nor JavaScript")


def _number(written: str) -> Any:
    if written[:2].lower() == "0x":
        return int(written, 16)
    if re.fullmatch(r"0\d+", written):  # octal in some scripts, and an error in others
        return None
    digits = written.replace("_", "")
    return int(digits) if digits.isdecimal() else _float(digits)
