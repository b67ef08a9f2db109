"""Tells from a page's tasks what the page is for: a list, one of a chain, or a way in."""

from collections.abc import Iterator, Sequence

from scrapekit_suite.languages.skrapr.pager import Pager
from scrapekit_suite.languages.skrapr.program import SkraprRule
from scrapekit_suite.languages.skrapr.specs import TaskSpec, walk
from scrapekit_suite.languages.skrapr.task import Trait
from scrapekit_suite.languages.skrapr.tasks.changing import Eval
from scrapekit_suite.languages.skrapr.tasks.checking import EnsureCondition
from scrapekit_suite.languages.skrapr.tasks.collecting import Scrape
from scrapekit_suite.languages.skrapr.tasks.keyboard import SimulateKeyboard
from scrapekit_suite.languages.skrapr.tasks.moving import AddAnchorsAsTargets, Navigate
from scrapekit_suite.languages.skrapr.tasks.pointing import (
    ClickDomElement,
    HumanMouse,
    SimulateTouch,
)

Specs = Sequence[TaskSpec]


def leads_to_many(specs: Specs) -> bool:
    """Whether a page with these tasks is a list of other pages, or has a next page."""
    tasks = list(_on_the_page(specs))
    click = _last_click(specs)
    if click and click.values.get("is_navigation"):
        return True
    # A page that is one item is no list, though its links may be followed too.
    is_item = any(spec.kind is Scrape and "script" not in spec.values for spec in tasks)
    return not is_item and any(map(_leads_on, tasks))


def gets_past_an_error(specs: Specs) -> bool:
    """Whether the tasks begin by logging in, or by waiting for a check to let the browser by."""
    for spec in _on_the_page(specs):
        if _collects(spec):
            return False
        if issubclass(spec.kind, SimulateKeyboard | EnsureCondition) or Trait.PAUSES in spec.traits:
            return True
    return False


def pager_for(rules: Sequence[tuple[int, SkraprRule]]) -> Pager | None:
    """Return a pager if a page's rules collect, and then do nothing to it but click once."""
    for place, (index, rule) in enumerate(rules):
        click = _last_click(rule.tasks)
        if not click:
            continue
        earlier = [
            spec for _, other in rules[:place] if not _acts(other.tasks) for spec in other.tasks
        ]
        ends = [end for end, spec in enumerate(rule.tasks, 1) if _holds_collector([spec])]
        own_end = ends[-1] if ends else 0
        collecting, turning = (*earlier, *rule.tasks[:own_end]), rule.tasks[own_end:]
        # A click before a later rule's collecting, such as on "view all", is meant for that rule.
        later = [spec for _, other in rules[place + 1 :] for spec in other.tasks]
        is_for_later = not own_end and _holds_collector(later)
        if _holds_collector(collecting) and _acts(turning) == [click] and not is_for_later:
            return Pager(index, click, collecting, turning)
    return None


def _on_the_page(specs: Specs) -> Iterator[TaskSpec]:
    """Yield the tasks in order, with those of `SubFlow` but without templates."""
    for spec in specs:
        if spec.inner:
            yield from _on_the_page(spec.inner)
        else:
            yield spec


def _last_click(specs: Specs) -> TaskSpec | None:
    """Return the click that the tasks end in, but for waiting and checking."""
    for spec in reversed(list(_on_the_page(specs))):
        if _collects(spec) or _acts([spec]):
            return spec if _clicks(spec) else None
    return None


def _clicks(spec: TaskSpec) -> bool:
    if spec.kind is Eval:
        return bool(spec.values.get("is_navigation")) or ".click(" in str(spec.values["script"])
    return issubclass(spec.kind, ClickDomElement | SimulateTouch)


def _acts(specs: Specs) -> list[TaskSpec]:
    """Return the tasks that give input or move the tab."""
    return [
        spec
        for spec in _on_the_page(specs)
        if not spec.templates and spec.kind is not HumanMouse
        if spec.kind is Navigate or spec.traits & (Trait.ACTS | Trait.HISTORY)
    ]


def _collects(spec: TaskSpec) -> bool:
    return spec.kind in (Scrape, AddAnchorsAsTargets) or bool(spec.templates)


def _holds_collector(specs: Specs) -> bool:
    return any(map(_collects, _on_the_page(specs)))


def _leads_on(spec: TaskSpec) -> bool:
    return spec.kind is AddAnchorsAsTargets or any(
        template.kind is Navigate for template in walk(spec.templates)
    )
