import asyncio
import gzip
import socket

import pytest

from scrapekit_suite.workbench import site_files
from scrapekit_suite.workbench.site_files import FileRefusedError, SiteFiles, is_public
from scrapekit_suite.workbench.styling import Styling
from tests.support import redirect

CSS = (200, {"Content-Type": "text/css"}, b"p {}")


def fetch(page_url, url):
    return asyncio.run(SiteFiles(page_url, None).fetch(url))


@pytest.fixture
def names(monkeypatch):
    """Resolves made-up names. No test connects to the public address, which only a page has."""
    known = {"public.test": "93.184.216.34", "local.test": "127.0.0.1", "127.0.0.1": "127.0.0.1"}

    def resolve(host, port, *_, **__):
        if host not in known:
            raise socket.gaierror
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (known[host], port))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)


@pytest.mark.parametrize("page", ["http://public.test/", "http://unknown.test/"])
@pytest.mark.parametrize("host", ["127.0.0.1", "local.test"])
def test_a_page_that_is_not_local_gets_no_local_file(serve, names, page, host):
    site = serve({"*": CSS})
    with pytest.raises(FileRefusedError, match="is a local address"):
        fetch(page, f"http://{host}:{site.server_port}/")
    assert site.asked == []


def test_a_local_name_opens_only_its_own_port_after_a_redirect_too(serve, names):
    other = serve({"*": CSS})
    site = serve({"/a": redirect("/b"), "/b": CSS, "/away": redirect(other.url)})
    page = f"http://local.test:{site.server_port}"
    assert fetch(page, f"{page}/a") == (b"p {}", "text/css", None, f"{page}/b")
    with pytest.raises(FileRefusedError, match="is a local address"):
        fetch(page, f"{page}/away")
    assert other.asked == []
    assert fetch(site.url, f"{site.url}/away").body == b"p {}"


def test_only_http_and_within_limits(serve, monkeypatch, tmp_path):
    monkeypatch.setattr(site_files, "MAX_FILE_BYTES", 1000)
    monkeypatch.setattr(site_files, "MAX_FILES", 1)
    (tmp_path / "own.css").write_text("p {}")
    pages = {
        "/packed": (200, {"Content-Encoding": "gzip"}, gzip.compress(b" " * 2000)),
        "/circle": redirect("/circle"),
        "/file": redirect((tmp_path / "own.css").as_uri()),
    }
    site = serve(pages | {"/": CSS})
    for url in [(tmp_path / "own.css").as_uri(), *(site.url + path for path in [*pages, "/gone"])]:
        with pytest.raises(FileRefusedError):
            fetch(site.url, url)
    assert site.paths.count("/circle") == 1 + site_files.MAX_REDIRECTS
    files = SiteFiles(site.url, None)
    asyncio.run(files.fetch(site.url))
    with pytest.raises(FileRefusedError, match="may have 1 files"):
        asyncio.run(files.fetch(site.url))


def test_which_addresses_are_public():
    local = (
        "127.0.0.2 10.0.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fd00::1 fe80::1 fec0::1"
    )
    wrapped = "::ffff:10.0.0.1 2002:7f00:1:: 64:ff9b::7f00:1 ::127.0.0.1"
    assert not any(map(is_public, f"{local} {wrapped}".split()))
    assert all(map(is_public, ["93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"]))


@pytest.mark.parametrize(
    ("css", "rewritten"),
    [
        ("url( ../a.png )", 'url("F?url=http%3A%2F%2Fs.test%2Fa.png")'),
        ("URL('/a(1).png')", 'url("F?url=http%3A%2F%2Fs.test%2Fa%281%29.png")'),
        ('@import"b.css" print', '@import url("F?url=http%3A%2F%2Fs.test%2Fc%2Fb.css") print'),
        ("url(file:///a)", 'url("data:,")'),
        ("url(#mask) url('data:,\"')", "url(#mask) url('data:,\"')"),
    ],
)
def test_addresses_in_styles_lead_to_the_file_host(css, rewritten):
    assert Styling("http://s.test/c/", "F", str).css(css) == rewritten
