"""Crawls a site that is a function, in this process and with no network."""

import json
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from scrapekit_suite import Page, Visit
from scrapekit_suite.core.notes import Failed, Note
from scrapekit_suite.core.seen import request_key


def sent(visit):
    """The parameters of a request, from its query and its form."""
    return dict(parse_qsl(f"{urlsplit(visit.url).query}&{visit.body}", keep_blank_values=True))


def walk(definition, site):
    """`site` gives HTML or JSON values for a visit, alone or with headers."""
    done = SimpleNamespace(items=[], asked=[], errors=[])
    waiting, seen = list(definition.starts()), set()
    while waiting:
        visit = waiting.pop(0)
        key = request_key(visit.url, visit.method, visit.body, visit.lane)
        if visit.once and key in seen:
            continue
        seen.add(key)
        done.asked.append(visit)
        body = site(visit)
        body, headers = body if isinstance(body, tuple) else (body, {})
        headers = {name.encode(): value.encode() for name, value in headers.items()}
        text = body if isinstance(body, str) else json.dumps(body)
        for found in definition.read(Page(text, visit.url, headers, visit=visit)):
            if isinstance(found, Visit):
                # As a job would store it.
                waiting.append(Visit(*json.loads(json.dumps(found))))
            elif isinstance(found, Failed):
                done.errors.append(found.reason)
            elif not isinstance(found, Note):
                done.items.append(found)
    return done
