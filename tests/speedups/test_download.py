"""The tuned download handler against Scrapy's own, on the same sites."""

import base64
import gzip
import json
import select
import shutil
import socket
import ssl
import struct
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
import trustme

from tests.support import HTML, closed_port, links, redirect

both_handlers = pytest.mark.parametrize("tuned", [True, False], ids=["tuned", "stock"])
OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
LAST = OK + b"Connection: close\r\n"
CHUNKED = LAST + b"Transfer-Encoding: chunked\r\n\r\n"


@pytest.fixture
def authority(tmp_path):
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "authority.pem")
    return made


@pytest.fixture
def serve_tls(serve, authority):
    def start(
        pages, name="127.0.0.1", signer=authority, newest=ssl.TLSVersion.TLSv1_3, ciphers=None
    ):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_ciphers(ciphers or "DEFAULT")
        context.maximum_version = newest
        signer.issue_cert(name).configure_cert(context)
        return serve(pages, context)

    return start


TRUST = {"SSL_CERT_FILE": "authority.pem"}


def drip(request):
    request.connection.sendall(OK + b"Content-Length: 100\r\n\r\na")
    time.sleep(60)
    return b""


ODD_RESPONSES = {
    "/plain": "<h1>a</h1>",
    "/a%2Fb/%7e?x=%41+b&a&c=%zz|[1]": "<h1>odd address</h1>",
    "/empty": (200, HTML, b""),
    "/no-content": b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n",
    "/json": (200, {"Content-Type": "application/json"}, b"{}"),
    "/untyped": (200, {}, b"\x00\x01"),
    "/missing": (404, HTML, b"gone"),
    "/big": (200, HTML, b"x" * 900_000),
    "/too-big": (200, HTML, b"x" * 1_000_001),
    "/too-big-unannounced": LAST + b"\r\n" + b"x" * 3_000_000,
    "/own-limit": "<h1>longer than ten bytes</h1>",
    "/gzip": (200, HTML | {"Content-Encoding": "gzip"}, gzip.compress(b"<h1>a</h1>", mtime=0)),
    "/chunked": LAST + b"Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n2\r\nbc\r\n0\r\n\r\n",
    "/chunked-cut": LAST + b"Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n",
    "/short": LAST + b"Content-Length: 100\r\n\r\nabc",
    "/until-close": LAST + b"\r\nabc",
    "/http-1.0": b"HTTP/1.0 200 OK\r\nContent-Length: 1\r\n\r\na",
    "/continue": b"HTTP/1.1 100 Continue\r\n\r\n" + LAST + b"Content-Length: 1\r\n\r\na",
    "/two-cookies": LAST + b"Set-Cookie: a=1\r\nset-cookie: b=2\r\nContent-Length: 0\r\n\r\n",
    "/latin-1-header": LAST + b"X-Name: caf\xe9\r\nContent-Length: 0\r\n\r\n",
    "/long-header": LAST + b"X-Long: " + b"x" * 15_000 + b"\r\nContent-Length: 0\r\n\r\n",
    "/many-headers": LAST + b"X-A: b\r\n" * 300 + b"Content-Length: 0\r\n\r\n",
    "/no-colon": LAST + b"broken line\r\nContent-Length: 1\r\n\r\na",
    "/folded": LAST + b"X-A: b\r\n c\r\nContent-Length: 1\r\n\r\na",
    "/bare-newlines": b"HTTP/1.1 200 OK\nConnection: close\nContent-Length: 1\n\na",
    "/two-lengths": LAST + b"Content-Length: 1\r\nContent-Length: 1\r\n\r\na",
    "/listed-lengths": LAST + b"Content-Length: 1, 01\r\n\r\na",
    "/other-lengths": LAST + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab",
    "/signed-length": LAST + b"Content-Length: +1\r\n\r\na",
    "/too-long": OK + b"Content-Length: 1\r\n\r\nabc",
    "/length-and-chunks": CHUNKED[:-2] + b"Content-Length: 9\r\n\r\n1\r\na\r\n0\r\n\r\n",
    "/chunk-extras": CHUNKED + b"A;x=y\r\n0123456789\r\n0\r\nX-After: 1\r\n\r\nmore",
    "/chunk-unreadable": CHUNKED + b"1\r\na\r\nzz\r\n",
    "/chunk-too-long": CHUNKED + b"1\r\nabc\r\n0\r\n\r\n",
    "/chunks-unended": CHUNKED + b"1\r\na\r\n0\r\n",
    "/unknown-coding": LAST + b"Transfer-Encoding: identity\r\n\r\na",
    "/no-reason": b"HTTP/1.1 200\r\nContent-Length: 1\r\n\r\na",
    "/odd-status": b"HTTP/1.2 999 No Way\r\nContent-Length: 1\r\n\r\na",
    "/hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + LAST + b"\r\na",
    "/unmodified": b"HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n",
    "/space-in-name": LAST + b"X A: b\r\nContent-Length: 1\r\n\r\na",
    "/control-in-value": LAST + b"X-A: b\x00\x01\rc\r\nKeep-Alive: 5\r\nx-b:\r\n\r\na",
    "/head-cut": OK + b"Content-Le",
    "/params;a=1?": "<h1>a</h1>",
    "/not-http": b"hello\r\n\r\n",
    "/hang-up": b"",
    "/drip": drip,
    "/stop-at-headers": "<h1>a</h1>",
    "/stop-at-bytes": "<h1>a</h1>",
    "/latin-1-request": "<h1>a</h1>",
}


@pytest.mark.parametrize("secure", [False, True], ids=["http", "https"])
def test_both_handlers_send_and_deliver_the_same(serve, serve_tls, crawl, tmp_path, secure):
    shutil.copy(Path(__file__).with_name("probe.py"), tmp_path)
    serve = serve_tls if secure else serve
    site = serve(ODD_RESPONSES)
    # Apart, since Twisted repeats no POST whose connection a stopped download has just closed.
    form = serve({"/post": lambda request: f"<h1>{request.method} {request.body}</h1>"})
    form.asked = site.asked
    starts = [site.url + path for path in ODD_RESPONSES]
    starts += [form.url + "/post", f"http://127.0.0.1:{closed_port()}/"]

    def observe(tuned):
        site.asked.clear()
        crawl(
            starts,
            env=TRUST,
            SCRAPEKIT_TUNING=tuned,
            DOWNLOADER_MIDDLEWARES={"probe.Probe": 950},
            DOWNLOAD_MAXSIZE=1_000_000,
            DOWNLOAD_TIMEOUT=4,
            COOKIES_ENABLED=False,
            RETRY_ENABLED=False,
            ROBOTSTXT_OBEY=False,
        )
        sent = {asked.path: sorted(asked.headers.items()) for asked in site.asked}
        # Either handler asks again if a connection that it had kept closes without a byte.
        asked_twice = {path for path in sent if site.paths.count(path) > 1}
        assert not tuned or asked_twice <= {"/hang-up"}
        return sent, json.loads((tmp_path / "seen.json").read_text())

    (sent, seen), (stock_sent, stock_seen) = observe(True), observe(False)
    assert len(stock_seen) > len(ODD_RESPONSES)
    assert sent == stock_sent
    assert seen == stock_seen


@both_handlers
def test_cookies_follow_redirects_and_links_without_the_internet(serve, crawl, tmp_path, tuned):
    site = serve(
        {
            "/": redirect("/list", **{"Set-Cookie": "session=7"}),
            "/list": links("/item"),
            "/item": lambda request: f"<h1>{request.headers['Cookie']}</h1>",
        }
    )
    spy = serve({})
    # Were the public suffix list fetched, that would go to the spy.
    env = {"TLDEXTRACT_CACHE": str(tmp_path), "https_proxy": spy.url, "no_proxy": "127.0.0.1"}
    assert crawl(site.url, env=env, SCRAPEKIT_TUNING=tuned).values() == ["session=7"]
    assert spy.asked == []
    assert site.asked[-1].headers["Referer"] == f"{site.url}/list"


@both_handlers
def test_redirects_and_retries(serve, crawl, tuned):
    responses = ["<h1>a</h1>", (503, HTML, b""), LAST + b"Content-Length: 99\r\n\r\n<h1>cut"]
    pages = {f"/{code}": redirect(f"/{code + 1}", code) for code in (301, 302, 307)}
    pages |= {"/303": redirect("/307", 303), "/308": lambda _: responses.pop()}
    done = crawl(serve(pages).url + "/301", SCRAPEKIT_TUNING=tuned)
    assert (done.status, done.values(), responses) == (0, ["a"], [])


@both_handlers
def test_size_limits_hold_after_decompression(serve, crawl, tuned):
    bomb = (200, HTML | {"Content-Encoding": "gzip"}, gzip.compress(b"<h1>a</h1>" + b" " * 2**27))
    done = crawl(serve({"/": bomb}).url, SCRAPEKIT_TUNING=tuned)
    assert (done.status, done.items) == (1, [])
    assert "failed 1: larger than DOWNLOAD_MAXSIZE" in done.log


@both_handlers
def test_certificates_are_verified_unless_the_user_says_not(serve_tls, crawl, tuned):
    good, other_name, other_signer = (
        serve_tls({"/": "<h1>good</h1>"}).url,
        serve_tls({"/": "<h1>name</h1>"}, name="other.test").url,
        serve_tls({"/": "<h1>signer</h1>"}, signer=trustme.CA()).url,
    )
    starts = [good, other_name, other_signer]
    done = crawl(starts, env=TRUST, SCRAPEKIT_TUNING=tuned)
    assert (done.status, done.values()) == (1, ["good"])
    assert "TLS certificate not trusted" in done.log
    done = crawl(starts, SCRAPEKIT_TUNING=tuned, DOWNLOAD_VERIFY_CERTIFICATES=False)
    assert done.values() == ["good", "name", "signer"]


def test_a_users_tls_settings_apply(serve_tls, crawl):
    old = serve_tls({"/": "<h1>a</h1>"}, newest=ssl.TLSVersion.TLSv1_2).url
    assert crawl(old, env=TRUST).values() == ["a"]
    assert crawl(old, env=TRUST, DOWNLOAD_TLS_MIN_VERSION="TLSv1.3").values() == []


@both_handlers
def test_session_keys_are_logged_on_request(serve_tls, crawl, tmp_path, tuned):
    env = TRUST | {"SSLKEYLOGFILE": "keys"}
    done = crawl(serve_tls({"/": "<h1>a</h1>"}).url, env=env, SCRAPEKIT_TUNING=tuned)
    assert done.values() == ["a"]
    assert "CLIENT_" in (tmp_path / "keys").read_text()


@both_handlers
def test_an_old_cipher_is_accepted(serve_tls, crawl, tuned):
    old = serve_tls({"/": "<h1>a</h1>"}, newest=ssl.TLSVersion.TLSv1_2, ciphers="AES128+SHA1")
    assert crawl(old.url, SCRAPEKIT_TUNING=tuned, DOWNLOAD_VERIFY_CERTIFICATES=False).items


def test_a_root_that_only_scrapy_knows_is_trusted(serve_tls, crawl, write):
    """As on macOS, where Python's own OpenSSL may have no root certificates."""
    write("sitecustomize.py", "import ssl\nssl.SSLContext.load_default_certs = lambda self: None")
    site = serve_tls({"*": "<h1>a</h1>"})
    done = crawl(site.url + "/{1..3}", env=TRUST | {"PYTHONPATH": "."}, RETRY_ENABLED=False)
    assert (len(done.items), sorted(site.paths)) == (3, ["/1", "/2", "/3"])


@both_handlers
def test_a_hang_up_on_a_new_connection_is_not_asked_again(serve, crawl, tuned):
    site = serve({"/": b""})
    crawl(site.url, SCRAPEKIT_TUNING=tuned, RETRY_ENABLED=False, ROBOTSTXT_OBEY=False)
    assert site.paths == ["/"]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_connection_that_is_reset_at_once_is_retried(crawl, scheme):
    def reset_each(listener):
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection:
                    connection.setsockopt(
                        socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                    )

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=reset_each, args=[listener], daemon=True).start()
        start = f"{scheme}://127.0.0.1:{listener.getsockname()[1]}/{{1..50}}"
        done = crawl(start, ROBOTSTXT_OBEY=False, LOG_LEVEL="INFO")
    assert ("'retry/count': 100" in done.log, "Traceback" in done.log) == (True, False)


def test_a_kept_connection_that_the_server_has_closed_costs_no_retry(serve, crawl):
    site = serve({"*": OK + b"Content-Length: 10\r\n\r\n<h1>a</h1>"})
    assert len(crawl(site.url + "/{1..30}", RETRY_ENABLED=False).items) == len(site.paths) == 30


def tunnel(request):
    host, port = request.path.split(":")
    with socket.create_connection((host, int(port))) as far:
        request.connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        other = {far: request.connection, request.connection: far}
        while ready := select.select(list(other), [], [], 20)[0]:
            if not (data := ready[0].recv(65536)):
                break
            other[ready[0]].sendall(data)
    return b""


@both_handlers
def test_proxies_from_the_environment(serve, serve_tls, crawl, tuned):
    plain, secure = serve({"*": "<h1>direct</h1>"}), serve_tls({"/": "<h1>tunnelled</h1>"})
    proxy = serve({secure.host: tunnel, f"{plain.url}/": "<h1>proxied</h1>"})
    address = f"http://ada:secret@{proxy.host}"
    env = TRUST | {"http_proxy": address, "https_proxy": address}
    done = crawl([plain.url, secure.url], env=env, SCRAPEKIT_TUNING=tuned)
    assert done.values() == ["proxied", "tunnelled"]
    assert plain.asked == []
    credentials = "Basic " + base64.b64encode(b"ada:secret").decode()
    assert {asked.headers["Proxy-Authorization"] for asked in proxy.asked} == {credentials}
    assert {asked.headers["Proxy-Authorization"] for asked in secure.asked} == {None}


@both_handlers
def test_a_refused_tunnel_is_retried_and_the_site_is_not_asked(serve, serve_tls, crawl, tuned):
    secure, proxy = serve_tls({}), serve({"*": (403, HTML, b"no")})
    env = TRUST | {"https_proxy": proxy.url}
    done = crawl(secure.url, env=env, SCRAPEKIT_TUNING=tuned, ROBOTSTXT_OBEY=False)
    assert ("TunnelError" in done.log, len(proxy.asked), secure.asked) == (True, 3, [])


def test_posts_are_sent_as_scrapy_sends_them(serve, serve_tls, crawl):
    plain, secure = serve({}), serve_tls({"*": "<h1>a</h1>"})
    proxy = serve({secure.host: tunnel, "*": "<h1>b</h1>"})
    start = [
        {"url": f"{site.url}/?q=1", **sent}
        for site in (plain, secure)
        for sent in ({"body": "é"}, {"method": "POST"})
    ]
    seen = []
    for tuned in (True, False):
        settings = {"SCRAPEKIT_PROXIES": f"ada:secret@{proxy.host}", "CONCURRENT_REQUESTS": 1}
        done = crawl(start, env=TRUST, SCRAPEKIT_TUNING=tuned, **settings)
        assert done.values() == list("aabb")
        asked = proxy.asked + secure.asked
        seen.append(sorted((a.method, a.path, a.body, sorted(a.headers.items())) for a in asked))
        del proxy.asked[:], secure.asked[:]
    assert seen[0] == seen[1]


def test_a_post_on_a_kept_connection_is_never_sent_twice(serve, crawl):
    site = serve({"/robots.txt": "", "/": b""})
    done = crawl({"url": site.url, "body": "a"}, RETRY_ENABLED=False)
    assert (done.status, site.paths) == (1, ["/"])


def test_the_tuned_handler_is_the_default_and_reuses_connections(serve, crawl, write):
    write(
        "own.py",
        """
        class Tell:
            @classmethod
            def from_crawler(cls, crawler):
                cls.handler = crawler.settings.getdict("DOWNLOAD_HANDLERS")["https"]
                return cls()

            def process_item(self, item):
                import asyncio
                loop = asyncio.get_running_loop()
                return {"handler": self.handler, "loop": type(loop).__module__}
        """,
    )
    site = serve({"*": "<h1>a</h1>"})
    done = crawl(f"{site.url}/{{1..40}}", ITEM_PIPELINES={"own.Tell": 1})
    assert done.items[0]["handler"].endswith("FastDownloadHandler")
    assert done.items[0]["loop"] == "uvloop"
    assert len({asked.connection for asked in site.asked}) <= 4
