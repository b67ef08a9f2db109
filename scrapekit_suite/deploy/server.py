"""Talks to a scrapyd server, which tells of a refusal in the JSON of a response with status 200."""

import re
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

import requests
from scrapyd_client.deploy import _get_version  # type: ignore[import-untyped]
from scrapyd_client.utils import _get_targets, get_auth  # type: ignore[import-untyped]

from scrapekit_suite.core.errors import suggest
from scrapekit_suite.core.secrets import without_login
from scrapekit_suite.deploy.egg import DeployError, reading_config

# To connect, and to wait for a response: the server lists an egg's spiders before it gives one.
_TIMEOUTS = (15, 300)


class Server:
    """A target of scrapy.cfg, read by scrapyd-client so that it means the same in both tools."""

    def __init__(self, target: str, project: str | None) -> None:
        with reading_config():
            targets = _get_targets()
        if "url" not in targets.get(target, {}):
            section = "deploy" if target == "default" else f"deploy:{target}"
            hint = suggest(target, targets.keys() - {target}, f"add a url under [{section}]")
            raise DeployError(f"scrapy.cfg has no target {target!r}: {hint}")
        self._target = given = targets[target]
        self.project: str = project or given.get("project", "")
        if not self.project:
            raise DeployError("no project is named: pass --project, or set it in scrapy.cfg")
        self._url = given["url"].rstrip("/")
        self._auth = get_auth(self._url, given.get("username"), given.get("password", ""))
        self.url = without_login(self._url)

    def new_version(self, wanted: str | None) -> str:
        """Choose a name that is not in use, so that a refused upload takes no good egg with it."""
        versions = self.versions()
        if not wanted and not self._target.get("version"):
            return str(
                max([int(time.time()), *(int(name) + 1 for name in versions if name.isdecimal())])
            )
        version = str(_get_version(self._target, Namespace(version=wanted)))
        if _as_stored(version) in versions:
            raise DeployError(f"{self.url} has version {version} already: pass another --version")
        return version

    def upload(self, egg: Path, version: str) -> int:
        """Upload an egg, and return how many spiders the server found."""
        try:
            result = self._call("addversion", {"version": version}, egg.read_bytes())
        except DeployError as error:
            raise DeployError(f"{error}\n{self._withdraw(version)}") from None
        return int(result["spiders"])

    def is_latest(self, version: str) -> bool:
        return self.versions()[-1:] == [_as_stored(version)]

    def versions(self) -> list[str]:
        return list(self._call("listversions")["versions"])

    def _withdraw(self, version: str) -> str:
        """Delete a refused egg, which the server keeps and would give to every later job."""
        try:
            if _as_stored(version) not in self.versions():
                return "Nothing was stored."
            self._call("delversion", {"version": version})
        except DeployError as error:
            return f"Version {version} may still be there, so delete it: {error}"
        return f"Version {version} was removed again."

    def _call(
        self, name: str, data: dict[str, str] | None = None, egg: bytes | None = None
    ) -> dict[str, Any]:
        project = {"project": self.project}
        try:
            response = requests.request(
                "POST" if data else "GET",
                f"{self._url}/{name}.json",
                params=None if data else project,
                data=project | data if data else None,
                files={"egg": ("project.egg", egg)} if egg else None,
                auth=self._auth,
                timeout=_TIMEOUTS,
            )
        except requests.RequestException as error:
            message = f"{self.url} gave no response to {name} ({type(error).__name__})"
            raise DeployError(f"{message}: is scrapyd running there?") from None
        if response.status_code == 401:
            hint = "set username and password in scrapy.cfg, or in ~/.netrc"
            raise DeployError(f"{self.url} did not accept the login: {hint}")
        try:
            result: dict[str, Any] = response.json()
            if result["status"] == "ok":
                return result
            reason = result["message"]
        except (ValueError, KeyError, TypeError):
            reason = f"HTTP {response.status_code}, and not in scrapyd's JSON"
        raise DeployError(f"{self.url} refused {name}: {str(reason).strip()}")


def _as_stored(version: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", version)
