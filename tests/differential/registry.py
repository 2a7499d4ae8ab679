"""The table of command generators. The modules in families/ fill it."""

from collections.abc import Callable
from typing import NamedTuple

from tests.differential import views


class Generator(NamedTuple):
    arguments: Callable  # (Dice) -> the words after the name
    weight: float
    view: Callable  # what of a reply must match: see views.py
    client: str  # the connection that sends it: "main" or "subscriber"
    damaged: bool  # whether words are sometimes dropped, repeated or added
    sequel: Callable | None  # (Dice) -> requests that must follow at once, such as up to an EXEC


GENERATORS: dict[str, Generator] = {}


def command(
    names,
    arguments=lambda dice: [],
    *,
    weight=1,
    view=views.exact,
    client="main",
    damaged=True,
    sequel=None,
):
    """Registers one generator for each of the space-separated `names`, such as "config|get"."""
    for name in names.split():
        assert name not in GENERATORS, f"{name} has two generators"
        GENERATORS[name] = Generator(arguments, weight, view, client, damaged, sequel)


def name_of(words):
    """The lower-case name that a request is registered under, or else its first word."""
    names = [word.lower().decode("latin-1") for word in words[:2]]
    return "|".join(names) if "|".join(names) in GENERATORS else names[0]
