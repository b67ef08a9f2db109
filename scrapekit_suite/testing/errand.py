"""Hands work that needs Scrapy to a process of its own, whose reactor may start and end."""

import pickle
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from scrapekit_suite.browser.test_hooks import Clock
from scrapekit_suite.core.children import child_command, child_environment
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.testing.errors import FetchError


@dataclass(frozen=True)
class Fetch:
    """Its answer has, for each visit, a download or why there is none."""

    file: str | None
    args: Mapping[str, Any]
    settings: Mapping[str, Any]
    visits: Sequence[Visit]


@dataclass(frozen=True)
class Drive:
    """Runs a definition that drives a browser: on the site, or else on `har`."""

    file: str
    args: Mapping[str, Any]
    settings: Mapping[str, Any]
    visit: Visit
    # For a crawl file, whose own page is already there.
    download: Download | None = None
    har: bytes | None = None
    clock: Clock | None = None
    stand_ins: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Driven:
    found: list[Any]
    # What the browser was sent, secrets and all, and the cookies that it had in the end.
    har: dict[str, Any]
    cookies: list[str]


def send(errand: Fetch | Drive) -> Any:
    settings = {name: value for name, value in errand.settings.items() if name.isupper()}
    done = subprocess.run(
        child_command(f"{__package__}.worker"),
        input=pickle.dumps(replace(errand, settings=settings)),
        stdout=subprocess.PIPE,
        stderr=None if any(name.startswith("LOG_") for name in settings) else subprocess.DEVNULL,
        env=child_environment(),
        check=False,
    )
    if not done.stdout:
        hint = "add -s LOG_LEVEL=INFO to see why"
        raise FetchError(f"the process that fetches ended with status {done.returncode}: {hint}")
    answer = pickle.loads(done.stdout)
    if isinstance(answer, Exception):
        raise answer
    return answer
