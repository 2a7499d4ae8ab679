"""What the server is for, from its start to its stop. tests/package runs it too."""

from tests.e2e.helpers import next_message, server_ms, subscribe

HOUR = 3_600_000


def test_expires_on_time_and_survives_a_crash(start):
    first = start("--notify-keyspace-events", "Ex")
    client, listener = first.client(), subscribe(first, "__keyevent@0__:expired")
    now = server_ms(first.connect())
    client.set("lasting", "kept", pxat=now + HOUR)
    client.set("brief", "lost", pxat=now + 100)

    # Nothing touches the key, so the timer alone announces it.
    assert next_message(listener)[1] == b"brief"
    assert server_ms(first.connect()) > now + 100
    first.crash()

    second = start(folder=first.folder)
    client = second.client()
    assert client.keys() == [b"lasting"]
    assert client.get("lasting") == b"kept"
    assert client.execute_command("PEXPIRETIME", "lasting") == now + HOUR
    second.process.terminate()
    second.expect_clean_exit()

    log = second.log.read_text()
    assert f"Listening on 127.0.0.1:{second.port}" in log
    assert f"The data is in {second.folder.resolve()}" in log
    assert "a crash loses no acknowledged write" in log
    # Tools wait for the middle line before they send commands.
    assert log.index("Loaded") < log.index("Ready to accept connections") < log.index("Shutting")
