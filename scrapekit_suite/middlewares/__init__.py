"""Downloader middlewares. Each is imported only by a crawl that uses it."""
