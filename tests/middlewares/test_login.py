"""Form and browser logins, and logging in again."""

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


FIELDS = "<input name=user><input name=pw type=password>"


def login_rules(site, more=""):
    return f"login: {{url: '{site.url}/login', form: {{user: a, pw: b{more}}}}}\nfields: {{t: h1}}"


@pytest.mark.parametrize(
    ("form", "more", "sent"),
    [
        (f"<form action=/x>{FIELDS}<button formmethod=post formaction=/in>", "", "/in user=a&pw=b"),
        (
            f"<form method=post action=/new>{FIELDS}<input name=mail></form>"
            f"<form method=post action=/in>{FIELDS}</form>",
            "",
            "/in user=a&pw=b",
        ),
        (
            f"<form method=post action=/x>{FIELDS}<button name=do value=new></button>"
            "<button name=do value=in formaction=/in></button></form>",
            ", do: in",
            "/in user=a&pw=b&do=in",
        ),
        (
            f"<form id=f method=post action=/in>{FIELDS}</form><input name=t value=1 form=f>",
            "",
            "/in user=a&pw=b&t=1",
        ),
    ],
    ids=["overrides", "two forms", "a named button", "a control outside"],
)
def test_a_form_is_submitted_as_by_a_browser(serve, crawl_here, form, more, sent):
    site = serve({"/login": form, "*": "<h1>a</h1>"})
    assert crawl_here(site.url, login_rules(site, more)).is_healthy
    (post,) = [asked for asked in site.asked if asked.method == "POST"]
    assert (f"{post.path} {post.body.decode()}", post.headers["Origin"]) == (sent, site.url)


@pytest.mark.parametrize(
    "form", [f"<form>{FIELDS}</form>", f"<form action=/in onsubmit='send()'>{FIELDS}</form>"]
)
def test_a_form_that_a_script_sends_puts_no_password_into_a_url(serve, crawl_here, form):
    site = serve({"/login": form})
    done = crawl_here(site.url, login_rules(site))
    assert site.paths == ["/login"]
    assert "log in with 'render'" in str([*done.health.failed_checks()])


LOGIN_PAGE = f"<h1>Log in</h1><form method=post action=/in>{FIELDS}</form>"


def test_the_form_in_place_of_a_page_is_never_an_item(serve, crawl_here):
    app = ShortSessions(2, "")

    def page(request):
        served = request.path != "/3" and app.page(request)
        return served if isinstance(served, str) else LOGIN_PAGE

    site = serve({"/robots.txt": "", "/login": LOGIN_PAGE, "/in": app.login, "*": page})
    done = crawl_here(site.url + "/{1..7}", login_rules(site), CONCURRENT_REQUESTS=1)
    assert sorted(done.values()) == ["/1", "/2", "/4", "/5", "/6", "/7"]
    assert list(done.failures) == ["the login form, even after logging in again"]


def test_a_form_beside_every_page_costs_one_login(serve, crawl_here):
    page = LOGIN_PAGE.replace("Log in", "a")
    site = serve({"/login": LOGIN_PAGE, "/in": "welcome", "*": page})
    done = crawl_here(site.url + "/{1..7}", login_rules(site))
    assert (done.values(), site.paths.count("/in")) == (["a"] * 7, 2)


def test_a_forbidden_page_on_a_site_that_shows_no_form_to_those_it_knows(serve, crawl_here):
    def login(request):
        return redirect("/1") if request.headers["Cookie"] else LOGIN_PAGE

    pages = {"/login": login, "/in": ShortSessions(9, "").login, "/2": (403, HTML, b"no")}
    site = serve({**pages, "*": "<h1>a</h1>"})
    done = crawl_here(site.url + "/{1..3}", login_rules(site), CONCURRENT_REQUESTS=1)
    assert (len(done.items), len(done.failures), done.stats["finish_reason"]) == (
        2,
        1,
        "max_errors",
    )


SCRIPTED_LOGIN = """<h1>Log in</h1><input id=user><input id=pw type=password><button>In</button>
<script>document.querySelector("button").onclick = async () => {
  if (pw.value !== "s3cret") return;
  await fetch("/in", {method: "POST"});
  localStorage.one = "local"; sessionStorage.two = "session"; location = "/home";
}</script>"""


def browser_login(site, password):
    return f"""
login:
  url: {site.url}/login
  render: {{do: [{{fill: "#pw", with: {password}}}, {{click: button}}]}}
fields: {{t: h1}}
"""


def test_a_browser_logs_in_for_plain_pages_and_again_when_the_session_ends(serve, crawl_here):
    app = ShortSessions(2, "/login")
    site = serve({"/login": SCRIPTED_LOGIN, "/in": app.login, "/home": "<p>home"})
    site.pages |= {f"/{number}": app.page for number in range(1, 4)}
    done = crawl_here(site.url + "/{1..3}", browser_login(site, "s3cret"), CONCURRENT_REQUESTS=1)
    assert (sorted(done.values()), app.logins) == (["/1", "/2", "/3"], 2)


def test_the_storage_of_a_browser_login_serves_rendered_pages(serve, crawl_here):
    page = "<script>document.write(`<h1>${localStorage.one} ${sessionStorage.two}</h1>`)</script>"
    site = serve({"/login": SCRIPTED_LOGIN, "/in": "", "*": page})
    done = crawl_here(site.url + "/{1..3}", browser_login(site, "s3cret") + "render: true")
    assert done.values() == ["local session"] * 3


def test_a_wrong_password_in_the_browser_fails_the_run(serve, crawl_here):
    site = serve({"/login": SCRIPTED_LOGIN})
    done = crawl_here(site.url, browser_login(site, "wrong"))
    assert "the form came back" in str([*done.health.failed_checks()])
