"""Twitter's mixes (see mixes.py), as fast as the server answers."""

import tempfile
from dataclasses import dataclass
from functools import lru_cache

from conditions import start_trial
from costs import LARGE_VALUES_BYTES
from figures import Figure
from mixes import WRITE, Mix, command, generate
from process import Load, Rig

SEED = 1


@dataclass(frozen=True, eq=False)
class Replay:
    """As many requests as there are entries, with their real TTLs, over keys that all exist."""

    mix: Mix

    @property
    def name(self) -> str:
        return f"mix-{self.mix.cluster}"

    def figures(self) -> list[Figure]:
        sizes = f"{self.mix.name_size} + {self.mix.value_size:,} B"
        return [Figure(f"{sizes}: CPU ns", 1), Figure(f"{sizes}: elapsed ns a request", 1)]

    def measure(self, rig: Rig) -> list[float]:
        fill, requests = record(self, rig.sizes.entries)
        with start_trial(rig) as trial, tempfile.NamedTemporaryFile() as file:
            for commands, once in ((fill, True), (requests, False)):
                file.seek(0)
                file.write(commands)
                file.truncate()
                file.flush()
                cost = trial.cost(Load("", ""), once, replay=file.name)
        return [cost.cpu_ns, cost.elapsed_ns]


@lru_cache(maxsize=1)
def record(replay: Replay, entries: int) -> tuple[bytes, bytes]:
    """The commands that write each key, and the mix itself."""
    mix = replay.mix
    count = min(entries, LARGE_VALUES_BYTES // (mix.name_size + mix.value_size))
    requests = generate(mix, entries, count, 1000 * mix.median_ttl_seconds(), SEED)
    items = dict.fromkeys(item for _, item in requests)
    fill = b"".join(command(WRITE, item) for item in items)
    return fill, b"".join(command(*request) for request in requests)
