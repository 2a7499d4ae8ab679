"""A real Redis cannot hold a route, and must never be sent one."""

import pytest

from tests.e2e.helpers import OK, pipeline
from tests.support.replication import await_link, catch_up, follow, info, syncs
from tests.support.server import wait_until


@pytest.mark.parametrize("way", ["stream", "snapshot"])
def test_redis_is_kept_from_a_route_at_no_cost(start_any, way):
    primary, redis = start_any("ebuckets"), start_any("redis", "--hz", 100)
    connection = primary.connect()
    if way == "stream":
        follow(redis, primary)
        pipeline(connection, [("SET", "kept", 1), ("WAIT", 1, 0)])
    else:
        redis.client().set("kept", 1)
    served = syncs(primary)
    pipeline(connection, [("EXPIRY", "ROUTE", "job:*", "due"), ("SET", "job:1", "v", "PXAT", 1)])
    redis.connect().call("REPLICAOF", primary.host, primary.port)

    wait_until(lambda: redis.log.read_text().count("This replica is refused") >= 2)
    assert (info(redis)["master_link_status"], redis.client().keys()) == ("down", [b"kept"])
    assert syncs(primary) == served
    log = primary.log.read_text()
    assert log.count("Dropping the replica") == (way == "stream")
    assert log.count("Refusing the replica") == 1

    assert connection.call("EXPIRY", "UNROUTE", "job:*").value == 1
    await_link(redis)
    assert connection.call("SET", "later", 1) == OK
    catch_up(primary, redis)
    assert redis.client().exists("due", "later") == 2
