"""The time zone that a text names. One that could be several zones makes the time unreadable."""

import re
from datetime import datetime, timedelta, timezone, tzinfo

from scrapekit_suite.languages.crawlfile.locales import Locale

_HOURS = {
    -10: "HST", -9: "AKST", -8: "PST AKDT", -7: "PDT MST", -6: "MDT", -5: "EST CDT", -4: "EDT",
    -3.5: "NST", -3: "BRT", -2.5: "NDT", 0: "UTC GMT UT WET WEZ", 1: "CET MEZ SEČ WAT WEST",
    2: "CEST MESZ SELČ EET OEZ SAST CAT", 3: "EEST OESZ MSK EAT \u041c\u0421\u041a", 5: "PKT",
    7: "WIB ICT", 8: "HKT SGT AWST PHT WITA", 9: "JST KST", 9.5: "ACST", 10: "AEST", 10.5: "ACDT",
    11: "AEDT", 12: "NZST", 13: "NZDT",
}  # fmt: skip
_OFFSETS = {name: hours for hours, names in _HOURS.items() for name in names.split()}
# These mean different zones in different countries, so only the locale's country settles them.
_BY_COUNTRY: dict[str, dict[str, float]] = {
    "BST": {"GB": 1, "BD": 6},
    "CST": {"US": -6, "CA": -6, "MX": -6, "CN": 8, "TW": 8},
    "IST": {"IN": 5.5, "IE": 1, "IL": 2},
    "AST": {"CA": -4, "PR": -4, "SA": 3},
    "PST": {"PH": 8},
}
_PLACES = {
    "ET": "America/New_York",
    "CT": "America/Chicago",
    "MT": "America/Denver",
    "PT": "America/Los_Angeles",
}
# These count only right after the time, since they are words or other abbreviations too.
_ALSO_WORDS = frozenset("CAT EAT EST WAT WEST WET UT ICT ET CT MT PT".split())

_OFFSET = re.compile(r"\b(?:utc|gmt) ?([-+\u2212]) ?(\d\d?)(?:[:.]?(\d\d))?(?![\d:])")
_NEXT_WORD = re.compile(r"[ ,(\[]*(?:(?:h|hrs?|uhr)\b\.?[ ,(\[]*)?([^\W\d]+)(?P<rest>.*)")
_IANA_NAME = re.compile(
    r"\b(?:Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)/[\w/+-]+"
)
_IN_WORDS = re.compile(
    r"^[ ,(\[]*(?:(?:[^\W\d]+ ){1,3}time\b(?! ?[:\d])|(?:eastern|central|mountain|pacific)\W*$"
    r"|(?:heure|hora|horário|ora) (?!local)|по моск|(?:\w+ )?(?!orts)\w+zeit\b(?! ?[:\d]))"
)


def named_zone(after: str, written: str, moment: datetime, locale: Locale | None) -> tzinfo | None:
    """The zone of a time, from the text `after` it (in lower case) and the text as `written`."""
    offsets = {_offset(*found) for found in _OFFSET.findall(written.lower())}
    offsets |= {_offset_in(place, moment) for place in _IANA_NAME.findall(written)}
    if not offsets:
        offsets = {offset_named(name, moment, locale) for name in _abbreviations(after, written)}
    if len(offsets) > 1:
        raise ValueError("more than one time zone")
    if offsets:
        return timezone(offsets.pop())
    if _IN_WORDS.match(after.replace("local time", "")) or _has_long_name(written, locale):
        raise ValueError("a time zone in words")
    return None


def offset_named(name: str, moment: datetime, locale: Locale | None) -> timedelta:
    """The offset for an abbreviation in capitals. Raises ValueError."""
    if name in _PLACES:
        return _offset_in(_PLACES[name], moment)
    country = (locale and locale.cldr.territory) or ""
    hours = _BY_COUNTRY.get(name, {}).get(country, _OFFSETS.get(name))
    if hours is None:
        raise ValueError("a time zone that is unknown, or could be several")
    return timedelta(hours=hours)


def _abbreviations(after: str, written: str) -> set[str]:
    words = set(re.findall(r"\b[^\W\d]{2,5}\b", written))
    names = {word for word in words if word in _OFFSETS or word in _BY_COUNTRY} - _ALSO_WORDS
    found = _NEXT_WORD.match(after)
    if not found:
        return names
    name, rest = found[1].upper(), found["rest"]
    if name == "SAT":  # the day of the week
        return names
    is_last = not rest[:2].strip()[:1].isalpha()
    is_known = name in _OFFSETS or name in _BY_COUNTRY or name in _PLACES
    if is_known and re.match(r"[-+\u2212]\d", rest):
        raise ValueError("an offset from a zone that is not UTC")
    if is_known and (is_last or name not in _ALSO_WORDS):
        return names | {name}
    if name in words and (is_known or name.endswith(("T", "Z")) or name.startswith(("HN", "HA"))):
        # In "19:30 EST on Friday" it is a zone, but in "19:30 WEST END" it may not be.
        if rest.split()[:1] and rest.split()[0].upper() in words and not is_last:
            raise ValueError("a word that may be a time zone")
        return names | {name}
    return names


def _has_long_name(written: str, locale: Locale | None) -> bool:
    text = written.lower()
    return locale is not None and len(text) > 20 and any(name in text for name in locale.zone_names)


def _offset(sign: str, hours: str, minutes: str) -> timedelta:
    offset = timedelta(hours=int(hours), minutes=int(minutes or 0))
    return offset if sign == "+" else -offset


def _offset_in(place: str, moment: datetime) -> timedelta:
    from zoneinfo import ZoneInfo

    try:
        zone = ZoneInfo(place)
    except (KeyError, OSError):
        raise ValueError("an unknown time zone") from None
    offset = zone.utcoffset(moment)
    if offset is None or offset != zone.utcoffset(moment.replace(fold=1)):
        raise ValueError("a time at which the clocks change")
    return offset
