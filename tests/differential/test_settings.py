"""What Redis and Valkey know, ship and write as settings, this server must read."""

import re

import pytest

from tests.support.resp import Reply

# Every server of the tests gets these as flags.
OWN = {"port", "dir", "save", "bind"}


@pytest.fixture(params=["redis", "valkey"])
def peer_binary(request, redis_binary):
    return redis_binary.parents[2] / request.param / "bin" / f"{request.param}-server"


def all_settings(server, program):
    """A hidden setting is shown only by its name, which is among the program's strings."""
    words = set(re.findall(rb"[a-z][a-z0-9_]*(?:-[a-z0-9]+)+", program.read_bytes()))
    return server.client(decode_responses=True).config_get("*", *words)


def test_every_setting_is_accepted_with_the_peers_default(start, peer_binary, tmp_path):
    theirs = all_settings(start("--bind", "127.0.0.1", program=peer_binary), peer_binary)
    assert "key-load-delay" in theirs
    conf = tmp_path / "all.conf"
    conf.write_text("".join(f'{name} "{theirs[name]}"\n' for name in theirs.keys() - OWN))
    ours = start(settings_file=conf).client().config_get(*theirs)
    assert ours.keys() == theirs.keys()


def test_the_stock_file_is_read(start, redis_binary):
    stock = redis_binary.parents[1] / "etc/redis.conf"
    client = start("--pidfile", "", settings_file=stock).client()
    assert client.config_get("bind") == {"bind": "127.0.0.1 -::1"}


@pytest.mark.parametrize("password", ["", "two \"words'\n\\ #é"])
@pytest.mark.parametrize("peer_writes", [True, False])
def test_a_rewritten_file_moves_either_way(
    start, binary, peer_binary, tmp_path, peer_writes, password
):
    conf = tmp_path / "redis.conf"
    conf.write_text("bind 127.0.0.1\n")
    writer, reader = (peer_binary, binary) if peer_writes else (binary, peer_binary)
    changes = {
        "requirepass": password,
        "notify-keyspace-events": "xE",
        "slowlog-max-len": "7",
        "maxmemory": "104857600",
        "oom-score-adj-values": "1 2 3",
    }
    client = start(program=writer, settings_file=conf).client()
    assert client.config_set(*[word for pair in changes.items() for word in pair])
    assert client.config_rewrite()
    server = start(program=reader, settings_file=conf)
    assert (server.connect().call("PING").kind == "-") == bool(password)
    assert server.client(password=password, decode_responses=True).config_get(*changes) == changes


def test_a_stranger_gets_redis_replies(start, redis_binary):
    requests = """GET; GET k; nosuch a; MULTI; EXEC; HELLO; HELLO 3; HELLO 4; HELLO 2 SETNAME x;
        HELLO 2 AUTH default no; AUTH no; AUTH a b c; AUTH other pw; RESET; AUTH pw; AUTH no; PING;
        ACL LIST; ACL GETUSER default; RESET; PING; MSET 1 2 3 4 5 6 7 8 9 10"""

    def replies(**options):
        connection = start("--bind", "127.0.0.1", "--requirepass", "pw", **options).connect()
        return [connection.call(*request.split()) for request in requests.split(";")]

    ours = replies()
    assert ours == replies(program=redis_binary)
    assert Reply("+", b"PONG") in ours
