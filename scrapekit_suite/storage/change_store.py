"""The items that earlier runs have delivered, and how this run's differ from them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scrapekit_suite.storage.state_file import StateFile

_RUNS_KEPT = 400
_COLUMNS = "identity, version, page, shape, item"
_IS_ABSENT = "identity NOT IN (SELECT identity FROM notes)"


class StoredItem(NamedTuple):
    identity: str
    # A digest of its fields, if they are all known.
    version: str | None
    # The page that gave it, or nothing if that is not known.
    page: str = ""
    # Items that differ in this are identified in different ways.
    shape: str | None = None
    item: bytes | None = None


class ChangeStore(StateFile):
    """What a run notes counts only after `advance`, or after `begin` and `commit`."""

    STAGING = (
        """CREATE TEMP TABLE notes
        (identity TEXT UNIQUE, version TEXT, page TEXT, shape TEXT, item BLOB)""",
        "CREATE TEMP TABLE pages (page TEXT PRIMARY KEY, has_failed, is_blank) WITHOUT ROWID",
        "CREATE TEMP TABLE new_links (page TEXT, target TEXT)",
        # The pages that failed, and those that only they led to.
        "CREATE TEMP TABLE in_doubt (page TEXT PRIMARY KEY) WITHOUT ROWID",
    )

    def has(self, identity: str, version: str | None) -> bool:
        """Return whether an item was delivered in this version, or with None, in any."""
        rows = self._db.execute("SELECT version FROM items WHERE identity = ?", [identity])
        return any(version in (None, stored) for (stored,) in rows.fetchall())

    def content_of(self, identity: str) -> bytes | None:
        rows = self._db.execute("SELECT item FROM items WHERE identity = ?", [identity])
        return next((item for (item,) in rows.fetchall()), None)

    def keyless_contents(self) -> Iterator[bytes]:
        query = "SELECT item FROM items WHERE identity = version AND item NOT NULL"
        return (item for (item,) in self._db.execute(query))

    def note(self, item: StoredItem) -> None:
        """Note an item of this run."""
        self._stage("REPLACE INTO notes VALUES (?, ?, ?, ?, ?)", item, len(item.item or b""))

    def note_page(
        self, page: str, has_failed: bool, targets: Iterable[str] = (), is_blank: bool = False
    ) -> None:
        """Note a page of this run, and those that it has led to. One failure outweighs the rest.

        A page that `is_blank` counts as failed if it had an item before.
        """
        update = "ON CONFLICT (page) DO UPDATE SET has_failed = has_failed OR excluded.has_failed"
        self._stage(f"INSERT INTO pages VALUES (?, ?, ?) {update}", (page, has_failed, is_blank))
        for target in targets:
            self._stage("INSERT INTO new_links VALUES (?, ?)", (page, target))

    def advance(self) -> None:
        """Add this run's items to the earlier ones, without comparing them."""
        self._lock()
        self._db.execute("REPLACE INTO items SELECT * FROM notes")
        self._db.commit()

    def begin(self, run: str) -> bool:
        """Lock the file for comparing. Return False for a job that a later run has overtaken.

        A job that has been here before is taken back, so that it finds the same changes again.
        """
        self._lock()
        execute = self._db.execute
        runs = [known for (known,) in execute("SELECT id FROM runs ORDER BY number DESC")]
        if run in runs[1:]:
            return False
        if run in runs:
            execute("DELETE FROM items WHERE identity IN (SELECT identity FROM undo)")
            execute(f"INSERT INTO items SELECT {_COLUMNS} FROM undo WHERE item NOT NULL")
            execute("DELETE FROM runs WHERE id = ?", [run])
        execute("DELETE FROM undo")
        return True

    def last_fingerprint(self) -> str | None:
        """Return the digest of the definition that the last run had, if there was a run."""
        rows = self._db.execute("SELECT fingerprint FROM runs ORDER BY number DESC LIMIT 1")
        return next((fingerprint for (fingerprint,) in rows.fetchall()), None)

    def differing(self) -> Iterator[tuple[StoredItem, bytes | None]]:
        """Yield each item that is new or has another version, with what is stored for it."""
        rows = self._db.execute(
            """SELECT notes.*, items.item FROM notes LEFT JOIN items USING (identity)
            WHERE notes.version IS NULL OR notes.version IS NOT items.version
            ORDER BY notes.rowid"""
        )
        for *columns, earlier in rows:
            yield StoredItem(*columns), earlier

    def replace(self, item: StoredItem) -> None:
        self._db.execute(
            f"""INSERT INTO undo SELECT {_COLUMNS}, FALSE
            FROM (SELECT ? AS identity) LEFT JOIN items USING (identity)""",
            [item.identity],
        )
        self._db.execute("REPLACE INTO items VALUES (?, ?, ?, ?, ?)", item)

    def forget_other_shapes(self) -> None:
        """Drop the items that a changed definition identifies in another way."""
        self._delete("shape NOT IN (SELECT DISTINCT shape FROM notes)", is_removal=False)

    def remove_absent(self, has_failures: bool) -> None:
        """Remove the items that this run lacks, unless a failed page may be the reason."""
        self._db.execute(
            """INSERT INTO in_doubt WITH RECURSIVE unread (page) AS (
                SELECT page FROM pages
                WHERE has_failed OR (is_blank AND page IN (SELECT page FROM items))
                UNION SELECT target FROM unread JOIN links USING (page)
                WHERE target NOT IN (SELECT page FROM pages)
            ) SELECT page FROM unread"""
        )
        if has_failures:
            # Any failure may be that of an item whose page is not known.
            self._db.execute("INSERT OR IGNORE INTO in_doubt VALUES ('')")
        self._delete(f"{_IS_ABSENT} AND page NOT IN in_doubt", is_removal=True)
        self._db.execute("DELETE FROM links WHERE page NOT IN in_doubt")

    def removed(self) -> Iterator[bytes]:
        return (item for (item,) in self._db.execute("SELECT item FROM undo WHERE removed"))

    def added(self) -> Iterator[bytes]:
        query = "SELECT items.item FROM undo JOIN items USING (identity) WHERE undo.item IS NULL"
        return (item for (item,) in self._db.execute(query))

    def count_absent(self) -> int:
        """Count the items that this run lacks, and that are kept all the same."""
        return int(self._db.execute(f"SELECT count(*) FROM items WHERE {_IS_ABSENT}").fetchone()[0])

    def commit(self, run: str, fingerprint: str) -> None:
        execute = self._db.execute
        noted_page = "(SELECT page FROM notes WHERE notes.identity = items.identity)"
        execute(f"UPDATE items SET page = {noted_page} WHERE page != {noted_page}")
        execute("INSERT OR IGNORE INTO links SELECT * FROM new_links")
        execute("INSERT INTO runs (id, fingerprint) VALUES (?, ?)", [run, fingerprint])
        execute("DELETE FROM runs WHERE number <= last_insert_rowid() - ?", [_RUNS_KEPT])
        self._db.commit()

    def _delete(self, condition: str, is_removal: bool) -> None:
        copy = f"INSERT INTO undo SELECT {_COLUMNS}, ? FROM items WHERE {condition}"
        self._db.execute(copy, [is_removal])
        self._db.execute(f"DELETE FROM items WHERE {condition}")
