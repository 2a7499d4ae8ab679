"""redis-benchmark and redis-cli, from Redis 8.8."""

import csv
import re
import subprocess

import pytest

from tests.support.resp import TIMEOUT_SECONDS, encode

KEYS = {b"text", b"list", b"set", b"hash", b"zset", b"stream"}


def run(server, program, *arguments, stdin=b""):
    command = [program, "-p", str(server.port), *arguments]
    result = subprocess.run(command, input=stdin, capture_output=True, timeout=TIMEOUT_SECONDS)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout.decode()


@pytest.fixture
def filled(server):
    client = server.client()
    client.set("text", "x" * 5000)
    client.rpush("list", *range(11))
    client.sadd("set", *range(12))
    client.hset("hash", mapping=dict.fromkeys(range(13), "v"))
    client.zadd("zset", dict.fromkeys(range(14), 1))
    client.xadd("stream", {"a": 1})
    return server


@pytest.mark.parametrize("options", [[], ["-3", "-P", "10"]], ids=["plain", "RESP3 pipelined"])
def test_the_benchmarks_default_tests(server, options):
    output = run(server, "redis-benchmark", "-n", "1000", "--csv", *options)
    tests = {row["test"].split()[0] for row in csv.DictReader(output.splitlines())}
    assert tests >= {"PING_INLINE", "SET", "LPOP", "SPOP", "ZPOPMIN", "LRANGE_600", "MSET", "XADD"}
    client = server.client()
    assert client.get("counter:__rand_int__") == b"1000"
    assert (client.llen("mylist"), client.xlen("mystream")) == (1000, 1000)
    assert client.info("errorstats") == {}


def test_pipe(server):
    requests = b"".join(encode("SET", number, "v") for number in range(20000))
    assert "errors: 0, replies: 20000" in run(server, "redis-cli", "--pipe", stdin=requests)
    assert server.client().dbsize() == 20000


def test_scan(filled):
    assert set(run(filled, "redis-cli", "--scan").encode().split()) == KEYS
    assert sorted(run(filled, "redis-cli", "--scan", "--pattern", "*set").split()) == [
        "set",
        "zset",
    ]


def test_bigkeys(filled):
    found = re.findall(
        r'Biggest +\w+ found "(\w+)" has (\d+)', run(filled, "redis-cli", "--bigkeys")
    )
    sizes = {"text": 5000, "list": 11, "set": 12, "hash": 13, "zset": 14, "stream": 1}
    assert {key: int(size) for key, size in found} == sizes


def test_memkeys(filled):
    found = re.findall(r'found "(\w+)" has (\d+) bytes', run(filled, "redis-cli", "--memkeys"))
    sizes = {key.encode(): int(size) for key, size in found}
    assert sizes.keys() == KEYS
    assert 5000 <= sizes[b"text"] < 6000


def test_stat(filled):
    # It never ends, and its output is whole lines only if it is told so.
    command = ["stdbuf", "-oL", "redis-cli", "-p", str(filled.port), "--stat", "-i", "0.01"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            *_, line = (process.stdout.readline() for _ in range(4))
        finally:
            process.kill()
    assert re.match(r"6 +[\d.]+[KM] +[12] +0 +\d+ \(\+[12]\) +\d+", line), line


def test_latency(server):
    least, most, mean, samples = map(
        float, run(server, "redis-cli", "--latency", "-i", "0.2").split()
    )
    assert least <= mean <= most
    assert server.client().info("commandstats")["cmdstat_ping"]["calls"] == samples


def test_eval_from_a_file(server, tmp_path):
    script = tmp_path / "swap.lua"
    script.write_text("redis.call('SET', KEYS[1], ARGV[1])\nreturn redis.call('GET', KEYS[1])\n")
    assert run(server, "redis-cli", "--eval", script, "k", ",", "v") == "v\n"


@pytest.mark.parametrize("protocol", ["-2", "-3"])
def test_the_expiry_report_is_a_chart_on_a_terminal(server, protocol):
    client = server.client()
    if client.info().get("server_name") != "ebuckets":
        pytest.skip("only ebuckets-server has EXPIRY")
    client.set("session", "v", ex=3000)
    lines = run(server, "redis-cli", protocol, "--no-raw", "EXPIRY", "REPORT").splitlines()
    assert sum(line.endswith(f"by 50m     |{'#' * 40} 1") for line in lines) == 1
