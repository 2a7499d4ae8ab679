"""A full scan returns all that was there throughout, and nothing that never was."""

import pytest

from tests.e2e.helpers import names


class Keys:
    def __init__(self, client):
        self.scan = client.scan
        self.add = lambda batch: client.mset(dict.fromkeys(batch, 1))
        self.remove = lambda batch: client.delete(*batch)


class Fields:
    def __init__(self, client):
        self.scan = lambda cursor, **options: client.hscan("h", cursor, **options)
        self.add = lambda batch: client.hset("h", mapping=dict.fromkeys(batch, 1))
        self.remove = lambda batch: client.hdel("h", *batch)


@pytest.fixture(params=[Keys, Fields])
def table(request, client):
    return request.param(client)


def scan_while(table, changes, **options):
    """Makes one of `changes` after each page. Returns what was seen, and the changes left."""
    cursor, seen, changes = 0, [], list(changes)
    while True:
        cursor, page = table.scan(cursor, **options)
        seen += page
        if cursor == 0:
            return seen, changes
        if changes:
            change, batch = changes.pop(0)
            change(batch)


def in_batches(change, items):
    return [(change, items[start : start + 1000]) for start in range(0, len(items), 1000)]


@pytest.mark.parametrize("phases", ["grow", "shrink", "grow shrink grow"])
def test_a_resize_in_mid_scan_hides_nothing(table, phases):
    stable, passing = names("stable", 3000), names("passing", 30_000)
    table.add([*stable, b"removed"])
    table.remove([b"removed"])
    if phases == "shrink":
        table.add(passing)
    action = {"grow": table.add, "shrink": table.remove}
    changes = [change for phase in phases.split() for change in in_batches(action[phase], passing)]
    seen, changes_left = scan_while(table, changes, count=10)
    assert not changes_left
    assert set(stable) <= set(seen) <= {*stable, *passing}


def test_a_still_table_is_returned_once_in_small_pages(table):
    items = names("item", 5000)
    table.add(items)
    assert len(table.scan(0, count=10)[1]) < 200
    assert sorted(scan_while(table, [], count=10)[0]) == sorted(items)


def test_match_filters_every_page(table):
    table.add(names("wanted", 700) + names("other", 700))
    assert set(scan_while(table, [], match="w*")[0]) == set(names("wanted", 700))


def test_any_cursor_is_safe(table):
    items = names("item", 2000)
    table.add(items)
    for cursor in (1, 12345, 2**32, 2**63, 2**64 - 1):
        assert set(table.scan(cursor)[1]) <= set(items)
