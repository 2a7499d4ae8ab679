"""Checks which headers each part of the source tree includes."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder of server/ may include from itself and from those before it.
LAYERS = ["base", "ds", "resp", "store", "snapshot", "engine", "commands", "script", "plugin", "os"]

# Lists of what is allowed, so that no system-call header can slip in by being unknown here.
# The C library's clock, signal and thread headers are left out on purpose.
PURE_C = {
    *("assert.h", "ctype.h", "errno.h", "float.h", "inttypes.h", "limits.h", "math.h"),
    *("stdalign.h", "stdarg.h", "stdatomic.h", "stdbool.h", "stddef.h", "stdint.h", "stdio.h"),
    *("stdlib.h", "stdnoreturn.h", "string.h", "strings.h", "sys/queue.h"),
    *("arm_neon.h", "emmintrin.h", "immintrin.h"),
}
PURE_LIBRARIES = ("ebuckets.h", "isa-l/", "jemalloc/", "lzf.h", "sodium.h", "sodium/", "xxhash.h")
SCRIPT_LIBRARIES = {
    *("lauxlib.h", "lua.h", "luajit.h", "lualib.h"),
    *("openssl/evp.h", "openssl/types.h"),
}
MODULE_CLOCK = {"sys/timerfd.h", "time.h", "unistd.h"}

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def library_fault(root: Path, quoted: bool, header: str) -> str | None:
    own = {path.name for path in (root / "lib").rglob("*.h")}
    if header in own or (not quoted and header in PURE_C):
        return None
    return "lib/ includes only its own headers and the C library's"


def outside_fault(path: Path, quoted: bool, header: str) -> str | None:
    """For common/ and ontime/, which know nothing of the server."""
    part = path.parts[0]
    if path == Path("ontime/alarm.c") and header in MODULE_CLOCK:
        return None
    if quoted and ".." not in header and header.startswith(("common/", f"{part}/")):
        return None
    if header in PURE_C or (part == "ontime" and header == "ebuckets.h"):
        return None
    return f'{part}/ includes only the C library, lib/ and common/, and itself as "{part}/file.h"'


def server_fault(layer: str, quoted: bool, header: str) -> str | None:
    folder, _, name = header.partition("/")
    if folder in LAYERS:
        if not quoted or not name or ".." in name:
            return 'write it as "folder/file.h"'
        if LAYERS.index(folder) > LAYERS.index(layer):
            return f"{layer}/ may not include from {folder}/, which comes after it"
        return None
    if folder == "common" and quoted and ".." not in name:
        return None
    if header.startswith(PURE_LIBRARIES) or (layer == "script" and header in SCRIPT_LIBRARIES):
        return None
    if quoted:
        return 'write it as "folder/file.h"'
    if layer != "os" and header not in PURE_C:
        return "only os/ may include headers that reach the operating system"
    return None


def faults(root: Path) -> Iterator[str]:
    parts = ("lib", "common", "ontime", "server")
    for path in sorted(path for part in parts for path in root.glob(f"{part}/**/*.[ch]")):
        relative = path.relative_to(root)
        part, layer = relative.parts[:2]
        if part == "server" and layer not in LAYERS:
            yield f"{relative}: not in one of the folders {', '.join(LAYERS)}"
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if match := INCLUDE.match(line):
                quoted, header = match[1] == '"', match[2]
                if part == "lib":
                    fault = library_fault(root, quoted, header)
                elif part != "server":
                    fault = outside_fault(relative, quoted, header)
                else:
                    fault = server_fault(layer, quoted, header)
                if fault:
                    yield f"{relative}:{number}: {header}: {fault}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parent.parent)) or 0)
