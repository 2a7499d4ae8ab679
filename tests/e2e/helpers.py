from tests.support.resp import Reply, encode

OK = Reply("+", b"OK")
PONG = Reply("+", b"PONG")


def pipeline(connection, requests):
    """Writes every request before reading any reply."""
    requests = list(requests)
    connection.write(b"".join(encode(*words) for words in requests))
    return [connection.read().plain() for _ in requests]


def fill(connection, keys, *options):
    assert set(pipeline(connection, (("SET", key, "v", *options) for key in keys))) == {b"OK"}


def names(prefix, count):
    return [f"{prefix}{number}".encode() for number in range(count)]


def server_ms(connection):
    seconds, microseconds = connection.call("TIME").plain()
    return int(seconds) * 1000 + int(microseconds) // 1000


def subscribe(server, *channels):
    subscriber = server.connect()
    for channel in channels:
        assert subscriber.call("SUBSCRIBE", channel).plain()[0] == b"subscribe"
    return subscriber


def next_message(subscriber):
    """(channel, payload)"""
    kind, channel, payload = subscriber.read().plain()
    assert kind == b"message"
    return channel, payload


def expect_no_message(subscriber):
    assert subscriber.call("PING").plain() == [b"pong", b""]
