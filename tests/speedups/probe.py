"""A user's own downloader middleware, which writes down all that the download handler gives it."""

import hashlib
import json
from pathlib import Path

from scrapy import signals
from scrapy.exceptions import StopDownload


class Probe:
    @classmethod
    def from_crawler(cls, crawler):
        probe = cls()
        probe.seen = {}
        crawler.signals.connect(probe.on_headers, signals.headers_received)
        crawler.signals.connect(probe.on_bytes, signals.bytes_received)
        crawler.signals.connect(probe.save, signals.spider_closed)
        return probe

    def process_request(self, request):
        if request.url.endswith("/latin-1-request"):
            request.headers["X-Name"] = b"caf\xe9"
        if request.url.endswith("/own-limit"):
            request.meta["download_maxsize"] = 10
        if request.url.endswith("/post") and request.method == "GET":
            return request.replace(method="POST", body="a=1", dont_filter=True)
        return None

    def on_headers(self, request):
        if request.url.endswith("/stop-at-headers"):
            raise StopDownload(fail=False)

    def on_bytes(self, request):
        if request.url.endswith("/stop-at-bytes"):
            raise StopDownload(fail=True)

    def process_response(self, request, response):
        # For a download that is stopped at its headers, Scrapy does not say who answered.
        stopped = "download_stopped" in response.flags
        self.seen[request.url] = {
            "class": type(response).__name__,
            "url": response.url,
            "status": response.status,
            "headers": repr(list(response.headers.items())),
            "body": hashlib.sha1(response.body).hexdigest(),
            "flags": response.flags,
            "protocol": response.protocol,
            "address": stopped or str(response.ip_address),
            "certificate": stopped or (response.certificate and str(response.certificate.digest())),
            "latency": "download_latency" in request.meta,
        }
        return response

    def process_exception(self, request, exception):
        self.seen[request.url] = next(
            kind.__name__ for kind in type(exception).__mro__ if "scrapekit" not in kind.__module__
        )

    def save(self):
        Path("seen.json").write_text(json.dumps(self.seen))
