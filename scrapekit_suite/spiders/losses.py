"""Counts a page that could not be had by what it stood for, and saves what waited for it."""

from collections.abc import Callable
from typing import Any

from scrapekit_suite.core.model import Definition, Gatherer, ListReader, Rescuer
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.extensions.health import HealthExtension


class Losses:
    """Each method that counts returns the items that were waiting for the page."""

    def __init__(
        self,
        definition: Definition,
        health: HealthExtension,
        requests_for: Callable[[list[Visit]], list[Any]],
    ) -> None:
        self._requests_for = requests_for
        self._steps = definition.steps
        # Asked about each link that is refused, and checking against a protocol is slow.
        self._list_readers = {
            name: step for name, step in self._steps.items() if isinstance(step, ListReader)
        }
        self._health = health
        # Is told of each page that has failed or was refused.
        self.on_unread: Callable[[Visit], None] = lambda visit: None

    def count(
        self, visit: Visit, reason: str, url: str, status: int | None = None, detail: str = ""
    ) -> list[Any]:
        """Count a page that failed, unless that is how its list ends."""
        step = self._steps.get(visit.step)
        if status and isinstance(step, Rescuer) and step.expects(visit, status):
            return self.rescue(visit, status)
        self.on_unread(visit)
        if self.stands_for_many(visit, status):
            self._health.page_lost(reason, url, detail)
        else:
            self._health.page_failed(reason, url, detail)
        return self.rescue(visit, status)

    def count_refusal(self, visit: Visit, reason: str, url: str) -> list[Any]:
        """Count a page that may not be asked for. Only a mere link can be left out unharmed."""
        if self._waits_for(visit) or self.stands_for_many(visit, None):
            return self.count(visit, reason, self._health.shortened(url))
        self.on_unread(visit)
        self._health.refuse(reason, url)
        return self.rescue(visit)

    def rescue(self, visit: Visit, status: int | None = None) -> list[Any]:
        step = self._steps.get(visit.step)
        if not (visit.values and isinstance(step, Rescuer)):
            return []
        if status and isinstance(step, Gatherer):
            results = step.go_on_without(visit, status)
        else:
            results = step.rescue(visit)
        items, visits = self._health.collector.collect(results, visit.url, is_page=False)
        return items + self._requests_for(visits)

    def _waits_for(self, visit: Visit) -> bool:
        step = self._steps.get(visit.step)
        return bool(visit.values) and isinstance(step, Rescuer) and any(step.rescue(visit))

    def stands_for_many(self, visit: Visit, status: int | None) -> bool:
        """Whether the page's failure is the end of a list, or its loss."""
        step = self._list_readers.get(visit.step)
        return step is not None and step.stands_for_many(visit, status)
