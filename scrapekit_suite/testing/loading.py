"""Loads a definition with its secrets, to record it, or with stand-ins, to replay it."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.page import Download, Exchange
from scrapekit_suite.core.secrets import is_secret
from scrapekit_suite.core.secrets.scrubbing import Scrubber
from scrapekit_suite.core.secrets.stand_ins import stand_in
from scrapekit_suite.core.source import Source, split_member
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.project import ARGUMENT_PREFIX, Project
from scrapekit_suite.project.secret_arguments import login_form, secret_arguments

# They say where a crawl starts, which a test says for itself.
_START_ARGS = ("url", "url_file")
_PAIR = re.compile(r"""(?<![\w-])([\w-]++)["']?:[ \t]*["']?([^"'\n,{}$]++)(?![${])""")


@dataclass(frozen=True)
class LoadedDefinition:
    """A definition with its real secrets."""

    file: str
    args: Mapping[str, Any]
    settings: Mapping[str, Any]
    project: Project
    definition: Definition
    environment: Mapping[str, str] = field(repr=False)

    @classmethod
    def load(
        cls, file: str | Path, args: Mapping[str, Any], settings: Mapping[str, Any]
    ) -> "LoadedDefinition":
        from scrapekit_suite.languages.common.environment import lookup
        from scrapekit_suite.project import current_project

        used: dict[str, str] = {}
        project = current_project(settings)
        token = lookup.set(lambda name: used.setdefault(name, os.environ.get(name, "")))
        try:
            definition = project.load(str(file), args)
        finally:
            lookup.reset(token)
        args = {name.removeprefix(ARGUMENT_PREFIX): value for name, value in args.items()}
        return cls(str(file), args, settings, project, definition, used)

    def scrubber(self, download: Download | None = None) -> Scrubber:
        scrubber, definition = Scrubber(), self.definition
        for name, value in self.environment.items():
            scrubber.add("env", name, value)
        for name, value in self._secret_args().items():
            scrubber.add("arg", name, value)
        scrubber.add_headers(definition.requests.headers.items())
        scrubber.add_cookies(map("=".join, definition.requests.cookies.items()))
        scrubber.add_request(definition.requests.proxy or "")
        for name, value in login_form(definition).items():
            if is_secret(name, value):
                scrubber.add("value", name, value)
        with suppress(DefinitionError, StopIteration):
            _add_visit(scrubber, next(definition.starts()))
        if download:
            _add_visit(scrubber, download.visit)
            exchange = download.exchange or Exchange()
            for url in (download.url or "", *(to for _, to in exchange.redirects)):
                scrubber.add_request(url)
            scrubber.add_headers(exchange.sent_headers.items())
            scrubber.add_headers(headers_of(download).items())
            scrubber.add_cookies(exchange.set_cookies)
        return scrubber

    def full_scrubber(self) -> Scrubber:
        """Make a scrubber that also knows the secrets which the file spells out for later steps."""
        scrubber = self.scrubber()
        with suppress(OSError):
            text = Path(str(split_member(self.file)[0])).read_text("utf-8")
            pairs = [(name, value.strip()) for name, value in _PAIR.findall(text)]
            scrubber.add_request(f"{text} {json.dumps(dict(pairs))}")
            scrubber.add_headers(pairs)
        return scrubber

    def stand_ins(self) -> dict[str, str]:
        return {name: stand_in("env", name, value) for name, value in self.environment.items()}

    def public_args(self) -> tuple[dict[str, Any], list[str]]:
        """Return the arguments to replay with, and the names of those needed to fetch again."""
        secret, scrubber = self._secret_args(), self.scrubber()
        given = {name: value for name, value in self.args.items() if name not in _START_ARGS}
        public = {
            name: stand_in("arg", name, secret[name]) if name in secret else scrubber.scrub(value)
            for name, value in given.items()
            # ZScrape's, which only a request has a use for.
            if not (name == "headers" and self.definition.separate_starts)
        }
        return public, sorted(name for name in given if public.get(name) != given[name])

    def _secret_args(self) -> dict[str, str]:
        given = {name: value for name, value in self.args.items() if name not in _START_ARGS}
        return secret_arguments(self.definition, given)


def load_without_secrets(
    project: Project, file: str | Source, args: Mapping[str, Any], stand_ins: Mapping[str, str]
) -> Definition:
    from scrapekit_suite.languages.common.environment import lookup

    token = lookup.set(lambda name: stand_ins.get(name) or stand_in("env", name))
    try:
        return project.load(file, args)
    finally:
        lookup.reset(token)


def headers_of(download: Download) -> dict[str, str]:
    return {
        name.decode("latin-1"): value.decode(errors="replace")
        for name, value in download.headers.items()
    }


def public_headers(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if not is_secret(name, value)}


def _add_visit(scrubber: Scrubber, visit: Visit) -> None:
    scrubber.add_request(f"{visit.url} {visit.body}")
    scrubber.add_headers(visit.headers.items())
