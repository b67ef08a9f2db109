"""A calendar that `follow` turns has an end."""

import pytest

from scrapekit_suite.languages.crawlfile.calendars import links_past_the_end


@pytest.mark.parametrize(
    ("page", "link", "is_past"),
    [
        ("/cal/2100/12", "/cal/2101/01", True),
        ("/cal?date=2100-12-31", "/cal?date=2101-01-01", True),
        ("/cal?m=210012", "/cal?m=210101", True),
        ("/cal/12-2100", "/cal/1-2101", True),
        ("/cal?month=12&year=2100", "/cal?month=1&year=2101", True),
        ("/cal/1600/1", "/cal/1599/12", True),
        ("/cal/2100/12", "/cal/2100/11", False),
        ("/cal/2030/12", "/cal/2031/01", False),
        ("/product/2100", "/product/2101", False),
        ("/thread/2100/3", "/thread/2101/1", False),
    ],
)
def test_which_links_go_too_far(page, link, is_past):
    assert links_past_the_end(page, [link]) == [link] * is_past


def test_the_run_ends_and_fails_with_the_cause(serve, crawl):
    def month(request):
        year, number = map(int, request.path.split("/")[1:])
        return f"<h1>{request.path}</h1><a href=/{year + number // 12}/{number % 12 + 1}></a>"

    site = serve({"/robots.txt": "", "*": month})
    done = crawl(f"{site.url}/2100/1", "follow: a\nfields: {name: h1}")
    assert (done.status, len(site.paths)) == (1, 12)
    assert "a calendar that seems endless" in done.log
