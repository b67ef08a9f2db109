"""Downloader middlewares."""

from scrapekit_suite.middlewares.browser import BrowserMiddleware
from scrapekit_suite.middlewares.compression import CompressionMiddleware
from scrapekit_suite.middlewares.encoding import EncodingMiddleware
from scrapekit_suite.middlewares.guards import LoginMiddleware, RedirectScopeMiddleware
from scrapekit_suite.middlewares.requests import OwnCookiesMiddleware, RequestOptionsMiddleware
from scrapekit_suite.middlewares.robots import RobotsMiddleware
from scrapekit_suite.middlewares.throttling import PolitenessMiddleware

__all__ = [
    "BrowserMiddleware",
    "CompressionMiddleware",
    "EncodingMiddleware",
    "LoginMiddleware",
    "OwnCookiesMiddleware",
    "PolitenessMiddleware",
    "RedirectScopeMiddleware",
    "RequestOptionsMiddleware",
    "RobotsMiddleware",
]
