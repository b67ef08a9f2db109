"""The storage of local feeds, which lets only a healthy run replace a file."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.extensions import feedexport

from scrapekit_suite.core.errors import described
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.extensions.saving import saving_of
from scrapekit_suite.storage.appends import Appends
from scrapekit_suite.storage.files import LINE_FORMATS, Draft, mend_last_line


class FileFeedStorage(feedexport.FileFeedStorage):
    """Writes to a draft beside the file. It has Scrapy's name, which stands in the feed stats."""

    def __init__(self, crawler: Crawler, uri: str, feed_options: dict[str, Any]) -> None:
        super().__init__(uri, feed_options=feed_options)
        self._crawler = crawler
        # A link stays a link.
        self.draft = Draft(Path(os.path.realpath(self.path)))
        self.appends = self.write_mode == "ab"
        is_plain = "postprocessing" not in feed_options
        self._is_lines = is_plain and feed_options["format"] in LINE_FORMATS
        self.has_items = True
        # In a job that adds to the file: its marks, and how far its log is in the draft.
        self.marks: tuple[Appends, Callable[[], int]] | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, uri: str, *, feed_options: dict[str, Any]) -> Self:
        return cls(crawler, uri, feed_options)

    @property
    def is_special(self) -> bool:
        """Whether it is a device or a pipe, which must not be replaced."""
        path = Path(self.path)
        return (
            path.is_relative_to("/dev/fd")
            or self.path in ("/dev/stdout", "/dev/stderr")
            or (path.exists() and not path.is_file())
        )

    def check(self) -> None:
        """Raise now what would otherwise show only once there are items."""
        target = self.draft.target
        if target.is_dir():
            raise OSError("it is a folder")
        if self.is_special:
            return
        if target.exists() and self.write_mode == "xb":
            raise OSError("it exists, and the feed's mode is 'create'")
        target.parent.mkdir(parents=True, exist_ok=True)
        if not self._is_direct:
            self.draft.check()

    def open(self, spider: Spider) -> IO[bytes]:
        if self.is_special:
            return Path(self.path).open("ab")
        target = self.draft.target
        if self.write_mode == "xb" and target.exists():
            raise FileExistsError(self.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        file = target.open("a+b") if self._is_direct else self.draft.open(as_copy=self.appends)
        if self.marks:
            self.marks[0].rewind(file)
        if self._is_lines:
            mend_last_line(file)
        return file

    async def store(self, file: IO[bytes]) -> None:  # type: ignore[override]
        """Put the file in its place, before Scrapy sends the signal `feed_slot_closed`."""
        try:
            with file:
                file.flush()
                if not self._is_direct:
                    os.fsync(file.fileno())
        except OSError:
            self.abandon()
            raise
        if self._is_direct:
            return
        extension = health_of(self._crawler)
        is_harmless = not self._is_in_job and (self.appends or not self.draft.target.exists())
        # A full batch need not wait for the verdict, unless it or an earlier one replaces a file.
        if is_harmless and not (extension.may_replace_files or extension.held_feeds):
            await self._publish()
            return
        await extension.hold_feed()
        health = extension.health
        if health.has_failed("feed") or (self._is_in_job and health.has_failed("job")):
            self.abandon()
        elif self.appends or health.is_healthy:
            await self._publish()
        else:
            self._set_aside("this run's items")

    def abandon(self) -> None:
        """Give up a feed that could not be written whole."""
        if not self._is_direct:
            # A job has its items safe in its store, and may need the room.
            self.has_items &= not self._is_in_job
            self._set_aside("the items that could be written")
        elif not self.is_special:
            with suppress(OSError), self.draft.target.open("r+b") as file:
                mend_last_line(file)

    @property
    def _is_in_job(self) -> bool:
        return saving_of(self._crawler).log is not None

    @property
    def _is_direct(self) -> bool:
        """Whether there is no draft. Lines are added as they come, unless a job must count them."""
        return self.is_special or (self.appends and self._is_lines and not self._is_in_job)

    @property
    def _left(self) -> str:
        return f"{self.path} is {'left as it was' if self.draft.target.exists() else 'not written'}"

    async def _publish(self) -> None:
        extension = health_of(self._crawler)
        if self.appends and self.draft.is_outdated:
            extension.fail("feed", f"another program has changed {self.path} meanwhile")
            self._set_aside("this run's items")
            return
        if self.marks:
            marks, reached = self.marks
            await marks.announce(self.draft.path, reached())
        try:
            self.draft.publish()
        except OSError as error:
            extension.fail("feed", described(error))
            extension.health.notices.append(
                f"{self._left}; this run's items are in {self.draft.path}"
            )
            raise
        if self.marks:
            await marks.confirm()
        if not self.appends:
            self.draft.failed_path.unlink(missing_ok=True)
        # What a killed run was adding is in no other place, unless it was a job.
        if not self.appends or self._is_in_job:
            self.draft.remove_abandoned()

    def _set_aside(self, content: str) -> None:
        notice = self._left
        health = health_of(self._crawler).health
        if self.has_items and self.draft.path.exists() and not health.is_given_up:
            self.draft.set_aside()
            kept = self.draft.failed_path if Path(self.path).is_symlink() else f"{self.path}.failed"
            notice += f"; {content} are in {kept}"
        self.draft.discard()
        health.notices.append(notice)
