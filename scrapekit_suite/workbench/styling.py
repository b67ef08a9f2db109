"""What a page needs to look as it does on its site: its tags, attributes and styles.

Each address is turned into one of the workbench's file host. This is not the only guard: the frame
runs no script, and its policy blocks any address that is missed here.
"""

import re
from dataclasses import dataclass
from urllib.parse import quote

from scrapekit_suite.core.html import Element, Namespace
from scrapekit_suite.core.urls import resolve
from scrapekit_suite.languages.crawlfile.link_text import link_in
from scrapekit_suite.workbench.results import Mask

_LEFT_OUT = frozenset(
    "animate animatemotion animatetransform base meta noembed noframes noscript script set source "
    "template title track".split()
)
# These would load a document, or hide the DOM's methods behind the ids of their parts.
_SHOWN_AS_BOX = frozenset("embed fencedframe form frame frameset iframe object".split())
_DROPPED_ATTRIBUTES = frozenset(
    "action attributionsrc autofocus autoplay background contenteditable crossorigin data download "
    "form formaction href imagesrcset integrity is loading name nonce ping poster referrerpolicy "
    "sizes src srcdoc srcset target usemap".split()
)
_PLAIN_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_ADDRESS_IN_CSS = re.compile(
    r"""(?<![\w-])url\(\s*+(?:"([^"\n]*+)"|'([^'\n]*+)'|([^()\s"']*+))\s*+\)"""
    r"""|(?P<is_import>@import)\s*+(?:"([^"\n]*+)"|'([^'\n]*+)')""",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Styling:
    """`base` resolves relative addresses. With no `files_url`, nothing is loaded."""

    base: str | None
    files_url: str | None
    mask: Mask

    def shown(self, element: Element) -> tuple[str, dict[str, str]] | None:
        """The tag and attributes that stand for an element. An SVG tag starts with `svg:`."""
        tag = element.tag
        if tag.lower() in _LEFT_OUT:
            return None
        if tag == "link":
            return self._style_sheet(element)
        attributes = {
            name: self.mask(element.attr(name) or "") for name in element.attrs if _is_kept(name)
        }
        if "style" in attributes:
            attributes["style"] = self.css(attributes["style"])
        link = element.attr("href") or element.attr("xlink:href") or ""
        if tag == "a" and link:
            attributes["href"] = "#"
        elif tag == "img":
            attributes |= {"loading": "lazy", "src": self.address(link_in(element) or "")}
        elif tag == "use" and link.startswith("#"):
            attributes["href"] = self.mask(link)
        if tag in _SHOWN_AS_BOX or not _PLAIN_NAME.fullmatch(tag):
            tag = "div"
        return f"svg:{tag}" if element.namespace is Namespace.SVG else tag, attributes

    def css(self, text: str) -> str:
        return _ADDRESS_IN_CSS.sub(self._rewritten, self.mask(text))

    def address(self, link: str) -> str:
        link = self.mask(link.strip())
        if link.startswith(("data:", "#")):
            return link
        url = resolve(self.base, link) if link else None
        if not (url and self.files_url and url.startswith(("http://", "https://"))):
            return "data:,"
        return f"{self.files_url}?url={quote(self.mask(url), safe='', errors='replace')}"

    def _style_sheet(self, link: Element) -> tuple[str, dict[str, str]] | None:
        kinds = (link.attr("rel") or "").lower().split()
        # Many sites have a script switch a preloaded or print sheet on.
        is_switched_on = link.attr("onload") is not None
        is_preloaded = is_switched_on and link.attr("as") == "style"
        if not (is_preloaded or "stylesheet" in kinds) or "alternate" in kinds:
            return None
        media = "all" if is_switched_on else self.mask(link.attr("media") or "all")
        address = self.address(link.attr("href") or "")
        return "link", {"rel": "stylesheet", "media": media, "href": address}

    def _rewritten(self, found: re.Match[str]) -> str:
        link = next(filter(None, found.group(1, 2, 3, 5, 6)), "")
        if link.strip().startswith(("data:", "#")):
            return found[0]
        return f'{"@import " if found["is_import"] else ""}url("{self.address(link)}")'


def _is_kept(name: str) -> bool:
    lower = name.lower()
    is_ours_or_a_handler = lower.startswith(("workbench-", "on"))
    return bool(_PLAIN_NAME.fullmatch(name)) and not (
        is_ours_or_a_handler or lower in _DROPPED_ATTRIBUTES
    )
