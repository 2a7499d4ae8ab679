"""A directory that Redis or Valkey has logged to opens here as it is."""

import pytest

from tests.differential.comparison import Side
from tests.differential.script import random_steps
from tests.e2e.helpers import OK
from tests.e2e.test_snapshots import refusal
from tests.support.dataset import dataset
from tests.support.server import wait_until

LOGGING = ["--bind", "127.0.0.1", "--appendonly", "yes", "--aof-timestamp-enabled", "yes"]


@pytest.mark.parametrize("preamble", ["yes", "no"])
def test_a_log_of_random_commands_is_read_as_redis_reads_it(start, redis_binary, seed, preamble):
    flags = [*LOGGING, "--aof-use-rdb-preamble", preamble]
    redis = start(*flags, program=redis_binary)
    side, client = Side(redis), redis.client()
    side.reset(protocol=2)
    for number, request in enumerate(random_steps(seed, 800, (*"hxszlrb", "exp", "inc"))):
        side.send(request)
        side.outcome(request, lambda *_: None)
        if number == 400:
            client.bgrewriteaof()
            wait_until(lambda: not client.info()["aof_rewrite_in_progress"])
    redis.crash()

    ours = start(folder=redis.folder)
    found = dataset(ours.connect())
    ours.crash()
    assert found and found == dataset(
        start(*flags, program=redis_binary, folder=redis.folder).connect()
    )


@pytest.mark.parametrize("peer", ["redis", "valkey"])
@pytest.mark.parametrize("appendonly", ["yes", "no"])
def test_the_log_wins_once_and_a_return_to_the_peer_is_noticed(
    start, binary, redis_binary, peer, appendonly
):
    program = redis_binary.parents[2] / f"{peer}/bin/{peer}-server"
    there = start(*LOGGING, "--appendfilename", "my log", program=program)
    for request in ("INCR n", "SAVE", "INCR n", "HSETEX h EX 999 FIELDS 1 f v"):
        there.connect().call(*request.split())
    there.crash()
    for count in (3, 4):
        here = start("--appendonly", appendonly, folder=there.folder)
        assert here.client().incr("n") == count
        assert here.connect().call("HTTL", "h", "FIELDS", 1, "f").plain()[0] > 0
        assert here.connect().call("SAVE") == OK
        here.crash()

    there = start(*LOGGING, "--appendfilename", "my log", program=program, folder=there.folder)
    there.client().incr("n")
    there.crash()
    assert "appendonlydir/my log" in refusal(binary, there.folder)
