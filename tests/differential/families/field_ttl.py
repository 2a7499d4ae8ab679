from tests.differential.dice import FIELD_DEADLINE_MAX
from tests.differential.families.key_ttl import CONDITIONS, READERS, SETTERS
from tests.differential.registry import command


def fields_clause(d, words, width=1):
    count = len(words) // width
    wrong = [0, -1, count + 1, count - 1, 2**31, 2**63 - 1, "x"]
    return [d.cased("FIELDS"), d.mostly(count, wrong, 0.07), *words]


def key_and_fields(d):
    return [d.hash_key(), *fields_clause(d, d.fields())]


def hexpire_arguments(d, unit):
    options = d.options(CONDITIONS, always=[fields_clause(d, d.fields())])
    return [d.hash_key(), d.time(unit, FIELD_DEADLINE_MAX), *options]


def hgetex_arguments(d):
    lifetime = [*d.expiries(FIELD_DEADLINE_MAX), "PERSIST", d.pick("EX", "FIELDS")]
    return [d.hash_key(), *d.options(lifetime, always=[fields_clause(d, d.fields())])]


def hsetex_arguments(d):
    lifetime = [*d.expiries(FIELD_DEADLINE_MAX), "KEEPTTL", d.pick("PXAT", "FIELDS")]
    fields = fields_clause(d, d.field_values(), width=2)
    return [d.hash_key(), *d.options(["FNX", "FXX"], lifetime, always=[fields])]


for name, unit in SETTERS.items():
    command(f"h{name}", lambda d, unit=unit: hexpire_arguments(d, unit), weight=2)
for name, view in READERS.items():
    command(f"h{name}", key_and_fields, view=view)
command("hpersist hgetdel", key_and_fields, weight=1.5)
command("hgetex", hgetex_arguments, weight=4)
command("hsetex", hsetex_arguments, weight=6)
