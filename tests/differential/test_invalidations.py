"""Every command must invalidate the keys that it does in Redis. WATCH follows the same record."""

from tests.differential.comparison import PING_MARK, read_to_mark
from tests.differential.registry import name_of
from tests.differential.script import random_steps

# Redis sends nothing for these, though they change what a cached reply would be.
INVALIDATE_MORE = {
    b"swapdb",
    b"xgroup",
    b"xreadgroup",
    b"xclaim",
    b"xautoclaim",
    b"xsetid",
    b"xack",
}


def invalidated(tracker):
    """Redis sends a broadcast after the replies of the same turn, so this asks twice."""
    keys = set()
    for _ in range(2):
        tracker.write(PING_MARK)
        for message in read_to_mark(tracker):
            keys.update(message.plain()[1] or [None])
    return keys


def test_random_commands_invalidate_the_same_keys(comparison, pytestconfig):
    comparison.reset(protocol=2)
    trackers = [side.server.connect() for side in comparison.sides]
    for tracker in trackers:
        tracker.call("HELLO", 3)
        tracker.call("CLIENT", "TRACKING", "ON", "BCAST")
    for request in random_steps(seed=1, count=pytestconfig.getoption("--steps")):
        if name_of(request.words) == "spop":  # the servers would take different members
            continue
        comparison.play(request)
        ours, theirs = map(invalidated, trackers)
        names = {words[0].lower() for words in (request.words, *request.sequel)}
        assert ours >= theirs if names & INVALIDATE_MORE else ours == theirs, str(request)
