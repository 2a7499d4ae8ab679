"""Scores must read back with Redis's very digits."""

import math
import random
import struct


def test_scores_print_as_in_redis(server, reference, seed):
    draw = random.Random(seed)
    values = [struct.unpack("d", draw.randbytes(8))[0] for _ in range(4000)]
    values += [
        round(draw.uniform(-1, 1) * 10 ** draw.randrange(12), draw.randrange(12))
        for _ in range(4000)
    ]
    values += [
        draw.randrange(1, 10 ** draw.randint(1, 17)) * 10.0 ** draw.randint(-25, 15)
        for _ in range(4000)
    ]
    values += [2.0**power for power in range(-1074, 1024)]
    values += [float(f"1e{power}") for power in range(-323, 309)]
    values += [1.7976931348623157e308]
    pairs = [
        (repr(value), name) for name, value in enumerate(values) if value and not math.isnan(value)
    ]
    replies = []
    for connection in (server.connect(), reference.connect()):
        connection.call("ZADD", "z", *(word for pair in pairs for word in pair))
        replies.append(connection.call("ZRANGE", "z", 0, -1, "WITHSCORES").plain())
    assert len(replies[1]) == 2 * len(pairs)
    assert [pair for pair in zip(*replies, strict=True) if pair[0] != pair[1]] == []
