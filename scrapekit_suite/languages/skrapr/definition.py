"""A Skrapr file as a definition."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from scrapekit_suite.core.errors import Position, suggest
from scrapekit_suite.core.expect import Expect
from scrapekit_suite.core.flow import FlowPlan, Run
from scrapekit_suite.core.model import Definition, Shape
from scrapekit_suite.core.scope import host_patterns
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.core.urls import host_of, web_url
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.skrapr.engine import BUILT_IN_TASKS, Engine
from scrapekit_suite.languages.skrapr.flow import STARTUP_STEP, SkraprFlow
from scrapekit_suite.languages.skrapr.program import SkraprProgram
from scrapekit_suite.languages.skrapr.reader import ProgramBuilder
from scrapekit_suite.languages.skrapr.schedules import Schedule
from scrapekit_suite.languages.skrapr.specs import Slot, TaskSpec, walk
from scrapekit_suite.languages.skrapr.state import KEY
from scrapekit_suite.languages.skrapr.syntax import SkraprFile, discreet
from scrapekit_suite.languages.skrapr.tasks.collecting import SaveResponseAsBlob, Scrape
from scrapekit_suite.languages.skrapr.tasks.moving import Navigate

_ARGUMENTS = ("url", "url_file", "hosts")
# Only with its end in sight is a host spelled out: https://shop{{x}} could be any.
_WHOLE_ORIGIN = re.compile(r"\s*https?://[^/?#]+[/?#]", re.IGNORECASE)


@dataclass(frozen=True, slots=True, kw_only=True)
class SkraprPlan(FlowPlan):
    program: SkraprProgram


def compile_definition(
    source: Source, args: Mapping[str, Any], engine: Engine | None = None
) -> Definition:
    file, problems = SkraprFile(source), Problems()
    _check_arguments(source, args, problems)
    builder = ProgramBuilder((engine or Engine()).tasks, file, problems)
    program: SkraprProgram = builder.record(SkraprProgram, file.data, ())
    try:
        hosts = set(host_patterns(args.get("hosts", ())))
    except ValueError as error:
        hint = "write them like example.com,*.example.org"
        problems.add(Position("<arguments>"), f"hosts: {error}", hint)
    secrets = Secrets(builder.environment.used)
    problems.raise_any(secrets)

    def open_flow(run: Run) -> SkraprFlow:
        if run.settings.render == "static":
            hint = "set SCRAPEKIT_RENDER to exact or lean, or remove the task"
            refused = Problems()
            for path, name in builder.live:
                refused.add(*file.locate(path, f"{name} needs a live page"), hint)
            refused.raise_any()
        return SkraprFlow(program, run)

    starts = [Visit(url, STARTUP_STEP) for url in _urls_in(program.startup, loads_only=True)]
    lists = (program.startup, program.shutdown, *(rule.tasks for rule in program.rules))
    hosts |= {host_of(url) for specs in lists for url in _urls_in(specs)}
    kinds = {spec.kind for specs in lists for spec in walk(specs)}
    may_deliver = Scrape in kinds or not kinds <= set(BUILT_IN_TASKS.values())
    return Definition(
        name=source.stem,
        shapes=(Shape((KEY,)),),
        steps={},
        start=Starts(lambda: iter(starts), frozenset(host_of(visit.url) for visit in starts)),
        hosts=tuple(sorted(hosts)),
        flow=SkraprPlan(open_flow, program.blocked_urls, program=program),
        secrets=secrets,
        expect=Expect(min_items=int(may_deliver)),
        warnings=(*problems.sorted_warnings(), *file.repeated_keys()),
    )


def schedules_of(definition: Definition) -> tuple[Schedule, ...]:
    """When a Skrapr definition asks to be run. One in another language has no schedule."""
    if not isinstance(definition.flow, SkraprPlan):
        return ()
    program = definition.flow.program
    return tuple(entry.expression for entry in (*program.schedule, *program.schedules))


def _check_arguments(source: Source, args: Mapping[str, Any], problems: Problems) -> None:
    for name in args.keys() - {"hosts"}:
        hint = suggest(name, _ARGUMENTS, f"choose from {', '.join(_ARGUMENTS)}")
        message = f"a Skrapr definition has no argument {name!r}"
        problems.add(discreet(source.position()), message, hint)


def _urls_in(specs: tuple[TaskSpec, ...], *, loads_only: bool = False) -> Iterator[str]:
    """The absolute URLs that the tasks spell out, or the origins of those that hold tokens."""
    for spec in walk(specs):
        if spec.kind is Navigate or (spec.kind is SaveResponseAsBlob and not loads_only):
            url = spec.values.get("url", "")
            if isinstance(url, Slot):
                origin = None if loads_only else _WHOLE_ORIGIN.match(url.opening)
                url = origin[0] if origin else ""
            with suppress(ValueError):
                yield web_url(url)
