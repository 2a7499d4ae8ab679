"""How long another client waits while one huge string comes in or goes out."""

import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from client import BenchError, encode
from figures import Figure
from process import Rig, start_server
from stalls import Probe

MEGABYTE = 1 << 20


def upload(link: socket.socket, megabytes: int) -> None:
    link.sendall(b"*3\r\n$3\r\nSET\r\n$3\r\nbig\r\n$%d\r\n" % (megabytes * MEGABYTE))
    piece = b"v" * MEGABYTE
    for _ in range(megabytes):
        link.sendall(piece)
    link.sendall(b"\r\n")
    if link.recv(64) != b"+OK\r\n":
        raise BenchError("the string was not stored")


def download(link: socket.socket, megabytes: int) -> None:
    link.sendall(encode("GET", "big"))
    left = len(b"$%d\r\n\r\n" % (megabytes * MEGABYTE)) + megabytes * MEGABYTE
    space = bytearray(MEGABYTE)
    while left:
        if not (size := link.recv_into(space)):
            raise BenchError("the string did not arrive")
        left -= size


@dataclass(frozen=True)
class Transfer:
    name: str
    megabytes: int

    def figures(self) -> list[Figure]:
        return [
            Figure(f"Worst wait during `SET` of {self.megabytes} MB, ms", 1),
            Figure("… CPU, ms", 1),
            Figure("Worst wait during its `GET`, ms", 1),
            Figure("… CPU, ms", 1),
        ]

    def measure(self, rig: Rig) -> list[float]:
        with start_server(rig) as server, ThreadPoolExecutor(1) as pool:
            link = server.connect().socket

            def watch(move: Callable[[socket.socket, int], None]) -> list[float]:
                probe = Probe(server)
                before = server.cpu_ns()
                job = pool.submit(move, link, self.megabytes)
                probe.ping_until(job.done)
                job.result()
                return [probe.worst_ms, (server.cpu_ns() - before) / 1e6]

            return watch(upload) + watch(download)
