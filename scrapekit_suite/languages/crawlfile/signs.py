"""Tells from the text around a number whether it is negative."""

import re
import unicodedata
from functools import cache

_MINUS = "\u2212\ufe63\uff0d\u207b\u2796"
_DASH = f"\\-\u2010\u2011\u2012\u2013\u2014{_MINUS}"
_CURRENCY_WORDS = frozenset("fr ft kr kč lei r rm rp rs zł руб грн лв".split())  # noqa: RUF001

# A dash, and between it and the number at most a currency.
_SIGN_BEFORE = re.compile(
    rf"(?P<dash>[{_DASH}])(?P<gap> ?)(?P<word>[^\W\d]{{0,3}})(?P<symbol>[^\w\s{_DASH}])? ?$"
)
_SIGN_AFTER = re.compile(rf" ?(?:[^\w\s.,]|[^\W\d]{{1,3}})? ?[{_DASH}] ?(?P<rest>[^{_DASH}]*)$")
_MAY_BE_SIGN = re.compile(
    r"(?:[±∓▲△▼▽▾↓⬇]|\+/-|\b(?:minus|moins|menos|meno|negative|минус)|负|マイナス) ?\W? ?$",
    re.IGNORECASE,
)
_CREDIT_OR_DEBIT = re.compile(r" ?\W? ?(?:(?:CR|DR|DB|Dr)\b|[▼▽↓])")
_WORD_AT_END = re.compile(r"([^\W\d]+)\.? ?$")


def has_currency(text: str) -> bool:
    """Whether a text has a currency's sign, its code, or a common short name for one."""
    if any(unicodedata.category(char) == "Sc" for char in text):
        return True
    return any(map(_is_currency, re.findall(r"[^\W\d]+", text)))


def is_negative(before: str, digits: str, after: str) -> bool:
    """Raise ValueError for a sign that may or may not mean negative."""
    if _MAY_BE_SIGN.search(before) or _CREDIT_OR_DEBIT.match(after):
        raise ValueError("a sign that may mean negative")
    if _is_in_accounting_brackets(before, digits, after) or _has_trailing_minus(after):
        raise ValueError("a sign that may mean negative")
    found = _SIGN_BEFORE.search(before)
    if not found:
        return False
    lead, dash = before[: found.start()], found["dash"]
    between = found["word"] + (found["symbol"] or "")
    if between and not has_currency(between) and between not in ("%", "."):
        if found["word"] and not found["gap"] and not lead[-1:].isalnum():
            raise ValueError("a minus before a word that may be a currency")
        return False
    if dash in _MINUS:
        return True
    if lead[-1:].isalnum():
        # `SKU-5` is a name, but `EUR-5` may be an amount.
        word = _WORD_AT_END.search(lead)
        if word and _is_currency(word[1]):
            raise ValueError("a dash that may be a minus")
        return False
    if dash == "\u2014" and not found["gap"]:
        raise ValueError("a dash that may be a minus")
    return not found["gap"] or _is_spaced_minus(lead.strip(), dash, after)


def _is_spaced_minus(lead: str, dash: str, rest: str) -> bool:
    """`- 5 €` is negative, `Pen - 5 €` is not, and `- 5 pens` may be an entry of a list."""
    is_currency_alone = len(lead) <= 3 and has_currency(lead)
    if lead and not is_currency_alone and lead[-1] not in ":(=":
        return False
    if dash == "\u2014" or not _has_only_currencies(rest):
        raise ValueError("a dash that may be a minus")
    return True


def _has_trailing_minus(after: str) -> bool:
    """As in `5.00-`. The dash in `5,-` stands for no cents, and that in `10-inch` joins words."""
    found = _SIGN_AFTER.match(after)
    # In India `500/-` is a price without paise.
    return bool(found and _has_only_currencies(found["rest"]) and not after.startswith("/-"))


def _is_in_accounting_brackets(before: str, digits: str, after: str) -> bool:
    """Accounts write `($5.00)` for a loss. A count, as in `Reviews (123)`, has no currency."""
    outer_before, opening, inner_before = before.rpartition("(")
    inner_after, closing, outer_after = after.partition(")")
    inner = inner_before + " " + inner_after
    if not (opening and closing) or ")" in inner_before or "(" in inner_after:
        return False
    if not _has_only_currencies(inner) or re.search(f"[+{_DASH}]", inner):
        return False
    outer = outer_before + outer_after
    if has_currency(inner) or has_currency(outer_before[-4:] + " " + outer_after[:4]):
        return True
    has_fraction = re.search(r"[.,](?:\d\d?|\d{4,})$", digits) is not None
    return (has_fraction or "%" in inner + outer) and not any(map(str.isalpha, outer))


def _has_only_currencies(text: str) -> bool:
    return all(map(_is_currency, re.findall(r"[^\W\d]+", text)))


def _is_currency(word: str) -> bool:
    if len(word) == 3 and word.isupper() and word.isascii():
        return word in _currency_codes()
    return word.lower() in _CURRENCY_WORDS


@cache
def _currency_codes() -> set[str]:
    from babel.numbers import list_currencies

    return list_currencies()
