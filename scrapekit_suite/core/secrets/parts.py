"""What becomes of a secret when it is split, normalised or encoded on its way into a request.

Each result has a label that does not depend on the secret's value. Job folders store the labels,
so that a job finds the same part of a new value.
"""

import base64
import re
from contextlib import suppress
from urllib.parse import unquote

from scrapekit_suite.core.secrets.logins import logins_in, without_login
from scrapekit_suite.core.secrets.names import looks_random, named_secrets, secret_cookies
from scrapekit_suite.core.secrets.spellings import SHORTEST_MASKED, SHORTEST_UNIQUE

_URL = r"""(?i)\b[a-z][a-z0-9+]{1,30}://[^\s"<>]+"""
_HOST = r"(?:[\w-]+\.)+[\w-]+(?::\d{1,5})?|localhost:\d{1,5}"


def variants_of(secret: str) -> dict[str, str]:
    """Return the forms that the whole of it may take.

    >>> variants_of(" HTTP://Example.com:80/a b")["url"]
    'http://example.com/a%20b'
    """
    stripped = secret.strip()
    variants = {
        "stripped": stripped,
        "one-line": " ".join(secret.split()),
        "decoded": unquote(stripped),
    }
    if re.fullmatch(_HOST, stripped):
        variants["host"] = stripped.lower()
    if re.match(_URL, stripped):
        url = _normalised(stripped)
        variants |= {"url": url, "url-alone": without_login(url).partition("#")[0]}
    return variants


def parts_of(secret: str) -> dict[str, str]:
    """Return the pieces of it that are secret by themselves.

    >>> parts_of("sid=a1b2c3; theme=dark")
    {'cookie-sid': 'a1b2c3', 'value-sid': 'a1b2c3'}
    >>> parts_of("Basic YWRhOnMzY3JldA==")
    {'token': 'YWRhOnMzY3JldA==', 'user': 'ada', 'password': 's3cret'}
    """
    text, parts = secret.strip(), {}
    with_scheme = re.fullmatch(r"(?i)(?:basic|bearer|token|apikey|api-key|oauth|key) +(\S+)", text)
    if with_scheme:
        text = parts["token"] = with_scheme[1]
    urls = re.findall(_URL, text)
    for number, url in enumerate(urls):
        parts |= {f"url{number}-{label}": part for label, part in _url_parts(url).items()}
    if not re.match(_URL, text):
        cookies = secret_cookies(text.split(";"), SHORTEST_MASKED)
        parts |= {f"cookie-{_label(name)}": value for name, value in cookies}
    for name, value in named_secrets(text):
        parts.setdefault(f"value-{_label(name)}", unquote(value))
    login = text if ":" in text else from_base64(text).decode(errors="replace")
    is_login = re.fullmatch(r'[^\s:="{\ufffd]*:.*', login) and login.isprintable()
    if is_login and not urls and not re.fullmatch(_HOST, login):
        parts["user"], _, parts["password"] = login.partition(":")
    return parts


def base64_forms(secret: str) -> dict[str, str]:
    """Return it in base64: alone, and within a longer text, where it can start at three places."""
    data = secret.encode(errors="replace")
    forms = {"base64": base64.b64encode(data).decode().rstrip("=")}
    for offset in range(3):
        # The characters at either end depend on the neighbours too.
        first, last = (offset * 8 + 5) // 6, (offset + len(data)) * 8 // 6
        forms[f"base64-{offset}"] = base64.b64encode(bytes(offset) + data).decode()[first:last]
    for_urls = str.maketrans("+/", "-_")
    forms |= {f"{label}-url": text.translate(for_urls) for label, text in forms.items()}
    return {label: text for label, text in forms.items() if len(text) >= SHORTEST_UNIQUE}


def from_base64(text: str) -> bytes:
    """Return nothing for a text that encoding would not give back."""
    with suppress(ValueError):
        data = base64.b64decode(text, validate=True)
        if base64.b64encode(data).decode() == text:
            return data
    return b""


def _url_parts(url: str) -> dict[str, str]:
    parts = {"whole": _normalised(url)}
    for user, password in logins_in(url):
        parts |= {"user": user, "password": password}
    # A page's own links repeat a key that is in the path or the query.
    pieces = re.split(r"[/?&=#;]", without_login(url).partition("://")[2])[1:]
    for number, piece in enumerate(map(unquote, pieces)):
        if looks_random(piece):
            parts[f"piece{number}"] = piece
    return parts


def _normalised(url: str) -> str:
    from ada_url import normalize_url

    try:
        normalised = normalize_url(url)
    except ValueError:
        return url
    # More may follow it in the definition.
    return normalised if url.endswith("/") else normalised.removesuffix("/")


def _label(name: str) -> str:
    return re.sub(r"[^\w.-]", "-", name)
