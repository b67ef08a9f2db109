"""Downloader middlewares. They serve hand-written spiders too."""

from scrapekit_suite.middlewares.encoding import EncodingMiddleware

__all__ = ["EncodingMiddleware"]
