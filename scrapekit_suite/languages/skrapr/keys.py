"""The key syntax of AutoHotkey's `Send`. No message quotes the input: it is often a password."""

import re
from dataclasses import dataclass

from scrapekit_suite.languages.skrapr.errors import BadValueError

MAX_REPEATS = 10_000

_MODIFIERS = {"+": "Shift", "^": "Control", "!": "Alt", "#": "Meta"}
_OWN_NAMES = "Enter Tab Space Backspace Delete Escape Insert Home End".split()
_NAMED = {
    **{name.lower(): name for name in (*_OWN_NAMES, *(f"F{n}" for n in range(1, 13)))},
    **{way.lower(): f"Arrow{way}" for way in ("Up", "Down", "Left", "Right")},
    "bs": "Backspace",
    "del": "Delete",
    "esc": "Escape",
    "pgup": "PageUp",
    "pgdn": "PageDown",
}
_STROKE = re.compile(
    r"(?P<signs>[+^!#]*+) (?: \{ (?P<name>.[^\s{}]*+) (?:\ ++(?P<times>[0-9]++))? \ *+\}"
    r"| (?P<char>.) | \Z)",
    re.VERBOSE | re.DOTALL,
)
_BRACE_HINT = "write {{} for a brace, and name keys as in {Enter}, {Tab} or {Left 3}"


@dataclass(frozen=True, slots=True, repr=False)
class Stroke:
    """One character, or a key under the name that browsers give it."""

    key: str
    modifiers: tuple[str, ...] = ()
    times: int = 1


def parse_keys(text: str) -> tuple[Stroke, ...]:
    """Read a task's input as key strokes, or raise `BadValueError`.

    >>> [(*stroke.modifiers, stroke.key) for stroke in parse_keys("^a{del}!")]
    [('Control', 'a'), ('Delete',), ('!',)]
    """
    strokes: list[Stroke] = []
    for found in _STROKE.finditer(text):
        name, char = found["name"], found["char"]
        where = f"at character {found.end('signs') + 1}"
        if char == "{":
            raise BadValueError(f"the brace {where} is not closed around a key", _BRACE_HINT)
        if not name and not char:
            strokes += map(Stroke, found["signs"])
            continue
        key = char or (name if len(name) == 1 else _NAMED.get(name.lower()))
        if not key:
            raise BadValueError(f"unknown key name {where}", _BRACE_HINT)
        times = found["times"] or "1"
        if len(times) > 9 or int(times) > MAX_REPEATS:
            message = f"the key {where} is repeated more than {MAX_REPEATS:,} times"
            raise BadValueError(message, "repeat it less often")
        modifiers = tuple(_MODIFIERS[sign] for sign in dict.fromkeys(found["signs"]))
        strokes.append(Stroke(key, modifiers, int(times)))
    return tuple(strokes)


def literally(text: str) -> str:
    """The input that types exactly this text.

    >>> literally("a+{b}")
    'a{+}{{}b{}}'
    """
    return re.sub(r"[+^!#{}]", r"{\g<0>}", text)
