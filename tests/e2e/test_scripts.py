"""The sandbox, the limits and runaway scripts. Results are compared with Redis's elsewhere."""

from itertools import permutations

import pytest

from tests.e2e.helpers import OK, PONG
from tests.support.resp import encode
from tests.support.server import wait_until

SPIN = "while true do end"
SHARED_60_TIMES = "local t = {} for i = 1, 60 do t = {t, t} end "
RUNAWAYS = {
    "loop": SPIN,
    "pcall": f"while true do pcall(function() {SPIN} end) end",
    "handler": f"local function spin() {SPIN} end while true do xpcall(spin, spin) end",
    "in handler": f"while true do xpcall(error, function() {SPIN} end) end",
    "coroutine": f"while true do coroutine.resume(coroutine.create(function() {SPIN} end)) end",
    "tail calls": "local function f() return f() end f()",
    "commands": "while true do redis.pcall('GET', 'k') end",
    "comparison": f"table.sort({{1, 2, 3}}, function() {SPIN} end)",
    "pattern": "return ('a'):rep(200):find(('a*'):rep(30) .. 'b')",
    "encode": SHARED_60_TIMES + "cjson.encode(t)",
    "reader": "load(math.random)",
    "reply": SHARED_60_TIMES + "return t",
}
GLUTTONS = {
    "one string": "return #('x'):rep(2^30)",
    "doubling": "local s = 'x' while true do s = s .. s end",
    "array": "local t = {} for i = 1, 1e9 do t[i] = i end",
    "small tables": "local t while true do t = {t} end",
    "pcall": "local t while true do pcall(function() while true do t = {t} end end) end",
    "gsub": "return #('x'):rep(1e5):gsub('.', ('y'):rep(1e5))",
    "concat": "local t, s = {}, ('x'):rep(1e6) for i = 1, 1e3 do t[i] = s end table.concat(t)",
    "encode": "local t = {('x'):rep(1e4)} for i = 1, 12 do t = {t, t} end cjson.encode(t)",
    "sparse": "cjson.encode_sparse_array(false, 0) cjson.encode({[1e8] = 1})",
    "decode": "cjson.decode('[' .. ('{},'):rep(1e6) .. '1]')",
    "pack": "local t = {} for i = 1, 15 do t = {t, t, t, t, t, t} end cmsgpack.pack(t)",
    "unpack": r"cmsgpack.unpack('\221\0\15\66\64' .. ('\144'):rep(1e6))",
    "struct": "local s = ('x'):rep(2e6) struct.pack('ssssssss', s, s, s, s, s, s, s, s)",
    "reply": SHARED_60_TIMES + "return t",
}
RECURSIONS = {
    "Lua": "local function f() return 1 + f() end f()",
    "pcall": "local function f() assert(pcall(f)) end f()",
    "handler": "local function f() return 1 + f() end assert(xpcall(f, f), 'overflow')",
    "coroutines": "local function f() coroutine.wrap(f)() end f()",
    "gsub": "local function f() ('x'):gsub('.', f) end f()",
    "sort": "local function f() table.sort({1, 2}, f) end f()",
    "load": "local function f() load(f) end f()",
    "tostring": "tostring(setmetatable({}, {__tostring = tostring}))",
    "__call": "local t = setmetatable({}, {__call = pcall}) t() error('overflow')",
}
WRITES = [
    "x = 1",
    "redis = nil",
    "_G.KEYS = 1",
    "redis.call = nil",
    "string.len = nil",
    "rawset(_G, 'x', 1)",
    "rawset(math, 'pi', 3)",
    "table.insert(cjson, 1)",
    "setmetatable(_G, nil)",
    "setmetatable(bit, {})",
    "getmetatable(_G).__index = nil",
    "getmetatable(table).x = 1",
    "getmetatable(getmetatable(os)).x = 1",
    "getmetatable('').__index = nil",
    "getmetatable('').__index.len = nil",
    "rawget(_G, 'struct').pack = nil",
    "select(2, pairs(redis)).call = nil",
    "loadstring('x = 1')()",
    "coroutine.wrap(function() x = 1 end)()",
]
ABSENT = "io debug jit ffi package require module dofile loadfile getfenv setfenv newproxy print"
# Tries to write to every table that can be reached, and returns how many there are.
CRAWL = """
local seen, count = {[KEYS] = true, [ARGV] = true}, 0
local function visit(value)
    if value == nil or seen[value] then return end
    seen[value] = true
    visit(getmetatable(value))
    if type(value) ~= 'table' then return end
    count = count + 1
    assert(not pcall(rawset, value, 'x', 1) and not pcall(function() value.x = 1 end))
    for _, inner in pairs(value) do visit(inner) end
end
visit(_G)
return count"""


def run(connection, source, *arguments):
    return connection.call("EVAL", source, 0, *arguments)


def error_of(connection, source, *arguments):
    reply = run(connection, source, *arguments)
    assert reply.kind == "-", reply
    return reply.value.decode()


def cases(table):
    return pytest.mark.parametrize("source", table.values(), ids=table)


def start_runaway(server, source):
    """Returns its connection and another, once the other is told BUSY."""
    runner, other = server.connect(), server.connect()
    other.call("CONFIG", "SET", "lua-time-limit", 10)
    runner.write(encode("EVAL", source, 0))
    wait_until(lambda: other.call("PING").value.startswith(b"BUSY Redis is busy"))
    return runner, other


@cases(RUNAWAYS)
def test_a_runaway_script_can_be_killed(server, source):
    runner, other = start_runaway(server, source)
    assert other.call("SCRIPT", "KILL") == OK
    assert runner.read().value.startswith(b"ERR Script killed by user with SCRIPT KILL")
    assert other.call("PING") == PONG
    assert run(runner, "return select(2, pcall(error, 'caught'))").value == b"caught"


def test_a_script_that_has_written_ends_only_with_the_server(server):
    _, other = start_runaway(server, f"redis.call('SET', 'k', 1) {RUNAWAYS['pcall']}")
    assert other.call("SCRIPT", "KILL").value.startswith(b"UNKILLABLE")
    assert other.call("SHUTDOWN").value.startswith(b"BUSY")
    other.write(encode("SHUTDOWN", "NOSAVE"))
    server.expect_clean_exit()


def test_sigterm_ends_a_script_even_if_busy_replies_are_off(start):
    server = start("--busy-reply-threshold", 0)
    source = f"redis.call('SET', 'k', 1) redis.log(redis.LOG_WARNING, 'spinning') {SPIN}"
    server.connect().write(encode("EVAL", source, 0))
    wait_until(lambda: "spinning" in server.log.read_text())
    server.process.terminate()
    server.expect_clean_exit()


def test_a_runaway_script_outlives_its_client(server):
    runner, other = start_runaway(server, SPIN)
    runner.close()
    assert other.call("PING").kind == "-"
    assert other.call("SCRIPT", "KILL") == OK
    wait_until(lambda: other.call("PING") == PONG)


@cases(GLUTTONS)
def test_memory_is_capped_and_given_back(start, source):
    connection = start("--lua-memory-limit", "8mb").connect()
    assert "lua-memory-limit" in error_of(connection, source)
    assert run(connection, "return collectgarbage('count')").value < 5 * 1024


def test_garbage_does_not_count_against_the_limit(start):
    connection = start("--lua-memory-limit", "8mb").connect()
    source = "local kept = {} for i = 1, 1e6 do kept[i % 60000] = {i} end return #kept"
    assert run(connection, source).value == 59999


@cases(RECURSIONS)
def test_endless_recursion_is_an_error(connection, source):
    assert "overflow" in error_of(connection, source)
    assert run(connection, "return 1").value == 1


def test_deep_values_are_refused(connection):
    cycle = "local t = {} t[1] = t "
    assert "excessive nesting" in error_of(connection, cycle + "cjson.encode(t)")
    deep_json = "cjson.decode_max_depth(1e9) cjson.decode(('['):rep(5e4))"
    assert "too many nested" in error_of(connection, deep_json)
    assert "too deeply" in error_of(connection, r"cmsgpack.unpack(('\145'):rep(1e6))")
    assert "too complex" in error_of(connection, "('a'):rep(1e5):find(('a?'):rep(1e5))")
    connection.write(encode("EVAL", cycle + "return t", 0))
    expected = b"*1\r\n" * 1000 + b"-ERR reached lua stack limit\r\n"
    assert connection.input.read(len(expected)) == expected


def test_nothing_shared_can_be_written(connection):
    for source in WRITES:
        assert "Attempt to modify a readonly table" in error_of(connection, source), source
    assert run(connection, CRAWL).value == 13


def test_nothing_reaches_outside(connection):
    for name in ABSENT.split():
        assert f"nonexistent global variable '{name}'" in error_of(connection, f"return {name}")
    assert run(connection, "return {next(os), string.dump, ('').dump}").plain() == [b"clock"]
    for literal in ("1LL", "0x1ull", "2i", "1e+2i", ".5I", "--[[']]1LL", "'\\\\'..1LL"):
        assert "malformed number" in error_of(connection, f"return {literal}"), literal
    for header in (b"\x1bLJ\x02\x0a", b"\x1bLuaQ", b"#\n\x1bLJ\x02"):
        assert "unexpected symbol" in error_of(connection, header)
        assert "unexpected symbol" in error_of(connection, "assert(loadstring(ARGV[1]))", header)


def test_a_script_leaves_nothing_to_the_next(connection):
    draw = "return math.random(1e9)"
    seeded = {run(connection, f"math.randomseed(7) {draw}").value for _ in range(2)}
    after_seed = set()
    for _ in range(2):
        run(connection, "math.randomseed(7)")
        after_seed.add(run(connection, draw).value)
    assert (len(seeded), len(after_seed)) == (1, 2)

    connection.call("SET", "k", "v")
    error_of(connection, "redis.setresp(3) redis.call('SELECT', 1) cjson.encode_max_depth(1) x()")
    source = "return {redis.call('GET', 'k'), type(redis.call('GET', 'no')), cjson.encode{{1}}}"
    assert run(connection, source).plain() == [b"v", b"boolean", b"[[1]]"]


def test_equal_values_encode_to_equal_bytes(connection):
    source = """
    local inner = {}
    for _, name in ipairs(ARGV) do inner[tonumber(name) or name] = true end
    return {cjson.encode{z = {inner}, y = 1}, cmsgpack.pack{z = {inner}, y = 1}}"""
    text = b'{"y":1,"z":[{"-1":true,"2":true,"10":true,"a":true,"ab":true,"b":true}]}'
    packed = b"\x82\xa1y\1\xa1z\x91\x86\xff\xc3\2\xc3\n\xc3\xa1a\xc3\xa2ab\xc3\xa1b\xc3"
    for names in permutations(["b", "ab", "a", 10, 2, -1]):
        assert run(connection, source, *names).plain() == [text, packed]


def test_a_script_is_told_which_feature_is_left_out(connection):
    assert "has no HyperLogLog" in error_of(connection, "redis.call('PFADD', 'k', 'a')")


def test_commands_that_a_script_may_not_call_count_as_rejected(client):
    client.eval("#!lua flags=no-writes\nredis.pcall('DEL', 'k') redis.pcall('GET')", 0)
    stats = client.info("commandstats")
    assert [stats[f"cmdstat_{name}"]["rejected_calls"] for name in ("del", "get")] == [1, 1]


def test_an_error_cannot_forge_a_reply(connection):
    assert error_of(connection, r"error('a\r\n+b', 0)").startswith("ERR a  +b script: ")


def test_scripts_from_eval_are_evicted_and_loaded_ones_are_not(client):
    def evaluate(source):
        client.eval(source, 0)
        return client.eval("return redis.sha1hex(ARGV[1])", 0, source)

    old, used, pinned = map(evaluate, ("return 'old'", "return 'used'", "return 'pinned'"))
    client.script_load("return 'pinned'")
    for number in range(600):
        client.eval(f"return {number}", 0)
        client.evalsha(used, 0)
    assert client.script_exists(old, used, pinned) == [False, True, True]
    info = client.info()
    assert (info["number_of_cached_scripts"], info["evicted_scripts"]) == (501, 103)


def test_the_debugger_and_functions_are_refused_clearly(connection):
    assert connection.call("SCRIPT", "DEBUG", "NO") == OK
    assert b"no Lua debugger" in connection.call("SCRIPT", "DEBUG", "YES").value
    for request in ("FUNCTION LOAD x", "FUNCTION DUMP", "FCALL f 0", "FCALL_RO f 0"):
        assert b"has no functions. Use EVAL" in connection.call(*request.split()).value
