"""What a workload yields, and how it is judged. Lower is better for every figure."""

from dataclasses import dataclass
from typing import Protocol

from client import Client
from process import Rig


@dataclass(frozen=True)
class Figure:
    label: str
    times: float | None = None  # target: this many times lower than the better peer
    at_most: float | None = None  # target: an absolute ceiling
    infinite: str = "unfinished"  # what an infinite value means


class Workload(Protocol):
    @property
    def name(self) -> str: ...

    def figures(self) -> list[Figure]: ...

    def measure(self, rig: Rig) -> list[float]:
        """One value for each figure, from a fresh server."""


class MissingCommandError(Exception):
    """The server does not have the command that the workload measures."""


def require_command(client: Client, template: str) -> None:
    command = template.split()[0]
    if client.call("COMMAND", "INFO", command) == [None]:
        raise MissingCommandError(f"no {command} command")
