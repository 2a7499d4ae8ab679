"""Run these with scripts/apps. With Redis 8.8 as --server, they pass or are skipped."""

import pytest


@pytest.fixture
def server(start):
    return start("--bind", "127.0.0.1")
