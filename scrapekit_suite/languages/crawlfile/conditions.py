"""`where`: which of a rule's or a detail's records are kept."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from scrapekit_suite.core.model import Item
from scrapekit_suite.core.notes import Filtered, Note, Unreadable
from scrapekit_suite.core.page import Page
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile.computed import compile_expression
from scrapekit_suite.languages.crawlfile.fields import Record
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.reading import Reading

if TYPE_CHECKING:
    from scrapekit_suite.languages.crawlfile.expressions import Expression


class RowStart(NamedTuple):
    """What had been noted and counted on a page before a row was read."""

    notes: int
    counts: dict[str, int]

    @classmethod
    def of(cls, reading: Reading) -> "RowStart":
        return cls(len(reading.extras), dict(reading.value_counts))


@dataclass(frozen=True, slots=True)
class Condition:
    """Judges records. Those that it rules out count towards no health check.

    One that fails for a missing field is not ruled out in that sense: a selector may have broken.
    """

    expression: "Expression"
    filtered: Filtered
    place: Place
    # Names of the counts of the rows that are kept, and of those that are not ruled out.
    kept: str
    not_ruled_out: str

    @classmethod
    def compile(
        cls, written: Scalar, row: Place, record: Record | None, tries: tuple[str, ...]
    ) -> "Condition | None":
        """Call it after the row's selectors, whose watches count `tries`, have been compiled."""
        place = row.at("where")
        expression = compile_expression(written, place)
        if expression is None:
            return None
        kept, not_ruled_out = f"{tries[0]} kept", f"{tries[0]} not ruled out"
        needed = record.sources_of(expression.names) if record else set()
        watches = place.build.watches
        for index, watch in enumerate(watches):
            if watch.tries == tries:
                own = (not_ruled_out, *tries[1:]) if watch.field in needed else (kept,)
                watches[index] = watch._replace(tries=own)
        filtered = Filtered(f"'where' on line {written.position.line} is false")
        return cls(expression, filtered, place, kept, not_ruled_out)

    def refusal(self, record: Item, reading: Reading, start: RowStart) -> Note | None:
        """Return why a row's record is left out, or None to keep it."""
        reading.records.append(record)
        verdict = self.expression.holds(reading)
        reading.records.pop()
        if verdict is False:
            notes = reading.extras[start.notes :]
            reading.extras[start.notes :] = [note for note in notes if type(note) is not Unreadable]
            reading.value_counts = start.counts
        reading.count(self.place.label)
        reading.count(self.not_ruled_out, verdict is not False)
        reading.count(self.kept, verdict is True)
        if isinstance(verdict, Note):
            return verdict
        return None if verdict else self.filtered

    def refusal_without_page(self, record: Item) -> Note | None:
        """As `refusal`, for a record whose detail could not be had."""
        reading = Reading(Page(""), self.place.build.args)
        refusal = self.refusal(record, reading, RowStart.of(reading))
        if refusal is self.filtered:
            return Filtered(f"{self.filtered.reason} without the detail's page")
        return refusal
