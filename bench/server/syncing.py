"""What a replica's full sync costs the primary's clients."""

import os
from dataclasses import dataclass, replace

from client import BenchError, Client, now_ms
from figures import Figure
from forks import fork_figures, lag_during
from process import Load, Rig, start_server
from stalls import TABLE_SCALE, Probe

AT_ONCE = ("--repl-diskless-sync-delay", "0")
PATIENCE_MS = 180_000


def has_replica(primary: Client) -> bool:
    return primary.call("WAIT", 1, 1) == 1


def follows(replica: Client) -> bool:
    """A primary may count a replica that has yet to load the snapshot."""
    info = replica.call("INFO", "replication")
    return isinstance(info, bytes) and b"master_link_status:up" in info


@dataclass(frozen=True)
class FullSync:
    """The replica runs on the clients' core, whenever they do not. One sync is cut short once the
    lag is known, and a second runs to its end."""

    name: str
    fill: Load

    def figures(self) -> list[Figure]:
        return [*fork_figures("Full sync"), Figure("… until the replica follows, ms")]

    def measure(self, rig: Rig) -> list[float]:
        beside_clients = replace(rig, core=min(os.sched_getaffinity(0)))
        entries = TABLE_SCALE * rig.sizes.entries
        with start_server(rig, *AT_ONCE) as primary:
            client, subscriber = primary.connect(), primary.connect()
            primary.run(self.fill, entries=entries)
            with start_server(beside_clients) as replica:
                os.sched_setscheduler(replica.pid, os.SCHED_IDLE, os.sched_param(0))
                follower = replica.connect()
                lags = lag_during(
                    client,
                    subscriber,
                    lambda: follower.call("REPLICAOF", "127.0.0.1", primary.port),
                )
            Probe(primary).ping_until_quiet()

            with start_server(beside_clients) as replica:
                os.sched_setscheduler(replica.pid, os.SCHED_IDLE, os.sched_param(0))
                follower = replica.connect()
                probe, start = Probe(primary), now_ms()
                replica.connect().socket.sendall(b"REPLICAOF 127.0.0.1 %d\r\n" % primary.port)
                probe.ping_for(100)
                # The replica is slow to answer, so it is asked only once the primary is done.
                while not (has_replica(client) and follows(follower)):
                    if now_ms() - start > PATIENCE_MS:
                        raise BenchError("the replica did not catch up")
                    probe.ping_for(100)
                elapsed = now_ms() - start
                # A peer may still hold some of the short-lived keys, at either end.
                held = follower.call("DBSIZE")
                if not isinstance(held, int) or held < entries:
                    raise BenchError(f"the replica has {held!r} of {entries} keys")
        return [*lags, probe.worst_ms, elapsed]
