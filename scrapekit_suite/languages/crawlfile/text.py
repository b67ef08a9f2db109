"""The text of markup, as a reader of the page would see it."""

from scrapekit_suite.core.html import Comment, DocumentFragment, Element, Node, Text

# Stands at the edges of `sup` elements in the text of a number.
SUP = "\0"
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


def squeeze(text: str) -> str:
    """Make each run of whitespace, no-break spaces included, one space, and trim the ends."""
    return " ".join(text.split())


def text_inside(node: Node, gap: str = " ", around_sup: str = "") -> str:
    """All text below a node but scripts and styles, with `gap` at the edges of blocks."""
    if len(node) == 1 and isinstance(node[0], Text):
        return node.text
    if isinstance(node, Comment):
        return node.data
    if not around_sup and node.select_one(_NOT_INLINE) is None:
        return node.text
    pieces: list[str] = []
    # A stack of its own, since pages nest deeper than Python can recurse.
    pending: list[Node | str] = [*reversed(node.children)]
    while pending:
        next_one = pending.pop()
        if isinstance(next_one, str):
            pieces.append(next_one)
        elif isinstance(next_one, Text):
            pieces.append(next_one.data)
        elif isinstance(next_one, Element) and (tag := next_one.tag) not in _HIDDEN:
            if edge := gap if tag in _BREAKS else around_sup if tag == "sup" else "":
                pieces.append(edge)
                pending.append(edge)
            pending += reversed(next_one.children)
        elif isinstance(next_one, DocumentFragment):  # the content of a selected template
            pending += reversed(next_one.children)
    return "".join(pieces)
