"""What a module adds to the CPU of `SET EX`.

Separate runs differ by ten points. So the servers all stay up and take turns at short runs.
"""

import statistics
from contextlib import ExitStack

from process import Load, Rig, Server, start_server

SET_EX = Load("SET {key} {value} EX {seconds}", "+OK")
TURNS = 16
TURN_MS = 60


def cpu_of(server: Server, **options: int) -> float:
    before = server.cpu_ns()
    commands, _ = server.run(SET_EX, **options)
    return (server.cpu_ns() - before) / commands


def added_cpu(rigs: list[Rig]) -> dict[str, list[str]]:
    """For each kind of write, the first rig's ns, and then what each of the others adds."""
    with ExitStack() as stack:
        servers = [stack.enter_context(start_server(rig)) for rig in rigs]
        step = rigs[0].sizes.entries // TURNS
        fresh = [
            [cpu_of(server, first=turn * step, entries=(turn + 1) * step) for server in servers]
            for turn in range(TURNS)
        ]
        again = [[cpu_of(server, milliseconds=TURN_MS) for server in servers] for _ in range(TURNS)]
    cells = {}
    # Tables grow in some turns and not in others, so every fresh turn must count.
    for kind, turns, average in (
        ("overwriting", again, statistics.median),
        ("fresh keys", fresh, statistics.mean),
    ):
        bare, *others = (average(column) for column in zip(*turns, strict=True))
        cells[kind] = [f"{bare:,.0f}", *(f"{other / bare - 1:+.0%}" for other in others)]
    return cells
