"""Names for tables and columns that every database can hold."""

import re
from functools import lru_cache

from scrapekit_suite.storage.cells import digest_of

# The column with a row's identity.
KEY = "_key"
# The column with the fields for which there is no room, as one JSON object.
MORE = "_more"
# Ends the name of the column for a field's values that do not fit its own.
SPILL = "__text"

_LONGEST_NAME = 63
# Ours and the databases' own. Stored tables depend on this pattern, so it must not change.
_UNUSABLE = re.compile(
    rf"\A(?:|{KEY}|{MORE}|[cx]m(?:in|ax)|ctid|tableoid)\Z|{SPILL}\Z|\Asqlite_"
    r"|%\(|__\[|[\0\ud800-\udfff]",
    re.IGNORECASE,
)


def name_for(wanted: str) -> str:
    is_usable = not _UNUSABLE.search(wanted) and len(wanted.encode()) <= _LONGEST_NAME
    return wanted if is_usable else stand_in_for(wanted)


def stand_in_for(wanted: str) -> str:
    """A name that is the same in every run, and no other field's."""
    start = re.sub(r"(?i)\W|(?<=\Asqlite)_", "", wanted.replace(" ", "_")).encode()[:48]
    return f"{start.decode(errors='ignore')}_{digest_of(wanted)[:8]}"


@lru_cache(maxsize=4096)
def spill_of(column: str) -> str:
    fits = len(column.encode()) + len(SPILL) <= _LONGEST_NAME
    return (column if fits else stand_in_for(column)) + SPILL
