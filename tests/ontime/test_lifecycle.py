"""Loading, unloading, restarts and replication."""

import pytest

from tests.ontime.support import now_ms, on, sleep_past
from tests.support.server import wait_until


def test_it_loads_into_a_filled_server_and_unloads_again(launch, module):
    node = launch(with_module=False)
    for _ in range(2):
        node.call("FLUSHALL")
        node.fill(20_000)
        node.run("SELECT 7", "SET plain v", "SET dead v PX 1", "SET soon v PX 200")
        node.run(["MODULE", "LOAD", module], "SWAPDB 0 7", "SWAPDB 7 3", "SELECT 0")
        node.await_sizes({0: 1, 3: 20_000})
        node.await_figure("tracked_keys", 20_000)
        with_module = int(node.info("memory")["used_memory"])
        index_bytes = node.figure("index_bytes")
        node.run("SET unnoticed v PX 10", "MODULE UNLOAD ontime", "COPY plain copy DB 1")
        assert int(node.info("memory")["used_memory"]) < with_module - 0.8 * index_bytes
        sleep_past(now_ms() + 10)
        assert node.sizes() == {0: 2, 1: 1, 3: 20_000}


def test_it_unloads_in_the_middle_of_its_work(launch, module):
    node = launch(with_module=False)
    node.fill(50_000, "PX 1")
    node.fill(50_000, prefix="long")
    node.call(["MODULE", "LOAD", module])
    node.run("SET key v EX 100", "FLUSHALL ASYNC", "MODULE UNLOAD ontime")
    assert node.call("PING") == b"PONG"


def test_a_refused_load_says_why_and_harms_nothing(launch, module):
    node = launch(with_module=False)
    load = ["MODULE", "LOAD", module]
    replies = node.pipeline([[*load, "fast"], load, load, "SET key v PX 10"])
    assert [reply.kind for reply in replies] == ["-", "+", "-", "+"]
    node.await_sizes({})
    log = node.server.log.read_text()
    assert "ontime takes no arguments" in log
    assert "ontime is already loaded" in log


@pytest.mark.parametrize("medium", ["snapshot", "log", "rewritten log"])
def test_deadlines_survive_a_restart(launch, medium):
    flags = () if medium == "snapshot" else ("--appendonly", "yes", "--appendfsync", "always")
    old = launch(*flags)
    old.fill(2000)
    old.run("SET gone1 v PX 1", "SET gone2 v PX 1", "COPY key1 copy DB 2", "MOVE key2 2")
    old.await_sizes({0: 1999, 2: 2})
    if medium == "rewritten log":
        old.call("BGREWRITEAOF")
        wait_until(lambda: old.info("persistence")["aof_rewrite_in_progress"] == "0")
    old.run("SET plain v", "SELECT 4", "SET soon v PX 400")
    if medium == "snapshot":
        old.call("SAVE")
    old.server.crash()
    new = launch(*flags, folder=old.server.folder)
    new.await_sizes({0: 2000, 2: 2})
    new.await_figure("tracked_keys", 2001)


def test_a_reload_is_followed_and_leaves_the_client_where_it_was(node):
    node.run("SELECT 5", "SET there v PX 300", "SELECT 1", "SET here v EX 1000", "DEBUG RELOAD")
    assert node.call("EXISTS here") == 1
    node.await_sizes({1: 1})
    assert node.figure("tracked_keys") == 1


def test_the_log_and_replicas_get_the_hosts_own_removals(launch):
    primary, replica = launch("--appendonly", "yes"), launch(with_module=False)
    replica.follow(primary)
    primary.run("SET past v PXAT 1", "SET a v PX 10", "SELECT 1", "SET b v PX 10", "SET end v")
    primary.await_sizes({1: 1})
    replica.await_sizes({1: 1})
    (log,) = primary.server.folder.glob("appendonlydir/*.incr.aof")
    wait_until(lambda: log.read_bytes().endswith((b"\r\nb\r\n", b"EXEC\r\n")))


@pytest.mark.parametrize("load", ["disabled", "swapdb"])
def test_a_replica_waits_after_a_full_sync_and_takes_over_when_promoted(launch, load):
    primary, replica = launch(with_module=False), launch("--repl-diskless-load", load)
    replica.fill(100, "EX 1000", prefix="own")
    primary.fill(3000)
    primary.run("SELECT 3", "SET synced v PX 1")
    replica.follow(primary)
    primary.run("SET streamed v PX 1", "SET persisted v PXAT 4000000000000", "PERSIST persisted")
    replica.await_figure("backlog", 2)
    assert "Skipping diskless-load" not in replica.server.log.read_text()
    replica.await_figure("tracked_keys", 3002)
    replica.await_sizes({0: 3000, 3: 3})
    replica.call("REPLICAOF NO ONE")
    replica.await_sizes({0: 3000, 3: 1})
    assert replica.figure("next_deadline_ms") > now_ms() + 2_000_000


@on("redis8", "valkey")
def test_it_works_beside_io_threads(launch):
    node = launch("--io-threads", 2, "--hz", 1)
    listener = node.listen()
    node.run(*(f"SET key{i} v PX {1 + i % 50}" for i in range(2000)))
    assert len(set(listener.await_keys(2000))) == 2000
