import pytest

from tests.support import HTML, POSTGRES_MANUAL, folder_pages, links, redirect, until


def test_each_page_is_read_once(serve, crawl):
    site = serve(
        {
            "/": "<h1>home</h1>" + links("/", "#top", "/q?b=2&a=1", "/old", "/two", "/short"),
            "/q?b=2&a=1": "<h1>query</h1>" + links("/q?a=1&b=2#x", "/again"),
            "/old": redirect("/two", 301),
            "/again": redirect("/"),
            "/two": "<h1>two</h1>",
            "/short": redirect("/three#part"),
            "/three": "<h1>three</h1>" + links("/three"),
        }
    )
    done = crawl([site.url, f"{site.url}/#again"])
    assert (done.status, done.values()) == (0, ["home", "query", "three", "two"])
    assert [site.paths.count(path) for path in ("/", "/three", "/q?a=1&b=2")] == [1, 1, 0]


def test_a_redirect_may_come_back_with_a_cookie(serve, crawl):
    def guarded(request):
        name = request.path[1:]
        if f"{name}=1" in (request.headers["Cookie"] or ""):
            return f"<h1>{name}</h1>"
        return redirect(request.path, **{"Set-Cookie": f"{name}=1"})

    done = crawl(serve({"/a": guarded, "/b": guarded}).url + "/{a,b}")
    assert (done.status, done.values()) == (0, ["a", "b"])


def test_links_and_redirects_stay_in_scope(serve, crawl):
    away, friend = serve({"*": "<h1>away</h1>"}), serve({"*": "<h1>friend</h1>"})
    site = serve(
        {
            "/": "<h1>home</h1>" + links(f"{away.url}/1", f"{friend.url}/", "/out", "/refresh"),
            "/out": redirect(f"{away.url}/2"),
            "/refresh": f'<meta http-equiv="refresh" content="0; url={away.url}/3">',
        }
    )
    done = crawl(site.url, f"hosts: '{friend.host}'\nfollow: a\nfields: {{name: h1}}")
    assert (done.status, done.values()) == (0, ["friend", "home"])
    assert away.asked == []
    assert f"refused 3: {away.host} is out of scope" in done.log


def test_odd_links_cost_nothing(serve, crawl, write):
    local = write("local.html", "<h1>local</h1>")
    odd = [f"file://{local}", f"file://127.0.0.1{local}", "mailto:a@b.test", "http://[", "/" * 3]
    pages = {
        "/": "<h1>a</h1>" + links(*odd, "/" + "x" * 40_000, "/picture", "/b"),
        "/picture": (200, {"Content-Type": "image/png"}, b"\x89PNG\x00\x01"),
        "/b": "<h1>b</h1>",
    }
    done = crawl(serve(pages).url)
    assert (done.status, done.values()) == (0, ["a", "b"])
    for reason in "malformed link", "URLLENGTH_LIMIT", "not a text page":
        assert reason in done.log


def test_depth_counts_the_shortest_way_even_if_it_is_found_last(serve, crawl):
    def slow(request):
        until(lambda: "/edge" in site.paths)
        return "<h1>slow</h1>" + links("/edge")

    site = serve(
        {
            "/": "<h1>home</h1>" + links("/slow", "/1"),
            "/slow": slow,
            "/1": "<h1>1</h1>" + links("/2"),
            "/2": "<h1>2</h1>" + links("/edge"),
            "/edge": "<h1>edge</h1>" + links("/last"),
            "/last": "<h1>last</h1>" + links("/beyond"),
        }
    )
    done = crawl(site.url, "depth: 3\nfollow: a\nfields: {name: h1}")
    assert done.values() == ["1", "2", "edge", "home", "last", "slow"]
    assert "/beyond" not in site.paths


def test_a_link_that_a_middleware_dropped_can_be_found_again(serve, crawl, write):
    write(
        "own.py",
        """
        from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

        class NotFromHome(BaseSpiderMiddleware):
            def get_processed_request(self, request, response):
                dropped = response and response.url.endswith("/") and request.url.endswith("/b")
                return None if dropped else request
        """,
    )
    site = serve({"/": links("/a", "/b"), "/a": links("/b"), "/b": "<h1>b</h1>"})
    assert crawl(site.url, SPIDER_MIDDLEWARES={"own.NotFromHome": 500}).values() == ["b"]


def test_a_huge_range_begins_at_once_and_is_not_queued(serve, crawl):
    site = serve({"*": "<h1>a</h1>"})
    done = crawl(f"{site.url}/{{1..999999999}}", CLOSESPIDER_ITEMCOUNT=50, LOG_LEVEL="INFO")
    assert done.status == 0
    assert int(done.log.split("'scheduler/enqueued': ")[1].split(",")[0]) < 200


def test_every_start_url_is_fetched(serve, crawl):
    site = serve({"*": lambda request: f"<h1>{request.path}</h1>"})
    assert crawl(f"{site.url}/{{001..300}}").values() == [f"/{n:03}" for n in range(1, 301)]


def test_robots_txt_is_obeyed_unless_the_user_says_not(serve, crawl):
    site = serve(
        {
            "/robots.txt": (200, HTML, b"User-agent: *\nDisallow: /no"),
            "/": "<h1>a</h1>" + links("/no"),
            "/no": "<h1>no</h1>",
        }
    )
    done = crawl(site.url)
    assert (done.status, done.values()) == (0, ["a"])
    assert "refused 1: Forbidden by robots.txt" in done.log
    assert crawl(f"{site.url}/no").status == 1
    assert crawl(site.url, ROBOTSTXT_OBEY=False).values() == ["a", "no"]


def test_the_whole_postgresql_manual(serve, crawl):
    site = serve(folder_pages(POSTGRES_MANUAL))
    done = crawl(f"{site.url}/index.html", "follow: a\nfields: {title: title}")
    assert done.status == 0
    assert sorted(site.paths) == sorted(f"/{page.name}" for page in POSTGRES_MANUAL.glob("*.html"))
    assert len(done.items) == len(site.paths)
    assert {"title": "CREATE TABLE"} in done.items


def test_redirects_to_one_page_are_reported_and_a_dead_one_fails_once(serve, crawl):
    pages = {"/": "<h1>a</h1>" + links("/1", "/2", "/x", "/y", "/gone")}
    pages |= dict.fromkeys(["/1", "/2"], redirect("/")) | dict.fromkeys(
        ["/x", "/y"], redirect("/gone")
    )
    log = crawl(serve(pages).url).log
    assert "redirected to a page that was already read" in log
    assert "failed 1: HTTP 404" in log


def test_a_page_that_refreshes_much_later_is_read(serve, crawl):
    page = '<meta http-equiv="refresh" content="90; url=/expired"><h1>a</h1>'
    assert crawl(serve({"/": page}).url).values() == ["a"]


def test_a_page_that_a_middleware_asks_for_again_is_read_again(serve, crawl, write):
    write(
        "own.py",
        """
        from scrapy.downloadermiddlewares.retry import get_retry_request
        from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

        class Captcha(BaseSpiderMiddleware):
            async def process_spider_output_async(self, response, result):
                if response and "captcha" in response.text:
                    yield get_retry_request(response.request, spider=self.crawler.spider)
                async for output in result:
                    yield output
        """,
    )
    answers = ["<h1>a</h1>", "captcha"]
    site = serve({"/": redirect("/a"), "/a": lambda _: answers.pop()})
    assert crawl(site.url, SPIDER_MIDDLEWARES={"own.Captcha": 500}).values() == ["a"]


def test_a_password_in_a_url_stays_out_of_the_report(serve, crawl):
    site = serve({"/robots.txt": (200, HTML, b"User-agent: *\nDisallow: /")})
    log = crawl(f"http://ada:s3cret@{site.host}/").log
    assert "Forbidden by robots.txt" in log
    assert "s3cret" not in log


@pytest.mark.parametrize("own", ["RFPDupeFilter", "BaseDupeFilter"])
def test_a_filter_of_the_users_still_lets_a_redirect_come_back(serve, crawl, own):
    def start(request):
        page = "<h1>a</h1>" + links("/", "/b")
        return page if request.headers["Cookie"] else redirect("/", **{"Set-Cookie": "seen=1"})

    site = serve({"/": start, "/b": "<h1>b</h1>" + links("/")})
    done = crawl(site.url, DUPEFILTER_CLASS=f"scrapy.dupefilters.{own}")
    assert (done.values(), site.paths) == (["a", "b"], ["/", "/", "/b"])
