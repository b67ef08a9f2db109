"""Scrapy extensions: the health of a run, and saving its items."""
