"""What the caller adds to definitions, and the way to compile them from Python."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date, datetime, tzinfo
from typing import Any

from scrapekit_suite.core.source import File, Source, split_member
from scrapekit_suite.languages.datadef.context import Trace
from scrapekit_suite.languages.datadef.data_def import Caller, DataDef
from scrapekit_suite.languages.datadef.dates import zone_named
from scrapekit_suite.languages.datadef.filters import EVERYTHING, Additions
from scrapekit_suite.languages.datadef.hooks import Hook, registered
from scrapekit_suite.languages.datadef.rows import Queue
from scrapekit_suite.languages.datadef.status import ConversionWarning


class Engine:
    """Compiles data_defs with your hooks and options.

    An argument that it cannot use raises TypeError or ValueError.
    """

    def __init__(
        self,
        *,
        link_functions: Mapping[Any, Hook] | None = None,
        url_functions: Mapping[Any, Hook] | None = None,
        value_filters: Additions | None = None,
        timezone: str | tzinfo | None = None,
        today: date | None = None,
        caller: int = 0,
        warning_queue: Queue | None = None,
        trace: Trace | None = None,
    ) -> None:
        if not isinstance(today, date | None):
            raise TypeError(f"today must be a date, not {today!r}")
        self.caller = Caller(
            link_functions=registered(
                link_functions, "link function", "id", "arguments", "default"
            ),
            url_functions=registered(url_functions, "URL function", "id", "arguments"),
            value_filters=_checked_filters(value_filters or {}),
            zone=_checked_zone(timezone),
            today=today.date() if isinstance(today, datetime) else today,
            id=caller,
            warning_queue=warning_queue,
            trace=trace,
        )

    def load(self, file: File) -> DataDef:
        """Compile `file.json` or `file.json#base`, or raise `DefinitionError`."""
        path, member = split_member(file)
        return self.compile(replace(Source.read(path), member=member))

    def compile(self, definition: Mapping[str, Any] | str | Source) -> DataDef:
        """Compile a decoded definition, or its text. What the check finds comes as warnings."""
        if isinstance(definition, Mapping):
            definition = json.dumps(dict(definition), indent=1)
        source = Source.of(definition, "<data_def>") if isinstance(definition, str) else definition
        data_def = DataDef(source, self.caller)
        data_def.warn_of_problems(ConversionWarning, data_def.warnings)
        return data_def


def _checked_filters(filters: Additions) -> Additions:
    if not isinstance(filters, Mapping):
        raise TypeError("value_filters must be a mapping of names to lists")
    for name, entries in filters.items():
        is_list = isinstance(entries, Collection) and not isinstance(entries, str)
        if not is_list and entries != EVERYTHING:
            raise TypeError(f"the filter {name!r} must be a list, or {EVERYTHING!r}")
    return dict(filters)


def _checked_zone(timezone: object) -> tzinfo | None:
    if isinstance(timezone, tzinfo | None):
        return timezone
    try:
        return zone_named(str(timezone))
    except ValueError as hint:
        raise ValueError(f"unknown time zone {timezone!r}: {hint}") from None
