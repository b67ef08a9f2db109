"""A real scrapyd on loopback, whose Python has the suite's dependencies but not the suite."""

import socket
import subprocess
import sysconfig
import venv
from contextlib import contextmanager

import psutil
import requests

from tests.support import ENV, until

USER, PASSWORD = "operator", "open-sesame"
CONFIG = f"""[scrapyd]
username = {USER}
password = {PASSWORD}
poll_interval = 0.05
max_proc = 2
jobs_to_keep = 1
items_dir = items
"""


class Scrapyd:
    def __init__(self, url, folder):
        self.url, self.folder = url, folder

    def request(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False
            return session.request(
                method, f"{self.url}/{path}", auth=(USER, PASSWORD), timeout=120, **options
            )

    def ask(self, name, **params):
        return self.request("GET", f"{name}.json", params=params).json()

    def schedule(self, project, spider, **fields):
        data = {"project": project, "spider": spider, **fields}
        answer = self.request("POST", "schedule.json", data=data).json()
        assert answer["status"] == "ok", answer
        return Job(self, project, spider, answer["jobid"])


class Job:
    def __init__(self, server, project, spider, name):
        self.server, self.project, self.spider, self.name = server, project, spider, name

    def fetch(self, folder, suffix):
        until(lambda: self.server.ask("status", job=self.name)["currstate"] == "finished")
        return self.server.request("GET", f"{folder}/{self.spider}/{self.name}.{suffix}")

    @property
    def report(self):
        return self.fetch(f"logs/{self.project}/_reports", "json").json()

    @property
    def log(self):
        return self.fetch(f"logs/{self.project}", "log").content.decode()

    @property
    def lines(self):
        return self.fetch(f"items/{self.project}", "jl").content.splitlines()


@contextmanager
def running(folder, **env):
    venv.create(folder / "env", symlinks=True)
    (packages,) = folder.glob("env/lib/python*/site-packages")
    # A folder named here is searched, but its own .pth files, the editable install's too, are not.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "env/bin/python"
    options = {"cwd": folder, "env": {k: v for k, v in ENV.items() if k != "PYTHONPATH"} | env}
    probe = subprocess.run([python, "-c", "import scrapekit_suite"], capture_output=True, **options)
    assert b"No module named 'scrapekit_suite'" in probe.stderr
    # scrapyd cannot pick a port. While one is bound here, only who asks for it by number gets it.
    held = socket.socket()
    held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    held.bind(("127.0.0.1", 0))
    port = held.getsockname()[1]
    (folder / "scrapyd.conf").write_text(f"{CONFIG}http_port = {port}\n")
    log = folder / "scrapyd.log"
    with log.open("w") as out:
        server = subprocess.Popen([python, "-m", "scrapyd"], stdout=out, stderr=out, **options)

    def is_up():
        assert server.poll() is None, log.read_text()
        return "Site starting on" in log.read_text()

    try:
        until(is_up)
        yield Scrapyd(f"http://127.0.0.1:{port}", folder)
    finally:
        held.close()
        jobs = psutil.Process(server.pid).children() if server.poll() is None else []
        server.kill()
        server.wait()
        for job in jobs:
            job.kill()
