from tests.differential import views
from tests.differential.registry import command

CONDITIONS = ["NX", "XX", "GT", "LT"]
SETTERS = {"expire": "EX", "pexpire": "PX", "expireat": "EXAT", "pexpireat": "PXAT"}
READERS = {
    "ttl": views.times(1000, absolute=False),
    "pttl": views.times(1, absolute=False),
    "expiretime": views.times(1000, absolute=True),
    "pexpiretime": views.times(1, absolute=True),
}

for name, unit in SETTERS.items():
    command(name, lambda d, unit=unit: [d.key(), d.time(unit), *d.options(CONDITIONS)], weight=1.5)
for name, view in READERS.items():
    command(name, lambda d: [d.key()], view=view)
command("persist", lambda d: [d.key()])
