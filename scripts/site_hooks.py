"""Adapts the manual's Markdown, which is written for GitHub and the tests, to MkDocs."""

import re

_QUOTING_FENCE = re.compile(r"^(```\w+) quote=", re.MULTILINE)
_TABLE_ROW = re.compile(r"^\|.*", re.MULTILINE)
_CODE = re.compile(r"`[^`]+`")


def on_page_markdown(markdown: str, **_: object) -> str:
    markdown = _QUOTING_FENCE.sub(r"\1 title=", markdown)
    return _TABLE_ROW.sub(_unescape_pipes, markdown)


def _unescape_pipes(row: re.Match[str]) -> str:
    """GitHub needs a backslash before a pipe in a table's code, and MkDocs would show it."""
    return _CODE.sub(lambda code: code[0].replace(r"\|", "|"), row[0])
