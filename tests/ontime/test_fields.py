"""Hash fields: punctual on Redis 8, and out of a module's reach on Valkey."""

from tests.ontime.support import now_ms, on, sleep_past
from tests.support.server import wait_until


def fill_hash(node, count, ttl_ms, prefix):
    call = f"redis.call('HSETEX', 'big', 'PX', {ttl_ms}, 'FIELDS', 1, '{prefix}' .. i, i)"
    node.call(["EVAL", f"for i = 1, {count} do {call} end", 0])


@on("redis8")
def test_fields_expire_with_the_hosts_event_and_replication(launch):
    node, replica = launch("--notify-keyspace-events", "Eh"), launch()
    replica.follow(node)
    listener = node.listen("hexpired")
    start = now_ms()
    node.atomically(
        *("HSET h first v second v kept v plain v", "HPEXPIRE h 30 FIELDS 2 first kept"),
        *("HPEXPIRE h 300 FIELDS 1 second", "HPERSIST h FIELDS 1 kept", "EXPIRE h 1000"),
        *("HSETEX old PX 30 FIELDS 1 only v", "RENAME old whole", "MOVE whole 1"),
        *("HSETEX reset PX 30 FIELDS 1 f v", "HSET reset f v"),
    )
    for each in (node, replica):
        each.await_sizes({0: 2})
        wait_until(lambda each=each: each.call("HLEN h") == 2)  # HLEN expires nothing
    assert set(listener.await_keys(2)) == {(0, "h"), (1, "whole")}
    assert all(arrived > start + 30 for _, _, arrived in listener.events)
    assert node.figure("tracked_keys") == 1


@on("redis8")
def test_a_few_due_fields_of_a_large_hash_expire(node):
    fill_hash(node, 20_000, 1_000_000, "long")
    fill_hash(node, 20, 10, "short")
    wait_until(lambda: node.call("HLEN big") == 20_000)


@on("redis8")
def test_a_mass_of_due_fields_is_left_to_the_hosts_slices(node):
    node.call("MULTI")
    fill_hash(node, 20_000, 1, "short")
    node.run("DEBUG SLEEP 0.01", "EXEC")
    sleep_past(now_ms() + 150)
    assert node.call("HLEN big") == 20_000
    node.call("DEBUG SET-ACTIVE-EXPIRE 1")
    node.await_sizes({})
    assert node.figure("next_deadline_ms") == 0


@on("valkey")
def test_no_read_makes_valkey_expire_a_field(node):
    """The limit in docs/ontime.md. If this fails, Valkey's fields can be made punctual."""
    node.run("HSET h plain v", "HSETEX h PX 1 FIELDS 1 f v")
    sleep_past(now_ms())
    node.run(
        *("HGET h f", "HMGET h f", "HEXISTS h f", "HSTRLEN h f", "HTTL h FIELDS 1 f", "HGETALL h"),
        *("HKEYS h", "HVALS h", "HSCAN h 0", "HRANDFIELD h", "HRANDFIELD h 5", "TOUCH h", "DUMP h"),
        *("HGETEX h FIELDS 1 f", "HPERSIST h FIELDS 1 f", "HPEXPIRE h 1 XX FIELDS 1 f"),
    )
    assert node.info("stats")["expired_fields"] == "0"
    node.call("DEBUG SET-ACTIVE-EXPIRE 1")
    wait_until(lambda: node.info("stats")["expired_fields"] == "1")
