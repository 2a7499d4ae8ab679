"""Three primaries, each with a replica, on loopback."""

from binascii import crc_hqx

from tests.ontime.support import now_ms
from tests.support.server import free_port, wait_until

SLOTS = 16384
SHARDS = 3


def slot_of(tag):
    return crc_hqx(tag.encode(), 0) % SLOTS


def first_slot(shard):
    return SLOTS * shard // SHARDS


def tags_in(shard, count):
    """Hash tags of that many slots which the shard starts with."""
    slots = range(first_slot(shard), first_slot(shard + 1))
    tags = {slot_of(f"t{i}"): f"t{i}" for i in range(10 * count) if slot_of(f"t{i}") in slots}
    return list(tags.values())[:count]


def identity(node):
    return node.call("CLUSTER MYID").decode()


class Cluster:
    def __init__(self, launch, *flags):
        self.nodes, bus_ports = [], []
        for _ in range(2 * SHARDS):
            bus_ports.append(free_port())
            own = ("--cluster-enabled", "yes", "--cluster-port", bus_ports[-1])
            self.nodes.append(launch(*own, "--cluster-node-timeout", 1500, *flags))
        self.primaries, self.replicas = self.nodes[:SHARDS], self.nodes[SHARDS:]
        for shard, node in enumerate(self.primaries):
            node.call(f"CLUSTER SET-CONFIG-EPOCH {shard + 1}")
            node.call(f"CLUSTER ADDSLOTSRANGE {first_slot(shard)} {first_slot(shard + 1) - 1}")
        for index, node in enumerate(self.nodes):
            for other, bus_port in zip(self.nodes[:index], bus_ports, strict=False):
                node.call(f"CLUSTER MEET 127.0.0.1 {other.port} {bus_port}")
        self.await_everywhere("CLUSTER NODES", lambda text: text.count("master") == 2 * SHARDS)
        for primary, replica in zip(self.primaries, self.replicas, strict=True):
            replica.call(f"CLUSTER REPLICATE {identity(primary)}")
        for replica in self.replicas:
            replica.await_link()
        self.await_everywhere("CLUSTER NODES", lambda text: text.count("slave") == SHARDS)
        self.await_everywhere("CLUSTER INFO", lambda text: "cluster_state:ok" in text)
        self.listeners = [node.listen() for node in self.nodes]
        self.deadlines = {}

    def await_everywhere(self, command, holds):
        wait_until(lambda: all(holds(node.call(command).decode()) for node in self.nodes))

    def plant_probes(self, primary, tags, span_ms):
        """Keys that fall due over a span of time, several slots to the millisecond."""
        start = now_ms() + 300
        probes = {
            f"{{{tag}}}probe{len(self.deadlines)}-{offset}": start + offset
            for tag in tags
            for offset in range(0, span_ms, 20)
        }
        primary.run(*(f"SET {key} v PXAT {deadline}" for key, deadline in probes.items()))
        assert primary.call("WAIT 1 10000") == 1
        self.deadlines |= probes

    def await_probes(self):
        """Every probe fires, and none early. Returns the nodes that announced each."""

        def events():
            pairs = zip(self.nodes, self.listeners, strict=True)
            return [(node, *event[1:]) for node, each in pairs for event in list(each.events)]

        wait_until(lambda: {key for _, key, _ in events()} >= set(self.deadlines))
        announcers = {key: [] for key in self.deadlines}
        for node, key, arrived in events():
            assert arrived > self.deadlines[key], key
            announcers[key].append(node)
        return announcers

    def await_empty(self):
        for node in self.nodes:
            if node.server.process.poll() is None:
                node.await_sizes({})
                node.await_figure("next_deadline_ms", 0)
