"""Random arguments. Pools are small so that commands meet each other's data.

No deadline passes during a run: each is in the past or at least a day away. Relative ones are
drawn from a wide range, so the two servers' clocks never decide a GT or LT differently.
"""

import random

INT64_MAX = 2**63 - 1
INT64_MIN = -(2**63)
FIELD_DEADLINE_MAX = 2**46 - 1
# Absolute deadlines start here (in the year 2603); relative ones land far below.
ABSOLUTE_FROM_MS = 20 * 10**12

STRING_KEYS = [b"s1", b"s2", b"s3", b"s:\x00\xff\r\n", b"s" * 300]
HASH_KEYS = [b"h1", b"h2", b"h3", b"h[*]|,:", b"h" * 70]
LIST_KEYS = [b"l1", b"l2", b"l" * 260]
STREAM_KEYS = [b"x1", b"x2"]
KEYS = [*STRING_KEYS, *HASH_KEYS, *LIST_KEYS, *STREAM_KEYS, b"", b"line\nbreak"]
FIELDS = [b"a", b"b", b"c", b"f1", b"12", b"-7", b"", b"\x00\xfe,:|\n", b"FIELDS", b"nx"]
LONG_FIELDS = [b"n" * length for length in (64, 65, 255, 256, 70_000)]
LENGTHS = [20, 44, 45, 63, 64, 65, 127, 128, 255, 256, 257, 1000, 5000]
EDGE_INTEGERS = [INT64_MAX, INT64_MAX - 1, INT64_MIN, INT64_MIN + 1, 2**31, -(2**31) - 1, 2**32]
NOT_INTEGERS = ["", "x", "1.5", "+1", "01", "-0", "-", " 1", "1 ", "1\0", "1e3", 2**63, 10**30]
FLOATS = ["0.1", "-2.5", "1e3", "3.0e-5", ".5", "5.", "-0", "+4", "0x1p4", "1e-30", "1e25"]
EDGE_FLOATS = ["inf", "-inf", "Infinity", "nan", "1e4932", "-1e4932", "1e5000", "1e-5000", "1e"]
PATTERNS = [
    *("*", "s*", "h?", "*1", "[sh][12]", "[^s]*", "f[1-3]*", "[c-a]", "f*0", "**?", "", "s1"),
    *("h\\[\\*\\]*", "[", "[a", "[]", "[^]", "s[1-", "*\\", "[\\]]", "*\0*", "S*", "*s*s*s*x"),
]
TIME_UNITS = ("EX", "PX", "EXAT", "PXAT")


class Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def pick(self, *choices):
        return self.choice(choices)

    def mostly(self, usual, unusual, rarely=0.1):
        return self.choice(unusual) if self.chance(rarely) else usual

    def several(self, make, most=4):
        return [make() for _ in range(self.randint(1, most))]

    def cased(self, word):
        """`word` in some letter case."""
        if self.chance(0.7):
            return word
        return "".join(self.pick(letter.lower(), letter.upper()) for letter in word)

    def one_of(self, *options):
        """One option, which is a keyword or a list of a keyword and its arguments."""
        option = self.choice(options)
        keyword, *arguments = [option] if isinstance(option, str) else option
        return [self.cased(keyword), *arguments]

    def options(self, *groups, always=()):
        """Usually at most one option of each group, in any order; sometimes a clash."""
        chosen = [self.one_of(*group) for group in groups if self.chance(0.45)]
        if self.chance(0.1):
            chosen.append(self.one_of(*self.choice(groups)))
        chosen += always
        if self.chance(0.4):
            self.shuffle(chosen)
        return [word for option in chosen for word in option]

    def key(self):
        return self.choice(KEYS)

    def string_key(self):
        return self.mostly(self.choice(STRING_KEYS), KEYS)

    def hash_key(self):
        return self.mostly(self.choice(HASH_KEYS), KEYS)

    def field(self):
        if self.chance(0.2):
            return f"f{self.randrange(600)}"
        return self.mostly(self.choice(FIELDS), LONG_FIELDS, 0.02)

    def field_run(self):
        """Enough consecutive fields to cross the sizes at which a hash changes its layout."""
        count = self.pick(20, 64, 128, 128, 512) + self.randint(-3, 3)
        return [f"f{number}" for number in range(count)]

    def fields(self):
        return self.field_run() if self.chance(0.04) else self.several(self.field)

    def field_values(self):
        fields = self.fields()
        short = len(fields) > 4 and self.chance(0.8)
        return [w for f in fields for w in (f, self.randrange(99) if short else self.value())]

    def value(self):
        kind = self.random()
        if kind < 0.3:
            return self.pick("a", "b", "hello", "")
        if kind < 0.65:
            return self.integer()
        if kind < 0.75:
            return self.real()
        if kind < 0.85:
            return "".join(self.choices("abc", k=self.randrange(30)))
        return self.randbytes(self.choice(LENGTHS))

    def integer(self):
        return self.mostly(self.randint(-10, 10), EDGE_INTEGERS + NOT_INTEGERS, 0.2)

    def real(self):
        usual = self.pick(self.randint(-10, 10), self.choice(FLOATS), repr(self.uniform(-99, 99)))
        return self.mostly(usual, EDGE_FLOATS + NOT_INTEGERS, 0.15)

    def database(self):
        return self.mostly(self.pick(0, 0, 1, 15), [-1, 16, 2**31, "x", ""])

    def pattern(self):
        jumble = "".join(self.choices("**??[[]]^-\\sshf11", k=self.randint(1, 7)))
        return self.pick(self.choice(PATTERNS), jumble)

    def time(self, unit, limit=INT64_MAX):
        """An argument for one of TIME_UNITS. `limit` is the latest deadline the command takes."""
        scale = 1000 if unit.startswith("EX") else 1
        edges = [0, 0, -1, INT64_MIN, INT64_MAX, limit // scale, limit // scale + 1, "x", "1.5", ""]
        if not unit.endswith("AT"):
            return self.mostly(self.randrange(10**8, 10**12) // scale, edges, 0.15)
        # Few distinct values, so that GT and LT meet equal deadlines and rounding meets halves.
        far = ABSOLUTE_FROM_MS + 1000 * self.randrange(3) + self.pick(0, 1, 499, 500, 999)
        edges += [1, 1000, 10**9, FIELD_DEADLINE_MAX // scale, 2**48 // scale]
        return self.mostly(far // scale, edges, 0.25)

    def expiries(self, limit=INT64_MAX):
        """An option group with each of TIME_UNITS."""
        return [[unit, self.time(unit, limit)] for unit in TIME_UNITS]
