"""Numbers in text. What could be read in two ways is not read at all."""

import re
import unicodedata

from scrapekit_suite.languages.crawlfile.text import SUP

_MAX_LENGTH = 300

_NUMBER = re.compile(r"(?:(?<![\w.,])[.,])?\d+(?:[.,]\d+|[ '\u2019]\d{3}(?!\d))*")
_RAISED_DIGITS = re.compile(
    rf"\d ?{SUP}[ {SUP}]*\d|\d[\u00b2\u00b3\u00b9\u2070-\u2079]|[\u00bc-\u00be\u2150-\u215e]"
)
_SCALE = re.compile(
    r"(?:[kKMB]|(?i: ?(?:thousand|tausend|[mb]illion|trillion|milliard|millón|milion|lakh|crore)"
    r"[^\W\d]*| ?(?:tsd|mio|mill|mrd|mln|mld|bn)))(?![^\W\d])| [kKMB][$€£]| ?[万億亿千]"
)
_GROUPS = re.compile(r"(?!0)\d{1,3}(?:_\d{3})+")
_INDIAN_GROUPS = re.compile(r"(?!0)\d{1,2}(?:,\d{2})+,\d{3}")
_MINUS = re.compile(r"(?<!\w)[-\u2212\u2013](?:([^\W\d]{0,3})([^\w\s])? ?)$")
_CURRENCY_WORDS = frozenset("fr ft kr kč lei r rm rp rs zł".split())
_OTHER_MARKS = str.maketrans("\u066b\u066c\uff0e\uff0c", ".,.,")


def read_number(text: str, decimal_mark: str | None = None) -> int | float:
    """Read the one number in a text with single spaces, or raise ValueError.

    >>> read_number("ab 1.299,50 €"), read_number("1.299", ","), read_number("-$5")
    (1299.5, 1299, -5)
    """
    if _RAISED_DIGITS.search(text):
        raise ValueError("raised digits, or a fraction")
    text = text.replace(SUP, "").translate(_OTHER_MARKS)
    found = _NUMBER.search(text)
    if not found or _NUMBER.search(text, found.end()) or len(found[0]) > _MAX_LENGTH:
        raise ValueError("not exactly one number")
    if _SCALE.match(text, found.end()):
        raise ValueError("a scale")
    whole, fraction = _split(found[0], decimal_mark)
    number = float(f"{whole}.{fraction}") if fraction else int(whole)
    return -number if _is_negative(text[max(0, found.start() - 8) : found.start()]) else number


def _split(digits: str, decimal_mark: str | None) -> tuple[str, str]:
    """The whole part without its grouping, and the fraction."""
    if digits.isdecimal():
        return digits, ""
    marks = re.findall(r"\D", digits)
    last = marks[-1]
    whole, _, fraction = digits.rpartition(last)
    if last not in ".," or marks.count(last) > 1:
        whole, fraction = digits, ""
    elif len(marks) == 1 and _GROUPS.fullmatch(f"{whole}_{fraction}"):
        if decimal_mark is None:
            raise ValueError("a mark that may be decimal or may group")
        if last != decimal_mark:
            whole, fraction = digits, ""
    grouping = set(re.findall(r"\D", whole))
    is_even = _GROUPS.fullmatch(re.sub(r"\D", "_", whole)) or _INDIAN_GROUPS.fullmatch(whole)
    if len(grouping) > 1 or (grouping and not is_even):
        raise ValueError("uneven groups")
    return re.sub(r"\D", "", whole), fraction


def _is_negative(before: str) -> bool:
    """Whether a minus stands directly before the number, or before its currency sign."""
    found = _MINUS.search(before)
    if not found:
        return False
    letters, sign = found.groups()
    if len(found[0]) == 1 or (sign and unicodedata.category(sign) == "Sc"):
        return True
    if letters.lower() in _CURRENCY_WORDS or (len(letters) == 3 and letters.isupper()):
        return True
    if letters:
        raise ValueError("a minus before a word that may be a currency")
    return False
