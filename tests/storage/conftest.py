import pytest

from tests.postgres import Postgres
from tests.storage.databases import Store


@pytest.fixture(scope="package")
def postgres_url():
    with Postgres() as server:
        yield server.new_database()


@pytest.fixture
def postgres(postgres_url, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    return Store(postgres_url)


@pytest.fixture
def sqlite(tmp_path):
    return Store(f"sqlite:///{tmp_path}/items.db")


@pytest.fixture(params=["sqlite", "postgres"])
def store(request):
    return request.getfixturevalue(request.param)
