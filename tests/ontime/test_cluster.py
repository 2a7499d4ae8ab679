"""Probes go on firing, and never early, while a real cluster changes under them."""

import time

from tests.ontime.cluster import SHARDS, Cluster, identity, slot_of, tags_in
from tests.ontime.support import on
from tests.support.server import free_port, wait_until


def await_promotion(node):
    wait_until(lambda: node.info("replication")["role"] == "master")


def test_probes_fire_through_a_planned_failover_and_a_crash(launch):
    cluster = Cluster(launch)
    for shard in range(SHARDS):
        cluster.plant_probes(cluster.primaries[shard], tags_in(shard, 3), span_ms=1500)
    wait_until(lambda: cluster.listeners[0].events)
    cluster.replicas[0].call("CLUSTER FAILOVER")
    await_promotion(cluster.replicas[0])
    cluster.await_everywhere("CLUSTER NODES", lambda text: text.count("slave") == SHARDS)
    cluster.primaries[0].await_link()
    cluster.plant_probes(cluster.replicas[0], tags_in(0, 3), span_ms=200)
    announcers = cluster.await_probes()
    assert all(len(nodes) == 1 for nodes in announcers.values())
    assert {nodes[0] for nodes in announcers.values()} == {*cluster.primaries, cluster.replicas[0]}

    # Some fall due while their shard has no primary, and some after.
    cluster.plant_probes(cluster.primaries[1], tags_in(1, 3), span_ms=4000)
    cluster.primaries[1].server.crash()
    await_promotion(cluster.replicas[1])
    assert [cluster.replicas[1]] in cluster.await_probes().values()
    cluster.await_empty()


def test_probes_fire_through_a_migration_key_by_key(launch):
    cluster = Cluster(launch)
    source, target, _ = cluster.primaries
    tags = tags_in(0, 2)
    slot = slot_of(tags[0])
    cluster.plant_probes(source, tags, span_ms=1500)
    wait_until(lambda: cluster.listeners[0].events)
    target.call(f"CLUSTER SETSLOT {slot} IMPORTING {identity(source)}")
    source.call(f"CLUSTER SETSLOT {slot} MIGRATING {identity(target)}")
    while keys := source.call(f"CLUSTER GETKEYSINSLOT {slot} 5"):
        source.call(["MIGRATE", "127.0.0.1", target.port, "", 0, 10_000, "KEYS", *keys])
        time.sleep(0.02)
    for node in (target, source):
        node.call(f"CLUSTER SETSLOT {slot} NODE {identity(target)}")
    # MIGRATE sends the time that is left, so a key may gain a little but never lose any.
    assert [target] in cluster.await_probes().values()
    cluster.await_empty()


def migrate_atomically(host, source, target, slot):
    if host == "valkey":
        source.call(f"CLUSTER MIGRATESLOTS SLOTSRANGE {slot} {slot} NODE {identity(target)}")
    else:
        target.call(f"CLUSTER MIGRATION IMPORT {slot} {slot}")


@on("redis8", "valkey")
def test_probes_fire_once_through_an_atomic_migration(launch, host):
    cluster = Cluster(launch)
    source, target, _ = cluster.primaries
    tags = tags_in(0, 2)
    long_lived = [f"{{{tags[0]}}}long{i}" for i in range(5000)]
    source.run(*(f"SET {key} v EX 1000" for key in long_lived))
    cluster.plant_probes(source, tags, span_ms=2500)
    # A slow snapshot, so that keys fall due on the target before they are its own.
    source.call("CONFIG SET rdb-key-save-delay 100")
    migrate_atomically(host, source, target, slot_of(tags[0]))
    wait_until(lambda: target.pipeline([f"EXISTS {long_lived[0]}"])[0].value == 1)
    cluster.plant_probes(target, tags[:1], span_ms=100)
    announcers = cluster.await_probes()
    assert all(len(nodes) == 1 for nodes in announcers.values())
    for node in (target, cluster.replicas[1]):
        node.await_figure("tracked_keys", len(long_lived))
    target.run(*(f"DEL {key}" for key in long_lived))
    cluster.await_empty()


@on("valkey")
def test_emptying_a_slot_in_every_database_leaves_the_client_in_its_own(launch):
    node = launch(
        "--cluster-enabled", "yes", "--cluster-databases", 4, "--cluster-port", free_port()
    )
    node.call("CLUSTER ADDSLOTSRANGE 0 16383")
    wait_until(lambda: b"cluster_state:ok" in node.call("CLUSTER INFO"))
    node.run("SELECT 3", "SET key v EX 1000", "SELECT 1", f"CLUSTER FLUSHSLOT {slot_of('key')}")
    node.call("SET other v")
    assert (node.sizes(), node.figure("next_deadline_ms")) == ({1: 1}, 0)
