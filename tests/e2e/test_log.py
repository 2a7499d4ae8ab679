"""The append-only log on a real disk: kills, damage, and a disk that takes no more."""

import random
import re
import resource
import shlex
import stat
import threading
from contextlib import suppress

import pytest

from tests.e2e.helpers import OK, pipeline
from tests.e2e.test_process import run
from tests.e2e.test_snapshots import files, refusal
from tests.support.resp import encode
from tests.support.server import wait_until

FIRST = "ebuckets.1.aof"


def transfer_until_killed(connection, acknowledged):
    request = b"".join(encode(*line.split()) for line in ("MULTI", "INCR a", "INCR b", "EXEC"))
    with suppress(ConnectionError, EOFError):
        while True:
            connection.write(request)
            acknowledged.append([connection.read() for _ in range(4)][-1].plain()[0])


@pytest.mark.parametrize("policy", ["always", "everysec", "no"])
def test_no_kill_loses_an_acknowledged_write_or_splits_a_transaction(start, policy):
    flags = ["--appendfsync", policy, "--auto-aof-rewrite-min-size", 2000]
    dice, folder, acknowledged = random.Random(policy), None, [0]
    for _ in range(12):
        server = start(*flags, folder=folder)
        folder = server.folder
        a, b = (int(count or 0) for count in server.client().mget("a", "b"))
        assert a == b >= max(acknowledged)
        arguments = [(server.connect(), acknowledged) for _ in range(3)]
        writers = [threading.Thread(target=transfer_until_killed, args=a) for a in arguments]
        goal = len(acknowledged) + dice.randrange(1, 200)
        for writer in writers:
            writer.start()
        wait_until(lambda goal=goal: len(acknowledged) >= goal)
        server.crash()
        for writer in writers:
            writer.join()
    assert FIRST not in files(server)


def test_a_torn_tail_is_dropped_with_a_log_line(start):
    server = start()
    for key in "ab":
        server.client().set(key, 1)
    server.crash()
    path = server.folder / FIRST
    path.write_bytes(path.read_bytes()[:-3] + bytes(5000))
    again = start(folder=server.folder)
    assert again.client().keys() == [b"a"]
    assert f"Dropped the torn tail of {FIRST}" in again.log.read_text()


def test_damage_stops_the_start_and_the_command_it_names_repairs_it(start, binary):
    server = start()
    for key in ("first", "second", "third"):
        server.client().set(key, 1)
    server.crash()
    path = server.folder / FIRST
    damaged = path.read_bytes().replace(b"second", b"seconD")
    path.write_bytes(damaged)
    message = refusal(binary, server.folder)
    assert re.search(rf"{FIRST}': it is damaged, at offset \d+", message)
    _, *arguments = shlex.split(message.rpartition("run: ")[2])
    assert run(binary, *arguments).returncode == 0
    assert (server.folder / f"{FIRST}.damaged").read_bytes() == damaged
    assert start(folder=server.folder).client().keys() == [b"first"]


def test_writes_are_refused_while_the_file_cannot_grow(start):
    server = start()
    connection = server.connect()
    _, hard = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100_000, hard))
    replies = pipeline(connection, (("RPUSH", "l", "v" * 1000) for _ in range(200)))
    stored = sum(isinstance(reply, int) for reply in replies)
    assert 0 < stored < 100 and replies[-1].startswith(b"MISCONF")
    assert connection.call("LLEN", "l").plain() == stored
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (hard, hard))
    wait_until(lambda: connection.call("SET", "k", "v") == OK)
    server.crash()
    assert start(folder=server.folder).client().llen("l") == stored


def test_compaction_leaves_two_private_files(start):
    server = start()
    client = server.client()
    pipeline(server.connect(), [("INCR", "n")] * 1000)
    client.bgrewriteaof()
    wait_until(lambda: not client.info()["aof_rewrite_in_progress"])
    assert files(server) == {"ebuckets.2.aof", "ebuckets.2.base.rdb"}
    sizes = [(server.folder / name).stat() for name in files(server)]
    assert {stat.S_IMODE(status.st_mode) for status in sizes} == {0o600}
    assert client.info()["aof_current_size"] == sum(status.st_size for status in sizes) < 1000


def test_two_servers_cannot_share_a_log(start, binary):
    first = start()
    for flags in ([], ["--appendonly", "no", "--save", ""]):
        assert "another server keeps" in refusal(binary, first.folder, *flags)


def test_a_script_that_a_stop_cuts_short_leaves_no_trace(start):
    server = start("--busy-reply-threshold", 10)
    script = "redis.call('set', 'half', 1) redis.log(redis.LOG_WARNING, 'spinning') while 1 do end"
    server.client().set("whole", 1)
    server.connect().write(encode("EVAL", script, 0))
    wait_until(lambda: "spinning" in server.log.read_text())
    server.process.terminate()
    server.expect_clean_exit()
    assert start(folder=server.folder).client().keys() == [b"whole"]


def test_too_few_databases_are_named_as_the_cause(start, binary):
    server = start()
    server.client(db=9).set("k", 1)
    server.crash()
    assert "'databases', which is 4" in refusal(binary, server.folder, "--databases", 4)


def test_a_replayed_flush_saves_nothing(start):
    server = start()
    pipeline(server.connect(), [("SET", "k", 1), ("FLUSHALL",)])
    server.crash()
    assert "Warning" not in start("--save", 3600, 1, folder=server.folder).log.read_text()


def test_an_empty_start_names_the_snapshot_that_no_setting_does(start):
    server = start("--appendonly", "no", "--dbfilename", "other.rdb")
    pipeline(server.connect(), [("SET", "k", 1), ("SAVE",)])
    server.crash()
    assert "though other.rdb is here" in start(folder=server.folder).log.read_text()


BASE, ONE, TWO = "file base seq 1 type b", "file one seq 1 type i", "file two seq 2 type i"


def write_redis_log(folder, manifest):
    (folder / "appendonlydir").mkdir()
    (folder / "appendonlydir/appendonly.aof.manifest").write_bytes(manifest.encode())
    for name in ("base", "one", "two"):
        (folder / "appendonlydir" / name).write_bytes(encode("RPUSH", "l", name))


def test_a_manifest_may_have_been_edited(start, tmp_path):
    write_redis_log(tmp_path, f"# mine\r\n {ONE} \r\n \t\r\n{BASE}\r\n\r\n{TWO} startoffset 7")
    assert start(folder=tmp_path).client().lrange("l", 0, -1) == [b"base", b"one", b"two"]


@pytest.mark.parametrize("line", [BASE, ONE, TWO, "\0" * 20, f"{BASE} type h", f"{TWO} 'x", "file"])
def test_a_manifest_that_would_repeat_or_skip_writes_is_refused(binary, tmp_path, line):
    write_redis_log(tmp_path, f"{BASE}\n{TWO}\n{line}\n")
    assert "manifest': line 3 " in refusal(binary, tmp_path)
