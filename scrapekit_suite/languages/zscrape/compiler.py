"""A parser file and its options, as a definition."""

from collections.abc import Mapping
from typing import Any

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.model import Definition, Extractor
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.visit import PART_STEP, START_STEP
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.zscrape.options import read_options
from scrapekit_suite.languages.zscrape.steps import Parser, WholePage
from scrapekit_suite.languages.zscrape.syntax import parser_in


def compile_definition(source: Source, args: Mapping[str, Any]) -> Definition:
    problems = Problems()
    options = read_options(args, problems)
    try:
        function = parser_in(source)
    except DefinitionError as error:
        raise type(error)(*error.problems, *problems.errors) from None
    problems.raise_any()
    steps: dict[str, Extractor] = {START_STEP: WholePage()}
    if function:
        steps = {
            name: Parser(function, options.seconds, is_part=name == PART_STEP)
            for name in (START_STEP, PART_STEP)
        }
    limits = {"DOWNLOAD_MAXSIZE": options.max_bytes, "DOWNLOAD_TIMEOUT": options.seconds}
    return Definition(
        source.name,
        steps,
        hosts=options.hosts,
        requests=options.requests,
        settings={"METAREFRESH_ENABLED": False}
        | {name: limit for name, limit in limits.items() if limit},
        separate_starts=True,
    )
