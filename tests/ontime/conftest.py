"""Each test runs on the real hosts, with their own active expiry switched off. So a key that
expires without being read can only be the module's doing, and no test needs a stopwatch."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.ontime.support import Node
from tests.support.server import Server

ROOT = Path(__file__).parents[2]
FLAGS = (
    *("--bind", "127.0.0.1", "--enable-debug-command", "local", "--enable-module-command", "local"),
    *("--notify-keyspace-events", "Ex", "--repl-diskless-sync-delay", 0, "--shutdown-timeout", 0),
)


def pytest_addoption(parser):
    parser.addoption("--module", default=ROOT / "build/ontime/ontime.so", help="ontime.so to test")


@pytest.fixture(scope="session")
def module(request):
    return Path(request.config.getoption("--module")).resolve(strict=True)


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    peers = Path(subprocess.check_output([ROOT / "scripts/peers"], text=True).strip())
    # Debian's redis-server is such a link, in a package that would also start a service.
    redis7 = tmp_path_factory.mktemp("redis7") / "redis-server"
    redis7.symlink_to("/usr/bin/redis-check-rdb")
    return {
        "redis7": redis7,
        "redis8": peers / "redis/bin/redis-server",
        "valkey": peers / "valkey/bin/valkey-server",
    }


@pytest.fixture(params=["redis7", "redis8", "valkey"])
def host(request):
    return request.param


@pytest.fixture
def launch(host, programs, module, tmp_path_factory):
    with ExitStack() as running:

        def launch_node(*flags, with_module=True, folder=None):
            loading = ("--loadmodule", module) if with_module else ()
            folder = folder or tmp_path_factory.mktemp(host)
            server = Server(programs[host], folder, (*FLAGS, *loading, *flags))
            return Node(running.enter_context(server))

        yield launch_node


@pytest.fixture
def node(launch):
    return launch()
