"""What commands cost in CPU, and entries in memory."""

import statistics
import time
from dataclasses import dataclass, replace
from hashlib import sha1

from conditions import start_trial
from figures import Figure, require_command
from process import Load, Rig, Server, Sizes, start_server

LARGE_VALUES_BYTES = 256_000_000
LARGE = 256  # from this size on, there are fewer entries and shorter batches
BATCH_BYTES = 400_000
MEMORY_STEPS = (
    0.63,
    0.79,
    1.0,
)  # evenly spread over one doubling, so no table's fill flatters
MEMORY_SETTLE_SECONDS = 0.3


def prepare(server: Server, steps: tuple[Load, ...]) -> None:
    """Sends each step for every entry, or once if it has no placeholder."""
    for step in steps:
        if "{" in step.template:
            server.run(step)
        else:
            server.run(step, entries=1, connections=1)


@dataclass(frozen=True)
class Command:
    """Server CPU for one command, on a server that `fill` has loaded."""

    name: str
    fill: Load | None
    template: str
    reply: str
    times: float = 1
    note: str = ""
    once: bool = False  # the command uses its entry up, so each is visited exactly once
    connections: int = Load.connections
    depth: int = Load.depth
    events: str = ""
    value_size: int | None = None
    name_size: int | None = None
    then: tuple[Load, ...] = ()  # after `fill`; one that has no placeholder is sent once
    script: str = ""  # loaded first; the template has {sha} for it

    def figures(self) -> list[Figure]:
        words = [word for word in self.template.split() if word.isupper() and word != "FIELDS"]
        parts = [f"`{' '.join(words)}`", self.note]
        if self.value_size:
            parts.append(f"{self.value_size:,} B values")
        if self.name_size:
            parts.append(f"{self.name_size:,} B names")
        if (self.connections, self.depth) != (Load.connections, Load.depth):
            parts.append(f"{self.connections} connections {self.depth} deep")
        return [Figure(", ".join(filter(None, parts)) + ": CPU ns", self.times)]

    def measure(self, rig: Rig) -> list[float]:
        name, value = self.name_size or rig.sizes.name, self.value_size or rig.sizes.value
        entries, depth = rig.sizes.entries, self.depth
        if (larger := max(name, value)) >= LARGE:
            entries = min(entries, LARGE_VALUES_BYTES // larger // 10 * 10)
            depth = min(depth, max(BATCH_BYTES // larger, 1))
        with start_trial(replace(rig, sizes=Sizes(entries, name, value))) as trial:
            client = trial.client
            require_command(client, self.template)
            prepare(trial.server, (self.fill, *self.then) if self.fill else self.then)
            if self.events:
                client.call("CONFIG", "SET", "notify-keyspace-events", self.events)
            if self.script:
                client.call("SCRIPT", "LOAD", self.script)
            if self.fill:
                trial.server.settle()
            template = self.template.replace("{sha}", sha1(self.script.encode()).hexdigest())
            load = Load(template, self.reply, self.connections, depth)
            return [trial.cost(load, self.once).cpu_ns]


@dataclass(frozen=True)
class Memory:
    """Growth of the resident set for each entry, less the entry's own name and value."""

    name: str
    fill: Load
    subject: str
    times: float
    per_command: int = 1  # entries that one command of `fill` makes
    has_name: bool = True
    has_value: bool = True
    sizes: tuple[int, int] | None = None  # of a name and a value, in place of the usual

    def figures(self) -> list[Figure]:
        return [Figure(f"Resident bytes beyond name and value: {self.subject}", self.times)]

    def measure(self, rig: Rig) -> list[float]:
        if self.sizes:
            entries = min(rig.sizes.entries, LARGE_VALUES_BYTES // sum(self.sizes))
            rig = replace(rig, sizes=Sizes(entries, *self.sizes))
        own_bytes = rig.sizes.name * self.has_name + rig.sizes.value * self.has_value
        overheads = []
        with start_server(rig) as server:
            empty = server.resident_bytes()
            # One connection, so that client buffers stay out of the figure.
            fill = replace(self.fill, connections=1, depth=200 // self.per_command)
            sent = 0
            for share in MEMORY_STEPS:
                commands = round(rig.sizes.entries * share / self.per_command)
                server.run(fill, first=sent, entries=commands)
                sent = commands
                time.sleep(MEMORY_SETTLE_SECONDS)
                each = (server.resident_bytes() - empty) / (sent * self.per_command)
                overheads.append(each - own_bytes)
        return [statistics.mean(overheads)]
