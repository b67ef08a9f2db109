"""Chromium. Import a module of this package only once a crawl is known to need it."""
