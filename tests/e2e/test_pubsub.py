from tests.e2e.helpers import OK, PONG, next_message, pipeline, subscribe
from tests.support.resp import TIMEOUT_SECONDS
from tests.support.server import wait_until


def test_redis_py_hears_channels_and_patterns(client):
    listener = client.pubsub()
    listener.subscribe("news")
    listener.psubscribe("n*")

    def heard():
        message = listener.get_message(timeout=TIMEOUT_SECONDS)
        return message["type"], message["channel"], message["data"]

    assert [heard(), heard()] == [("subscribe", b"news", 1), ("psubscribe", b"n*", 2)]
    assert client.publish("other", "unheard") == 0
    assert client.publish("news", b"\x00\r\n") == 2
    assert heard() == ("message", b"news", b"\x00\r\n")
    assert heard() == ("pmessage", b"news", b"\x00\r\n")


def test_every_subscriber_gets_every_message_in_order(server, connection):
    subscribers = [subscribe(server, "feed") for _ in range(10)]
    assert pipeline(connection, (("PUBLISH", "feed", n) for n in range(1000))) == [10] * 1000
    for subscriber in subscribers:
        assert [int(next_message(subscriber)[1]) for _ in range(1000)] == list(range(1000))


def test_a_resp2_subscriber_is_limited_until_it_leaves(server):
    subscriber = subscribe(server, "feed")
    assert subscriber.call("GET", "key").value.startswith(b"ERR Can't execute 'get': only")
    assert subscriber.call("UNSUBSCRIBE").plain() == [b"unsubscribe", b"feed", 0]
    assert subscriber.call("PING") == PONG


def test_a_resp3_subscriber_gets_whole_pushes_between_whole_replies(start):
    connection = start("--notify-keyspace-events", "Em").connect()
    connection.call("HELLO", 3)
    assert connection.call("SUBSCRIBE", "__keyevent@0__:keymiss").kind == ">"
    assert connection.call("SET", "present", 1) == OK
    received = [connection.call("MGET", "present", "absent"), connection.read()]
    assert {reply.kind: reply.plain() for reply in received} == {
        "*": [b"1", None],
        ">": [b"message", b"__keyevent@0__:keymiss", b"absent"],
    }


def test_a_closed_connection_leaves_its_subscriptions(server, client):
    subscriber = subscribe(server, "feed")
    subscriber.call("PSUBSCRIBE", "f*")
    assert client.publish("feed", "x") == 2
    subscriber.close()
    wait_until(lambda: client.pubsub_channels() == [])
    assert client.pubsub_numpat() == 0
    assert client.publish("feed", "x") == 0


def test_a_subscriber_that_never_reads_is_dropped(server, client):
    subscribe(server, "feed")
    receivers = [client.publish("feed", b"x" * 2**20) for _ in range(320)]
    assert receivers[:256] == [1] * 256
    wait_until(lambda: client.publish("feed", "x") == 0)
