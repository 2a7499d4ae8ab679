"""Options and fixtures shared by the end-to-end and differential tests."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.server import Server

BUILT_SERVER = Path(__file__).parent.parent / "build/server/ebuckets-server"


def pytest_addoption(parser):
    parser.addoption("--server", default=BUILT_SERVER, help="the ebuckets-server to test")
    parser.addoption("--seeds", default="1-8", help="differential seeds: N, or FIRST-LAST")
    parser.addoption("--steps", type=int, default=6000, help="differential commands per seed")
    parser.addoption("--regenerate", action="store_true", help="rewrite the generated docs")


@pytest.fixture(scope="session")
def binary(request):
    path = Path(request.config.getoption("--server")).resolve()
    if not path.is_file():
        pytest.exit(f"{path} does not exist: run scripts/test, or pass --server", returncode=2)
    return path


@pytest.fixture
def start(binary, tmp_path_factory):
    """Starts servers with the given flags. Each must later exit cleanly or the test fails."""
    with ExitStack() as running:

        def start_server(*flags, program=binary, folder=None, settings_file=None):
            folder = folder or tmp_path_factory.mktemp("server")
            return running.enter_context(Server(program, folder, flags, settings_file))

        yield start_server


@pytest.fixture
def server(start):
    return start()
