"""Cheaper request fingerprints."""

from hashlib import sha1

from scrapy import Request
from scrapy.utils.request import fingerprint

from scrapekit_suite.convert import is_visit, key_of


class VisitFingerprinter:
    """Tells requests apart as Scrapy does, without parsing a URL that has only one spelling."""

    def fingerprint(self, request: Request) -> bytes:
        is_plain = request.method == "GET" and not request.body
        if is_plain and is_visit(request) and "download_handler" not in request.meta:
            return sha1(key_of(request).encode(), usedforsecurity=False).digest()
        return fingerprint(request)
