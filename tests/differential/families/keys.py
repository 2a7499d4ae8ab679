from tests.differential import views
from tests.differential.registry import command


def scan_cursor(d):
    return d.mostly(0, ["x", "-1", "", "00", "+0", "0x", 2**64])


def scan_options(d, own):
    count = d.mostly(d.pick(1, 10, 1000), [0, -1, "x", 2**63 - 1])
    foreign = [d.one_of("NOVALUES", ["TYPE", "hash"])] if d.chance(0.05) else []
    return d.options([["MATCH", d.pattern()]], [["COUNT", count]], [own], always=foreign)


def scan_arguments(d):
    return [scan_cursor(d), *scan_options(d, ["TYPE", d.pick("string", "HASH", "list", "x")])]


def copy_arguments(d):
    return [d.key(), d.key(), *d.options([["DB", d.database()]], ["REPLACE"])]


def existing_key(reply, words, connection):
    return reply if reply.value is None else (reply.kind, connection.call("EXISTS", reply.value))


command("del unlink", lambda d: d.several(d.key, 3), weight=0.7)
command("exists touch", lambda d: d.several(d.key))
command("type", lambda d: [d.key()])
command("rename renamenx", lambda d: [d.key(), d.key()], weight=0.7)
command("copy", copy_arguments)
command("move", lambda d: [d.key(), d.database()])
command("select", lambda d: [d.database()], weight=0.3)
command("swapdb", lambda d: [d.database(), d.database()], weight=0.3)
command("flushdb flushall", lambda d: d.options(["SYNC", "ASYNC"]), weight=0.08)
command("dbsize")
command("randomkey", view=existing_key)
command("keys", lambda d: [d.pattern()], view=views.unordered)
command("scan", scan_arguments, view=views.whole_scan(cursor_at=1))
