"""maxmemory in the real program, with its real allocator."""

import signal

import pytest
import redis

from tests.e2e.helpers import subscribe
from tests.support.replication import catch_up, follow
from tests.support.server import wait_until

VALUE = b"v" * 1000


def fill(client, prefix, count, **options):
    for first in range(0, count, 100):
        pipeline = client.pipeline(transaction=False)
        for number in range(first, first + 100):
            pipeline.set(f"{prefix}{number}", VALUE, **options)
        pipeline.execute()


def test_a_cache_stays_just_under_its_cap_and_announces_each_eviction(start):
    server = start("--maxmemory-policy", "allkeys-lru", "--notify-keyspace-events", "Ee")
    client, listener = server.client(), server.connect()
    listener.call("SUBSCRIBE", "__keyevent@0__:evicted")
    cap = client.info()["used_memory"] + 3_000_000
    client.config_set("maxmemory", cap)
    fill(client, "k", 6000)
    info = client.info()
    assert cap - 500_000 < info["used_memory"] - info["mem_not_counted_for_evict"] < cap + 100_000
    assert info["evicted_keys"] + info["db0"]["keys"] == 6000
    announced = {listener.read().plain()[2] for _ in range(info["evicted_keys"])}
    assert len(announced) == info["evicted_keys"]
    assert client.exists(*announced) == 0
    assert client.exists(*[f"k{number}" for number in range(5500, 6000)]) == 500


def test_a_volatile_policy_says_when_no_key_has_a_ttl(start):
    server = start("--maxmemory-policy", "volatile-lfu")
    client = server.client()
    fill(client, "plain", 100)
    fill(client, "timed", 3000, ex=1000)
    client.config_set("maxmemory", 1)
    wait_until(lambda: client.dbsize() == 100)
    for _ in range(2):
        with pytest.raises(redis.ResponseError, match="No key with a TTL is left for volatile-lfu"):
            client.set("k", "v")
    assert server.log.read_text().count("no key with a TTL to evict") == 1
    client.config_set("maxmemory", 0)
    assert client.set("k", "v")


def test_what_was_evicted_stays_gone_after_a_crash(start):
    server = start("--appendonly", "yes", "--maxmemory-policy", "allkeys-random")
    client = server.client()
    client.config_set("maxmemory", client.info()["used_memory"] + 1_000_000)
    fill(client, "k", 3000)
    client.config_set("maxmemory", 0)
    survivors = set(client.keys())
    assert 0 < len(survivors) < 1500
    server.crash()
    restarted = start("--appendonly", "yes", folder=server.folder).client()
    assert set(restarted.keys()) == survivors


@pytest.mark.parametrize("kind", ["string", "hash"])
def test_a_huge_value_that_waits_to_be_freed_costs_no_key(start, kind):
    client = start("--maxmemory-policy", "allkeys-random").client()
    fill(client, "old", 1000)
    if kind == "string":
        client.set("huge", VALUE * 20_000)
    else:
        client.hset("huge", mapping=dict.fromkeys(range(20_000), VALUE))
    cap = client.info()["used_memory"] - 10_000_000
    client.pipeline().unlink("huge").config_set("maxmemory", cap).execute()
    fill(client, "new", 3000)
    assert client.dbsize() == 4000


@pytest.mark.parametrize(("size", "times"), [(100, 300), (17_000, 1)])
def test_what_a_stalled_replica_has_yet_to_read_costs_no_key(start, size, times):
    primary = start("--maxmemory-policy", "allkeys-random")
    replica, client = follow(start(), primary), primary.client()
    fill(client, "k", 1000)
    replica.process.send_signal(signal.SIGSTOP)
    try:
        for _ in range(times):
            client.set("large", VALUE * size)
        client.delete("large")
        client.config_set("maxmemory", "3mb")
        assert client.info()["mem_not_counted_for_evict"] > 15_000_000
    finally:
        replica.process.send_signal(signal.SIGCONT)
    catch_up(primary, replica)
    assert client.dbsize() == 1000


@pytest.mark.parametrize("policy", ["allkeys-lru", "noeviction"])
def test_a_stalled_subscriber_goes_before_any_key_but_only_for_want_of_room(start, policy):
    server = start("--maxmemory-policy", policy, "--maxmemory", "100mb")
    client = server.client()
    fill(client, "k", 1000)
    subscribe(server, "news")
    heard = [client.publish("news", VALUE * 1000) for _ in range(120)]
    assert all(heard[:50]) and not heard[-1]
    assert client.set("k", "v") and client.dbsize() == 1001
    assert "maxmemory is reached, and its unread messages" in server.log.read_text()
    assert client.info()["mem_not_counted_for_evict"] < 5_000_000


def test_a_replica_follows_evictions_and_makes_its_own_once_promoted(start):
    primary = start("--maxmemory-policy", "allkeys-lru")
    replica = follow(start("--maxmemory-policy", "allkeys-lru", "--maxmemory", "2mb"), primary)
    client, follower = primary.client(), replica.client()
    client.config_set("maxmemory", client.info()["used_memory"] + 4_000_000)
    fill(client, "k", 6000)
    client.config_set("maxmemory", 0)
    catch_up(primary, replica)
    assert 3000 < follower.dbsize() < 4000 and set(follower.keys()) == set(client.keys())
    assert follower.info()["evicted_keys"] == 0
    follower.replicaof("NO", "ONE")
    wait_until(lambda: follower.dbsize() < 2000)
    assert follower.set("k", "v") and follower.exists("k5999")
