"""Blocking commands over real sockets. tests/server/test_blocking.c has the finer points."""

import socket
import struct
import time

import pytest

from tests.e2e.helpers import names, pipeline, server_ms
from tests.support.resp import TIMEOUT_SECONDS, Reply, encode


def await_blocked(client, count):
    give_up = time.monotonic() + TIMEOUT_SECONDS
    while client.info("clients")["blocked_clients"] != count:
        assert time.monotonic() < give_up
        time.sleep(0.001)


def waiting(server, client, *words):
    count = client.info("clients")["blocked_clients"]
    waiter = server.connect()
    waiter.write(encode(*words))
    await_blocked(client, count + 1)
    return waiter


def test_waiters_are_served_in_order(server, client):
    jobs = names("job", 100)
    waiters = [waiting(server, client, "BLPOP", "queue", 0) for _ in jobs]
    assert client.rpush("queue", *jobs) == len(jobs)
    assert [waiter.read().plain()[1] for waiter in waiters] == jobs


def test_an_idle_server_times_a_client_out_and_not_early(connection):
    start = server_ms(connection)
    assert connection.call("BLPOP", "queue", 0.05) == Reply("*", None)
    assert server_ms(connection) - start >= 50


@pytest.mark.parametrize("how", ["close", "half-close", "reset"])
def test_a_client_that_hangs_up_takes_no_job(server, client, how):
    waiter = waiting(server, client, "BLPOP", "queue", 0)
    if how == "reset":
        waiter.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    if how == "half-close":
        waiter.socket.shutdown(socket.SHUT_WR)
        assert waiter.read_until_closed() == []
    waiter.close()
    await_blocked(client, 0)
    client.rpush("queue", "job")
    assert client.llen("queue") == 1


def test_a_long_pipeline_waits_behind_a_blocked_command(server, client):
    waiter = waiting(server, client, "BLMOVE", "queue", "busy", "LEFT", "LEFT", 0)
    waiter.write(encode("INCR", "counter") * 50_000)
    assert client.get("counter") is None
    job = b"j" * 5_000_000
    client.rpush("queue", job)
    assert waiter.read().plain() == job
    assert [waiter.read().plain() for _ in range(50_000)] == list(range(1, 50_001))


def test_a_dead_consumers_entry_reaches_one_that_waits(server, connection):
    read = ["XREADGROUP", "GROUP", "g"]
    setup = [("XGROUP", "CREATE", "s", "g", 0, "MKSTREAM"), ("XADD", "s", 1, "f", "v")]
    pipeline(connection, [*setup, (*read, "dead", "STREAMS", "s", ">")])
    reply = server.connect().call(*read, "heir", "BLOCK", 0, "CLAIM", 50, "STREAMS", "s", ">")
    [[_, [[entry_id, fields, idle, deliveries]]]] = reply.plain()
    assert (entry_id, fields, deliveries) == (b"1-0", [b"f", b"v"], 1)
    assert idle >= 50


def test_the_server_stops_cleanly_while_clients_wait(server, client):
    waiter = waiting(server, client, "XREAD", "BLOCK", 0, "STREAMS", "s", "$")
    server.connect().write(encode("SHUTDOWN"))
    assert waiter.read_until_closed() == []
    server.expect_clean_exit()
