"""The process behind `Database`. It answers each message with None, or with what went wrong."""

import gc
import logging
import os
import pickle
import signal
import sys
from collections import defaultdict
from contextlib import suppress

from scrapekit_suite.storage.sql.database import DatabaseError, Row


def main() -> None:
    # A service manager signals every process. The crawl winds down, and then hangs up on us.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # Faults go into the answers. The driver would also print its own, outside the crawl's log.
    logging.disable()
    # On a busy machine it uses the time that the crawl leaves. The crawl waits if it falls behind.
    if hasattr(os, "nice"):
        os.nice(10)
    gc.disable()
    from scrapekit_suite.storage.sql.engines import described, engine_for
    from scrapekit_suite.storage.sql.tables import Table

    gc.freeze()
    gc.enable()
    url, default_table, declared = pickle.load(sys.stdin.buffer)
    try:
        engine = engine_for(url)
    except DatabaseError as error:
        _answer(str(error))
        return
    _answer(None)
    try:
        while True:
            kinds: defaultdict[str | None, list[Row]] = defaultdict(list)
            for row in map(Row._make, pickle.load(sys.stdin.buffer)):
                kinds[row.kind].append(row)
            try:
                with engine.begin() as connection:
                    for kind, rows in kinds.items():
                        Table(connection, kind or default_table, declared.get(kind, {})).write(rows)
            except Exception as error:
                _answer(described(error, engine.url))
            else:
                _answer(None)
    finally:
        engine.dispose()


def _answer(fault: str | None) -> None:
    sys.stdout.buffer.write(pickle.dumps(fault))
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        main()
    # The crawl is waiting, and there is nothing to tidy.
    os._exit(0)
