import pytest
from scrapy import Request
from scrapy.http import HtmlResponse

from scrapekit_suite.middlewares.refresh import RefreshMiddleware


def location(header, status=200, meta=None, **headers):
    request = Request("http://a.test/dir/old", meta=meta)
    response = HtmlResponse(request.url, status=status, headers={"Refresh": header, **headers})
    return RefreshMiddleware(15).process_response(request, response).headers.get("Location")


@pytest.mark.parametrize(
    "header", ["0; url=new", "0;URL='new'", '3, Url = "/dir/new"', "0.5;new", "0 url=new"]
)
def test_each_spelling_is_a_redirect(header):
    assert location(header) == b"http://a.test/dir/new"


@pytest.mark.parametrize(
    "header", ["5", "5;", "0; url=old#top", "600; url=/logout", "0; url=javascript:x", "soon"]
)
def test_a_reload_or_a_long_wait_is_none(header):
    assert location(header) is None


def test_errors_files_and_requests_that_refuse_redirects_are_left_alone():
    assert location("0; url=new", 503) is None
    assert location("0; url=new", **{"Content-Disposition": "attachment"}) is None
    assert location("0; url=new", meta={"dont_redirect": True}) is None
