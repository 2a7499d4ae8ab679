"""Routes across a restart and a failover, and the manual of INFO expiry."""

import random
import re
import resource
import time
from pathlib import Path

import pytest

from tests.e2e.helpers import OK, pipeline, server_ms
from tests.support.replication import catch_up, follow, info
from tests.support.server import wait_until


def test_what_fell_due_while_down_arrives_once_and_in_order(start):
    jobs = 30_000  # so many that loading takes several turns
    server = start("--enable-debug-command", "local")
    connection = server.connect()
    assert connection.call("DEBUG", "SET-ACTIVE-EXPIRE", 0) == OK
    assert connection.call("EXPIRY", "ROUTE", "job:*", "due") == OK
    assert connection.call("XGROUP", "CREATE", "due", "workers", 0, "MKSTREAM") == OK
    assert connection.call("SET", "job:first", "v", "PXAT", 1) == OK
    pipeline(connection, (("SET", f"job:{n}", n, "PX", 1 + n * 7 % 100) for n in range(jobs)))
    last_deadline = server_ms(connection) + 100
    wait_until(lambda: server_ms(connection) > last_deadline)
    assert connection.call("SAVE") == OK
    server.crash()

    client = start(folder=server.folder).client(decode_responses=True)
    client.set("job:14", "new")
    wait_until(lambda: client.info("expiry")["expiry_backlog"] == 0)
    [[_, entries]] = client.xreadgroup("workers", "me", {"due": ">"})
    assert len({entry["key"] for _, entry in entries}) == len(entries) == jobs + 1
    deadlines = [int(entry["deadline"]) for _, entry in entries]
    assert deadlines == sorted(deadlines)
    assert client.info("expiry")["expiry_lag_max_us"] == 0


def test_a_pause_only_delays_an_entry(client):
    client.execute_command("EXPIRY", "ROUTE", "job:*", "due")
    client.pipeline().set("job:1", "v", px=1).client_pause(60_000, all=False).execute()
    wait_until(lambda: client.get("job:1") is None)
    assert client.xlen("due") == 0
    client.client_unpause()
    wait_until(lambda: client.xlen("due") == 1)


def test_the_manual_lists_exactly_the_fields_of_info_expiry(client):
    manual = (Path(__file__).parents[2] / "docs/monitoring.md").read_text()
    assert set(re.findall(r"`(expiry_\w+)`", manual)) == client.info("expiry").keys()


def test_no_kill_loses_or_repeats_an_entry(start):
    dice, folder, made = random.Random(1), None, 0
    for _ in range(8):
        server = start("--auto-aof-rewrite-min-size", 20_000, folder=folder)
        connection = server.connect()
        if not folder:
            assert connection.call("EXPIRY", "ROUTE", "job:*", "due") == OK
        folder = server.folder
        requests = (
            ("SET", f"job:{n}", n, "PX", dice.randint(1, 60))
            if n % 2
            else ("HSETEX", "job:many", "PX", dice.randint(1, 60), "FIELDS", 1, n, n)
            for n in range(made, made + 1000)
        )
        made += len(pipeline(connection, requests))
        time.sleep(dice.uniform(0, 0.03))
        server.crash()

    client = start(folder=folder).client()
    wait_until(lambda: client.info("expiry")["expiry_tracked_keys"] == 0)
    assert sorted(int(entry[b"value"]) for _, entry in client.xrange("due")) == list(range(made))


def test_an_entry_made_while_the_disk_is_full_is_kept(start):
    server = start("--enable-debug-command", "local")
    connection, client = server.connect(), server.client()
    assert connection.call("DEBUG", "SET-ACTIVE-EXPIRE", 0) == OK
    assert connection.call("EXPIRY", "ROUTE", "job:*", "due") == OK
    assert connection.call("SET", "job:1", "v", "PX", 1) == OK
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
    assert connection.call("DEBUG", "SET-ACTIVE-EXPIRE", 1) == OK
    wait_until(lambda: client.info("persistence")["aof_last_write_status"] == "err")
    assert connection.call("XREADGROUP", "GROUP", "g", "w", "STREAMS", "due", ">").value.startswith(
        b"MISCONF"
    )
    [entry] = client.xrange("due")

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
    wait_until(lambda: client.info("persistence")["aof_last_write_status"] == "ok")
    server.crash()
    assert start(folder=server.folder).client().xrange("due") == [entry]


@pytest.mark.parametrize("way", ["stream", "snapshot"])
def test_a_replica_gets_routes_and_entries_and_fires_only_once_promoted(start, way):
    primary, replica = start("--enable-debug-command", "local"), start()
    old, new = primary.connect(), replica.connect()
    if way == "stream":
        follow(replica, primary)
    assert old.call("DEBUG", "SET-ACTIVE-EXPIRE", 0) == OK
    assert old.call("EXPIRY", "ROUTE", "job:*", "due", "MAXLEN", 9) == OK
    jobs = [("SET", "job:done", "a", "PXAT", 1), ("SET", "job:key", "b", "PX", 1)]
    pipeline(old, [*jobs, ("ZADDEX", "job:member", "PX", 2, "MEMBERS", 1, 7, "m")])
    if way == "snapshot":
        follow(replica, primary)
    catch_up(primary, replica)
    assert new.call("EXPIRY", "ROUTES").plain() == [[b"job:*", b"due", 9]]
    wait_until(lambda: new.call("EXISTS", "job:key", "job:member").value == 0)
    [delivered] = primary.client().xrange("due")
    assert replica.client().xrange("due") == [delivered]
    assert info(replica, "expiry")["expiry_routed_entries"] == 0

    assert new.call("REPLICAOF", "NO", "ONE") == OK
    wait_until(lambda: info(replica, "expiry")["expiry_tracked_keys"] == 0)
    entries = replica.client().xrange("due")
    assert entries[0] == delivered
    assert [entry[b"value"] for _, entry in entries] == [b"a", b"b", b"7"]

    catch_up(replica, follow(primary, replica))
    assert primary.client().xrange("due") == entries
    replica.crash()
    assert start(folder=replica.folder).client().xrange("due") == entries
