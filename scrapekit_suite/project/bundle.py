"""The definitions that travel with a project, in a package that may be zipped."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from types import ModuleType

from scrapekit_suite.core.errors import DefinitionError, Position, Problem, suggest
from scrapekit_suite.languages.loader import SUFFIXES


def files_in(folder: Traversable, prefix: str = "") -> Iterator[tuple[str, Traversable]]:
    """Each file at any depth but hidden ones and saved tests, with its path from the folder."""
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name.endswith(("__pycache__", ".tests")):
            continue
        if entry.is_dir():
            yield from files_in(entry, f"{prefix}{entry.name}/")
        elif entry.is_file():
            yield prefix + entry.name, entry


def stem_of(path: str) -> str:
    return path.rpartition(".")[0]


@dataclass(frozen=True, slots=True)
class Bundle:
    """`files` maps `folder/name.yaml` to a path for `Source.read`, which may lead into an egg."""

    files: dict[str, Path] = field(default_factory=dict)
    # Of the user's own languages.
    more_suffixes: tuple[str, ...] = ()

    @classmethod
    def of(cls, package: str | ModuleType) -> "Bundle":
        return cls({path: Path(str(file)) for path, file in files_in(resources.files(package))})

    @property
    def definitions(self) -> list[str]:
        """Nothing under a name that starts with `_` is one."""
        suffixes = SUFFIXES + self.more_suffixes
        return [
            name
            for name in self.files
            if name.lower().endswith(suffixes) and "/_" not in f"/{name}"
        ]

    def definition(self, name: str) -> Path | None:
        """The suffix may be left out."""
        paths = self.definitions
        found = [name] if name in paths else [path for path in paths if stem_of(path) == name]
        if len(found) > 1:
            hint = f"name one of {', '.join(found)}"
            raise DefinitionError(Problem(Position(name), "several bundled files fit", hint))
        return self.files[found[0]] if found else None

    def hint_for(self, name: str, otherwise: str) -> str:
        return suggest(name, map(stem_of, self.definitions), otherwise)
