import struct

from tests.differential import views
from tests.differential.dice import INT64_MAX, INT64_MIN, KEYS
from tests.differential.families.keys import scan_cursor, scan_options
from tests.differential.families.sets import SET_KEYS, counted, limit, optional_count
from tests.differential.registry import command

ZSET_KEYS = ["z1", "z2", "z3", "z" * 70]
# Ranges of names are defined only where all scores are equal, as they are in these.
LEX_KEYS = ["lex1", "lex2"]
EDGE_SCORES = [2**15, -(2**15) - 1, 2**31, 2**53 + 1, 2**62, 2**63, "1e308", "5e-324", "1e-400"]


def zset_key(d):
    return d.mostly(d.choice(ZSET_KEYS), KEYS)


def score(d):
    any_double = repr(struct.unpack("d", d.randbytes(8))[0])
    return d.mostly(d.pick(d.randint(-3, 3), d.real()), [*EDGE_SCORES, any_double, "+inf", "-inf"])


def zadd_arguments(d):
    names = d.field_run() if d.chance(0.08) else d.fields()
    if d.chance(0.15):
        return [d.choice(LEX_KEYS), *(word for name in names for word in (0, name))]
    draw = score if len(names) <= 4 else lambda d: d.randint(-40, 40) / 4
    options = d.options(["NX", "XX"], ["GT", "LT"], ["CH"], ["INCR"]) if d.chance(0.5) else []
    pairs = [word for name in names for word in (draw(d), name)]
    return [zset_key(d), *options, *d.mostly(pairs, [pairs[1:], pairs[:-1], []], 0.05)]


def rank_ends(d):
    return [d.mostly(d.randint(-6, 6), [100, -100, INT64_MAX, INT64_MIN, "x"], 0.2) for _ in "ab"]


def score_ends(d):
    ends = [d.pick(-3, "-inf", score(d)), d.pick(3, "+inf", score(d))]
    return [d.pick("", "", "(") + str(end) for end in ends]


def name_ends(d):
    def end():
        return d.pick("[", "(") + d.pick("", "a", "c", "f", f"f{d.randrange(600)}")

    return [d.mostly(d.pick(usual, end()), ["+", "-", "", "a", "-a", "+a"]) for usual in "-+"]


ENDS = {"rank": rank_ends, "score": score_ends, "lex": name_ends}


def key_and_ends(d, kind, reverse=False):
    key = d.choice(LEX_KEYS) if kind == "lex" else zset_key(d)
    return [key, *ENDS[kind](d)[:: -1 if reverse and kind != "rank" else 1]]


def range_options(d, always=()):
    window = ["LIMIT", d.mostly(d.randint(-1, 4), [100, "x"]), d.mostly(d.randint(-2, 5), [100])]
    return d.options([window], ["WITHSCORES"], always=always) if always or d.chance(0.8) else []


def zrange_arguments(d):
    kind, reverse = d.choice(list(ENDS)), d.chance(0.4)
    words = [[d.cased(f"BY{kind}")]] * (kind != "rank") + [[d.cased("REV")]] * reverse
    return [*key_and_ends(d, kind, reverse), *range_options(d, always=words)]


def formula(d, *options):
    keys = d.several(lambda: d.mostly(zset_key(d), SET_KEYS + LEX_KEYS, 0.2), d.pick(2, 3, 10))
    weights = ["WEIGHTS", *(d.mostly(d.randint(-2, 3), [score(d), "inf"]) for _ in keys)]
    aggregate = ["AGGREGATE", d.mostly(d.cased(d.pick("SUM", "MIN", "MAX", "COUNT")), ["x"])]
    groups = {"weights": [weights], "aggregate": [aggregate], "limit": [limit(d)]}
    groups["withscores"] = ["WITHSCORES"]
    stray = [d.choice(list(groups))] if d.chance(0.05) or not options else []
    return [*counted(d, keys), *d.options(*(groups[name] for name in (*options, *stray)))]


def zmpop_arguments(d):
    count = ["COUNT", d.mostly(d.randint(1, 4), [0, -1, 100, "x"])]
    end = d.mostly(d.cased(d.pick("MIN", "MAX")), ["LEFT"])
    return [*counted(d, d.several(lambda: zset_key(d))), end, *d.options([count])]


def timeout(d):
    return d.mostly("0.001", ["-1", "x", "", "1e100"])


def random_members(reply, words, connection):
    """The reply's shape, and whether its members are the set's and as distinct as was asked."""
    if reply.value in (None, []):
        return reply
    if len(words) == 2:
        return reply.kind, connection.call("ZRANK", words[1], reply.value).kind
    drawn = reply.plain()
    if len(words) == 4 and reply.value[0].kind != "*":
        drawn = views.pairs(drawn)
    names, scores = zip(*drawn, strict=True) if len(words) == 4 else (drawn, None)
    stored = tuple(connection.call("ZMSCORE", words[1], *names).plain())
    genuine = None not in stored and scores in (None, stored)
    distinct = int(words[2]) < 0 or len(set(names)) == len(names)
    return reply.kind, [item.kind for item in reply.value], genuine, distinct


def scanned_scores(items, words):
    """As numbers: see "ZSCAN's scores" among the differences."""
    return [(name, float(score.value) + 0) for name, score in views.pairs(items)]


command("zadd", zadd_arguments, weight=10, damaged=False)
command("zincrby", lambda d: [zset_key(d), score(d), d.field()], weight=2)
command("zrem zmscore", lambda d: [d.mostly(zset_key(d), LEX_KEYS), *d.fields()])
command("zcard", lambda d: [zset_key(d)])
command("zscore", lambda d: [zset_key(d), d.field()])
command("zrank zrevrank", lambda d: [zset_key(d), d.field(), *d.options(["WITHSCORE"])])
command(
    "zrandmember",
    lambda d: [zset_key(d), *optional_count(d), *d.options(["WITHSCORES"])],
    view=random_members,
)
command(
    "zscan",
    lambda d: [zset_key(d), scan_cursor(d), *scan_options(d, ["COUNT", 3])],
    view=views.whole_scan(cursor_at=2, group=scanned_scores),
)

command("zrange", zrange_arguments, weight=3)
command("zrangestore", lambda d: [zset_key(d), *zrange_arguments(d)], damaged=False)
command("zrevrange", lambda d: [*key_and_ends(d, "rank"), *range_options(d)])
for kind in ("score", "lex"):
    command(f"zrangeby{kind}", lambda d, k=kind: [*key_and_ends(d, k), *range_options(d)])
    command(f"zrevrangeby{kind}", lambda d, k=kind: [*key_and_ends(d, k, True), *range_options(d)])
for kind in ENDS:
    command(f"zremrangeby{kind}", lambda d, k=kind: key_and_ends(d, k), weight=0.4)
command("zcount", lambda d: key_and_ends(d, "score"))
command("zlexcount", lambda d: key_and_ends(d, "lex"))

command("zpopmin zpopmax", lambda d: [zset_key(d), *optional_count(d)], weight=0.6)
command("zmpop", zmpop_arguments)
# A slip of the hand could make the timeout endless.
command(
    "bzpopmin bzpopmax",
    lambda d: [*d.several(lambda: zset_key(d)), timeout(d)],
    weight=0.2,
    damaged=False,
)
command("bzmpop", lambda d: [timeout(d), *zmpop_arguments(d)], weight=0.2, damaged=False)

command("zunion zinter", lambda d: formula(d, "weights", "aggregate", "withscores"))
command("zdiff", lambda d: formula(d, "withscores"))
command("zintercard", lambda d: formula(d, "limit"))
command(
    "zunionstore zinterstore",
    lambda d: [zset_key(d), *formula(d, "weights", "aggregate")],
    weight=0.5,
)
command("zdiffstore", lambda d: [zset_key(d), *formula(d)], weight=0.5)
