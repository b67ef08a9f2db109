"""A site, a Redis and crawls that a test can stop at a moment of its choosing."""

import resource
import subprocess
import threading
import time
from contextlib import suppress

import redis

from tests.support import BIN, ENV, HTML, Done, as_options, closed_port, links, redirect, until

RULES = "follow: a\nfields: {name: h1}"


class Tree:
    """A binary tree of pages. Every fifth is also reached through a redirect."""

    def __init__(self, size=120, latency=0.0):
        self.size, self.latency = size, latency
        self.served, self.broken = [], set()
        # Answers wait once this many pages are served.
        self.limit = size * 100
        self.waiting = threading.Event()

    @property
    def names(self):
        return sorted(map(str, range(self.size)))

    def __call__(self, request):
        if request.path == "/robots.txt":
            return 404, HTML, b""
        if request.path.startswith("/via/"):
            return redirect(request.path.removeprefix("/via"))
        while len(self.served) >= self.limit:
            self.waiting.set()
            time.sleep(0.005)
        time.sleep(self.latency)
        self.served.append(number := int(request.path.strip("/") or 0))
        if number in self.broken:
            return 404, HTML, b""
        children = [at for at in (2 * number + 1, 2 * number + 2) if at < self.size]
        twins = [f"/via/{at}" for at in children if at % 5 == 0]
        return f"<h1>{number}</h1>" + links(*(f"/{at}" for at in children), *twins)

    def hold_at(self, count):
        self.limit = count
        self.waiting.clear()

    def go_on(self):
        self.limit = self.size * 100


class Crawls:
    """Starts `scrapekit run` in the background, and leaves no process behind."""

    def __init__(self, folder):
        self.folder, self.started = folder, []

    def start(self, *arguments, file="site.yaml", env=None, file_size=None, **settings):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))

        process = subprocess.Popen(
            [BIN / "scrapekit", "run", file, *arguments, *as_options(settings)],
            cwd=self.folder,
            env=ENV | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=limit_files if file_size else None,
        )
        self.started.append(process)
        return process

    def end(self, process):
        out, log = process.communicate(timeout=120)
        return Done(process.returncode, out, log)

    def run(self, *arguments, **settings):
        return self.end(self.start(*arguments, **settings))

    def kill_at(self, tree, count, *arguments, **settings):
        tree.hold_at(count)
        process = self.start(*arguments, **settings)
        until(lambda: tree.waiting.is_set() or process.poll() is not None)
        assert process.poll() is None, self.end(process).log
        process.kill()
        self.end(process)
        tree.go_on()

    def close(self):
        for process in self.started:
            process.kill()
            process.communicate()


class Redis:
    def __init__(self, folder, *options):
        self.port = closed_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis(port=self.port, host="127.0.0.1")
        self._command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port)]
        self._command += ["--dir", folder, "--save", "", "--appendonly", "yes", *options]

    def start(self):
        self._process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        until(self._answers)
        return self

    def _answers(self):
        with suppress(redis.ConnectionError):
            return self.client.ping()

    def kill(self):
        self._process.kill()
        self._process.wait()
