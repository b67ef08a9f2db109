"""The ScrapeKit language: a stack machine that cuts text out between literal delimiters.

A script passes through `words`, `parser` and `steps` once; `machine` then runs it on each page.
"""

from scrapekit_suite.formats.scrapekit.buffers import Buffer
from scrapekit_suite.formats.scrapekit.custom import Check, CustomRule, RuleContext, custom_rule
from scrapekit_suite.formats.scrapekit.debugger import (
    ConsoleDebugger,
    Debugger,
    PausingDebugger,
    TextStack,
)
from scrapekit_suite.formats.scrapekit.definition import compile_definition
from scrapekit_suite.formats.scrapekit.engine import Engine, Script
from scrapekit_suite.formats.scrapekit.rules import Function, Rule

__all__ = [
    "Buffer",
    "Check",
    "ConsoleDebugger",
    "CustomRule",
    "Debugger",
    "Engine",
    "Function",
    "PausingDebugger",
    "Rule",
    "RuleContext",
    "Script",
    "TextStack",
    "compile_definition",
    "custom_rule",
]
