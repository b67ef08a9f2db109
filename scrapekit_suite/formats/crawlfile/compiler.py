"""A crawl file's top level."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from scrapekit_suite.core.charsets import charset_named
from scrapekit_suite.core.errors import Problem, suggest
from scrapekit_suite.core.health import Expect
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.scope import host_pattern
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.core.visit import START_STEP
from scrapekit_suite.formats.crawlfile import schema, syntax
from scrapekit_suite.formats.crawlfile.context import Place
from scrapekit_suite.formats.crawlfile.links import Follow
from scrapekit_suite.formats.crawlfile.placeholders import PAGE_URL, Template
from scrapekit_suite.formats.crawlfile.problems import Problems
from scrapekit_suite.formats.crawlfile.reader import Reader
from scrapekit_suite.formats.crawlfile.rules import Rule, Rules

_RESERVED_ARGS = ("definition", "url", "url_file", "crawler")


def compile_definition(source: Source, given: Mapping[str, Any]) -> Definition:
    problems = Problems()
    file = Reader(problems).keys(syntax.parse(source), schema.CrawlFile, "a crawl file")
    args = _args(file, given, problems)
    definition = Definition(
        name=source.stem,
        steps={START_STEP: _rules(file, args, problems)},
        start=_start(file, args, problems),
        hosts=_hosts(file, problems),
        encoding=_encoding(file, problems),
        expect=_expect(file),
        warnings=_unreachable_rules(file),
    )
    problems.raise_any()
    return definition


def _args(file: schema.CrawlFile, given: Mapping[str, Any], problems: Problems) -> dict[str, Any]:
    for name in given.keys() - file.args.keys():
        hint = suggest(name, [*file.args, "url", "url_file"], "declare it under 'args'")
        problems.add(file.position, f"unknown argument {name!r}", hint)
    for name, default in file.args.items():
        if name in _RESERVED_ARGS:
            problems.add(default.position, f"the argument {name!r} is reserved", "rename it")
        elif default.value is None and name not in given:
            message = f"the argument {name!r} must be given"
            problems.add(default.position, message, f"pass -a {name}=VALUE")
    defaults = {name: None if at.value is None else at.text for name, at in file.args.items()}
    return defaults | dict(given)


def _rules(file: schema.CrawlFile, args: Mapping[str, Any], problems: Problems) -> Rules:
    place = Place(problems, frozenset({*args, PAGE_URL}))
    if not file.pages:
        return Rules([Rule.compile(file, place)], [], args, file.depth)
    first_field = next(iter(file.fields.values()), None)
    for key, value in ("match", file.match), ("each", file.each), ("fields", first_field):
        if value:
            problems.add(value.position, f"{key!r} beside 'pages'", "move it into a page rule")
    rules = [Rule.compile(rule, place) for rule in file.pages]
    return Rules(rules, [Follow.compile(follow, place) for follow in file.follow], args, file.depth)


def _start(file: schema.CrawlFile, args: Mapping[str, Any], problems: Problems) -> Starts | None:
    parts = []
    for entry in file.start:
        with problems.catch(entry.position):
            if (url := Template.parse(entry, args).fill(args, url=True)) is not None:
                parts.append(Starts.from_pattern(url, entry.position))
    return Starts.join(parts) if parts else None


def _hosts(file: schema.CrawlFile, problems: Problems) -> tuple[str, ...]:
    hosts = []
    for host in file.hosts:
        with problems.catch(
            host.position, "write example.com, example.com:8080 or '*.example.com'"
        ):
            hosts.append(host_pattern(host.text))
    return tuple(hosts)


def _encoding(file: schema.CrawlFile, problems: Problems) -> str | None:
    if file.encoding:
        with problems.catch(file.encoding.position, "name one such as utf-8 or windows-1252"):
            return charset_named(file.encoding.text)
    return None


def _expect(file: schema.CrawlFile) -> Expect:
    written = {name: getattr(file.expect, name, None) for name in asdict(Expect())}
    return Expect(**{name: value for name, value in written.items() if value is not None})


def _unreachable_rules(file: schema.CrawlFile) -> tuple[Problem, ...]:
    for index, rule in enumerate(file.pages):
        if rule.match is None:
            hint = f"the rule on line {rule.position.line} has no 'match': put that one last"
            later = file.pages[index + 1 :]
            return tuple(Problem(at.position, "no page gets this rule", hint) for at in later)
    return ()
