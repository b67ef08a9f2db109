"""Tells HTML that was cut off from HTML that only leaves out its last tags, as it may."""

import re

_OPEN_TAG_AT_END = re.compile(rb"<(?:/?[a-z][^<>]*|/|!--[^>]*)?\Z")
# Elements whose end tag must be written.
_CONTAINERS = (b"div", b"ul", b"ol", b"table", b"main", b"section", b"article", b"script")


def is_cut_off(body: bytes) -> bool:
    """Whether a page that has no `</html>` plainly stops in its middle.

    >>> is_cut_off(b"<p>Tea <a hre"), is_cut_off(b"<html><p>Tea")
    (True, False)
    """
    markup = body.lower().rstrip()
    if b"</body" in markup[-4096:]:
        return False
    if _OPEN_TAG_AT_END.match(markup, max(markup.rfind(b"<"), 0)):
        return True
    # An author who closes the head, which is not needed either, would close the body.
    if b"</head>" not in markup:
        return False
    return any(
        len(re.findall(rb"<%b[\s>]" % tag, markup)) > markup.count(b"</%b>" % tag)
        for tag in _CONTAINERS
    )
