"""Finds the function in a parser file. Nothing of the file is run."""

import json
import os
import re
import subprocess
from functools import cache
from importlib import resources
from importlib.util import find_spec
from pathlib import Path

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.flow import BrowserError, require_browser_extra
from scrapekit_suite.core.source import Source

_BLANKS = r"(?:[\s\ufeff]++|//[^\n\u2028\u2029]*+|/\*(?s:.*?)\*/)*+"
_OPENING = re.compile(
    rf"""(?:\#![^\n]*+)?{_BLANKS}(?P<strict>(?:"use strict"|'use strict'){_BLANKS};?{_BLANKS})?"""
    rf"(?P<exports>module{_BLANKS}\.{_BLANKS}exports{_BLANKS}={_BLANKS})?"
)
_OPEN_GRAPH = re.compile(rf"zscrape\.scraper\.openGraph{_BLANKS}(?:;{_BLANKS})*+")
_SHAPE = 'the file must hold one function, such as: function ($) { return $("h1").text(); }'
_CHECK_SECONDS = 60


@cache
def script(name: str) -> str:
    return resources.files(__package__).joinpath(f"{name}.js").read_text("utf-8")


def parser_in(source: Source) -> str | None:
    """The parser as an expression, or None for a file with only comments."""
    opening = _OPENING.match(source.text)
    assert opening
    rest = source.text[opening.end() :]
    if not rest and not opening["exports"]:
        return None
    if _OPEN_GRAPH.fullmatch(rest):
        return script("open_graph")
    strict = '"use strict";' if opening["strict"] else ""
    verdict = _check(rest, strict)
    if "function" in verdict:
        # The arrow keeps a directive above the function in force.
        return f"(() => {{{strict} return ({verdict['function']}\n)}})()"
    position = source.position_at(opening.end() + int(verdict["offset"]))
    raise DefinitionError.at(position, verdict["message"], _SHAPE)


def _check(text: str, strict: str) -> dict[str, str]:
    """Ask Playwright's Node.js, which starts at once, whether the text is one function."""
    require_browser_extra()
    package = find_spec("playwright")
    assert package
    assert package.origin
    bundled = Path(package.origin).with_name("driver") / ("node.exe" if os.name == "nt" else "node")
    try:
        done = subprocess.run(
            [os.environ.get("PLAYWRIGHT_NODEJS_PATH") or bundled, "-e", script("check")],
            input=json.dumps([text, strict]).encode(),
            capture_output=True,
            check=True,
            timeout=_CHECK_SECONDS,
        )
    except (OSError, subprocess.SubprocessError) as error:
        message = f"Playwright's Node.js could not check the file: {type(error).__name__}"
        raise BrowserError.saying(message, "reinstall the `browser` extra") from None
    verdict: dict[str, str] = json.loads(done.stdout)
    return verdict
