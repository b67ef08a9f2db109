"""Reads a `Link` header, as RFC 8288 defines it."""

import re

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_LINK = re.compile(rf'<([^<>]*+)>((?:[^,"<]|{_QUOTED})*+)')
_PARAMETER = re.compile(rf";\s*+([\w*-]++)\s*+=\s*+({_QUOTED}|[^;]*+)")
_START = re.compile(r"\s*<[^<>]*>\s*;")


def is_link_header(text: object) -> bool:
    return isinstance(text, str) and _START.match(text) is not None


def links_by_relation(header: str) -> dict[str, str]:
    """Return the first link of each relation, as it is written.

    >>> links_by_relation('</9>; title="a, rel=next"; rel="last", </2?a=1,2>; REL=Next')
    {'last': '/9', 'next': '/2?a=1,2'}
    """
    links: dict[str, str] = {}
    for link, parameters in _LINK.findall(header):
        values = (value for name, value in _PARAMETER.findall(parameters) if name.lower() == "rel")
        for relation in next(values, "").strip("\"' ").lower().split():
            links.setdefault(relation, link.strip())
    return links
