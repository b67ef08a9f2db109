"""Puts stand-ins in the place of secrets, so that a recording can be shared and still replayed."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from html import unescape
from typing import Any
from urllib.parse import quote, unquote

from scrapekit_suite.core.login import TOKEN_MARK
from scrapekit_suite.core.secrets.logins import logins_in
from scrapekit_suite.core.secrets.names import is_secret, named_secrets, secret_cookies
from scrapekit_suite.core.secrets.page_tokens import without_tokens
from scrapekit_suite.core.secrets.parts import base64_forms, parts_of, variants_of
from scrapekit_suite.core.secrets.spellings import SHORTEST_MASKED, pattern_for
from scrapekit_suite.core.secrets.stand_ins import HIDDEN, ORIGIN, STAND_IN, stand_in

# A page would repeat a shorter one by chance.
_SHORTEST_COOKIE = 6


class Scrubber:
    """Learns the secrets of a recording, and then replaces them. Add all before the first scrub."""

    def __init__(self) -> None:
        self._added: dict[str, str] = {}
        # Parts and other forms of those. One that is also added keeps its own stand-in.
        self._derived: dict[str, str] = {}

    def add(self, kind: str, name: str, value: str) -> None:
        if len(value) < SHORTEST_MASKED or HIDDEN in value:
            return
        word = self._added.setdefault(value, stand_in(kind, name, value))
        variants = [value, *variants_of(value).values()]
        public_origin = ORIGIN.match(word)
        for variant in variants:
            if len(variant) >= SHORTEST_MASKED:
                self._derived.setdefault(variant, word)
        for origin in map(ORIGIN.match, variants):
            if origin and public_origin:
                self._derived.setdefault(origin[0], public_origin[0])
        for label, part in parts_of(value).items():
            if len(part) >= SHORTEST_MASKED:
                self._derived.setdefault(part, stand_in(kind, f"{name}-{label}", part))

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

    def add_cookies(self, cookies: Iterable[str]) -> None:
        for name, value in secret_cookies(cookies, _SHORTEST_COOKIE):
            self.add("cookie", name, value)

    def add_request(self, text: str) -> None:
        """Learn from a URL, or from a form, JSON or XML that is sent."""
        for user, password in logins_in(text):
            self.add("value", "password", password or user)
        for name, value in named_secrets(text):
            for reading in (
                unquote(value),
                unquote(value.replace("+", " ")),
                value,
                unescape(value),
            ):
                self.add("value", name, reading)

    def scrub(self, data: Any) -> Any:
        """Replace every spelling of what has been learnt, in texts at any depth."""
        if isinstance(data, str):
            for pattern, word in self._patterns:
                data = pattern.sub(partial(_unless_hidden, word), data)
            return data
        if isinstance(data, Mapping):
            return {key: self.scrub(value) for key, value in data.items()}
        return list(map(self.scrub, data)) if isinstance(data, list | tuple) else data

    def scrub_page(self, text: str) -> str:
        """Replace the tokens that only the page knows, too."""
        return without_tokens(self.scrub(text))

    def reveal(self, text: str, *, in_url: bool = False) -> str:
        """Put back those of the secrets that have been learnt."""
        real = {word: value for value, word in reversed(self._stand_ins.items())}
        if not real:
            return text

        def value_of(found: re.Match[str]) -> str:
            is_quoted = in_url and found.start() > 0
            return quote(real[found[0]], safe="") if is_quoted else real[found[0]]

        return re.sub("|".join(map(re.escape, sorted(real, key=len, reverse=True))), value_of, text)

    @property
    def _stand_ins(self) -> dict[str, str]:
        derived = {text: word for text, word in self._derived.items() if text not in self._added}
        return self._added | derived

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], str]]:
        patterns, stand_ins = [], self._stand_ins
        for value in sorted(stand_ins, key=len, reverse=True):
            encoded = sorted(set(base64_forms(value).values()), key=len, reverse=True)
            spelt = "|".join(map(pattern_for, [value, *encoded]))
            if any(value in word for word in stand_ins.values()):
                spelt = rf"({STAND_IN.pattern})|{spelt}"
            patterns.append((re.compile(spelt), stand_ins[value]))
        return patterns


def _unless_hidden(word: str, found: re.Match[str]) -> str:
    """A secret such as `shop` may also be a part of another's stand-in."""
    return found[0] if found.lastindex else word


def scrub_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """Scrub those of a request. A secret one keeps nothing but its form, or is left out.

    >>> scrub_headers({"Authorization": "Bearer abc123", "Cookie": "a=1", "Accept": "*/*"})
    {'Authorization': 'Bearer hidden-header-authorization', 'Accept': '*/*'}
    """
    scrubber, kept = Scrubber(), {}
    scrubber.add_headers(headers.items())
    for name, value in headers.items():
        parts = scrubber.scrub(value).split(";")
        if is_secret(name, value):
            parts = [part for part in parts if STAND_IN.search(part) or TOKEN_MARK in part]
        if parts:
            kept[name] = ";".join(parts)
    return kept


def scrub_request(text: str) -> str:
    """Scrub a request that a definition spells out, secrets and all.

    >>> scrub_request("https://example.com/?api_key=abc123&q=key")
    'https://example.com/?api_key=hidden-value-api-key&q=key'
    """
    scrubber = Scrubber()
    scrubber.add_request(text)
    return str(scrubber.scrub(text))
