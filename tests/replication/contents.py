"""All that a server holds, in a form that servers of every make can agree on."""

from tests.differential.views import pairs


def stream_of(ask, key):
    stream = dict(pairs(ask("XINFO", "STREAM", key, "FULL", "COUNT", 0)))
    groups = [dict(pairs(group)) for group in stream[b"groups"]]
    return [stream[name] for name in (b"entries", b"last-generated-id", b"entries-added")], [
        (
            group[b"name"],
            group[b"last-delivered-id"],
            [(entry, owner, count) for entry, owner, _, count in group[b"pending"]],
            [consumer[1] for consumer in group[b"consumers"]],
        )
        for group in groups
    ]


def value_of(ask, key):
    match ask("TYPE", key):
        case b"string":
            return ask("GET", key)
        case b"list":
            return ask("LRANGE", key, 0, -1)
        case b"set":
            return set(ask("SMEMBERS", key))
        case b"zset":
            return [(m, float(s)) for m, s in pairs(ask("ZRANGE", key, 0, -1, "WITHSCORES"))]
        case b"hash":
            fields = dict(sorted(pairs(ask("HGETALL", key))))
            return fields, ask("HPEXPIRETIME", key, "FIELDS", len(fields), *fields)
        case kind:
            assert kind == b"stream"
            return stream_of(ask, key)


def contents(server):
    connection = server.connect()

    def ask(*words):
        return connection.call(*words).plain()

    found = {}
    for db in range(16):
        ask("SELECT", db)
        for key in ask("KEYS", "*"):
            found[db, key] = value_of(ask, key), ask("PEXPIRETIME", key)
    connection.close()
    return found
