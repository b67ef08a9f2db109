"""Hides the tokens that only a page knows, such as the one that guards a form."""

import re

from scrapekit_suite.core.secrets.names import (
    ELEMENT_TEXT,
    ELEMENTS,
    IS,
    NAME,
    is_secret,
    looks_like_guard,
    looks_random,
    names_a_guard,
)
from scrapekit_suite.core.secrets.stand_ins import HIDDEN, stand_in

# Base64 has signs that JSON and markup escape.
_ESCAPE = r"\\/|\\u00(?:2[BbFf]|3[Dd])|&#(?:4[37]|61|x2[BbFf]|x3[Dd]);"
# It ends at `?`, or the value of an `href` would swallow the first parameter of its query.
_VALUE = rf"(?:Bearer )?(?P<value>(?:[^\s\"'`&<>;,#?\\{{}}]|{_ESCAPE})++)"
# A query or JSON that has been encoded to go into a URL, perhaps several times.
_PERCENT = "%(?:25){0,3}"
_IN_URL = (
    rf"(?i)(?:=|{_PERCENT}(?:3F|26|3B|22))(?P<name>[\w-]{{2,60}}+)"
    rf"(?:{_PERCENT}3D|{_PERCENT}22{_PERCENT}3A{_PERCENT}22)"
    rf"(?P<value>(?:[\w.~-]|{_PERCENT}(?:2B|2F|3D))++)"
)
_NAMED_VALUES = [
    re.compile(pattern)
    for pattern in (
        NAME + IS + _VALUE,
        rf"{NAME}\\u003[Dd]{_VALUE}",
        _IN_URL,
        *(element + ELEMENT_TEXT for element in ELEMENTS),
    )
]
_TAG = re.compile(r"<\w++\s[^<>]*+>")
_TAG_NAME = re.compile(r"""\s(?:name|id|key)\s*=\s*["']?([\w.:$\[\]-]++)""", re.IGNORECASE)
_TAG_VALUE = re.compile(rf"""\s(?:value|content)\s*=\s*["']?{_VALUE}""", re.IGNORECASE)
# `"nonces": {"edit": "...", "delete": "..."}`
_GROUP = re.compile(rf"""{NAME}(?:\\?["']|&quot;)?\s*[:=]\s*\{{[^{{}}]*+\}}""")
_MEMBER = re.compile(rf"""(?:\\?["']|&quot;|\w)\s*:\s*(?:\\?["']|&quot;){_VALUE}""")
_HIDDEN_INPUT = re.compile(r"""<input(?=[^<>]*\stype\s*=\s*["']?hidden)[^<>]*+>""", re.IGNORECASE)
_SCRIPT_NONCE = re.compile(
    rf"""<(?:script|style|link)\b[^<>]*?\snonce\s*=\s*["']?{_VALUE}""", re.IGNORECASE
)
_LONG_WORD = re.compile(r"[\w+/-]{8,}+=*")
_HEX = re.compile(r"[0-9a-f]+")
_URL = re.compile(r"(?:\w+:)?(?:\\?/){2}[\w-]+[.:]")


def without_tokens(text: str) -> str:
    stand_ins: dict[str, str] = {}
    guard_lengths: set[int] = set()
    # These open no session, and a replay runs no script whose nonce differs from its policy's.
    public = set(_SCRIPT_NONCE.findall(text))

    def hide(found: re.Match[str], name: str) -> str:
        value = found["value"]
        is_guard = names_a_guard(name) and looks_like_guard(value)
        is_token = is_guard or (looks_random(value) and is_secret(name))
        if not is_token or value in public or HIDDEN in value or _URL.match(value):
            return found[0]
        if is_guard:
            guard_lengths.add(len(value))
        word = stand_ins.setdefault(value, f"{stand_in('value', name)}-{len(stand_ins) + 1}")
        return found[0].removesuffix(value) + word

    def hide_in_tag(tag: re.Match[str]) -> str:
        name = next(filter(is_secret, _TAG_NAME.findall(tag[0])), None)
        return _TAG_VALUE.sub(lambda found: hide(found, name), tag[0]) if name else tag[0]

    def hide_if_token(found: re.Match[str]) -> str:
        return hide(found, found["name"]) if _is_token(found["name"]) else found[0]

    def hide_in_group(group: re.Match[str]) -> str:
        name = group["name"]
        if not names_a_guard(name):
            return group[0]
        return _MEMBER.sub(lambda found: hide(found, name), group[0])

    def hide_if_like_guards(found: re.Match[str]) -> str:
        is_alike = len(found["value"]) in guard_lengths and _HEX.fullmatch(found["value"])
        return hide(found, "nonce") if is_alike else found[0]

    def hide_in_input(tag: re.Match[str]) -> str:
        """A framework's own input, such as `_inline_edit`, may hold one under any name."""
        is_own = any(name.startswith("_") for name in _TAG_NAME.findall(tag[0]))
        return _TAG_VALUE.sub(hide_if_like_guards, tag[0]) if is_own else tag[0]

    text = _TAG.sub(hide_in_tag, text)
    for pattern in _NAMED_VALUES:
        text = pattern.sub(hide_if_token, text)
    text = _GROUP.sub(hide_in_group, text)
    if not stand_ins:
        return text
    text = _HIDDEN_INPUT.sub(hide_in_input, text)
    # A script may be handed the same token with no name beside it.
    return _LONG_WORD.sub(lambda found: stand_ins.get(found[0], found[0]), text)


def _is_token(name: str) -> bool:
    """On a page, `key` and `data-key` nearly always name a row."""
    return is_secret(name, "") or names_a_guard(name) or name.lower().endswith("signature")
