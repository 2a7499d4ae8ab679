"""The package's files, used from outside the checkout."""

import subprocess

from tests.e2e.test_main_job import test_expires_on_time_and_survives_a_crash  # noqa: F401


def test_lintian_has_no_complaint(package):
    subprocess.run(["lintian", "--allow-root", "--fail-on", "error,warning", package], check=True)


def test_the_dependencies_are_the_libraries_in_use(package):
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    for library in ("libjemalloc2", "libluajit", "libssl3", "libuv1", "lua-cjson"):
        assert library in depends
    assert "-dev" not in depends


def test_a_program_builds_against_the_library(root, tmp_path):
    source = root / "usr/share/doc/ebuckets/examples/ttl_cache.c"
    query = ["pkg-config", "--cflags", "--libs", root / "usr/lib/pkgconfig/ebuckets.pc"]
    flags = subprocess.check_output(query, text=True).split()
    subprocess.run(["cc", source, *flags, "-o", tmp_path / "ttl_cache"], check=True)
    subprocess.run([tmp_path / "ttl_cache"], env={"LD_LIBRARY_PATH": root / "usr/lib"}, check=True)


def test_debians_redis_loads_the_module(root, start, tmp_path):
    # Debian's redis-server is such a link, in a package that would also start a service.
    program = tmp_path / "redis-server"
    program.symlink_to("/usr/bin/redis-check-rdb")
    module = root / "usr/lib/ebuckets/ontime.so"
    client = start("--bind", "127.0.0.1", "--loadmodule", module, program=program).client()
    assert client.info("ontime")["expiry_backlog"] == 0
