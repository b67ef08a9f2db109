"""Recurse past Python's limit without changing it for the rest of the process."""

import sys
from collections.abc import Callable
from contextvars import copy_context
from threading import Thread


def with_headroom(work: Callable[[], None]) -> None:
    """Run `work` and wait for it: here, or on a new thread's empty stack if this one is half full.

    A custom rule that calls a function keeps its Python frame until the function returns.
    """
    if not _is_stack_half_full():
        work()
        return

    raised: list[BaseException] = []

    def guarded() -> None:
        try:
            work()
        except BaseException as error:
            raised.append(error)

    thread = Thread(target=copy_context().run, args=(guarded,), daemon=True)
    thread.start()
    thread.join()
    if raised:
        raise raised[0]


def _is_stack_half_full() -> bool:
    try:
        sys._getframe(sys.getrecursionlimit() // 2)
    except ValueError:
        return False
    return True
