"""HTML as the tree that a browser with scripts off would build."""

import turbohtml
from turbohtml import Document

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.unclosed import close_rows

# The parser leaves elements this deep empty, without a word.
MAX_NESTING = 512
_AT_THE_LIMIT = turbohtml.XPath("/*" * MAX_NESTING)
_DEEP = turbohtml.XPath("/*" * 64)


def parse_html(text: str, url: str | None = None) -> Document:
    tree = _parse(text)
    # Real pages get this deep in one way: a template forgets to close its rows.
    if _is_too_deep(tree) and _is_too_deep(tree := _parse(close_rows(text))):
        raise ExtractionError(f"the markup is nested {MAX_NESTING} levels deep", url)
    return tree


def _is_too_deep(tree: Document) -> bool:
    # Every step of a path costs time, so most pages are cleared by the short one.
    return bool(_DEEP(tree) and _AT_THE_LIMIT(tree))


def _parse(text: str) -> Document:
    return turbohtml.parse(text, positions=False, allow_declarative_shadow_roots=False)
