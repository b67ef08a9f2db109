"""Run ScrapeKit scripts from Python, and extend them with rules, classes and debuggers."""

from scrapekit_suite.formats.scrapekit import (
    Buffer,
    Check,
    ConsoleDebugger,
    CustomRule,
    Debugger,
    Engine,
    Function,
    PausingDebugger,
    Rule,
    RuleContext,
    Script,
    TextStack,
    custom_rule,
)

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
