"""Finds the names of settings that were meant as the suite's, and are not."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches

from scrapekit_suite.core.errors import Position, Problem

PREFIX = "SCRAPEKIT_"
_ONLY_IN_ENVIRONMENT = "SCRAPEKIT_CONFINE"
# How alike two names must be, without the prefix that they all share.
_ALIKE = 0.75


def misspelt(
    names: Iterable[str], known: Collection[str], only_if_close: bool
) -> Iterator[Problem]:
    """Yield a problem for each name that would be ignored.

    >>> [each.hint for each in misspelt(["SCRAPKIT_KEY", "SCRAPER_KEY"], ["SCRAPEKIT_KEY"], False)]
    ["did you mean 'SCRAPEKIT_KEY'?"]
    """
    endings = [name.removeprefix(PREFIX) for name in known if name.startswith(PREFIX)]
    for name in names:
        ending = None if name in known else _ending_of(name)
        if ending is None:
            continue
        if name == _ONLY_IN_ENVIRONMENT:
            message = f"{name} is read only from the environment"
            yield Problem(Position("<settings>"), message, "set it there, and leave it out here")
            continue
        meant = ending if ending in known else _closest(ending, endings)
        if meant or (name.startswith(PREFIX) and not only_if_close):
            hint = f"did you mean {meant!r}?" if meant else "remove it, or give it another prefix"
            yield Problem(Position("<settings>"), f"there is no setting {name}", hint)


def exported_in_vain(
    variables: Iterable[str], known: Collection[str], read: Collection[str], given: Collection[str]
) -> Iterator[Problem]:
    """Yield a warning for each variable that was meant as a setting which is not `given`.

    `read` are the settings that the environment can give.
    """
    endings = [name.removeprefix(PREFIX) for name in known if name.startswith(PREFIX)]
    for name in sorted(variables):
        ending = _ending_of(name)
        if ending is None or name == _ONLY_IN_ENVIRONMENT:
            continue
        meant = ending if ending in known else _closest(ending, endings)
        # A project's settings may have copied it from the environment.
        if meant and meant not in given:
            as_setting = f'give it as -s {meant}="${name}", or in the project\'s settings.py'
            hint = f"did you mean {meant!r}?" if meant in read else as_setting
            yield Problem(Position("<environment>"), f"{name} is ignored in the environment", hint)


def _ending_of(name: str) -> str | None:
    """Return what follows the prefix, which may itself be mistyped."""
    spelt = name.strip().upper().replace("-", "_").replace("SCRAPE_KIT", "SCRAPEKIT")
    start, _, ending = spelt.partition("_")
    if not start.startswith("S"):
        return None
    return ending if get_close_matches(start, [PREFIX[:-1]], cutoff=0.85) else None


def _closest(ending: str, endings: list[str]) -> str | None:
    # A word left out or added, as in DATABASE for DATABASE_URL.
    words = set(ending.split("_"))
    related = [each for each in endings if words <= set(each.split("_"))]
    related += [each for each in endings if ending.startswith(f"{each}_")]
    close = get_close_matches(ending, endings, 1, _ALIKE) or related
    return PREFIX + close[0] if close else None
