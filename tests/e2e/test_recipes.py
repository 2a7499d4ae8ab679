"""Runs the snippets of docs/recipes.md."""

import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.server import wait_until

PAGE = (Path(__file__).parents[2] / "docs/recipes.md").read_text()
HOUR_MS = 3_600_000
FAR = 4_000_000_000_000


def recipe(title):
    """What the section's snippet defines, with nothing from any other."""
    section = PAGE.partition(f"\n## {title}\n")[2].partition("\n## ")[0]
    [snippet] = re.findall(r"```python\n(.*?)```", section, re.DOTALL)
    names = {}
    exec(snippet, names)
    return SimpleNamespace(**names)


@pytest.fixture
def r(server):
    return server.client(decode_responses=True)


def test_every_recipe_is_run():
    run = re.findall(r'= recipe\("(.+)"\)', Path(__file__).read_text())
    assert run == re.findall("^## (.+)", PAGE, re.MULTILINE)


def test_sliding_sessions(r):
    sessions = recipe("Sliding sessions")
    kept, lapsing = sessions.log_in(r, "ann", HOUR_MS), sessions.log_in(r, "ann", HOUR_MS)
    assert sessions.user_of(r, kept, 3 * HOUR_MS) == sessions.user_of(r, lapsing, 1) == "ann"
    assert r.pttl(f"session:{kept}") > 2 * HOUR_MS
    wait_until(lambda: r.smembers("sessions:ann") == {kept})
    assert sessions.user_of(r, lapsing) is None
    sessions.log_out_everywhere(r, "ann")
    assert r.dbsize() == 0


def test_presence(r):
    presence = recipe("Presence")
    presence.track_departures(r)
    presence.heartbeat(r, "lobby", "ann", HOUR_MS)
    presence.heartbeat(r, "lobby", "bob", 1)
    position, *departure = presence.next_departure(r)
    assert departure == ["lobby", "bob"]
    assert presence.who_is_here(r, "lobby") == {"ann"}
    presence.heartbeat(r, "lobby", "ann", 1)
    assert presence.next_departure(r, position)[1:] == ("lobby", "ann")


def test_a_rate_limiter(r):
    limiter = recipe("A rate limiter")
    assert [limiter.admit(r, "ann", 3, HOUR_MS) for _ in range(5)] == [True] * 3 + [False] * 2
    for _ in range(3):
        wait_until(lambda: limiter.admit(r, "bob", 1, 10))
    wait_until(lambda: not r.exists("rate:bob"))


def test_cache_tags(r):
    tags = recipe("Cache tags")
    for number in range(600):
        tags.cache(r, f"page:{number}", "html", ["news"], HOUR_MS)
    tags.cache(r, "kept", "html", ["sport"], HOUR_MS)
    tags.cache(r, "brief", "html", ["news", "sport"], 1)
    wait_until(lambda: r.smembers("tag:sport") == {"kept"})
    tags.invalidate(r, "news")
    assert sorted(r.keys()) == ["kept", "tag:sport"]


def test_delayed_jobs(r):
    jobs = recipe("Delayed jobs")
    jobs.set_up_jobs(r)
    jobs.set_up_jobs(r)
    jobs.schedule(r, "overdue", "first", 5)
    jobs.schedule(r, "cancelled", "never", FAR)
    jobs.schedule(r, "moved", "second", FAR)
    r.delete("job:cancelled")
    r.pexpire("job:moved", 20)
    r.config_set("maxmemory", 1)

    with pytest.raises(ZeroDivisionError):
        jobs.work_once(r, "dying", lambda *_: 1 / 0)
    done = []
    while len(done) < 2:
        jobs.work_once(r, "sound", lambda *job: done.append(job), abandoned_ms=0)
    assert done == [("job:overdue", "5", "first"), ("job:moved", done[1][1], "second")]
    assert r.xlen("due") == r.xpending("due", "workers")["pending"] == 0


def test_replacing_a_sweeper(r):
    holds = recipe("Replacing a sorted-set sweeper")
    r.zadd("holds", {"lapsed": 5, "old": FAR + 0.5})
    holds.hold(r, "holds", "new", FAR + 1)
    holds.retire_sweeper(r, "holds")
    assert r.zrange("holds", 0, -1) == ["old", "new"]
    assert r.execute_command("ZPEXPIRETIME", "holds", "MEMBERS", 2, "old", "new") == [FAR, FAR + 1]


def test_replacing_a_key_for_each_item(r):
    carts = recipe("Replacing one key for each item")
    r.set("cart:7:apple", 1, pxat=FAR)
    r.mset({"cart:7:pear": 2, "cart:7:plum": "stale"})
    carts.put_in_cart(r, 7, "plum", 3, HOUR_MS)
    carts.put_in_cart(r, 7, "fig", 4, 1)
    carts.fold_carts(r)
    assert r.keys() == ["cart:7"]
    wait_until(lambda: r.hgetall("cart:7") == {"apple": "1", "pear": "2", "plum": "3"})
    assert r.execute_command("HPEXPIRETIME", "cart:7", "FIELDS", 2, "apple", "pear") == [FAR, -1]
