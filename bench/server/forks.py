"""What is measured of a server while a child of its own writes a snapshot."""

import time
from collections.abc import Callable

from client import Client, now_ms
from figures import Figure
from lateness import LISTEN_MS, arm_keys, listen, percentile
from stalls import TABLE_SCALE


def fork_figures(subject: str) -> list[Figure]:
    """The two of `lag_during`, and then the worst wait."""
    return [
        Figure(f"{subject} of {TABLE_SCALE}x the entries: lag p50, ms", infinite="unsent"),
        Figure("… lag p99, ms", infinite="unsent"),
        Figure("… worst wait of another client, ms", 1),
    ]


def lag_during(client: Client, subscriber: Client, start: Callable[[], object]) -> list[float]:
    """The p50 and p99, for deadlines that fall due each ms from just before `start` is called."""
    deadlines = arm_keys(client, subscriber)
    first = min(deadlines.values())
    time.sleep(max(0, first - now_ms()) / 1000)
    start()
    lags = listen(subscriber, deadlines, first + LISTEN_MS)
    return [percentile(lags, 0.5), percentile(lags, 0.99)]
