import pytest

from scrapekit_suite import DefinitionError, load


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
