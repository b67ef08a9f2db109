"""Words that say which half of the day an hour is in: "in the evening", "noon", "下午"."""

import re
from functools import cache

from scrapekit_suite.languages.crawlfile.locales import Locale, words_of_any_locale

_NOON, _MIDNIGHT = frozenset({12}), frozenset({0})
# Dates in English, Chinese, Japanese and Korean are read without a locale, and so are these.
_ALWAYS = {
    word.replace("_", " "): frozenset(hours)
    for words, hours in (
        ("noon midday 正午", _NOON),
        ("midnight 午夜", _MIDNIGHT),
        ("上午 午前 오전", range(12)),
        ("下午 午後 오후", range(12, 24)),
        ("凌晨", range(6)),
        ("morning in_the_morning 早上 早晨 清晨", range(6, 12)),
        ("中午", (12, 13)),
        ("afternoon in_the_afternoon", range(12, 18)),
        ("evening in_the_evening tonight 晚上 傍晚 晚间 晚間", range(18, 24)),
        ("night at_night", (21, 22, 23, 0, 1, 2, 3, 4, 5)),
    )
    for word in words.split()
}
# How far outside its period an hour may lie: people differ on when the evening starts.
_LEEWAY = 3
# What may stand between an hour and its period.
_UNIT = r"(?: ?(?:o'clock|h|heures?|horas?|uhr|uur|час\w*|बजे)(?![^\W\d]))?[ ,(]*"
_HOUR = r"(?<![\d:./-])(\d{1,2})(?:\.(\d\d))?(?![\d:]|h\d|\.\d)"


class DayPeriods:
    """All texts are in lower case."""

    def __init__(self, locale: Locale | None) -> None:
        own = locale.day_periods if locale else {}
        # The pattern for times reads these itself.
        own = {word: own[word] for word in own if not re.fullmatch(r"[ap]\.? ?m\.?", word)}
        self._hours = {word.rstrip("."): hours for word, hours in (_ALWAYS | own).items()}
        words = "|".join(map(_whole_word, sorted(self._hours, key=len, reverse=True)))
        self._word = re.compile(words)
        self._before = re.compile(rf"({words})\.?[ ,]*(?:(?:at|um|à) )?$")
        self._after = re.compile(rf"{_UNIT}({words})\.?")
        self._hour_before = re.compile(rf"{_HOUR}(?={_UNIT}(?:{words}))")
        self._hour_after = re.compile(rf"({words})(\.? ?){_HOUR}(?! ?[^\W\d])")

    def with_clock_times(self, text: str) -> str:
        """Write "8 in the evening" and "noon" with hours and minutes."""
        if not self._word.search(text):
            return text
        for count in re.finditer(r"(?<![\d:.])\d\d? (\w+)", text):
            if 3 in self._hours.get(count[1], ()) and 8 not in self._hours[count[1]]:
                raise ValueError("an hour of the night, or a number of nights")
        text = self._hour_before.sub(lambda found: f"{found[1]}:{found[2] or '00'}", text)
        text = self._hour_after.sub(
            lambda found: f"{found[1]}{found[2]}{found[3]}:{found[4] or '00'}", text
        )

        def clock_time(found: re.Match[str]) -> str:
            hours = self._hours[found[0]]
            is_beside_hour = re.search(rf"\d{_UNIT}$", text[: found.start()][-20:]) or re.match(
                r" ?\d", text[found.end() : found.end() + 2]
            )
            if hours not in (_NOON, _MIDNIGHT) or is_beside_hour:
                return found[0]
            return f"{min(hours):02}:00"

        return self._word.sub(clock_time, text)

    def apply(self, hour: int, before: str, after: str) -> tuple[int, str, str]:
        """The hour on the 24-hour clock, and the texts around it without its period."""
        leading, trailing = self._before.search(before), self._after.match(after)
        periods = {self._hours[found[1]] for found in (leading, trailing) if found}
        if not periods:
            if 1 <= hour <= 12:
                self._check_unsettled(hour, before, after)
            return hour, before, after
        hours = {_hour_within(hour, period) for period in periods}
        if len(hours) > 1:
            raise ValueError("two periods of the day")
        before = before[: leading.start()] if leading else before
        return hours.pop(), before, after[trailing.end() :] if trailing else after

    def follows_date(self, text: str) -> bool:
        """Whether a period stands in place of a time. `|` stands for the date."""
        found = self._after.match(text.partition("|")[2].lstrip(" 日일"))
        return found is not None and len(found[1].encode()) > 3

    def _check_unsettled(self, hour: int, before: str, after: str) -> None:
        """Raise ValueError for a period that stands apart, or is in another language."""
        for word in self._word.findall(f"{before} | {after}"):
            if len(word) > 3 and _hour_within(hour, self._hours[word]) != hour:
                raise ValueError("a period of the day that may belong to the time")
        following = re.sub(f"^{_UNIT}", "", after).split()[:4]
        nearby = [" ".join(following[:count]) for count in range(1, len(following) + 1)]
        nearby += [word for word in before.split()[-1:] if not word.isascii() or len(word) > 3]
        for words in (words.rstrip(".,)") for words in nearby):
            is_distinct = len(words) > 2 or not words.isascii() or following == [words]
            if is_distinct and words in words_of_any_locale("day_periods"):
                raise ValueError("a period of the day in another language: name the locale")


@cache
def day_periods(locale: Locale | None) -> DayPeriods:
    return DayPeriods(locale)


def _hour_within(hour: int, period: frozenset[int]) -> int:
    if hour == 12 and not (12 in period or (0 in period and 23 not in period)):
        raise ValueError("twelve o'clock, which may be noon, or midnight on either day")
    if max(period) < 12 and period != _MIDNIGHT:
        period |= frozenset(range(1, 12))  # "2 in the morning"

    def distance(candidate: int) -> int:
        return min(min((candidate - known) % 24, (known - candidate) % 24) for known in period)

    best, *others = sorted({hour % 12, hour % 12 + 12} if hour <= 12 else {hour}, key=distance)
    if distance(best) > _LEEWAY or any(distance(other) == distance(best) for other in others):
        raise ValueError("an hour that does not fit its period of the day")
    return best


def _whole_word(word: str) -> str:
    """Scripts from Thai onwards put no space between words."""
    if ord(word[0]) >= 0xE00:
        return re.escape(word)
    return rf"(?<![^\W\d]){re.escape(word)}(?![^\W\d])"
