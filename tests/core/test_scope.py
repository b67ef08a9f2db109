import pytest

from scrapekit_suite.core.scope import Scope, host_pattern


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("http://shop.test/", True),
        ("https://www.shop.test/", True),
        ("https://shop.test:8443/", True),
        ("http://blog.test/", True),
        ("http://img.shop.test/", False),
        ("http://myshop.test/", False),
        ("http://shop.test.other.test/", False),
        ("http://shop.test@other.test/", False),
        ("http://127.0.0.1:8000/", True),
        ("http://127.0.0.1:8001/", False),
        ("http://127.0.0.1/", False),
        ("http://a.b.cdn.test/", True),
        ("http://cdn.test/", False),
        ("http://mycdn.test/", False),
        ("https://api.test/", True),
        ("http://api.test/", False),
        ("http://xn--bcher-kva.test/", True),
    ],
)
def test_scope(url, allowed):
    more = map(host_pattern, ["*.CDN.test", "api.test:443", "bücher.test"])
    assert Scope(["shop.test", "www.blog.test", "127.0.0.1:8000"], more).allows(url) is allowed


@pytest.mark.parametrize("text", ["https://a.test", "a.test/b", "*", "a.*.test", "a.test:x", "a b"])
def test_what_is_not_a_host_is_refused(text):
    with pytest.raises(ValueError, match="host"):
        host_pattern(text)
