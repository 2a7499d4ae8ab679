"""A RESP2 client that knows when each reply reached its socket."""

import socket
import struct
import time

SO_TIMESTAMPNS = 35  # Linux; the socket module does not name it
TIMESPEC = struct.Struct("ll")
PATIENCE_SECONDS = 60.0

Reply = bytes | int | None | list["Reply"]


class BenchError(Exception):
    """A measurement could not be made, or the server answered wrongly."""


def now_ms() -> float:
    return time.time_ns() / 1e6


def encode(*words: str | int | bytes) -> bytes:
    parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(parts) + b"".join(
        b"$%d\r\n%b\r\n" % (len(part), part) for part in parts
    )


class Client:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        self.input = bytearray()
        # The kernel's stamp on the latest input: this process's own delays are not in it.
        self.arrived_ms = 0.0

    def close(self) -> None:
        self.socket.close()

    def call(self, *words: str | int) -> Reply:
        return self.exchange(encode(*words))

    def exchange(self, request: bytes) -> Reply:
        self.socket.sendall(request)
        return self.read()

    def read(self) -> Reply:
        while (end := self.input.find(b"\r\n")) < 0:
            self._receive()
        line = self._take(end)
        kind, rest = line[:1], line[1:]
        if kind == b"+":
            return rest
        if kind not in (b":", b"$", b"*"):
            raise BenchError(f"the server replied {line.decode(errors='replace')}")
        number = int(rest)
        if kind == b":":
            return number
        if number < 0:
            return None
        if kind == b"*":
            return [self.read() for _ in range(number)]
        return self._take(number)

    def _take(self, size: int) -> bytes:
        while len(self.input) < size + 2:
            self._receive()
        taken = bytes(self.input[:size])
        del self.input[: size + 2]
        return taken

    def _receive(self) -> None:
        data, stamps, _, _ = self.socket.recvmsg(65536, socket.CMSG_SPACE(TIMESPEC.size))
        if not data:
            raise BenchError("the server closed the connection")
        self.input += data
        if stamps:
            seconds, nanoseconds = TIMESPEC.unpack(stamps[0][2])
            self.arrived_ms = seconds * 1e3 + nanoseconds / 1e6
        else:  # the kernel starts stamping a moment after it is first asked to
            self.arrived_ms = now_ms()


def info_counter(info: Reply, *names: str) -> int:
    """The value in an INFO reply of whichever of `names` the server has."""
    if isinstance(info, bytes):
        for line in info.decode().splitlines():
            name, _, value = line.partition(":")
            if name in names:
                return int(value)
    raise BenchError(f"INFO has no {' or '.join(names)}")
