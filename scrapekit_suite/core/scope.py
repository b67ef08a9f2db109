"""The hosts that a crawl may ask."""

import re
from collections.abc import Iterable

from scrapekit_suite.core.urls import host_of, web_url

_PORT = re.compile(r":[0-9]+$")


def host_pattern(text: str) -> str:
    """Normalise `example.com`, `example.com:8080` or `*.example.com`, or raise ValueError."""
    text = text.strip()
    wildcard = "*." if text.startswith("*.") else ""
    name = text.removeprefix(wildcard)
    if not name or re.search(r"[/*@?#\\\s]", name):
        raise ValueError(f"{text!r} is not a host")
    port = _PORT.search(name)
    host = _PORT.sub("", host_of(web_url(f"http://{name}")))
    return wildcard + host + (f":{int(port[0][1:])}" if port else "")


class Scope:
    """A host that is written without a port stands for all of its ports."""

    def __init__(self, start_hosts: Iterable[str], more_hosts: Iterable[str] = ()) -> None:
        bare = {host.removeprefix("www.") for host in start_hosts}
        self._patterns = {*bare, *(f"www.{host}" for host in bare), *more_hosts}

    def allows(self, url: str) -> bool:
        host = host_of(url)
        if host in self._patterns:
            return True
        name = _PORT.sub("", host)
        port = host.removeprefix(name) or (":443" if url.startswith("https:") else ":80")
        parents = (f"*{name[dot.start() :]}" for dot in re.finditer(r"\.", name))
        return any(not self._patterns.isdisjoint((host, host + port)) for host in (name, *parents))


def host_patterns(value: str | Iterable[str]) -> tuple[str, ...]:
    """The argument `hosts`, which from a command line is one text with commas."""
    return tuple(map(host_pattern, value.split(",") if isinstance(value, str) else value))
