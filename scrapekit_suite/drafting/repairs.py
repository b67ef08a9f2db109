"""Writes sure hints into a crawl file's text, and leaves every other character as it was."""

import json
import re
from collections.abc import Sequence

from scrapekit_suite.drafting.hints import Hint

_QUOTED = re.compile(r""" "(?:[^"\\]|\\.)*" | '(?:[^']|'')*' """, re.VERBOSE)
_XPATH_KEY = re.compile(r"""xpath(?=["']?\s*:\s*$)""", re.IGNORECASE)


def repaired(text: str, hints: Sequence[Hint]) -> tuple[str, list[Hint]]:
    """The new text, and the hints that are in it.

    A selector that spans lines, or that has a YAML anchor, is left for the user to change.
    """
    bom = "\ufeff" * text.startswith("\ufeff")
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|\Z)", text.removeprefix(bom))
    applied: list[Hint] = []
    # From the end, so that an edit does not move the ones still to come.
    for hint in sorted(hints, key=_place, reverse=True):
        line, column = _place(hint)
        is_repeat = any(_place(earlier) == (line, column) for earlier in applied)
        if hint.selector and not is_repeat:
            changed = _replaced(lines[line - 1], column - 1, hint)
            if changed is not None:
                lines[line - 1] = changed
                applied.append(hint)
    return bom + "".join(lines), applied[::-1]


def _place(hint: Hint) -> tuple[int, int]:
    return hint.probe.position.line, hint.probe.position.column


def _replaced(line: str, start: int, hint: Hint) -> str | None:
    before, rest = line[:start], line[start:]
    quoted = _QUOTED.match(rest)
    old = quoted[0] if quoted else hint.probe.written
    if not rest.startswith(old):
        return None
    # The replacement is CSS. With the key on another line, it is not known what that says.
    if not hint.probe.is_css and not before.strip():
        return None
    new = json.dumps(hint.selector, ensure_ascii=False)
    return _XPATH_KEY.sub("css", before) + new + rest[len(old) :]
