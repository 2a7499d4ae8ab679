"""Prometheus's redis_exporter, and the alert rules on what it exports."""

import json
import subprocess
from http.client import HTTPConnection
from pathlib import Path

import pytest

from tests.support.resp import TIMEOUT_SECONDS
from tests.support.server import free_port, wait_until

EXAMPLES = Path(__file__).parents[2] / "examples/prometheus"


def fetch(port):
    """Each series with its value, or None if nothing listens yet."""
    connection = HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_SECONDS)
    try:
        connection.request("GET", "/metrics")
        lines = connection.getresponse().read().decode().splitlines()
    except ConnectionRefusedError:
        return None
    finally:
        connection.close()
    samples = (line.rpartition(" ") for line in lines if line.startswith("redis_"))
    return {series: float(value) for series, _, value in samples}


@pytest.fixture
def server(start):
    server = start("--bind", "127.0.0.1", "--enable-debug-command", "local")
    if server.client().info().get("server_name") != "ebuckets":
        pytest.skip("only ebuckets-server has INFO expiry")
    return server


@pytest.fixture
def scrape(server):
    port = free_port()
    command = [
        "prometheus-redis-exporter",
        f"--redis.addr=redis://127.0.0.1:{server.port}",
        f"--web.listen-address=127.0.0.1:{port}",
        f"--script={EXAMPLES / 'expiry.lua'}",
        "--check-streams=due",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as exporter:
        try:
            yield lambda: wait_until(lambda: fetch(port))
        finally:
            exporter.terminate()
        log = exporter.stderr.read()
    assert "level=error" not in log, log


def expiry(metrics, field):
    return metrics[f'redis_script_values{{key="expiry_{field}"}}']


def expect_alerts(folder, before, after, *alerts):
    """Runs the rules over a minute of one scrape, and then 40 minutes of another."""
    series = [
        {"series": name, "values": f"{before[name]:.0f} {value:.0f}+0x40"}
        for name, value in after.items()
        if name.startswith("redis_script_values")
    ]
    ever_firing = {
        "expr": 'group by (alertname) (max_over_time(ALERTS{alertstate="firing"}[1h]))',
        "eval_time": "40m",
        "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in alerts],
    }
    test = {"interval": "1m", "input_series": series, "promql_expr_test": [ever_firing]}
    path = folder / "rules-test.json"
    path.write_text(json.dumps({"rule_files": [str(EXAMPLES / "alerts.yml")], "tests": [test]}))
    result = subprocess.run(["promtool", "test", "rules", path], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_usual_metrics_and_those_of_expiry_are_exported(server, scrape):
    client = server.client()
    client.execute_command("EXPIRY ROUTE", "job:*", "due")
    client.xgroup_create("due", "workers", "0", mkstream=True)
    client.set("session", "v", ex=3600)
    client.set("job:1", "v", px=1)
    wait_until(lambda: client.xlen("due"))
    client.config_set("maxmemory", 1)  # when monitoring matters most

    metrics = scrape()
    assert metrics["redis_up"] == 1
    assert metrics['redis_db_keys{db="db0"}'] == 2
    assert metrics['redis_db_keys_expiring{db="db0"}'] == 1
    assert metrics["redis_expired_keys_total"] == 1
    assert metrics['redis_commands_total{cmd="set"}'] == 2
    assert metrics['redis_stream_length{db="db0",stream="due"}'] == 1
    assert metrics["redis_memory_used_bytes"] > 0
    for name, value in client.info("expiry").items():
        assert expiry(metrics, name.removeprefix("expiry_")) == value


def test_each_alert_fires_for_its_own_fault(server, scrape, tmp_path):
    client = server.client()
    client.execute_command("EXPIRY ROUTE", "job:*", "due")
    client.xgroup_create("due", "workers", "0", mkstream=True)
    for number in range(5):
        client.set(f"session:{number}", "v", ex=3600)
    healthy = scrape()
    expect_alerts(tmp_path, healthy, healthy)

    client.execute_command("DEBUG", "SET-ACTIVE-EXPIRE", 0)
    client.set("job:1", "v", px=1)
    wait_until(lambda: client.info("expiry")["expiry_backlog_age_ms"] > 1000)
    expect_alerts(tmp_path, healthy, scrape(), "ExpiryIsStuck")

    client.execute_command("DEBUG", "SET-ACTIVE-EXPIRE", 1)
    wait_until(lambda: client.xlen("due"))
    expect_alerts(tmp_path, healthy, scrape(), "ExpiryIsLate")

    client.config_resetstat()
    client.set("due", "not a stream")
    client.set("job:2", "v", pxat=1)
    expect_alerts(tmp_path, healthy, scrape(), "RoutedStreamDisplaced")

    client.mset({f"session:{number}": "v" for number in range(3)})
    drifted = scrape()
    expect_alerts(tmp_path, drifted, drifted, "KeysWithoutTTL")
