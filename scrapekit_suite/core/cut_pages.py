"""Tells HTML that was cut off from HTML that only leaves out its last tags, as it may."""

import re
from collections import Counter

_OPEN_TAG_AT_END = re.compile(rb"<(?:/?[a-z][^<>]*|/)?\Z")
# What such a part holds is no markup. The last group is empty if the part is never closed.
_TEXT_PART = re.compile(
    rb"(?:<!--|<(script|style|textarea|title)[\s>]).*?((?(1)</\1\s*>|-->)|\Z)", re.DOTALL
)
# Elements whose end tag must be written.
_CONTAINER_TAG = re.compile(rb"<(/?)(div|ul|ol|table|main|section|article)(?=[\s>])")


def is_cut_off(body: bytes) -> bool:
    """Whether a page plainly stops in its middle.

    >>> is_cut_off(b"<p>Tea <a hre"), is_cut_off(b"<html><p>Tea")
    (True, False)
    """
    # Of a part that is never closed, a tag's first character stays.
    markup = _TEXT_PART.sub(lambda part: b"" if part[2] else b"<", body.lower()).rstrip()
    if b"</body" in markup or b"</html" in markup:
        return False
    if _OPEN_TAG_AT_END.match(markup, max(markup.rfind(b"<"), 0)):
        return True
    # An author who closes the head, which is not needed either, would close the body.
    if b"</head>" not in markup:
        return False
    tags = Counter(_CONTAINER_TAG.findall(markup))
    return any(count > tags[b"/", name] for (_, name), count in tags.items())
