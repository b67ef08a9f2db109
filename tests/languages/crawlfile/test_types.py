"""Numbers and dates. None stands for unreadable."""

import json
from contextlib import suppress
from datetime import date, datetime

import pytest
from babel.dates import format_date, format_datetime
from babel.numbers import format_compact_decimal, format_decimal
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
    # Scales, and units that look like them.
    **dict.fromkeys(["$12 M", "1.2 K", "$5m", "₹5 L", "2 Cr", "1,2 Md€", "5 тыс.", "5 млн руб"]),
    **dict.fromkeys(
        ["3 mil", "2 milyon", "10rb", "5만원", "3万円", "2 ล้านบาท", "5 مليون", "elfu 5"]
    ),
    **dict.fromkeys(["20 de milioane", "1.2m views", "5 tys. zł", "2 εκατ.", "<b>5</b><i>k</i>"]),
    **dict.fromkeys(["5 miles", "5 min", "5 м", "5 l", "$5 a month", "5 Kids", "5 kr", "5円"], 5),
    # Signs.
    **dict.fromkeys(["− 5", "- 5 €", "– $5", "Change: - 5%", "€ - 5", "－5", "\u200e-\u200e5"], -5),
    **dict.fromkeys(["($5.00)", "(5.00 €)", "$(5)", "(5.00)", "(5%)", "5.00-", "5 €-", "5- EUR"]),
    **dict.fromkeys(["EUR-5.00", "kr-5", "5.00 CR", "▲5", "±5", "minus 5", "- 5 pens", "—5"]),
    **dict.fromkeys(["(5)", "Rating (5.0)", "5,- €", "5.–", "5-inch", "5 - good", "₹5/-"], 5),
    **dict.fromkeys(["Pen - $5", "+5", "(5 € off)"], 5),
    # Elements.
    **dict.fromkeys(["$<b>19</b><i>99</i>", "19<small>99</small>", "<b>5</b> <b>100</b>"]),
    **dict.fromkeys(["<b>19</b><i>.99</i>", "19<i>.</i><b>99</b>", "1<!-- -->9.9<wbr>9"], 19.99),
    **dict.fromkeys(
        ["<i hidden>007</i>7", "<i style='DISPLAY: none'>7</i>", "7<i hidden>k</i>"], 7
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
            for text in ["3 April 2026, 9.30", "3 April 2026 9-11 am", "3 April 2026 at 8"]
        ),
    ],
)
def test_times(typed, text, wanted):
    assert typed("datetime", text) == (wanted and APRIL_3 + wanted)


@pytest.mark.parametrize(
    ("time", "locale", "wanted"),
    [
        *((f"18:30 {zone}", None, "18:30:00+00:00") for zone in ["GMT", "utc", "(UTC)", "hrs UTC"]),
        *((f"6:30 pm {zone}", None, "18:30:00-04:00") for zone in ["EDT", "ET", "(GMT -4)"]),
        ("18:30 Uhr MESZ", "de", "18:30:00+02:00"),
        ("(CEST) 18:30", None, "18:30:00+02:00"),
        ("18:30 Europe/Berlin", None, "18:30:00+02:00"),
        ("18:30:00 GMT+0200 (Central European Summer Time)", None, "18:30:00+02:00"),
        ("18:30 (UTC+05:30)", None, "18:30:00+05:30"),
        ("18:30 BST", "en-GB", "18:30:00+01:00"),
        *((f"18:30 {zone}", None, None) for zone in ["IST", "CST", "BST", "CLT", "WEST END"]),
        *((f"18:30 {zone}", None, None) for zone in ["Pacific Time", "CET / GMT", "Eastern"]),
        ("18:30 heure de Paris", "fr", None),
        ("18:30 Mitteleuropäische Sommerzeit", "de", None),
        *((f"18:30 {more}", None, "18:30:00") for more in ["local time", "by Ada", "SOLD OUT"]),
        ("18:30, reading time: 3 min", None, "18:30:00"),
        ("7 night cruise", None, None),
        ("18:30 et plus", "fr", "18:30:00"),
        *((words, None, "12:00:00") for words in ["noon", "at 12 noon", "12:00 midday"]),
        ("noon EST", None, "12:00:00-05:00"),
        ("midnight", None, "00:00:00"),
        ("à midi", "fr", "12:00:00"),
        ("2 in the morning", None, "02:00:00"),
        *((words, None, "20:00:00") for words in ["8 in the evening", "8 p. m.", "晚上8点"]),
        *((words, None, "20:30:00") for words in ["下午8:30", "午後8時30分", "오후 8시 반"]),
        ("8:00 вечера", "ru", "20:00:00"),
        ("8 Uhr abends", "de", "20:00:00"),
        ("8 heures du soir", "fr", "20:00:00"),
        ("8:00 μ.μ.", "el", "20:00:00"),
        ("中午11:30", "zh", "11:30:00"),
        *((words, None, None) for words in ["8:00 вечера", "8:00 م", "8:00 CH", "8 heures"]),
        *((words, None, None) for words in ["noon - 2 pm", "evening", "12 at night", "晚上12点"]),
    ],
)
def test_zones_and_periods_of_the_day(typed, time, locale, wanted):
    assert typed("datetime", f"2026-04-03, {time}", locale=locale) == (
        wanted and f"{APRIL_3}T{wanted}"
    )


def test_a_zone_in_a_format_or_before_the_year(typed):
    wanted = APRIL_3 + "T09:30:00-07:00"
    assert typed("datetime", "03.04.26 09:30 PDT", format="%d.%m.%y %H:%M %Z") == wanted
    assert typed("datetime", "Fri Apr 03 09:30:00 PDT 2026") == wanted


def test_a_hidden_sort_key_is_no_part_of_a_date(typed):
    assert typed("date", "<span class=sortkey>2026-01-01</span>3 April 2026") == APRIL_3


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


WORLD = "ar bn cs da de el en es fa fi fr he hi hu id it ja ko nl pl pt ro ru sv sw th tr uk vi zh"


@pytest.mark.parametrize("name", WORLD.split())
def test_no_scale_that_cldr_writes_is_dropped(name):
    for number in (5 * 10**power for power in range(3, 13)):
        for style in ("short", "long"):
            text = squeeze(format_compact_decimal(number, format_type=style, locale=name))
            locale = locale_named(name)
            with suppress(ValueError):
                assert read_number(text, locale.decimal_mark, locale) == number, text


@pytest.mark.parametrize("name", WORLD.split())
def test_no_period_of_the_day_that_cldr_writes_is_misread(name):
    read = 0
    for moment in (datetime(2026, 4, 3, hour, 30) for hour in range(24)):
        for pattern in ("h:mm a", "a h:mm", "h:mm B", "B h:mm"):
            text = squeeze(format_datetime(moment, f"yyyy-MM-dd {pattern}", locale=name))
            with suppress(ValueError):
                found = read_moment(text, locale_named(name), None, with_time=True)
                assert found == moment.isoformat(), text
                read += 1
    assert read > 40


@given(st.text("0129.,:- '/TZ+kMay$\0", max_size=24))
def test_any_text_is_read_or_refused(text):
    with suppress(ValueError):
        assert isinstance(read_number(text), int | float)
    with suppress(ValueError):
        assert read_moment(text, locale_named("de"), None, with_time=True)[10] == "T"
