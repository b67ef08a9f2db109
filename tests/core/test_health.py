import pytest

from scrapekit_suite.core.expect import Expect, share
from scrapekit_suite.core.health import Health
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
