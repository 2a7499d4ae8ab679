"""The commands whose CPU no workload times, and why. A test keeps this complete."""

from costs import Command
from sequences import Sequence
from whole import Collection
from workloads import GROUPS

# By the names of COMMAND LIST.
REASONS = {
    "Redis lacks it": """
        expiry|forecast expiry|help expiry|next expiry|report expiry|route expiry|routes
        expiry|unroute saddex sexpire sexpireat sexpiretime spersist spexpire spexpireat
        spexpiretime spttl sttl zaddex zexpire zexpireat zexpiretime zpersist zpexpire zpexpireat
        zpexpiretime zpttl zttl""",
    "it only fails here": """
        fcall fcall_ro function|delete function|dump function|kill function|load function|restore
        function|stats readonly readwrite""",
    "it ends the connection or the server, or a script that is stuck": "quit shutdown script|kill",
    "it turns the connection into a feed": "monitor",
    "a child does the work, and the group `forks` measures that": "bgrewriteaof bgsave psync sync",
    "it waits for the disk to sync one small file": "config|rewrite",
    "no module loads into both this server and Redis": "module|load module|loadex module|unload",
    "it is off by default": "debug",
}
UNTIMED = {name for names in REASONS.values() for name in names.split()}


def timed_requests() -> list[str]:
    requests = []
    for workload in (workload for group in GROUPS.values() for workload in group):
        if isinstance(workload, Command | Sequence):
            requests += workload.template.split("; ")
        elif isinstance(workload, Collection):
            requests += [load.template for load in workload.loads()]
    return requests
