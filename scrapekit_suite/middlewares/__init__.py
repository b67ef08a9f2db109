"""Downloader middlewares."""

from scrapekit_suite.middlewares.encoding import EncodingMiddleware
from scrapekit_suite.middlewares.guards import LoginMiddleware, RedirectScopeMiddleware
from scrapekit_suite.middlewares.requests import RequestOptionsMiddleware

__all__ = [
    "EncodingMiddleware",
    "LoginMiddleware",
    "RedirectScopeMiddleware",
    "RequestOptionsMiddleware",
]
