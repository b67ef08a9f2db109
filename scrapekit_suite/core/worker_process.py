"""What runs in a worker's child process: it replies to calls until its parent has gone."""

import os
import pickle
import select
import signal
import socket
import struct
import sys
import threading
from contextlib import suppress
from typing import Any

# Each reply starts with its length, so that an event loop can tell when it has all of one.
LENGTH = struct.Struct("!Q")


class WorkerError(Exception):
    """A call in a worker gave no result. Its text is for the user."""


def connect_to_parent(descriptor: int) -> socket.socket:
    """Return the socket to the parent, with which this process will end."""
    if sys.platform == "win32":
        connection = socket.fromshare(pickle.load(sys.stdin.buffer))
    else:
        connection = socket.socket(fileno=descriptor)
    connection.set_inheritable(False)
    _end_with_parent()
    # What a user's program prints belongs with the log, and not among the items.
    os.dup2(2, 1)
    return connection


def serve(descriptor: int) -> None:
    connection = connect_to_parent(descriptor)
    incoming = connection.makefile("rb", buffering=2**20)
    # The parent may go half way through a message.
    with suppress(EOFError, ConnectionError, pickle.UnpicklingError):
        make, expected = pickle.load(incoming)
        held = make()
        connection.sendall(_framed(None, None))
        while True:
            method, args, keywords = pickle.load(incoming)
            try:
                reply = _framed(method(held, *args, **keywords), None)
            except expected as error:
                reply = _framed(None, error)
            except Exception as error:
                sys.excepthook(type(error), error, error.__traceback__)
                message = f"{type(error).__name__} was raised; the terminal has the details"
                reply = _framed(None, WorkerError(message))
            connection.sendall(reply)


def _framed(result: Any, error: Exception | None) -> bytes:
    data = pickle.dumps((result, error))
    return LENGTH.pack(len(data)) + data


def _end_with_parent() -> None:
    """Hang up on this process group once standard input closes, as it does when the parent dies.

    SIGHUP ends Python at once, and lets Playwright close Chromium and delete its profile.
    """
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # `nohup` is meant for the parent
    if sys.platform == "linux":
        import fcntl

        # The kernel sends the signal, since a regex that backtracks lets no thread run.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGHUP)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        has_gone_already = select.poll()
        has_gone_already.register(lifeline)
        if has_gone_already.poll(0):
            os._exit(1)
    else:
        threading.Thread(target=_wait_for_parent, args=(lifeline,), daemon=True).start()


def _wait_for_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGHUP)
    os._exit(1)
