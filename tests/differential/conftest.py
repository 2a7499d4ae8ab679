import subprocess
from pathlib import Path

import pytest

from tests.differential.comparison import Comparison


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        first, _, last = metafunc.config.getoption("--seeds").partition("-")
        metafunc.parametrize("seed", range(int(first), int(last or first) + 1))


@pytest.fixture(scope="session")
def redis_binary():
    script = Path(__file__).parents[2] / "scripts/peers"
    return Path(subprocess.check_output([script], text=True).strip()) / "redis/bin/redis-server"


@pytest.fixture
def reference(start, redis_binary):
    return start("--bind", "127.0.0.1", "--enable-debug-command", "local", program=redis_binary)


@pytest.fixture
def comparison(server, reference):
    return Comparison(server, reference)
