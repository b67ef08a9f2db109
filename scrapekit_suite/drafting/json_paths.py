"""Walks JSON, and writes the way to a value as JMESPath."""

import json
import re
from collections.abc import Iterator
from typing import Any

_DEEPEST_LIST, _DEEPEST_FIELD = 8, 3
# Keys, and positions in arrays.
JsonPath = tuple[str | int, ...]
# The position that stands for every value of an object.
_EVERY_VALUE = -2


def arrays(data: Any, path: JsonPath) -> Iterator[tuple[JsonPath, list[Any]]]:
    if isinstance(data, list) and data and all(isinstance(row, dict) for row in data):
        yield path, data
        if len(data) == 1 and len(path) < _DEEPEST_LIST:
            yield from arrays(data[0], (*path, 0))
    elif _is_keyed_by_ids(data):
        yield (*path, _EVERY_VALUE), list(data.values())
    elif isinstance(data, dict) and len(path) < _DEEPEST_LIST:
        for key, value in data.items():
            yield from arrays(value, (*path, key))


def _is_keyed_by_ids(data: Any) -> bool:
    """Whether an object serves as a list: its keys have digits, and its values are alike."""
    if not isinstance(data, dict) or len(data) < 2:
        return False
    if not all(re.search(r"\d", key) and isinstance(row, dict) for key, row in data.items()):
        return False
    return bool(set.intersection(*map(set, data.values())))


def leaves_of(data: Any, path: JsonPath) -> Iterator[tuple[JsonPath, Any]]:
    """Each plain value, or array of plain values, in the first levels of an object."""
    if isinstance(data, dict):
        for key, value in data.items() if len(path) < _DEEPEST_FIELD else ():
            yield from leaves_of(value, (*path, key))
    elif isinstance(data, list) and data and isinstance(data[0], dict):
        # A product's `offers` is often an array of one.
        if path[-1:] == ("offers",):
            yield from leaves_of(data[0], (*path, 0))
        elif path and "name" in data[0]:
            yield (*path, -1, "name"), [row.get("name") for row in data if isinstance(row, dict)]
    elif path and data != []:
        yield path, data


def jmespath(path: JsonPath) -> str:
    """A position of -1 stands for every element."""
    steps = []
    for step in path:
        if step == _EVERY_VALUE:
            steps.append(".*")
        elif isinstance(step, int):
            steps.append("[*]" if step < 0 else f"[{step}]")
        else:
            is_bare = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", step)
            steps.append("." + (step if is_bare else json.dumps(step, ensure_ascii=False)))
    return "".join(steps).removeprefix(".")
