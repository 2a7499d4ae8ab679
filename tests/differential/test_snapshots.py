"""Snapshot files travel between ebuckets-server, Redis and Valkey with nothing changed."""

import re

import pytest

from tests.differential.comparison import Side
from tests.differential.families.dump import FAR
from tests.differential.script import random_steps
from tests.differential.test_dump import VALUES, contents, run
from tests.e2e.helpers import OK
from tests.support.dataset import dataset


def everything(server, count):
    connection = server.connect()
    for db in range(count):
        assert connection.call("SELECT", db) == OK
        yield contents(connection), connection.call("PEXPIRETIME", "k")


@pytest.mark.parametrize("peer", ["redis", "valkey"])
def test_a_file_goes_there_and_back(start, redis_binary, peer):
    values = [v for name, v in VALUES.items() if peer == "redis" or "timed" not in name]
    flags = ["--bind", "127.0.0.1", "--databases", len(values), "--appendonly", "no"]
    origin = start(*flags)
    connection = origin.connect()
    for db, requests in enumerate(values):
        run(connection, [["SELECT", db], *requests, *[["PEXPIREAT", "k", FAR + db]] * (db % 2)])
    expected = list(everything(origin, len(values)))
    assert connection.call("SAVE") == OK

    program = redis_binary.parents[2] / f"{peer}/bin/{peer}-server"
    there = start(*flags, program=program, folder=origin.folder)
    assert list(everything(there, len(values))) == expected
    assert there.connect().call("SAVE") == OK
    assert list(everything(start(*flags, folder=origin.folder), len(values))) == expected


@pytest.mark.parametrize("peer", ["redis", "valkey"])
def test_a_peer_refuses_a_file_with_routes_and_takes_it_without(start, redis_binary, peer):
    program = redis_binary.parents[2] / f"{peer}/bin/{peer}-server"
    origin = start()
    connection = origin.connect()
    run(connection, [["EXPIRY", "ROUTE", "job:*", "due"], ["SET", "job:1", "v"], ["SAVE"]])
    with pytest.raises((AssertionError, ConnectionError)):
        start("--bind", "127.0.0.1", program=program, folder=origin.folder)
    assert re.search("(type:|opcode) 130", origin.log.read_text())

    run(connection, [["EXPIRY", "UNROUTE", "job:*"], ["SAVE"]])
    there = start("--bind", "127.0.0.1", program=program, folder=origin.folder)
    assert there.connect().call("DBSIZE").plain() == 1


@pytest.mark.parametrize("source", ["RELOAD", "LOADAOF"])
@pytest.mark.parametrize("prefix", ["", "x"])
def test_whatever_commands_make_is_loaded_as_it_was(start, seed, prefix, source):
    server = start("--enable-debug-command", "local")
    side, operator = Side(server), server.connect()
    side.reset(protocol=2)
    for number, request in enumerate(random_steps(seed, 1000, (prefix,))):
        side.send(request)
        side.outcome(request, lambda *_: None)
        if number % 50 == 49:
            before = dataset(operator)
            assert operator.call("DEBUG", source) == OK
            assert dataset(operator) == before


@pytest.mark.parametrize("rules", ["", "1 0 300 10", "1", "0 1", "1 -1", "x y", "1 1 2"])
def test_save_rules_are_read_as_redis_reads_them(server, reference, rules):
    def outcome(connection):
        return connection.call("CONFIG", "SET", "save", rules), connection.call(
            "CONFIG", "GET", "save"
        )

    assert outcome(server.connect()) == outcome(reference.connect())


def test_the_replies_are_those_of_redis(server, reference):
    def replies(connection):
        requests = ["SAVE", "BGSAVE x", "BGSAVE SCHEDULE x", "MULTI", "SAVE", "EXEC"]
        requests += ["MULTI", "BGSAVE", "BGREWRITEAOF", "EXEC"]
        return [connection.call(*request.split()) for request in requests]

    assert replies(server.connect()) == replies(reference.connect())
