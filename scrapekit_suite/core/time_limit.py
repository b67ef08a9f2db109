"""Ends work that has had too much processor time, even a regex that backtracks.

Only a signal gets into a regex. The timer counts processor time, so a busy machine, a laptop that
sleeps and code that waits for a network use up none of a limit.
"""

import signal
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import NamedTuple, TypeVar

_Argument = TypeVar("_Argument")
_Result = TypeVar("_Result")

HAS_TIMER = hasattr(signal, "setitimer")
_TICK_SECONDS = 0.05


class Interrupted(BaseException):
    """Work was ended half way. It is no `Exception`, which a user's code might swallow."""


class Spent(NamedTuple):
    """The seconds that work has had so far, but for its first moment."""

    processor: float
    clock: float


class _Interrupter:
    """Runs functions on the main thread, and interrupts those that have had enough time."""

    def __init__(self) -> None:
        self._is_over: Callable[[Spent], bool] | None = None
        self._first_tick: tuple[float, float] | None = None

    def install(self) -> bool:
        """Take the timer's signal, and return whether `run` may be used on this thread."""
        if not HAS_TIMER or threading.current_thread() is not threading.main_thread():
            return False
        if signal.getsignal(signal.SIGVTALRM) not in (signal.SIG_DFL, self._on_tick):
            return False  # a profiler has it
        signal.signal(signal.SIGVTALRM, self._on_tick)
        return True

    def run(
        self,
        function: Callable[[_Argument], _Result],
        argument: _Argument,
        is_over: Callable[[Spent], bool],
    ) -> _Result:
        """Raise `Interrupted` once `is_over`, which is asked at each tick, says so."""
        self._is_over, self._first_tick = is_over, None
        signal.setitimer(signal.ITIMER_VIRTUAL, _TICK_SECONDS, _TICK_SECONDS)
        try:
            return function(argument)
        finally:
            self._is_over = None
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def _on_tick(self, _: int, frame: FrameType | None) -> None:
        # The timer counts the time of other threads too.
        processor, clock = time.thread_time(), time.monotonic()
        self._first_tick = first = self._first_tick or (processor, clock)
        spent = Spent(processor - first[0], clock - first[1])
        if self._is_over and self._is_over(spent) and not _is_importing(frame):
            raise Interrupted


# A process has one such timer.
INTERRUPTER = _Interrupter()


def end_process_after(seconds: float) -> None:
    """Have the kernel end this process, whatever code it is in by then. 0 calls that off."""
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)


def ran_out_of_time(status: int | None) -> bool:
    """Whether `end_process_after` is what gave a process this status."""
    return status == -signal.SIGVTALRM


def _is_importing(frame: FrameType | None) -> bool:
    """A module that is left half imported may never work again."""
    while frame and frame.f_code is not _Interrupter.run.__code__:
        if frame.f_code.co_name == "<module>" and frame.f_globals.get("__spec__"):
            return True
        frame = frame.f_back
    return False
