from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import WatchError
from redis.cache import CacheConfig
from redis.exceptions import LockNotOwnedError

from tests.support.server import wait_until


@pytest.fixture(params=[2, 3], ids=["RESP2", "RESP3"])
def client(server, request):
    return server.client(protocol=request.param, decode_responses=True)


def in_parallel(work, times):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: work(), range(times)))


def test_a_lock_keeps_updates_apart(client):
    def add_one():
        with client.lock("lock", timeout=60, sleep=0.001):
            client.set("total", int(client.get("total") or 0) + 1)

    in_parallel(add_one, 60)
    assert (client.get("total"), client.exists("lock")) == ("60", 0)


def test_a_lock_is_extended_and_then_lost_by_expiry(client):
    first, second = client.lock("lock", timeout=60), client.lock("lock", timeout=60, sleep=0.005)
    assert first.acquire()
    assert not second.acquire(blocking=False)
    first.extend(600)
    assert client.ttl("lock") > 600
    client.script_flush()
    first.extend(0.02, replace_ttl=True)
    assert second.acquire(blocking_timeout=20)
    with pytest.raises(LockNotOwnedError):
        first.release()
    assert second.owned()


def test_optimistic_transactions_lose_no_update(client):
    def add_one(pipe):
        total = int(pipe.get("total") or 0)
        pipe.multi()
        pipe.set("total", total + 1)

    in_parallel(lambda: client.transaction(add_one, "total"), 60)
    assert client.get("total") == "60"
    with client.pipeline() as pipe, pytest.raises(WatchError):
        pipe.watch("total")
        client.incr("total")
        pipe.multi()
        pipe.get("total").execute()


def test_a_consumer_group_hands_over_a_dead_workers_entry(client):
    client.xgroup_create("jobs", "workers", mkstream=True)
    entry = client.xadd("jobs", {"task": "mail"})
    client.xreadgroup("workers", "dead", {"jobs": ">"})
    assert client.xautoclaim("jobs", "workers", "alive", 0)[1] == [(entry, {"task": "mail"})]
    assert client.xack("jobs", "workers", entry) == 1
    assert client.xpending("jobs", "workers")["pending"] == 0


def test_the_client_side_cache_serves_reads_until_a_write_or_an_expiry(server):
    writer, cached = server.client(), server.client(protocol=3, cache_config=CacheConfig())
    writer.set("k", "old")
    assert [cached.get("k") for _ in range(20)] == [b"old"] * 20
    assert writer.info("commandstats")["cmdstat_get"]["calls"] == 1

    writer.set("k", "new")
    wait_until(lambda: cached.get("k") == b"new")
    writer.pexpire("k", 100)
    wait_until(lambda: cached.get("k") is None)

    writer.hsetex("h", "f", "v", px=300)
    wait_until(lambda: cached.hget("h", "f") is None)
