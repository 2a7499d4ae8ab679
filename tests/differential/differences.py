"""Every intended difference from Redis 8.8. docs/compatibility.md explains each, by its title.

An example proves that a difference still exists: requests separated by ";", then what each server
makes of the last one, as replies and "#" and event names, with their fields if there are several.
Redis runs it with its background expiry off, and SLEEP lets a deadline of 1 ms pass. Requests
joined by "&" are sent together, and count as one.

Where random commands can meet a difference, `blur` removes it from the outcome of both servers,
or else `avoid` keeps such requests from being sent. Prefer the first: it hides less.
"""

import time
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple


class Difference(NamedTuple):
    title: str
    example: str = ""  # empty if Redis cannot be asked in passing; tests/e2e then checks our side
    ours: str = ""  # these two are regular expressions
    redis: str = ""
    commands: str = ""  # the first words of the requests that the next two are asked about
    avoid: Callable = lambda words: False
    blur: Callable = lambda outcome: outcome


def restoring(value, ttl=0, version=14):
    """With a checksum of zero, which is not checked, the payload is ASCII."""
    return f"RESTORE k {ttl} '{value}{version:c}{chr(0) * 9}'"


def lowered(words):
    return [word.lower() for word in words]


def has_past_deadline(words):
    now = {b"ex": 0, b"px": 0, b"exat": time.time(), b"pxat": time.time() * 1000}
    pairs = pairwise(lowered(words))
    return any(unit in now and when.isdigit() and int(when) <= now[unit] for unit, when in pairs)


def deletes_a_field_twice(words):
    _, *pairs = words[lowered([*words, b"fields"]).index(b"fields") + 1 :] or [b""]
    return has_past_deadline(words) and len(set(pairs[::2])) < len(pairs[::2])


def has_nx_or_xx_after_comparison(words):
    comparisons = (b"ifeq", b"ifne", b"ifdeq", b"ifdne")
    words = lowered(words)
    return any(
        word in comparisons and {b"nx", b"xx"} & set(words[at + 2 :])
        for at, word in enumerate(words)
    )


def sets_a_with_n_o_or_c(words):
    spelled_out = set(b"g$lshzxetda")
    flags = [
        set(value) for name, value in pairwise(words) if name.lower() == b"notify-keyspace-events"
    ]
    return any((ord("A") in each or each >= spelled_out) and each & set(b"noc") for each in flags)


def has_loose_cursor(words):
    return b"+0" in words[1:3] or b" 0" in words[1:3]


def has_only_stars(words):
    fewest = 1 if words[0].lower() == b"pubsub" else 2
    return any(len(word) >= fewest and not word.strip(b"*") for word in words)


def claims_after_history(words):
    words = lowered(words)
    rest = words[words.index(b"streams") + 1 :]
    return b"claim" in words and any(a != b == b">" for a, b in pairwise(rest[len(rest) // 2 :]))


def events_in_any_order(outcome):
    return outcome._replace(events=sorted(outcome.events))


def last_reply_only(outcome):
    return outcome._replace(replies=outcome.replies[-1:])


def no_events_with_an_error(outcome):
    is_error = getattr(outcome.replies[0], "kind", None) == "-"
    return outcome._replace(events=[]) if is_error else outcome


def start_of_an_error(outcome):
    [reply] = outcome.replies
    return outcome._replace(replies=[reply.value[:4096].rstrip()]) if reply.kind == "-" else outcome


def unsigned_zeroes(outcome):
    return outcome._replace(
        replies=[repr(each).replace("b'-0'", "b'0'") for each in outcome.replies]
    )


LARGEST_ID = f"{2**64 - 1}-{2**64 - 1}"
DEAD_FIELD = "HSET h live 1; HSETEX h PX 1 FIELDS 1 dead 1; SLEEP"
DEAD_HASH = "HSETEX h PX 1 FIELDS 1 dead 1; SLEEP"

DIFFERENCES = [
    # What is past its deadline is gone.
    Difference("DBSIZE with a dead key", "SET k v PX 1; SLEEP; DBSIZE", ":0", ":1"),
    Difference("HLEN with a dead field", f"{DEAD_FIELD}; HLEN h", ":1", ":2"),
    Difference("EXISTS when every field is dead", f"{DEAD_HASH}; EXISTS h", ":0 # keymiss", ":1"),
    Difference(
        "HEXPIRE on a dead field",
        f"{DEAD_FIELD}; HEXPIRE h 100 FIELDS 1 dead",
        r"\*\[:-2\]",
        r"\*\[:1\] # hexpire",
    ),
    Difference(
        "HSETEX KEEPTTL on a dead field",
        f"{DEAD_FIELD}; HSETEX h KEEPTTL FIELDS 1 dead 2; HGET h dead",
        r"\$b'2'",
        r"\$ # hexpired",
    ),
    Difference("HSET on a dead field", f"{DEAD_FIELD}; HSET h dead 2", ":1 # hset", ":0 # hset"),
    Difference("HDEL on a dead field", f"{DEAD_FIELD}; HDEL h dead", ":0", ":1 # hdel"),
    Difference(
        "Reading a dead last field", f"{DEAD_HASH}; HGET h dead", r"\$ # keymiss", r"\$ # del"
    ),
    Difference(
        "WATCH on a key whose field dies",
        "HSET h live 1; HSETEX h PX 300 FIELDS 1 dying 1; WATCH h; "
        + "SLEEP; " * 16
        + "MULTI & EXEC",
        r"\+b'OK' \*",
        r"\+b'OK' \*\[\]",
    ),
    # Commands.
    Difference(
        "MSETEX with a past deadline",
        "SET k v; MSETEX 1 k w PXAT 1",
        ":1 # del",
        ":1 # overwritten expire set",
        commands="msetex",
        avoid=has_past_deadline,
    ),
    Difference(
        "Order of MSETEX's events",
        "MSETEX 1 k v EX 100",
        ":1 # new set expire",
        ":1 # new expire set",
        commands="msetex",
        blur=events_in_any_order,
    ),
    Difference(
        "NX or XX after a comparison in SET",
        "SET k v IFNE w NX",
        "-b'ERR syntax error'",
        r"\+b'OK' # new set",
        commands="set",
        avoid=has_nx_or_xx_after_comparison,
    ),
    Difference(
        "SET GET with a malformed digest",
        "SET k v; SET k w GET IFDEQ x",
        "-b'ERR must be .*'",
        r"\$b'v' -b'ERR must be .*'",
        commands="set",
        blur=last_reply_only,
    ),
    Difference(
        "HSETEX with a past deadline and a field named twice",
        "HSETEX h PXAT 1 FIELDS 2 f 1 f 2",
        r":1 # new hset\[1:f,1:f\] hdel del",
        r":1 # new hset\[1:f,1:f\] hdel\[1:f,1:f\] del",
        commands="hsetex",
        avoid=deletes_a_field_twice,
    ),
    Difference(
        "A malformed read of a missing key",
        "HTTL missing FIELDS 0 f",
        "-b'ERR Number of fields .*'",
        "-b'ERR Number of fields .*' # keymiss",
        commands="httl hpttl hexpiretime hpexpiretime lcs",
        blur=no_events_with_an_error,
    ),
    Difference(
        "A cursor with a sign or spaces",
        "SCAN +0",
        "-b'ERR invalid cursor'",
        r"\*.*",
        commands="scan hscan sscan zscan",
        avoid=has_loose_cursor,
    ),
    Difference(
        "Reading back the event flags n, o and c beside A",
        "CONFIG SET notify-keyspace-events AKn; CONFIG GET notify-keyspace-events",
        r".*'AnK'\]",
        r".*'AK'\]",
        commands="config",
        avoid=sets_a_with_n_o_or_c,
    ),
    Difference(
        "Stars against an empty name",
        "SET '' v; KEYS **",
        r"\*\[\$b''\]",
        r"\*\[\]",
        commands="keys scan hscan sscan zscan pubsub",
        avoid=has_only_stars,
    ),
    Difference(
        "A score of -0",
        f"ZADD z -0 {'m' * 65}; ZSCORE z {'m' * 65}",
        r"\$b'0'",
        r"\$b'-0'",
        commands="zadd zincrby zscore zmscore zrank zrevrank zscan zrange zrevrange zrangebyscore "
        "zrevrangebyscore zpopmin zpopmax zmpop bzpopmin bzpopmax bzmpop zunion zinter zdiff",
        blur=unsigned_zeroes,
    ),
    Difference(
        "A zero byte in a range of scores",
        commands="zcount zrange zrangestore zrangebyscore zrevrangebyscore zremrangebyscore",
        avoid=lambda words: any(word.endswith(b"1\0") for word in words),
    ),
    Difference(
        "ZSCAN's scores",
        f"ZADD z 0.1 {'m' * 65}; ZSCAN z 0",
        r".*'0\.1'.*",
        r".*'0\.10000000000000001'.*",
    ),
    Difference(
        "LSET with an index past 32 bits",
        "RPUSH l a; LSET l 4294967296 b",
        "-b'ERR index out of range'",
        r"\+b'OK' # lset",
        commands="lset",
        avoid=lambda words: any(len(word) >= 10 for word in words[2:3]),
    ),
    # Clients and tools.
    Difference(
        "SWAPDB and client-side caches",
        "HELLO 3; CLIENT TRACKING on; GET k; SWAPDB 0 1",
        r"\+b'OK' >.*invalidate.*",
        r"\+b'OK'",
    ),
    Difference(
        "Consumer groups and client-side caches",
        "HELLO 3; CLIENT TRACKING on; XADD s 1 f v; XINFO GROUPS s; XGROUP CREATE s g $",
        r"\+b'OK' >.*invalidate.*",
        r"\+b'OK' #.*",
    ),
    Difference("Invalidations in BCAST mode"),
    Difference(
        "Many prefixes in CLIENT TRACKING",
        "CLIENT TRACKING on BCAST" + "".join(f" PREFIX {n}:" for n in range(1025)),
        "-b'ERR A client can track at most 1024 prefixes'",
        r"\+b'OK'",
    ),
    Difference("CLIENT REPLY inside MULTI"),
    Difference(
        "MONITOR sent twice",
        "MONITOR & MONITOR & RESET",
        r"\+b'OK' \+b'OK' \+b'RESET'",
        r"\+b'OK' \+b'RESET'",
    ),
    Difference("OBJECT ENCODING", "SET k 1; APPEND k 2; OBJECT ENCODING k", ".b'int'", ".b'raw'"),
    Difference(
        "A script's commands in the slow log",
        "CONFIG SET slowlog-log-slower-than 0; CLIENT SETNAME me; "
        "EVAL 'redis.call([[time]])' 0 & SLOWLOG GET 2",
        r".*'time'\], .b'127.*', .b'me'\]\]",
        r".*'time'\], .b'', .b''\]\]",
    ),
    Difference("Timing of quick commands"),
    # Streams.
    Difference("Idempotent producers", "XADD x IDMPAUTO p * f v", "-b'ERR IDMP .*", r"\$.*"),
    Difference(
        "A stream's blocks",
        "XADD x 1 f v; XINFO STREAM x",
        ".*'radix-tree-nodes', :1,.*",
        ".*'radix-tree-nodes', :2,.*",
    ),
    Difference("A stream ID with a sign or spaces", "XADD x +1 f v", "-b'ERR Inv.*", r"\$b'1-0'.*"),
    Difference(
        "XREADGROUP from the largest ID",
        f"XGROUP CREATE x g 0 MKSTREAM; XREADGROUP GROUP g c STREAMS x {LARGEST_ID}",
        r"\*\[.*",
        r"\* #.*",
        commands="xreadgroup",
        avoid=lambda words: LARGEST_ID.encode() in words,
    ),
    Difference(
        "CLAIM when XREADGROUP also reads history",
        "XADD x 1 f v; XGROUP CREATE x g 0; XREADGROUP GROUP g c CLAIM 0 STREAMS x x 0 >",
        r".*'v'\], :0, :0\].*",
        r".*'v'\]\].*",
        commands="xreadgroup",
        avoid=claims_after_history,
    ),
    Difference(
        "XREAD of a missing key",
        "XREAD STREAMS x 0",
        r"\* # keymiss",
        r"\* # keymiss keymiss",
        commands="xread",
        blur=lambda outcome: outcome._replace(events=set(outcome.events)),
    ),
    Difference(
        "An error about a missing stream or group",
        "XPENDING x g",
        "-b.NOGROUP [^#]*",
        "-b.NOGROUP .* # keymiss",
        commands="xinfo xpending xclaim xautoclaim",
        blur=no_events_with_an_error,
    ),
    Difference(
        "The lag of a group that has read more than XSETID says was added",
        "XADD x 1 f v; XADD x 2 f v; XADD x 3 f v; XGROUP CREATE x g 3 ENTRIESREAD 3; "
        "XTRIM x MAXLEN 1; XSETID x 3 ENTRIESADDED 1; XINFO GROUPS x",
        r".*'lag', \$\].*",
        ".*'lag', :-2.*",
    ),
    Difference("XGROUP SETID while a consumer waits"),
    # DUMP and RESTORE.
    Difference("The bytes of a DUMP", "SET k v; DUMP k", r".*v\\x0b\\x00.*", r".*v\\x0e\\x00.*"),
    Difference(
        "A payload from Valkey 9", restoring("\0\1v", version=80), r"\+b'OK'.*", "-b'ERR DUMP.*"
    ),
    Difference(
        "A payload with something that we cannot hold",
        restoring("\x1c\1\0\0\3\1a"),
        "-b'ERR Bad data format: this server has no arrays'",
        r"\+b'OK'.*",
    ),
    Difference(
        "A damaged payload with a valid checksum",
        restoring("\0\1v and more"),
        "-b'ERR Bad data format'",
        r"\+b'OK'.*",
    ),
    Difference(
        "Dead fields in a payload",
        restoring("\x16\1\1\1f\1v"),
        r"\+b'OK'",
        r"\+b'OK' # new restore",
    ),
    Difference(
        "RESTORE with a TTL that overflows",
        restoring("\0\1v", ttl=2**63 - 1),
        "-b.ERR invalid expire time.*",
        r"\+b'OK'",
    ),
    # Limits and self-description.
    Difference("HRANDFIELD, SRANDMEMBER or ZRANDMEMBER with a huge negative count"),
    Difference(
        "A long argument in an error",
        f"EXPIRE k 1 {'x' * 5000}",
        ".* x{4096}'",
        ".* x{5000}'",
        commands="hexpire hpexpire hexpireat hpexpireat hgetex hsetex",
        blur=start_of_an_error,
    ),
    Difference("Bulk data that does not end in CRLF"),
    Difference("A client that sends commands and does not read"),
    Difference("OBJECT and MEMORY USAGE in the keyspace counters"),
    Difference("XAUTOCLAIM with a huge COUNT"),
    Difference("A subscriber that falls behind"),
    Difference(
        "Key flags in COMMAND",
        "COMMAND GETKEYSANDFLAGS SET k v",
        ".*RW.*access.*update.*",
        ".*OW.*update.*",
    ),
    Difference(
        "COMMAND GETKEYS of an MSETEX that lacks its last value",
        "COMMAND GETKEYS MSETEX 2 a 1 b",
        "-b'ERR Invalid arguments .*'",
        r"\*\[\$b'a', \$b'b'\]",
        commands="command",
        avoid=lambda words: lowered(words[2:4]) == [b"msetex", b"%g" % ((len(words) - 3) / 2)],
    ),
    Difference("COMMAND DOCS", "COMMAND DOCS get", "(?!.*since).*", ".*since.*"),
    Difference("HELP texts", "CONFIG HELP", ".*Show the settings.*", ".*Subcommands are.*"),
    Difference(
        "BGREWRITEAOF with appendonly no",
        "CONFIG SET appendonly no; BGREWRITEAOF",
        ".*no log to compact.*",
        ".*rewriting started.*",
    ),
    Difference(
        "OOM under a volatile policy",
        "CONFIG SET maxmemory 1 maxmemory-policy volatile-lru; SET k v",
        "-b.OOM .* No key with a TTL is left for volatile-lru to evict..",
        "-b.OOM .*'maxmemory'..",
    ),
    Difference("The setting hz", "CONFIG SET hz 501; CONFIG GET hz", ".*'501'.*", ".*'500'.*"),
    Difference(
        "The setting proto-max-bulk-len",
        "CONFIG SET proto-max-bulk-len 2gb",
        "-b.ERR CONFIG SET failed .*",
        r"\+b'OK'",
    ),
    Difference("The defaults of appendonly and save"),
    Difference("BGSAVE during a compaction"),
    Difference("PING while the log cannot be written"),
    Difference("A SAVE that fails"),
    Difference("A log and a snapshot in dir"),
    Difference("The default address"),
    Difference("Functions", "FCALL f 0", ".*has no functions.*", ".*Function not found.*"),
    Difference("SCRIPT DEBUG YES or SYNC"),
    Difference("A script that takes too much memory"),
    Difference(
        "math.randomseed and cjson's settings",
        "EVAL cjson.encode_number_precision(2) 0; EVAL 'return cjson.encode(1/3)' 0",
        ".*'0.33333333333333'",
        ".*'0.33'",
    ),
    Difference(
        "Tuning the garbage collector",
        "EVAL 'collectgarbage(ARGV[1], 150) return collectgarbage(ARGV[1], 200)' 0 setpause",
        ":200",
        ":150",
    ),
    Difference("The order of a table's keys"),
    Difference(
        "The order of encoded keys",
        "EVAL 'return cjson.encode{x = 1, y = 2}' 0",
        '.*"x":1,"y":2.*',
        '.*"y":2,"x":1.*',
    ),
    Difference(
        "The length of an array that holds a nil",
        "EVAL 'return (function(...) return #{...} end)(1, nil, 3)' 0",
        ":1",
        ":3",
    ),
    Difference("A newline in a script's error"),
    Difference(
        "arg in a function with ...",
        "EVAL 'return (function(...) return arg.n end)(7)' 0",
        ".*nonexistent global variable 'arg'.*",
        ":1",
    ),
    Difference(
        "string.dump, table.setn and cjson.decode_array_with_array_mt",
        "EVAL 'return type(string.dump)' 0",
        ".*'nil'",
        ".*'function'",
    ),
    Difference(
        "A number joined with ..",
        "EVAL 'return 100000000000005 .. KEYS[1]' 1 k",
        ".*'1.0000000000001e.14k'",
        ".*'1e.14k'",
    ),
    Difference("NaN as text", "EVAL 'return 0/0 .. KEYS[1]' 1 k", ".*'nank'", ".*'-nank'"),
    Difference("os.clock"),
    Difference(
        "cmsgpack with an unsigned integer from 2^63 up",
        r"""EVAL 'return cmsgpack.unpack("\207" .. ("\255"):rep(8)) > 0' 0""",
        ":1",
        r"\$",
    ),
    Difference(
        "An error in a function's return f()",
        "EVAL 'local function f() return redis.call() end\nf()' 0",
        ".*user_script:2.*",
        ".*user_script:1.*",
    ),
    Difference("A no-writes script under CLIENT PAUSE WRITE"),
]


def concerning(words):
    name = words[0].lower().decode("latin-1")
    return [difference for difference in DIFFERENCES if name in difference.commands.split()]


def is_avoided(words):
    return any(each.avoid(words) for each in concerning(words))


def overlook_differences(words, outcome):
    for difference in concerning(words):
        outcome = difference.blur(outcome)
    return outcome
