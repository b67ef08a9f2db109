"""The crawl file: YAML -> nodes (`syntax`) -> typed keys (`schema`) -> rules (`compiler`)."""

from scrapekit_suite.formats.crawlfile.compiler import compile_definition

__all__ = ["compile_definition"]
