"""A workbench, started as a user starts it."""

import json
import signal
import subprocess
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.support import BIN, ENV

TIMEOUT_MS = 120_000


class Workbench:
    def __init__(self, folder, *arguments, env=None):
        self.process = subprocess.Popen(
            [BIN / "scrapekit", "workbench", *map(str, arguments)],
            cwd=folder,
            env=ENV | (env or {}),
            stderr=subprocess.PIPE,
            text=True,
        )
        line = self.process.stderr.readline()
        assert line.startswith("The workbench is at "), line + self.process.stderr.read()
        self.url = line.split()[-1]
        self.host, self.path = urlsplit(self.url)[1:3]

    def ask(self, path, body=None, **headers):
        connection = HTTPConnection(self.host, timeout=TIMEOUT_MS / 1000)
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    def call(self, name, tab="", **values):
        return json.loads(self.ask(f"{self.path}api/{name}?tab={tab}", json.dumps(values)).text)

    def table(self, text, step="start", tab=""):
        return self.call("run", tab, text=text, step=step, may_run_code=True)["table"]

    def end(self):
        """Its exit status, and what else it said. That ends only when its workers have ended."""
        self.process.send_signal(signal.SIGTERM)
        with self.process:
            said = self.process.stderr.read()
        return self.process.returncode, said


def texts_in(table):
    return [[text for _, text in row] for row in table["rows"]]


def cells(tab, row=1):
    return tab.locator(f"#items tbody tr:nth-child({row}) td:not(:first-child)")


def editor_text(tab):
    return tab.locator(".CodeMirror").evaluate("(element) => element.CodeMirror.getValue()")


def replace_text(tab, text):
    tab.get_by_label("Definition", exact=True).focus()
    tab.keyboard.press("Control+a")
    tab.keyboard.insert_text(text)


def go_to(tab, url):
    tab.get_by_label("Address of the page").fill(url)
    tab.keyboard.press("Enter")
