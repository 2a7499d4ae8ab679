"""docs/commands.md, from what COMMAND DOCS says of the command rows."""

TITLES = {
    "string": "Strings",
    "generic": "Keys and expiry",
    "hash": "Hashes",
    "set": "Sets",
    "sorted-set": "Sorted sets",
    "list": "Lists",
    "bitmap": "Bits",
    "stream": "Streams",
    "pubsub": "Publish and subscribe",
    "transactions": "Transactions",
    "scripting": "Scripts",
    "connection": "Connections",
    "server": "Server",
}

HEAD = """\
<!-- Generated from the command rows by: python3 -m pytest tests/e2e/test_manual.py --regenerate -->

# Commands

Replies and errors are those of Redis 8.8, except as [compatibility](compatibility.md) says.
[Member TTLs](member-ttl.md), [routes](routes.md) and [monitoring](monitoring.md) explain the
commands that Redis lacks.

`[a]` is optional, `<a b>` is a group, `a|b` is a choice, and `a...` is one or more.
"""


def as_map(words):
    return {name.decode(): value for name, value in zip(words[::2], words[1::2], strict=True)}


def spell(argument):
    argument = as_map(argument)
    flags = argument.get("flags", [])
    optional, token_repeats = b"optional" in flags, b"multiple_token" in flags
    token = argument["token"].decode() or '""' if "token" in argument else ""
    if "arguments" in argument:
        value = ("|" if argument["type"] == b"oneof" else " ").join(
            map(spell, argument["arguments"])
        )
        if flags != [b"optional"] or token:
            value = f"<{value}>"
    else:
        value = "" if argument["type"] == b"pure-token" else argument["display_text"].decode()
    text = f"{token} {value}".strip()
    if b"multiple" in flags and not token_repeats:
        text += "..."
    if optional:
        text = f"[{text}]"
    return f"{text}..." if token_repeats else text


def rows(commands):
    """Yields the group and the table row of each command, or else of its subcommands."""
    for name, fields in sorted(as_map(commands).items()):
        fields = as_map(fields)
        if "subcommands" in fields:
            yield from rows(fields["subcommands"])
            continue
        words = [name.upper().replace("|", " "), *map(spell, fields.get("arguments", []))]
        cells = [f"`{' '.join(words)}`", fields["summary"].decode()]
        row = " | ".join(cell.replace("|", "\\|") for cell in cells)
        yield fields["group"].decode(), f"| {row} |"


def commands_page(commands):
    tables = {group: [] for group in TITLES}
    for group, row in rows(commands):
        tables[group].append(row)
    links = (f"[{title}](#{title.lower().replace(' ', '-')})" for title in TITLES.values())
    lines = [HEAD, " ·\n".join(links)]
    for group, table in tables.items():
        lines += ["", f"## {TITLES[group]}", "", "| Command | What it does |", "| --- | --- |"]
        lines += table
    return "\n".join([*lines, ""])
