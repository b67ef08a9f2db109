"""Finds a list's link to its next page."""

import re
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import urldefrag

from scrapekit_suite.core.html import Element, Node, Text
from scrapekit_suite.core.urls import host_of, resolve
from scrapekit_suite.drafting.elements import link_around, upward, words_in, words_of
from scrapekit_suite.languages.crawlfile.matches import text_of

_NEXT = (
    r"next|older|forward|weiter|vorwärts|vor|nächste\w?|ältere|suivante?s?|siguientes?|pr[oó]xim[ao]"
    r"|seguinte|successiv[aio]|avanti|volgende|nästa|neste|næste|seuraava|następn[aey]|dalej|další"
    r"|ďalšia|ďalej|következő|următoare\w?|înainte|sonraki|ileri|след\w*|далее|дальше|впер[её]д"
    r"|наступн\w+|далі|επόμεν\w+|التالي\w?|بعدی?|הבא|tiếp|sau|berikutnya|selanjutnya|ถัดไป"
)
SAYS_NEXT = re.compile(
    rf"\b(?:{_NEXT})\b|下一?[页頁]|后一?页|次の?ページ|次へ|次の\d+|^次$|다음", re.I
)
_SAYS_MORE = re.compile(r"^(?:(?:load|show|view|see) )?more\b|^mehr (?:laden|anzeigen)", re.I)
_SAYS_OTHER = re.compile(
    r"\b(?:prev\w*|last|first|end|back|zurück|letzte|vorherige|précédente?|dernière|anterior"
    r"|[uú]ltim[ao]|пред\w*|назад|послед\w*|month|week|day|year|thread|topic)\b|[末尾]页|最後",
    re.I,
)
_ARROW = re.compile(r"[>\u203a»→⟩\u276f▶►▸〉\uff1e]{1,2}|-+>")
NAMES_NEXT = re.compile(r"next|forward|older|(?:chevron|angle|arrow|caret)[-_]?right", re.I)
_NAMES_PAGER = re.compile(r"pag(?:er|in|e[-_]?(?:nav|num|link|list|bar)|es\b)|\bpage\b", re.I)
_NAMES_SLIDES = re.compile(r"carousel|slide|swiper|slick|gallery|calendar|datepick", re.I)
_NAMES_CURRENT = re.compile(r"(?<!in)(?<!non)activ|current|select|\bcur\b|\bon\b|disabled", re.I)
_PAGE_NUMBER = re.compile(
    r"(?:[?&;/_-](?:p|pg|pn|pag\w*|seite|start|offset|from|skip)[=/_-]?)(\d+)", re.I
)
DESCRIPTIONS = ("aria-label", "title", "alt")
_SURE = 3


def next_link(root: Node, url: str | None) -> Element | None:
    """The element with the most signs of leading to the next page, if there are enough."""
    base = root.select_one("base[href]")
    base_url = resolve(url, base.attr("href") or "") if base else url
    signs: dict[str, dict[str, float]] = defaultdict(dict)
    links: dict[str, list[tuple[float, Element]]] = defaultdict(list)
    for link in root.select("a[href], link[rel~=next][href]"):
        own = dict(_signs(link, url))
        href = (link.attr("href") or "").strip()
        if not own or href.lower().startswith(("#", "javascript:", "mailto:")) or not href:
            continue
        target = urldefrag(resolve(base_url, href) or href).url
        if url and (target == urldefrag(url).url or _site_of(target) != _site_of(url)):
            continue
        signs[target] |= own
        # A link that says "Next" is easier to find again than one that says "2".
        links[target].append((sum(own.values()) - own.get("number", 0), link))
    best = max(signs, key=lambda target: sum(signs[target].values()), default=None)
    if best is None or sum(signs[best].values()) < _SURE:
        return None
    link = max(links[best], key=lambda pair: pair[0])[1]
    if number_in(text_of(link)) is None:
        return link
    # In a language that is not known here, "Next" still leads where the next number does.
    twins = (other for other in root.select("a") if other.attr("href") == link.attr("href"))
    return next((other for other in twins if number_in(text_of(other)) is None), link)


def _site_of(url: str) -> list[str]:
    return host_of(url).split(".")[-2:]


def _signs(link: Element, url: str | None) -> Iterator[tuple[str, float]]:
    href = link.attr("href") or ""
    is_paged = bool(_PAGE_NUMBER.search(href))
    if link.tag == "link":
        yield "head", 3 if is_paged or re.search(r"\d/?$", href) else 1
        return
    text = text_of(link)
    if len(text) > 60:
        return
    inside = [link, *link.select("*")[:4]]
    said = " ".join(filter(None, (part.attr(name) for part in inside for name in DESCRIPTIONS)))
    parent = upward(link)[1:2]
    named = [*inside, *(parent if parent and len(parent[0].select("a")) == 1 else ())]
    names = " ".join(" ".join(words_of(part)) for part in named)
    names += " ".join((part.attr("src") or "").rpartition("/")[2] for part in inside)
    own: dict[str, float] = {}
    if SAYS_NEXT.search(text):
        own["text"] = 3 if len(words_in(text)) <= 2 else 1.5
    elif _SAYS_MORE.search(text):
        own["more"] = 2.5 if is_paged else 1
    if SAYS_NEXT.search(" ".join(said.split()[:4])) and said.split() != text.split():
        own["description"] = 2.5
    if "next" in (link.attr("rel") or "").lower().split():
        own["rel"] = 2.5
    if NAMES_NEXT.search(names.replace(" ", "-")):
        own["name"] = 2
    if _ARROW.fullmatch(text):
        own["arrow"] = 1.6 if text in (">", "\u203a") else 1.5
    elif text and _ARROW.fullmatch(text[-1]) and is_paged:
        own["arrow"] = 1
    if current_page(link) is not None:
        own["number"] = 3.2 if re.search(r"\d", href) else 2
    if not own:
        return
    around = " ".join(f"{outer.attr('class')} {outer.attr('id')}" for outer in upward(link)[:4])
    own["pager"] = 1.0 * bool(_NAMES_PAGER.search(around))
    own["address"] = 2 if _counts_on(href, url) else 0.6 * is_paged
    if _SAYS_OTHER.search(f"{text} {said}") or re.search(r"\b(?:last|first)", names):
        own["other"] = -6 * ("number" not in own and not _counts_on(href, url))
    if _NAMES_SLIDES.search(around) or "prev" in (link.attr("rel") or ""):
        own["elsewhere"] = -3
    yield from own.items()


def _counts_on(href: str, url: str | None) -> bool:
    """Whether a link's page number is one more than that of the page's own address."""
    ours, theirs = _PAGE_NUMBER.findall(url or ""), _PAGE_NUMBER.findall(href)
    return bool(theirs) and int(theirs[-1][:9]) == (int(ours[-1][:9]) if ours else 1) + 1


def number_in(text: str) -> int | None:
    found = re.fullmatch(r"\W*(?:page )?(\d{1,5})\W*", text, re.IGNORECASE)
    return int(found[1]) if found else None


def current_page(link: Element) -> Text | None:
    """The number before a numbered link, if it is one less and is marked as the current page."""
    number = number_in(text_of(link))
    if number is None:
        return None
    for pager in upward(link)[1:4]:
        if len(pager.text) > 2000 or pager.tag == "tbody":
            return None
        texts = [node for node in pager.descendants if isinstance(node, Text)]
        numbered = [text for text in texts if number_in(text.data.strip()) is not None]
        place = next((place for place, text in enumerate(numbered) if link in text.ancestors), 0)
        if not place:
            continue
        before = numbered[place - 1]
        assert isinstance(before.parent, Element)
        if number_in(before.data.strip()) != number - 1:
            return None
        marked = upward(before, pager)[:-1]
        is_current = link_around(before.parent, pager) is None or any(
            part.attr("aria-current") or _NAMES_CURRENT.search(part.attr("class") or "")
            for part in marked
        )
        return before if is_current else None
    return None
