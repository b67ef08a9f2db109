"""A user's Scrapy project: its settings, and the definitions that it bundles."""

from scrapekit_suite.project.definitions import ARGUMENT_PREFIX, Project
from scrapekit_suite.project.discovery import add_current_folder, current_project

__all__ = ["ARGUMENT_PREFIX", "Project", "add_current_folder", "current_project"]
