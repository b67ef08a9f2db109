"""ZScrape: a JavaScript function that reads one page with jQuery."""

from scrapekit_suite.languages.zscrape.compiler import compile_definition

__all__ = ["compile_definition"]
