"""A browser's traffic: made fit to keep, and looked up again."""

import base64
import json
import re
from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

from scrapekit_suite.core.secrets import is_secret
from scrapekit_suite.core.secrets.scrubbing import Scrubber
from scrapekit_suite.testing.errors import SavedTestError

MAX_HAR_BYTES = 20 * 2**20

Entry = dict[str, Any]
# An image must still load, but no definition reads it.
_PIXEL = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
_UNREAD = re.compile(r"(?:audio|font|video)/|application/(?:x-)?font")
# They describe bytes that are not kept, or would differ at every recording.
_NOT_KEPT = frozenset("content-encoding content-length date transfer-encoding".split())
_PARAMETER = re.compile(r"(?<=[?&;])([^=&;]*)=([^&;]*)")
_CHANGING = re.compile(r"hidden-|\d{9}")


def learn(scrubber: Scrubber, har: dict[str, Any]) -> None:
    for entry in har["log"]["entries"]:
        request = entry["request"]
        scrubber.add_request(f"{request['url']} {_request_body(request)}")
        for side in (request, entry["response"]):
            scrubber.add_headers((header["name"], header["value"]) for header in side["headers"])


def cleaned(har: dict[str, Any], scrubber: Scrubber) -> bytes:
    """Keep only what a replay needs, in an order that the network has no say in."""
    completed = (entry for entry in har["log"]["entries"] if entry["response"]["status"] > 0)
    entries = [
        _cleaned(entry, scrubber) for entry in completed if entry["request"]["url"][:4] == "http"
    ]
    entries.sort(key=lambda entry: entry["request"]["url"])
    log = {"version": "1.2", "creator": har["log"]["creator"], "entries": entries}
    data = f"{json.dumps({'log': log}, indent=1)}\n".encode()
    if len(data) > MAX_HAR_BYTES:
        limit = f"more than the {MAX_HAR_BYTES >> 20} MiB that a test may keep"
        raise SavedTestError(f"the browser loaded {limit}: list what is not needed in blockedUrls")
    return data


def _cleaned(entry: Entry, scrubber: Scrubber) -> Entry:
    request, response = entry["request"], entry["response"]
    kept_request = {
        "method": request["method"],
        "url": scrubber.scrub(request["url"]),
        "headers": [],
    }
    # Without it any body matches, as one that has had its password taken out never would.
    sent = _request_body(request)
    if sent and scrubber.scrub_page(sent) == sent:
        kept_request["postData"] = {
            "mimeType": request["postData"].get("mimeType", ""),
            "text": sent,
        }
    content = _content(response["content"], scrubber)
    headers = [
        {"name": header["name"], "value": scrubber.scrub(header["value"])}
        for header in response["headers"]
        if header["name"].lower() not in _NOT_KEPT
        and not is_secret(header["name"], header["value"])
    ]
    kind = content["mimeType"].partition(";")[0]
    # Chromium hands a text over decoded, so it is now UTF-8 whatever it was.
    is_recoded = "encoding" not in response["content"] and not content["text"].isascii()
    if is_recoded or content["text"] == _PIXEL:
        headers = [header for header in headers if header["name"].lower() != "content-type"]
        headers.append({"name": "Content-Type", "value": kind + "; charset=utf-8" * is_recoded})
    return {
        "request": kept_request,
        "response": {"status": response["status"], "headers": headers, "content": content},
    }


def _request_body(request: Entry) -> str:
    return str(request.get("postData", {}).get("text", ""))


def _content(content: Entry, scrubber: Scrubber) -> Entry:
    kind = content.get("mimeType", "")
    if kind.startswith("image/") and "svg" not in kind:
        return {"mimeType": "image/gif", "encoding": "base64", "text": _PIXEL}
    body = b"" if _UNREAD.match(kind) else _body(content)
    with suppress(UnicodeDecodeError):
        return {"mimeType": kind, "text": scrubber.scrub_page(body.decode())}
    body = scrubber.scrub_page(body.decode("latin-1")).encode("latin-1")
    return {"mimeType": kind, "encoding": "base64", "text": base64.b64encode(body).decode()}


def _body(content: Entry) -> bytes:
    text: str = content.get("text", "")
    is_coded = content.get("encoding") == "base64"
    return base64.b64decode(text) if is_coded else text.encode(errors="replace")


class RecordedResponse(NamedTuple):
    request_url: str
    request_body: str
    status: int
    headers: list[tuple[str, str]]
    body: bytes


class Archive:
    """Looks responses up in a HAR. A repeated request gets its own in turn, and then the last."""

    def __init__(self, har: bytes) -> None:
        self._responses: dict[tuple[str, str], list[RecordedResponse]] = {}
        self._times_requested: Counter[object] = Counter()
        try:
            for entry in json.loads(har)["log"]["entries"]:
                self._add(entry["request"], entry["response"])
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"the HAR is damaged ({error!r})"
            raise SavedTestError(f"{cause}: record the page again") from None

    def response_to(self, method: str, url: str, body: str) -> RecordedResponse | None:
        url = url.partition("#")[0]
        similar = self._responses.get((method, _loose(url)), [])
        for_url = [response for response in similar if response.request_url == url] or similar
        fitting = [response for response in for_url if response.request_body == body]
        fitting = fitting or [response for response in for_url if _may_fit(response, body)]
        if not fitting:
            return None
        self._times_requested[method, url, body] += 1
        return fitting[min(self._times_requested[method, url, body], len(fitting)) - 1]

    def is_repeated(self, method: str, url: str) -> bool:
        similar = self._responses.get((method, _loose(url)), ())
        return sum(response.request_url == url for response in similar) > 1

    def _add(self, request: Entry, response: Entry) -> None:
        url, body = request["url"], _body(response["content"])
        headers = [(header["name"], header["value"]) for header in response["headers"]]
        recorded = RecordedResponse(url, _request_body(request), response["status"], headers, body)
        self._responses.setdefault((request["method"], _loose(url)), []).append(recorded)


def _may_fit(response: RecordedResponse, body: str) -> bool:
    return not response.request_body or _loose(f"?{response.request_body}") == _loose(f"?{body}")


def _loose(url: str) -> str:
    """Drop the values that no replay can repeat: secrets, times and random numbers.

    >>> _loose("/list?page=2&_=1767225600000&password=abc")
    '/list?page=2&_&password'
    """

    def steady(found: re.Match[str]) -> str:
        return found[1] if is_secret(found[1], found[2]) or _CHANGING.search(found[2]) else found[0]

    return _PARAMETER.sub(steady, url.partition("#")[0])
