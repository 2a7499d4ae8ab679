import hashlib

from tests.differential import views
from tests.differential.registry import GENERATORS, command

# Commands whose replies two servers must agree on exactly, between them of every reply type.
CALLED = [
    *("get", "mget", "setnx", "append", "incr", "incrbyfloat", "type", "del", "persist", "publish"),
    *("hget", "hmget", "hincrby", "hdel", "sadd", "smismember", "zadd", "zscore", "zrank"),
]
CALLERS = [
    "return redis.call(unpack(ARGV))",
    "local reply = redis.pcall(unpack(ARGV))\nreturn {type(reply), reply}",
    "redis.setresp(3) return redis.call(unpack(ARGV))",
    "return {pcall(redis.call, unpack(ARGV))}",
    "redis.call('SELECT', 1)\n\nlocal reply = redis.call(unpack(ARGV))\nreturn reply",
    "#!lua\nreturn redis.call(unpack(ARGV))",
    "#!lua flags=no-writes,allow-stale\nreturn redis.call(unpack(ARGV))",
]
ECHO = "return {KEYS, ARGV}"
BROKEN = ["return (", "#!js\nreturn 1", "#!lua flags=x\nreturn 1", "#!lua", "x = 1", ""]


def sha(source):
    return hashlib.sha1(source.encode()).hexdigest()


def any_source(d):
    return d.choice([*CALLERS, ECHO, *BROKEN])


def any_sha(d):
    return d.mostly(d.cased(sha(any_source(d))), ["", "abc", "g" * 40])


def invocation(d, name_of=lambda source: source):
    if d.chance(0.2):
        words = d.several(d.value)
        count = d.mostly(d.randint(0, len(words)), [-1, len(words) + 1, "x", 2**63], 0.3)
        return [name_of(d.mostly(ECHO, BROKEN, 0.3)), count, *words]
    name = d.choice(CALLED)
    words = [d.mostly(name, ["nothing", "multi", "echo"], 0.05), *GENERATORS[name].arguments(d)]
    return [name_of(d.choice(CALLERS)), 0, *words]


def flush_mode(d):
    return d.pick([], ["sync"], ["ASYNC"], ["x"])


command("eval", invocation, weight=4, damaged=False)
command("eval_ro", invocation, damaged=False)
command("evalsha evalsha_ro", lambda d: invocation(d, sha), damaged=False)
command("script|load", lambda d: [any_source(d)], weight=0.3)
command("script|exists", lambda d: d.several(lambda: any_sha(d)), weight=0.3)
command("script|flush function|flush", flush_mode, weight=0.05)
command("script|kill", weight=0.05)
command("function|list", lambda d: d.options(["WITHCODE"], [["LIBRARYNAME", "*"]]), weight=0.1)
command("script|help function|help", view=views.kind_only, weight=0.02)
