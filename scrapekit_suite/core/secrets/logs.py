"""Masks secrets in the log, from the start of a crawl to its end."""

import logging
from contextlib import suppress

from scrapekit_suite.core.secrets.masking import Secrets


class LogMask(logging.Filter):
    """Changes each record that holds a secret, before any handler writes it."""

    def __init__(self, secrets: Secrets) -> None:
        super().__init__()
        self._secrets = secrets
        self._handlers: set[logging.Handler] = set()
        self._placeholder = _Placeholder()
        self._last_record: logging.LogRecord | None = None

    def attach(self) -> None:
        """Cover the handlers that there are now, and any that the root logger gets later."""
        if logging.root.handlers:
            # Scrapy replaces its handler once the settings are final, and again for each crawler.
            # Handlers share a record, so one that stays ahead of the new ones masks for them.
            logging.root.addHandler(self._placeholder)
        if logging.lastResort:
            self._handlers.add(logging.lastResort)
        for logger in [logging.root, *logging.root.manager.loggerDict.values()]:
            if isinstance(logger, logging.Logger):
                self._handlers.update(logger.handlers)
        for handler in self._handlers:
            handler.addFilter(self)

    def detach(self) -> None:
        logging.root.removeHandler(self._placeholder)
        while self._handlers:
            self._handlers.pop().removeFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        if record is not self._last_record:
            self._mask(record)
            self._last_record = record
        return True

    def _mask(self, record: logging.LogRecord) -> None:
        try:
            message = record.getMessage()
        except Exception:
            # Left to a handler, its arguments would be printed as they are.
            record.msg, record.args = _malformed(record), ()
            message = record.msg
        masked = self._secrets.mask(message)
        if masked != message:
            record.msg, record.args = masked, ()
        if record.exc_info and not record.exc_text:
            with suppress(Exception):
                record.exc_text = logging.Formatter().formatException(record.exc_info)
        record.exc_text = self._secrets.mask_within(record.exc_text)


class _Placeholder(logging.Handler):
    """Writes nothing. Unlike `NullHandler`, it runs its filters."""

    def emit(self, record: logging.LogRecord) -> None:
        pass


def _malformed(record: logging.LogRecord) -> str:
    place = f"Malformed log call at {record.pathname}:{record.lineno}"
    try:
        return f"{place}: {record.msg!r} with {record.args!r}"
    except Exception:
        return place
