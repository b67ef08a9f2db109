"""Run ScrapeKit scripts from Python, and extend them with rules, classes and debuggers."""

from scrapekit_suite.languages.scrapekit.buffers import Buffer
from scrapekit_suite.languages.scrapekit.custom import Check, CustomRule, RuleContext, custom_rule
from scrapekit_suite.languages.scrapekit.debugger import (
    ConsoleDebugger,
    Debugger,
    PausingDebugger,
    TextStack,
)
from scrapekit_suite.languages.scrapekit.engine import Engine, Script
from scrapekit_suite.languages.scrapekit.rules import Function, Rule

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
    "custom_rule",
]
