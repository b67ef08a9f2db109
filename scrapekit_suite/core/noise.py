"""The parts of a URL that tell who is visiting, and not which page: sessions and tracking."""

import re

# In a visit's values: a further parameter that the linking page has shown to be a session id.
SESSION_PARAMETER = "session"
# Only names that mean one thing everywhere. A `sid` or a `ref` may as well choose the page.
_NOISE = re.compile(
    r"utm_\w+|[gd]clid|[gw]braid|gad_source|(?:fb|ms|tt|tw|y)cl(?:id|kid)|igshid|srsltid|_g[al]"
    r"|mc_[ce]id|mkt_tok|_hs(?:enc|mi)"
    r"|phpsessid|jsessionid|aspsessionid\w*|cfid|cftoken|oscsid|zenid",
    re.IGNORECASE,
)
# As Java writes it, and as ASP.NET does.
_SESSION_IN_PATH = re.compile(r"(?i:;jsessionid=)[^;/]*|/\(S\(\w+\)\)(?=/)")


def without_noise(url: str, session_parameter: str | None = None) -> str:
    """Return what identifies a URL's page. It is still asked for by the whole URL.

    >>> without_noise("http://a.test/x;jsessionid=1?sid=2&utm_source=b&PHPSESSID=3")
    'http://a.test/x?sid=2'
    """
    if "=" not in url and "(" not in url:
        return url
    address, _, query = url.partition("#")[0].partition("?")
    pairs = query.split("&")
    names = (pair.partition("=")[0] for pair in pairs)
    kept = [
        pair
        for pair, name in zip(pairs, names, strict=True)
        if name != session_parameter and not _NOISE.fullmatch(name)
    ]
    address = _SESSION_IN_PATH.sub("", address)
    return f"{address}?{'&'.join(kept)}" if any(kept) else address
