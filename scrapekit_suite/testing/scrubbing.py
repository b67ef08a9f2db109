"""Puts stand-ins in the place of secrets, so that a recording can be shared and still replayed."""

import base64
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any
from urllib.parse import quote, unquote

from scrapekit_suite.core.secrets import SHORTEST_MASKED, SHORTEST_UNIQUE, pattern_for

HIDDEN = "hidden-"
STAND_IN = re.compile(rf"{HIDDEN}(?:env|arg|header|cookie|value)-[a-z0-9-]*[a-z0-9]")

_PASSWORDS = frozenset("pass passphrase passwd password pw pwd secret".split())
_TOKENS = frozenset(
    "accesstoken apikey auth authenticate authorization bearer cookie cookies credential "
    "credentials csrf csrfmiddlewaretoken csrftoken jsessionid jwt phpsessid sessid sessionid sid "
    "token wpnonce xsrf".split()
)
# These often name something harmless.
_MAYBE = frozenset("key session sig signature".split())
_PAGING = frozenset("continuation cursor next page pagination sort".split())
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")
_NAME = r"(?<![\w-])(?P<name>[\w-]{2,60}+)"
# Base64 has signs that JSON and markup escape.
_ESCAPE = r"\\/|\\u00(?:2[BbFf]|3[Dd])|&#(?:4[37]|61|x2[BbFf]|x3[Dd]);"
# It ends at `?`, or the value of an `href` would swallow the first parameter of its query.
_VALUE = rf"(?:Bearer )?(?P<value>(?:[^\s\"'`&<>;,#?\\{{}}]|{_ESCAPE})++)"
# In a query, a form, JSON or a script; and in a hidden input or a meta element.
_IS = r"""(?:=["']?|(?:\\?["']|&quot;)?\s*[:=]\s*(?:\\?["'`]|&quot;))"""
_NAMED = re.compile(_NAME + _IS + _VALUE)
_SENT = re.compile(rf"{_NAME}{_IS}(?P<value>[^\s\"'&<>;,#\\{{}}]++)")
_MEMBER = re.compile(rf'"{_NAME}"\s*:\s*("(?:[^"\\]|\\.)*+")')
_PART = re.compile(rf'name="{_NAME}"\r\n\r\n([^\r]+)')
_TAG = re.compile(r"<(?:input|meta)\s[^<>]*+>", re.IGNORECASE)
_TAG_NAME = re.compile(r"""\s(?:name|id)\s*=\s*["']?([\w.:$\[\]-]++)""", re.IGNORECASE)
_TAG_VALUE = re.compile(rf"""\s(?:value|content)\s*=\s*["']?{_VALUE}""", re.IGNORECASE)
_USER_INFO = re.compile(r"(?<=://)([^/@\s:]*):?([^/@\s]*)@")
_RUN = re.compile(r"[\w+/-]{12,}+=*")
_URL = re.compile(r"(?:\w+:)?(?:\\?/){2}[\w-]+[.:]")
_ORIGIN = re.compile(r"https?://[^/?#]+", re.IGNORECASE)


def is_secret(name: str, value: str | None = None) -> bool:
    """By its name and, for a name that may be harmless, by the look of its value.

    >>> [is_secret(name, "4f9a1c77e2b0") for name in ("apiKey", "author", "page_token")]
    [True, False, False]
    >>> is_secret("key", "colour"), is_secret("X-Api-Key")
    (False, True)
    """
    words = {word.lower() for word in _WORD.findall(name)}
    if {"access", "control"} <= words:  # a header that allows credentials holds none
        return False
    if words & _PASSWORDS or (words & _TOKENS and not words & _PAGING) or {"api", "key"} <= words:
        return True
    return bool(words & _MAYBE and not words & _PAGING) and (value is None or _looks_random(value))


def _looks_random(value: str) -> bool:
    return len(value) >= 12 and bool(re.search(r"\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z]{2}", value))


def stand_in(kind: str, name: str, value: str = "") -> str:
    """It fits wherever the value did, be that a port or the beginning of a URL.

    >>> stand_in("env", "SHOP_KEY"), stand_in("env", "SHOP", "http://localhost:8000/")
    ('hidden-env-shop-key', 'https://hidden-env-shop.invalid/')
    """
    word = f"{HIDDEN}{kind}-{re.sub('[^a-z0-9]+', '-', name.lower()).strip('-') or 'x'}"
    if value.isdecimal() and kind in ("env", "arg", "cookie"):
        return str(20_000 + zlib.crc32(name.encode()) % 40_000)
    if kind in ("env", "arg") and (origin := _ORIGIN.match(value)):
        path = "/path" if value[origin.end() :].strip("/") else ""
        return f"https://{word}.invalid{path}{'/' * value.endswith('/')}"
    return word


class Scrubber:
    """Learn every secret first, and then scrub."""

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}

    def add(self, kind: str, name: str, value: str) -> None:
        if len(value) < SHORTEST_MASKED or HIDDEN in value:
            return
        word = self._stand_ins.setdefault(value, stand_in(kind, name, value))
        if (real := _ORIGIN.match(value)) and (fake := _ORIGIN.match(word)):
            self._stand_ins.setdefault(real[0], fake[0])

    def add_headers(self, headers: Iterable[tuple[str, str]]) -> None:
        for name, value in headers:
            if name.lower() == "cookie":
                self.add_cookies(value.split(";"))
            elif name.lower() == "set-cookie":
                self.add_cookies(value.split("\n"))
            elif is_secret(name, value) and not name.lower().endswith("authenticate"):
                # Without its scheme, which a page may well leave out.
                token = value.split(" ", 1)[-1].strip()
                self.add("header", name, token)
                if value.lower().startswith("basic "):
                    with suppress(ValueError):
                        password = base64.b64decode(token).decode().partition(":")[2]
                        self.add("value", "password", password)

    def add_cookies(self, cookies: Iterable[str]) -> None:
        """A page may echo a session, but `EUR` on it is not the cookie of that value."""
        for cookie in cookies:
            name, _, value = cookie.partition(";")[0].strip().partition("=")
            value = value.strip('"')
            is_long = len(value) >= SHORTEST_UNIQUE and not (value.isalpha() and len(value) < 16)
            if unquote(value).startswith(("/", "http://", "https://")) and not is_secret(name):
                continue  # the page to come back to
            if is_long or (is_secret(name) and len(value) > 5):
                self.add("cookie", name, value)
                self.add("cookie", name, unquote(value))

    def add_request(self, text: str) -> None:
        """A URL, or a form or JSON that is sent."""
        for user, password in _USER_INFO.findall(text):
            self.add("value", "password", unquote(password or user))
        for name, value in named_secrets(text):
            for reading in (unquote(value), unquote(value.replace("+", " ")), value):
                self.add("value", name, reading)

    def scrub(self, data: Any) -> Any:
        """Every spelling of what has been learnt, in texts at any depth."""
        if isinstance(data, str):
            for pattern, word in self._patterns:
                data = pattern.sub(partial(_unless_hidden, word), data)
            return data
        if isinstance(data, Mapping):
            return {key: self.scrub(value) for key, value in data.items()}
        return list(map(self.scrub, data)) if isinstance(data, list | tuple) else data

    def scrub_page(self, text: str) -> str:
        """Also the tokens that only the page knows, such as the one that guards a form."""
        words: dict[str, str] = {}

        def hide(found: re.Match[str], name: str) -> str:
            value = found["value"]
            if (
                not (_looks_random(value) and is_secret(name))
                or HIDDEN in value
                or _URL.match(value)
            ):
                return found[0]
            word = words.setdefault(value, f"{stand_in('value', name)}-{len(words) + 1}")
            return found[0].removesuffix(value) + word

        def in_tag(tag: re.Match[str]) -> str:
            name = next(filter(is_secret, _TAG_NAME.findall(tag[0])), None)
            return _TAG_VALUE.sub(lambda at: hide(at, name), tag[0]) if name else tag[0]

        text = _TAG.sub(in_tag, self.scrub(text))
        text = _NAMED.sub(lambda at: hide(at, at["name"]) if _is_token(at["name"]) else at[0], text)
        # A script may be handed the same token with no name beside it.
        return _RUN.sub(lambda at: words.get(at[0], at[0]), text) if words else text

    def reveal(self, text: str, *, in_url: bool = False) -> str:
        """Put back those of the secrets that have been learnt."""
        real = {word: value for value, word in reversed(self._stand_ins.items())}
        if not real:
            return text

        def value_of(found: re.Match[str]) -> str:
            is_quoted = in_url and found.start() > 0
            return quote(real[found[0]], safe="") if is_quoted else real[found[0]]

        return re.sub("|".join(map(re.escape, sorted(real, key=len, reverse=True))), value_of, text)

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], str]]:
        patterns = []
        for value in sorted(self._stand_ins, key=len, reverse=True):
            spelt = pattern_for(value)
            if len(value) >= SHORTEST_UNIQUE:
                spelt += "|" + re.escape(base64.b64encode(value.encode(errors="replace")).decode())
            if any(value in word for word in self._stand_ins.values()):
                spelt = rf"({STAND_IN.pattern})|{spelt}"
            patterns.append((re.compile(spelt), self._stand_ins[value]))
        return patterns


def _unless_hidden(word: str, found: re.Match[str]) -> str:
    """A secret such as `shop` may also be a part of another's stand-in."""
    return found[0] if found.lastindex else word


def _is_token(name: str) -> bool:
    """On a page, `key` and `data-key` nearly always name a row."""
    return is_secret(name, "") or name.lower().endswith("signature")


def named_secrets(text: str) -> Iterator[tuple[str, str]]:
    """The names and values in a URL, a form or JSON that say they are secret."""
    pairs = [(found["name"], found["value"]) for found in _SENT.finditer(text)]
    pairs += _PART.findall(text)
    for name, quoted in _MEMBER.findall(text):
        with suppress(ValueError):
            pairs.insert(0, (name, json.loads(quoted)))
    return (pair for pair in pairs if is_secret(*pair) and "${" not in pair[1])


def scrub_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """Those of a request. A secret one keeps nothing but its form, or is left out.

    >>> scrub_headers({"Authorization": "Bearer abc123", "Cookie": "a=1", "Accept": "*/*"})
    {'Authorization': 'Bearer hidden-header-authorization', 'Accept': '*/*'}
    """
    scrubber, kept = Scrubber(), {}
    scrubber.add_headers(headers.items())
    for name, value in headers.items():
        parts = scrubber.scrub(value).split(";")
        if is_secret(name, value):
            parts = list(filter(STAND_IN.search, parts))
        if parts:
            kept[name] = ";".join(parts)
    return kept


def scrub_request(text: str) -> str:
    """For a request that a definition spells out, secrets and all.

    >>> scrub_request("https://example.com/?api_key=abc123&q=key")
    'https://example.com/?api_key=hidden-value-api-key&q=key'
    """
    scrubber = Scrubber()
    scrubber.add_request(text)
    return str(scrubber.scrub(text))
