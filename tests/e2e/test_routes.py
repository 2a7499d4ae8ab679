"""Routes across a restart, and the manual of INFO expiry."""

import re
from pathlib import Path

from tests.e2e.helpers import OK, pipeline, server_ms
from tests.support.server import wait_until


def test_what_fell_due_while_down_arrives_once_and_in_order(start):
    jobs = 30_000  # so many that loading takes several turns
    server = start("--enable-debug-command", "local")
    connection = server.connect()
    assert connection.call("DEBUG", "SET-ACTIVE-EXPIRE", 0) == OK
    assert connection.call("EXPIRY", "ROUTE", "job:*", "due") == OK
    assert connection.call("XGROUP", "CREATE", "due", "workers", 0, "MKSTREAM") == OK
    assert connection.call("SET", "job:first", "v", "PXAT", 1) == OK
    pipeline(connection, (("SET", f"job:{n}", n, "PX", 1 + n * 7 % 100) for n in range(jobs)))
    last_deadline = server_ms(connection) + 100
    wait_until(lambda: server_ms(connection) > last_deadline)
    assert connection.call("SAVE") == OK
    server.crash()

    client = start(folder=server.folder).client(decode_responses=True)
    client.set("job:14", "new")
    wait_until(lambda: client.info("expiry")["expiry_backlog"] == 0)
    [[_, entries]] = client.xreadgroup("workers", "me", {"due": ">"})
    assert len({entry["key"] for _, entry in entries}) == len(entries) == jobs + 1
    deadlines = [int(entry["deadline"]) for _, entry in entries]
    assert deadlines == sorted(deadlines)
    assert client.info("expiry")["expiry_lag_max_us"] == 0


def test_a_pause_only_delays_an_entry(client):
    client.execute_command("EXPIRY", "ROUTE", "job:*", "due")
    client.pipeline().set("job:1", "v", px=1).client_pause(60_000, all=False).execute()
    wait_until(lambda: client.get("job:1") is None)
    assert client.xlen("due") == 0
    client.client_unpause()
    wait_until(lambda: client.xlen("due") == 1)


def test_the_manual_lists_exactly_the_fields_of_info_expiry(client):
    manual = (Path(__file__).parents[2] / "docs/monitoring.md").read_text()
    assert set(re.findall(r"`(expiry_\w+)`", manual)) == client.info("expiry").keys()
