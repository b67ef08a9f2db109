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
        scrubber.add_request(f"{request['url']} {_sent(request)}")
        for side in (request, entry["response"]):
            scrubber.add_headers((at["name"], at["value"]) for at in side["headers"])


def cleaned(har: dict[str, Any], scrubber: Scrubber) -> bytes:
    """Only what a replay needs, in an order that the network has no say in."""
    answered = (at for at in har["log"]["entries"] if at["response"]["status"] > 0)
    entries = [_cleaned(at, scrubber) for at in answered if at["request"]["url"][:4] == "http"]
    entries.sort(key=lambda entry: entry["request"]["url"])
    log = {"version": "1.2", "creator": har["log"]["creator"], "entries": entries}
    data = f"{json.dumps({'log': log}, indent=1)}\n".encode()
    if len(data) > MAX_HAR_BYTES:
        limit = f"more than the {MAX_HAR_BYTES >> 20} MiB that a test may keep"
        raise SavedTestError(f"the browser loaded {limit}: list what is not needed in blockedUrls")
    return data


def _cleaned(entry: Entry, scrubber: Scrubber) -> Entry:
    request, response = entry["request"], entry["response"]
    asked = {"method": request["method"], "url": scrubber.scrub(request["url"]), "headers": []}
    # Without it any body matches, as one that has had its password taken out never would.
    if (sent := _sent(request)) and scrubber.scrub_page(sent) == sent:
        asked["postData"] = {"mimeType": request["postData"].get("mimeType", ""), "text": sent}
    content = _content(response["content"], scrubber)
    headers = [
        {"name": at["name"], "value": scrubber.scrub(at["value"])}
        for at in response["headers"]
        if at["name"].lower() not in _NOT_KEPT and not is_secret(at["name"], at["value"])
    ]
    kind = content["mimeType"].partition(";")[0]
    # Chromium hands a text over decoded, so it is now UTF-8 whatever it was.
    is_recoded = "encoding" not in response["content"] and not content["text"].isascii()
    if is_recoded or content["text"] == _PIXEL:
        headers = [at for at in headers if at["name"].lower() != "content-type"]
        headers.append({"name": "Content-Type", "value": kind + "; charset=utf-8" * is_recoded})
    return {
        "request": asked,
        "response": {"status": response["status"], "headers": headers, "content": content},
    }


def _sent(request: Entry) -> str:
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


class Answer(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


class Archive:
    """A request that was made several times gets its answers in turn, and then the last again."""

    def __init__(self, har: bytes) -> None:
        self._answers: dict[tuple[str, str], list[tuple[str, str, Answer]]] = {}
        self._asked: Counter[object] = Counter()
        try:
            for entry in json.loads(har)["log"]["entries"]:
                request, response = entry["request"], entry["response"]
                headers = [(at["name"], at["value"]) for at in response["headers"]]
                answer = Answer(response["status"], headers, _body(response["content"]))
                known = self._answers.setdefault((request["method"], _loose(request["url"])), [])
                known.append((request["url"], _sent(request), answer))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise SavedTestError(f"the HAR is damaged ({error!r}): record the page again") from None

    def answer(self, method: str, url: str, body: str) -> Answer | None:
        url = url.partition("#")[0]
        known = self._answers.get((method, _loose(url)), [])
        known = [at for at in known if at[0] == url] or known
        known = [at for at in known if at[1] == body] or [
            at for at in known if not at[1] or _loose(f"?{at[1]}") == _loose(f"?{body}")
        ]
        if not known:
            return None
        self._asked[method, url, body] += 1
        return known[min(self._asked[method, url, body], len(known)) - 1][2]

    def is_repeated(self, method: str, url: str) -> bool:
        return sum(at[0] == url for at in self._answers.get((method, _loose(url)), ())) > 1


def _loose(url: str) -> str:
    """Without the values that no replay can repeat: secrets, times and random numbers.

    >>> _loose("/list?page=2&_=1767225600000&password=abc")
    '/list?page=2&_&password'
    """

    def steady(found: re.Match[str]) -> str:
        return found[1] if is_secret(found[1], found[2]) or _CHANGING.search(found[2]) else found[0]

    return _PARAMETER.sub(steady, url.partition("#")[0])
