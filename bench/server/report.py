"""The Markdown table."""

import math
import statistics
from dataclasses import dataclass

from figures import Figure

OURS = "ebuckets"
FAILED = "failed"
ABSENT = "n/a"


@dataclass(frozen=True)
class Row:
    workload: str
    figure: Figure
    values: dict[str, float | str]  # by server; FAILED or ABSENT where there is no number

    def ratio(self) -> float | None:
        """The better peer's value over ours, where both are known and it says something."""
        ours = self.values.get(OURS, ABSENT)
        peers = [
            value
            for server, value in self.values.items()
            if server != OURS and not isinstance(value, str)
        ]
        if isinstance(ours, str) or not peers or FAILED in self.values.values():
            return None
        return min(peers) / ours if ours > 0 and 0 < min(peers) < math.inf else None


def format_number(number: float) -> str:
    if abs(number) >= 100 or number == int(number):
        return f"{number:,.0f}"
    return f"{number:.1f}" if abs(number) >= 10 else f"{number:.2f}"


def format_value(value: float | str, figure: Figure) -> str:
    if isinstance(value, str):
        return value
    return figure.infinite if math.isinf(value) else format_number(value)


def judge(row: Row, ratio: float | None) -> list[str]:
    """The ratio, target and result cells."""
    figure, ours = row.figure, row.values.get(OURS, ABSENT)
    target, met = "", None
    if figure.times is not None:
        target = f"{figure.times:g}x"
        met = None if ratio is None else ratio >= figure.times
    elif figure.at_most is not None:
        target = f"≤ {figure.at_most:g}"
        met = None if isinstance(ours, str) else ours <= figure.at_most
    result = {None: "", True: "met", False: "**missed**"}[met]
    return [
        "" if ratio is None else format_number(ratio) + "x",
        target,
        f"**{FAILED}**" if FAILED in row.values.values() else result,
    ]


def print_cells(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(servers: list[str]) -> None:
    print_cells(["Workload", "Figure", *servers, "Ratio", "Target", "Result"])
    print_cells(["---", "---", *["---:"] * (len(servers) + 2), "---"])


def print_row(row: Row, ratio: float | None) -> None:
    values = [format_value(value, row.figure) for value in row.values.values()]
    print_cells([row.workload, row.figure.label, *values, *judge(row, ratio)])


def print_mean(name: str, rows: list[Row], subject: str, times: float | None) -> None:
    """The ratio is the mean of the rows' ratios, each over its own better peer."""
    means: dict[str, float | str] = {}
    for server in rows[0].values:
        values = [row.values[server] for row in rows]
        numbers = [value for value in values if not isinstance(value, str)]
        means[server] = FAILED if FAILED in values else statistics.geometric_mean(numbers)
    ratios = [ratio for row in rows if (ratio := row.ratio()) is not None]
    figure = Figure(f"Geometric mean of the {len(rows)} rows {subject}", times)
    ratio = statistics.geometric_mean(ratios) if len(ratios) == len(rows) else None
    print_row(Row(name, figure, means), ratio)
