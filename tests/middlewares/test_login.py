"""Logging in again beside an HTTP cache. The rest of logging in is tested with the crawl file."""

import pytest

from tests.support import HTML, redirect


class ShortSessions:
    """A site that forgets a session after `pages` pages."""

    def __init__(self, pages, login_url):
        self.pages, self.login_url = pages, login_url
        self.logins = self.left = 0

    def login(self, request):
        if request.method == "GET":
            return "<form method=post><input name=user></form>"
        self.logins += 1
        self.left = self.pages
        return 200, {**HTML, "Set-Cookie": f"session={self.logins}"}, b"welcome"

    def page(self, request):
        if request.headers["Cookie"] != f"session={self.logins}" or not self.left:
            return redirect(self.login_url)
        self.left -= 1
        return f"<h1>{request.path}</h1>"


@pytest.mark.parametrize("login_url", ["/login", "/sign-on"], ids=["direct", "two hops"])
def test_a_cached_redirect_to_the_login_page_costs_no_page(serve, crawl_here, tmp_path, login_url):
    app = ShortSessions(2, login_url)
    site = serve({"/robots.txt": "", "/sign-on": redirect("/login")})
    site.pages |= {"/login": app.login, "*": app.page}
    rules = f"login: {{url: '{site.url}/login', form: {{user: a}}}}\nfields: {{name: h1}}"
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": str(tmp_path / "cache")}

    def crawl():
        done = crawl_here(site.url + "/{1..5}", rules, CONCURRENT_REQUESTS=1, **cache)
        assert sorted(item["name"] for item in done.items) == ["/1", "/2", "/3", "/4", "/5"]
        return done.stats["scrapekit/logins"]

    assert crawl() >= 3
    app.pages = 99
    assert crawl() == 1
