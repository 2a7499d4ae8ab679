"""The count of memory, and the heap as it moves data under everything else."""

import random
import socket

from tests.e2e.helpers import fill, names, pipeline
from tests.support.dataset import dataset
from tests.support.replication import catch_up, follow
from tests.support.resp import encode
from tests.support.server import wait_until


def test_a_purge_waits_for_a_save_and_keeps_the_data(client, connection):
    keys = names("k", 5000)
    fill(connection, keys, "EX", 1000)
    client.config_set("activedefrag", "no")
    client.delete(*keys[500:])
    wait_until(lambda: not client.info("memory")["active_defrag_running"])
    passes = client.info("memory")["active_defrag_passes"]
    client.pipeline(transaction=False).bgsave(schedule=False).memory_purge().execute()

    def has_passed():
        info = client.info()
        return info["active_defrag_passes"] > passes and not info["active_defrag_running"] and info

    assert wait_until(has_passed)["rdb_bgsave_in_progress"] == 0
    assert sorted(client.keys()) == sorted(keys[:500])
    assert set(client.mget(keys[:500])) == {b"v"}


def test_calls_to_a_primary_that_is_down_leave_the_count_true(server, client, connection):
    def call_in_vain(times):
        for _ in range(times):
            failures = server.log.read_text().count("Cannot sync")
            connection.call("REPLICAOF", *closed.getsockname())
            wait_until(lambda n=failures: server.log.read_text().count("Cannot sync") > n)
            connection.call("REPLICAOF", "NO", "ONE")
        return client.info("memory")["used_memory"]

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        call_in_vain(2)
        assert abs(call_in_vain(2) - call_in_vain(60)) < 1000


def churn(chance, round_number):
    """Data of every kind, nine tenths of which is about to expire."""
    for number in range(6000):
        name = f"{round_number}:{number}"
        text = name.ljust(int(2 ** chance.uniform(3, 10)), ".")
        ttl = chance.randrange(1, 60) if number % 10 else 3_600_000
        group = chance.choice([0, chance.randrange(400)])
        yield chance.choice(
            [
                ("SET", f"string:{name}", text, "PX", ttl),
                ("SET", f"job:{name}", text, "PX", ttl),
                ("HSETEX", f"hash:{group}", "PX", ttl, "FIELDS", 1, name, text),
                ("EVAL", TIMED_MEMBERS, 2, f"set:{group}", f"zset:{group}", text, number, ttl),
                ("RPUSH", f"list:{group}", text) if number % 3 else ("LPOP", f"list:{group}"),
            ]
        )


TIMED_MEMBERS = """redis.call('SADD', KEYS[1], ARGV[1])
    redis.call('SPEXPIRE', KEYS[1], ARGV[3], 'MEMBERS', 1, ARGV[1])
    redis.call('ZADD', KEYS[2], ARGV[2], ARGV[1])
    redis.call('ZPEXPIRE', KEYS[2], ARGV[3], 'MEMBERS', 1, ARGV[1])"""


def test_moving_data_changes_nothing_that_anyone_sees(start):
    """The replica and the restarted server get the same data by other ways, and lay it out anew."""
    primary, replica = start(), start("--activedefrag", "no")
    connection, client, chance = primary.connect(), primary.client(), random.Random(1)
    pipeline(connection, [("EXPIRY", "ROUTE", "job:*", "due", "MAXLEN", 500)])
    pipeline(connection, [("XGROUP", "CREATE", "due", "workers", 0, "MKSTREAM")])
    for number in range(3):
        lent = chance.randbytes(32 * 1024)
        reader, waiter = primary.connect(), primary.connect()
        connection.call("SET", "lent", lent)
        reader.write(encode("MGET", *["lent"] * 300))
        waiter.write(encode("BLPOP", "gate", 0))
        if number == 1:
            follow(replica, primary)
        requests = list(churn(chance, number))
        requests.insert(3000, ("BGREWRITEAOF",))
        requests.append(("XREADGROUP", "GROUP", "workers", number, "STREAMS", "due", ">"))
        passes = client.info("memory")["active_defrag_passes"]
        for first in range(0, len(requests), 500):
            pipeline(connection, [("MEMORY", "PURGE"), *requests[first : first + 500]])
        wait_until(lambda n=passes: client.info("memory")["active_defrag_passes"] > n)
        connection.call("RPUSH", "gate", number)
        assert waiter.read().plain() == [b"gate", b"%d" % number]
        assert set(reader.read().plain()) == {lent}
    connection.call("SET", "last", 1, "PX", 60)
    wait_until(lambda: not client.exists("last"))
    held = dataset(connection)
    catch_up(primary, replica)
    assert dataset(replica.connect()) == held
    primary.crash()
    assert dataset(start(folder=primary.folder).connect()) == held
