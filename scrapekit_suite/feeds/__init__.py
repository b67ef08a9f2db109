"""Where feeds are stored, and when."""

from urllib.parse import urlsplit

from scrapy.settings import BaseSettings


def add_feed_storage(settings: BaseSettings) -> None:
    # `-o` appends, and saying so spares a warning. Remote stores cannot.
    if all(_is_local(str(uri)) for uri in settings.getdict("FEEDS")):
        settings.set("FEED_MODE", "append", "addon")


def _is_local(uri: str) -> bool:
    scheme = urlsplit(uri).scheme
    return len(scheme) <= 1 or scheme in ("file", "stdout")
