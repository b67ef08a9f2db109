"""CSpider programs: options and two callbacks, written in Python."""

from scrapekit_suite.languages.cspider.module import compile_definition

__all__ = ["compile_definition"]
