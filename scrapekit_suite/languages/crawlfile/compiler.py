"""A crawl file's top level."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date, datetime
from typing import Any

from scrapekit_suite.core.charsets import charset_named
from scrapekit_suite.core.errors import MissingInput, suggest
from scrapekit_suite.core.expect import Expect
from scrapekit_suite.core.model import Definition, RequestOptions, Shape
from scrapekit_suite.core.proxies import HINT, proxy_urls, with_escaped_login
from scrapekit_suite.core.scope import host_pattern
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.engine import Engine
from scrapekit_suite.languages.crawlfile.extending import parse_with_bases
from scrapekit_suite.languages.crawlfile.fields import hidden_names
from scrapekit_suite.languages.crawlfile.formats import accept_header
from scrapekit_suite.languages.crawlfile.login_keys import with_login
from scrapekit_suite.languages.crawlfile.place import Build, LoadPart, Place
from scrapekit_suite.languages.crawlfile.placeholders import PAGE_URL, Template
from scrapekit_suite.languages.crawlfile.reader import read_keys
from scrapekit_suite.languages.crawlfile.requests import compile_headers, header_text
from scrapekit_suite.languages.crawlfile.rules import item_levels_of, kind_of, levels_of
from scrapekit_suite.languages.crawlfile.selectors import is_computed
from scrapekit_suite.languages.crawlfile.starting import compile_starts
from scrapekit_suite.languages.crawlfile.steps import compile_rules, rule_name
from scrapekit_suite.languages.crawlfile.values import checked_locale
from scrapekit_suite.settings import REFRESH

_RESERVED_ARGS = ("definition", "url", "url_file", "crawler")
_RULE_ONLY = ("match", "name", "render", "each", "fields", "where", "detail", "next")
_TYPES: dict[str | None, type] = {
    "number": float,
    "integer": int,
    "exists": bool,
    "date": date,
    "datetime": datetime,
    **dict.fromkeys(("text", "raw", "html", "markdown", "url"), str),
}


def compile_definition(
    source: Source, given: Mapping[str, Any], load_part: LoadPart, engine: Engine | None = None
) -> Definition:
    problems = Problems()
    file = read_keys(parse_with_bases(source), schema.CrawlFile, "a crawl file", problems)
    build = Build(problems, load_part, _args(file, given, problems))
    build.functions = engine.functions if engine else {}
    top = Place(build, frozenset(build.args))
    locale = checked_locale(file.locale, top) if file.locale else None
    headers = compile_headers(file.headers, top)
    start = compile_starts(file.start, top)
    _check_rules(file, problems)
    steps = compile_rules(file, replace(top.after(PAGE_URL, *build.columns), locale=locale), start)
    shapes = tuple(_shapes(file, build))
    definition = Definition(
        name=source.stem,
        steps=steps.by_name,
        rendering=steps.rendering if steps.is_rendered else None,
        forecast=steps.forecast if steps.has_counter else None,
        reads_workbooks=steps.reads_tables,
        start=start,
        hosts=_hosts(file, problems),
        encoding=_encoding(file, problems),
        requests=RequestOptions(
            {name: header_text(text.fill(build.args) or "") for name, text in headers.items()}
        ),
        accept=accept_header(level for rule in (file, *file.pages) for level in levels_of(rule)),
        settings=_settings(file.settings) | _proxies(file, top) | _refresh(file, problems),
        expect=_expect(file, shapes, problems),
        declares_fields=all(_declares_fields(rule) for rule in file.pages or [file]),
        shapes=shapes,
    )
    definition = with_login(definition, file.login, top)
    secrets = Secrets(build.secrets)
    problems.raise_any(secrets)
    return replace(
        definition,
        secrets=secrets,
        selectors=tuple(dict.fromkeys(build.selectors)),
        watches=tuple(build.watches),
        calls_own_functions=build.calls_own_functions,
        parts=tuple(build.parts.values()),
        warnings=tuple(problems.warnings),
    )


def _args(file: schema.CrawlFile, given: Mapping[str, Any], problems: Problems) -> dict[str, Any]:
    for name in given.keys() - file.args.keys():
        hint = suggest(name, [*file.args, "url", "url_file"], "declare it under 'args'")
        problems.add(file.position, f"unknown argument {name!r}", hint)
    for name, default in file.args.items():
        if name in _RESERVED_ARGS:
            problems.add(default.position, f"the argument {name!r} is reserved", "rename it")
        elif default.value is None and name not in given:
            message = f"the argument {name!r} must be given"
            problems.errors.append(MissingInput(default.position, message, f"pass -a {name}=VALUE"))
    defaults = {name: None if arg.value is None else arg.text for name, arg in file.args.items()}
    return defaults | dict(given)


def _check_rules(file: schema.CrawlFile, problems: Problems) -> None:
    for key in _RULE_ONLY if file.pages else ():
        if value := getattr(file, key):
            first = next(iter(value.values())) if isinstance(value, dict) else value
            problems.add(first.position, f"{key!r} beside 'pages'", "move it into a page rule")
    catch_all = next((rule for rule in file.pages if rule.match is None), None)
    for rule in file.pages[file.pages.index(catch_all) + 1 :] if catch_all else ():
        assert catch_all
        hint = f"the rule on line {catch_all.position.line} has no 'match': put that one last"
        problems.warn(rule.position, "no page gets this rule", hint)


def _declares_fields(rule: schema.Rule) -> bool:
    return not any(level.each and not level.fields for level in item_levels_of(rule))


def _shapes(file: schema.CrawlFile, build: Build) -> Iterator[Shape]:
    for number, rule in enumerate(file.pages or [file], 1):
        if rule.each or rule.fields or rule.detail:
            hidden = hidden_names(item_levels_of(rule))
            columns = {
                name: _column_type(field)
                for level in item_levels_of(rule)
                for name, field in level.fields.items()
                if name not in hidden
            }
            columns = {k: kind for k, kind in build.columns.items() if k not in hidden} | columns
            gathered = list(item_levels_of(rule))[-1].detail
            if gathered and gathered.into:
                columns[gathered.into.text] = list
            key = tuple(written.text for written in rule.key or file.key)
            yield Shape(key, kind_of(rule), rule_name(number), columns, not _declares_fields(rule))


def _column_type(field: schema.Field) -> type | None:
    if field.expr and not is_computed(field):
        return None  # its `type` is that of what the expression is given
    return list if field.each or field.fields else _TYPES.get(field.type)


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


def _settings(keys: schema.Settings | None) -> dict[str, Any]:
    given = {
        name: getattr(keys, key.attribute, None)
        for name, key in schema.keys_of(schema.Settings).items()
    }
    plain = {
        name: value.text if isinstance(value, Scalar) else value for name, value in given.items()
    }
    return {name: value for name, value in plain.items() if value not in (None, [])}


def _proxies(file: schema.CrawlFile, place: Place) -> dict[str, list[str]]:
    """Return `proxies` as the setting, which `-s` can then replace."""
    urls: list[str] = []
    for written in file.proxies:
        template = Template.parse(written, place)
        text = template.fill(place.build.args)
        if text and "@" in written.text:  # a placeholder in the login may hold any character
            text = with_escaped_login(text)
        with place.problems.catch(written.position, f"write {HINT}"):
            urls += proxy_urls(text) if text is not None else ()
    return {"SCRAPEKIT_PROXIES": urls} if urls else {}


def _refresh(file: schema.CrawlFile, problems: Problems) -> dict[str, str]:
    if file.refresh:
        with problems.catch(file.refresh.position, "write it like 7d, 12h or 30m"):
            REFRESH.convert(file.refresh.text)
            return {REFRESH.name: file.refresh.text}
    return {}


def _expect(file: schema.CrawlFile, shapes: tuple[Shape, ...], problems: Problems) -> Expect:
    keys, rules = file.expect, file.pages or [file]
    if keys is None:
        return Expect()
    known = {name for shape in shapes for name in shape.columns}
    for name in keys.filled.keys() - known if all(map(_declares_fields, rules)) else ():
        hint = suggest(name, known, "name a field of the items")
        problems.add(keys.position, f"'filled' names {name!r}, which is not a field", hint)
    written = {name: getattr(keys, name) for name in schema.keys_of(schema.Expect)}
    return Expect(**{name: value for name, value in written.items() if value is not None})
