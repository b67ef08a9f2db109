"""Tells which pages of a list can be asked for before their turn."""

from itertools import islice

from scrapekit_suite.core.model import Forecast
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.crawlfile.list_end import LIST, MAX_PAGES
from scrapekit_suite.languages.crawlfile.paging import PAGES_LEFT, Paging, page_number


def forecast_after(visit: Visit, paging: Paging) -> Forecast | None:
    """Foresee a counter's later pages, from its second page on: many lists have only one."""
    counter, page = paging.counter, page_number(visit)
    if counter is None or page == 1 or visit.values.get(LIST, {}).get("is_last"):
        return None
    left = visit.values.get(PAGES_LEFT)
    count = min(MAX_PAGES if left is None else left, (paging.max_pages or page + MAX_PAGES) - page)
    return Forecast(islice(counter.after(visit), max(count, 0)), is_sure=left is not None)
