"""Values travel between ebuckets-server, Redis and Valkey with nothing changed."""

import random
from struct import pack

import pytest

from tests.differential.families.dump import FAR, REFUSED, SOUND, stream
from tests.support.dataset import stream_as_dumped, value
from tests.support.rdb import intset, length, listpack, seal, string, strings, ziplist, zipmap
from tests.support.resp import encode

INTEGERS = [
    sign * 2**bits + step
    for bits in (7, 12, 15, 23, 31, 63)
    for sign in (1, -1)
    for step in (-1, 0)
]
# Around each size at which a length, or a listpack's size of an item, takes another byte.
SIZES = [0, 63, 64, 125, 126, 4095, 4096, 8192, 8193, 16377, 16378, 16379, 16383, 16384, 70_000]
NOISE = random.Random(1).randbytes(max(SIZES))
SHORT = [*INTEGERS, 0, "007", "-0", "1.5", "", b"\0\xff"]
LONG = [*SHORT, *(NOISE[:size] for size in SIZES[1:]), *("z" * size for size in SIZES[1:])]
MANY = [f"m{number}" for number in range(3000)]
# The counts at which a collection changes its form.
EDGES = [128, 129, 512, 513]
SCORES = ["-inf", "inf", 0, -1, 0.1, 2**31, 2**53, 1e308, 5e-324, -2.5e-7]


def hash_of(names):
    return [["HSET", "k", name, names[-i]] for i, name in enumerate(names)]


def timed_hash_of(names):
    timed = enumerate(names[::2])
    return [*hash_of(names), *(["HPEXPIREAT", "k", FAR + i**3, "FIELDS", 1, n] for i, n in timed)]


def stream_of(words):
    ids = [f"{1 + i // 3}-{i % 3 * 1000}" for i in range(len(words))]
    return [
        *(["XADD", "k", at, "f" if i % 4 else words[i], words[i]] for i, at in enumerate(ids)),
        ["XADD", "k", f"{2**64 - 1}-{2**64 - 2}", "a", 1, "a", 2],
        ["XGROUP", "CREATE", "k", "busy", 0],
        ["XGROUP", "CREATE", "k", "7", "$"],
        ["XGROUP", "CREATECONSUMER", "k", "busy", "idle"],
        ["XREADGROUP", "GROUP", "busy", "zoe", "COUNT", 3, "STREAMS", "k", ">"],
        ["XREADGROUP", "GROUP", "busy", "ann", "COUNT", len(ids) // 2, "STREAMS", "k", ">"],
        ["XCLAIM", "k", "busy", "ann", 0, ids[1], "RETRYCOUNT", 70_000, "TIME", 5],
        ["XDEL", "k", *ids[::5]],
    ]


COLLECTIONS = {
    "list": lambda words: [["RPUSH", "k", *words]],
    "set": lambda words: [["SADD", "k", *words]],
    "zset": lambda words: [["ZADD", "k", SCORES[i % 10], word] for i, word in enumerate(words)],
    "hash": hash_of,
    "timed hash": timed_hash_of,
    "stream": stream_of,
}
VALUES = {
    **{
        f"{kind}, {size}": make(words)
        for kind, make in COLLECTIONS.items()
        for size, words in {"short": SHORT, "long": LONG, "many": MANY}.items()
    },
    **{f"intset, {bits}": [["SADD", "k", -(2**bits), 0, 2**bits - 1]] for bits in (15, 31, 63)},
    **{
        f"{kind}, {n}": COLLECTIONS[kind](MANY[:n])
        for kind in ("set", "zset", "hash")
        for n in EDGES
    },
    **{f"integers, {n}": [["SADD", "k", *range(-9, n - 9)]] for n in EDGES},
    "hash, heavy": hash_of([f"{number:0120}" for number in range(512)]),
    "stream, emptied": [["XADD", "k", "MAXLEN", 0, "5-5", "f", "v"]],
    "stream, wide": [["XADD", "k", "1-1", *MANY * 24]],
}
BAD_FORMAT = b"ERR Bad data format"
UNSOUND = {
    "repeated field": seal(4, length(2), strings(b"a", b"1", b"a", b"2")),
    "repeated in a listpack": seal(20, listpack(b"1", 1)),
    "repeated in a ziplist": seal(13, ziplist(b"a", 1, b"a", 2)),
    "repeated in a zipmap": seal(9, zipmap((b"a", b"1"), (b"a", b"2"))),
    "repeated and dead": seal(23, listpack(b"a", 1, 5, b"a", 2, 0)),
    "repeated with scores": seal(17, listpack(b"a", 1, b"a", 2)),
    "intset out of order": seal(11, intset(2, 1)),
    "field with no value": seal(16, listpack(b"a", 1, b"b")),
    "text for a deadline": seal(23, listpack(b"a", 1, b"x")),
    "negative deadline": seal(23, listpack(b"a", 1, -5)),
    "NaN by its mark": seal(3, length(1), string(b"a"), b"\xfd"),
    "NaN as text": seal(17, listpack(b"a", b"nan")),
    "empty intset": seal(11, intset()),
    "empty listpack": seal(16, listpack()),
    "only empty nodes": seal(18, length(1), length(2), listpack()),
    "repeated among many": seal(2, length(600), strings(*[b"a"] * 600)),
    "huge count": seal(2, length(2**60), string(b"a")),
    "huge expansion": seal(0, b"\xc3", length(2), length(2**31 - 1), b"\0a"),
    "short expansion": seal(0, b"\xc3", length(2), length(5), b"\0a"),
    "stream out of order": stream(21, second_ms=-1),
    "stream of another length": stream(21, stated_length=3),
    "pending for nobody": stream(21, owned=()),
    "pending twice": stream(21, owned=(5, 5)),
    "owned and not pending": stream(21, owned=(5, 6)),
}


@pytest.fixture
def valkey(start, redis_binary):
    return start(
        "--bind", "127.0.0.1", program=redis_binary.parents[2] / "valkey/bin/valkey-server"
    )


def run(connection, requests):
    connection.write(b"".join(encode(*words) for words in requests))
    assert [reply for _ in requests if (reply := connection.read()).kind == "-"] == []


def contents(connection):
    return value(connection, "k", stream_as_dumped)


def restore(connection, payload):
    return connection.call("RESTORE", "k", 0, payload, "REPLACE").value


def expect_to_travel(origin, *route):
    expected = contents(origin)
    for connection in route:
        assert restore(connection, origin.call("DUMP", "k").value) == b"OK"
        assert contents(connection) == expected
        origin = connection


@pytest.fixture
def connections(server, reference, valkey):
    ours, *peers = (each.connect() for each in (server, reference, valkey))
    for peer in peers:
        run(peer, [["CONFIG", "SET", "sanitize-dump-payload", "yes"]])
    return ours, *peers


@pytest.mark.parametrize("name", VALUES)
def test_a_collection_travels_every_way(connections, name):
    ours, redis, valkey = connections
    for connection in connections:
        run(connection, VALUES[name])
    form = ours.call("OBJECT", "ENCODING", "k")
    expect_to_travel(ours, ours)
    assert ours.call("OBJECT", "ENCODING", "k") == form
    expect_to_travel(redis, ours, redis)
    expect_to_travel(valkey, ours, redis if name.startswith("timed") else valkey)


def test_a_string_travels_every_way(connections):
    ours, redis, valkey = connections
    for text in [*LONG, NOISE[:1000] * 2000]:
        run(redis, [["SET", "k", text]])
        expect_to_travel(redis, ours, valkey, ours, redis)


def test_every_encoding_reads_as_in_redis(server, reference):
    ours, redis = server.connect(), reference.connect()
    for payload in SOUND:
        assert restore(ours, payload) == restore(redis, payload) == b"OK", payload
        assert contents(ours) == contents(redis), payload
    for payload in REFUSED:
        assert restore(ours, payload) == restore(redis, payload) != b"OK", payload


def test_an_unsound_payload_changes_nothing(server):
    ours = server.connect()
    ours.call("SET", "k", "kept")
    for name, payload in UNSOUND.items():
        assert (restore(ours, payload), contents(ours)) == (BAD_FORMAT, b"kept"), name


def test_what_cannot_be_held_is_refused_by_name(connections):
    ours, redis, valkey = connections
    pending = [["XADD", "k", "1-1", "f", "v"], ["XGROUP", "CREATE", "k", "g", 0]]
    pending.append(["XREADGROUP", "GROUP", "g", "c", "STREAMS", "k", ">"])
    unbounded = ["CONFIG", "SET", "stream-node-max-bytes", 0, "stream-node-max-entries", 0]
    cases = {
        "arrays": (redis, [["ARSET", "k", 0, "a"]]),
        "idempotent producers": (redis, [["XADD", "k", "IDMP", "p", "m", "*", "f", "v"]]),
        "negative acknowledgements": (
            redis,
            [*pending, ["XNACK", "k", "g", "FAIL", "IDS", 1, "1-1"]],
        ),
        "member deadlines past the year 4199": (
            valkey,
            [["HSETEX", "k", "PXAT", 2**46, "FIELDS", 1, "f", "v"]],
        ),
        "room for a stream that expands so much": (
            redis,
            [unbounded, *[["XADD", "k", "1-*", "n" * 20_000, ""]] * 200],
        ),
    }
    payloads = {
        "module values": seal(7, length(2**63), length(0)),
        "member deadlines in a later format": seal(128, b"\2", pack("<Q", FAR)),
    }
    for missing, (peer, requests) in cases.items():
        run(peer, [["DEL", "k"], *requests])
        payloads[missing] = peer.call("DUMP", "k").value
    for missing, payload in payloads.items():
        assert restore(ours, payload) == BAD_FORMAT + f": this server has no {missing}".encode()
    assert ours.call("DBSIZE").value == 0


@pytest.mark.parametrize(
    ("kind", "add", "score"),
    [(128, "SADDEX", []), (129, "ZADDEX", [1.5])],
)
def test_member_deadlines_take_our_documented_type(connections, kind, add, score):
    ours, *peers = connections
    ours.call(add, "k", "PXAT", FAR, "MEMBERS", 1, *score, "a")
    member = length(1), string(b"a"), *(pack("<d", each) for each in score)
    payload = seal(kind, b"\1", pack("<Q", FAR), length(1), *member, version=11)
    assert ours.call("DUMP", "k").value == payload
    assert [restore(peer, payload) for peer in peers] == [BAD_FORMAT] * 2
