"""Debian's PostgreSQL, in a temporary folder and on a free loopback port."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support import closed_port

USER, PASSWORD = "scraper", "open-sesame"


class Postgres:
    """`with Postgres() as server:` starts it, and removes it afterwards."""

    def __init__(self):
        found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
        initdb = max(found, key=lambda path: float(path.parts[-3]), default=shutil.which("initdb"))
        assert initdb, "PostgreSQL is not installed"
        self._bin = Path(initdb).parent
        # It refuses to run as root, and pytest's folders are closed to other users.
        self._owner = "postgres" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="scrapekit-postgres-"))
        if self._owner:
            shutil.chown(self._folder, self._owner)
        self._numbers = itertools.count(1)
        self._is_running = False
        self.port = closed_port()
        self.url = self._url_of("postgres")
        self._run("initdb", "-U", USER, "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        """Also after `stop`: the port and the data stay."""
        options = f"-F -h 127.0.0.1 -p {self.port} -k '' -c shared_buffers=16MB"
        self._run("pg_ctl", "start", "--wait", "-l", self._folder / "log", "-o", options)
        self._is_running = True

    def stop(self):
        """At once, as in a crash."""
        if self._is_running:
            self._run("pg_ctl", "stop", "--wait", "-m", "immediate")
            self._is_running = False

    def new_database(self):
        """The URL of an empty one."""
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url_of(name)

    def _url_of(self, database):
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._bin / program, "-D", self._folder / "data", *arguments],
            cwd=self._folder,
            user=self._owner,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr
