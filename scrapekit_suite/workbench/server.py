"""Serves the workbench on loopback until Ctrl-C."""

import secrets
import signal
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from types import FrameType

import uvicorn

from scrapekit_suite.workbench.app import AccessKeys, make_app
from scrapekit_suite.workbench.sessions import Sessions


class _Server(uvicorn.Server):
    sessions: Sessions

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        # The server waits for the calls under way, and one of them may never end.
        self.sessions.interrupt()
        super().handle_exit(sig, frame)


def listen(port: int) -> socket.socket:
    """Port 0 is any free one."""
    listener = socket.create_server(("127.0.0.1", port))
    # Connections inherit it. Without it, a response can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(
    sessions: Sessions, listener: socket.socket, announce: Callable[[str], None], opens: bool
) -> None:
    keys, port = AccessKeys(), listener.getsockname()[1]
    app = make_app(sessions, keys, port)
    # An access log would hold the token.
    config = uvicorn.Config(
        app, log_level="warning", access_log=False, lifespan="off", ws="none", proxy_headers=False
    )
    server = _Server(config)
    server.sessions = sessions
    # Uvicorn raises the signal again when it is done, which would leave the workers behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(sessions), suppress(KeyboardInterrupt):
        announce(f"http://127.0.0.1:{port}/{keys.token}/")
        if opens:
            keys.ticket = secrets.token_urlsafe(24)
            address = f"http://127.0.0.1:{port}/{keys.ticket}"
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        server.run([listener])
