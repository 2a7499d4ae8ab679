"""Snapshots on a real disk: restarts, crashes, and directories that must not be used."""

import os
import random
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from tests.e2e.helpers import OK, PONG, pipeline
from tests.e2e.test_process import launcher, run
from tests.support.resp import encode
from tests.support.server import free_port, wait_until

NO_LOG = ["--appendonly", "no"]
RULES = ["--save", 3600, 1]
NOISE = random.Random(1).randbytes(2**20)


@pytest.fixture
def start(start):
    return lambda *flags, **options: start(*NO_LOG, *flags, **options)


def files(server):
    return {path.name for path in server.folder.iterdir()} - {"log"}


def saved_status(client):
    wait_until(lambda: not client.info()["rdb_bgsave_in_progress"])
    return client.info()["rdb_last_bgsave_status"]


def refusal(binary, folder, *flags):
    result = run(binary, "--port", free_port(), "--dir", folder, *flags)
    assert result.returncode == 1
    return result.stderr


def state_and_parent(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        state, parent, *_ = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return state, int(parent)
    return "Z", 0


def frozen_saver(server, client):
    """Stops a BGSAVE's process while it writes. It may be too quick, and then another is tried."""

    def attempt():
        client.set("version", "old")
        client.save()
        client.set("version", "new")
        client.bgsave()
        for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
            if state_and_parent(pid)[1] == server.process.pid:
                wait_until(lambda p=pid: len(files(server)) > 1 or state_and_parent(p)[0] == "Z")
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGSTOP)
                    wait_until(lambda p=pid: state_and_parent(p)[0] in "TZ")
                    if "dump.rdb.saving" in files(server):
                        return pid
                    os.kill(pid, signal.SIGCONT)
        assert saved_status(client) == "ok"
        return None

    client.mset(dict.fromkeys(range(24), NOISE))
    return wait_until(attempt)


@pytest.mark.parametrize(
    ("flags", "ending", "kept"),
    [
        (RULES, None, True),
        (RULES, [], True),
        (RULES, ["NOSAVE"], False),
        ([], None, False),
        ([], ["SAVE"], True),
    ],
)
def test_what_a_clean_stop_keeps(start, flags, ending, kept):
    server = start(*flags)
    connection = server.connect()
    assert connection.call("SET", "k", "v", "PXAT", 2**42) == OK
    if ending is None:
        server.process.terminate()
    else:
        connection.write(encode("SHUTDOWN", *ending))
    server.expect_clean_exit()
    assert files(server) == ({"dump.rdb"} if kept else set())
    successor = start(folder=server.folder).connect()
    assert successor.call("PEXPIRETIME", "k").value == (2**42 if kept else -2)


def test_a_stream_that_expands_too_much_for_restore_still_loads(start):
    connection = start("--enable-debug-command", "local").connect()
    connection.call("XADD", "k", "1-1", *[1] * 200_000)
    payload = connection.call("DUMP", "k").value
    assert b"expands" in connection.call("RESTORE", "copy", 0, payload).value
    assert connection.call("DEBUG", "RELOAD") == OK
    assert connection.call("DUMP", "k").value == payload


def test_a_stream_with_its_counts_at_their_limit_still_loads(start):
    connection = start("--enable-debug-command", "local").connect()
    requests = [
        ["XADD", "k", "1-1", "f", "v"],
        ["XSETID", "k", "1-1", "ENTRIESADDED", 2**63 - 1],
        ["XGROUP", "CREATE", "k", "g", "$", "ENTRIESREAD", 2**63 - 1],
        ["XADD", "k", "2-1", "f", "v"],
        ["XREADGROUP", "GROUP", "g", "c", "STREAMS", "k", ">"],
        ["DEBUG", "RELOAD"],
        ["XLEN", "k"],
    ]
    assert pipeline(connection, requests)[-2:] == [b"OK", 2]


def test_a_rule_saves_an_idle_server_to_a_private_file(start):
    server = start("--save", 900, 5, "--save", "1 1", "--dbfilename", "own.rdb")
    client = server.client()
    assert client.config_get("save") == {"save": "900 5 1 1"}
    client.set("k", "v")
    wait_until(lambda: "Saved own.rdb" in server.log.read_text())
    assert (server.folder / "own.rdb").stat().st_mode & 0o777 == 0o600
    server.crash()
    assert start("--dbfilename", "own.rdb", folder=server.folder).client().get("k") == b"v"


def test_a_crash_in_mid_save_leaves_the_old_file_and_no_process(start):
    server = start(*RULES)
    saver = frozen_saver(server, server.client())
    held = [os.readlink(path) for path in Path(f"/proc/{saver}/fd").iterdir() if int(path.name) > 2]
    assert set(held) <= {str(server.folder.resolve() / "dump.rdb.saving")}
    server.crash()
    wait_until(lambda: state_and_parent(saver)[0] == "Z")
    client = start(*RULES, folder=server.folder).client()
    assert client.mget("version", 23) == [b"old", NOISE]
    assert files(server) == {"dump.rdb"}


def test_a_killed_saver_is_reported_and_stops_writes(start):
    server = start(*RULES)
    client = server.client()
    os.kill(frozen_saver(server, client), signal.SIGKILL)
    assert saved_status(client) == "err"
    assert server.connect().call("SET", "k", "v").value.startswith(b"MISCONF")
    assert files(server) == {"dump.rdb"}
    assert client.save() and client.set("k", "v")


def test_a_stop_in_mid_save_saves_the_latest_data(start):
    server = start(*RULES)
    client = server.client()
    frozen_saver(server, client)
    client.set("version", "latest")
    server.process.terminate()
    server.expect_clean_exit()
    assert start(folder=server.folder).client().get("version") == b"latest"


def test_a_stop_waits_for_a_script_rather_than_saving_half_of_it(start):
    server = start(*RULES, "--busy-reply-threshold", 1)
    script = """redis.call('incr', 'k')
        local start = os.clock() while os.clock() < start + 0.5 do end
        redis.call('incr', 'k')"""
    server.connect().write(encode("EVAL", script, 0))
    other = server.connect()
    wait_until(lambda: other.call("GET", "k").value)
    server.process.terminate()
    server.expect_clean_exit()
    assert start(folder=server.folder).client().get("k") == b"2"


def test_a_failed_write_leaves_the_old_file(start, binary, tmp_path):
    server = start(program=launcher(binary, tmp_path, "ulimit -f 64"))
    connection = server.connect()
    assert connection.call("SAVE") == OK
    before = (server.folder / "dump.rdb").read_bytes()
    assert connection.call("SET", "k", NOISE) == OK
    assert connection.call("SAVE").value == b"ERR Cannot save 'dump.rdb': File too large"
    assert connection.call("BGSAVE").kind == "+"
    assert saved_status(server.client()) == "err"
    assert connection.call("SHUTDOWN", "SAVE").kind == "-"
    assert connection.call("PING") == PONG
    assert files(server) == {"dump.rdb"}
    assert (server.folder / "dump.rdb").read_bytes() == before


@pytest.mark.parametrize("contents", [b"", b"REDIS0011\0\1k\5ab"])
def test_a_damaged_file_stops_the_start_and_is_kept(binary, tmp_path, contents):
    (tmp_path / "dump.rdb").write_bytes(contents)
    message = refusal(binary, tmp_path, *RULES)
    assert str(tmp_path.resolve() / "dump.rdb") in message and "at offset" in message
    assert (tmp_path / "dump.rdb").read_bytes() == contents


def test_only_one_server_saves_in_a_directory(start, binary):
    first = start(*RULES)
    assert "another server keeps" in refusal(binary, first.folder, *RULES)
    second = start(folder=first.folder).connect()
    assert b"another server keeps" in second.call("SAVE").value
    first.process.terminate()
    first.expect_clean_exit()
    assert b"something else has written it" in second.call("SAVE").value


def test_clients_cannot_choose_the_file(connection, binary, tmp_path):
    for name in ("dir", "dbfilename"):
        assert b"protected" in connection.call("CONFIG", "SET", name, "x").value
    assert "not a path" in refusal(binary, tmp_path, "--dbfilename", "../dump.rdb")
