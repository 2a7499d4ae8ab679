"""IDs never come from the servers' clocks, and idle times are either none or hours."""

from weakref import WeakKeyDictionary

from tests.differential import views
from tests.differential.dice import INT64_MAX, KEYS, STREAM_KEYS
from tests.differential.differences import LARGEST_ID
from tests.differential.registry import command

ADDS_A_MS = 6
HOUR_MS = 3_600_000
ODD_IDS = ["0", "0-0", "0-1", "-", "+", "$", ">", "x", "", "1-", "-1", "1-2-3", "(", "01-02", 2**64]
TIME_FIELDS = {b"idle", b"inactive", b"seen-time", b"active-time"}
LAYOUT_FIELDS = {b"radix-tree-keys", b"radix-tree-nodes", b"idmp-duration", b"idmp-maxsize"}
ADDS = WeakKeyDictionary()


def present_ms(d, adds=0):
    """Creeps on as entries are added, so that new IDs rise and drawn ones are often in use."""
    ADDS[d] = ADDS.get(d, 0) + adds
    return 10 + ADDS[d] // ADDS_A_MS


def key(d):
    return d.mostly(d.choice(STREAM_KEYS), KEYS, 0.04)


def group(d):
    return d.mostly("g", ["other", ""], 0.2)


def consumer(d):
    return d.pick("alice", "bob", "al", "")


def an_id(d):
    ms = present_ms(d) - d.pick(0, 1, 1, 2, 3, d.randrange(10))
    return d.mostly(d.pick(ms, *(f"{ms}-{n}" for n in range(3))), ODD_IDS, 0.05)


def ids(d):
    return d.several(lambda: an_id(d))


def bound(d, open_end):
    return d.mostly(d.pick(open_end, an_id(d), f"({an_id(d)}"), [f"({LARGEST_ID}", "(0-0"], 0.03)


def count(d):
    return d.mostly(d.randint(1, 5), [0, -1, 100, INT64_MAX, "x"], 0.2)


def min_idle(d):
    return d.mostly(d.pick(0, 0, HOUR_MS), [-1, "x", INT64_MAX])


def trimming(d):
    length = d.mostly(d.pick(5, 20, 150, 250), [0, 1, -1, "x"])
    name, threshold = d.pick(("MAXLEN", length), ("MAXLEN", length), ("MINID", an_id(d)))
    mode = d.pick([], ["="], ["~"])
    limit = (
        [["LIMIT", d.pick(0, 1, 100, 150, -1)]] if d.chance(0.4 if "~" in mode else 0.03) else []
    )
    return d.options(["KEEPREF", "DELREF", "ACKED"], always=[[name, *mode, threshold], *limit])


def xadd_arguments(d):
    """Entries are short, so that both servers end their blocks at 100 entries."""
    ms = present_ms(d, adds=1)
    new_id = d.mostly(f"{ms}-*", [ms, f"{ms}-{d.randrange(4)}", d.choice(ODD_IDS), "1-*"], 0.2)
    fields = d.mostly(["f", d.randrange(99)], [["g", ""], ["f", "a", "f", "\0"], ["f"]], 0.2)
    options = d.mostly([], [trimming(d), ["NOMKSTREAM"]], 0.1)
    return [key(d), *options, new_id, *fields]


def streams(d, usual_ids):
    keys = d.several(lambda: key(d), 2)
    return [
        d.cased("STREAMS"),
        *keys,
        *(d.mostly(d.choice(usual_ids), [an_id(d)], 0.3) for _ in keys),
    ]


def read_options(d, *always):
    blocks = [["BLOCK", d.pick(1, -1, "x", INT64_MAX)]] if d.chance(0.03) else []
    return d.options([["COUNT", count(d)]], always=[*always, *blocks])


def xreadgroup_arguments(d):
    extras = d.pick([], [], ["NOACK"], ["CLAIM", min_idle(d)], ["CLAIM", min_idle(d), "NOACK"])
    options = read_options(d, ["GROUP", group(d), consumer(d)])
    return [*options, *extras, *streams(d, [">", ">", ">", 0])]


def position(d):
    read = [["ENTRIESREAD", d.pick(0, 3, 1000, -1, -2, "x")]] if d.chance(0.2) else []
    return [key(d), group(d), d.pick("$", 0, an_id(d)), *(word for each in read for word in each)]


def xpending_arguments(d):
    if d.chance(0.3):
        return [key(d), group(d)]
    idle = ["IDLE", min_idle(d)] if d.chance(0.3) else []
    owner = [consumer(d)] if d.chance(0.4) else []
    return [key(d), group(d), *idle, bound(d, "-"), bound(d, "+"), count(d), *owner]


def xclaim_arguments(d):
    ages = [["IDLE", d.pick(2 * HOUR_MS, 9 * HOUR_MS, -5, "x")], ["TIME", d.pick(1000, INT64_MAX)]]
    retries = [["RETRYCOUNT", d.pick(0, 7, -1)]]
    options = d.options(ages, retries, ["FORCE"], ["JUSTID"], [["LASTID", an_id(d)]])
    return [key(d), group(d), consumer(d), min_idle(d), *ids(d), *options]


def xautoclaim_arguments(d):
    options = d.options([["COUNT", count(d)]], ["JUSTID"])
    return [key(d), group(d), consumer(d), min_idle(d), bound(d, "-"), *options]


def xsetid_arguments(d):
    options = d.options([["ENTRIESADDED", d.pick(0, 9, 500, -1)]], [["MAXDELETEDID", an_id(d)]])
    return [key(d), d.mostly(f"{present_ms(d)}-9", [an_id(d)], 0.5), *options]


def roughly(reply):
    return reply if reply.value < 0 else views.Near(reply.value, views.CLOCK_SLACK_MS)


def timed_row(row):
    """In a pending or a claimed entry, the time comes last but one."""
    *start, time, deliveries = row.value
    return (*start, roughly(time), deliveries) if time.kind == ":" and start else row


def pending_rows(reply, words, connection):
    return reply if len(words) == 3 else [timed_row(row) for row in reply.value]


def delivered(reply, words, connection):
    if reply.value is None:
        return reply
    pairs = views.pairs(reply.value) if reply.kind == "%" else [each.value for each in reply.value]
    return reply.kind, [(name, [timed_row(row) for row in rows.value]) for name, rows in pairs]


def described(reply, words, connection):
    def field(name, value):
        if name in TIME_FIELDS:
            return roughly(value)
        if name == b"lag" and (value.value is None or value.value < 0):
            return None
        if name == b"pending" and value.kind == "*":
            return [timed_row(row) for row in value.value]
        if name in (b"groups", b"consumers") and value.kind == "*":
            return all_described(value, words, connection)
        return value.kind if name in LAYOUT_FIELDS else value

    pairs = views.pairs(reply.value)
    return reply.kind, [(name, field(name.value, value)) for name, value in pairs]


def all_described(reply, words, connection):
    return [described(each, words, connection) for each in reply.value]


def full(d):
    return d.pick([], ["FULL"], ["FULL", "COUNT", count(d)])


def count_option(d):
    return d.options([["COUNT", count(d)]])


command("xadd", xadd_arguments, weight=8)
command("xtrim", lambda d: [key(d), *trimming(d)], weight=0.3)
command("xdel", lambda d: [key(d), *ids(d)], weight=0.4)
command("xsetid", xsetid_arguments, weight=0.2)
command("xlen", lambda d: [key(d)], weight=0.2)
command("xrange", lambda d: [key(d), bound(d, "-"), bound(d, "+"), *count_option(d)], weight=0.5)
command("xrevrange", lambda d: [key(d), bound(d, "+"), bound(d, "-"), *count_option(d)], weight=0.5)
# Damage could make another number the timeout.
command("xread", lambda d: [*read_options(d), *streams(d, [0, "$", "+"])], damaged=False)
command("xreadgroup", xreadgroup_arguments, weight=2, view=delivered, damaged=False)
command("xack", lambda d: [key(d), group(d), *ids(d)])
command("xpending", xpending_arguments, view=pending_rows)
command("xclaim", xclaim_arguments)
command("xautoclaim", xautoclaim_arguments, weight=0.5)
command("xgroup|create", lambda d: [*position(d), *d.options(["MKSTREAM"])])
command("xgroup|setid", position, weight=0.3)
command("xgroup|destroy", lambda d: [key(d), group(d)], weight=0.1)
command(
    "xgroup|createconsumer xgroup|delconsumer",
    lambda d: [key(d), group(d), consumer(d)],
    weight=0.2,
)
command("xinfo|stream", lambda d: [key(d), *full(d)], view=described)
command("xinfo|groups", lambda d: [key(d)], view=all_described)
command("xinfo|consumers", lambda d: [key(d), group(d)], view=all_described, weight=0.5)
command("xgroup|help xinfo|help", view=views.kind_only, weight=0.02)
