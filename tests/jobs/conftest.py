import pytest

from tests.jobs.support import RULES, Crawls, Redis, Tree


@pytest.fixture
def crawls(tmp_path):
    yield (crawls := Crawls(tmp_path))
    crawls.close()


@pytest.fixture
def tree(serve, write):
    """The site of `site.yaml`."""
    tree = Tree()
    tree.url = serve({"*": tree}).url
    write("site.yaml", f"start: {tree.url}/\n{RULES}")
    yield tree
    tree.go_on()


@pytest.fixture
def server(tmp_path_factory):
    yield (server := Redis(tmp_path_factory.mktemp("redis")).start())
    server.kill()
