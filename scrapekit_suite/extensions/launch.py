"""How a crawl was asked for, which tells its scraper even if the definition does not load."""

import json
from collections.abc import Collection, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.secrets import Secrets, secrets_in
from scrapekit_suite.core.source import File
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.storage.history import Run
from scrapekit_suite.storage.scrapers import Scraper

_LONGEST_ARGUMENTS = 200


@dataclass
class Launch:
    """The definition that a crawl was given, and its arguments."""

    definition: Definition | File
    args: Mapping[str, Any]
    # The name of its spider, if that has the definition built in.
    spider: str | None = None
    # The names of the arguments that the definition sends as secrets.
    secret_names: Collection[str] = ()
    # Its place in the history, once it has one.
    run: Run | None = None

    @property
    def has_file(self) -> bool:
        return self._path is not None

    def scraper(self, loaded: Definition | None = None) -> Scraper:
        """Without the `loaded` definition, no argument's value is known to be safe to show."""
        args = given_arguments(self.args)
        if isinstance(self.definition, Definition) and isinstance(self.definition.start, Starts):
            # It has no file to tell it from others of its name.
            args = {"site": ",".join(sorted(self.definition.start.hosts))}
        hidden = {name.removeprefix("arg.") for name in self.secret_names} if loaded else args
        shown = shown_arguments(args, hidden, loaded)
        # The path of a bundled file changes with each egg.
        file = self.spider or (self._path and f"{self._path}{self._member}") or self._name
        name = loaded.name if loaded else Path(self._name).stem
        return Scraper(name, file, shown, digest(json.dumps(args, default=str)))

    def secrets(self) -> Secrets:
        """Return those that its arguments hold."""
        sent = {name: str(self.args[name]) for name in self.secret_names}
        return _secrets_in(self.args).including(sent)

    def as_missing_file(self) -> Scraper:
        """Return the scraper that it was, if it names a file that has gone."""
        return self.scraper()._replace(file=str(Path(self._name).resolve()))

    @property
    def _name(self) -> str:
        given = self.definition
        return given.name if isinstance(given, Definition) else str(given)

    @property
    def _member(self) -> str:
        """`#base` of `file.json#base`."""
        _, mark, member = self._name.rpartition("#")
        return "" if not mark or _is_file(self._name) else mark + member

    @property
    def _path(self) -> Path | None:
        name = self._name.removesuffix(self._member)
        is_file = not isinstance(self.definition, Definition) and _is_file(name)
        return Path(name).resolve() if is_file else None


# Scrapy builds a crawl's spider and then its components in one context.
current_launch: ContextVar[Launch | None] = ContextVar("current_launch", default=None)


def given_arguments(args: Mapping[str, Any]) -> dict[str, str]:
    """Spell arguments in one way, whether they came from a command or from Python."""
    return {
        name.removeprefix("arg."): ",".join(map(str, value)) if type(value) is list else str(value)
        for name, value in sorted(args.items())
        if name != "definition" and value != []
    }


def shown_arguments(
    args: Mapping[str, str], hidden: Collection[str] = (), definition: Definition | None = None
) -> str:
    text = " ".join(f"{name}={'***' if name in hidden else args[name]}" for name in args)
    return _secrets_in(args, definition).mask(text)[:_LONGEST_ARGUMENTS]


def _secrets_in(args: Mapping[str, Any], definition: Definition | None = None) -> Secrets:
    found = {str(number): secret for number, secret in enumerate(secrets_in("", args))}
    return (definition.secrets if definition else Secrets()).including(found)


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except OSError:  # too long for a name
        return False
