"""What both stores promise."""

import asyncio

import pytest

from scrapekit_suite.jobs.store import Commit, StoreAwayError, StoreError, Task
from scrapekit_suite.jobs.store_client import StoreClient
from scrapekit_suite.jobs.stores.redis import RedisServer
from scrapekit_suite.jobs.stores.sqlite import SqliteStore


def task(key, depth=0):
    return Task(key, depth, 0, f'["{key}{depth}"]'.encode())


@pytest.fixture(params=["folder", "redis"])
def store(request, tmp_path):
    if request.param == "folder":
        store = SqliteStore(tmp_path)
    else:
        store = RedisServer(request.getfixturevalue("server").url).run("site/one", 1000)
    assert store.begin('"first"', task("start")) == '"first"'
    yield store
    store.close()


def test_tasks_are_leased_once_and_again_only_by_a_shorter_way(store):
    assert store.begin('"second"', task("start")) == '"first"'
    (start,) = store.lease(5, True)
    assert store.lease(5, True) == []
    store.release([start.receipt])
    (start,) = store.lease(5, True)
    assert store.commit([Commit(start.receipt, [task("a", 2), task("a", 2), task("a", 3)])])
    assert store.commit([Commit(None, [task("a", 1)])])
    assert [lease.data for lease in store.lease(5, True)] == [b'["a2"]', b'["a1"]']
    assert store.unsettled() == 2


def test_a_claim_goes_to_the_first_commit_until_that_is_reopened(store):
    claims = ["page", "x", "", "x"], ["page", "y"], ["", "x", "y"]
    store.commit([Commit(None, (), b'["]"]', each) for each in claims])
    assert [(at, list(lost), data) for at, lost, data in store.log(0, 9)] == [
        (1, [3], b'["]"]'),
        (2, [0], b'["]"]'),
        (3, [1], b'["]"]'),
    ]
    store.reopen(1, task("again"), ["page", "x"])
    store.commit([Commit(None, (), b"[]", ["page", "x", "y"])])
    assert [entry.position for entry in store.log(0, 1)] == [2]
    assert [(at, list(lost)) for at, lost, _ in store.log(3, 9)] == [(4, [2])]
    assert (store.log(4, 9), store.unsettled()) == ([], 2)


def test_a_store_that_is_given_up_on_is_asked_no_more():
    asked = []

    def ask():
        asked.append(1)
        raise StoreAwayError("timeout")

    async def ask_often():
        return await asyncio.gather(*(line.call(ask) for _ in range(5)), return_exceptions=True)

    line = StoreClient(RedisServer("redis://127.0.0.1:1").run("site/one"), lambda: 0)
    assert (list(map(str, asyncio.run(ask_often()))), asked) == (["timeout"] * 5, [1])
    line.close()


def test_only_the_first_worker_to_commit_a_task_counts(server):
    slow, quick = (RedisServer(server.url).run("site/one", 0) for _ in range(2))
    slow.begin("{}", task("start"))
    (lease,), (taken,) = slow.lease(1, True), quick.lease(1, True)
    assert (lease.deaths, taken.deaths, quick.lease(1, False)) == (0, 1, [])
    assert quick.commit([Commit(taken.receipt, [task("a")], b"[1]")])
    assert not slow.commit([Commit(lease.receipt, [task("b")], b"[2]")])
    assert ([entry.data for entry in slow.log(0, 9)], slow.unsettled()) == ([b"[1]"], 1)
    quick.remove()
    with pytest.raises(StoreError, match="the run is gone"):
        slow.commit([Commit(None, [task("c")])])
    assert server.client.keys() == []
