"""What is refused at maxmemory, and what is known of a key's uses, beside Redis."""

import hashlib
import shutil

import pytest

FULL = ("CONFIG", "SET", "maxmemory", 1)
SET = "return redis.call('set', 'x', 1)"
SCRIPTS = [
    SET,
    "return redis.pcall('set', 'x', 1)",
    "return redis.call('del', 'k')",
    f"redis.call('del', 'absent') {SET}",
    f"redis.call('publish', 'c', 1) {SET}",
    f"redis.pcall('set', 'x', 1) {SET}",
    "#!lua\nreturn 1",
    "#!lua flags=allow-stale\nreturn 1",
    "#!lua flags=no-writes\nreturn redis.call('get', 'k')",
    f"#!lua flags=allow-oom\n{SET}",
    "#!lua flags=unknown\nreturn 1",
]


def expect_alike(server, reference, commands):
    ours, theirs = server.connect(), reference.connect()
    for command in commands:
        assert ours.call(*command) == theirs.call(*command), command


def test_commands_and_transactions(server, reference):
    writes = [("SET", "k", 2), ("RPUSH", "l", 1), ("LPOP", "l"), ("EXPIRE", "k", 99), ("GET", "k")]
    others = [("SUBSCRIBE", "c"), ("PUBLISH", "c", 1), ("SET", "k"), ("EVAL",), ("NOTHING",)]
    commands = [("SET", "k", 1), FULL, *writes, *others]
    for write in writes:
        commands += [("MULTI",), write, ("EXEC",)]
    expect_alike(server, reference, commands)


@pytest.mark.parametrize("queued", [("SET", "k", 1), ("DEL", "k"), ("EVAL", "#!lua\nreturn 1", 0)])
def test_memory_fills_up_before_exec(server, reference, queued):
    def outcome(target):
        connection = target.connect()
        connection.call("MULTI")
        connection.call(*queued)
        target.connect().call(*FULL)
        return connection.call("EXEC"), connection.call("PING")

    assert outcome(server) == outcome(reference)


def test_scripts(server, reference):
    commands = [FULL]
    for script in SCRIPTS:
        sha = hashlib.sha1(script.encode()).hexdigest()
        commands += [("MULTI",), ("SCRIPT", "LOAD", script), ("EVALSHA", sha, 0), ("EXEC",)]
        for run in ("EVAL", script), ("EVAL_RO", script), ("EVALSHA", sha), ("EVALSHA_RO", sha):
            commands += [(*run, 0), ("MULTI",), (*run, 0), ("EXEC",)]
    expect_alike(server, reference, commands)


def test_frequency(server, reference):
    payload = reference.client().pipeline().set("p", 1).dump("p").execute()[1]
    commands = [("CONFIG", "SET", "lfu-log-factor", 0, "lfu-decay-time", 0)]
    commands.append(("CONFIG", "SET", "maxmemory-policy", "volatile-lfu"))
    for use in [
        ("SADD", "k", 1),
        ("SET", "k", 1),
        ("GET", "k"),
        ("EXISTS", "k"),
        ("INCR", "k"),
        ("OBJECT", "IDLETIME", "k"),
        ("RESTORE", "k", 0, payload, "REPLACE", "FREQ", 200),
        ("RESTORE", "k", 0, payload, "REPLACE", "IDLETIME", 200),
    ]:
        commands += [use, ("OBJECT", "FREQ", "k")]
    expect_alike(server, reference, commands)


@pytest.mark.parametrize(("policy", "what"), [("allkeys-lru", "IDLETIME"), ("allkeys-lfu", "FREQ")])
def test_snapshots_carry_uses_both_ways(
    start, binary, redis_binary, tmp_path_factory, policy, what
):
    flags = ("--bind", "127.0.0.1", "--appendonly", "no", "--maxmemory-policy", policy)
    for writer, reader in (binary, redis_binary), (redis_binary, binary):
        source = start(*flags, program=writer)
        client = source.client()
        client.set("p", 1)
        client.execute_command("RESTORE", "k", 0, client.dump("p"), what, 200)
        client.save()
        folder = tmp_path_factory.mktemp("copy")
        shutil.copy(source.folder / "dump.rdb", folder)
        loaded = start(*flags, program=reader, folder=folder).client()
        assert 195 < loaded.object(what, "k") < 250
