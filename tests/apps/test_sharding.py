"""A client's own sharding carries what a proxy cannot."""

import pytest
from django_redis.cache import RedisCache

from tests.apps import test_django_redis  # noqa: F401 (configures Django)
from tests.support.server import wait_until


def test_django_redis_shards_keys_and_member_ttls(start):
    shards = [start("--bind", "127.0.0.1") for _ in range(3)]
    if "ebuckets_version" not in shards[0].client().info():
        pytest.skip("only ebuckets-server has member TTLs")
    options = {"CLIENT_CLASS": "django_redis.client.ShardClient"}
    cache = RedisCache([f"redis://127.0.0.1:{s.port}" for s in shards], {"OPTIONS": options})
    pages = {f"page:{number}": number for number in range(300)}
    cache.set_many(pages, timeout=600)
    assert cache.get_many(pages) == pages
    sizes = [shard.client().dbsize() for shard in shards]
    assert (all(sizes), sum(sizes)) == (True, len(pages))

    rooms = {room: cache.client.get_server(room) for room in (f"room:{n}" for n in range(100))}
    for room, shard in rooms.items():
        shard.execute_command("SADDEX", room, "EX", 600, "MEMBERS", 1, "ann")
        shard.execute_command("SADDEX", room, "PX", 20, "MEMBERS", 1, "bob")
    wait_until(lambda: sum(s.client().info()["expired_subkeys"] for s in shards) == len(rooms))
    assert all(shard.smembers(room) == {b"ann"} for room, shard in rooms.items())
