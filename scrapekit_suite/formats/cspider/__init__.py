"""CSpider programs: options and two callbacks, written in Python."""

from scrapekit_suite.formats.cspider.module import compile_definition

__all__ = ["compile_definition"]
