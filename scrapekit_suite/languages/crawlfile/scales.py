"""Tells whether the words around a number scale it, as in `1.2k`, `3 Mio.` and `5万`."""

import re
import unicodedata
from collections.abc import Iterator

from scrapekit_suite.languages.crawlfile.locales import Locale, words_of_any_locale

_STEMS = re.compile(
    r"hundred|dozen|thousand|thsd|tausend|[mb]illion|trillion|milliard|millón|milion|lakh|lacs?\b"
    r"|bio\.|mia\."
    r"|crore|млн|млрд|тыс|百|[mb] (?:views|followers|subscribers|likes|users|people|downloads)",
    re.IGNORECASE,
)
_LETTERS = frozenset("k K M B T \u041a \u041c Md Mn mn Bn bn Tn tn MM Cr cr Mr Tr jt rb".split())
# Elsewhere these are units, such as metres and litres.
_LETTERS_OF_MONEY = frozenset("m b t g l e mm mi bi md tr \u043a \u043c".split())
# Each is a scale in some language, but far more often an everyday word in another.
_EVERYDAY = frozenset("bio ita kun mano mia mile miles min tri vote \u0438\u0445".split())
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3000-\ud7ff]")


def is_scaled(before: str, after: str, locale: Locale | None, *, is_money: bool) -> bool:
    """`before` and `after` are the texts on each side of the number."""
    after = after.lstrip(" +-")[:40]
    if _STEMS.match(after):
        return True
    own_before, own_after = locale.scales if locale else ((), ())
    for word in _beginnings(after):
        if word in _LETTERS or word in own_after:
            return True
        if is_money and word.lower() in _LETTERS_OF_MONEY:
            return True
        if _is_distinct(word) and _is_known(word.lower(), after.startswith(".", len(word))):
            return True
    last = "".join(before.split()[-1:]).rstrip(".")
    if last in own_before:
        return True
    return len(last) > 1 and _is_distinct(last) and last.lower() in words_of_any_locale("before")


def _beginnings(text: str) -> Iterator[str]:
    """The first word, the first two, and so on."""
    if not text[:1].isalpha():
        return
    for end in range(1, len(text) + 1):
        following = text[end : end + 1] or " "
        is_within_word = unicodedata.category(following)[0] in "LM"
        if not is_within_word or _UNSPACED_SCRIPT.match(text):
            yield text[:end]


def _is_known(word: str, has_dot: bool) -> bool:
    """People shorten these words in more ways than CLDR lists."""
    known = words_of_any_locale("after")
    is_short_form = has_dot and len(word) > 3
    return word in known or (is_short_form and any(full.startswith(word) for full in known))


def _is_distinct(word: str) -> bool:
    """Whether a word means a scale even if the locale is another one, or unknown."""
    if word.isascii():
        return len(word) > 2 and (word.lower() not in _EVERYDAY or word == "Bio")
    # In Greek and Cyrillic, as in Latin, a single letter is often a unit.
    return word not in _EVERYDAY and (len(word) > 1 or ord(word) > 0x1000)
