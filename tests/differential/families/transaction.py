from tests.differential import views
from tests.differential.differences import concerning
from tests.differential.registry import GENERATORS, command
from tests.support.resp import to_bytes


def comparable_request(d):
    """Any command whose reply can be compared as it is, since EXEC's holds them all."""
    while True:
        name, generator = d.choice(list(GENERATORS.items()))
        if generator.view is views.exact and generator.client == "main" and not generator.sequel:
            words = [to_bytes(word) for word in (*name.split("|"), *generator.arguments(d))]
            if not concerning(words) and name not in ("exec", "discard"):
                return words


def queued_request(d):
    usual = d.pick(["SET", d.string_key(), d.value()], *[comparable_request(d)] * 3)
    return d.mostly(usual, [["MULTI"], ["GET"], ["no-such-command"], ["CONFIG", "x"]], 0.05)


def rest_of_transaction(d):
    queued = [queued_request(d) for _ in range(d.randrange(5))]
    return [*queued, d.mostly(["EXEC"], [["DISCARD"], ["EXEC", "x"]])]


command("multi", sequel=rest_of_transaction, weight=2, damaged=False)
command("exec discard unwatch", weight=0.1)
command("watch", lambda d: d.several(d.key, 2))
