"""The words that take the place of secrets in a recording."""

import re
import zlib

HIDDEN = "hidden-"
STAND_IN = re.compile(rf"{HIDDEN}(?:env|arg|header|cookie|value)-[a-z0-9-]*[a-z0-9]")
ORIGIN = re.compile(r"https?://[^/?#]+", re.IGNORECASE)


def stand_in(kind: str, name: str, value: str = "") -> str:
    """Make one that fits wherever the value did, be that a port or the beginning of a URL.

    >>> stand_in("env", "SHOP_KEY"), stand_in("env", "SHOP", "http://localhost:8000/")
    ('hidden-env-shop-key', 'https://hidden-env-shop.invalid/')
    """
    word = f"{HIDDEN}{kind}-{re.sub('[^a-z0-9]+', '-', name.lower()).strip('-') or 'x'}"
    if value.isdecimal() and kind in ("env", "arg", "cookie"):
        return str(20_000 + zlib.crc32(name.encode()) % 40_000)
    if kind in ("env", "arg") and (origin := ORIGIN.match(value)):
        path = "/path" if value[origin.end() :].strip("/") else ""
        return f"https://{word}.invalid{path}{'/' * value.endswith('/')}"
    return word
