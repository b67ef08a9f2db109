"""A job that workers share: a stream with a consumer group, and a few plain keys, in Redis."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

import orjson
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from scrapekit_suite.core.errors import StoreError
from scrapekit_suite.jobs.store import Commit, Lease, Logged, StoreAwayError, Task
from scrapekit_suite.jobs.stores import redis_scripts

_PREFIX = "scrapekit:"
_SOCKET_SECONDS = 10


class RedisServer:
    """A connection to the Redis that keeps runs."""

    def __init__(self, url: str) -> None:
        """Raises `StoreError` for a URL that cannot be read."""
        try:
            # No silent second try: after a restart, a worker must know to distrust its memory.
            self.client: Any = redis.Redis.from_url(
                url,
                retry=Retry(NoBackoff(), 0),
                socket_timeout=_SOCKET_SECONDS,
                socket_connect_timeout=_SOCKET_SECONDS,
            )
        except ValueError:
            raise StoreError("the URL must be like redis://host:6379/0") from None

    def run_names(self) -> list[str]:
        with self.asking() as client:
            keys = client.scan_iter(f"{_PREFIX}{{*}}:notes", 1000)
            return sorted(key.decode()[len(_PREFIX) + 1 : -len("}:notes")] for key in keys)

    def run(self, name: str, lease_seconds: float = 0) -> "RedisStore":
        return RedisStore(self, name, lease_seconds)

    def check_keeps_keys(self) -> None:
        with self.asking() as client:
            try:
                memory = client.info("memory")
            except redis.ResponseError:  # INFO may be forbidden to this user, or renamed
                return
        policy = memory.get("maxmemory_policy", "")
        if memory.get("maxmemory") and policy.startswith("allkeys"):
            raise StoreError(f"with maxmemory-policy {policy}, it may drop part of the run")

    def call(self, script: str, keys: Sequence[str], *args: object) -> Any:
        with self.asking() as client:
            return client.register_script(script)(keys, args)

    @contextmanager
    def asking(self) -> Iterator[Any]:
        try:
            yield self.client
        except redis.AuthenticationError as error:
            raise StoreError(str(error)) from None
        except (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError) as error:
            raise StoreAwayError(str(error)) from None
        except redis.RedisError as error:
            if "NOGROUP" in str(error):
                raise StoreError(
                    "the run is gone: it was removed, or Redis did not keep it"
                ) from None
            kind = StoreAwayError if str(error).startswith("BUSY") else StoreError
            raise kind(str(error)) from None


class RedisStore:
    """Keeps one run in Redis."""

    is_shared = True

    def __init__(self, server: RedisServer, name: str, lease_seconds: float) -> None:
        """`name` is DEFINITION/RUN."""
        self.place = f"the run {name} in Redis"
        self.server = server
        self.lease_seconds = lease_seconds
        self._keys = {key: f"{_PREFIX}{{{name}}}:{key}" for key in redis_scripts.KEYS}
        self._turn = f"{_PREFIX}{{{name}}}:turn"
        self._worker = uuid4().hex

    def begin(self, header: str, first: Task) -> str:
        self.server.check_keeps_keys()
        return str(self._call(redis_scripts.BEGIN, header, first.data).decode())

    def lease(self, count: int, takes_suspect: bool) -> list[Lease]:
        idle = math.ceil(self.lease_seconds * 1000)
        rows = self._call(redis_scripts.LEASE, self._worker, count, int(takes_suspect), idle)
        return [Lease(receipt.decode(), data, deaths) for receipt, data, deaths in rows]

    def renew(self, receipts: Sequence[str]) -> None:
        with self.server.asking() as client:
            client.xclaim(self._keys["queue"], "workers", self._worker, 0, receipts, justid=True)

    def release(self, receipts: Sequence[str]) -> None:
        self._call(redis_scripts.RELEASE, *receipts)

    def commit(self, commits: Sequence[Commit]) -> bool:
        plain = [
            [
                receipt or "",
                [[task.key, task.depth, task.data.decode()] for task in tasks],
                data.decode(),
                claims,
            ]
            for receipt, tasks, data, claims in commits
        ]
        return bool(self._call(redis_scripts.COMMIT, orjson.dumps(plain)))

    def unsettled(self) -> int:
        with self.server.asking() as client:
            return int(client.xlen(self._keys["queue"]))

    def log(self, after: int, count: int) -> list[Logged]:
        while True:
            with self.server.asking() as client:
                rows = client.lrange(self._keys["log"], after, after + count - 1)
            numbered = enumerate(rows, after + 1)
            found = [_logged(position, row) for position, row in numbered if row != b"null"]
            if not rows:
                # A run that has been removed must not pass for a short one.
                self._call(redis_scripts.CHECK)
            if found or not rows:
                return found
            after += len(rows)

    def reopen(self, position: int, task: Task, claims: Sequence[str]) -> None:
        self._call(redis_scripts.REOPEN, position, task.data, *claims)

    def note(self, name: str) -> str | None:
        with self.server.asking() as client:
            value = client.hget(self._keys["notes"], name)
        return None if value is None else str(value.decode())

    def set_note(self, name: str, value: str) -> None:
        self._call(redis_scripts.SET_NOTE, name, value)

    def set_note_once(self, name: str, value: str) -> str:
        return str(self._call(redis_scripts.SET_NOTE_ONCE, name, value).decode())

    def take_turn(self) -> bool:
        life = math.ceil(self.lease_seconds * 1000)
        return bool(self.server.call(redis_scripts.TAKE_TURN, [self._turn], self._worker, life))

    def end_turn(self) -> None:
        self.server.call(redis_scripts.END_TURN, [self._turn], self._worker)

    def remove(self) -> None:
        with self.server.asking() as client:
            client.unlink(*self._keys.values())

    def close(self) -> None:
        self.server.client.close()

    def _call(self, script: str, *args: object) -> Any:
        return self.server.call(script, list(self._keys.values()), *args)


def _logged(position: int, row: bytes) -> Logged:
    """Read a row of the log, which is `[LOST,DATA]`."""
    end = row.index(b"]") + 1
    return Logged(position, json.loads(row[1:end]), row[end + 1 : -1])
