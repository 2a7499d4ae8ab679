"""Random commands must have the same replies, events and final data as in Redis 8.8.

Longer runs: pytest tests/differential --seeds 100-200 --steps 20000
"""

import pytest

from tests.differential.script import random_steps


def compare(comparison, seed, count, prefixes):
    protocol = 2 + seed % 2
    steps = comparison.then_read_everything(random_steps(seed, count, prefixes))
    if mismatch := comparison.first_mismatch(steps, protocol):
        pytest.fail(
            f"--seeds {seed} --steps {count} (RESP{protocol}) comes down to:\n"
            f"{comparison.shrink(mismatch, protocol)}",
            pytrace=False,
        )


def test_random_commands_match_redis(comparison, seed, request):
    compare(comparison, seed, request.config.getoption("--steps"), ("",))


def test_long_lived_streams_match_redis(comparison, seed, request):
    """Among all commands, few streams last long enough to gather groups and pending entries."""
    compare(comparison, seed, request.config.getoption("--steps") // 2, ("x", "copy"))
