"""Runs an object in a child process, for a second core or so that a call can be ended."""

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar

from scrapekit_suite.core import worker_process
from scrapekit_suite.core.worker_process import LENGTH, WorkerError

if TYPE_CHECKING:
    from asyncio import StreamWriter

__all__ = ["ChildProcess", "Worker", "WorkerEndedError", "WorkerError"]

_Held = TypeVar("_Held")
_Result = TypeVar("_Result")
_Args = ParamSpec("_Args")
_CLOSE_TIMEOUT = 3
_SEND_BUFFER_BYTES = 3_000_000


class WorkerEndedError(WorkerError):
    """The process ended before it had replied. A `status` below 0 is the signal that ended it."""

    def __init__(self, message: str, status: int | None) -> None:
        super().__init__(message)
        self.status = status


class Worker(Generic[_Held]):
    """Calls methods of the object that `make` builds in a child process.

    Use either `call`, which waits and may come from any thread, or `results` with `submit`, which
    keep many calls under way on an event loop. The process, and those that it has started, end
    when the worker is stopped or closed and when this process dies.

    An `expected` error is raised here as it was there. Any other prints its traceback, unless the
    worker `is_quiet`, and becomes a `WorkerError`.
    """

    def __init__(
        self,
        make: Callable[[], _Held],
        timeout: float | None = None,
        expected: tuple[type[Exception], ...] = (),
        is_quiet: bool = False,
    ) -> None:
        self.make = make
        self._timeout = timeout
        self._expected = expected
        self._is_quiet = is_quiet
        self._lock = threading.Lock()
        self._child: ChildProcess | None = None
        self._outgoing: StreamWriter | None = None
        self._is_busy = self._is_stopped = self._is_closed = False

    def start(self) -> None:
        """Start the process ahead of the first call, so that it loads while this one goes on."""
        self._started()

    def call(
        self,
        method: Callable[Concatenate[_Held, _Args], _Result],
        *args: _Args.args,
        **keywords: _Args.kwargs,
    ) -> _Result:
        """Wait for one call. After one that is cut short, the next gets a new object."""
        with self._lock:
            self._is_stopped, self._is_busy = False, True
            try:
                reply = self._exchange(pickle.dumps((method, args, keywords)))
            except TimeoutError:
                self._end()
                raise WorkerError(f"this did not finish within {self._timeout:g} s") from None
            except (EOFError, OSError):
                raise self._ended() from None
            finally:
                self._is_busy = False
                if self._is_stopped:
                    self._end()
        result: _Result = _result_of(reply)
        return result

    async def results(self) -> AsyncGenerator[Any, None]:
        """Yield None once calls may be submitted, and then the result of each in turn."""
        import asyncio

        try:
            connection = self._started().connection
            incoming, self._outgoing = await asyncio.open_connection(sock=connection, limit=2**20)
            while True:
                (length,) = LENGTH.unpack(await incoming.readexactly(LENGTH.size))
                yield _result_of(await incoming.readexactly(length))
        except (EOFError, OSError):
            raise self._ended() from None
        finally:
            self._end()

    def submit(
        self,
        method: Callable[Concatenate[_Held, _Args], object],
        *args: _Args.args,
        **keywords: _Args.kwargs,
    ) -> None:
        """Send a call without waiting. If the process has ended, `results` raises that."""
        if self._outgoing and not self._outgoing.is_closing():
            self._outgoing.write(pickle.dumps((method, args, keywords)))

    def stop(self) -> None:
        """Cut short the calls that are under way, if there are any."""
        child = self._child
        if child and (self._is_busy or self._outgoing):
            self._is_stopped = True
            child.process.kill()

    def refuse_calls(self) -> None:
        self._is_closed = True
        self.stop()

    def close(self) -> None:
        """End the process. An idle one first gets a moment to finish by itself."""
        self.refuse_calls()
        with self._lock:
            self._end(_CLOSE_TIMEOUT)

    def _started(self) -> "ChildProcess":
        if not self._child:
            setup = pickle.dumps((self.make, self._expected))
            self._child = ChildProcess(worker_process.__name__, self._is_quiet)
            self._child.connection.sendall(setup)
        return self._child

    def _exchange(self, call: bytes) -> bytes:
        if self._is_closed:
            raise WorkerError("the program is closing")
        child = self._started()
        if self._is_closed:  # while it was being started
            raise EOFError
        if not child.is_ready:
            # Starting does not count towards the first call's timeout.
            child.receive()
            child.is_ready = True
            child.connection.settimeout(self._timeout)
        try:
            child.connection.sendall(call)
            return child.receive()
        except KeyboardInterrupt:
            self._end()
            raise

    def _ended(self) -> WorkerEndedError:
        status = self._end(_CLOSE_TIMEOUT)
        message = "this was stopped" if self._is_stopped else "this ended its own process"
        return WorkerEndedError(message, status)

    def _end(self, timeout: float = 0) -> int | None:
        child, self._child = self._child, None
        if self._outgoing:
            # The event loop has taken the socket over, and closes it.
            self._outgoing.transport.abort()
            self._outgoing = None
        elif child:
            child.connection.close()
        return child.end(timeout) if child else None


class ChildProcess:
    """A process that runs the `serve` function of a module, and the socket to it."""

    def __init__(self, module: str, is_quiet: bool = False) -> None:
        self.connection, far_end = socket.socketpair()
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
        self.is_ready = False
        # It runs the same code as we do, even if that came from an egg.
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        program = f"from {module} import serve; serve({far_end.fileno()})"
        with far_end:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", program],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL if is_quiet else None,
                env={**os.environ, "PYTHONPATH": path},
                pass_fds=[far_end.fileno()] if os.name == "posix" else [],
                # Its children can then be ended as a group, and Ctrl-C reaches only us.
                start_new_session=True,
            )
            if sys.platform == "win32":
                pickle.dump(far_end.share(self.process.pid), self.process.stdin)
                self.process.stdin.flush()

    def receive(self) -> bytes:
        (length,) = LENGTH.unpack(self._read(LENGTH.size))
        return self._read(length)

    def end(self, timeout: float) -> int:
        if timeout:
            # `wait` with a timeout polls, and would notice the end up to 50 ms late.
            waiting = threading.Thread(target=self.process.wait, daemon=True)
            waiting.start()
            waiting.join(timeout)
        self.process.kill()
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGHUP)
        assert self.process.stdin
        self.process.stdin.close()
        return self.process.wait()

    def _read(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            chunk = self.connection.recv(min(size - len(data), 2**20))
            if not chunk:
                raise EOFError
            data += chunk
        return bytes(data)


def _result_of(reply: bytes) -> Any:
    result, error = pickle.loads(reply)
    if error is not None:
        raise error
    return result
