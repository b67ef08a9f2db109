"""Runs the tests of one definition: offline, or against the site as it is now."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scrapekit_suite.core.errors import DefinitionError, printable
from scrapekit_suite.testing.differences import differences, losses
from scrapekit_suite.testing.errors import SavedTestError
from scrapekit_suite.testing.fetching import fetch_all, revealed
from scrapekit_suite.testing.folders import definition_file_of, find_tests
from scrapekit_suite.testing.loading import LoadedDefinition
from scrapekit_suite.testing.outcome import PageResults
from scrapekit_suite.testing.recording import capture
from scrapekit_suite.testing.replaying import Replayer
from scrapekit_suite.testing.saved import Recording, checksum, write_test

if TYPE_CHECKING:
    from scrapekit_suite.drafting.hints import Hint, Sample

_LINES_SHOWN = 30


@dataclass
class CheckResult:
    path: Path
    # What is wrong, or with `is_updated` what was accepted.
    lines: list[str] = field(default_factory=list)
    is_updated: bool = False
    recorded: Recording | None = None
    # The page that was read, which is the recorded one unless it was fetched again.
    played: Recording | None = None
    outcome: PageResults | None = None

    @property
    def has_failed(self) -> bool:
        return bool(self.lines) and not self.is_updated

    @property
    def file(self) -> str:
        return definition_file_of(self.path, self.recorded.test.member if self.recorded else "")

    def shown(self, every_line: bool = False) -> list[str]:
        lines = [line for text in self.lines for line in text.split("\n")]
        if not every_line and len(lines) > _LINES_SHOWN:
            lines[_LINES_SHOWN:] = [f"and {len(lines) - _LINES_SHOWN:,} more; --verbose shows all"]
        return list(map(printable, lines))


class Checker:
    """Runs saved tests. `args` are the secret ones, which no test keeps, for fetching again."""

    def __init__(
        self, settings: Mapping[str, Any], live: bool = False, args: Mapping[str, Any] | None = None
    ) -> None:
        self._replayer = Replayer(settings)
        self._is_live, self._args = live, args or {}

    def check(self, paths: Sequence[Path]) -> list[CheckResult]:
        results = list(map(CheckResult, paths))
        groups: dict[str, list[CheckResult]] = {}
        for result in results:
            with _reported(result):
                result.recorded = Recording.read(result.path)
                test = result.recorded.test
                if self._is_live:
                    key = json.dumps([result.file, test.args, test.secret_args, test.settings])
                    groups.setdefault(key, []).append(result)
                else:
                    result.played = result.recorded
                    result.outcome = self._replayer.play(result.file, result.recorded)
                    result.lines += differences(test.expected, result.outcome)
        for group in groups.values():
            with _reported(*group):
                self._check_live(group)
        return results

    def update(self, result: CheckResult) -> None:
        """Accept what a test now gives, unless that is an error."""
        outcome, played = result.outcome, result.played
        if played and outcome and not outcome.errors and (result.lines or self._is_live):
            played.test.items, played.test.links = outcome.items, outcome.links
            with _reported(result):
                if self._is_live:
                    played.write(result.path.parent, result.path)
                else:
                    if played.body is not None:
                        played.test.response.checksum = checksum(played.body)
                    write_test(result.path, played.test)
                result.is_updated = True

    def hints(self, results: Sequence[CheckResult]) -> list[str]:
        """The lines that show the repairs, or say that there are none."""
        lines = list(map(str, self.repairs(results)))
        for result in results:
            if not lines and result.has_failed and result.played and result.outcome:
                definition = self._replayer.definition_for(result.file, result.played.test)
                if definition.selectors and _has_lost_something(result):
                    lines = [f"{result.file}: no sure replacement for what has stopped matching"]
        return [printable(f"hint: {line}") for line in lines]

    def repairs(self, results: Sequence[CheckResult]) -> list["Hint"]:
        """Suggest repairs for the results of one definition, checked on its other pages too."""
        failed = [
            result for result in results if result.has_failed and result.played and result.outcome
        ]
        if not failed or not failed[0].played:
            return []
        file = failed[0].file
        definition = self._replayer.definition_for(file, failed[0].played.test)
        if not definition.selectors:
            return []
        from scrapekit_suite.drafting.hints import hints_for

        done = {result.path.resolve() for result in results}
        others = [
            path for path in find_tests([failed[0].path.parent]) if path.resolve() not in done
        ]
        samples = list(_samples([*results, *self.check(others)], definition.encoding))
        return hints_for(file, definition, samples)

    def _check_live(self, results: list[CheckResult]) -> None:
        assert results[0].recorded
        test = results[0].recorded.test
        missing = [name for name in test.secret_args if name not in self._args]
        if missing:
            raise SavedTestError(f"a secret argument was not saved: pass -a {missing[0]}=VALUE")
        args = {**test.args, **{name: self._args[name] for name in test.secret_args}}
        loaded = LoadedDefinition.load(results[0].file, args, self._replayer.settings_for(test))
        due = []
        for result in results:
            with _reported(result):
                assert result.recorded
                due.append((result, result.recorded, revealed(loaded, result.recorded.test.visit)))
        visits = [visit for *_, visit in due]
        downloads = fetch_all(loaded, visits) if visits and not loaded.definition.flow else None
        for number, (result, recorded, visit) in enumerate(due):
            with _reported(result):
                download = downloads[number] if downloads else None
                if isinstance(download, SavedTestError):
                    raise download
                result.played, result.outcome = capture(loaded, visit, download)
                matched = set()
                if loaded.definition.selectors:
                    matched = self._replayer.play(result.file, recorded).matched
                result.lines += losses(recorded.test.expected, matched, result.outcome)


@contextmanager
def _reported(*results: CheckResult) -> Iterator[None]:
    """Fail these tests if they cannot be run, and let the others go on."""
    try:
        yield
    except (DefinitionError, SavedTestError) as error:
        for result in results:
            result.lines.append(str(error))


def _samples(results: Sequence[CheckResult], charset: str | None) -> Iterator["Sample"]:
    from scrapekit_suite.drafting.hints import Sample

    for result in results:
        played, recorded = result.played, result.recorded
        if played and recorded and played.body is not None and recorded.body is not None:
            test = recorded.test
            is_as_recorded = checksum(recorded.body) == test.response.checksum
            before = test.download(recorded.body, charset).page() if is_as_recorded else None
            yield Sample(played.test.download(played.body, charset).page(), test.expected, before)


def _has_lost_something(result: CheckResult) -> bool:
    assert result.recorded
    assert result.outcome
    return not result.outcome.errors and any(
        losses(result.recorded.test.expected, set(), result.outcome)
    )
