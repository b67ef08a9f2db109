"""Spaces that look like the plain one. They come with text that is copied from a web page."""

import re

# For use inside a character class: the no-break space, and the spaces of other widths.
ODD_SPACES = "\xa0\u2000-\u200a\u202f\u205f\u3000"
ODD_SPACE = re.compile(f"[{ODD_SPACES}]")
_QUOTED_OR_ODD_SPACE = re.compile(rf"""("(?:[^"\\\n]|\\.)*+"?|'[^'\n]*+'?|\\.)|[{ODD_SPACES}]""")


def plain_spaces(text: str) -> str:
    r"""Replace odd spaces outside quotes with plain ones. Every character keeps its offset.

    >>> plain_spaces("p\xa0a[title='1\xa0kg']")
    "p a[title='1\xa0kg']"
    """
    if not ODD_SPACE.search(text):
        return text
    return _QUOTED_OR_ODD_SPACE.sub(lambda found: found[1] or " ", text)
