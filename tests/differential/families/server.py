import re

from tests.differential import views
from tests.differential.registry import command

# Every class but the modules' d, for Redis forgets n, o and c when it shows the rest as A.
ALL_EVENTS = "g$lshzxetanocKEmSTIV"
# The settings that a run may change: what each starts as, then other values to try.
CHANGED_SETTINGS = {
    "active-expire-effort": [1, 10, 0, 11, "x", "01", ""],
    "proto-max-bulk-len": ["512mb", "2MB", "3m", "4000k", "2000kb", "1048576b", "1mib", "-1", "x"],
    "tcp-keepalive": [300, 0, -1, 2**31],
    "loglevel": ["notice", "WARNING", "x"],
    "protected-mode": ["yes", "No", "x"],
    "hz": [10, 1, 500, -1],
    "hash-max-ziplist-value": [64, "1kb", -1],
    "list-compress-depth": [0, 3, -1, 2**31],
    "sanitize-dump-payload": ["no", "CLIENTS", "x"],
    "lazyfree-lazy-user-flush": ["no", "yes", "x"],
}
SETTINGS = [
    *CHANGED_SETTINGS,
    "databases",
    "save",
    "notify-keyspace-events",
    "*-max-*list*",
    "*intset*",
    "lazyfree-*",
    "lazyexpire-nested-arbitrary-keys",
]
SHARED_INFO = re.compile(rb"^db\d+:keys=\d+,expires=\d+", re.MULTILINE)


def event_flags(d):
    some = "".join(d.sample("Ag$lshzxeKEtmdnocaSTIV", d.randrange(16)))
    return d.mostly(ALL_EVENTS, [some, some, "KEA", "Q"], 0.4)


def config_set_arguments(d):
    return d.options(
        [[name, d.choice(values)] for name, values in CHANGED_SETTINGS.items()],
        [
            ["appendfsync", d.pick("no", "EVERYSEC")],
            ["databases", 4],
            ["dir", "."],
            ["no-such-setting", 1],
        ],
        always=[["notify-keyspace-events", event_flags(d)]],
    )


def getkeys_arguments(d):
    return d.pick(
        *(["GET", "k"], ["GET"], ["PING"], ["nothing", "k"], ["MSET", "a", 1, "b", 2]),
        *(["MSETEX", d.pick(1, 2, 3, "x"), "a", 1, "b", 2], ["DEL", "a", "b"], ["COPY", "a", "b"]),
    )


def list_arguments(d):
    """Filters that select only commands that both servers have."""
    filters = [["PATTERN", "h*expire*"], ["PATTERN", "INCR*"], ["ACLCAT", "hash"], ["MODULE", "x"]]
    return [d.cased("FILTERBY"), *d.one_of(*filters, ["ACLCAT", "STRING"], ["x", "y"], "PATTERN")]


def keys_without_flags(reply, words, connection):
    return [(entry.value[0], entry.value[1].kind) for entry in reply.value]


def settings_but_dir(reply, words, connection):
    """Each server has a folder of its own."""
    kind, settings = views.unordered_pairs(reply, words, connection)
    return kind, [pair for pair in settings if pair[0].value.lower() != b"dir"]


def shared_info(reply, words, connection):
    return reply.kind, SHARED_INFO.findall(reply.value)


def clock(reply, words, connection):
    seconds, microseconds = reply.plain()
    now = views.Near(int(seconds), views.CLOCK_SLACK_MS // 1000)
    return [item.kind for item in reply.value], now, 0 <= int(microseconds) < 10**6


command("config|set", config_set_arguments)
command(
    "config|get",
    lambda d: d.several(lambda: d.mostly(d.choice(SETTINGS), ["DATABASES", "databa?es", "x"], 0.3)),
    view=settings_but_dir,
    weight=0.4,
)
command("config|resetstat config|rewrite", weight=0.1)
command("info", lambda d: d.pick([], ["keyspace"], ["STATS", "x"]), view=shared_info, weight=0.4)
command("time", view=clock, weight=0.1)
command("lastsave", view=views.kind_only, weight=0.03)
command("command command|count", view=views.kind_only, weight=0.03)
command("command|getkeys", getkeys_arguments, weight=0.2)
command("command|getkeysandflags", getkeys_arguments, view=keys_without_flags, weight=0.1)
command("command|list", list_arguments, view=views.unordered, weight=0.1, damaged=False)
command("client|help command|help config|help pubsub|help", view=views.kind_only, weight=0.02)
# Only what is refused, so that the servers keep running.
command(
    "shutdown",
    lambda d: d.pick(["x"], ["ABORT"], ["ABORT", "NOW"], ["SAVE", "NOSAVE"]),
    weight=0.1,
    damaged=False,
)
