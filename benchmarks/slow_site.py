"""A site that takes 100 ms over each response, and counts what it is asked."""

import asyncio
import json
import socket
import threading
from collections import Counter
from urllib.parse import parse_qs, urlsplit

LATENCY = 0.1
ROWS_A_PAGE, PAGES_A_HOST = 20, 8
# One product in this many changes overnight.
CHANGING = 50
REASONS = {200: "OK", 304: "Not Modified", 404: "Not Found"}
HTML = {"Content-Type": "text/html; charset=utf-8"}


class SlowSite:
    """Serves `size` pages of an API, `size` products in a sitemap, and `hosts` small sites.

    The small sites are twice as slow, and the first of them six times. They have addresses of
    their own on loopback, which needs Linux.
    """

    def __init__(self, size, hosts=0):
        self.size = size
        self.is_second_night = False
        self.requests = self.most_open = 0
        self._open = Counter()
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self._port = probe.getsockname()[1]
        self._hosts = [f"127.0.{1 + number // 250}.{1 + number % 250}" for number in range(hosts)]
        self._slowness = dict.fromkeys(self._hosts, 2) | dict.fromkeys(self._hosts[:1], 6)
        self.origin = f"http://127.0.0.1:{self._port}"
        self.home_pages = [f"http://{host}:{self._port}/page/0" for host in self._hosts]

    def start(self):
        """Serve on a thread, until the process ends."""
        loop = asyncio.new_event_loop()
        listening = asyncio.start_server(self._serve, ["127.0.0.1", *self._hosts], self._port)
        self._server = loop.run_until_complete(listening)
        threading.Thread(target=loop.run_forever, daemon=True).start()
        return self

    async def _serve(self, reader, writer):
        host = writer.get_extra_info("sockname")[0]
        try:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().splitlines()
                pairs = (line.partition(":") for line in lines)
                sent = {name.lower(): value.strip() for name, _, value in pairs}
                await self._take_time(host)
                status, headers, text = self._response(host, urlsplit(first.split()[1]), sent)
                body = text.encode()
                head = [f"HTTP/1.1 {status} {REASONS[status]}", f"Content-Length: {len(body)}"]
                head += [f"{name}: {value}" for name, value in headers.items()]
                writer.write("\r\n".join(head).encode() + b"\r\n\r\n" + body)
        except (EOFError, ConnectionError):
            writer.close()

    async def _take_time(self, host):
        self.requests += 1
        self._open[host] += 1
        self.most_open = max(self.most_open, self._open[host])
        await asyncio.sleep(LATENCY * self._slowness.get(host, 1))
        self._open[host] -= 1

    def _response(self, host, url, sent):
        match url.path.split("/")[1:]:
            case ["api"]:
                number = int(parse_qs(url.query)["page"][0])
                count = ROWS_A_PAGE if number <= self.size else 0
                rows = [{"name": f"row {number}.{row}"} for row in range(count)]
                return 200, {"Content-Type": "application/json"}, json.dumps({"results": rows})
            case ["page", number]:
                links = (f'<a href="/page/{other}">More</a>' for other in range(PAGES_A_HOST))
                return 200, HTML, f"<html><h1>{host} {number}</h1>{''.join(links)}</html>"
            case ["sitemap.xml"]:
                return 200, {"Content-Type": "application/xml"}, self._sitemap()
            case ["product", number]:
                name = f"product {number}, edition {self._edition(int(number))}"
                tag = {"ETag": f'"{number}-{self._edition(int(number))}"'}
                if sent.get("if-none-match") == tag["ETag"]:
                    return 304, tag, ""
                return 200, HTML | tag, f"<html><h1>{name}</h1>{'<p>Words.</p>' * 2000}</html>"
        return 404, {}, ""

    def _sitemap(self):
        entries = "".join(
            f"<url><loc>{self.origin}/product/{number}</loc>"
            f"<lastmod>2026-01-0{self._edition(number)}</lastmod></url>"
            for number in range(self.size)
        )
        return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'

    def _edition(self, number):
        return 2 if self.is_second_night and number % CHANGING == 0 else 1
