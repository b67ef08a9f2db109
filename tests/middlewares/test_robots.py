import pytest

from tests.support import HTML, links, redirect

PAGES = {"/": "<h1>a</h1>" + links("/no"), "/no": "<h1>no</h1>"}
NOT_NO = b"User-agent: *\nDisallow: /no"


@pytest.mark.parametrize("response", [(500, HTML, b""), b""], ids=["error", "hang-up"])
def test_an_unreachable_file_fails_the_sites_pages(serve, crawl, response):
    site = serve({**PAGES, "/robots.txt": response})
    done = crawl(site.url + "/{,no}")
    assert (done.status, site.paths, "Traceback" in done.log) == (1, [], False)
    assert "failed 2: robots.txt is unreachable" in done.log
    assert ("ROBOTSTXT_OBEY=False" if response else "DownloadFailedError") in done.log


@pytest.mark.parametrize(
    ("responses", "pages"),
    [
        ([(403, HTML, NOT_NO)], 2),
        ([redirect("/robots.txt")], 2),
        ([(500, HTML, b""), (200, {}, NOT_NO)], 1),
        ([redirect("/robots.txt?v=2")], 1),
        ([(200, {}, b"\xef\xbb\xbfUSER-AGENT: *\r\ndisallow:\t/no\r\n")], 1),
    ],
    ids=["refused", "endless", "second try", "moved", "untidy"],
)
def test_other_responses(serve, crawl_here, responses, pages):
    first = iter(responses)
    site = serve({**PAGES, "/robots.txt?v=2": (200, {}, NOT_NO)})
    site.pages["/robots.txt"] = lambda _: next(first, responses[-1])
    done = crawl_here(site.url)
    assert (len(done.items), done.health.failed.total) == (pages, 0)


def test_it_is_asked_for_once_and_read_for_the_definitions_user_agent(serve, crawl_here):
    site = serve({"/robots.txt": (200, {}, b"User-agent: ours\nDisallow: /1"), "*": "<h1>a</h1>"})
    done = crawl_here(site.url + "/{1..9}", "headers: {User-Agent: ours/2}\nfields: {name: h1}")
    assert (len(done.items), len(site.asked)) == (8, 9)


def test_a_file_that_names_the_sitemaps_may_have_moved(serve, crawl_here):
    site = serve({**PAGES, "/robots.txt": redirect("/moved")})
    site.pages |= {"/moved": f"Sitemap: {site.url}/map", "/map": f"{site.url}/no"}
    assert crawl_here({"sitemap": site.url + "/robots.txt"}).items == [{"name": "no"}]


def test_the_setting_is_named_only_when_a_refusal_may_be_why_a_command_failed(
    serve, crawl, scrapekit
):
    site = serve({**PAGES, "/robots.txt": (200, {}, NOT_NO)})
    healthy, refused = crawl(site.url), crawl(f"{site.url}/no")
    assert (healthy.status, "ROBOTSTXT_OBEY" in healthy.log) == (0, False)
    for done in refused, scrapekit("draft", f"{site.url}/no"):
        assert (done.status, "-s ROBOTSTXT_OBEY=False" in done.log) == (1, True)
