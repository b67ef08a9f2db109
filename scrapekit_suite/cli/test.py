"""`scrapekit test`."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from scrapekit_suite.cli.common import FAILED, args_option, refuse, say, settings_option, warn
from scrapekit_suite.core.atomic_write import replacing
from scrapekit_suite.core.errors import DefinitionError, printable
from scrapekit_suite.project.discovery import project_values
from scrapekit_suite.settings import ignored_variables
from scrapekit_suite.testing.errors import SavedTestError

if TYPE_CHECKING:
    from scrapekit_suite.drafting.hints import Hint


@click.command(epilog="Example: scrapekit test shop.yaml --live")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--update", is_flag=True, help="Accept the differences; with --live, the new pages.")
@click.option("--live", is_flag=True, help="Fetch the pages again, and say what stopped matching.")
@click.option("--fix", is_flag=True, help="With --live, write the sure repairs into the file.")
@click.option("-v", "--verbose", is_flag=True, help="Name every test, and show every difference.")
@args_option
@settings_option
def test(
    paths: tuple[str, ...],
    update: bool,
    live: bool,
    fix: bool,
    verbose: bool,
    args: dict[str, str],
    settings: dict[str, str],
) -> None:
    """Replay recorded pages, and show what has changed.

    A PATH is a definition, a test, or a folder to search (by default, this one). It needs no
    network and no secrets. With --live, -a gives the secret arguments that were not saved.

    The exit status is 0 if all pass, 1 if any fails, and 2 if no tests are found.
    """
    from scrapekit_suite.testing.checking import Checker
    from scrapekit_suite.testing.folders import find_tests

    if args and not live:
        raise click.UsageError("a test keeps its own arguments: -a is only for --live")
    if fix and not live:
        raise click.UsageError("a repair is only sure on the site as it is now: add --live")
    try:
        warn(ignored_variables({**project_values(), **settings}))
        tests, checker = find_tests(paths or ["."]), Checker(settings, live, args)
    except (DefinitionError, SavedTestError) as error:
        refuse(error)
    counts = dict.fromkeys(("passed", "updated", "failed"), 0)
    for _, own in groupby(tests, lambda path: path.parent):
        own_tests = list(own)
        results, said = checker.check(own_tests), None
        if fix and _apply(checker.repairs(results), results[0].file):
            # The old checker has the file as it was.
            checker = Checker(settings, live, args)
            results = checker.check(own_tests)
            if not update:
                say("run `scrapekit test --live --update` to record the pages as they are now")
        for result in results:
            if update:
                checker.update(result)
            verdict = "updated" if result.is_updated else "failed" if result.lines else "passed"
            counts[verdict] += 1
            if verbose or verdict != "passed":
                url = f" ({result.recorded.test.visit.url})" if result.recorded else ""
                say(printable(f"{verdict.upper()} {result.path}{url}"))
            # A broken definition has the same to say for each of its tests.
            is_repeat = result.lines == said and not result.outcome
            for line in ["the same"] if is_repeat else result.shown(verbose):
                say(f"    {line}")
            said = result.lines
        for hint in checker.hints(results):
            say(hint)
    say(", ".join(f"{count:,} {verdict}" for verdict, count in counts.items() if count))
    raise SystemExit(FAILED if counts["failed"] else 0)


def _apply(hints: Sequence["Hint"], file: str) -> bool:
    """Write the sure hints into a crawl file, and say whether there were any."""
    from scrapekit_suite.drafting.repairs import repaired

    path = Path(file).resolve()
    # A file that this one extends may serve other sites too, so it is left alone.
    own = [hint for hint in hints if Path(hint.probe.position.file).resolve() == path]
    if not own:
        return False
    try:
        text, applied = repaired(path.read_bytes().decode(), own)
        if applied:
            with replacing(path) as new:
                new.write(text.encode())
    except OSError as error:
        refuse(error)
    for hint in applied:
        say(printable(f"fixed: {hint}"))
    return bool(applied)
