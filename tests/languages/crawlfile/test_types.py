"""Numbers and dates. None stands for unreadable."""

import json
from contextlib import suppress
from datetime import date

import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.languages.crawlfile.dates import read_moment
from scrapekit_suite.languages.crawlfile.locales import locale_named
from scrapekit_suite.languages.crawlfile.numbers import read_number
from scrapekit_suite.languages.crawlfile.text import squeeze


@pytest.fixture
def typed(extract):
    def run(kind, html, **keys):
        field = {"css": "p", "type": kind, **{k: v for k, v in keys.items() if v}}
        return extract(json.dumps({"fields": {"it": field}}), f"<p>{html}</p>")[0]["it"]

    return run


NUMBERS = {
    **dict.fromkeys(["1.299,50", "1,299.50", "1 299,50", "1'299.50", "1\u202f299.5 €"], 1299.5),
    **dict.fromkeys(["1.234.567", "1,234,567", "12,34,567", "1 234 567", "1’234’567"], 1234567),
    "4,5": 4.5,
    "19.99": 19.99,
    "0,125": 0.125,
    "1299.000": 1299,
    ",89": 0.89,
    "12,-": 12,
    "1 299,500": 1299.5,
    "1,234.567": 1234.567,
    "(12 reviews)": 12,
    "Fr.5": 5,
    "$.99": 0.99,
    **dict.fromkeys(["-5", "−5", "-$5", "$-5", "-5.00 $", "- € -5", "-R$ 5", "-CHF 5", "–5"], -5),
    **dict.fromkeys(["SKU-5", "Price - 5", "5kg", "5 MB", "5m", "5 m²", "<sup>$</sup>5", "٥"], 5),
    "4.<sup>50</sup>": 4.5,
    **dict.fromkeys(["-kr 5", "-zł5", "-Fr. 5"], -5),
    **dict.fromkeys(["4 <sup>500</sup>", "1,5 Mill. €", "1,5 M€", "-ab 5"]),
    **dict.fromkeys(
        ["1.299", "12,500", "1.23.456", "1,2,3", "1234,567.8", "1.234,5,6", "0.123.456"]
    ),
    **dict.fromkeys(["10 - 20", "2 for 5", "1.2k", "3 Mio.", "2 million", "5B", "4<sup>50</sup>"]),
    **dict.fromkeys(
        ["4<sup>500</sup>", "4⁵⁰", "1½", "1e5", "free", "1 29", "9" * 400, "3 Milliarden"]
    ),
}


@pytest.mark.parametrize(("text", "wanted"), NUMBERS.items(), ids=lambda at: str(at)[:20])
def test_numbers(typed, text, wanted):
    assert typed("number", text) == wanted


@pytest.mark.parametrize(
    ("text", "locale", "wanted"),
    [
        ("1.299", "de", 1299),
        ("1.299", "en", 1.299),
        ("12,500", "de", 12.5),
        ("12,500", "en-GB", 12500),
        ("1.299", "de-CH", 1.299),
        ("19.99", "de", 19.99),
    ],
)
def test_a_locale_settles_only_what_is_ambiguous(typed, text, locale, wanted):
    assert typed("number", text, locale=locale) == wanted


def test_a_fields_locale_beats_the_files_and_jsonld_beats_both(extract):
    rules = """
        locale: de
        fields:
          file: {css: p, type: number}
          own: {css: p, type: number, locale: en}
          data: {jsonld: Offer, json: price, type: number}
    """
    page = (
        '<p>1.299</p><script type="application/ld+json">{"@type":"Offer","price":"1.299"}</script>'
    )
    assert extract(rules, page) == [{"file": 1299, "own": 1.299, "data": 1.299}]


def test_integers_and_json_numbers(typed, extract):
    assert [typed("integer", text) for text in ("7", "7,00", "7.5")] == [7, 7, None]
    assert type(typed("integer", "7,00")) is int
    rules = "locale: de\neach: '@'\nfields: {n: {type: number}}"
    assert [item["n"] for item in extract(rules, '[1.299, "1.299", true, [1]]')] == [
        1.299,
        1299,
        None,
        None,
    ]


APRIL_3 = "2026-04-03"


@pytest.mark.parametrize(
    ("text", "locale", "wanted"),
    [
        *((text, None, APRIL_3) for text in ["2026-04-03", "2026/04/03", "2026年4月3日"]),
        *((text, None, APRIL_3) for text in ["3 April 2026", "Apr 3, 2026", "Fri, 03-APR-2026"]),
        ("Updated on the 3rd of April, 2026 (5 comments)", None, APRIL_3),
        ("2026-04-03T23:30:00-08:00", "de", APRIL_3),
        ("5. März 2026", "de", "2026-03-05"),
        ("5 Mar 2026", "de", "2026-03-05"),
        ("1er avr. 2026", "fr", "2026-04-01"),
        ("3 de abril de 2026", "es", APRIL_3),
        ("3 апреля 2026 г.", "ru", APRIL_3),
        ("5. März 2026", None, None),
        ("04/03/2026", "en-US", APRIL_3),
        *(("03.04.2026", locale, APRIL_3) for locale in ["de", "fr", "en-GB"]),
        *(("13/04/2026", locale, None) for locale in [None, "en", "en-US", "ja"]),
        *((text, "de", None) for text in ["31.02.2026", "03.04.26", "yesterday", "April 2026"]),
        *((text, "de", None) for text in ["3 April", "2026-04-03 2026-04-05", "3.-5. April 2026"]),
        ("3 March - 5 April 2026", None, None),
        ("No. 12 - April 3, 2026", None, APRIL_3),
    ],
)
def test_dates(typed, text, locale, wanted):
    assert typed("date", text, locale=locale) == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("2026-04-03T09:30:00Z", "T09:30:00+00:00"),
        ("2026-04-03T09:30:05.123-05:00", "T09:30:05-05:00"),
        ("2026-04-03T09:30-05:00", "T09:30:00-05:00"),
        ("Fri, 3 Apr 2026 09:30:00 +0530", "T09:30:00+05:30"),
        ("2026-04-03 9:30", "T09:30:00"),
        ("12:05 a.m. on April 3, 2026", "T00:05:00"),
        ("3 April 2026, 9 pm", "T21:00:00"),
        ("3 April 2026, 9.30 Uhr", "T09:30:00"),
        ("3 April 2026", "T00:00:00"),
        ("3 April 2026, 10:00-12:00", None),
        ("3 April 2026, 10:00 to 12:00", None),
        ("3 April 2026, 25:00", None),
        ("3 April 2026 um 14 Uhr 30", "T14:30:00"),
        ("2026-04-03T093005Z", "T09:30:05+00:00"),
        ("2026-04-03 09:30:00 Z", "T09:30:00+00:00"),
        ("2026-04-03 09:30 -05:00", "T09:30:00-05:00"),
        ("2026-04-03 09:30 GMT+2", "T09:30:00+02:00"),
        ("3 April 2026 09:30 +5 comments", "T09:30:00"),
        *(
            (text, None)
            for text in ["3 April 2026, 9.30", "3 April 2026 9-11 am", "2026年4月3日 下午3:30"]
        ),
    ],
)
def test_times(typed, text, wanted):
    assert typed("datetime", text) == (wanted and APRIL_3 + wanted)


def test_the_german_word_am_is_not_the_morning(typed):
    assert typed("datetime", "3. April 2026, 12:30 am Markt", locale="de") == APRIL_3 + "T12:30:00"
    assert typed("datetime", "Folge 3 am 3. April 2026", locale="de") == APRIL_3 + "T00:00:00"


def test_a_regex_does_not_join_raised_digits(typed):
    assert typed("number", "$4<sup>50</sup>", re=r"[\d.]+") is None
    assert typed("number", "$4<sup>50</sup>", re=r"(\d+)\d\d") == 4


def test_a_number_that_is_known_never_meets_the_locale(extract):
    rules = """
        locale: de
        fields:
          a: {css: p, type: number}
          b: {value: "${a}", type: number}
          c: {value: 1.250, type: number}
    """
    assert extract(rules, "<p>1,234") == [{"a": 1.234, "b": 1.234, "c": 1.25}]


def test_formats(typed):
    zoned = typed("datetime", "3 Apr 2026 09:30Z", format="%d %b %Y %H:%M%z", locale="de")
    assert zoned == APRIL_3 + "T09:30:00+00:00"
    assert typed("date", "03.04.26", format="%d.%m.%y") == APRIL_3
    assert typed("date", "on 03.04.26", format="%d.%m.%y") is None
    assert typed("date", "März 5 26", format="%B %d %y", locale="de") == "2026-03-05"
    assert typed("datetime", "86400", format="unix") == "1970-01-02T00:00:00+00:00"
    assert typed("date", "1775208600000", format="unix") is None


LOCALES = st.sampled_from(["en_US", "en_GB", "en_IN", "de", "de_CH", "fr", "es", "ru", "pl", "it"])


@given(st.decimals(-(10**9), 10**9, places=3), LOCALES)
def test_a_number_as_cldr_writes_it_reads_back(number, locale):
    text = squeeze(format_decimal(number, locale=locale))
    assert read_number(text, locale_named(locale).decimal_mark) == float(number)


@given(st.dates(date(1900, 1, 1), date(2100, 1, 1)), LOCALES, st.sampled_from(["medium", "long"]))
def test_a_date_as_cldr_writes_it_reads_back(day, locale, style):
    text = squeeze(format_date(day, style, locale))
    assert read_moment(text, locale_named(locale), None, with_time=False) == day.isoformat()


@given(st.text("0129.,:- '/TZ+kMay$\0", max_size=24))
def test_any_text_is_read_or_refused(text):
    with suppress(ValueError):
        assert isinstance(read_number(text), int | float)
    with suppress(ValueError):
        assert read_moment(text, locale_named("de"), None, with_time=True)[10] == "T"
