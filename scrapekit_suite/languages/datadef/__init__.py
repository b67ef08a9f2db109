"""DataTreeGrab's data_def language: paths through a tree of HTML or JSON.

Every stage compiles its keywords to functions once. A page then passes through `pages` (to a tree),
`rows` (by `paths`, `selectors` and `values`) and `items`. `request` and `starts` come before it.
"""

from scrapekit_suite.languages.datadef.definition import compile_definition
from scrapekit_suite.languages.datadef.engine import Engine

# What the loader needs. The public names are in `scrapekit_suite.datadef`.
__all__ = ["Engine", "compile_definition"]
