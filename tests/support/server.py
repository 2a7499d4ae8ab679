"""A server process on a free loopback port."""

import signal
import socket
import subprocess
import time
from contextlib import ExitStack, closing

import redis

from tests.support.resp import TIMEOUT_SECONDS, Connection


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition):
    """Polls until `condition()` is true, and returns its result."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)
    return result


class Server:
    """A context manager. Leaving it fails unless the process exits with status 0, which is also
    how a crash, a leak or any other sanitizer report reaches the test run."""

    def __init__(self, program, folder, flags=(), settings_file=None):
        self.port = free_port()
        self.host = flags[flags.index("--bind") + 1] if "--bind" in flags else "127.0.0.1"
        self.folder = folder
        self.log = folder / "log"
        self.clients = ExitStack()
        self.expected_status = 0
        self.has_data = any(path != self.log for path in folder.iterdir())
        command = [program, "--port", self.port, "--dir", folder, "--save", "", *flags]
        if settings_file:
            command.insert(1, settings_file)
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(map(str, command), stdout=log, stderr=log)

    def __enter__(self):
        try:
            wait_until(self._is_ready)
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_):
        # Clients stay open, so every test also checks a shutdown with live connections.
        with self.clients:
            self.process.terminate()
            self.expect_clean_exit()

    def _is_ready(self):
        assert self.process.poll() is None, f"the server did not start:\n{self.log.read_text()}"
        try:
            with closing(Connection(self.port, self.host)) as connection:
                # Otherwise it asks nothing, so that the counters of INFO start clean.
                loading = self.has_data and connection.call("PING").kind == "-"
                connection.call("QUIT")
                connection.read_until_closed()
        except ConnectionRefusedError:
            return False
        return not loading

    def crash(self):
        self.expected_status = -signal.SIGKILL
        self.process.kill()
        self.process.wait()

    def expect_clean_exit(self):
        try:
            status = self.process.wait(TIMEOUT_SECONDS)
        finally:
            self.process.kill()
        assert status == self.expected_status, (
            f"the server exited with {status}:\n{self.log.read_text()}"
        )

    def connect(self):
        """A bare connection."""
        return self.clients.enter_context(closing(Connection(self.port, self.host)))

    def client(self, **options):
        """A redis-py client."""
        client = redis.Redis(self.host, self.port, socket_timeout=TIMEOUT_SECONDS, **options)
        self.clients.callback(client.connection_pool.disconnect)
        return client
