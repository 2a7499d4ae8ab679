import pytest
from django.conf import settings
from django_redis.cache import RedisCache

from tests.support.server import wait_until

settings.configure()


@pytest.fixture
def cache(server):
    return RedisCache(f"redis://127.0.0.1:{server.port}/1", {"KEY_PREFIX": "site"})


def test_values_and_timeouts(cache):
    cache.set("user", {"name": "a", "roles": [1, 2]}, timeout=600)
    assert cache.get("user") == {"name": "a", "roles": [1, 2]}
    assert 500 < cache.ttl("user") <= 600
    assert not cache.add("user", "other")
    assert cache.persist("user")
    assert cache.ttl("user") is None
    assert cache.touch("user", 0.02)
    wait_until(lambda: not cache.has_key("user"))


def test_counters_which_are_scripts(cache):
    cache.set("hits", 1, timeout=600)
    assert (cache.incr("hits", 10), cache.decr("hits")) == (11, 10)
    assert cache.ttl("hits") > 0
    with pytest.raises(ValueError, match="not found"):
        cache.incr("absent")
    assert cache.incr("absent", ignore_key_check=True) == 1


def test_bulk_operations_patterns_and_versions(cache):
    pages = {f"page:{number}": number for number in range(300)}
    cache.set_many(pages | {"other": 0})
    assert cache.get_many(pages) == pages
    assert set(cache.iter_keys("page:*")) == pages.keys()
    assert cache.delete_pattern("page:*") == 300
    assert cache.incr_version("other") == 2
    assert (cache.get("other"), cache.get("other", version=2)) == (None, 0)
    cache.clear()
    assert cache.keys("*", version=2) == []


def test_locks(cache):
    with cache.lock("report", timeout=60):
        assert not cache.lock("report").acquire(blocking=False)
    assert cache.lock("report").acquire(blocking=False)
