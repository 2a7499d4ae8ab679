"""One host: each way in which a key gains, changes or loses its deadline."""

import pytest

from tests.ontime.support import HOUR_MS, now_ms, on, sleep_past
from tests.support.server import wait_until

EMPTY_INDEX_BYTES = 100_000  # a bound: the queue of changes and a few empty tables


def test_without_the_module_nothing_expires_in_these_tests(launch):
    bare = launch(with_module=False)
    bare.call("SET key value PX 1")
    sleep_past(now_ms() + 250)
    assert bare.sizes() == {0: 1}


def test_keys_expire_in_order_and_never_early(node):
    listener = node.listen()
    node.fill(20_000)
    first = now_ms() + 200
    deadlines = {f"probe{i}": first + 2 * i for i in range(100)}
    node.atomically(*(f"SET {key} v PXAT {at}" for key, at in reversed(deadlines.items())))
    assert listener.await_keys(100) == [(0, key) for key in deadlines]
    assert all(arrived > deadlines[key] for _, key, arrived in listener.events)


def test_the_module_wakes_an_idle_host(launch):
    """Left to the host's own turns, one a second, the events would come in a bunch or two."""
    node = launch("--hz", 1, "--dynamic-hz", "no")
    listener = node.listen()
    node.run(*(f"SET probe{i} v PX {25 * i}" for i in range(1, 21)))
    listener.await_keys(20)
    assert len({arrived // 25 for _, _, arrived in listener.events}) > 4


def test_every_way_to_set_a_deadline_is_followed(node):
    payload = node.run("SET model v", "DUMP model", "DEL model")[1]
    listener = node.listen()
    odd_names = ["", "a\0b", "n" * 254, "n" * 255, "n" * 70_000]
    node.run("SET ex v EX 1", "set px v px 30", "SETEX setex 1 v", "PSETEX psetex 30 v")
    node.call(["EVAL", "redis.call('SET', 'scripted', 'v', 'PX', 30)", 0])
    node.run(*(["SET", name, "v", "PX", 30] for name in odd_names))
    node.atomically(
        *("SET getex v", "GETEX getex PX 30", "RPUSH list v", "PEXPIRE list 30"),
        *("SET shortened v EX 1000", "PEXPIRE shortened 30"),
        *("SET kept 1 PX 30", "SET kept 2 KEEPTTL", "INCR kept"),
        *("SET old v PX 30", "SET renamed v EX 1000", "RENAME old renamed"),
        *("SET moved v PX 30", "MOVE moved 3"),
        *("SET source v PX 30", "COPY source copy", "COPY source copy DB 5"),
        ["RESTORE", "restored", 30, payload],
    )
    here = "ex px setex psetex scripted getex list shortened kept renamed source copy restored"
    expected = [(3, "moved"), (5, "copy"), *((0, key) for key in here.split() + odd_names)]
    assert sorted(listener.await_keys(len(expected))) == sorted(expected)
    assert (node.sizes(), node.figure("tracked_keys")) == ({}, 0)


def test_a_key_that_lost_or_extended_its_deadline_lives(node):
    listener = node.listen()
    doomed = ["persisted", "set", "mset", "stored", "renamed", "extended", "recreated"]
    node.atomically(
        *(f"SET {key} v PX 30" for key in doomed),
        *("PERSIST persisted", "SET set v", "MSET mset v", "SADD s m", "SUNIONSTORE stored s"),
        *("RENAME s renamed", "EXPIRE extended 1000", "DEL recreated", "RPUSH recreated v"),
        "SET last v PX 60",
    )
    assert listener.await_keys(1) == [(0, "last")]
    assert (node.sizes(), node.figure("tracked_keys")) == ({0: len(doomed)}, 1)


def test_a_set_that_wrote_nothing_misleads_nobody(node):
    node.call("SET key v")
    node.pipeline(["SET key v EX 1000 NX", "SET key v EX 0", "SET key v EX x", "PEXPIRE key 10"])
    node.await_sizes({})


def test_the_farthest_deadline_is_no_trouble(node):
    node.run(f"SET far v PXAT {2**63 - 1}", "SET near v PX 1")
    node.await_sizes({0: 1})
    assert (node.figure("tracked_keys"), node.figure("backlog")) == (1, 0)


@pytest.mark.parametrize(
    "command",
    ["'DEL', k", "'PERSIST', k", "'SET', k, 1", "'PEXPIRE', k, 1", "'FLUSHDB'", "'FLUSHALL'"],
)
def test_memory_follows_the_keys_that_have_a_ttl(node, command):
    count = 30_000
    node.fill(count)
    assert node.figure("tracked_keys") == count
    assert 30 * count < node.figure("index_bytes") < 60 * count
    each = f"for i = 1, {count} do local k = 'key' .. i; redis.call({command}) end"
    node.call(["EVAL", f"redis.call({command})" if "FLUSH" in command else each, 0])
    wait_until(lambda: node.figure("index_bytes") < EMPTY_INDEX_BYTES)
    node.await_figure("next_deadline_ms", 0)
    assert node.figure("tracked_keys") == 0


@pytest.mark.parametrize(("rounds", "keys"), [(20, 5000), (20_000, 1)])
def test_writers_cannot_outrun_the_freeing_of_what_they_flush(node, rounds, keys):
    """It all happens in one turn of the loop, which leaves no time for background work."""
    fill = f"for i = 1, {keys} do redis.call('SET', i, i, 'EX', 1000) end"
    script = f"for _ = 1, {rounds} do {fill} redis.call('FLUSHDB') end"
    _, info = node.atomically(["EVAL", script, 0], "INFO ontime")
    assert int(info.split(b"index_bytes:")[1]) < 120 * keys + EMPTY_INDEX_BYTES


def test_one_overwritten_key_among_many_is_forgotten(node):
    node.fill(10_000)
    node.call("SET key1 v EX 1000")
    soonest = node.figure("next_deadline_ms")
    node.call("SET key1 v")
    assert node.figure("tracked_keys") == 9_999
    wait_until(lambda: node.figure("next_deadline_ms") > soonest)


def test_keys_without_a_ttl_cost_nothing(node):
    node.fill(30_000, options="")
    assert node.figure("index_bytes") < 1000


def test_evicted_keys_are_forgotten(node):
    node.fill(30_000)
    full = node.figure("index_bytes")
    limit = int(node.info("memory")["used_memory"]) - 2_500_000
    node.call(f"CONFIG SET maxmemory-policy allkeys-random maxmemory {limit}")
    wait_until(lambda: node.figure("index_bytes") < full * 0.7)
    node.call("CONFIG SET maxmemory 0")
    assert node.figure("tracked_keys") == node.sizes().get(0, 0)


def test_deadlines_follow_swapdb_and_survive_a_flush_of_another_database(node):
    listener = node.listen()
    node.run("SET early v PX 400", "SELECT 2", "SET flushed v EX 1000")
    node.atomically(
        *("SET gone v EX 1000", "FLUSHDB ASYNC", "SET late v PX 500"),
        *("SWAPDB 0 1", "SWAPDB 2 9", "SWAPDB 1 1", "SWAPDB 1 2"),
    )
    assert listener.await_keys(2) == [(2, "early"), (9, "late")]
    assert node.figure("next_deadline_ms") == 0


def test_a_pause_holds_expiry_back_and_loses_nothing(node):
    node.atomically(*(f"SET key{i} v PX 20" for i in range(50)), "CLIENT PAUSE 100000 WRITE")
    node.await_figure("backlog", 50)
    sleep_past(now_ms())
    assert node.sizes() == {0: 50}
    node.call("CLIENT UNPAUSE")
    node.await_sizes({})
    assert node.figure("lag_p50_us") > 20_000


def test_clients_are_served_during_a_mass_expiry(node):
    count = 100_000
    script = f"for i = 1, {count} do redis.call('SET', i, i, 'PX', 100) end"
    node.atomically(["EVAL", script, 0], "CLIENT PAUSE 100000 WRITE")
    node.await_figure("backlog", count)
    node.call("CLIENT UNPAUSE")
    seen = {count}
    while min(seen):
        seen.add(node.call("DBSIZE"))
    assert len(seen) > 3
    assert node.info("stats")["expired_keys"] == str(count)


def test_info_has_the_names_that_our_server_has(node):
    names = "tracked_keys backlog lag_p50_us lag_p99_us lag_max_us next_deadline_ms index_bytes"
    fields = ["ontime_version", *(f"expiry_{name}" for name in names.split())]
    assert list(node.info("ontime")) == fields
    assert set(fields) <= set(node.info("everything"))
    assert node.figure("lag_max_us") == node.figure("next_deadline_ms") == 0
    deadline = now_ms() + HOUR_MS
    node.run(f"SET long v PXAT {deadline}", "SET short v PX 10")
    node.await_sizes({0: 1})
    assert node.figure("next_deadline_ms") == deadline
    assert 1000 <= node.figure("lag_p50_us") == node.figure("lag_max_us")


@pytest.mark.parametrize("in_slow_script", [False, True])
def test_a_relative_ttl_is_tracked_to_the_millisecond(node, host, in_slow_script):
    slow = "for _ = 1, 20000 do redis.call('PING') end redis.call('SET', 'key', 'v', 'EX', 1000)"
    node.call(["EVAL", slow, 0] if in_slow_script else "SET key v EX 1000")
    deadline = node.call("PEXPIRETIME key")
    tracked = node.figure("next_deadline_ms")
    # Redis 7.0 reads its clock after the module does.
    assert deadline - 1000 < tracked <= deadline if host == "redis7" else tracked == deadline


@on("redis8", "valkey")
def test_looking_at_keys_leaves_no_trace(node):
    node.run("SET key v", "PEXPIRE key 10")
    node.await_sizes({})
    stats = node.info("stats")
    assert (stats["keyspace_hits"], stats["keyspace_misses"]) == ("0", "0")


@on("valkey")
def test_import_mode_holds_expiry_back_and_loses_nothing(node):
    node.run("CONFIG SET import-mode yes", "SET key v PX 10")
    sleep_past(now_ms() + 50)
    assert node.sizes() == {0: 1}
    node.call("CONFIG SET import-mode no")
    node.await_sizes({})
