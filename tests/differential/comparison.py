"""Plays the same requests to two servers and finds where they first disagree."""

import re
from typing import NamedTuple

from tests.differential import views
from tests.differential.differences import overlook_differences
from tests.differential.families.server import ALL_EVENTS, CHANGED_SETTINGS
from tests.differential.registry import GENERATORS, name_of
from tests.differential.script import step
from tests.support.resp import encode

# Follows every request, so that any number of replies can be told from the next request's.
MARK = b"end-of-step"
PING_MARK = encode("PING", MARK)
SHRINK_BUDGET_STEPS = 60_000


def abridged(line):
    line = re.sub(r"(.)\1{19,}", lambda run: f"{run[1]}{{{len(run[0])}}}", line)
    return line if len(line) <= 600 else f"{line[:400]} ... {line[-200:]}"


class Outcome(NamedTuple):
    replies: list
    events: list
    messages: list  # what the subscriber received


class Mismatch(NamedTuple):
    steps: list  # the last one shows it
    ours: Outcome
    theirs: Outcome

    def __str__(self):
        lines = [f"  {each}" for each in self.steps[-40:]]
        for part, ours, theirs in zip(Outcome._fields, self.ours, self.theirs, strict=True):
            if ours != theirs:
                lines += [f"{part}:", f"  ours:  {ours}", f"  Redis: {theirs}"]
        return "\n".join(map(abridged, lines))


def read_to_mark(connection):
    replies = []
    while (reply := connection.read()).plain() not in (MARK, [b"pong", MARK]):
        replies.append(reply)
    return replies


class Side:
    """One server, with a client that works, one that subscribes and one that hears all events."""

    def __init__(self, server):
        self.server = server
        self.clients = {}

    def reset(self, protocol):
        for name in ("main", "subscriber", "listener"):
            self.reconnect(name)
            self.clients[name].call("HELLO", protocol)
        self.clients["listener"].call("PSUBSCRIBE", "__*")
        main = self.clients["main"]
        main.call("FLUSHALL")
        main.call("CONFIG", "SET", "notify-keyspace-events", ALL_EVENTS)
        for name, (initial, *_) in CHANGED_SETTINGS.items():
            main.call("CONFIG", "SET", name, initial)
        main.call("CONFIG", "RESETSTAT")

    def reconnect(self, name):
        if old := self.clients.get(name):
            old.write(encode("QUIT"))
            old.read_until_closed()
            old.close()
        self.clients[name] = self.server.connect()

    def send(self, request):
        requests = (encode(*words) for words in (request.words, *request.sequel))
        self.clients[request.client].write(b"".join(requests) + PING_MARK)

    def outcome(self, request, view):
        client = self.clients[request.client]
        if name_of(request.words) == "quit":
            replies = self.clients.pop(request.client).read_until_closed()
            client.close()
            self.reconnect(request.client)
        else:
            replies = read_to_mark(client)
        bystanders = self.clients["listener"], self.clients["subscriber"]
        for bystander in bystanders:
            bystander.write(PING_MARK)
        events, messages = map(read_to_mark, bystanders)
        seen = [r if r.kind == "-" else view(r, request.words, client) for r in replies]
        return Outcome(seen, [tuple(event.plain()[2:]) for event in events], messages)


class Comparison:
    def __init__(self, ours, theirs):
        self.sides = Side(ours), Side(theirs)

    def reset(self, protocol):
        for side in self.sides:
            side.reset(protocol)

    def play(self, request, view=views.exact):
        for side in self.sides:
            side.send(request)
        return [side.outcome(request, view) for side in self.sides]

    def first_mismatch(self, steps, protocol):
        self.reset(protocol)
        played = []
        for request in steps:
            played.append(request)
            generator = GENERATORS.get(name_of(request.words))
            outcomes = self.play(request, generator.view if generator else views.exact)
            ours, theirs = (overlook_differences(request.words, each) for each in outcomes)
            if ours != theirs:
                return Mismatch(played, ours, theirs)
        return None

    def then_read_everything(self, steps):
        """Yields `steps`, then requests that read back all that Redis holds by then."""
        yield from steps
        yield step("INFO", "keyspace")
        for database in range(16):
            yield step("SELECT", database)
            yield step("KEYS", "*")
            for key in self.ask_redis("KEYS", "*"):
                yield step("PEXPIRETIME", key)
                if self.ask_redis("TYPE", key) == b"string":
                    yield step("GET", key)
                elif self.ask_redis("TYPE", key) == b"set":
                    yield step("SMEMBERS", key)
                elif self.ask_redis("TYPE", key) == b"zset":
                    yield step("ZRANGE", key, 0, -1, "WITHSCORES")
                elif self.ask_redis("TYPE", key) == b"list":
                    yield step("LRANGE", key, 0, -1)
                elif self.ask_redis("TYPE", key) == b"stream":
                    yield step("XINFO", "STREAM", key, "FULL", "COUNT", 0)
                else:
                    fields = self.ask_redis("HKEYS", key)
                    yield step("HGETALL", key)
                    yield step("HPEXPIRETIME", key, "FIELDS", len(fields), *fields)

    def ask_redis(self, *words):
        return self.sides[1].clients["main"].call(*words).plain()

    def shrink(self, mismatch, protocol):
        """Drops ever smaller runs of steps for as long as the last step still disagrees."""
        budget = SHRINK_BUDGET_STEPS
        run = len(mismatch.steps)
        while run and budget > 0:
            start = 0
            while start < len(mismatch.steps) - 1 and budget > 0:
                *setup, last = mismatch.steps
                fewer = [*setup[:start], *setup[start + run :], last]
                budget -= len(fewer)
                found = self.first_mismatch(fewer, protocol)
                if found and found.steps[-1] is last:
                    mismatch = found
                else:
                    start += run
            run //= 2
        return mismatch
