"""Dates and times that count from the response's `Date`."""

import math
import warnings
from datetime import UTC, datetime, timedelta

import pytest
from babel.dates import format_timedelta
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapekit_suite import Page, Visit, load
from scrapekit_suite.languages.crawlfile.dates import check_pattern, read_moment
from scrapekit_suite.languages.crawlfile.locales import locale_named
from scrapekit_suite.languages.crawlfile.reading import Reading
from tests.support import HTML

DATE = "Tue, 10 Mar 2026 02:00:00 GMT"
NOW = datetime(2026, 3, 10, 2, tzinfo=UTC)
PAGE = Page("", headers={b"Date": DATE.encode()})


def moment(text, locale=None, with_time=False, page=PAGE):
    try:
        own = locale and locale_named(locale)
        return read_moment(text, own, None, with_time=with_time, clock=Reading(page, {}).now)
    except ValueError:
        return None


@pytest.mark.parametrize(
    ("text", "locale", "day"),
    [
        ("Posted 2 days ago by user42", None, 8),
        ("12 comments · a day ago", None, 9),
        ("2d ago", None, 8),
        ("about 3 hours ago", None, 9),
        ("5 mins ago", None, 10),
        ("Yesterday at 14:30", None, 9),
        ("the day before yesterday", None, 8),
        ("Today", "de", 10),
        ("in 3 days", None, 13),
        ("just now", None, 10),
        ("gestern", "de", 9),
        ("Vorgestern", "de-CH", 8),
        ("vor einem Tag", "de", 9),
        ("avant-hier", "fr", 8),
        ("aujourd'hui", "fr", 10),
        ("il y a 3 jours", "fr", 7),
        ("hace un día", "es", 9),
        ("5 дней назад", "ru", 5),
        ("发布于3天前", "zh", 7),
        ("一昨日", "ja", 8),
        ("قبل يومين", "ar", 8),
        ("3 March 2026 (2 days ago)", None, 3),
    ],
)
def test_dates(text, locale, day):
    assert moment(text, locale) == f"2026-03-{day:02}"


@pytest.mark.parametrize(
    ("text", "locale", "expected"),
    [
        ("3 hours ago", None, "2026-03-09T23:00:00+00:00"),
        ("an hour ago", None, "2026-03-10T01:00:00+00:00"),
        ("vor 5 Min.", "de", "2026-03-10T01:55:00+00:00"),
        ("now", None, "2026-03-10T02:00:00+00:00"),
        ("yesterday at 2:30 pm", None, "2026-03-09T14:30:00"),
        ("Gestern, 14:30 Uhr", "de", "2026-03-09T14:30:00"),
        ("today 17:00 PDT", None, "2026-03-09T17:00:00-07:00"),
        ("2 days ago", None, None),
        ("yesterday", None, None),
        ("a week ago at 14:30", None, None),
    ],
)
def test_times(text, locale, expected):
    assert moment(text, locale, with_time=True) == expected


@pytest.mark.parametrize(
    "text",
    """2 weeks ago|a month ago|3 years ago|last week|2-3 days ago|1.5 days ago|30+ days ago
    |over 2 days ago|1 day 3 hours ago|1 year, 2 days ago|a year and a day ago|today or tomorrow
    |3 March - today|Buy now|gestern|999999 days ago|9999999 days ago|2 days""".split("|"),
)
def test_what_is_coarse_or_unsure_is_unreadable(text):
    assert moment(text.strip()) is None


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.sampled_from("en de fr es it pt nl pl cs ru uk tr sv fi ja zh ko ar he hi th".split()),
    st.sampled_from(["minute", "hour", "day"]),
    st.integers(-400, 400).filter(bool),
    st.sampled_from(["long", "short"]),
)
def test_what_cldr_writes_is_read_back(locale, unit, count, width):
    distance = timedelta(**{f"{unit}s": count})
    text = " ".join(format_timedelta(distance, unit, math.inf, True, width, locale).split())
    expected = (NOW + distance).date() if unit == "day" else NOW + distance
    assert moment(text, locale, with_time=unit != "day") == expected.isoformat()


def test_the_time_of_a_page_with_no_date():
    assert moment("today", page=Page("")) is None
    response = Page("", headers={b"Content-Type": b"text/html", b"Date": b"soon"})
    assert moment("now", with_time=True, page=response) is None


def test_a_saved_test_gives_the_same_date(serve, write, scrapekit, tmp_path):
    site = serve({"/": (200, {**HTML, "Date": DATE}, b"<p>3 hours ago")})
    rules = "fields: {at: {css: p, type: datetime}, day: {css: p, expr: date(value)}}"
    file = write("site.yaml", f"start: {site.url}/\n{rules}")
    assert scrapekit("record", file, site.url).status == 0
    assert scrapekit("test", file).status == 0
    saved = "".join(path.read_text() for path in tmp_path.rglob("*.json"))
    assert "2026-03-09T23:00:00+00:00" in saved


def test_a_repeated_page_ends_a_list_though_its_times_move(write):
    rules = "each: li\nfields: {at: {xpath: ., type: datetime}}\nnext: {param: page}"
    definition, visit = load(write("a.yaml", rules)), Visit("http://a.test/?page=1")
    pages = []
    for second in range(3):
        headers = {b"Date": DATE.replace(":00 ", f":0{second} ").encode()}
        pages.append(definition.read(Page("<li>3 hours ago", visit.url, headers, visit=visit)))
        visit = next((found for found in pages[-1] if isinstance(found, Visit)), None)
    assert not any(isinstance(found, dict) for found in pages[1])
    assert pages[2] == []


def test_a_format_with_no_year_never_reaches_strptime():
    with warnings.catch_warnings(action="error"), pytest.raises(ValueError, match="lacks the year"):
        check_pattern("%d %B %%Y")


@pytest.mark.parametrize(
    ("text", "locale", "day"),
    [
        ("yesterday", None, 9),
        ("yesterday", "en", 9),
        ("yesterday", "en-US", 8),
        ("2 days ago", "es-MX", 7),
        ("3 hours ago", "ja", 10),
        ("yesterday at 14:30 PDT", None, 8),
        ("yesterday at 14:30 UTC", "en-US", 9),
    ],
)
def test_a_day_is_that_of_the_zone_in_the_text_or_of_the_country(text, locale, day):
    assert moment(text, locale) == f"2026-03-{day:02}"
