"""Compiles a crawl file's rules to the steps that read its pages."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from scrapekit_suite.core.model import Forecast
from scrapekit_suite.core.rendering import Rendering
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.core.visit import START_STEP, Visit
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.forecast import forecast_after
from scrapekit_suite.languages.crawlfile.gathering import GatheringStep
from scrapekit_suite.languages.crawlfile.links import Follow
from scrapekit_suite.languages.crawlfile.pages import ByMatch, Choice, PageStep
from scrapekit_suite.languages.crawlfile.patterns import compile_regex
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.rules import Ending, Level

# A range may give start URLs without end.
_STARTS_TRIED = 1000


@dataclass(slots=True)
class Steps:
    """Each step by the name that visits give it, and the level that it reads."""

    by_name: dict[str, PageStep | GatheringStep | ByMatch] = field(default_factory=dict)
    levels: dict[str, Level] = field(default_factory=dict)

    @property
    def is_rendered(self) -> bool:
        return any(level.render for level in self.levels.values())

    @property
    def reads_tables(self) -> bool:
        return any(level.sheets for level in self.levels.values())

    @property
    def has_counter(self) -> bool:
        return any(level.paging and level.paging.counter for level in self.levels.values())

    def forecast(self, visit: Visit) -> Forecast | None:
        level = self.levels.get(visit.step)
        return (
            forecast_after(visit, level.paging)
            if level and level.paging and not level.render
            else None
        )

    def rendering(self, visit: Visit) -> Rendering | None:
        step = self.by_name.get(visit.step)
        return step.rendering(visit) if step else None


def rule_name(number: int) -> str:
    return f"rule {number}"


def compile_rules(file: schema.CrawlFile, place: Place, start: Starts | None) -> Steps:
    """`start` is where the file itself starts, if it says."""

    def step(level: Level | None, follow: list[Follow]) -> PageStep:
        return PageStep(level, follow, place.build.args, file.depth, is_left_unread)

    def is_left_unread(url: str) -> bool:
        level = by_match.step_for(url).level
        return follows and not (level and (level.gives_records or level.paging))

    follows = any(rule.follow for rule in (file, *file.pages))
    everywhere = [Follow.compile(follow, place) for follow in file.follow] if file.pages else []
    steps, choices = Steps(), []
    for number, rule in enumerate(file.pages or [file], 1):
        name, own = rule_name(number), place.at(rule.name.text) if rule.name else place
        ending = Ending.compile(rule, name, rule.key or file.key, own)
        level = Level.compile(rule, name, ending, own)
        by_rule = step(level, everywhere + [Follow.compile(keys, own) for keys in rule.follow])
        steps.by_name[name] = by_rule
        steps.by_name.update(_detail_steps(level, step, Secrets(place.build.secrets)))
        steps.levels.update((each.step, each) for each in level.levels())
        match = compile_regex(rule.match, place.problems) if rule.match else None
        choices.append(Choice(match, rule.position, by_rule))
    # A `match` that a start fits fences the crawl in. Any other only says what to read.
    outside = _starts_outside(match, start) if file.follow and not file.pages else frozenset()
    otherwise = step(None, list(by_rule.follow) if outside else everywhere)
    steps.by_name[START_STEP] = by_match = ByMatch(choices, otherwise, outside)
    return steps


def _starts_outside(match: re.Pattern[str] | None, start: Starts | None) -> frozenset[str]:
    """Return the first start URLs, if all of them are pages that `match` does not fit."""
    visits = list(islice(start.visits(), _STARTS_TRIED)) if match and start else []
    if match and all(each.step == START_STEP and not match.search(each.url) for each in visits):
        return frozenset(each.url for each in visits)
    return frozenset()


def _detail_steps(
    level: Level, make_step: Callable[[Level, list[Follow]], PageStep], secrets: Secrets
) -> Iterator[tuple[str, PageStep | GatheringStep]]:
    detail = level.detail
    if detail is None:
        return
    first = detail.level.step, make_step(detail.level, [])
    for name, step in (first, *_detail_steps(detail.level, make_step, secrets)):
        yield name, GatheringStep(step, detail.into, secrets) if detail.into else step
