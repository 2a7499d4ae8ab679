"""Views reduce a reply to what two correct servers must agree on.

Each takes the reply, the request and the connection, for follow-up questions. Errors never reach
a view: they are always compared as they are.
"""

from dataclasses import dataclass

from tests.differential.dice import ABSOLUTE_FROM_MS
from tests.support.resp import Reply

# How much later one server may run a command than the other, on a stalled machine.
CLOCK_SLACK_MS = 30_000


@dataclass(eq=False)
class Near:
    value: int
    slack: int

    def __eq__(self, other):
        return isinstance(other, Near) and abs(self.value - other.value) <= self.slack


def pairs(items):
    return list(zip(items[::2], items[1::2], strict=True))


def exact(reply, words, connection):
    return reply


def kind_only(reply, words, connection):
    return reply.kind, reply.value is None


def unordered(reply, words, connection):
    return Reply(reply.kind, sorted(reply.value))


def unordered_pairs(reply, words, connection):
    return Reply(reply.kind, sorted(pairs(reply.value)))


def times(unit_ms, *, absolute):
    """For TTLs and deadlines. A deadline that was set as an absolute time must match exactly."""

    def view(reply, words, connection):
        if reply.kind == "*":
            return Reply("*", [view(item, words, connection) for item in reply.value])
        if reply.value < 0 or (absolute and reply.value * unit_ms >= ABSOLUTE_FROM_MS):
            return reply
        return Reply(reply.kind, Near(reply.value, CLOCK_SLACK_MS // unit_ms))

    return view


def whole_scan(cursor_at, group=lambda items, words: items):
    """Follows the cursor to its end, since servers may cut the pages differently."""

    def view(reply, words, connection):
        found = set()
        while True:
            cursor, page = reply.value
            found.update(group(page.value, words))
            if cursor.value == b"0":
                return reply.kind, cursor, page.kind, sorted(found)
            reply = connection.call(*words[:cursor_at], cursor.value, *words[cursor_at + 1 :])

    return view
