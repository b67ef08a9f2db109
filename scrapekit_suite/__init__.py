"""Write a definition, not a spider."""

from scrapekit_suite.core.errors import DefinitionError, ExtractionError, Position, Problem
from scrapekit_suite.core.model import Definition, Item, Visit
from scrapekit_suite.core.page import Page
from scrapekit_suite.loader import load

__version__ = "0.1.0"

__all__ = [
    "Definition",
    "DefinitionError",
    "ExtractionError",
    "Item",
    "Page",
    "Position",
    "Problem",
    "Visit",
    "load",
]
