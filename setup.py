"""Builds this project's egg for scrapyd: its code, its definitions and the suite."""

from scrapekit_suite.deploy.egg import setup

setup()
