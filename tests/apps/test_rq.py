"""A real `rq worker` process runs jobs that are functions of the standard library."""

import os
import signal
import subprocess
from datetime import timedelta

import pytest
from rq import Queue, Retry, Worker
from rq.command import send_shutdown_command

from tests.support.resp import TIMEOUT_SECONDS
from tests.support.server import wait_until


@pytest.fixture
def queue(server):
    return Queue(connection=server.client())


@pytest.fixture
def worker(server, queue):
    """Idle and blocked on its queue. It is stopped over pub/sub."""
    url = f"redis://127.0.0.1:{server.port}"
    command = ["rq", "worker", "--url", url, "--name", "w", "--with-scheduler", "--quiet"]
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            wait_until(lambda: queue.connection.info("clients")["blocked_clients"])
            yield Worker.find_by_key("rq:worker:w", queue.connection)
            send_shutdown_command(queue.connection, "w")
            assert process.wait(TIMEOUT_SECONDS) == 0
        finally:
            # Its scheduler is a process too.
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def test_results_dependencies_retries_and_schedules(queue, worker):
    first = queue.enqueue("math.factorial", 5)
    second = queue.enqueue("operator.add", 1, 2, depends_on=first)
    failing = queue.enqueue("math.sqrt", -1, retry=Retry(max=2))
    later = queue.enqueue_in(timedelta(seconds=1), "operator.neg", 7)
    wait_until(lambda: second.is_finished and failing.is_failed and later.is_finished)

    assert [job.return_value() for job in (first, second, later)] == [120, 3, -7]
    assert "ValueError" in failing.latest_result().exc_string
    assert queue.failed_job_registry.get_job_ids() == [failing.id]
    assert (queue.finished_job_registry.count, queue.count) == (3, 0)

    def counts():
        worker.refresh()
        return worker.successful_job_count, worker.failed_job_count

    wait_until(lambda: counts() == (3, 3))
    assert worker.ip_address.startswith("127.0.0.1:")
