import pytest

from tests.differential.conftest import pytest_generate_tests, redis_binary  # noqa: F401


@pytest.fixture
def start_any(start, redis_binary):  # noqa: F811
    """Starts a server of this make."""

    def start_make(make, *flags):
        if make == "ebuckets":
            return start(*flags)
        program = redis_binary.parents[2] / f"{make}/bin/{make}-server"
        usual = ["--bind", "127.0.0.1", "--repl-diskless-sync-delay", 0, "--shutdown-timeout", 0]
        return start(*usual, *flags, program=program)

    return start_make
