"""Whatever would keep the next request from its reply is undone by a sequel."""

from tests.differential import views
from tests.differential.registry import command


def switch(d):
    return d.cased(d.mostly(d.pick("ON", "OFF"), ["x", ""]))


def pause_arguments(d):
    return [d.mostly(d.pick(0, 10**6), [-1, "x", "1.5", 2**63 - 1], 0.3), d.pick("WRITE", "x")]


def reply_modes(d):
    def request():
        return d.pick(["CLIENT", "REPLY", d.pick("ON", "OFF", "SKIP")], ["INCR", "s1"], ["GET"])

    return [*d.several(request), ["CLIENT", "REPLY", "ON"]]


def tracking_arguments(d):
    prefixes = [["PREFIX", d.pick("x", "y")] for _ in range(d.pick(0, 0, 0, 1, 2))]
    redirect = [["REDIRECT", d.pick(0, 10**9, "x")]] if d.chance(0.05) else []
    options = d.options(["BCAST", "OPTIN", "OPTOUT"], ["NOLOOP"], always=prefixes + redirect)
    return [d.mostly("ON", ["OFF", "x"]), *options]


def tracked_session(d):
    """Redis holds back a broadcast until it next sleeps, so a session has those or writes."""
    writes = d.chance(0.5)
    # Redis remembers a key's readers after they stop tracking, so each session has a new key.
    key = f"tracked{d.random()}"

    def request():
        asks = [["CLIENT", d.pick("TRACKINGINFO", "GETREDIR")], ["CLIENT", "CACHING", caching(d)]]
        if writes:
            return d.pick(*asks, ["GET", key], ["MGET", key], ["SET", key, 1], ["DEL", key])
        return d.pick(*asks, ["CLIENT", "TRACKING", *tracking_arguments(d)])

    off = ["CLIENT", "TRACKING", "OFF"]
    anew = [off, ["CLIENT", "TRACKING", "ON", *d.options(["OPTIN", "OPTOUT"], ["NOLOOP"])]]
    return [*(anew if writes else []), *d.several(request, 8), off, ["DEL", key]]


def caching(d):
    return d.mostly(d.pick("YES", "no"), ["x"])


def prefixes_in_any_order(reply, words, connection):
    if reply.kind in "*%" and reply.value and reply.value[0].value == b"flags":
        *rest, prefixes = reply.value
        return reply.kind, rest, views.unordered(prefixes, words, connection)
    return reply


def usage_arguments(d):
    return [d.key(), *d.options([["SAMPLES", d.integer()]])]


def array_or_not(reply, words, connection):
    return reply.kind


rare = {"weight": 0.1}
undamaged = {"weight": 0.2, "damaged": False}
command("client|pause", pause_arguments, sequel=lambda d: [["CLIENT", "UNPAUSE"]], **undamaged)
command("client|unpause client|getredir client|trackinginfo readonly readwrite", weight=0.05)
command(
    "client|unblock", lambda d: [d.pick(10**9, -1, "x"), *d.options(["TIMEOUT", "ERROR"])], **rare
)
command(
    "client|reply", lambda d: [d.pick("ON", "off", "SKIP", "x")], sequel=reply_modes, **undamaged
)
command("client|no-touch client|no-evict", lambda d: [switch(d)], **rare)
command("client|caching", lambda d: [caching(d)], weight=0.05)
command(
    "client|tracking",
    tracking_arguments,
    sequel=tracked_session,
    view=prefixes_in_any_order,
    damaged=False,
)
command("slowlog|get", lambda d: d.pick([], [d.integer()]), view=array_or_not, **rare)
command("slowlog|len", view=views.kind_only, **rare)
command("slowlog|reset latency|latest", weight=0.05)
command("latency|history", lambda d: [d.pick("command", "x")], weight=0.05)
command("latency|reset", lambda d: d.pick([], ["command", "x"]), weight=0.05)
command("memory|purge", weight=0.05)
command("memory|usage", usage_arguments, view=views.kind_only, weight=0.3)
command("object|encoding object|idletime", lambda d: [d.key()], view=views.kind_only, weight=0.2)
# Redis counts its own references, such as the one that a transaction's queue holds.
command("object|refcount", lambda d: [d.key()], view=views.kind_only, weight=0.1)
command("object|freq", lambda d: [d.key()], weight=0.2)
command(
    "slowlog|help latency|help memory|help object|help module|help",
    view=views.kind_only,
    weight=0.02,
)
command("command|docs", lambda d: [d.pick("GET", "client|id", "x")], view=views.kind_only, **rare)
