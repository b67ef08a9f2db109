"""Which URLs are the same page, and which the definition wants."""

import codecs
import re
import warnings
from dataclasses import dataclass

from scrapekit_suite.core.urls import resolve
from scrapekit_suite.languages.skrapr.errors import BadValueError

_DOT_NET = re.compile(
    r"""\\k[<'](?P<reference>\w+)[>'] | (?P<end>\\[zZ]) | \\. | \[\^?\]?(?:[^\]\\]|\\.)*+\]?
    | \(\?[<'](?P<group>\w+)[>']""",
    re.VERBOSE | re.DOTALL,
)


def page_of(url: str) -> str:
    """Drop the fragment of a resolved URL, unless it is an application's route.

    >>> page_of("http://example.com/a#top"), page_of("http://example.com/#/cart")
    ('http://example.com/a', 'http://example.com/#/cart')
    """
    address, _, fragment = url.partition("#")
    return url if fragment.startswith(("/", "!")) else address


@dataclass(frozen=True, slots=True)
class Base:
    """What a document resolves its links against."""

    url: str | None = None
    charset: str = "utf-8"

    def resolve(self, link: str) -> str | None:
        try:
            encoding = codecs.lookup(self.charset).name
        except LookupError:
            encoding = "utf-8"
        return resolve(self.url, link, encoding)


@dataclass(frozen=True, slots=True)
class UrlFilters:
    include: tuple[re.Pattern[str], ...] = ()
    exclude: tuple[re.Pattern[str], ...] = ()

    def allow(self, url: str) -> bool:
        if any(pattern.search(url) for pattern in self.exclude):
            return False
        return not self.include or any(pattern.search(url) for pattern in self.include)


def compile_pattern(text: str) -> re.Pattern[str]:
    r"""Compile a .NET regular expression.

    >>> compile_pattern(r"/(?<id>\d+)/X\k<id>\z").search("/p/12/x12")["id"]
    '12'
    """
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return re.compile(_DOT_NET.sub(_in_python, text), re.IGNORECASE)
    except (re.error, OverflowError, RecursionError) as error:
        hint = r"write .* for any text, and \\ before a literal ( [ * + ?"
        raise BadValueError(f"bad regular expression: {error}", hint) from None


def _in_python(found: re.Match[str]) -> str:
    if found["reference"]:
        return f"(?P={found['reference']})"
    if found["group"]:
        return f"(?P<{found['group']}>"
    return r"\Z" if found["end"] else found[0]
