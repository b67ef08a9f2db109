"""What a scraper's owner has been told, and the messages that are still to be sent."""

import time
from collections.abc import Iterable
from pathlib import Path

from scrapekit_suite.core.messages import Message
from scrapekit_suite.storage.history_file import storable, transaction

MESSAGES_KEPT = 10
# If a run dies while it sends, another takes its messages over after this long.
_TAKEN_SECONDS = 600


class Outbox:
    """One scraper's part of the history's file. It knows a URL only by its digest."""

    def __init__(self, path: Path, scraper: int) -> None:
        self._path = path
        self._scraper = scraper

    def note_state(self, is_broken: bool) -> bool:
        """Return whether this is news. Of several runs that say the same, it is to one."""
        return self._set("told_broken", is_broken)

    def note_checked(self, urls_digest: str | None) -> bool:
        """Return whether these URLs are new. None has the next run check them again."""
        return self._set("checked_urls", urls_digest)

    def add(self, message: Message, url_digests: Iterable[str]) -> None:
        insert = "INSERT INTO outbox (scraper, url_digest, kind, title, body) VALUES (?,?,?,?,?)"
        trim = """DELETE FROM outbox WHERE number IN (
            SELECT number FROM outbox WHERE scraper = ? AND url_digest = ?
            ORDER BY number DESC LIMIT ?, -1)"""
        with transaction(self._path) as db:
            for url_digest in url_digests:
                db.execute(insert, [self._scraper, url_digest, *map(storable, message)])
                db.execute(trim, [self._scraper, url_digest, MESSAGES_KEPT])

    def readdress(self, url_digests: list[str]) -> None:
        """Give the messages for a URL that is no longer set to those that are, once each."""
        marks = ", ".join("?" * len(url_digests))
        remove = f"""DELETE FROM outbox WHERE scraper = ? AND url_digest NOT IN ({marks})
            RETURNING number, kind, title, body"""
        remove_waiting = (
            """DELETE FROM outbox WHERE scraper = ? AND (kind, title, body) = (?,?,?)"""
        )
        with transaction(self._path) as db:
            rows = sorted(db.execute(remove, [self._scraper, *url_digests]))
            messages = list(dict.fromkeys(Message(*row[1:]) for row in rows))
            db.executemany(remove_waiting, [(self._scraper, *message) for message in messages])
        for message in messages:
            self.add(message, url_digests)

    def take(self, url_digest: str) -> dict[int, Message]:
        """Return the messages for a URL, oldest first, and keep other runs from sending them."""
        update = """UPDATE outbox SET taken_until = ?3 + ?4
            WHERE scraper = ?1 AND url_digest = ?2 AND taken_until < ?3
            RETURNING number, kind, title, body"""
        with transaction(self._path) as db:
            rows = sorted(
                db.execute(update, [self._scraper, url_digest, time.time(), _TAKEN_SECONDS])
            )
        return {number: Message(*parts) for number, *parts in rows}

    def settle(self, sent: list[int], unsent: list[int]) -> None:
        with transaction(self._path) as db:
            db.executemany("DELETE FROM outbox WHERE number = ?", zip(sent))
            db.executemany("UPDATE outbox SET taken_until = 0 WHERE number = ?", zip(unsent))

    def _set(self, column: str, value: object) -> bool:
        update = f"UPDATE scrapers SET {column} = ?1 WHERE number = ?2 AND {column} IS NOT ?1"
        with transaction(self._path) as db:
            return bool(db.execute(update, [value, self._scraper]).rowcount)
