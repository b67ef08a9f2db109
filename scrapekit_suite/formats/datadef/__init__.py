"""DataTreeGrab's data_def language: paths through a tree of HTML or JSON.

Every stage compiles its keywords to functions once. A page then passes through `pages` (to a tree),
`rows` (by `paths`, `selectors` and `values`) and `items`. `request` and `starts` come before it.
"""

from scrapekit_suite.formats.datadef.data_def import DataDef, Result
from scrapekit_suite.formats.datadef.definition import compile_definition
from scrapekit_suite.formats.datadef.engine import Engine
from scrapekit_suite.formats.datadef.html_tree import HtmlNode, HtmlTree
from scrapekit_suite.formats.datadef.json_tree import JsonNode, JsonTree
from scrapekit_suite.formats.datadef.request import Request
from scrapekit_suite.formats.datadef.status import (
    CalcWarning,
    ConversionWarning,
    DataTreeWarning,
    DataWarning,
    DefinitionWarning,
    Flag,
    LinkWarning,
    PageError,
    ParseWarning,
    Severity,
    Status,
    UrlWarning,
    filter_warnings,
)
from scrapekit_suite.formats.datadef.tree import NULL_NODE, Dialect, Node, NullNode, Tree

__all__ = [
    "NULL_NODE",
    "CalcWarning",
    "ConversionWarning",
    "DataDef",
    "DataTreeWarning",
    "DataWarning",
    "DefinitionWarning",
    "Dialect",
    "Engine",
    "Flag",
    "HtmlNode",
    "HtmlTree",
    "JsonNode",
    "JsonTree",
    "LinkWarning",
    "Node",
    "NullNode",
    "PageError",
    "ParseWarning",
    "Request",
    "Result",
    "Severity",
    "Status",
    "Tree",
    "UrlWarning",
    "compile_definition",
    "filter_warnings",
]
