"""Tells whether two runs are of the same crawl, for resuming and for comparing them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.secrets import Secrets, secrets_in
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.project.secret_arguments import secret_arguments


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
    told = first and [first.url, first.body]
    if told and starts.may_vary:
        # A list may be edited, so only the environment's part in it counts.
        told = definition.secrets.values_in(" ".join(told))
    start = [sorted(starts.hosts), told, args.get("url_file")]
    depth_limit = int(settings.get("DEPTH_LIMIT") or 0)
    return _digest([definition.name, _normalised(args), start, depth_limit])


def state_name_of(series: str, starts: Starts) -> str:
    """Name a crawl's state. Two definitions of one name may read different parts of a host."""
    first = None if starts.may_vary else next(starts.visits(), None)
    return _digest([series, first and [first.url, first.body]])


def secrets_of(definition: Definition, starts: Starts, args: Mapping[str, Any]) -> Secrets:
    """Add to a definition's own secrets those that its arguments and its first request hold."""
    first = next(starts.visits(), Visit(""))
    found = set(secrets_in("", [args, first.url, first.headers]))
    found.update(secret_arguments(definition, args).values())
    return definition.secrets.including(_numbered(found))


def given_secrets_of(definition: Definition, args: Mapping[str, Any]) -> Secrets:
    """Add only those of its arguments, whose names are the same in every process of a job."""
    found = {*secrets_in("", args), *secret_arguments(definition, args).values()}
    return definition.secrets.including(_numbered(found))


def _numbered(secrets: set[str]) -> dict[str, str]:
    return {str(number): secret for number, secret in enumerate(sorted(secrets))}


def _normalised(args: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in args.items() if name != "url_file" and value != []}
    if isinstance(given.get("url"), str):
        given["url"] = [given["url"]]
    return given


def _digest(parts: list[Any]) -> str:
    return digest(json.dumps(parts, default=str, sort_keys=True))
