"""Each listed difference is real, and documented."""

import re
import shlex
import time
from pathlib import Path

import pytest

from tests.differential.differences import DIFFERENCES
from tests.differential.script import step


def summary(outcome):
    events = []
    for channel, payload in outcome.events:
        if channel.startswith(b"__keyspace@"):
            events.append(payload.decode())
        elif channel.startswith(b"__subkeyspaceevent@") and b"," in payload:
            events[-1] += f"[{payload.decode()}]"
    return " ".join([*map(repr, outcome.replies), *(["#", *events] if events else [])])


@pytest.mark.parametrize("difference", [d for d in DIFFERENCES if d.example], ids=lambda d: d.title)
def test_the_example_shows_the_difference(comparison, reference, difference):
    reference.connect().call("DEBUG", "SET-ACTIVE-EXPIRE", 0)
    comparison.reset(protocol=2)
    for request in difference.example.split("; "):
        if request == "SLEEP":
            time.sleep(0.02)
            # Collects the events of whatever has expired by now.
            request = "DBSIZE"
        words, *sequel = map(shlex.split, request.split(" & "))
        ours, redis = map(summary, comparison.play(step(*words, sequel=sequel)))
    assert re.fullmatch(difference.ours, ours)
    assert re.fullmatch(difference.redis, redis)
    assert ours != redis


def test_the_manual_explains_exactly_these():
    manual = (Path(__file__).parents[2] / "docs/compatibility.md").read_text()
    _, _, tables = manual.partition("## Differences")
    titles = re.findall(r"^\| (?!Case |-)(.+?) \|", tables.replace("`", ""), re.MULTILINE)
    assert titles == [difference.title for difference in DIFFERENCES]
