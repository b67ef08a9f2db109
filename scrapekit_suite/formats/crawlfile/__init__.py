"""The crawl file: YAML -> nodes (`syntax`) -> typed keys (`schema`) -> steps (`compiler`)."""

from scrapekit_suite.formats.crawlfile.compiler import compile_definition
from scrapekit_suite.formats.crawlfile.editors import json_schema

__all__ = ["compile_definition", "json_schema"]
