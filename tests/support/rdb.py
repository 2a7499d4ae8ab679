"""Builds payloads for RESTORE, in encodings that the reference servers no longer write too."""

from struct import pack

JONES_POLYNOMIAL = 0x95AC9329AC4BC9B5


def seal(kind, *parts, version=12):
    data = b"".join([bytes([kind]), *parts, pack("<H", version)])
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (JONES_POLYNOMIAL if crc & 1 else 0)
    return data + pack("<Q", crc)


def length(value):
    return bytes([value]) if value < 64 else pack(">BQ", 0x81, value)


def string(text):
    return length(len(text)) + text


def strings(*texts):
    return b"".join(map(string, texts))


def listpack(*items):
    """Items are integers, or texts of up to 63 bytes."""
    heads = [
        pack("<Bq", 0xF4, item) if isinstance(item, int) else bytes([0x80 | len(item)]) + item
        for item in items
    ]
    body = b"".join(head + bytes([len(head)]) for head in heads)
    return string(pack("<IH", len(body) + 7, len(items)) + body + b"\xff")


def ziplist_item(item):
    if isinstance(item, bytes):
        return (bytes([len(item)]) if len(item) < 64 else pack(">H", 0x4000 | len(item))) + item
    if 0 <= item <= 12:
        return bytes([0xF1 + item])
    marks = {1: 0xFE, 2: 0xC0, 3: 0xF0, 4: 0xD0, 8: 0xE0}
    size = min(size for size in marks if abs(item) < 1 << 8 * size - 1)
    return bytes([marks[size]]) + item.to_bytes(size, "little", signed=True)


def ziplist(*items):
    body = last = b""
    for item in items:
        previous = bytes([len(last)]) if len(last) < 254 else pack("<BI", 254, len(last))
        last = previous + ziplist_item(item)
        body += last
    header = pack("<IIH", len(body) + 11, len(body) + 10 - len(last), len(items))
    return string(header + body + b"\xff")


def zipmap(*pairs):
    """Each value is followed by two bytes of padding."""
    body = b"".join(b"%c%s%c\2%s.." % (len(name), name, len(text), text) for name, text in pairs)
    return string(bytes([len(pairs)]) + body + b"\xff")


def intset(*numbers):
    return string(pack(f"<II{len(numbers)}i", 4, len(numbers), *numbers))
