"""Operators' commands on a real process, and the pages that describe them."""

import re
import subprocess
from pathlib import Path

from tests.e2e.helpers import OK, server_ms
from tests.support.resp import Reply, encode
from tests.support.server import wait_until

DOCS = Path(__file__).parents[2] / "docs"


def test_the_manual_gives_every_setting_as_it_is(binary, connection):
    def when(name, default):
        refusal = connection.call("CONFIG", "SET", name, "?").value
        if b"can't set" in refusal:
            return "at start"
        return "never" if f"must be '{default}':".encode() in refusal else "any time"

    usage = subprocess.check_output([binary, "--help"], text=True)
    rows = [
        (name, default, when(name, default.strip('"')), meaning.replace("--", "").lower())
        for name, default, meaning in re.findall(r"^  --(\S+) +(.+?)  +(.+)$", usage, re.MULTILINE)
    ]
    manual = (DOCS / "settings.md").read_text().partition("## Settings of")[0]
    listed = re.findall(r"^\| `(.+?)` \| `(.+?)` \| (.+?) \| (.+) \|$", manual, re.MULTILINE)
    assert [(*row, meaning.replace("`", "").lower()) for *row, meaning in listed] == rows


def test_the_manual_gives_every_setting_that_takes_only_one_value(client, connection):
    real, _, manual = (DOCS / "settings.md").read_text().partition("| Must be |")
    manual = manual.partition("\n## ")[0]
    listed = re.findall(r"^\| `(.+?)` \| `(.+?)` \| (.+) \|$", manual, re.MULTILINE)

    def refusal(name):
        reply = connection.call("CONFIG", "SET", name, "?").value.decode()
        found = re.search("must be '(.*)': (.*)", reply)
        return found and (found[1] or '""', found[2].lower())

    rows = [(value, cause.lower()) for _, value, cause in listed]
    assert [refusal(name) for name, *_ in listed] == rows
    others = [name for name in client.config_get("*") if f"| `{name}` |" not in real]
    assert {refusal(name) for name in others} - {None} <= set(rows)


def test_the_manual_names_only_real_info_fields(client):
    section = (DOCS / "operations.md").read_text().partition("## Slow commands")[0]
    first_cells = re.findall(r"^\| (`.+?) \|", section, re.MULTILINE)
    named = set(re.findall(r"`(\w+)`", " ".join(first_cells)))
    assert {"used_memory"} < named <= client.info().keys()


def test_settings_with_no_effect_keep_their_own_values(start):
    client = start("--zset-max-ziplist-entries", 7).client()
    client.config_set("zset-max-listpack-value", "1kb")
    assert client.config_get("zset-max-*") == {
        **dict.fromkeys(["zset-max-listpack-entries", "zset-max-ziplist-entries"], "7"),
        **dict.fromkeys(["zset-max-listpack-value", "zset-max-ziplist-value"], "1024"),
    }


def test_debug_sleep_stops_the_server_and_enters_the_slow_log(start):
    connection = start("--enable-debug-command", "local").connect()
    before = server_ms(connection)
    assert connection.call("DEBUG", "SLEEP", 0.05) == OK
    assert server_ms(connection) >= before + 50
    assert [b"DEBUG", b"SLEEP", b"0.05"] in [
        e[3] for e in connection.call("SLOWLOG", "GET").plain()
    ]


def test_the_memory_peak_outlasts_the_data(client):
    client.set("big", b"x" * 10**7)
    assert client.info("memory")["used_memory_peak"] > 10**7
    client.delete("big")
    wait_until(lambda: client.info("memory")["used_memory"] < 10**7)
    assert client.info("memory")["used_memory_peak"] > 10**7


def test_a_cache_hears_of_an_expired_field_unasked(connection):
    connection.call("HELLO", 3)
    assert connection.call("CLIENT", "TRACKING", "ON") == OK
    session = ["MULTI", "HSET h lasting v", "HSETEX h PX 20 FIELDS 1 f v", "HGET h f", "EXEC"]
    replies = [connection.call(*request.split()) for request in session]
    assert replies[-1].plain() == [1, 1, b"v"]
    message = connection.read()
    assert (message.kind, message.plain()) == (">", [b"invalidate", [b"h"]])


def test_a_pause_ends_by_itself(connection):
    before = server_ms(connection)
    connection.write(encode("CLIENT", "PAUSE", 50) + encode("INCR", "n"))
    assert [connection.read(), connection.read()] == [OK, Reply(":", 1)]
    assert server_ms(connection) >= before + 50
