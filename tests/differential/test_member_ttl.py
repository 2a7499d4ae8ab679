"""Redis 8.8 has no member TTLs, so ours must answer as its field TTLs do, word for word."""

import pytest

from tests.differential import families  # noqa: F401 (fills GENERATORS)
from tests.differential.dice import Dice
from tests.differential.families.key_ttl import READERS, SETTERS
from tests.differential.registry import GENERATORS
from tests.support.resp import to_bytes

STEPS = 1500
SHARED = [*SETTERS, *READERS, "persist"]
MEMBER_TTL_COMMANDS = [letter + name for letter in "sz" for name in (*SHARED, "addex")]
WORDS = {b"fields": b"members", b"fnx": b"mnx", b"fxx": b"mxx"}


def hsetex_and_twin(d, letter):
    """The list is well formed, since a member of a set takes one word where a field takes two."""
    names, key = d.fields(), d.hash_key()
    options = d.options(["FNX", "FXX"], [*d.expiries(2**46 - 1), "KEEPTTL"])
    start = [key, *options, "FIELDS", len(names)]
    members = names if letter == "s" else [word for name in names for word in (1, name)]
    fields = [word for name in names for word in (name, 1)]
    return ["hsetex", *start, *fields], [f"{letter}addex", *start, *members]


def in_members_words(word):
    word = to_bytes(word)
    return WORDS.get(word.lower(), word)


def gist(error, command):
    text = error.value.lower().replace(f"'{command}'".encode(), b"")
    for old, new in {**WORDS, b"field": b"member"}.items():
        text = text.replace(old, new)
    return text[:200]


@pytest.mark.parametrize("letter", "sz")
def test_member_ttls_answer_as_field_ttls_do(server, reference, letter, seed):
    d = Dice(seed)
    connections = reference.connect(), server.connect()
    for _ in range(STEPS):
        if d.chance(0.3):
            theirs, ours = hsetex_and_twin(d, letter)
        else:
            name = d.choice(SHARED)
            arguments = GENERATORS[f"h{name}"].arguments(d)
            theirs, ours = [f"h{name}", *arguments], [letter + name, *arguments]
        view = GENERATORS[theirs[0]].view
        seen = []
        for connection, words in zip(
            connections, (theirs, [ours[0], *map(in_members_words, ours[1:])]), strict=True
        ):
            reply = connection.call(*words)
            seen.append(gist(reply, words[0]) if reply.kind == "-" else view(reply, words, None))
        assert seen[0] == seen[1], ours
