"""Setting up primaries and replicas of any make, and waiting for them."""

from tests.support.server import wait_until


def info(server, section="replication"):
    client = server.client()
    try:
        return client.info(section)
    finally:
        client.connection_pool.disconnect()


def await_link(replica, status="up"):
    wait_until(lambda: info(replica)["master_link_status"] == status)


def follow(replica, primary):
    assert replica.connect().call("REPLICAOF", primary.host, primary.port).value == b"OK"
    await_link(replica)
    return replica


def catch_up(primary, *replicas):
    """Fails at once if a replica has stopped."""
    offset = info(primary)["master_repl_offset"]

    def has_caught_up(replica):
        state = info(replica)
        assert "master_link_fault" not in state, state["master_link_fault"]
        return state["master_link_status"] == "up" and state["slave_repl_offset"] >= offset

    wait_until(lambda: all(map(has_caught_up, replicas)))


def syncs(server):
    """How many full and partial resyncs it has served."""
    stats = info(server, "stats")
    return stats["sync_full"], stats["sync_partial_ok"]


def await_fault(replica):
    return wait_until(lambda: info(replica).get("master_link_fault"))
