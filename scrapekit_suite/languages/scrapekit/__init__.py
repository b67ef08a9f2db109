"""The ScrapeKit language: a stack machine that cuts text out between literal delimiters.

A script passes through `words`, `parser` and `graph` once; `machine` then runs it on each page.
"""

from scrapekit_suite.languages.scrapekit.definition import compile_definition
from scrapekit_suite.languages.scrapekit.engine import Engine

# What the loader needs. The public names are in `scrapekit_suite.scrapekit`.
__all__ = ["Engine", "compile_definition"]
