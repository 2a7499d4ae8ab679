"""What a module's author sees of their mistakes."""

import pytest

from tests.e2e.test_modules import build  # noqa: F401
from tests.support.resp import encode
from tests.support.server import wait_until

SOURCE = """
#include <ebuckets_module.h>
#include <stdlib.h>

static void first(struct ebm *eb, const struct ebm_request *request)
{
    const struct ebm_reply *values = EBM_CALL(eb, "MGET ? ?", request->words[1], request->words[1]);
    eb->release(eb, NULL);
    eb->keep(eb, &values->elements[0]);
    eb->release(eb, &values->elements[1]);
    eb->reply_with(eb, &values->elements[1]);
}

static void third(struct ebm *eb, const struct ebm_request *request)
{
    eb->reply_integer(eb, EBM_CALL(eb, "GET ?", request->words[1])->elements[2].integer);
}

static void deep(struct ebm *eb, const struct ebm_request *request)
{
    if (request->count)
        deep(eb, request);
    eb->reply_null(eb);
}

static void on_expiry(struct ebm *eb, const struct ebm_expiry *expiry)
{
    abort();
}

static const struct ebm_command commands[] = {
    {"my.first", first, 2}, {"my.third", third, 2}, {"my.deep", deep, 1}, {0}};

const struct ebm_module ebuckets_module = {
    .abi = EBM_ABI, .name = "mine", .commands = commands, .on_expiry = on_expiry};
"""


@pytest.fixture(scope="module")
def mine(build):  # noqa: F811
    return build("mine", SOURCE)


def test_releasing_an_element_is_reported_and_harmless(start, mine):
    server = start("--loadmodule", mine)
    server.client().set("k", "v")
    assert server.connect().call("MY.FIRST", "k").plain() == b"v"
    assert server.log.read_text().count("Module mine: keep and release take a whole reply") == 2


@pytest.mark.parametrize(
    ("line", "report"),
    [
        ("MY.THIRD k", "SIGSEGV in 'my.third'"),
        ("MY.DEEP", "SIGSEGV in 'my.deep'"),
        ("SET k v PX 1", "SIGABRT in 'on_expiry'"),
    ],
)
def test_a_crash_names_the_module_and_its_callback(start, mine, tmp_path, line, report):
    server = start("--loadmodule", mine, "--logfile", tmp_path / "log")
    server.connect().write(encode(*line.split()))
    # A sanitizer turns the signal into a status of its own.
    server.expected_status = wait_until(server.process.poll)
    _, found, backtrace = (tmp_path / "log").read_text().partition(f"Crashed with {report}")
    assert found
    assert backtrace.startswith(" of the module 'mine':")
    assert "mine.so(" in backtrace
