"""Run data_defs from Python: trees, requests, hooks, warnings, progress and abort."""

from scrapekit_suite.languages.datadef.data_def import DataDef, Result
from scrapekit_suite.languages.datadef.engine import Engine
from scrapekit_suite.languages.datadef.html_tree import HtmlNode, HtmlTree
from scrapekit_suite.languages.datadef.json_tree import JsonNode, JsonTree
from scrapekit_suite.languages.datadef.request import Request
from scrapekit_suite.languages.datadef.status import (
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
from scrapekit_suite.languages.datadef.tree import NULL_NODE, Dialect, Node, NullNode, Tree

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
    "filter_warnings",
]
