"""The Skrapr language: JSON that drives a browser with tasks, and rules for the pages it meets.

`syntax` and `reader` turn a file into a `Program` once. In a run, `flow` decides what happens
next, `units` retry it, and `runner` sends the `tasks` to the page.
"""

from scrapekit_suite.formats.skrapr.context import Context
from scrapekit_suite.formats.skrapr.definition import compile_definition, schedules_of
from scrapekit_suite.formats.skrapr.engine import Engine
from scrapekit_suite.formats.skrapr.errors import FailedAssertionError
from scrapekit_suite.formats.skrapr.kinds import (
    Css,
    FileName,
    JavaScript,
    Milliseconds,
    Selector,
    Url,
)
from scrapekit_suite.formats.skrapr.schedules import Schedule
from scrapekit_suite.formats.skrapr.schema import json_schema
from scrapekit_suite.formats.skrapr.task import Task, Trait

__all__ = [
    "Context",
    "Css",
    "Engine",
    "FailedAssertionError",
    "FileName",
    "JavaScript",
    "Milliseconds",
    "Schedule",
    "Selector",
    "Task",
    "Trait",
    "Url",
    "compile_definition",
    "json_schema",
    "schedules_of",
]
