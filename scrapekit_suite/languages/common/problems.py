"""What is wrong with a definition. It is gathered, not raised, so that one load reports it all."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from scrapekit_suite.core.errors import DefinitionError, Position, Problem
from scrapekit_suite.core.secrets import Secrets


class Problems:
    """Errors stop the load. Warnings are for what the language tolerates, but nobody means."""

    def __init__(self) -> None:
        self.errors: list[Problem] = []
        self.warnings: list[Problem] = []

    def sorted_warnings(self) -> tuple[Problem, ...]:
        """Each warning once, in the order of the file."""
        return _in_file_order(self.warnings)

    def add(self, position: Position, message: str, hint: str) -> None:
        self.errors.append(Problem(position, message, hint))

    def warn(self, position: Position, message: str, hint: str) -> None:
        self.warnings.append(Problem(position, message, hint))

    @contextmanager
    def catch(self, position: Position, hint: str = "") -> Iterator[None]:
        """Turn a ValueError into an error at `position`, and keep those of a DefinitionError."""
        try:
            yield
        except DefinitionError as error:
            self.errors += error.problems
        except ValueError as error:
            self.add(position, str(error), hint)

    def raise_any(self, secrets: Secrets | None = None) -> None:
        """Raise one `DefinitionError` with all the errors, if there are any."""
        errors = _in_file_order(self.errors)
        if errors and secrets is not None:
            errors = tuple(replace(error, message=secrets.mask(error.message)) for error in errors)
        if errors:
            raise DefinitionError(*errors)


def _in_file_order(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    def place(problem: Problem) -> tuple[str, int, int]:
        return problem.position.file, problem.position.line, problem.position.column

    return tuple(sorted(dict.fromkeys(problems), key=place))
