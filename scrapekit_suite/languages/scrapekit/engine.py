"""Compile scripts, with the host's rules, classes and limits."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.scrapekit.custom import CustomRule, verb_for
from scrapekit_suite.languages.scrapekit.debugger import Debugger
from scrapekit_suite.languages.scrapekit.graph import Graph
from scrapekit_suite.languages.scrapekit.machine import EngineSettings, Machine
from scrapekit_suite.languages.scrapekit.parser import ScriptProgram, parse
from scrapekit_suite.languages.scrapekit.rules import BUILT_IN_VERBS
from scrapekit_suite.languages.scrapekit.variables import Classes

DEFAULT_MAX_DEPTH = 10_000


class Script:
    """A compiled script. It holds no run state, so it can be run on any number of pages."""

    def __init__(self, program: ScriptProgram, settings: EngineSettings) -> None:
        self.functions = MappingProxyType(program.functions)
        self.warnings = program.warnings
        self._settings = settings
        self._graph = Graph(program.functions, fold=settings.debugger is None)

    def run(self, text: str, url: str | None = None) -> dict[str, Any]:
        """Run the script and return its variables. `url` only names the page in an error."""
        if not isinstance(text, str):
            raise TypeError(f"a page must be decoded to str, not {type(text).__name__}")
        return Machine(self._graph, self._settings, text, url).run()


class Engine:
    r"""Compiles scripts. What is registered here belongs to this engine alone.

    `max_rules=None` allows 1,000,000 rules, and 10 more for each character of the page.

    >>> Engine().compile("@main\nPushBetween ( exclude )\nPopIntoVar x").run("f(1)")
    {'x': '1'}
    """

    def __init__(
        self,
        *,
        rules: Mapping[str, CustomRule] = MappingProxyType({}),
        classes: Classes = MappingProxyType({}),
        max_rules: int | None = None,
        max_depth: int = DEFAULT_MAX_DEPTH,
        debugger: Debugger | None = None,
    ) -> None:
        verbs = [verb_for(name, rule) for name, rule in rules.items()]
        custom = {verb.name.lower(): verb for verb in verbs}
        for verb in verbs:
            other = custom[verb.name.lower()]
            if other is not verb:
                raise ValueError(f"verbs ignore case, so {verb.name!r} and {other.name!r} clash")
        for name, factory in classes.items():
            if not callable(factory):
                kind = type(factory).__name__
                raise TypeError(f"the class {name!r} must be a class or a function, not {kind}")
        if max_rules is not None:
            _check_limit("max_rules", max_rules, least=1)
        _check_limit("max_depth", max_depth, least=0)
        self._verbs = {**BUILT_IN_VERBS, **custom}
        self._settings = EngineSettings(dict(classes), max_rules, max_depth, debugger)

    def compile(self, script: str | Source) -> Script:
        """Compile a script, or raise `DefinitionError` with every problem in it."""
        source = Source.of(script) if isinstance(script, str) else script
        return Script(parse(source, self._verbs), self._settings)


def _check_limit(name: str, limit: int, least: int) -> None:
    if type(limit) is not int or limit < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {limit!r}")
