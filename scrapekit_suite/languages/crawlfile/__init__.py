"""The crawl file. Its YAML is checked against `schema`, and `compiler` makes a definition of it."""

from scrapekit_suite.languages.crawlfile.compiler import compile_definition
from scrapekit_suite.languages.crawlfile.editors import json_schema
from scrapekit_suite.languages.crawlfile.engine import Engine

__all__ = ["Engine", "compile_definition", "json_schema"]
