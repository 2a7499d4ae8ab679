"""Flags, starting, stopping and sleeping."""

import re
import shlex
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from tests.e2e.helpers import OK, PONG
from tests.support.resp import TIMEOUT_SECONDS, Connection, encode
from tests.support.server import free_port, wait_until


def run(binary, *flags):
    command = [binary, *map(str, flags)]
    return subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)


def test_version_matches_info(binary, client):
    result = run(binary, "--version")
    assert result.returncode == 0
    version = client.info("server")["ebuckets_version"]
    assert re.fullmatch(r"\d+\.\d+\.\d+", version)
    assert "ebuckets" in result.stdout and version in result.stdout


def test_help_names_real_settings(binary, client):
    result = run(binary, "--help")
    assert result.returncode == 0
    named = set(re.findall(r"^  --(\S+)", result.stdout, re.MULTILINE))
    assert {"port", "bind", "dir"} <= named <= client.config_get("*").keys()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--no-such-flag", "1"], "no-such-flag"),
        (["--port"], "port"),
        (["--port", "many"], "port"),
        (["--port", "65536"], "port"),
        (["--databases", "0"], "databases"),
        (["--active-expire-effort", "11"], "active-expire-effort"),
        (["--notify-keyspace-events", "Q"], "notify-keyspace-events"),
        (["--appendonly", "maybe"], "appendonly"),
        (["--dir", "/no/such/folder"], "/no/such/folder"),
        (["--bind", "127.0.0.256"], "127.0.0.256"),
    ],
)
def test_a_bad_flag_is_named(binary, flags, cause):
    result = run(binary, "--port", free_port(), *flags)
    assert result.returncode == 1
    assert cause in result.stderr


def test_a_port_in_use_is_named(binary, server):
    result = run(binary, "--port", server.port)
    assert result.returncode == 1
    assert str(server.port) in result.stderr and "in use" in result.stderr
    assert server.client().ping()


def test_flags_become_settings(start):
    server = start("--databases", 2, "--active-expire-effort", 7, "--appendonly", "no")
    settings = server.client().config_get("*")
    expected = {"databases": "2", "active-expire-effort": "7", "appendonly": "no", "save": ""}
    expected |= {"port": str(server.port), "dir": str(server.folder.resolve())}
    assert {name: settings[name] for name in expected} == expected
    connection = server.connect()
    assert connection.call("SELECT", 1) == OK
    assert connection.call("SELECT", 2).value == b"ERR DB index is out of range"


@pytest.mark.parametrize(
    ("flags", "other"), [([], "127.0.0.2"), (["--bind", "127.0.0.2"], "127.0.0.1")]
)
def test_only_the_bound_address_answers(start, flags, other):
    server = start(*flags)
    assert server.connect().call("PING") == PONG
    with pytest.raises(ConnectionRefusedError):
        Connection(server.port, other)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly_in_mid_conversation(server, connection, number):
    assert connection.call("HSETEX", "h", "EX", 1000, "FIELDS", 1, "f", "v").value == 1
    assert connection.call("SET", "big", b"x" * 2**20, "EX", 1000) == OK
    server.connect().write(encode("GET", "big") * 50)
    connection.write(b"*2\r\n$3\r\nGET\r\n$10\r\nhal")
    server.process.send_signal(number)
    server.expect_clean_exit()


def test_a_hangup_is_ignored(server, connection):
    server.process.send_signal(signal.SIGHUP)
    assert connection.call("PING") == PONG


def launcher(binary, folder, shell_setup):
    """A program that becomes the server after some shell commands."""
    script = folder / "launcher"
    script.write_text(f'#!/bin/sh\n{shell_setup}\nexec {shlex.quote(str(binary))} "$@"\n')
    script.chmod(0o700)
    return script


def test_it_runs_with_its_standard_streams_closed(start, binary, tmp_path):
    server = start(program=launcher(binary, tmp_path, "exec <&- >&- 2>&-"))
    assert server.connect().call("PING") == PONG


def test_running_out_of_descriptors_is_explained(start, binary, tmp_path):
    server = start(program=launcher(binary, tmp_path, "ulimit -n 64"))
    assert "maxclients is lowered to 32" in server.log.read_text()
    admitted = [server.connect() for _ in range(32)]
    for _ in range(64):
        [refusal] = server.connect().read_until_closed()
        assert refusal.value == b"ERR max number of clients reached"
    assert all(connection.call("PING") == PONG for connection in admitted)


@pytest.mark.parametrize("options", [[], ["NOSAVE"], ["nosave", "now", "force"]])
def test_shutdown_closes_without_a_reply(server, connection, options):
    connection.write(encode("SHUTDOWN", *options))
    assert connection.read_until_closed() == []
    server.expect_clean_exit()


def test_the_port_is_free_again_at_once(server, connection):
    assert connection.call("PING") == PONG
    server.process.terminate()
    server.expect_clean_exit()
    with socket.create_server(("127.0.0.1", server.port)) as successor:
        assert successor.getsockname()[1] == server.port


def test_an_idle_server_never_wakes(server, connection):
    """A server that polls, even once a second, is never this quiet."""
    assert connection.call("SET", "key", "v", "EX", 1000) == OK
    assert connection.call("HSETEX", "h", "EX", 1000, "FIELDS", 1, "f", "v").value == 1
    process = Path(f"/proc/{server.process.pid}")

    def activity():
        switches = re.findall(r"ctxt_switches:\s+(\d+)", (process / "status").read_text())
        cpu_ticks = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
        return switches, cpu_ticks

    def sleeps_through_a_pause():
        before = activity()
        time.sleep(1.2)
        return activity() == before

    wait_until(sleeps_through_a_pause)
    assert connection.call("PING") == PONG
