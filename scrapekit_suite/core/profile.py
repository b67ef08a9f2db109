"""What a run's items looked like, in a few numbers that later runs are compared with."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from zlib import crc32

BLANK: tuple[object, ...] = (None, "", [], {})
# Items whose keys are data, not fields, would fill the report.
MAX_FIELDS = 200
_SAMPLE_SIZE = 200
_EXAMPLES = 3

# What is kept of a value: a number itself, or a checksum. None for a blank.
Token = float | str | None
# Begins the checksum of a text that begins with a letter, and so is no date or code.
_WORDS = "w"


def is_filled(value: Any) -> bool:
    """Text that is kept as it was written may be nothing but spaces, as `&nbsp;` in a cell is."""
    return bool(value) and not value.isspace() if isinstance(value, str) else value not in BLANK


def token_of(value: Any) -> Token:
    """Return a stand-in that is equal for equal values, in every process."""
    if not is_filled(value):
        return None
    if type(value) in (int, float) and abs(value) < 1e300:
        return float(value)
    text = value if isinstance(value, str) else repr(value)
    return f"{_WORDS * text[0].isalpha()}{crc32(text.encode(errors='replace')):x}"


class FieldProfile(NamedTuple):
    """One field of a run. It holds no scraped text."""

    filled: int
    # The items that could have had a value.
    of: int
    # How many values were looked at, how many of them differed, and the commonest one's count.
    sampled: int = 0
    distinct: int = 0
    commonest: int = 0
    is_words: bool = False
    # Of the numbers but 0 among them: their count, and the median and deviation of their log10.
    numbers: int = 0
    magnitude: float = 0
    deviation: float = 0

    @property
    def share(self) -> float:
        return self.filled / max(self.of, 1)


class Profile(NamedTuple):
    """One run, as the history keeps it."""

    items: int
    pages: int = 0
    kinds: Mapping[str, int] = {}
    fields: Mapping[str, FieldProfile] = {}
    # The text of each selector, and whether it matched anywhere.
    selectors: Mapping[str, bool] = {}
    # Differs between runs whose files list other start URLs.
    start_list: str = ""

    @classmethod
    def from_json(cls, values: Sequence[Any]) -> "Profile":
        profile = cls(*values)
        fields = {name: FieldProfile(*numbers) for name, numbers in profile.fields.items()}
        return profile._replace(fields=fields)


class FieldCounts:
    """Counts which fields are filled, and keeps an even sample of the items' values."""

    def __init__(self) -> None:
        self.items = 0
        # For each field: the items that have a value in it, and those that could have.
        self.filled: Counter[str] = Counter()
        self._declared: Counter[str] = Counter()
        self._sample: list[tuple[str | None, Mapping[str, Token]]] = []
        # Only one item in this many is sampled.
        self._one_in = 1

    def add(self, fields: Mapping[str, Any], declares: bool, url: str | None, raw: bool) -> None:
        """Count an item. `declares` is whether it holds all of its kind's fields, blank or not.

        The values are `raw`, or else they are tokens already.
        """
        self.items += 1
        filled, declared = self.filled, self._declared
        for name, value in fields.items():
            if name in filled or len(filled) < MAX_FIELDS:
                filled[name] += is_filled(value)
                declared[name] += declares
        if _scattered(self.items) * self._one_in < 1:
            known = (name for name in fields if name in filled)
            tokens = {name: token_of(fields[name]) if raw else fields[name] for name in known}
            self._sample.append((url, tokens))
            if len(self._sample) == 2 * _SAMPLE_SIZE:
                del self._sample[::2]
                self._one_in *= 2

    def share(self, name: str) -> float:
        return self.filled[name] / (self._declared[name] or self.items or 1)

    def profile_of(self, name: str) -> FieldProfile:
        tokens = self._tokens(name)
        counts = Counter(tokens)
        commonest, times = counts.most_common(1)[0] if counts else (None, 0)
        sizes = sorted(math.log10(abs(token)) for token in tokens if _is_size(token))
        mean = sum(sizes) / max(len(sizes), 1)
        return FieldProfile(
            self.filled[name],
            self._declared[name] or self.items,
            len(tokens),
            len(counts),
            times,
            str(commonest).startswith(_WORDS),
            len(sizes),
            round(sizes[len(sizes) // 2], 3) if sizes else 0,
            round(math.dist(sizes, [mean] * len(sizes)) / math.sqrt(max(len(sizes), 1)), 3),
        )

    def urls_without(self, name: str) -> list[str]:
        """Return a few pages whose items lack a field."""
        return self._urls_with(name, None)

    def urls_of_commonest(self, name: str) -> list[str]:
        """Return a few pages whose items have a field's commonest value."""
        commonest = Counter(self._tokens(name)).most_common(1)
        return self._urls_with(name, commonest[0][0]) if commonest else []

    def _tokens(self, name: str) -> list[Any]:
        found = (tokens.get(name) for _, tokens in self._sample)
        # A job of version 1 has the whole number 1 for every value.
        return [token for token in found if isinstance(token, str | float)]

    def _urls_with(self, name: str, token: Token) -> list[str]:
        # Where items declare their fields, one that lacks the name is of another kind.
        absent = "" if self._declared[name] else None
        urls = (url for url, tokens in self._sample if url and tokens.get(name, absent) == token)
        return list(dict.fromkeys(urls))[:_EXAMPLES]


def _scattered(number: int) -> float:
    """Spread whole numbers evenly over 0 to 1, in step with no pattern that a site may have."""
    return number * 0.6180339887498949 % 1


def _is_size(token: Token) -> bool:
    return isinstance(token, float) and token != 0
