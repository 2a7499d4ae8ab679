from tests.differential.registry import command

OPERATORS = ["AND", "OR", "XOR", "NOT", "ONE", "DIFF", "DIFF1", "ANDOR"]


def offset(d):
    return d.mostly(d.randrange(d.pick(16, 200, 50_000)), [-1, 2**32, 2**63, "x", "", "#1"])


def bit(d):
    return d.mostly(d.pick(0, 1), [2, -1, "x", "01", ""], 0.05)


def bit_range(d):
    start, stop = (d.mostly(d.integer(), [d.randint(-9000, 9000)], 0.3) for _ in range(2))
    unit = d.cased(d.mostly(d.pick("BIT", "BYTE"), ["WORD"]))
    return [start, stop, unit][: d.pick(0, 1, 2, 2, 3, 3, 3)]


def bitop_arguments(d):
    operator = d.cased(d.mostly(d.choice(OPERATORS), ["NAND"], 0.03))
    return [operator, d.string_key(), *d.several(d.string_key)]


command("setbit", lambda d: [d.string_key(), offset(d), bit(d)])
command("getbit", lambda d: [d.string_key(), offset(d)], weight=0.5)
command("bitcount", lambda d: [d.string_key(), *bit_range(d)])
command("bitpos", lambda d: [d.string_key(), bit(d), *bit_range(d)])
command("bitop", bitop_arguments)
