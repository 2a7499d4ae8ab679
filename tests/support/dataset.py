"""All that a server holds, in a form that two servers can be compared by."""


def pairs(items):
    return dict(zip(items[::2], items[1::2], strict=True))


def groups(stream):
    """Without when a consumer was last seen, which no log carries."""
    for group in map(pairs, stream[b"groups"]):
        consumers = [(c[b"name"], c[b"pending"]) for c in map(pairs, group[b"consumers"])]
        yield group | {b"consumers": consumers}


def value(ask, key):
    def timed(letter, keyword, members):
        deadlines = ask(f"{letter}PEXPIRETIME", key, keyword, len(members), *members)
        # A server that lacks the command has no such deadlines.
        return members, deadlines if isinstance(deadlines, list) else [-1] * len(members)

    match ask("TYPE", key):
        case b"string":
            return ask("GET", key)
        case b"list":
            return ask("LRANGE", key, 0, -1)
        case b"hash":
            return timed("H", "FIELDS", dict(sorted(pairs(ask("HGETALL", key)).items())))
        case b"set":
            return timed("S", "MEMBERS", sorted(ask("SMEMBERS", key)))
        case b"zset":
            scores = pairs(ask("ZRANGE", key, 0, -1, "WITHSCORES"))
            return timed("Z", "MEMBERS", {name: float(score) for name, score in scores.items()})
    stream = pairs(ask("XINFO", "STREAM", key, "FULL", "COUNT", 0))
    kept = (b"entries", b"last-generated-id", b"entries-added", b"max-deleted-entry-id")
    return [stream[name] for name in kept], list(groups(stream))


def dataset(connection):
    """{(database, key): (deadline, value)}. Leaves database 0 selected."""

    def ask(*words):
        return connection.call(*words).plain()

    found = {}
    for db in reversed(range(16)):
        ask("SELECT", db)
        found |= {(db, k): (ask("PEXPIRETIME", k), value(ask, k)) for k in ask("KEYS", "*")}
    return found
