"""The server's command table must agree with Redis's, and be covered by the generators."""

import re
from pathlib import Path

from tests.differential import families  # noqa: F401 (fills GENERATORS)
from tests.differential.registry import GENERATORS
from tests.differential.test_member_ttl import MEMBER_TTL_COMMANDS

EXPIRY_COMMANDS = [
    f"expiry|{name}"
    for name in ("route", "unroute", "routes", "next", "forecast", "report", "help")
]

# Commands that have no generator, and why.
EXEMPT = {
    "command|info": "compared below",
    "script|debug": "there is no debugger",
    **dict.fromkeys(["fcall", "fcall_ro"], "always refused"),
    **{
        f"function|{name}": "always refused"
        for name in ("load", "restore", "delete", "dump", "stats", "kill")
    },
    **dict.fromkeys(MEMBER_TTL_COMMANDS, "not in Redis: compared with its field TTLs"),
    **dict.fromkeys(EXPIRY_COMMANDS, "not in Redis"),
    "monitor": "compared in test_observers.py",
    **dict.fromkeys(["save", "bgsave", "bgrewriteaof"], "compared in test_snapshots.py"),
    "module|list": "Redis has a module built in",
    **{f"module|{name}": "always refused" for name in ("load", "loadex", "unload")},
    **dict.fromkeys(
        ["replicaof", "slaveof", "role", "wait", "sync", "psync", "replconf"],
        "compared in tests/replication",
    ),
    "debug": "refused unless it is enabled",
}


def rows(server):
    """Every command and subcommand, by name."""
    commands = server.connect().call("COMMAND").plain()
    return {row[0].decode(): row for top in commands for row in (top, *top[9])}


def runnable(server):
    """Leaves out names such as CONFIG, which do nothing without a subcommand."""
    return {name for name, row in rows(server).items() if not row[9] or row[1] == -1}


def test_every_command_has_a_generator_or_a_reason(server):
    assert runnable(server) == GENERATORS.keys() - {"no-such-command"} | EXEMPT.keys()


def test_arity_flags_and_key_positions_match_redis(server, reference):
    def described(connection, name):
        [[name, arity, flags, first_key, last_key, step, *_]] = connection.call(
            "COMMAND", "INFO", name
        ).plain()
        return name, arity, sorted(flags), first_key, last_key, step

    ours, theirs = server.connect(), reference.connect()
    shared = rows(server).keys() - MEMBER_TTL_COMMANDS - {"expiry", *EXPIRY_COMMANDS}
    pairs = [(described(ours, name), described(theirs, name)) for name in shared]
    assert [pair for pair in pairs if pair[0] != pair[1]] == []


def test_the_manual_lists_exactly_the_commands_there_are(server):
    manual = (Path(__file__).parents[2] / "docs/compatibility.md").read_text()
    section = manual.partition("## Commands")[2].partition("\n## ")[0]
    table = "".join(line for line in section.splitlines() if line.startswith("|"))
    listed = [name.lower().replace(" ", "|") for name in re.findall("`(.+?)`", table)]
    assert sorted(listed) == sorted(runnable(server))
