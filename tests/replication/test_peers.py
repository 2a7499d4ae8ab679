"""Replication to and from the real Redis 8.8 and Valkey 9.1."""

import subprocess

import pytest

from tests.differential.comparison import Side
from tests.differential.registry import name_of
from tests.differential.script import random_steps
from tests.differential.test_dump import VALUES, run
from tests.e2e.helpers import fill, names, pipeline
from tests.support.dataset import dataset, stream_as_replicated
from tests.support.replication import await_fault, catch_up, follow, info, syncs
from tests.support.server import wait_until

STEPS, STEPS_A_CHECK = 3000, 100
LIBRARY = "#!lua name=l\nredis.register_function('f', function() end)"


def has_distant_deadline(words):
    """Valkey takes field deadlines past the year 4199, which we and Redis refuse."""
    name = name_of(words)
    in_ms = name.startswith("hp") or {b"px", b"pxat"} & {word.lower() for word in words}
    limit = 2**45 if in_ms else 2**45 // 1000
    return name.startswith("h") and any(w.isdigit() and int(w) > limit for w in words[2:])


def repeats_a_lifetime(words):
    """Valkey takes that and passes it on, and then even its own replicas may refuse it."""
    lifetimes = [
        w for w in map(bytes.lower, words) if w in (b"ex", b"px", b"exat", b"pxat", b"keepttl")
    ]
    return name_of(words) == "hsetex" and len(lifetimes) > 1


def contents(server):
    connection = server.connect()
    found = dataset(connection, stream_as_replicated)
    connection.close()
    return found


def expect_same(primary, *replicas, model=None):
    catch_up(primary, *replicas)
    expected = contents(model or primary)
    for replica in replicas:
        found = contents(replica)
        assert found.keys() == expected.keys()
        for key, value in expected.items():
            assert (key, found[key]) == (key, value)


@pytest.mark.parametrize("prefixes", [("",), ("x", "copy"), ("h",)], ids=["all", "x", "h"])
@pytest.mark.parametrize("make", ["ebuckets", "redis", "valkey"])
def test_replicas_converge_under_random_commands(start_any, make, seed, prefixes):
    primary = start_any(make)
    side = Side(primary)
    side.reset(protocol=2)
    replicas = [start_any("ebuckets"), start_any("valkey" if make == "valkey" else "redis")]
    for replica in replicas:
        follow(replica, primary)
    assert primary.connect().call("WAIT", 2, 0).value == 2
    # A peer's own replicas miss a few of its changes to consumer groups, so they are the measure.
    model = primary if make == "ebuckets" else replicas[1]
    count = STEPS if prefixes == ("",) else STEPS // 3
    for number, request in enumerate(random_steps(seed, count, prefixes), 1):
        if make != "valkey" or not any(
            odd(request.words) for odd in (has_distant_deadline, repeats_a_lifetime)
        ):
            side.send(request)
            side.outcome(request, lambda *_: None)
        if number % STEPS_A_CHECK == 0:
            expect_same(primary, *replicas, model=model)
    # A second one could have hidden a difference.
    assert replicas[0].log.read_text().count("Loaded the snapshot") == 1


@pytest.mark.parametrize("diskless", ["yes", "no"])
@pytest.mark.parametrize("make", ["redis", "valkey"])
def test_every_kind_of_value_comes_over(start_any, make, diskless):
    primary = start_any(make, "--repl-diskless-sync", diskless)
    for name, requests in VALUES.items():
        run(primary.connect(), [*requests, ["RENAME", "k", name]])
    expect_same(primary, follow(start_any("ebuckets"), primary))


@pytest.mark.parametrize("make", ["redis", "valkey"])
def test_a_peers_expiry_and_eviction_come_over(start_any, make):
    primary = start_any(make)
    replica, connection = follow(start_any("ebuckets"), primary), primary.connect()
    requests = [["HSET", "h", "kept", 1], ["HSETEX", "h", "PX", 5, "FIELDS", 1, "f", 1]]
    run(connection, [*requests, ["SET", "k", 1, "PX", 5]])
    wait_until(lambda: pipeline(connection, [("DBSIZE",), ("HLEN", "h")]) == [1, 1])
    expect_same(primary, replica)
    assert info(replica, "expiry")["expiry_backlog"] == 0
    connection.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru", "maxmemory", 1)
    wait_until(lambda: replica.client().dbsize() == 0)


def test_valkeys_own_forms_come_over(start_any):
    primary = start_any("valkey")
    replica = follow(start_any("ebuckets"), primary)
    for request in [
        "SET a 1",
        "SET a 2 IFEQ 1 EX 100",
        "SET a 3 IFEQ 2",
        "DELIFEQ a 3",
        "MSETEX 2 a 1 b 2 NX EX 100",
        "HSETEX h NX FNX EX 100 FIELDS 2 f 1 g 2",
        "HSETEX h XX FXX KEEPTTL FIELDS 1 f 3",
        "HSETEX h XX FIELDS 1 e 3",
        "HEXPIRE h 200 XX GT FIELDS 2 e f",
        "HINCRBYFLOAT h f 0.5",
        "HGETDEL h FIELDS 1 g",
        "HGETEX h PERSIST FIELDS 1 f",
        "UNLINK a",
    ]:
        run(primary.connect(), [request.split()])
        expect_same(primary, replica)


def test_moving_from_redis_and_back_needs_one_snapshot(start_any):
    redis, ours = start_any("redis"), start_any("ebuckets")
    fill(redis.connect(), names("k", 1000), "EX", 1000)
    follow(ours, redis)
    run(redis.connect(), [["SELECT", 4], ["HSETEX", "h", "EX", 1000, "FIELDS", 1, "f", 1]])
    for old, new in [(redis, ours), (ours, redis)]:
        assert old.connect().call("CLIENT", "PAUSE", 60_000, "WRITE").value == b"OK"
        catch_up(old, new)
        new.connect().call("REPLICAOF", "NO", "ONE")
        new.client().incr("moves")
        follow(old, new).connect().call("CLIENT", "UNPAUSE")
        expect_same(new, old)
    assert (syncs(redis), syncs(ours)) == ((1, 1), (0, 1))


@pytest.mark.parametrize("middle", ["redis", "ebuckets"])
def test_a_mixed_chain_keeps_the_selected_database(start_any, middle):
    primary = start_any("ebuckets")
    relay, connection = follow(start_any(middle), primary), primary.connect()
    pipeline(connection, [("SELECT", 9), ("SET", "a", 1), ("WAIT", 1, 0)])
    last = follow(start_any("redis" if middle == "ebuckets" else "ebuckets"), relay)
    connection.call("SET", "b", 2)
    expect_same(primary, relay, last)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["PFADD", "h", 1], "HyperLogLog"),
        (["FUNCTION", "LOAD", LIBRARY], "FUNCTION"),
        (["XADD", "s", "IDMP", "p", "m", "*", "f", "v"], "XADD"),
    ],
)
def test_what_only_redis_has_stops_replication(start_any, words, cause):
    primary = start_any("redis")
    replica = follow(start_any("ebuckets"), primary)
    run(primary.connect(), [words, ["SET", "later", 1]])
    assert cause in await_fault(replica)
    assert replica.client().dbsize() == 0


def test_redis_is_dropped_before_a_member_ttl_and_keeps_its_data(start_any):
    primary = start_any("ebuckets")
    redis, connection = follow(start_any("redis"), primary), primary.connect()
    pipeline(connection, [("SADD", "s", "m"), ("WAIT", 1, 0)])
    connection.call("SEXPIRE", "s", 1000, "MEMBERS", 1, "m")
    wait_until(lambda: "This replica is refused" in redis.log.read_text())
    assert "capability 'ebuckets'" in primary.log.read_text()
    assert (info(redis)["master_link_status"], redis.client().scard("s")) == ("down", 1)


def test_redis_cli_fetches_a_snapshot(start, start_any, redis_binary, tmp_path):
    ours = start_any("ebuckets")
    fill(ours.connect(), names("k", 5000), "EX", 1000)
    cli = [redis_binary.with_name("redis-cli"), "-p", str(ours.port)]
    subprocess.run([*cli, "--rdb", tmp_path / "dump.rdb"], check=True, timeout=20)
    redis = start("--bind", "127.0.0.1", program=redis_binary, folder=tmp_path)
    assert redis.client().dbsize() == 5000
    assert info(ours)["repl_backlog_active"] == 0


def test_replies_are_those_of_redis(start_any):
    requests = ["ROLE", "WAIT 0 0", "WAIT 1 1", "WAIT x 0", "WAIT 1 -1", "WAIT 1 x", "PSYNC ? x"]
    requests += ["REPLCONF", "REPLCONF a", "REPLCONF a b", "REPLCONF listening-port x"]
    requests += ["REPLICAOF no one", "SLAVEOF 127.0.0.1 x", "REPLICAOF 127.0.0.1 65536"]
    requests += ["MULTI", "WAIT 1 0", "EXEC", "MULTI", "SYNC", "EXEC"]
    requests += ["CONFIG SET min-replicas-to-write 1", "SET k v", "GET k"]
    ours, redis = (start_any(make).connect() for make in ("ebuckets", "redis"))
    for request in requests:
        assert ours.call(*request.split()) == redis.call(*request.split()), request
