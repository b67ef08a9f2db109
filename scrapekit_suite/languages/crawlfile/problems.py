"""Problems are gathered, not raised, so that one load reports them all."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple, replace

from scrapekit_suite.core.errors import DefinitionError, Position, Problem
from scrapekit_suite.core.secrets import Secrets


class Problems:
    def __init__(self) -> None:
        self._found: dict[Problem, None] = {}
        self.warnings: list[Problem] = []

    def add(self, position: Position, message: str, hint: str) -> None:
        self._found[Problem(position, message, hint)] = None

    @contextmanager
    def catch(self, position: Position, hint: str = "") -> Iterator[None]:
        """Turn a ValueError into a problem here, and keep those of a DefinitionError."""
        try:
            yield
        except DefinitionError as error:
            self._found.update(dict.fromkeys(error.problems))
        except ValueError as error:
            self.add(position, str(error), hint)

    def warn(self, position: Position, message: str, hint: str) -> None:
        self.warnings.append(Problem(position, message, hint))

    def raise_any(self, secrets: Secrets) -> None:
        if self._found:
            in_order = sorted(self._found, key=lambda problem: astuple(problem.position))
            raise DefinitionError(
                *(replace(at, message=secrets.mask(at.message)) for at in in_order)
            )
