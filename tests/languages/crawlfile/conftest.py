import pytest

from scrapekit_suite import DefinitionError, Page, load
from scrapekit_suite.core.notes import Coverage


@pytest.fixture
def extract(write):
    def run(rules, page, url="http://shop.test/a/page", **args):
        return load(write("site.yaml", rules), args).extract(page, url)

    return run


@pytest.fixture
def problems(write):
    def run(rules, **args):
        with pytest.raises(DefinitionError) as raised:
            load(write("site.yaml", rules), args)
        return raised.value.problems

    return run


@pytest.fixture
def read(write):
    """All that a page gives, but its coverage."""

    def run(rules, text, content_type="text/html", **headers):
        headers = {
            k.encode(): v.encode() for k, v in {"Content-Type": content_type, **headers}.items()
        }
        found = load(write("site.yaml", rules)).read(Page(text, "http://a.test/x/", headers))
        return [each for each in found if not isinstance(each, Coverage)]

    return run
