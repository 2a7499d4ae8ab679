"""The systemd unit, checked without a running systemd."""

import re
import subprocess

import pytest

from tests.support.certificates import Authority
from tests.support.replication import catch_up, follow
from tests.support.server import wait_until

# getaddrinfo asks for this one, and does without.
DISPENSABLE_FAMILIES = {"AF_NETLINK"}


@pytest.fixture
def unit(root):
    return root / "usr/lib/systemd/system/ebuckets.service"


def values(unit, name):
    return re.findall(rf"^{name}=(.*)", unit.read_text(), re.MULTILINE)


def system_calls(words):
    calls = set()
    for word in words:
        if word.startswith("@"):
            listing = subprocess.check_output(
                ["systemd-analyze", "syscall-filter", word], text=True
            )
            calls |= system_calls(re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE))
        else:
            calls.add(word)
    return calls


def allowed_calls(unit):
    allowed = set()
    for line in values(unit, "SystemCallFilter"):
        calls = system_calls(line.lstrip("~").split())
        allowed = allowed - calls if line.startswith("~") else allowed | calls
    return allowed


def test_systemd_accepts_it(root, unit, tmp_path):
    moved = tmp_path / unit.name
    moved.write_text(unit.read_text().replace("ExecStart=", f"ExecStart={root}"))
    command = ["systemd-analyze", "verify", "--man=no", moved]
    result = subprocess.run(command, capture_output=True, text=True)
    # A misspelled key is only a warning.
    assert result.returncode == 0 and unit.name not in result.stderr, result.stderr


def test_it_is_hardened(unit):
    command = ["systemd-analyze", "security", "--offline=yes", "--threshold=20", unit]
    subprocess.run(command, check=True)


@pytest.fixture
def trace(root, binary, start, tmp_path):
    """The system calls of a server that loads a module, runs a hot script, rewrites its settings,
    saves, compacts its log, is a primary and a replica, and stops."""
    module, settings, traced = tmp_path / "lease.so", tmp_path / "conf", tmp_path / "traced"
    source = root / "usr/share/doc/ebuckets/examples/modules/lease.c"
    compiler = ["cc", "-shared", "-fPIC", f"-I{root}/usr/include"]
    subprocess.run([*compiler, source, "-o", module], check=True)
    packaged = (root / "etc/ebuckets/ebuckets.conf").read_text()
    settings.write_text(packaged.replace("/var/lib/ebuckets", str(tmp_path)))
    # With -D the server is the process that was started, and so gets the signals.
    traced.write_text(f'#!/bin/sh\nexec strace -D -f -o {tmp_path}/trace {binary} "$@"\n')
    traced.chmod(0o700)

    flags = ["--loadmodule", module, *Authority(tmp_path).flags()]
    server, other = start(*flags, program=traced, settings_file=settings), start()
    client = server.client()
    assert client.eval("local n = 0 for i = 1, 1e6 do n = n + 1 end return n", 0) == 1_000_000
    assert client.set("key", "value") and client.config_set("save", "3600 1")
    assert client.config_rewrite()
    for task in (client.bgsave, client.bgrewriteaof):
        assert task()
        wait_until(lambda: not any(v for k, v in client.info().items() if "in_progress" in k))
    catch_up(server, follow(other, server))
    other.client().execute_command("REPLICAOF NO ONE")
    client.execute_command("REPLICAOF", "localhost", other.port)
    wait_until(lambda: client.info()["master_link_status"] == "up")
    server.process.terminate()
    server.expect_clean_exit()
    end = re.compile(rf"^{server.process.pid} +\+\+\+ exited", re.MULTILINE)
    wait_until(lambda: end.search((tmp_path / "trace").read_text()))
    return (tmp_path / "trace").read_text()


def test_the_hardening_permits_what_the_server_does(unit, trace):
    made = set(re.findall(r"^\d+ +(\w+)\(", trace, re.MULTILINE))
    assert {"clone", "fallocate", "flock", "fchown", "setpriority", "connect"} <= made
    assert made <= allowed_calls(unit)

    [families] = values(unit, "RestrictAddressFamilies")
    used = set(re.findall(r" socket(?:pair)?\((\w+)", trace))
    assert {"AF_INET"} <= used - DISPENSABLE_FAMILIES <= set(families.split())

    # What MemoryDenyWriteExecute refuses.
    assert not re.search(r"PROT_WRITE\|PROT_EXEC|mprotect\(.*PROT_EXEC", trace)
