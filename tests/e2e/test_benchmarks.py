"""Keeps the benchmarks abreast of the commands."""

import importlib
from collections import Counter
from pathlib import Path

import pytest


@pytest.fixture
def untimed(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "bench/server")
    return importlib.import_module("untimed")


def test_each_command_has_a_workload_or_a_reason(connection, untimed):
    names = {name.decode() for name in connection.call("COMMAND", "LIST").plain()}
    parents = {name.partition("|")[0] for name in names if "|" in name}
    requests = [request.lower().split() for request in untimed.timed_requests()]
    timed = {"|".join(words[: 2 if words[0] in parents else 1]) for words in requests}
    assert names - parents - timed == untimed.UNTIMED, (
        "add a workload in bench/server, or a reason in its untimed.py"
    )


def test_no_two_workloads_share_a_name(untimed):
    workloads = {workload for group in untimed.GROUPS.values() for workload in group}
    uses = Counter([*untimed.GROUPS, *(workload.name for workload in workloads)])
    assert [name for name, count in uses.items() if count > 1] == []
