"""INFO, CONFIG, CLIENT and COMMAND, as client libraries and monitors read them."""

import time

import pytest
import redis

from tests.e2e.helpers import OK, fill, names
from tests.support.server import wait_until


def test_info_gives_the_identity_that_clients_check(server, client):
    expected = {
        "redis_version": "8.8.0",
        "redis_mode": "standalone",
        "role": "master",
        "loading": 0,
    }
    expected |= {"tcp_port": server.port, "process_id": server.process.pid}
    info = client.info()
    assert {name: info[name] for name in expected} == expected


def test_info_gives_only_the_sections_asked_for(connection):
    def headings(*sections):
        lines = connection.call("INFO", *sections).value.split(b"\r\n")
        return [line for line in lines if line.startswith(b"#")]

    assert headings("KEYSPACE", "server") == [b"# Server", b"# Keyspace"]
    assert headings("no-such-section") == []
    assert {b"# Clients", b"# Memory", b"# Stats"} <= set(headings()) <= set(headings("all"))


def test_keyspace_counts_are_exact(server, client, connection):
    assert client.info("keyspace") == {}
    client.set("plain", 1)
    client.set("short", 1, ex=10_000)
    client.set("long", 1, ex=30_000)
    connection.call("HSETEX", "h", "EX", 500, "FIELDS", 2, "a", 1, "b", 2)
    server.client(db=3).set("elsewhere", 1)
    counts = client.info("keyspace")
    assert counts["db0"].pop("avg_ttl") == pytest.approx(20_000_000, abs=60_000)
    assert counts["db0"] == {"keys": 4, "expires": 2, "subexpiry": 1}
    assert counts["db3"] == {"keys": 1, "expires": 0, "avg_ttl": 0, "subexpiry": 0}

    connection.call("HPERSIST", "h", "FIELDS", 2, "a", "b")
    client.persist("short")
    client.delete("long")
    assert client.info("keyspace")["db0"] == {"keys": 3, "expires": 0, "avg_ttl": 0, "subexpiry": 0}


def test_counters_count_until_resetstat(client, connection):
    client.set("present", 1)
    client.mget("present", "absent", "absent")
    fill(connection, names("key", 7), "PX", 10)
    connection.call("HSETEX", "h", "PX", 10, "FIELDS", 3, "a", 1, "b", 2, "c", 3)
    wait_until(lambda: client.info("stats")["expired_subkeys"] == 3)
    wait_until(lambda: client.info("stats")["expired_keys"] == 7)
    expected = {"keyspace_hits": 1, "keyspace_misses": 2, "total_connections_received": 3}
    stats = client.info("stats")
    assert {name: stats[name] for name in expected} == expected
    assert stats["total_commands_processed"] >= 10

    client.config_resetstat()
    stats = client.info("stats")
    expiry_counters = [
        *("expired_keys", "expired_keys_active", "expired_subkeys", "expired_subkeys_active"),
        *("expired_stale_perc", "expired_time_cap_reached_count", "expire_cycle_cpu_milliseconds"),
    ]
    assert {stats[name] for name in [*expected, *expiry_counters]} == {0}


@pytest.mark.parametrize("remover", [("FLUSHALL",), ("FLUSHDB", "ASYNC"), ("PEXPIRE", "h", 1)])
def test_used_memory_follows_the_data(client, remover):
    def used():
        return client.info("memory")["used_memory"]

    empty = used()
    for batch in range(20):
        client.hset("h", mapping=dict.fromkeys(names(f"{batch}:", 1000), b"x" * 500))
    assert used() > empty + 10**7
    client.execute_command(*remover)
    wait_until(lambda: used() < empty + 2 * 10**6)


def test_config_set_changes_all_or_nothing(client):
    assert client.config_set("notify-keyspace-events", "KEA")
    with pytest.raises(redis.ResponseError, match=r"'active-expire-effort'.*between 1 and 10"):
        client.execute_command(
            "CONFIG SET", "notify-keyspace-events", "", "active-expire-effort", 0
        )
    assert client.config_get("notify-*") == {"notify-keyspace-events": "AKE"}


def test_clients_can_be_listed_and_killed(server, client, connection):
    assert connection.call("CLIENT", "SETNAME", "victim") == OK
    assert connection.call("SELECT", 2) == OK
    [listed] = [each for each in client.client_list() if each["name"] == "victim"]
    assert listed["addr"] == "{}:{}".format(*connection.socket.getsockname())
    assert listed["db"] == "2"
    assert client.client_kill_filter(_id=listed["id"]) == 1
    assert connection.read_until_closed() == []
    assert server.client(client_name="next").client_id() > int(listed["id"])


def test_a_client_that_kills_itself_gets_the_reply(connection):
    own_id = connection.call("CLIENT", "ID").value
    assert connection.call("CLIENT", "KILL", "ID", own_id).value == 0
    assert connection.call("CLIENT", "KILL", "ID", own_id, "SKIPME", "no").value == 1
    assert connection.read_until_closed() == []


def test_redis_py_reads_the_command_table(client):
    table = client.command()
    assert len(table) == client.command_count()
    assert (table["mset"]["arity"], table["mset"]["step_count"]) == (-3, 2)


def test_time_is_the_wall_clock(client):
    before = time.time()
    seconds, microseconds = client.time()
    assert before - 0.001 <= seconds + microseconds / 10**6 <= time.time() + 0.001


def test_command_follows_the_protocol_and_agrees_with_command_info(connection):
    for protocol in ("2", "3", "2"):
        connection.call("HELLO", protocol)
        names = [row[0] for row in connection.call("COMMAND").plain()]
        assert connection.call("COMMAND") == connection.call("COMMAND", "INFO", *names)
