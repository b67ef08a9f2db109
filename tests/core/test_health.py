import pytest

from scrapekit_suite.core.expect import Expect, SelectorLabel, share
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.profile import token_of
from scrapekit_suite.core.report import report_lines, report_of
from scrapekit_suite.core.secrets import Secrets


@pytest.mark.parametrize(("pages", "failed", "checks"), [(9, 1, []), (8, 1, ["max_errors"])])
def test_a_tenth_of_the_requests_may_fail_but_no_more(pages, failed, checks):
    health = Health(Expect())
    for _ in range(pages):
        health.count_page()
        health.count_item({}, None, False)
    for _ in range(failed):
        health.failed.add("HTTP 500", "http://a.test/")
    assert [broken.check for broken in health.failed_checks()] == checks


@pytest.mark.parametrize("text", ["10", "1", "101%", "-1%", "ten", ""])
def test_a_share_is_never_guessed(text):
    with pytest.raises(ValueError, match="percentage"):
        share(text)


def test_the_report_stays_short_and_printable():
    health = Health(Expect(min_items=0))
    for number in range(1000):
        health.skipped.add(f"\x1b[2Jreason {number % 100}", f"http://a.test/{number}")
    report = report_lines(report_of(health, Secrets()))
    assert len(report) < 12
    assert report[1].count("http://") <= 3
    assert "\x1b" not in "".join(report)
    assert report[-1].endswith("more")


@pytest.mark.parametrize("is_from_job", [False, True])
def test_a_text_of_spaces_is_not_filled(is_from_job):
    health = Health(Expect())
    for value in "\xa0", " \n", " a ", 0:
        fields = {"cell": token_of(value) if is_from_job else value}
        health.count_item(fields, None, True, raw=not is_from_job)
    assert health.fields.share("cell") == 0.5


@pytest.mark.parametrize(
    ("item", "labels", "lines"),
    [
        ({"a": 1}, ["next: b", "next.last: c"], ["the list has one page, going by next: b (f:1)"]),
        ({"a": 1}, ["next.last: c"], ["never matched: next.last: c (f:1)"]),
        ({"next": None}, ["next: b"], ["never matched: next: b (f:1)"]),
        (None, ["next: b"], ["never matched: next: b (f:1)"]),
    ],
    ids=["healthy", "a counter", "a field", "failed"],
)
def test_a_list_of_one_page_is_no_alarm(item, labels, lines):
    health = Health(Expect(), [SelectorLabel(label, "f:1") for label in labels])
    health.count_page()
    if item:
        health.count_item(item, None, True)
    assert [line for line in report_lines(report_of(health, Secrets())) if "f:1" in line] == lines
