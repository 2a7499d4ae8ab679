from tests.e2e.helpers import fill, names
from tests.support.server import wait_until


def test_a_purge_waits_for_a_save_and_keeps_the_data(client, connection):
    keys = names("k", 5000)
    fill(connection, keys, "EX", 1000)
    client.config_set("activedefrag", "no")
    client.delete(*keys[500:])
    wait_until(lambda: not client.info("memory")["active_defrag_running"])
    passes = client.info("memory")["active_defrag_passes"]
    client.pipeline(transaction=False).bgsave(schedule=False).memory_purge().execute()

    def has_passed():
        info = client.info()
        return info["active_defrag_passes"] > passes and not info["active_defrag_running"] and info

    assert wait_until(has_passed)["rdb_bgsave_in_progress"] == 0
    assert sorted(client.keys()) == sorted(keys[:500])
    assert set(client.mget(keys[:500])) == {b"v"}
