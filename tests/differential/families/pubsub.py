from tests.differential import views
from tests.differential.registry import command

CHANNELS = ["news", "news.art", "n", "", b"\x00\r\n"]
# No channel matches two of them: the order of such deliveries is not defined.
PATTERNS = ["news*", "?", "[x-z]y"]


def some(d, names, fewest=1):
    return d.choices(names, k=d.randint(fewest, 3))


def confirmation(reply, words, connection):
    """Leaving every channel at once confirms them in no particular order."""
    if len(words) > 1:
        return reply
    action, name, remaining = reply.value
    return reply.kind, action, name.kind, name.value is None, remaining


subscriber = {"client": "subscriber", "weight": 0.3}
command("subscribe ssubscribe", lambda d: some(d, CHANNELS), **subscriber)
command("psubscribe", lambda d: some(d, PATTERNS), **subscriber)
command("unsubscribe sunsubscribe", lambda d: some(d, CHANNELS, 0), view=confirmation, **subscriber)
command("punsubscribe", lambda d: some(d, PATTERNS, 0), view=confirmation, **subscriber)
command("publish spublish", lambda d: [d.choice(CHANNELS), d.value()])
command(
    "pubsub|channels pubsub|shardchannels",
    lambda d: d.pick([], [d.pattern()]),
    view=views.unordered,
    weight=0.2,
)
command("pubsub|numsub pubsub|shardnumsub", lambda d: some(d, CHANNELS, 0), weight=0.2)
command("pubsub|numpat", weight=0.2)
