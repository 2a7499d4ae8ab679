"""Failover by the real Sentinel, and sharding by nutcracker and by a client."""

import shutil
import socket
import subprocess
from contextlib import ExitStack, closing

import pytest
from redis.sentinel import Sentinel

from tests.e2e.helpers import names, pipeline
from tests.support.replication import await_link, catch_up, info, syncs
from tests.support.resp import Connection
from tests.support.server import free_port, wait_until


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def launch():
    with ExitStack() as stack:

        def launch_program(port, *command):
            child = stack.enter_context(subprocess.Popen(map(str, command)))
            stack.callback(child.kill)
            wait_until(lambda: is_listening(port))

        yield launch_program


def test_sentinel_fails_over(start, launch, redis_binary, tmp_path):
    files = [tmp_path / f"{name}.conf" for name in ("first", "second", "third")]
    files[0].write_text("")
    primary = start(settings_file=files[0])
    for file, priority in zip(files[1:], (1, 2), strict=True):
        file.write_text(f"replicaof 127.0.0.1 {primary.port}\nreplica-priority {priority}\n")
    heir, other = (start(settings_file=file) for file in files[1:])
    await_link(heir)
    await_link(other)

    port, file = free_port(), tmp_path / "sentinel.conf"
    file.write_text(
        f"bind 127.0.0.1\nport {port}\ndir {tmp_path}\n"
        f"sentinel monitor main 127.0.0.1 {primary.port} 1\n"
        "sentinel down-after-milliseconds main 1000\n"
    )
    launch(port, redis_binary.with_name("redis-sentinel"), file)
    sentinel = Sentinel([("127.0.0.1", port)])
    watcher = sentinel.sentinels[0]
    wait_until(
        lambda: [r["master-link-status"] for r in watcher.sentinel_slaves("main")] == ["ok"] * 2
    )
    sentinel.master_for("main").set("k", "before", ex=1000)
    catch_up(primary, heir, other)

    primary.crash()
    wait_until(lambda: watcher.sentinel_master("main")["port"] == heir.port)
    assert sentinel.master_for("main").set("k", "after", get=True) == b"before"
    catch_up(heir, other)
    assert (other.client().get("k"), syncs(heir)) == (b"after", (0, 1))
    assert "replicaof" not in files[1].read_text()
    assert f"replicaof 127.0.0.1 {heir.port}" in files[2].read_text()


def test_nutcracker_shards_keys_and_their_ttls(start, launch, tmp_path):
    shards = [start() for _ in range(3)]
    port, file = free_port(), tmp_path / "nutcracker.yml"
    file.write_text(
        f"main:\n  listen: 127.0.0.1:{port}\n  redis: true\n  distribution: ketama\n"
        "  hash: murmur\n  servers:\n"
        + "".join(f"    - 127.0.0.1:{s.port}:1 shard{i}\n" for i, s in enumerate(shards))
    )
    program = shutil.which("nutcracker", path="/usr/sbin:/usr/bin")
    launch(port, program, "-c", file, "-a", "127.0.0.1", "-s", free_port())
    keys = names("k", 300)
    with closing(Connection(port)) as proxy:
        pipeline(proxy, [("SET", key, key, "EX", 1000) for key in keys])
        assert proxy.call("MGET", *keys).plain() == keys
        sizes = [shard.client().dbsize() for shard in shards]
        assert (all(sizes), sum(sizes)) == (True, len(keys))
        pipeline(proxy, [("PEXPIRE", key, 1) for key in keys])
        wait_until(lambda: sum(info(s, "stats")["expired_keys"] for s in shards) == len(keys))
        assert proxy.call("MGET", *keys).plain() == [None] * len(keys)
