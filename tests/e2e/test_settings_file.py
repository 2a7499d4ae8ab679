"""Settings files on a real disk, passwords through real clients, and init systems."""

import os
import re
import signal
import socket
import subprocess
import syslog
from contextlib import closing
from pathlib import Path

import pytest
import redis

from tests.e2e.helpers import OK, PONG, pipeline
from tests.e2e.test_process import run
from tests.support.resp import TIMEOUT_SECONDS, Connection
from tests.support.server import free_port, wait_until


@pytest.fixture
def conf(tmp_path):
    return tmp_path / "redis.conf"


def test_flags_override_the_file_and_its_includes(start, conf, tmp_path):
    (tmp_path / "b.part").write_text("hz 2\n")
    (tmp_path / "a.part").write_text("hz 1\ndatabases 3\n")
    conf.write_text(f"maxclients 50\ninclude {tmp_path}/*.part\nport 1\n")
    client = start("--maxclients 60", settings_file=conf).client()
    found = client.config_get("*")
    assert [found[name] for name in ("hz", "databases", "maxclients")] == ["2", "3", "60"]
    assert client.info("server")["config_file"] == str(conf)


def test_a_harmless_setting_is_named_once(start, conf):
    conf.write_text("activerehashing no\nactiverehashing yes\ncluster-enabled no\n")
    server = start(settings_file=conf)
    for _ in range(2):
        assert server.client().config_set("activerehashing", "no", "io-threads", 4)
    assert server.client().config_get("io-threads") == {"io-threads": "4"}
    assert re.findall("no effect here: (.*)", server.log.read_text()) == [
        "activerehashing",
        "io-threads",
    ]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"\naclfile users.acl", "line 2: aclfile"),
        ("hz 5".encode("utf-16"), "line 1: there is a zero byte"),
        (b"include /dev/zero", "longer than 16 MB"),
        (b"include /", "Is a directory"),
        (None, "No such file"),
    ],
)
def test_a_bad_file_stops_the_start(binary, conf, contents, cause):
    if contents:
        conf.write_bytes(contents)
    result = run(binary, conf, "--port", free_port(), "--dir", conf.parent)
    assert result.returncode == 1
    assert str(conf) in result.stderr and cause in result.stderr


def test_the_file_may_come_on_standard_input(binary):
    result = subprocess.run([binary, "-"], input=b"hz 5\nwhat 1\n", capture_output=True)
    assert result.returncode == 1 and b"line 2: unknown setting 'what'" in result.stderr


def test_a_rewrite_keeps_the_link_and_the_mode_and_survives_a_restart(start, conf, tmp_path):
    target = tmp_path / "target"
    target.write_text("# mine\nhz 5\n")
    target.chmod(0o640)
    conf.symlink_to(target)
    password = "two \"words'\n\\ #é"
    client = start(settings_file=conf).client()
    assert client.config_set("hz", 6, "requirepass", password) and client.config_rewrite()
    assert conf.is_symlink() and target.stat().st_mode & 0o777 == 0o640
    assert target.read_text().startswith("# mine\nhz 6\n")
    assert set(tmp_path.iterdir()) == {conf, target}
    assert start(settings_file=conf).client(password=password).config_get("hz") == {"hz": "6"}


def test_a_rewrite_does_not_wait_on_a_pipe(start, conf):
    conf.touch()
    connection = start(settings_file=conf).connect()
    conf.unlink()
    os.mkfifo(conf)
    assert b"not a regular file" in connection.call("CONFIG", "REWRITE").value


def test_a_password_is_needed_and_shown_nowhere(start):
    server = start("--requirepass", "--hunter2", "--masterauth hunter2", "--loglevel", "debug")
    with pytest.raises(redis.AuthenticationError):
        server.client().ping()
    assert server.client(username="default", password="--hunter2").ping()
    requests = [("AUTH", "--hunter2"), ("SET", "big", "x" * 2**21), ("MSET", *range(100))]
    assert pipeline(server.connect(), requests) == [b"OK"] * 3
    assert b"hunter2" not in Path(f"/proc/{server.process.pid}/cmdline").read_bytes()
    assert "hunter2" not in server.log.read_text()


def test_clients_cannot_change_a_path(client, connection):
    pattern = ".*(dir|file)(name)?"
    paths = [name for name in client.config_get("*") if re.fullmatch(pattern, name)]
    assert {"dir", "dbfilename", "logfile", "pidfile"} < set(paths)
    for name in [*paths, "include", "loadmodule", "unixsocket"]:
        assert connection.call("CONFIG", "SET", name, "elsewhere").kind == "-", name


def test_a_daemon_is_ready_when_its_starter_returns(binary, conf, tmp_path):
    port, pidfile = free_port(), tmp_path / "pid"
    conf.write_text(f"daemonize yes\nport {port}\ndir {tmp_path}\npidfile pid\nlogfile log\n")
    assert run(binary, conf).returncode == 0
    pid = int(pidfile.read_text())
    try:
        with closing(Connection(port)) as connection:
            assert f"process_id:{pid}\r\n".encode() in connection.call("INFO").value
        assert os.getsid(pid) == pid
        second = run(binary, conf, "--appendonly", "no")
        assert second.returncode == 1 and second.stderr
        assert int(pidfile.read_text()) == pid
    finally:
        os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not pidfile.exists())


@pytest.mark.parametrize("prefix", ["", "@"])
def test_systemd_hears_of_the_start_and_the_stop(start, tmp_path, monkeypatch, prefix):
    name = f"{prefix}{tmp_path}/notify"
    monkeypatch.setenv("NOTIFY_SOCKET", name)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(re.sub("^@", "\0", name))
        systemd.settimeout(TIMEOUT_SECONDS)
        server = start("--supervised", "systemd", "--daemonize", "yes")
        assert systemd.recv(100).startswith(b"READY=1\n")
        assert server.connect().call("PING") == PONG
        server.process.terminate()
        assert systemd.recv(100) == b"STOPPING=1\n"
        server.expect_clean_exit()


def test_the_log_follows_a_rotation(start, tmp_path):
    log = tmp_path / "server.log"
    connection = start("--logfile", log).connect()
    log.rename(tmp_path / "old.log")
    assert connection.call("CONFIG", "SET", "io-threads", 2) == OK
    assert "io-threads" in log.read_text()


# Stands in for the C library's, so that nothing reaches the machine's own log.
SYSLOG = r"""
#include <stdarg.h>
#include <stdio.h>
void openlog(const char *name, int options, int facility) {
    fprintf(stderr, "openlog %s %d\n", name, facility);
}
#define RECORD va_list args; va_start(args, format); \
    fprintf(stderr, "syslog %d ", level); vfprintf(stderr, format, args); fputc('\n', stderr);
void syslog(int level, const char *format, ...) { RECORD }
void __syslog_chk(int level, int flag, const char *format, ...) { RECORD }
"""


def test_syslog_gets_each_line_at_its_level(start, tmp_path, monkeypatch):
    stand_in = tmp_path / "syslog.so"
    compile_it = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", stand_in]
    subprocess.run(compile_it, input=SYSLOG, text=True, check=True)
    monkeypatch.setenv("LD_PRELOAD", str(stand_in))
    monkeypatch.setenv("ASAN_OPTIONS", "verify_asan_link_order=0")
    flags = ["--syslog-enabled", "yes", "--syslog-ident", "cache", "--syslog-facility", "local3"]
    server = start(*flags, "--maxmemory", 1)
    assert server.connect().call("SET", "k", "v").kind == "-"
    calls = server.log.read_text()
    assert f"openlog cache {syslog.LOG_LOCAL3}\n" in calls
    assert f"syslog {syslog.LOG_NOTICE} ebuckets-server " in calls
    assert f"syslog {syslog.LOG_WARNING} Refusing writes" in calls


def test_data_files_are_private_whatever_the_umask(start):
    umask = os.umask(0)
    try:
        server = start()
    finally:
        os.umask(umask)
    client = server.client()
    assert client.set("k", "v") and client.save() and client.bgrewriteaof()
    wait_until(lambda: not client.info("persistence")["aof_rewrite_in_progress"])
    server.process.terminate()
    server.expect_clean_exit()
    files = set(server.folder.iterdir()) - {server.log}
    assert len(files) >= 3 and {path.stat().st_mode & 0o777 for path in files} == {0o600}
