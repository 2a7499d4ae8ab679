"""A bare RESP client that keeps every reply's wire type, which redis-py throws away."""

import socket
from typing import NamedTuple

# Only ever reached by a failing test.
TIMEOUT_SECONDS = 20


class Reply(NamedTuple):
    """`kind` is the type character. A map's value alternates keys and values."""

    kind: str
    value: object

    def __repr__(self):
        return f"{self.kind}{'' if self.value is None else repr(self.value)}"

    def plain(self):
        """The value without its wire types."""
        if isinstance(self.value, list):
            return [item.plain() for item in self.value]
        return self.value


def to_bytes(word):
    return word if isinstance(word, bytes) else str(word).encode()


def encode(*words):
    parts = (b"$%d\r\n%s\r\n" % (len(word), word) for word in map(to_bytes, words))
    return b"*%d\r\n%s" % (len(words), b"".join(parts))


class Connection:
    def __init__(self, port, host="127.0.0.1"):
        self.socket = socket.create_connection((host, port), TIMEOUT_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")

    @classmethod
    def over(cls, connected):
        """Speaks over any connected socket."""
        connection = cls.__new__(cls)
        connection.socket, connection.input = connected, connected.makefile("rb")
        return connection

    def close(self):
        self.input.close()
        self.socket.close()

    def write(self, data):
        self.socket.sendall(data)

    def call(self, *words):
        self.write(encode(*words))
        return self.read()

    def read(self):
        """The next reply. Raises EOFError if the server has closed the connection instead."""
        line = self.input.readline()
        if not line:
            raise EOFError("the server closed the connection")
        assert line.endswith(b"\r\n"), f"unterminated reply {line!r}"
        kind, text = chr(line[0]), line[1:-2]
        if kind in "+-,#(":
            return Reply(kind, text)
        if line in (b"_\r\n", b"$-1\r\n", b"*-1\r\n"):
            return Reply(kind, None)
        number = int(text)
        assert text == b"%d" % number, f"badly written number {line!r}"
        if kind == ":":
            return Reply(kind, number)
        if kind in "$=":
            data = self.input.read(number + 2)
            assert data[number:] == b"\r\n", "a bulk string does not end where its length says"
            return Reply(kind, data[:number])
        assert kind in "*~>%", f"unknown reply type {line!r}"
        return Reply(kind, [self.read() for _ in range(number * (2 if kind == "%" else 1))])

    def read_until_closed(self):
        replies = []
        try:
            while True:
                replies.append(self.read())
        except (EOFError, ConnectionResetError):
            return replies
