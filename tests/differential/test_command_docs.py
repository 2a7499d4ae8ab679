"""COMMAND DOCS must give Redis's arguments, from which redis-cli makes its hints."""

import pytest

from tests.differential.test_command_table import rows
from tests.differential.views import pairs

# These tell of Redis's past, or point into its finer key specs.
NOT_COMPARED = {b"since", b"deprecated_since", b"summary", b"key_spec_index"}


def fields(reply):
    return {name.value: value for name, value in pairs(reply.value)}


def docs(server, protocol):
    """Every command and subcommand, by name."""
    connection = server.connect()
    connection.call("HELLO", protocol)
    found = {name: fields(doc) for name, doc in fields(connection.call("COMMAND", "DOCS")).items()}
    for doc in list(found.values()):
        if b"subcommands" in doc:
            found |= {name: fields(sub) for name, sub in fields(doc[b"subcommands"]).items()}
    return {name.decode(): doc for name, doc in found.items()}


def arguments(parent):
    return [fields(each) for each in parent[b"arguments"].value] if b"arguments" in parent else []


def tree(parent):
    return [
        {name: value for name, value in each.items() if name not in NOT_COMPARED}
        | {b"arguments": tree(each)}
        for each in arguments(parent)
    ]


def key_spec_indexes(parent):
    for each in arguments(parent):
        if each[b"type"].value == b"key":
            yield each[b"key_spec_index"].value
        yield from key_spec_indexes(each)


@pytest.mark.parametrize("protocol", [2, 3])
def test_arguments_match_redis(server, reference, protocol):
    ours, theirs = docs(server, protocol), docs(reference, protocol)
    for name in ours.keys() & theirs.keys():
        assert tree(ours[name]) == tree(theirs[name]), name


def test_every_command_has_a_summary_of_its_own(server, reference):
    ours, theirs = docs(server, 2), docs(reference, 2)
    assert ours.keys() == rows(server).keys()
    borrowed = {doc[b"summary"].value.rstrip(b".") for doc in theirs.values() if b"summary" in doc}
    assert [name for name, doc in ours.items() if doc[b"summary"].value in {b"", *borrowed}] == []


def test_key_arguments_point_to_every_key_spec(server):
    table = rows(server)
    for name, doc in docs(server, 2).items():
        specs = [spec for spec in table[name][8] if b"not_key" not in spec[1]]
        assert set(key_spec_indexes(doc)) == set(range(len(specs))), name


def test_key_specs_find_movable_keys_as_redis_does(server, reference):
    def rules(row):
        return [
            (found[b"begin_search"], found[b"find_keys"])
            for found in (dict(pairs(spec)) for spec in row[8])
        ]

    theirs = rows(reference)
    movable = {name: row for name, row in rows(server).items() if b"movablekeys" in row[2]}
    assert movable
    for name, row in movable.items():
        assert rules(row) == rules(theirs[name]), name
