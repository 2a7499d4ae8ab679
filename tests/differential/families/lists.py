from tests.differential.dice import KEYS, LIST_KEYS
from tests.differential.registry import command

# Redis takes up to 100 ms to notice a timeout, so commands that may wait are rare. They are never
# damaged, which could turn another number into the timeout.
WAITING = {"weight": 0.1, "damaged": False}


def key(d):
    return d.mostly(d.choice(LIST_KEYS), KEYS)


def keys(d):
    return d.several(lambda: key(d), 3)


def element(d):
    if d.chance(0.8):
        return d.pick("a", "b", "c", "", 7, "x" * 254, "x" * 255)
    return d.mostly(d.value(), ["y" * 3000, "z" * 20_000])


def elements(d):
    """Sometimes enough to fill several chunks."""
    if d.chance(0.1):
        return [d.pick("a", "b", f"element-{n}") for n in range(d.pick(100, 400, 1500))]
    return d.several(lambda: element(d))


def index(d):
    return d.mostly(d.integer(), [d.randint(-1500, 1500)], 0.3)


def end(d):
    return d.cased(d.mostly(d.pick("LEFT", "RIGHT"), ["UP", ""], 0.05))


def count(d):
    return d.mostly(d.integer(), [100, 1000])


def timeout(d):
    return d.mostly(d.pick("0.001", "1e-9", ".002"), ["-1", "x", "", "nan", "inf", "1e16"], 0.3)


def multi_pop(d):
    names = keys(d)
    number = d.mostly(len(names), [0, -1, len(names) + 1, len(names) + 9, "x"])
    return [number, *names, end(d), *d.options([["COUNT", count(d)]])]


def lpos_options(d):
    return d.options([["RANK", d.integer()]], [["COUNT", count(d)]], [["MAXLEN", count(d)]])


command("lpush rpush", lambda d: [key(d), *elements(d)], weight=4)
command("lpushx rpushx", lambda d: [key(d), *elements(d)], weight=0.5)
command("lpop rpop", lambda d: [key(d), *([count(d)] if d.chance(0.5) else [])])
command("lmpop", multi_pop)
command("lmove", lambda d: [key(d), key(d), end(d), end(d)])
command("rpoplpush", lambda d: [key(d), key(d)], weight=0.5)
command("blpop brpop", lambda d: [*keys(d), timeout(d)], **WAITING)
command("blmpop", lambda d: [timeout(d), *multi_pop(d)], **WAITING)
command("blmove", lambda d: [key(d), key(d), end(d), end(d), timeout(d)], **WAITING)
command("brpoplpush", lambda d: [key(d), key(d), timeout(d)], **WAITING)
command("llen", lambda d: [key(d)], weight=0.5)
command("lindex", lambda d: [key(d), index(d)])
command("lrange", lambda d: [key(d), index(d), index(d)])
command("ltrim", lambda d: [key(d), d.mostly(d.randrange(3), [index(d)], 0.3), index(d)])
command("lpos", lambda d: [key(d), element(d), *lpos_options(d)], weight=2)
command("lset lrem", lambda d: [key(d), index(d), element(d)])
command(
    "linsert",
    lambda d: [
        key(d),
        d.cased(d.mostly(d.pick("BEFORE", "AFTER"), ["AT"])),
        element(d),
        element(d),
    ],
)
