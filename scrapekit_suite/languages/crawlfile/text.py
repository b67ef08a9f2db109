"""The text of markup, as a reader of the page would see it."""

import re

from scrapekit_suite.core.html import Comment, DocumentFragment, Element, Node, Text

# Stands at the edges of inline elements in the text of a number.
EDGE = "\0"
_HIDDEN = frozenset({"script", "style", "template"})
_BREAKS = frozenset(
    """
    address article aside blockquote body br caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr legend li
    listing main menu nav ol optgroup option p plaintext pre search section summary table tbody td
    tfoot th thead title tr ul xmp
    """.split()
)
_NOT_INLINE = ", ".join(sorted(_HIDDEN | _BREAKS))
_INVISIBLE = """
    [hidden], .sortkey, [style*="display:none" i], [style*="display: none" i],
    [style*="display :none" i], [style*="display : none" i],
    [style*="visibility:hidden" i], [style*="visibility: hidden" i]
""".strip()
_EDGES = re.compile(f" ?{EDGE}[ {EDGE}]*")
_DIGIT = re.compile(r"\d")


def squeeze(text: str) -> str:
    """Make each run of whitespace, no-break spaces included, one space, and trim the ends."""
    # All whitespace but the space counts as unprintable. Most texts have nothing to change.
    if text.isprintable() and "  " not in text:
        return str(text).strip()
    return " ".join(text.split())


def text_inside(node: Node, gap: str = " ") -> str:
    """All text in a node but scripts, styles and sort keys, with `gap` at the edges of blocks."""
    if len(node) == 1 and isinstance(node[0], Text):
        return node.text
    if isinstance(node, Comment):
        return node.data
    if isinstance(node, Element) and node.tag in ("td", "th") and (key := _sort_key(node)):
        return _joined(node, gap, "", {key})
    # Text with a block in it mostly starts with one, and then the search is not needed.
    first = node.select_one("*")
    if first is None or (first.tag not in _BREAKS and node.select_one(_NOT_INLINE) is None):
        return node.text
    return _joined(node, gap, "", set())


def shown_text(node: Node, edge: str = "") -> str:
    """The text of a number or a date. Invisible elements count only if no other has a digit."""
    if isinstance(node, Comment) or (len(node) == 1 and isinstance(node[0], Text)):
        return squeeze(text_inside(node))
    invisible = set(node.select(_INVISIBLE))
    text = _joined(node, " ", edge, invisible)
    if invisible and not _DIGIT.search(text) and not _has_sort_key_alone(node, text):
        text = _joined(node, " ", edge, set())
    return squeeze(text)


def number_text(node: Node) -> str:
    """As `shown_text`, with one `EDGE` wherever inline elements begin or end."""
    text = shown_text(node, EDGE)
    if EDGE not in text:
        return text
    return _EDGES.sub(lambda run: f" {EDGE}" if " " in run[0] else EDGE, text).strip(f" {EDGE}")


def _has_sort_key_alone(node: Node, shown: str) -> bool:
    """Whether a cell shows something such as "n/a", and hides a number only to sort by it."""
    is_cell = isinstance(node, Element) and node.tag in ("td", "th")
    return is_cell and bool(shown.replace(EDGE, "").strip())


def _sort_key(cell: Element) -> Element | None:
    """An invisible element at the start of a cell that goes on with text of its own."""
    key = cell.select_one(_INVISIBLE)
    if key is None or key.tag != "span":
        return None
    text, hidden = cell.text.strip(), key.text.strip()
    return key if text != hidden and text.startswith(hidden) else None


def _joined(node: Node, gap: str, edge: str, left_out: set[Element]) -> str:
    pieces: list[str] = []
    # A stack of its own, since pages nest deeper than Python can recurse.
    pending: list[Node | str] = [*reversed(node.children)]
    while pending:
        piece = pending.pop()
        if isinstance(piece, str):
            pieces.append(piece)
        elif isinstance(piece, Text):
            pieces.append(piece.data)
        elif isinstance(piece, Element):
            tag = piece.tag
            if tag in _HIDDEN or tag == "wbr" or (left_out and piece in left_out):
                continue
            mark = gap if tag in _BREAKS else edge
            if mark:
                pieces.append(mark)
                pending.append(mark)
            pending += reversed(piece.children)
        elif isinstance(piece, DocumentFragment):  # the content of a selected template
            pending += reversed(piece.children)
    return "".join(pieces)
