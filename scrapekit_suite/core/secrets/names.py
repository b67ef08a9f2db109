"""The one guess at which names and values are secret."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from scrapekit_suite.core.secrets.logins import logins_in
from scrapekit_suite.core.secrets.spellings import SHORTEST_UNIQUE

_PASSWORDS = frozenset("pass passphrase passwd password pw pwd secret".split())
_TOKENS = frozenset(
    "accesskey apikey auth authenticate authorization bearer cookie cookies credential "
    "credentials csrf jsessionid jwt phpsessid privatekey secretkey sessid sessionid sid "
    "token wpnonce xsrf".split()
)
# These often name something harmless.
_MAYBE = frozenset("key session sig signature".split())
# What guards a form or a link for one session. It may be as short as ten digits.
_GUARDS = frozenset("csrf nonce nonces sesskey wpnonce xsrf".split())
_PAGING = frozenset("continuation cursor next page pagination sort".split())
_SWITCHES = frozenset({"", "0", "1", "true", "false", "none"})
_MAX_NESTED_URLS = 3

# These are compiled on first use, which few crawls come to.
NAME = r"(?<![\w-])(?P<name>[\w-]{2,60}+)"
# In a query, a form, JSON or a script.
IS = r"""(?:=["']?|(?:\\?["']|&quot;)?\s*[:=]\s*(?:\\?["'`]|&quot;))"""
# In XML, by the element's own name or by its `name` or `key`.
ELEMENTS = (
    r"<(?:[\w.-]{1,60}+:)?(?P<name>[\w.-]{2,60}+)(?:\s[^<>]*+)?>",
    r"""\s(?:name|key)=["'](?P<name>[\w.-]{2,60}+)["'][^<>]{0,200}+>""",
)
ELEMENT_TEXT = r"\s*+(?:<!\[CDATA\[)?(?P<value>[^\s<>\]]++)(?=\s*+(?:</|\]\]>))"
_PAIRS = (
    rf"""{NAME}{IS}(?P<value>[^\s"'&<>;,#\\{{}}]++)""",
    rf'name="{NAME}"\r\n\r\n(?P<value>[^\r]+)',
    *(element + ELEMENT_TEXT for element in ELEMENTS),
)
_JSON_MEMBER = rf'"{NAME}"\s*:\s*("(?:[^"\\]|\\.)*+")'
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*")


def is_secret(name: str, value: str | None = None) -> bool:
    """Guess by its name and, for a name that may be harmless, by the look of its value.

    >>> [is_secret(name, "4f9a1c77e2b0") for name in ("apiKey", "author", "page_token")]
    [True, False, False]
    >>> is_secret("key", "colour"), is_secret("X-Api-Key"), is_secret("dbpassword")
    (False, True, True)
    """
    words = _words(name)
    if {"access", "control"} <= words:  # a header that allows credentials holds none
        return False
    if words & _PASSWORDS or {"api", "key"} <= words:
        return True
    if words & _PAGING:
        return False
    if words & _TOKENS or {"session", "id"} <= words:
        return True
    if words & _GUARDS:
        return value is None or looks_like_guard(value)
    return bool(words & _MAYBE) and (value is None or looks_random(value))


def names_a_guard(name: str) -> bool:
    """Whether it is the name of a CSRF token, which `annonce` is not."""
    return not _GUARDS.isdisjoint(_words(name))


def looks_like_guard(value: str) -> bool:
    short = r"[0-9a-f]{8,}|(?=.*(?:\d|[a-z][A-Z]{2}))[A-Za-z0-9]{8,}"
    return looks_random(value) or bool(re.fullmatch(short, value))


def _words(name: str) -> set[str]:
    return {part for word in _WORD.findall(name) for part in _split(word.lower())}


def _split(word: str) -> tuple[str, ...]:
    """Part words that are run together, as in `authtoken` and `nextpagetoken`."""
    for ending in ("password", "passwd", "secret", "token", "apikey", "nonce"):
        if word.endswith(ending) and not word.endswith("annonce"):
            start = word.removesuffix(ending)
            return ("page" if start.endswith("page") else start), ending
    return (word,)


def looks_random(value: str) -> bool:
    return len(value) >= 12 and bool(re.search(r"\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z]{2}", value))


def named_secrets(text: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yield the names and values that say they are secret, in a URL, a form, JSON or XML.

    >>> list(named_secrets("/in?next=%2Fcart%3Ftoken%3Dabc123"))
    [('token', 'abc123')]
    """
    pairs = []
    for name, quoted in re.findall(_JSON_MEMBER, text):
        with suppress(ValueError):
            pairs.append((name, json.loads(quoted)))
    for pattern in _PAIRS:
        pairs += re.findall(pattern, text)
    for name, value in pairs:
        if "${" in value:
            continue
        if is_secret(name, value):
            yield name, value
        elif depth < _MAX_NESTED_URLS and not value.isalnum():
            inner = unquote(value)
            yield from (("password", password) for _, password in logins_in(inner) if password)
            yield from named_secrets(inner, depth + 1)


def secret_cookies(cookies: Iterable[str], shortest: int) -> Iterator[tuple[str, str]]:
    """Yield the names and values of those that may be a session, which `currency=EUR` is not.

    `shortest` is the length from which a name such as `sid` is enough.
    """
    for cookie in cookies:
        name, _, value = cookie.partition(";")[0].partition("=")
        name, value = name.strip(), value.strip().strip('"')
        is_long = len(value) >= SHORTEST_UNIQUE and not (value.isalpha() and len(value) < 16)
        is_way_back = unquote(value).startswith(("/", "http://", "https://"))
        if (is_long and not is_way_back) or (is_secret(name) and len(value) >= shortest):
            yield name, value


def secrets_in(name: str, value: Any) -> Iterator[str]:
    """Yield the secrets that a setting or an argument holds, at any depth.

    >>> list(secrets_in("FEEDS", {"ftp://ada:s3cret@example.com/a.csv": {"format": "csv"}}))
    ['s3cret']
    """
    if isinstance(value, Mapping):
        for key, member in value.items():
            yield from secrets_in("", key)
            yield from secrets_in(str(key), member)
    elif isinstance(value, list | tuple):
        for member in value:
            yield from secrets_in(name, member)
    elif isinstance(value, str) and value.lower() not in _SWITCHES:
        if is_secret(name, value):
            yield value
        for user, password in logins_in(value):
            if password or looks_random(user):
                yield password or user
        if "=" in value or '"' in value or "<" in value:
            yield from (secret for _, secret in named_secrets(value))
        header, is_header, rest = value.partition(": ")
        if is_header and " " not in header and is_secret(header, rest):
            yield rest
