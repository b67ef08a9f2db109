"""The crawl file: YAML -> nodes (`syntax`) -> typed keys (`schema`) -> steps (`compiler`)."""

from scrapekit_suite.languages.crawlfile.compiler import compile_definition
from scrapekit_suite.languages.crawlfile.editors import json_schema

__all__ = ["compile_definition", "json_schema"]
