"""Prints a folder of compile commands and a source file for each run of clang-tidy.

Usage: tidy_jobs.py BUILD SCRATCH SOURCE...

A file that is built in several ways gets a run for each. Given them all at once, version 14's
analyzer carries stale names from one to the next, and now and then reports faults in va_lists that
do not exist.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path


def main(build: str, scratch: str, *sources: str) -> None:
    ways = defaultdict(list)
    for command in json.loads(Path(build, "compile_commands.json").read_text()):
        ways[Path(command["file"]).resolve()].append(command)
    for source in sources:
        commands = ways[Path(source).resolve()]
        if len(commands) < 2:
            print(build, source)
            continue
        for number, command in enumerate(commands):
            folder = Path(scratch, source, str(number))
            folder.mkdir(parents=True)
            (folder / "compile_commands.json").write_text(json.dumps([command]))
            print(folder, source)


if __name__ == "__main__":
    main(*sys.argv[1:])
