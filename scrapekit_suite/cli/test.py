"""`scrapekit test`."""

from itertools import groupby

import click

from scrapekit_suite.cli.common import FAILED, args_option, refuse, say, settings_option
from scrapekit_suite.core.errors import DefinitionError, printable
from scrapekit_suite.testing.errors import SavedTestError


@click.command(epilog="Example: scrapekit test shop.yaml --live")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--update", is_flag=True, help="Accept the differences; with --live, the new pages.")
@click.option("--live", is_flag=True, help="Fetch the pages again, and say what stopped matching.")
@click.option("-v", "--verbose", is_flag=True, help="Name every test, and show every difference.")
@args_option
@settings_option
def test(
    paths: tuple[str, ...],
    update: bool,
    live: bool,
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
    try:
        tests, checker = find_tests(paths or ["."]), Checker(settings, live, args)
    except (DefinitionError, SavedTestError) as error:
        refuse(error)
    counts = dict.fromkeys(("passed", "updated", "failed"), 0)
    for _, own in groupby(tests, lambda path: path.parent):
        results, said = checker.check(list(own)), None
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
