from tests.differential import views
from tests.differential.dice import INT64_MAX, INT64_MIN
from tests.differential.families.keys import scan_cursor, scan_options
from tests.differential.registry import command


def hrandfield_arguments(d):
    if d.chance(0.2):
        return [d.hash_key()]
    count = d.mostly(d.randint(-6, 6), [100, -100, 600, INT64_MAX, INT64_MIN, "x"], 0.3)
    return [d.hash_key(), count, *d.options(["WITHVALUES"])]


def random_fields(reply, words, connection):
    """The reply's shape, and whether its fields are the hash's and as distinct as was asked."""
    if reply.value in (None, []):
        return reply
    stored = dict(views.pairs(connection.call("HGETALL", words[1]).plain()))
    if len(words) == 2:
        return reply.kind, reply.value in stored
    drawn = reply.plain()
    if len(words) == 3:
        drawn = [(field, stored.get(field)) for field in drawn]
    elif reply.value[0].kind != "*":
        drawn = views.pairs(drawn)
    genuine = all(field in stored and stored[field] == value for field, value in drawn)
    distinct = int(words[2]) < 0 or len(dict(drawn)) == len(drawn)
    return reply.kind, [item.kind for item in reply.value], genuine, distinct


def scanned_fields(items, words):
    return items if b"novalues" in map(bytes.lower, words[3:]) else views.pairs(items)


command("hset", lambda d: [d.hash_key(), *d.field_values()], weight=8)
command("hmset", lambda d: [d.hash_key(), *d.field_values()])
command("hsetnx", lambda d: [d.hash_key(), d.field(), d.value()])
command("hget hexists hstrlen", lambda d: [d.hash_key(), d.field()])
command("hmget hdel", lambda d: [d.hash_key(), *d.fields()], weight=2)
command("hlen", lambda d: [d.hash_key()])
command("hkeys hvals", lambda d: [d.hash_key()], view=views.unordered, weight=0.5)
command("hgetall", lambda d: [d.hash_key()], view=views.unordered_pairs)
command("hincrby", lambda d: [d.hash_key(), d.field(), d.integer()], weight=2)
command("hincrbyfloat", lambda d: [d.hash_key(), d.field(), d.real()], weight=2)
command("hrandfield", hrandfield_arguments, view=random_fields)
command(
    "hscan",
    lambda d: [d.hash_key(), scan_cursor(d), *scan_options(d, "NOVALUES")],
    view=views.whole_scan(cursor_at=2, group=scanned_fields),
)
