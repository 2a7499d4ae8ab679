from struct import pack

from tests.differential import views
from tests.differential.dice import ABSOLUTE_FROM_MS, INT64_MAX
from tests.differential.registry import command
from tests.support.rdb import intset, length, listpack, seal, string, strings, ziplist, zipmap

FAR = ABSOLUTE_FROM_MS
NUMBERS = [0, 12, 13, -1, 300, -(2**20), 2**30, 2**40]
INFINITY = b"\xfe"


def stream(kind, *, second_ms=1, stated_length=2, owned=(5,)):
    """Entries 5-0 and 6-0, and a group in which the first is pending."""
    first, second = [2, 0, 0, b"v", 4], [0, second_ms, 0, 1, b"g", b"w", 6]
    node = listpack(2, 0, 1, b"f", 0, *first, *second)
    time = pack("<Q", 10**12)
    since = {
        19: (bytes([5, 0, 0, 0, 2]), length(1), b"", b""),
        21: (b"", b"", time, b""),
        26: (b"", b"", b"", bytes([9, 9, 0, 0, 0])),
    }
    present = [parts for first_kind, parts in since.items() if kind >= first_kind]
    counts, read, active, producers = (b"".join(p[i] for p in present) for i in range(4))
    return seal(
        kind,
        *(length(1), string(pack(">QQ", 5, 0)), node, bytes([stated_length, 6, 0]), counts),
        *(length(1), string(b"g1"), bytes([5, 0]), read),
        *(length(1), pack(">QQ", 5, 0), time, length(3)),
        *(length(1), string(b"c1"), time, active, length(len(owned))),
        *(pack(">QQ", ms, 0) for ms in owned),
        producers,
    )


SOUND = [
    seal(0, string(b"hello")),
    seal(0, b"\xc1\x00\x80", version=1),
    seal(0, b"\xc3\x05\x1e\x00a\xe0\x14\x00"),
    seal(0, string(b"unsummed"))[:-8] + bytes(8),
    seal(1, length(2), strings(b"a", b"")),
    seal(2, length(2), strings(b"a", b"7")),
    seal(3, length(2), strings(b"a", b"1.5", b"b"), INFINITY),
    seal(4, length(1), strings(b"a", b"1")),
    seal(5, length(1), string(b"a"), pack("<d", -2.5)),
    seal(9, zipmap((b"a", b"1"), (b"b", b""))),
    seal(10, ziplist(b"x" * 300, b"a", *NUMBERS)),
    seal(11, intset(-5, 2, 70000)),
    seal(12, ziplist(b"a", 1, b"b", b"2.5")),
    seal(13, ziplist(*NUMBERS)),
    seal(14, length(3), ziplist(b"a"), ziplist(), ziplist(1, 2)),
    *map(stream, [15, 19, 21, 26]),
    seal(16, listpack(b"a", 1)),
    seal(17, listpack(b"a", 1, b"b", b"inf")),
    seal(18, length(2), length(2), listpack(b"a", 1), length(1), string(b"plain")),
    seal(20, listpack(b"a", 1)),
    seal(22, length(2), length(FAR), strings(b"a", b"1"), length(0), strings(b"b", b"2")),
    seal(23, listpack(b"a", 1, FAR, b"b", 2, 0)),
    seal(24, pack("<Q", FAR), length(1), length(1), strings(b"a", b"1")),
    seal(25, pack("<Q", FAR), listpack(b"a", 1, FAR, b"b", 2, 0)),
]
# Redis refuses these even when it does not sanitize.
REFUSED = [
    b"",
    seal(0, string(b"hello"))[:-1] + b"?",
    seal(0, string(b"hello"), version=15),
    seal(0, length(60)),
    seal(8, string(b"a")),
    *(seal(kind, length(0)) for kind in (1, 2, 3, 4, 5, 14, 18)),
    seal(2, length(2), strings(b"a", b"a")),
    seal(5, length(1), string(b"a"), pack("<d", float("nan"))),
]


def restore_arguments(d):
    absolute = d.chance(0.3)
    usual = d.pick(FAR, 1, INT64_MAX) if absolute else d.randrange(10**8, 10**12)
    ttl = d.mostly(d.pick(0, usual), [-1, "x", ""])
    idle = ["IDLETIME", d.mostly(0, [-1, "x"])]
    frequency = ["FREQ", d.mostly(d.pick(0, 255), [-1, 256, "x"])]
    always = [[d.cased("ABSTTL")]] if absolute else []
    options = d.options(["REPLACE"], ["REPLACE"], [idle, frequency], always=always)
    return [d.key(), ttl, d.mostly(d.choice(SOUND), REFUSED), *options]


command("dump", lambda d: [d.key()], view=views.kind_only, weight=0.3)
# Without its ABSTTL, a time of 1 would pass during the run.
command("restore", restore_arguments, damaged=False)
