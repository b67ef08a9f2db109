"""Which scraper a run belongs to: a definition with its arguments, through edits and moves."""

import sqlite3
from typing import NamedTuple

from scrapekit_suite.storage.history_file import storable


class Scraper(NamedTuple):
    """A definition with its arguments. It has one row in `scrapekit status`."""

    definition: str
    # Its whole path, or the name that it is bundled under.
    file: str
    # As they are shown, without secrets.
    arguments: str = ""
    arguments_digest: str = ""
    # A digest of its name, arguments and start. Only runs of one series compare.
    series: str = ""
    # A digest of its files. Both are empty if it did not load.
    fingerprint: str = ""

    @property
    def title(self) -> str:
        return f"{self.definition} {self.arguments}".strip()


COLUMNS = ", ".join(Scraper._fields)
_SAME_COMMAND = "file = :file AND arguments_digest = :arguments_digest"
# In the order in which they are tried. The same command with the same files but another series
# is another scraper: the environment has given it another start.
_SAME_SCRAPER = (
    "series = :series AND file = :file",
    # It was moved.
    "series = :series AND fingerprint = :fingerprint",
    # It was edited.
    f"{_SAME_COMMAND} AND fingerprint != :fingerprint",
)


def find_scraper(db: sqlite3.Connection, scraper: Scraper) -> int | None:
    for condition in _SAME_SCRAPER if scraper.series else [_SAME_COMMAND]:
        query = f"SELECT max(number) FROM scrapers WHERE {condition}"
        number: int | None = db.execute(query, _values(scraper)).fetchone()[0]
        if number:
            return number
    return None


def enter_scraper(db: sqlite3.Connection, scraper: Scraper) -> int:
    """Return a scraper's number, and bring what is known of it up to date."""
    number = find_scraper(db, scraper)
    values = {**_values(scraper), "number": number}
    names = ", ".join(f":{name}" for name in Scraper._fields)
    if not number:
        number = db.execute(f"INSERT INTO scrapers ({COLUMNS}) VALUES ({names})", values).lastrowid
    elif scraper.series:
        db.execute(f"UPDATE scrapers SET ({COLUMNS}) = ({names}) WHERE number = :number", values)
    if scraper.series:
        # A mistyped argument is never run again, and would stand as a failure for good.
        db.execute("DELETE FROM scrapers WHERE file = :file AND series = ''", values)
    assert number
    return number


def _values(scraper: Scraper) -> dict[str, str]:
    return {name: storable(text) for name, text in scraper._asdict().items()}
