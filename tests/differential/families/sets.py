from tests.differential import views
from tests.differential.dice import EDGE_INTEGERS, INT64_MAX, INT64_MIN, KEYS
from tests.differential.families.keys import scan_cursor, scan_options
from tests.differential.registry import command

SET_KEYS = ["set1", "set2", "set3", "set" * 30]
# Only integers go here, and fewer than 512 different ones, so the order of members is defined.
INTEGER_KEYS = [b"integers1", b"integers2"]


def set_key(d):
    return d.mostly(d.choice(SET_KEYS), KEYS)


def members(d):
    if d.chance(0.03):
        return list(range(d.pick(128, 512) + d.randint(-3, 3)))
    return d.fields()


def key_and_members(d):
    if d.chance(0.8):
        return [set_key(d), *members(d)]
    return [
        d.choice(INTEGER_KEYS),
        *d.several(lambda: d.mostly(d.randint(-120, 120), EDGE_INTEGERS), 9),
    ]


def sources(d):
    return d.several(lambda: d.mostly(set_key(d), INTEGER_KEYS, 0.3), d.pick(2, 3, 3, 12))


def counted(d, keys):
    return [d.mostly(len(keys), [0, -1, len(keys) + 1, len(keys) - 1, INT64_MAX, "x"], 0.07), *keys]


def limit(d):
    return ["LIMIT", d.mostly(d.randrange(4), [100, -1, INT64_MAX, "x"])]


def optional_count(d):
    count = d.mostly(d.randint(-4, 6), [100, -100, 600, INT64_MAX, INT64_MIN, "x"], 0.2)
    return [count] if d.chance(0.7) else []


def ordered_if_integers(reply, words, connection):
    if all(key in INTEGER_KEYS for key in words[1:]):
        return reply
    return views.unordered(reply, words, connection)


def drawn_from(reply):
    return [reply.value] if reply.kind == "$" else reply.plain()


def random_members(reply, words, connection):
    """The reply's shape, and whether its members are the set's and as distinct as was asked."""
    if reply.value in (None, []):
        return reply
    drawn = drawn_from(reply)
    genuine = all(connection.call("SMISMEMBER", words[1], *drawn).plain())
    return reply.kind, len(drawn), genuine, words[-1][:1] == b"-" or len(set(drawn)) == len(drawn)


def popped_members(reply, words, connection):
    """Puts them back, so that both servers go on with the same set."""
    if reply.value in (None, []):
        return reply
    return reply.kind, len(drawn_from(reply)), connection.call("SADD", words[1], *drawn_from(reply))


command("sadd", key_and_members, weight=6, damaged=False)
command("srem smismember", key_and_members, weight=1.5)
command("sismember", lambda d: [set_key(d), d.field()])
command("scard", lambda d: [set_key(d)])
command("smembers", lambda d: sources(d)[:1], view=ordered_if_integers)
command("smove", lambda d: [set_key(d), set_key(d), d.field()], weight=2)
command("spop", lambda d: [set_key(d), *optional_count(d)], view=popped_members)
command("srandmember", lambda d: [set_key(d), *optional_count(d)], view=random_members)
command("sunion sinter sdiff", sources, view=ordered_if_integers)
command(
    "sunionstore sinterstore sdiffstore",
    lambda d: [set_key(d), *sources(d)],
    weight=0.5,
    damaged=False,
)
command("sintercard", lambda d: [*counted(d, sources(d)), *d.options([limit(d)])])
command(
    "sscan",
    lambda d: [set_key(d), scan_cursor(d), *scan_options(d, ["COUNT", 3])],
    view=views.whole_scan(cursor_at=2),
)
