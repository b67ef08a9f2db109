"""An object in another process, so that a call which never returns can be ended."""

import faulthandler
import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar

from scrapekit_suite.core.errors import DefinitionError

_Held = TypeVar("_Held")
_Result = TypeVar("_Result")
_Args = ParamSpec("_Args")
_CLOSE_SECONDS = 3


class WorkbenchError(Exception):
    """A request cannot be met. Its text is for the user."""


class Worker(Generic[_Held]):
    """Calls take turns. After one is cut short, the next gets a new object from `make`."""

    def __init__(self, make: Callable[[], _Held], seconds: float) -> None:
        self.make = make
        self._seconds = seconds
        self._turn = threading.Lock()
        self._link: tuple[BaseProcess, Connection] | None = None
        self._busy: BaseProcess | None = None
        self._is_stopped = self._is_closed = False

    def call(
        self,
        method: Callable[Concatenate[_Held, _Args], _Result],
        *args: _Args.args,
        **keywords: _Args.kwargs,
    ) -> _Result:
        with self._turn:
            if self._is_closed:
                raise WorkbenchError("the workbench is closing")
            self._is_stopped = False
            try:
                self._busy, pipe = self._link or self._start()
                pipe.send((method, args, keywords))
                if not pipe.poll(self._seconds):
                    self._end()
                    raise WorkbenchError(f"this did not finish within {self._seconds:g} s")
                result, fault = pipe.recv()
            except (EOFError, OSError):
                self._end()
                cause = "this was stopped" if self._is_stopped else "this ended its own process"
                raise WorkbenchError(cause) from None
            finally:
                self._busy = None
            if self._is_stopped:
                self._end()
        if fault is not None:
            raise WorkbenchError(fault)
        return result  # type: ignore[no-any-return]

    def stop(self) -> None:
        """Cut short the call that is under way, if there is one."""
        if busy := self._busy:
            self._is_stopped = True
            busy.kill()

    def refuse_calls(self) -> None:
        self._is_closed = True
        self.stop()

    def close(self) -> None:
        self.refuse_calls()
        with self._turn:
            self._end(_CLOSE_SECONDS)

    def _start(self) -> tuple[BaseProcess, Connection]:
        # A fork would copy the server's threads in mid-step, and its socket.
        context = multiprocessing.get_context("spawn")
        pipe, far_end = context.Pipe()
        process = context.Process(target=_serve, args=(far_end, self.make, self._seconds))
        process.start()
        far_end.close()
        self._link = process, pipe
        # Starting is not the first call's time.
        pipe.recv()
        return self._link

    def _end(self, patience: float = 0) -> None:
        if self._link:
            (process, pipe), self._link = self._link, None
            pipe.close()
            process.join(patience)
            process.kill()
            process.join()


def _serve(pipe: Connection, make: Callable[[], Any], seconds: float) -> None:
    # Ctrl-C is for the server, which then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    held = make()
    answer: tuple[object, str | None]
    with suppress(EOFError, OSError), open(os.devnull, "w") as nowhere:  # noqa: PTH123
        pipe.send(None)
        while True:
            method, args, keywords = pipe.recv()
            # If the server is killed, an endless loop must not be left running.
            faulthandler.dump_traceback_later(2 * seconds + 1, exit=True, file=nowhere)
            try:
                answer = method(held, *args, **keywords), None
            except (WorkbenchError, DefinitionError) as error:
                answer = None, str(error)
            except Exception as error:
                traceback.print_exc()
                answer = None, f"{type(error).__name__} was raised; the terminal has the details"
            faulthandler.cancel_dump_traceback_later()
            pipe.send(answer)
