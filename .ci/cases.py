"""Runs the outside expiry cases, less those that need a feature the server does not have.

Usage: cases.py CASES_FOLDER SERVER_BINARY
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

# The start of a title, and what that case needs.
LEFT_OUT = {
    "Replay does not restart": "the append-only log",
    "A field keeps its deadline through a replayed": "the append-only log",
    "A key rescued in time": "the append-only log",
}


def select(source: Path, target: Path) -> list[Path]:
    """Writes each file's remaining cases into `target`, and returns the files that have any."""
    files = []
    unmatched = set(LEFT_OUT)
    for path in sorted(source.glob("*.cases")):
        head, *cases = re.split(r"^(?=== )", path.read_text(), flags=re.MULTILINE)
        kept = []
        for case in cases:
            matches = {title for title in LEFT_OUT if case.startswith(f"== {title}")}
            unmatched -= matches
            if not matches:
                kept.append(case)
        if kept:
            files.append(target / path.name)
            files[-1].write_text("".join([head, *kept]))
    if unmatched:
        sys.exit(f"{source} has no case whose title starts: {'; '.join(sorted(unmatched))}")
    return files


def main(source: Path, server: Path) -> int:
    if not (source / "run").is_file():
        sys.exit(f"{source} does not hold the cases and their runner")
    with tempfile.TemporaryDirectory() as target:
        files = select(source, Path(target))
        return subprocess.call([sys.executable, source / "run", server, *files])


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]).resolve()))
