"""Random commands must have the same replies, events and final data as in Redis 8.8.

Longer runs: pytest tests/differential --seeds 100-200 --steps 20000
"""

import pytest

from tests.differential.script import random_steps


def test_random_commands_match_redis(comparison, seed, request):
    count = request.config.getoption("--steps")
    protocol = 2 + seed % 2
    steps = comparison.then_read_everything(random_steps(seed, count))
    if mismatch := comparison.first_mismatch(steps, protocol):
        pytest.fail(
            f"--seeds {seed} --steps {count} (RESP{protocol}) comes down to:\n"
            f"{comparison.shrink(mismatch, protocol)}",
            pytrace=False,
        )
