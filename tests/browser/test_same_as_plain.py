"""A rendered crawl gives what a plain one gives."""

import gzip

import pytest

from scrapekit_suite.browser.charsets import browser_name_of
from scrapekit_suite.core.charsets import charset_named
from tests.support import HTML, redirect

RULES = "render: true\nfields: {t: h1, url: {value: '${page.url}'}}"


@pytest.mark.parametrize(("label", "text"), [("latin1", "Café €"), ("sjis", "喫茶店")])
def test_the_encoding_applies_before_the_browser_decodes(serve, render, label, text):
    body = f"<meta charset=koi8-r><h1>{text}</h1>".encode(charset_named(label))
    fetching = b"<script>fetch('/n').then(r => r.text()).then(n => h.append(n))</script>"
    site = serve(
        {
            "/wrong": (200, HTML, body),
            "/none": (200, {"Content-Type": "text/html"}, body),
            "/packed": (200, {**HTML, "Content-Encoding": "gzip"}, gzip.compress(body)),
            "/moved": redirect("/fetching"),
            "/fetching": (200, HTML, body.replace(b"<h1", b"<h1 id=h") + fetching),
            "/n": "!",
        }
    )
    paths = ["/wrong", "/none", "/packed", "/moved"]
    driven = render(site, f"encoding: {label}\n{RULES}", paths)
    assert sorted(driven.values()) == [text, text, text, text + "!"]


@pytest.mark.parametrize(
    "label", "euc-kr big5 gb2312 koi8-u latin2 iso-8859-16 mac tis-620 cp866 euc-jp".split()
)
def test_a_codec_has_a_name_that_browsers_know(label):
    name = browser_name_of(charset_named(label))
    assert charset_named(name) == charset_named(label)
    assert not name.startswith(("cp", "iso8", "mac-")) and "_" not in name


@pytest.mark.parametrize("is_job", [False, True])
def test_redirects_count_as_plain_ones_do(serve, render, tmp_path, is_job):
    other = serve({"*": "<h1>other</h1>"})
    site = serve(
        {
            "/page": "<h1>page</h1>",
            "/a": redirect("/page"),
            "/b": redirect("/a", 301),
            "/script": "<script>setTimeout(() => location = '/a', 100)</script>",
            "/refresh": '<meta http-equiv=refresh content="0; url=/page">',
            "/away": redirect(other.url),
            "/loop": redirect("/loop"),
        }
    )
    settings = {"JOBDIR": str(tmp_path / "job")} if is_job else {}
    paths = ["/a", "/b", "/script", "/refresh", "/away", "/loop"]
    driven = render(site, RULES, paths, REDIRECT_MAX_TIMES=3, **settings)
    assert driven.items == [{"t": "page", "url": site.url + "/page"}]
    assert (driven.health.refused.total, other.asked) == (1, [])
    assert list(driven.failures) == ["too many redirects"]


def test_cookies_are_shared_whole_and_both_ways(serve, render):
    def setting(*cookies, body=""):
        lines = "".join(f"Set-Cookie: {cookie}\r\n" for cookie in cookies)
        return f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n{lines}\r\n{body}".encode()

    script = """<h1></h1><script>
      document.querySelector('h1').append(document.cookie.split('; ').sort().join(' '))
      document.cookie = 'made=1; path=/last'
      document.cookie = 'token=new; path=/'
      document.cookie = 'gone=; path=/; max-age=0'
    </script>"""
    site = serve(
        {
            "/": setting("hidden=1; HttpOnly", "deep=1; Path=/last", "seen=1", "gone=1"),
            "/app": setting("token=old", "own=1; httponly", body=script),
            "/last": lambda request: f"<h1>{' '.join(sorted(cookies_of(request)))}</h1>",
        }
    )

    def cookies_of(request):
        return request.headers["Cookie"].split("; ")

    rules = """
        detail:
          url: /app
          render: true
          fields: {script: h1}
          detail: {url: /last, fields: {plain: h1}}
    """
    assert render(site, rules).items == [
        {
            "script": "gone=1 seen=1 token=old",
            "plain": "deep=1 hidden=1 made=1 own=1 seen=1 token=new",
        }
    ]
    (app,) = [request for request in site.asked if request.path == "/app"]
    assert sorted(cookies_of(app)) == ["gone=1", "hidden=1", "seen=1"]
