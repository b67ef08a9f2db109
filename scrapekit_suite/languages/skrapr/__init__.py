"""The Skrapr language: JSON that drives a browser with tasks, and rules for the pages it meets.

`syntax` and `reader` turn a file into a `Program` once. In a run, `flow` decides what happens
next, `units` retry it, and `runner` sends the `tasks` to the page.
"""

from scrapekit_suite.languages.skrapr.definition import compile_definition
from scrapekit_suite.languages.skrapr.engine import Engine
from scrapekit_suite.languages.skrapr.schema import json_schema

# What `language_module` is asked for. The public names are in `scrapekit_suite.skrapr`.
__all__ = ["Engine", "compile_definition", "json_schema"]
