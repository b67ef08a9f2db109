"""Tells whether two runs are of the same crawl, for resuming and for comparing them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.starts import Starts


def fingerprint_of(definition: Definition, texts: Sequence[str], args: Mapping[str, Any]) -> str:
    """Digest a definition's files and arguments, but not their paths, which may differ."""
    # A definition that was made in Python has no text.
    texts = texts or [visit.url for visit in definition.starts()]
    return _digest([definition.name, list(map(digest, texts)), _normalised(args)])


def series_of(
    definition: Definition, starts: Starts, args: Mapping[str, Any], settings: Mapping[str, Any]
) -> str:
    """Digest what stays the same when a definition is edited: its name, arguments and start."""
    # The files and arguments settle the start URLs, unless the environment has a part in them.
    first = next(starts.visits(), None) if definition.secrets else None
    start = [sorted(starts.hosts), first and [first.url, first.body], args.get("url_file")]
    depth_limit = int(settings.get("DEPTH_LIMIT") or 0)
    return _digest([definition.name, _normalised(args), start, depth_limit])


def _normalised(args: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in args.items() if name != "url_file" and value != []}
    if isinstance(given.get("url"), str):
        given["url"] = [given["url"]]
    return given


def _digest(parts: list[Any]) -> str:
    return digest(json.dumps(parts, default=str, sort_keys=True))
