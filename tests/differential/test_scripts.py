"""Scripts must give Redis's results: a list of cases, and random input for the libraries."""

import re
from pathlib import Path

import pytest

from tests.differential.dice import Dice
from tests.support.resp import encode

CASES = (Path(__file__).parent / "scripts.lua").read_text().splitlines()[1:]
SHEBANGS = ["#!lua x=1", "#!lua flags=", "#!lua flags=no-writes,", "#!lua 'a", "#lua", "#!LUA"]
ROUNDS = 3000

PATTERN_PIECES = [
    *"aab1 .^$()[]%-*+?\0",
    *("%a", "%d", "%S", "%W", "%z", "%.", "%1", "%2", "%0", "%b()", "%bab", "%f[%w]", "%f", "()"),
    *("[a-c]", "[^a]", "[]]", "[%d-]", "[a-]", "[^%s]", "(a*)", "(.-)", "(%w+)", ".*", "b?"),
]
SEARCHES = """
local subject, pattern, template, from = unpack(ARGV)
local function all()
    local found = {}
    for a, b in subject:gmatch(pattern) do found[#found + 1] = {a, b} end
    return found
end
return {
    {pcall(string.find, subject, pattern, from)},
    {pcall(string.find, subject, pattern, from, true)},
    {pcall(string.match, subject, pattern, from)},
    {pcall(string.gsub, subject, pattern, template)},
    {pcall(string.gsub, subject, pattern, string.upper, from)},
    {pcall(all)},
}"""
STRUCT_FIELDS = [*"bBhHlLTiIfdx<>! ", "i1", "I2", "i3", "I7", "!2", "!4"]
STRUCTS = """
local numbers = {}
for i = 2, #ARGV do numbers[i - 1] = tonumber(ARGV[i]) end
local packed = struct.pack(ARGV[1], unpack(numbers))
local values = {struct.unpack(ARGV[1], packed)}
for i, value in ipairs(values) do values[i] = tostring(value) end
return {packed, struct.size(ARGV[1]), values}"""
MESSAGES = """
local packed = cmsgpack.pack(%s)
return {packed, cmsgpack.pack(cmsgpack.unpack(packed)), (pcall(cmsgpack.unpack, packed:sub(1, -2))),
        cjson.encode{cmsgpack.unpack(packed)}}"""


def compare(server, reference, requests, protocol=2):
    connections = server.connect(), reference.connect()
    for connection in connections:
        connection.call("HELLO", protocol)
    for words in requests:
        for connection in connections:
            connection.write(encode(*words))
        ours, theirs = (connection.read() for connection in connections)
        assert ours == theirs, words


@pytest.mark.parametrize("protocol", [2, 3])
def test_listed_scripts(server, reference, protocol):
    sources = [*CASES, *(f"{line}\nreturn 1" for line in SHEBANGS)]
    compare(server, reference, (("EVAL", source, 0) for source in sources), protocol)


def test_listed_scripts_spread_over_lines(server, reference):
    """Errors name the right line."""
    sources = (re.sub(r" (?=return |local )|^", "\n", source) for source in CASES)
    compare(server, reference, (("EVAL", source, 0) for source in sources))


def test_random_patterns(server, reference):
    d = Dice(1)

    def request():
        subject = "".join(d.choices("aaabb1 ()]-.\0", k=d.randrange(10)))
        pattern = "".join(d.choices(PATTERN_PIECES, k=d.randrange(6)))
        template = "".join(d.choices(["x", "%0", "%1", "%2", "%%", "%x"], k=d.randrange(3)))
        return "EVAL", SEARCHES, 0, subject, pattern, template, d.randint(-11, 11)

    compare(server, reference, (request() for _ in range(3 * ROUNDS)))


def number(d):
    edge = d.pick(1, -1) * 2 ** d.pick(0, 5, 7, 8, 15, 16, 31, 32, 40) + d.randint(-1, 1)
    return d.pick(edge, edge, edge / 4, edge / 10)


def test_random_structs(server, reference):
    d = Dice(2)

    def request():
        fields = "".join(d.choices(STRUCT_FIELDS, k=6))
        return "EVAL", STRUCTS, 0, fields, *(number(d) for _ in range(6))

    compare(server, reference, (request() for _ in range(ROUNDS)))


def test_random_formats(server, reference):
    d = Dice(4)

    def request():
        flags = "".join(d.choices("-+ #0", k=d.randrange(3)))
        sizes = d.pick("", "7", "25") + d.pick("", ".", ".0", ".1", ".14")
        spec = f"a%{flags}{sizes}{d.choice('diouxXeEfgGsq')}%%"
        return "EVAL", "return ARGV[1]:format(ARGV[2])", 0, spec, number(d)

    compare(server, reference, (request() for _ in range(ROUNDS)))


def test_random_messages(server, reference):
    d = Dice(3)

    def value(depth):
        kind = d.randrange(5 if depth < 2 else 3)
        if kind == 0:
            return f"('x'):rep({d.mostly(d.pick(0, 31, 32, 255, 256), [65535, 65536], 0.02)})"
        if kind < 3:
            return str(d.mostly(number(d), ["true", "false"]))
        if kind == 3:
            return f"{{[{d.pick('2', '0', '1.5', 'ARGV[1] or 1')}] = {value(depth + 1)}}}"
        return "{" + ", ".join(value(depth + 1) for _ in range(d.pick(0, 1, 3, 15, 16))) + "}"

    compare(server, reference, (("EVAL", MESSAGES % value(0), 0) for _ in range(ROUNDS // 3)))
