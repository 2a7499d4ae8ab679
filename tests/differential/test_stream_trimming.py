"""Trimming a stream of several blocks, which random commands seldom build."""

from tests.differential.dice import Dice
from tests.differential.script import step

ENTRIES = 450


def trimmed_stream(d):
    yield from (step("XADD", "x", ms, "f", "v") for ms in range(1, ENTRIES))
    yield step("XGROUP", "CREATE", "x", "g", 0)
    yield step("XREADGROUP", "GROUP", "g", "c", "COUNT", d.randrange(ENTRIES), "STREAMS", "x", ">")
    yield step("XACK", "x", "g", *d.sample(range(ENTRIES), d.pick(100, 440, ENTRIES)))
    yield step("XDEL", "x", *d.sample(range(ENTRIES), d.pick(1, 50)))
    for cut in sorted(d.sample(range(ENTRIES), 8)):
        name, threshold = d.pick(("MINID", cut), ("MAXLEN", ENTRIES - cut))
        limit = d.pick([], ["LIMIT", d.randrange(250)])
        mode = d.pick(["=", threshold], ["~", threshold, *limit], ["~", threshold, *limit])
        yield step("XTRIM", "x", name, *mode, d.pick("KEEPREF", "KEEPREF", "DELREF", "ACKED"))
        yield step("XINFO", "STREAM", "x", "FULL", "COUNT", 3)


def test_trimming_matches_redis(comparison, seed):
    mismatch = comparison.first_mismatch(trimmed_stream(Dice(seed)), protocol=2)
    assert not mismatch, str(mismatch)
