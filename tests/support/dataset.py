"""All that a server holds, in a form that two servers can be compared by.

How much of a stream must agree depends on how it travelled, so the caller picks a view of it.
"""


def named(items):
    return dict(zip(items[::2], items[1::2], strict=True))


def stream_as_logged(stream):
    """Without when a consumer was last seen, which no log carries."""
    kept = (b"entries", b"last-generated-id", b"entries-added", b"max-deleted-entry-id")
    return [stream[name] for name in kept], [
        group
        | {b"consumers": [(c[b"name"], c[b"pending"]) for c in map(named, group[b"consumers"])]}
        for group in map(named, stream[b"groups"])
    ]


def stream_as_replicated(stream):
    """What primaries and replicas of every make agree on."""
    return [stream[name] for name in (b"entries", b"last-generated-id", b"entries-added")], [
        (
            group[b"name"],
            group[b"last-delivered-id"],
            [(entry, owner, count) for entry, owner, _, count in group[b"pending"]],
            [consumer[1] for consumer in group[b"consumers"]],
        )
        for group in map(named, stream[b"groups"])
    ]


def stream_as_dumped(stream):
    """What all three servers tell of a stream."""
    groups = [named(group) for group in stream.pop(b"groups")]
    for group in groups:
        group.pop(b"nacked-count", None)
    return groups, {
        name: value
        for name, value in stream.items()
        if not name.startswith((b"radix", b"idmp", b"pids", b"iids"))
    }


def value(connection, key, stream_view):
    def ask(*words):
        return connection.call(*words).plain()

    def member_deadlines(letter, members):
        deadlines = ask(f"{letter}PEXPIRETIME", key, "MEMBERS", len(members), *members)
        # A server that lacks the command has no such deadlines.
        return deadlines if isinstance(deadlines, list) else [-1] * len(members)

    match ask("TYPE", key):
        case b"string":
            return ask("GET", key)
        case b"list":
            return ask("LRANGE", key, 0, -1)
        case b"hash":
            fields = dict(sorted(named(ask("HGETALL", key)).items()))
            return fields, ask("HPEXPIRETIME", key, "FIELDS", len(fields), *fields)
        case b"set":
            members = sorted(ask("SMEMBERS", key))
            return members, member_deadlines("S", members)
        case b"zset":
            scores = named(ask("ZRANGE", key, 0, -1, "WITHSCORES"))
            return [(name, float(s)) for name, s in scores.items()], member_deadlines("Z", scores)
        case kind:
            assert kind == b"stream"
            return stream_view(named(ask("XINFO", "STREAM", key, "FULL", "COUNT", 0)))


def dataset(connection, stream_view=stream_as_logged):
    """{(database, key): (deadline, value)}. Leaves database 0 selected."""
    found = {}
    for db in reversed(range(16)):
        connection.call("SELECT", db)
        for key in connection.call("KEYS", "*").plain():
            deadline = connection.call("PEXPIRETIME", key).plain()
            found[db, key] = deadline, value(connection, key, stream_view)
    return found
