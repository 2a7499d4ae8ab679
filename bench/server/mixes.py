"""Requests generated from the summary statistics of Twitter's cache clusters.

The statistics are by Juncheng Yang, Yao Yue and K. V. Rashmi, "A large scale analysis of hundreds
of in-memory cache clusters at Twitter", OSDI 2020: https://github.com/twitter/cache-trace, under
CC BY 4.0.
"""

import csv
import itertools
import random
from dataclasses import dataclass
from pathlib import Path

from client import BenchError

CLUSTERS = ["4", "7", "19", "22", "29", "52"]
FILLER = b"x"  # no line of a reply starts with it but a value
READ, WRITE, ADD, DELETE = "read", "write", "add", "delete"
# Any other of memcached's operations is a write.
OPERATIONS = {"get": READ, "gets": READ, "add": ADD, "delete": DELETE}


@dataclass(frozen=True)
class Mix:
    cluster: str
    name_size: int
    value_size: int
    zipf_alpha: float
    operations: dict[str, float]  # these two give shares
    ttl_seconds: dict[int, float]

    def median_ttl_seconds(self) -> int:
        ttls = sorted(self.ttl_seconds)
        sums = list(itertools.accumulate(self.ttl_seconds[ttl] for ttl in ttls))
        return next(ttl for ttl, share in zip(ttls, sums, strict=True) if share >= sums[-1] / 2)


@dataclass(frozen=True)
class Item:
    name: bytes
    value_size: int
    ttl_ms: int


Request = tuple[str, Item]


def shares(cell: str) -> dict[str, float]:
    """Reads a cell such as "get:0.9 set:0.1"."""
    sums: dict[str, float] = {}
    for name, share in (word.split(":") for word in cell.split()):
        sums[name] = sums.get(name, 0) + float(share)
    return sums


def read_mix(table: Path, cluster: str) -> Mix:
    with table.open(newline="") as lines:
        row = next((row for row in csv.DictReader(lines) if row.get("cluster") == cluster), None)
    if row is None:
        raise BenchError(f"{table} has no cluster {cluster}")
    try:
        mix = Mix(
            cluster,
            int(row["key_bytes"]),
            int(row["value_bytes"]),
            float(row["zipf_alpha"]),
            shares(row["operation_mix"]),
            {int(ttl): share for ttl, share in shares(row["common_ttls_seconds"]).items()},
        )
    except (KeyError, ValueError) as error:
        raise BenchError(f"{table} lacks a figure for cluster {cluster}: {error}") from None
    if not mix.ttl_seconds or READ not in map(OPERATIONS.get, mix.operations):
        raise BenchError(f"cluster {cluster} has no TTLs or no reads")
    return mix


def generate(mix: Mix, keys: int, count: int, median_ttl_ms: float, seed: int) -> list[Request]:
    """Independent draws by Zipf's law. One factor shortens every TTL."""
    chance = random.Random(seed)
    popularity = list(itertools.accumulate((rank + 1) ** -mix.zipf_alpha for rank in range(keys)))
    ranks = chance.choices(range(keys), cum_weights=popularity, k=count)
    used = sorted(set(ranks))
    ttls = chance.choices(list(mix.ttl_seconds), list(mix.ttl_seconds.values()), k=len(used))
    ms_a_second = median_ttl_ms / mix.median_ttl_seconds()
    items = {
        rank: Item(
            b"%0*d" % (mix.name_size, rank),
            round(mix.value_size * chance.uniform(0.5, 1.5)),
            max(round(ttl * ms_a_second), 1),
        )
        for rank, ttl in zip(used, ttls, strict=True)
    }
    kinds = [OPERATIONS.get(operation, WRITE) for operation in mix.operations]
    drawn = chance.choices(kinds, list(mix.operations.values()), k=count)
    return [(kind, items[rank]) for kind, rank in zip(drawn, ranks, strict=True)]


def command(kind: str, item: Item) -> bytes:
    name = b"$%d\r\n%b\r\n" % (len(item.name), item.name)
    if kind in (READ, DELETE):
        return b"*2\r\n$3\r\n%b\r\n%b" % (b"GET" if kind == READ else b"DEL", name)
    words = [FILLER * item.value_size, b"PX", b"%d" % item.ttl_ms, *[b"NX"] * (kind == ADD)]
    rest = b"".join([b"$%d\r\n%b\r\n" % (len(word), word) for word in words])
    return b"*%d\r\n$3\r\nSET\r\n%b%b" % (2 + len(words), name, rest)


def live_bytes(requests: list[Request], rate: int) -> int:
    """The names and values that a cache with no cap would hold after the last request."""
    deadlines: dict[Item, float] = {}
    for index, (kind, item) in enumerate(requests):
        now_ms = 1000 * index / rate
        if kind == DELETE:
            deadlines.pop(item, None)
        elif kind == WRITE or deadlines.get(item, -1) < now_ms:
            deadlines[item] = now_ms + item.ttl_ms
    end_ms = 1000 * len(requests) / rate
    return sum(len(item.name) + item.value_size for item, at in deadlines.items() if at >= end_ms)
