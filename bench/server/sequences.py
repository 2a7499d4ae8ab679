"""Commands that make sense only one after another on a connection."""

import random
import tempfile
from dataclasses import dataclass

from client import encode
from conditions import start_trial
from figures import Figure, Workload
from process import Load, Rig

ROUNDS_A_BATCH = 8


@dataclass(frozen=True)
class Sequence:
    """`template` has commands with "; " between them, and may use {key} and {value}."""

    name: str
    template: str

    def figures(self) -> list[Figure]:
        names = ", ".join(f"`{command.split()[0]}`" for command in self.template.split("; "))
        return [Figure(f"{names}: CPU ns a command", 1)]

    def measure(self, rig: Rig) -> list[float]:
        sizes, commands = rig.sizes, self.template.split("; ")
        with start_trial(rig) as trial, tempfile.NamedTemporaryFile() as file:
            for entry in random.Random(1).sample(range(sizes.entries), sizes.entries):
                words = {"key": f"{entry:0{sizes.name}}", "value": "v" * sizes.value}
                file.writelines(encode(*command.format(**words).split()) for command in commands)
            file.flush()
            load = Load("", "", depth=ROUNDS_A_BATCH * len(commands))
            return [trial.cost(load, False, replay=file.name).cpu_ns]


SEQUENCES: list[Workload] = [
    Sequence("exec", "MULTI; SET {key} {value}; EXPIRE {key} 3600; EXEC"),
    Sequence("exec-watched", "WATCH {key}:other; MULTI; INCR {key}; EXEC"),
    Sequence("discard", "MULTI; SET {key} {value}; DISCARD"),
    Sequence("caching", "CLIENT TRACKING ON OPTIN; CLIENT CACHING YES; GET {key}"),
    Sequence("script-flush", "SCRIPT LOAD return'{key}'; SCRIPT FLUSH SYNC"),
    Sequence("flushdb-small", "SET {key} {value}; HSET h {key} {value}; FLUSHDB"),
    Sequence("flushall-small", "SET {key} {value}; HSET h {key} {value}; FLUSHALL"),
    *(
        Sequence(f"{kind.lower()}subscribe", f"{kind}SUBSCRIBE {{key}}; {kind}UNSUBSCRIBE {{key}}")
        for kind in ("", "P", "S")
    ),
]
