"""Turns a seed into a list of requests, and requests back into text."""

import re
from typing import NamedTuple

from tests.differential import families  # noqa: F401 (fills GENERATORS)
from tests.differential.dice import Dice
from tests.differential.differences import is_avoided
from tests.differential.registry import GENERATORS
from tests.support.resp import to_bytes

STRAY_WORDS = ["junk", "", "NX", "GET", "KEEPTTL", "PERSIST", "FIELDS", "COUNT"]


class Step(NamedTuple):
    words: list[bytes]
    client: str = "main"
    sequel: tuple[list[bytes], ...] = ()

    def __str__(self):
        """As redis-cli would read it."""
        line = "; ".join(" ".join(map(quoted, words)) for words in (self.words, *self.sequel))
        return line if self.client == "main" else f"({self.client}) {line}"


def step(*words, client="main", sequel=()):
    first, *rest = ([to_bytes(word) for word in request] for request in (words, *sequel))
    return Step(first, client, tuple(rest))


def quoted(word):
    if re.fullmatch(rb"[\w.:+*?$|-]+", word):
        return word.decode()
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\x%02x" % match[0][0], word)
    return f'"{escaped.decode()}"'


def damage(dice, words):
    """One slip of the hand. It never moves a number to where it would be a short TTL."""
    at = dice.randint(1, len(words))
    before, after = words[:at], words[at:]
    return dice.pick(
        before,
        before + after[1:],
        before + after[:1] + after,
        [*before, dice.choice(STRAY_WORDS), *after],
    )


def random_steps(seed, count, prefixes=("",)):
    dice = Dice(seed)
    names = [name for name in GENERATORS if name.startswith(prefixes)]
    weights = [GENERATORS[name].weight for name in names]
    steps = []
    while len(steps) < count:
        [name] = dice.choices(names, weights)
        generator = GENERATORS[name]
        words = [*map(dice.cased, name.split("|")), *generator.arguments(dice)]
        if generator.damaged and dice.chance(0.08):
            words = damage(dice, words)
        sequel = generator.sequel(dice) if generator.sequel else ()
        candidate = step(*words, client=generator.client, sequel=sequel)
        if not is_avoided(candidate.words):
            steps.append(candidate)
    return steps
