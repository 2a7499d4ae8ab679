"""Commands on one collection that holds all the entries. One server serves a collection's rows."""

import time
from dataclasses import dataclass

from client import BenchError, encode
from conditions import Trial, start_trial
from costs import prepare
from figures import Figure, Workload
from loads import BIG_HASH, BIG_SET, BIG_STREAM, BIG_ZSET, PLAIN_BIG_HASH
from process import Load, Rig

END, END_REPLY = encode("ECHO", "the end"), b"$7\r\nthe end\r\n"
SHORTER = 5  # than other commands' runs, as there are many rows


@dataclass(frozen=True)
class Collection:
    """`rows` is a line for each command, with how its reply begins after " -> ".

    The collection is `big`. A command on `copy` gets a fresh copy of it each time, and one on `out`
    finds none. These are sent one at a time, as is any that has no placeholder of the driver's, and
    the work that they put off is counted. {half} is half the entries, and {dump} the DUMP of `big`.
    """

    name: str
    fill: tuple[Load, ...]
    rows: str

    def loads(self) -> list[Load]:
        lines = (line.strip().split(" -> ") for line in self.rows.strip().splitlines())
        return [Load(template, reply, depth=4) for template, reply in lines]

    def figures(self) -> list[Figure]:
        return [Figure(f"`{load.template}`: CPU µs", 1) for load in self.loads()]

    def measure(self, rig: Rig) -> list[float]:
        with start_trial(rig) as trial:
            prepare(trial.server, self.fill)
            return [cpu_ns(trial, load) / 1000 for load in self.loads()]


def cpu_ns(trial: Trial, load: Load) -> float:
    rig, client = trial.server.rig, trial.client
    words = load.template.replace("{half}", str(rig.sizes.entries // 2)).split()
    trial.server.settle()
    if any(word[0] == "{" and word != "{dump}" for word in words):
        return trial.cost(load, True, milliseconds=rig.run_ms // SHORTER).cpu_ns
    dump = client.call("DUMP", "big") if "{dump}" in words else b""
    assert isinstance(dump, bytes)
    request = encode(*(dump if word == "{dump}" else word for word in words))
    writes = "copy" in words or "out" in words
    spent = rounds = 0
    stop = time.monotonic() + rig.run_ms / SHORTER / 1000
    while not rounds or time.monotonic() < stop:
        if writes or not rounds:
            client.call("DEL", "copy", "out")
            if "copy" in words:
                client.call("COPY", "big", "copy")
            trial.catch_up()
            trial.server.settle()
        before = trial.server.cpu_ns()
        send_unparsed(trial, request, load.reply_start(rig.sizes).encode())
        if writes:
            trial.catch_up()
            trial.server.await_quiet()
        spent += trial.server.cpu_ns() - before
        rounds += 1
    return spent / rounds


def send_unparsed(trial: Trial, request: bytes, expected: bytes) -> None:
    """Parsing a huge reply here would take far longer than making it."""
    socket = trial.client.socket
    socket.sendall(request + END)
    reply = bytearray()
    while not reply.endswith(END_REPLY):
        if not (data := socket.recv(1 << 20)):
            raise BenchError("the server closed the connection")
        reply += data
    if not reply.startswith(expected):
        raise BenchError(f"unexpected reply: {reply[:120].decode(errors='replace')}")


ANY = """
    COPY big out -> :1
    DUMP big -> $
    RESTORE out 0 {dump} -> +OK
    DEL copy -> :1"""
HASH = f"""{ANY}
    HGETALL big -> *
    HKEYS big -> *
    HSCAN big {{cursor}} COUNT 100 -> *2
    HRANDFIELD big 1000 WITHVALUES -> *
    HRANDFIELD big -1000 -> *1000
    HRANDFIELD big {{half}} -> *"""
SET = f"""{ANY}
    SMEMBERS big -> *
    SSCAN big {{cursor}} COUNT 100 MATCH *7 -> *2
    SRANDMEMBER big 1000 -> *
    SPOP copy 1000 -> *
    SPOP copy {{half}} -> *
    SINTER big twin -> *
    SUNION big twin -> *
    SDIFF big twin -> *
    SINTERCARD 2 big twin -> :
    SINTERCARD 2 big twin LIMIT 1000 -> :
    SINTERSTORE out big twin -> :
    SUNIONSTORE out big twin -> :
    SDIFFSTORE out big none -> :"""
ZSET = f"""{ANY}
    ZRANGE big 0 -1 WITHSCORES -> *
    ZRANGE big {{ttl}} +inf BYSCORE LIMIT 0 100 -> *
    ZRANGE big +inf -inf BYSCORE REV LIMIT {{half}} 1000 -> *
    ZSCAN big {{cursor}} COUNT 100 -> *2
    ZRANDMEMBER big 1000 WITHSCORES -> *
    ZRANGESTORE out big 0 {{half}} -> :
    ZPOPMIN copy {{half}} -> *
    ZREMRANGEBYRANK copy 1 {{half}} -> :
    ZREMRANGEBYSCORE copy 4000000 7000000 -> :
    ZUNION 2 big twin -> *
    ZINTER 2 big twin -> *
    ZDIFF 2 big twin -> *
    ZINTERCARD 2 big twin -> :
    ZUNIONSTORE out 2 big twin WEIGHTS 1 2 -> :
    ZINTERSTORE out 2 big twin -> :
    ZDIFFSTORE out 2 big none -> :"""
LIST = f"""{ANY}
    LRANGE big 0 -1 -> *
    LINDEX big {{half}} -> $
    LSET big {{half}} x -> +OK
    LPOS big none -> $-1
    LPOS big none RANK -1 -> $-1
    LINSERT big BEFORE none x -> :-1
    LREM copy 0 none -> :0
    LREM copy 0 x -> :1
    LPOP copy {{half}} -> *
    LTRIM copy {{half}} -1 -> +OK"""
STREAM = f"""{ANY}
    XRANGE big - + -> *
    XREVRANGE big + - COUNT 1000 -> *
    XTRIM copy MAXLEN {{half}} -> :
    XINFO STREAM big -> *"""
GROUP = f"""{ANY}
    XPENDING big g -> *4
    XPENDING big g - + 1000 -> *
    XREADGROUP GROUP g c COUNT 1000 STREAMS big 0 -> *1
    XREADGROUP GROUP late c STREAMS copy > -> *1
    XAUTOCLAIM copy g d 0 0 COUNT {{half}} JUSTID -> *3
    XGROUP DELCONSUMER copy g c -> :
    XGROUP DESTROY copy g -> :1"""

GROUPS = (
    Load("XGROUP CREATE big late 0", "+OK"),
    Load("XGROUP CREATE big g 0", "+OK"),
    Load("XREADGROUP GROUP g c STREAMS big >", "*1"),
)

# `twin` shares some of its members with `big`.
COLLECTIONS: list[Workload] = [
    Collection("whole-hash", (PLAIN_BIG_HASH,), HASH),
    Collection("whole-timed-hash", (BIG_HASH,), HASH),
    Collection("whole-set", (BIG_SET, Load("SADD twin {any} {other}", ":")), SET),
    Collection("whole-integers", (Load("SADD big {ttl}", ":"), Load("SADD twin {ttl}", ":")), SET),
    Collection("whole-zset", (BIG_ZSET, Load("ZADD twin {ttl} {any}", ":")), ZSET),
    Collection("whole-list", (Load("RPUSH big {key}", ":"),), LIST),
    Collection("whole-stream", (BIG_STREAM,), STREAM),
    Collection("whole-group", (BIG_STREAM, *GROUPS), GROUP),
]
