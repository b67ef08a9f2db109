"""The ways in which a secret's characters may be escaped."""

import json
import re
from functools import cache
from urllib.parse import quote

# Masking anything shorter would garble a log, and hide nothing.
SHORTEST_MASKED = 3
# Anything shorter may well be a part of an ordinary word.
SHORTEST_UNIQUE = 8
# Of the Latin, Greek and Cyrillic scripts, which put spaces between words.
_LETTER = r"[A-Za-z\u00c0-\u052f]"
_AFTER_ESCAPE = r"(?<=%\w\w)|(?<=%25\w\w)|(?<=\\[nrt])|(?<=\\u\w{4})"


@cache
def spellings(char: str) -> list[str]:
    """List how a character may stand in a URL, a URL within one, markup, JSON or a traceback.

    Each place in the list is the same kind of spelling for every character. Job folders store
    these places, so add new spellings only at the end.
    """
    if char.isascii() and char.isalnum():
        return [char]
    from html.entities import codepoint2name

    code, utf8 = ord(char), char.encode(errors="replace")
    forms = [
        "".join(form % byte for byte in encoded)
        for encoded in (utf8, char.encode("cp1252", errors="xmlcharrefreplace"))
        for form in ("%%%02X", "%%%02x", "%%25%02X", "%%25%02x")
    ]
    forms += [char, json.dumps(char)[1:-1], repr(char)[1:-1], repr(utf8)[2:-1], f"\\{char}"]
    units = char.encode("utf-16-be", errors="replace").hex(" ", 2).split()
    forms += ["".join(f"\\u{case(unit)}" for unit in units) for case in (str.lower, str.upper)]
    numbered = (
        "&#%d;",
        "&#%03d;",
        "&#x%x;",
        "&#x%X;",
        "&#x%04x;",
        "&#x%04X;",
        r"\x%02x",
        r"\x%02X",
    )
    forms += [form % code for form in numbered]
    name = "apos" if char == "'" else codepoint2name.get(code)
    forms += [f"&{name};" if name else char, "+" if char == " " else forms[0]]
    in_json = json.dumps(char)[1:-1].replace("/", r"\/")
    # JSON within JSON or a traceback, JSON within a URL, and a form within a URL.
    forms += [json.dumps(in_json)[1:-1], repr(in_json)[1:-1], quote(in_json, safe="")]
    return [*forms, "%2B" if char == " " else forms[0]]


@cache
def _any_spelling(char: str) -> str:
    longest_first = sorted(dict.fromkeys(spellings(char)), key=len, reverse=True)
    return "|".join(map(re.escape, longest_first))


def pattern_with_groups(value: str) -> str:
    """Match every spelling of a value, with a group for each character."""
    return "".join(f"({_any_spelling(char)})" for char in value)


def pattern_for(secret: str) -> str:
    """Match every spelling, but not a short one such as `ada` inside a word. It has no groups."""
    spelt = "".join(f"(?:{_any_spelling(char)})" for char in secret)
    if len(secret) >= SHORTEST_UNIQUE or not secret.isalnum():
        return spelt
    neighbour = "[0-9]" if secret.isdecimal() else _LETTER
    return rf"(?:(?<!{neighbour})|{_AFTER_ESCAPE}){spelt}(?!{neighbour})"
