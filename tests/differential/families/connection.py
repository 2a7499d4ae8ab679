"""Most of these go to the subscriber, to meet it in and out of subscribed mode."""

from tests.differential import views
from tests.differential.registry import command

NAMES = ["worker", "", "two words", "new\nline", b"\xff"]
USERS = ["default", "nobody"]
STABLE_CLIENT_FIELDS = (
    b"name",
    b"db",
    b"sub",
    b"psub",
    b"ssub",
    b"resp",
    b"lib-name",
    b"lib-ver",
    b"user",
)


def hello_arguments(d):
    if d.chance(0.1):
        return []
    options = d.options([["SETNAME", d.choice(NAMES)]], [["AUTH", d.choice(USERS), "secret"]])
    return [d.mostly(d.pick(2, 3), [1, 4, "x"]), *options]


def identity(reply, words, connection):
    own = (b"id", b"modules")
    fields = views.pairs(reply.value)
    return reply.kind, [(k, v.kind if k.value in own else v) for k, v in fields]


def client_lines(reply, words, connection):
    lines = reply.value.removeprefix(b"txt:").splitlines()
    clients = [dict(field.split(b"=", 1) for field in line.split()) for line in lines]
    return reply.kind, sorted([client[name] for name in STABLE_CLIENT_FIELDS] for client in clients)


def kill_arguments(d):
    """Filters that match nobody."""
    return d.one_of(
        "127.0.0.1:1",
        ["ID", d.pick(10**9, 0, "x")],
        ["ADDR", "127.0.0.1:1"],
        ["LADDR", "127.0.0.1:1", "SKIPME", d.pick("yes", "no", "x")],
        ["MAXAGE", d.pick(10**6, 0, "x")],
        ["USER", "nobody"],
        ["TYPE", d.pick("master", "replica", "x")],
    )


def list_arguments(d):
    return d.pick([], ["TYPE", d.pick("normal", "pubsub", "x")], ["ID", d.pick(10**9, "x")])


subscriber = {"client": "subscriber", "weight": 0.2}
command("ping", lambda d: d.pick([], [d.value()]), **subscriber)
command("echo", lambda d: [d.value()], **subscriber)
command("hello", hello_arguments, view=identity, **subscriber)
command("auth", lambda d: d.pick(["secret"], [d.choice(USERS), "secret"]), **subscriber)
command("acl|whoami acl|users", weight=0.05)
command("acl|getuser", lambda d: [d.choice(USERS)], weight=0.05)
command("acl|list", weight=0.05)
command("acl|help", view=views.kind_only, weight=0.02)
command("reset quit", client="subscriber", weight=0.1)
command("client|setname", lambda d: [d.choice(NAMES)], **subscriber)
command("client|getname", **subscriber)
command(
    "client|setinfo",
    lambda d: [d.cased(d.pick("LIB-NAME", "LIB-VER", "x")), d.choice(NAMES)],
    **subscriber,
)
command("client|id", view=views.kind_only, **subscriber)
command("client|info", view=client_lines, **subscriber)
command("client|list", list_arguments, view=client_lines, weight=0.2)
command("client|kill", kill_arguments, weight=0.2)
command("no-such-command", lambda d: d.pick([], d.several(d.value)), **subscriber)
