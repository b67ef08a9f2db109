"""A request as JSON values, with only what differs from a plain one."""

from typing import Any

from scrapy import Request, Spider

from scrapekit_suite._scrapy import header_lists
from scrapekit_suite.convert import VISIT
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.storage.codec import Codec

# Meta that ties a request, and its retries and redirects, to its task.
LEASE = "scrapekit_lease"

_PLAIN: dict[str, Any] = {"method": "GET", "priority": 0, "dont_filter": False, "encoding": "utf-8"}
_EMPTY = ("cookies", "flags", "cb_kwargs")
_NOT_KEPT = (LEASE, "skip_dupefilter_once")
_USUAL_ERRBACK = "on_failure"


def stored(request: Request, spider: Spider, codec: Codec) -> dict[str, Any]:
    """Return a request's fields. Raise ValueError if another process could not make it again."""
    fields: dict[str, Any] = {"url": request.url}
    for name in (*_PLAIN, *_EMPTY):
        value = getattr(request, name)
        if value != _PLAIN[name] if name in _PLAIN else value:
            fields[name] = value
    if request.body:
        fields["body"] = request.body.decode(errors="surrogateescape")
    if request.headers:
        fields["headers"] = {
            name.decode(): [value.decode(errors="surrogateescape") for value in values]
            for name, values in header_lists(request.headers).items()
        }
    for role in ("callback", "errback"):
        method = getattr(request, role)
        if method is not None:
            name = getattr(method, "__name__", "")
            if getattr(spider, name, None) != method:
                raise ValueError(f"a job can keep only a {role} that is a method of the spider")
            if name != _USUAL_ERRBACK:
                fields[role] = name
    meta = {name: value for name, value in request.meta.items() if name not in _NOT_KEPT}
    if VISIT in meta:
        usual = {"url": request.url, **Visit._field_defaults}
        visit = {name: value for name, value in meta[VISIT].items() if value != usual[name]}
        if "values" in visit:
            visit["values"] = codec.verbatim(visit["values"])
        meta[VISIT] = visit
    fields["meta"] = meta
    return fields


def restored(fields: dict[str, Any], spider: Spider) -> Request:
    """Make the request again, with an errback, since nothing else tells of a failed download."""
    meta, headers = fields["meta"], fields.get("headers", {})
    if VISIT in meta:
        meta[VISIT].setdefault("url", fields["url"])
    return Request(
        fields["url"],
        callback=getattr(spider, fields["callback"]) if "callback" in fields else None,
        errback=getattr(spider, fields.get("errback", _USUAL_ERRBACK)),
        body=_bytes(fields.get("body", "")),
        headers={name: list(map(_bytes, values)) for name, values in headers.items()},
        meta=meta,
        **{name: fields[name] for name in (*_PLAIN, *_EMPTY) if name in fields},
    )


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
