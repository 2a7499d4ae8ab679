from tests.differential.dice import INT64_MAX, INT64_MIN
from tests.differential.registry import command

MAX_STRING = 512 * 1024 * 1024
# The digests of "a", "b" and "1", which are common values, then malformed ones.
DIGESTS = ["e6c632b61e964e1f", "575A0B1C44D8843F", "65cd25028f98f158", "z" * 16, "65cd", ""]


def comparisons(d):
    by_value = [[name, d.value()] for name in ("IFEQ", "IFNE")]
    return by_value + [[name, d.choice(DIGESTS)] for name in ("IFDEQ", "IFDNE")]


def key_values(d):
    return [word for _ in range(d.randint(1, 3)) for word in (d.string_key(), d.value())]


def set_arguments(d):
    options = d.options(["NX", "XX", *comparisons(d)], ["GET"], [*d.expiries(), "KEEPTTL"])
    return [d.string_key(), d.value(), *options]


def msetex_arguments(d):
    words = key_values(d)
    count = d.mostly(len(words) // 2, [0, -1, 1, 5, 2**31, "x"])
    return [count, *words, *d.options(["NX", "XX"], [*d.expiries(), "KEEPTTL"])]


def increx_arguments(d):
    step, number = d.pick(("BYINT", d.integer), ("BYFLOAT", d.real))
    if d.chance(0.05):
        # From one end of the range to the other is a step too far.
        end = d.pick(INT64_MIN, INT64_MAX, 0) if step == "BYINT" else d.pick("1e4932", "-1e4932", 0)
        return [d.string_key(), step, 1, "LBOUND", end, "UBOUND", end, "SATURATE"]
    options = d.options(
        [["LBOUND", number()]],
        [["UBOUND", number()]],
        ["SATURATE"],
        [*d.expiries(), "PERSIST"],
        always=[
            d.one_of([step, number()]) if d.chance(0.85) else [],
            d.one_of("ENX") if d.chance(0.15) else [],
        ],
    )
    return [d.string_key(), *options]


def setrange_arguments(d):
    offset = d.mostly(d.randrange(70), [-1, 300, MAX_STRING + 1, INT64_MAX, "x"], 0.2)
    return [d.string_key(), offset, d.value()]


def lcs_arguments(d):
    options = d.options(["LEN", "IDX", "IDX"], ["WITHMATCHLEN"], [["MINMATCHLEN", d.integer()]])
    return [d.string_key(), d.string_key(), *options]


command("set", set_arguments, weight=8)
command("setex", lambda d: [d.string_key(), d.time("EX"), d.value()])
command("psetex", lambda d: [d.string_key(), d.time("PX"), d.value()])
command("setnx getset append", lambda d: [d.string_key(), d.value()])
command("mset msetnx", key_values)
command("msetex", msetex_arguments, weight=2)
command("get getdel strlen digest incr decr", lambda d: [d.string_key()])
command("getex", lambda d: [d.string_key(), *d.options([*d.expiries(), "PERSIST"])], weight=2)
command("mget", lambda d: d.several(d.key))
command("delex", lambda d: [d.string_key(), *d.options([*comparisons(d), ["IF", "a"]])], weight=2)
command("incrby decrby", lambda d: [d.string_key(), d.integer()])
command("incrbyfloat", lambda d: [d.string_key(), d.real()], weight=2)
command("increx", increx_arguments, weight=6)
command("setrange", setrange_arguments)
command("getrange substr", lambda d: [d.string_key(), d.integer(), d.integer()])
command("lcs", lcs_arguments, weight=2)
