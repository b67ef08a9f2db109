"""Rotation, rests and retries, through proxies on loopback."""

import base64
import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.proxies import proxy_urls, with_escaped_login
from scrapekit_suite.core.secrets.logins import logins_in
from scrapekit_suite.middlewares.proxies import Rotation
from tests.support import HTML, closed_port, redirect

NAME = "fields: {name: h1}"


def dead():
    return f"http://127.0.0.1:{closed_port()}"


def names(done):
    return sorted(item["name"] for item in done.items)


def test_proxies_take_turns(serve, crawl_here):
    site, proxies = serve({}), [serve({"*": f"<h1>{name}</h1>"}) for name in "ab"]
    rules = f"proxies: [{proxies[0].url}, '{proxies[1].host}']\n{NAME}"
    assert names(crawl_here(site.url + "/{1..6}", rules)) == list("aaabbb")
    assert site.asked == []


def test_dead_proxies_rest_and_cost_no_retry(serve, crawl_here):
    site, good, closed = serve({}), serve({"*": "<h1>a</h1>"}), serve({"*": (407, HTML, b"")})
    listed = ",".join([dead(), dead(), closed.url, good.url])
    settings = {"SCRAPEKIT_PROXIES": listed, "RETRY_TIMES": 0, "CONCURRENT_REQUESTS": 1}
    done = crawl_here(site.url + "/{1..20}", NAME, **settings)
    assert (len(done.items), len(closed.asked), done.stats["scrapekit/proxy_rests"]) == (20, 3, 3)


def test_a_retry_takes_another_proxy_and_a_redirect_does_not(serve, crawl_here):
    site = serve({})
    bad = serve({"*": (500, HTML, b"")})
    good = serve({f"{site.url}/": redirect("/there"), "*": "<h1>a</h1>"})
    listed = [f"http://ada:s3cret@{bad.host}", good.url]
    done = crawl_here(site.url, NAME, SCRAPEKIT_PROXIES=listed, ROBOTSTXT_OBEY=False)
    assert (names(done), len(bad.asked), len(good.asked)) == (["a"], 1, 2)
    assert [asked.headers["Proxy-Authorization"] for asked in good.asked] == [None, None]


def test_no_request_goes_directly_when_every_proxy_is_dead(serve, crawl_here):
    site = serve({"*": "<h1>direct</h1>"})
    done = crawl_here(site.url, NAME, SCRAPEKIT_PROXIES=[dead(), dead()], ROBOTSTXT_OBEY=False)
    assert (site.asked, done.is_healthy) == ([], False)


@pytest.mark.parametrize("password", ["${env.PROXY_PASSWORD}", "a%2Fb%23s3cret"])
def test_a_password_is_sent_and_not_logged(serve, crawl_here, monkeypatch, caplog, password):
    monkeypatch.setenv("PROXY_PASSWORD", "a/b#s3cret")
    caplog.set_level(logging.DEBUG)
    site, proxy = serve({}), serve({"*": "<h1>a</h1>"})
    crawl_here(site.url, f"proxies: 'http://ada:{password}@{proxy.host}'\n{NAME}")
    login = base64.b64encode(b"ada:a/b#s3cret").decode()
    assert {asked.headers["Proxy-Authorization"] for asked in proxy.asked} == {f"Basic {login}"}
    assert "s3cret" not in caplog.text


def test_the_browser_leaves_a_dead_proxy_with_the_pages_own_requests(serve, crawl_here):
    site = serve({})
    page = "<h1></h1><script src=/fill.js></script>"
    script = 200, {"Content-Type": "text/javascript"}, b"document.querySelector('h1').append('a')"
    proxy = serve({f"{site.url}/fill.js": script, "*": page})
    rules = f"proxies: [{dead()}, {proxy.url}]\nrender: true\n{NAME}"
    done = crawl_here(site.url + "/{1..3}", rules, ROBOTSTXT_OBEY=False)
    assert (names(done), site.asked) == (list("aaa"), [])


@pytest.mark.parametrize("url", ["socks5://ada:s3cret@h:1", "h:1:ada:s3cret", "http://h/s3cret"])
def test_a_proxy_that_cannot_be_used_is_a_load_error(crawl_here, url):
    with pytest.raises(DefinitionError, match="proxy") as caught:
        crawl_here("http://127.0.0.1:1", NAME, SCRAPEKIT_PROXIES=url)
    assert "s3cret" not in str(caught.value)


def test_a_rest_doubles_until_the_proxy_works(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("scrapekit_suite.middlewares.proxies.time.monotonic", lambda: now[0])
    rotation = Rotation(2)
    assert [rotation.count_failure(0) for _ in range(4)] == [0, 0, 30, 0]
    assert [rotation.take([]), rotation.take([]), rotation.take([1])] == [1, 1, 0]
    now[0] = 31
    assert rotation.count_failure(0) == 60
    rotation.count_success(0)
    assert not rotation.is_resting(0)


@given(st.text(st.characters(codec="utf-8", exclude_characters="%"), min_size=1))
def test_any_password_comes_through(password):
    (url,) = proxy_urls(with_escaped_login(f"http://ada:{password}@proxy.example:8080"))
    assert list(logins_in(url)) == [("ada", password)]
