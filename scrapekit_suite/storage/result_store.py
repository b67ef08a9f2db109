"""What each page gave in the last healthy run, for `refresh` to use again."""

from scrapekit_suite.storage.state_file import StateFile


class ResultStore(StateFile):
    """What a run notes counts only after `advance`."""

    STAGING = ("CREATE TEMP TABLE new_results (visit TEXT, result BLOB)",)

    def get(self, visit: str) -> bytes | None:
        rows = self._db.execute("SELECT result FROM results WHERE visit = ?", [visit])
        return next((result for (result,) in rows.fetchall()), None)

    def note(self, visit: str, result: bytes) -> None:
        self._stage("INSERT INTO new_results VALUES (?, ?)", (visit, result), len(result))

    def advance(self) -> None:
        """Put this run's pages in the place of all earlier ones."""
        self._lock()
        self._db.execute("DELETE FROM results")
        self._db.execute("REPLACE INTO results SELECT * FROM new_results")
        self._db.commit()
