"""Modules as a user builds them: outside the checkout, against the installed header alone."""

import re
import resource
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.e2e.helpers import OK, server_ms
from tests.e2e.test_process import run
from tests.support.replication import catch_up, follow
from tests.support.resp import encode
from tests.support.server import free_port, wait_until

ROOT = Path(__file__).parents[2]
HOUR = 3_600_000
MODULE = "#include <ebuckets_module.h>\nconst struct ebm_module ebuckets_module = "


@pytest.fixture(scope="module")
def build(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    install = ["cmake", "--install", binary.parent, "--prefix", folder / "prefix"]
    subprocess.run(install, check=True, capture_output=True)

    def build_module(name, source):
        (folder / f"{name}.c").write_text(source)
        flags = ["-std=c11", "-Wall", "-Wpedantic", "-Werror", "-Iprefix/include"]
        command = ["cc", *flags, "-shared", "-fPIC", f"{name}.c", "-o", f"{name}.so"]
        subprocess.run(command, check=True, cwd=folder)
        return folder / f"{name}.so"

    return build_module


@pytest.fixture(scope="module")
def lease(build):
    return build("lease", (ROOT / "examples/modules/lease.c").read_text())


@pytest.fixture(scope="module")
def every(build):
    return build("every", (ROOT / "examples/modules/every.c").read_text())


def ask(connection, line):
    return connection.call(*line.split()).plain()


def holder(connection):
    fields = ask(connection, "LEASE.HOLDER lease:a")
    return fields and (fields[1].decode(), fields[3], fields[7])


def join_line(server, owner, ttl=HOUR):
    """A connection that is blocked."""
    watcher, waiter = server.client(), server.connect()
    blocked = watcher.info("clients")["blocked_clients"]
    waiter.write(encode("LEASE.ACQUIRE", "lease:a", owner, ttl, "WAIT", HOUR))
    wait_until(lambda: watcher.info("clients")["blocked_clients"] > blocked)
    return waiter


def test_the_manuals_module_works_as_printed(start, build):
    [source] = re.findall(r"```c\n(.*?)```", (ROOT / "docs/modules.md").read_text(), re.DOTALL)
    connection = start("--loadmodule", build("archive", source)).connect()
    ask(connection, "SET session:1 ann PX 20")
    wait_until(lambda: ask(connection, "GET session:1") is None)
    assert ask(connection, "ARCHIVE.GET session:1") == b"ann"


def test_modules_come_from_the_file_and_flags_and_never_from_clients(start, lease, every, tmp_path):
    shutil.copy(lease, tmp_path / "my lease.so")
    conf = tmp_path / "redis.conf"
    conf.write_text(f'dir {tmp_path}\nloadmodule "my lease.so" PREFIX "a b"\n')
    server = start("--loadmodule", every, "--enable-module-command", "yes", settings_file=conf)
    client, connection = server.client(decode_responses=True), server.connect()
    assert [tuple(module.values()) for module in client.module_list()] == [
        ("lease", 1, f"{tmp_path}/my lease.so", ["PREFIX", "a b"]),
        ("every", 1, str(every), []),
    ]
    assert [module["name"] for module in client.info("modules")["modules"]] == ["lease", "every"]
    assert ask(connection, "HELLO")[-1] == ask(connection, "MODULE LIST")
    assert connection.call("LEASE.ACQUIRE", "a b c", "ann", 100).plain() == 1
    for request in (f"MODULE LOAD {lease}", f"MODULE LOADEX {lease}", "MODULE UNLOAD lease"):
        assert b"only as the server starts" in connection.call(*request.split()).value
    assert connection.call("CONFIG", "REWRITE") == OK
    assert 'loadmodule "my lease.so" PREFIX "a b"\n' in conf.read_text()


def test_a_wrong_file_stops_the_start_with_the_cause(binary, build, lease, tmp_path):
    def written(name, data):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    whole = lease.read_bytes()
    unlinked = "void absent(void);\nvoid present(void) { absent(); }\n"
    cases = [
        ([tmp_path / "missing.so"], "No such file"),
        ([tmp_path], "not a regular file"),
        ([written("text.so", b"text\n" * 100)], "not a shared object"),
        ([written("short.so", whole[:5000])], "cut short"),
        ([written("foreign.so", whole[:18] + b"\x15\0" + whole[20:])], "another kind of processor"),
        ([build("redis", "int RedisModule_OnLoad(void) { return 0; }")], "for Redis or Valkey"),
        ([build("plain", "int unrelated;")], "does not define 'ebuckets_module'"),
        ([build("unlinked", unlinked)], "undefined symbol: absent"),
        ([build("newer", MODULE + "{EBM_ABI + 1};")], "version 2 of the module interface"),
        ([build("bare", MODULE + '{EBM_ABI, 1, "bare"};'), "x"], "takes no arguments"),
        ([lease, "GRACE", "soon"], "did not start: its arguments are"),
        ([lease, "--loadmodule", lease], "'lease' is already loaded"),
    ]
    for words, cause in cases:
        result = run(binary, "--port", free_port(), "--dir", tmp_path, "--loadmodule", *words)
        assert result.returncode == 1, result.stderr
        assert f"cannot load the module '{words[0]}': " in result.stderr
        assert cause in result.stderr


def test_a_lease_passes_down_the_line_on_release_and_on_expiry(start, lease):
    server = start("--loadmodule", lease)
    ann = server.connect()
    assert ask(ann, f"LEASE.ACQUIRE lease:a ann {HOUR}") == 1
    assert ask(ann, "LEASE.ACQUIRE lease:a eve 10") is None
    assert ask(ann, "LEASE.ACQUIRE lease:a eve 10 WAIT 5") is None
    bob, cat, dan = (join_line(server, owner) for owner in ("bob", "cat", "dan"))
    assert holder(ann) == ("ann", 1, 3)
    assert ask(ann, "LEASE.RENEW lease:a bob 10") is None
    assert ask(ann, "LEASE.RELEASE lease:a cat") == 0
    assert cat.read().plain() is None

    assert ask(ann, "LEASE.RELEASE lease:a ann") == 1
    assert bob.read().plain() == 3
    renewed_at = server_ms(bob)
    assert ask(bob, "LEASE.RENEW lease:a bob 30") == 3
    assert dan.read().plain() == 5
    assert server_ms(dan) > renewed_at + 30
    assert ask(bob, "LEASE.RENEW lease:a bob 30") is None
    assert ask(dan, "LEASE.RELEASE lease:a dan") == 1
    assert ask(dan, "KEYS *") == [b"lease:"]


def test_a_waiter_that_is_gone_loses_its_turn(start, lease):
    server = start("--loadmodule", lease, "GRACE", 20)
    ann, watcher = server.connect(), server.client()
    ask(ann, f"LEASE.ACQUIRE lease:a ann {HOUR}")
    bob, cat = join_line(server, "bob"), join_line(server, "cat")
    bob.close()
    wait_until(lambda: watcher.info("clients")["blocked_clients"] == 1)
    ask(ann, "LEASE.RELEASE lease:a ann")
    assert cat.read().plain() == 3
    assert ask(ann, "LEASE.HOLDER lease:a")[5] > HOUR // 2


def test_bad_requests_for_leases_change_nothing(start, lease):
    connection = start("--loadmodule", lease).connect()
    ask(connection, "MSET lease:string v lease: text")
    for words, cause in [
        ("other ann 5", b"name is 'lease:'"),
        ("lease:a ann 0", b"A time must"),
        ("lease:a ann 5 WAIT x", b"A time must"),
        ("lease:a ann 5 WAIT", b"syntax"),
        ("lease:string ann 5", b"WRONGTYPE"),
        ("lease:a ann 5", b"count of tickets"),
    ]:
        assert cause in connection.call("LEASE.ACQUIRE", *words.split()).value
    assert ask(connection, "DBSIZE") == 2


def test_a_write_is_refused_while_the_log_cannot_grow(start, lease):
    server = start("--loadmodule", lease)
    connection = server.connect()
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
    refusal = connection.call("LEASE.ACQUIRE", "lease:a", "x" * (16 << 20), HOUR)
    assert refusal.value.startswith(b"MISCONF Writes are refused")
    assert holder(connection) is None
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


def expect_the_line_to_have_survived(server):
    connection = server.connect()
    assert holder(connection) == ("ann", 1, 2)
    cat, bob = join_line(server, "cat"), join_line(server, "bob", ttl=20)
    assert ask(connection, "LEASE.RENEW lease:a ann 1") == 1
    assert (bob.read().plain(), cat.read().plain()) == (2, 3)


def form_line(server):
    ask(server.connect(), f"LEASE.ACQUIRE lease:a ann {HOUR}")
    join_line(server, "bob")
    join_line(server, "cat")


def test_holder_and_line_survive_a_restart_and_the_data_needs_no_module(start, lease):
    first = start("--loadmodule", lease)
    form_line(first)
    first.crash()
    plain = start(folder=first.folder)
    assert ask(plain.connect(), "ZRANGE lease:a 0 -1") == [b"ann", b"bob", b"cat"]
    plain.crash()
    expect_the_line_to_have_survived(start("--loadmodule", lease, folder=first.folder))


def test_holder_and_line_survive_a_failover(start, lease):
    primary = start("--loadmodule", lease)
    replica, plain = follow(start("--loadmodule", lease), primary), follow(start(), primary)
    form_line(primary)
    catch_up(primary, replica, plain)
    assert ask(plain.connect(), "ZCARD lease:a") == 3
    connection = replica.connect()
    assert holder(connection) == ("ann", 1, 2)
    assert b"READONLY" in connection.call("LEASE.RELEASE", "lease:a", "ann").value
    primary.crash()
    assert connection.call("REPLICAOF", "NO", "ONE") == OK
    expect_the_line_to_have_survived(replica)


def expect_ticks_to_go_on(client):
    """Each multiple of the period is in exactly one entry."""
    count = client.xlen("ticks")
    wait_until(lambda: client.xlen("ticks") > count + 2)
    ticks = [(int(row[b"due"]), int(row[b"missed"])) for _, row in client.xrange("ticks")]
    assert [due + 10 * (missed + 1) for due, missed in ticks[:-1]] == [due for due, _ in ticks[1:]]


def test_items_are_rebuilt_after_a_restart_and_a_reload(start, every):
    first = start("--loadmodule", every)
    client = first.client(db=3)
    for number in range(300):
        client.execute_command("EVERY.SET", f"rare{number}", 300 * 24 * HOUR)
    client.execute_command("EVERY.SET", "ticks", 10)
    expect_ticks_to_go_on(client)
    first.crash()

    flags = ("--loadmodule", every, "--enable-debug-command", "yes")
    client = start(*flags, folder=first.folder).client(db=3)
    expect_ticks_to_go_on(client)
    client.delete("ticks")
    client.execute_command("EVERY.DEL", "rare0")
    client.hdel("every:jobs", "rare1")
    client.execute_command("DEBUG", "RELOAD")
    expect_ticks_to_go_on(client)
    assert client.info("modules")["modules"][0]["items"] == 299


def test_items_follow_the_role_of_primary(start, every):
    def items(server):
        return server.client().info("modules")["modules"][0]["items"]

    old = start("--loadmodule", every)
    ask(old.connect(), "EVERY.SET ticks 10")
    new = follow(start("--loadmodule", every), old)
    expect_ticks_to_go_on(new.client())
    assert (items(old), items(new)) == (1, 0)

    assert new.connect().call("REPLICAOF", "NO", "ONE") == OK
    follow(old, new)
    expect_ticks_to_go_on(old.client())
    assert (items(old), items(new)) == (0, 1)
