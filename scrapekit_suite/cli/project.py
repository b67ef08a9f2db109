"""The Scrapy project around the current folder, which saved-page tests need too."""

from scrapekit_suite.upkeep.project import add_current_folder, project_options

__all__ = ["add_current_folder", "project_options"]
