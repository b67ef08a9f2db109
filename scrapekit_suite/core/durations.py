"""Lengths of time as people write them."""

import re

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_UNITS = r"s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?|w(?:eeks?)?"
_DURATION = re.compile(rf"([0-9]{{1,9}}(?:\.[0-9]{{1,9}})?)\s*({_UNITS})")


def duration(text: str) -> float:
    """Return a length of time in seconds. Raise ValueError for a number with no unit, but 0.

    >>> duration("7d"), duration("1.5 Hours"), duration("0")
    (604800.0, 5400.0, 0.0)
    """
    word = text.strip().lower()
    if word == "0":
        return 0.0
    found = _DURATION.fullmatch(word)
    if not found:
        raise ValueError(f"{text!r} is not a length of time")
    return float(found[1]) * _SECONDS[found[2][0]]
