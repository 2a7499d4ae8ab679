"""Run these with scripts/apps. They also pass with Redis 8.8 as --server."""

import pytest


@pytest.fixture
def server(start):
    return start("--bind", "127.0.0.1")
