"""Commands that describe or steer the server and its connections."""

import re

from costs import Command
from figures import Workload
from loads import KEYS
from process import Load


def row(template: str, reply: str, *first: str, depth: int = Load.depth) -> Command:
    """Named after its words. Each of `first` is sent once, beforehand."""
    name = "-".join(re.findall(r"\w+", template.lower().replace("*", "all")))
    steps = tuple(Load(step, "+") for step in first)
    note = " ".join(word for word in template.split() if not word.isupper())
    return Command(name, None, template, reply, note=note, depth=depth, then=steps)


ANY_REPLY = ""  # but an error; otherwise the driver takes a negative number for a miss
SLOW_COMMANDS = (
    "CONFIG SET slowlog-log-slower-than 0",
    *["PING"] * 10,
    "CONFIG SET slowlog-log-slower-than 10000",
)

# Each server reports in its own words and at its own length.
REPORTS: list[Workload] = [
    row("INFO", "$"),
    *(
        row(f"INFO {section}", "$")
        for section in ("all", "server", "clients", "memory", "stats", "replication", "cpu")
    ),
    Command("info-keyspace", KEYS, "INFO keyspace", "$", note="keyspace"),
    row("ROLE", "*3"),
    row("LASTSAVE", ":"),
    row("CLIENT INFO", "$"),
    row("CLIENT LIST", "$"),
    row("CLIENT GETNAME", "$-1"),
    row("CLIENT GETREDIR", ":-1"),
    row("CLIENT TRACKINGINFO", ANY_REPLY),
    row("CONFIG GET maxmemory", "*2"),
    row("CONFIG GET hz", "*2"),
    row("CONFIG GET maxmemory*", "*"),
    row("CONFIG GET *", "*", depth=1),
    row("COMMAND", ANY_REPLY, depth=1),
    row("COMMAND COUNT", ":"),
    row("COMMAND LIST", "*"),
    row("COMMAND INFO zadd", ANY_REPLY),
    row("COMMAND DOCS", "*", depth=1),
    row("COMMAND DOCS set", "*2"),
    row("COMMAND GETKEYS get k", "*1"),
    row("COMMAND GETKEYSANDFLAGS get k", "*1"),
    row("ACL WHOAMI", "$7"),
    row("ACL USERS", "*1"),
    row("ACL LIST", "*1"),
    row("ACL GETUSER default", "*"),
    row("PUBSUB CHANNELS", "*0"),
    row("PUBSUB SHARDCHANNELS", "*0"),
    row("PUBSUB NUMSUB c", "*2"),
    row("PUBSUB SHARDNUMSUB c", "*2"),
    row("PUBSUB NUMPAT", ":0"),
    row("SLOWLOG LEN", ":"),
    row("SLOWLOG GET", "*10", *SLOW_COMMANDS),
    row("LATENCY LATEST", "*"),
    row("LATENCY HISTORY command", "*"),
    row("SCRIPT EXISTS 0", "*1"),
    row("FUNCTION LIST", "*0"),
    row("MODULE LIST", "*"),
]

STEERING: list[Workload] = [
    row("HELLO 2", "*"),
    row("AUTH default secret", "+OK"),
    row("RESET", "+RESET"),
    row("UNWATCH", "+OK"),
    row("WAIT 0 0", ":"),
    row("CLIENT SETINFO LIB-NAME bench", "+OK"),
    row("CLIENT NO-EVICT ON", "+OK"),
    row("CLIENT NO-TOUCH ON", "+OK"),
    row("CLIENT REPLY ON", "+OK"),
    row("CLIENT TRACKING ON", "+OK"),
    row("CLIENT PAUSE 1 WRITE", "+OK"),
    row("CLIENT UNPAUSE", "+OK"),
    row("CLIENT UNBLOCK 999999", ":0"),
    row("CLIENT KILL ID 999999", ":0"),
    row("CONFIG SET maxmemory 0", "+OK"),
    row("CONFIG SET hz 10", "+OK"),
    row("CONFIG SET notify-keyspace-events Ex timeout 0", "+OK"),
    row("CONFIG RESETSTAT", "+OK"),
    row("SLOWLOG RESET", "+OK"),
    row("LATENCY RESET", ":"),
    row("MEMORY PURGE", "+OK"),
    row("SCRIPT LOAD return(1)", "$40"),
    row("SCRIPT DEBUG NO", "+OK", depth=1),
    row("FUNCTION FLUSH", "+OK"),
    row("REPLCONF listening-port 1", "+OK"),
    row("REPLICAOF NO ONE", "+OK"),
    row("SLAVEOF NO ONE", "+OK"),
    row("FLUSHDB", "+OK"),
    Command("save", KEYS, "SAVE", "+OK", connections=1, depth=1),
]

PARENTS = """ACL CLIENT COMMAND CONFIG FUNCTION LATENCY MEMORY MODULE OBJECT PUBSUB SCRIPT SLOWLOG
XGROUP XINFO"""
HELP: list[Workload] = [row(f"{parent} HELP", "*") for parent in PARENTS.split()]
