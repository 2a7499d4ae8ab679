"""No command may leave a client in another database. Valkey 9.1.0 would, with any such module."""

import pytest

from tests.ontime.support import on
from tests.support.resp import encode
from tests.support.server import wait_until

CROSSINGS = [
    *("SET a v EX 1000", "COPY a b DB 2", "SET after_copy v", "MOVE a 3", "SET after_move v"),
    *("SELECT 4", "SET c v EX 1000", "copy c d db 5 replace", "COPY c d DB 5 REPLACE"),
    *("COPY missing d DB 6", "COPY c e", "SET f v", "move f 1"),
]
SIZES = {1: 3, 2: 1, 3: 1, 4: 2, 5: 1}  # from database 1


def as_script(commands):
    return ["EVAL", ";".join(f"redis.call{tuple(command.split())}" for command in commands), 0]


WAYS = {
    "plain": (CROSSINGS, 4),
    "transaction": (["MULTI", *CROSSINGS, "EXEC"], 4),
    "script": ([as_script(CROSSINGS)], 1),
    "script in a transaction": (["MULTI", "SELECT 7", "SELECT 1", as_script(CROSSINGS), "EXEC"], 1),
}


@pytest.mark.parametrize("way", WAYS)
def test_move_and_copy_leave_clients_replicas_and_the_log_in_place(launch, way):
    commands, final_db = WAYS[way]
    flags = ("--appendonly", "yes", "--appendfsync", "always")
    primary, replica = launch(*flags), launch()
    replica.follow(primary)
    primary.run("SELECT 1", *commands)
    assert f" db={final_db} " in primary.call("CLIENT INFO").decode()
    assert primary.sizes() == SIZES
    replica.await_same_data(primary)
    primary.server.crash()
    restarted = launch(*flags, folder=primary.server.folder)
    assert restarted.sizes() == SIZES
    for node in (replica, restarted):
        node.await_figure("tracked_keys", 5)


def test_paused_copies_return_each_to_its_own_database(node):
    clients = {db: node.server.connect() for db in (1, 2, 3)}
    for db, client in clients.items():
        client.call("SELECT", db)
        client.call("SET", "key", db)
    node.call("CLIENT PAUSE 100000 WRITE")
    for db, client in clients.items():
        client.write(encode("COPY", "key", f"from{db}", "DB", 9))
    wait_until(lambda: node.info("clients")["blocked_clients"] == "3")
    node.call("CLIENT UNPAUSE")
    for db, client in clients.items():
        assert (client.read().value, client.call("GET", "key").value) == (1, b"%d" % db)


def test_a_dead_key_in_the_destination_moves_nobody(node):
    """The commands are read in one turn of the loop, so the module cannot get there first."""
    node.run(
        *("SELECT 2", "SET a v PX 1", "SET b v PX 1", "SELECT 1", "SET a v", "SET b v"),
        *("DEBUG SLEEP 0.01", "MOVE a 2", "COPY b b DB 2", "SET c v"),
    )
    assert node.sizes() == {1: 2, 2: 2}


@on("valkey")
def test_debug_loadaof_is_refused_as_it_would_misplace_writes(launch):
    node = launch("--appendonly", "yes")
    node.run("SET a v", "COPY a a DB 1", "SET b v")
    (reply,) = node.pipeline(["debug LoadAof"])
    assert reply.kind == "-"
    assert "wrong database; restart instead" in str(reply)
    assert node.sizes() == {0: 2, 1: 1}


@on("valkey")
def test_a_host_that_cannot_stray_gets_no_workaround(launch):
    node = launch("--appendonly", "yes", "--databases", 1)
    node.run("SET a v PX 200", "COPY a b", "DEBUG LOADAOF")
    node.await_sizes({})


@on("valkey")
def test_it_does_not_load_while_a_copy_may_be_paused(launch, module):
    node = launch(with_module=False)
    load = ["MODULE", "LOAD", module]
    replies = node.pipeline(["CLIENT PAUSE 100000 WRITE", load, "CLIENT UNPAUSE", load])
    assert [reply.kind for reply in replies] == ["+", "-", "+", "+"]
    assert "load it after the pause" in node.server.log.read_text()


@on("valkey")
def test_the_probe_moves_no_real_client(launch, module):
    node = launch(with_module=False)
    node.run("SELECT 3", ["MODULE", "LOAD", module])
    assert node.pipeline(["ONTIME.PROBE"])[0].kind == "-"
    node.run("SET a v", "MOVE a 1", "SET b v")
    assert node.sizes() == {1: 1, 3: 1}
