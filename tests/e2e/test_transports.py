"""TLS and Unix sockets."""

import random
import shutil
import socket
import ssl
import stat
import subprocess

import pytest

from tests.e2e.helpers import OK, PONG, pipeline
from tests.support.certificates import Authority, openssl
from tests.support.resp import TIMEOUT_SECONDS, Connection, encode
from tests.support.server import free_port, wait_until


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def trusted(authority):
    return authority.context(authority.issue("client"))


@pytest.fixture
def start_tls(start, authority):
    def start_server(*flags):
        port = free_port()
        server = start("--tls-port", port, *authority.flags(), *flags)
        server.tls_port = port
        return server

    return start_server


def secure(server, context, **options):
    plain = socket.create_connection((server.host, server.tls_port), TIMEOUT_SECONDS)
    wrapped = context.wrap_socket(plain, server_hostname=server.host, **options)
    connection = Connection.over(wrapped)
    server.clients.callback(connection.close)
    return connection


def is_served(server, context):
    try:
        return secure(server, context).call("PING") == PONG
    except (OSError, EOFError):
        return False


def subject(connection):
    return connection.socket.getpeercert()["subject"][0][0][1]


def failed_start(binary, folder, *flags):
    command = [binary, "--dir", folder, *map(str, flags)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    assert result.returncode == 1
    return result.stderr


def test_values_of_every_size_pass_in_a_pipeline(start_tls, trusted):
    connection = secure(start_tls(), trusted)
    sizes = [0, 1, 16383, 16384, 16385, 70_000, 300_000, 9_000_000]
    values = [random.Random(size).randbytes(size) for size in sizes] * 2
    requests = [words for value in values for words in (("SET", "k", value), ("GET", "k"))]
    assert pipeline(connection, requests)[1::2] == values
    assert connection.call("QUIT") == OK
    assert connection.read_until_closed() == []


@pytest.mark.parametrize(
    ("mode", "served"),
    [("yes", [True, False, False]), ("optional", [True, True, False]), ("no", [True] * 3)],
)
def test_client_certificates(start_tls, authority, trusted, tmp_path, mode, served):
    server = start_tls("--tls-auth-clients", mode)
    foreign = authority.context(Authority(tmp_path).issue("stranger"))
    assert [is_served(server, each) for each in (trusted, authority.context(), foreign)] == served


def test_authorities_from_a_directory(start_tls, authority, trusted, tmp_path):
    shutil.copy(authority.cert, tmp_path)
    openssl("rehash", tmp_path)
    assert is_served(start_tls("--tls-ca-cert-file", "", "--tls-ca-cert-dir", tmp_path), trusted)


def test_plain_text_on_the_tls_port_runs_nothing(start_tls):
    server = start_tls("--loglevel", "verbose")
    with socket.create_connection((server.host, server.tls_port), TIMEOUT_SECONDS) as plain:
        plain.sendall(encode("SET", "k", "v"))
        assert b"OK" not in plain.makefile("rb").read()
    assert server.connect().call("DBSIZE").value == 0
    assert "TLS failed with 127.0.0.1" in server.log.read_text()


def test_a_refusal_is_explained_after_the_handshake(start_tls, trusted):
    server = start_tls("--maxclients", 1)
    assert server.connect().call("PING") == PONG
    assert b"max number of clients" in secure(server, trusted).read().value


def test_certificates_are_renewed_or_else_kept(start_tls, authority, trusted):
    server = start_tls()
    old, plain = secure(server, trusted), server.connect()
    cert, key = authority.folder / "server.crt", authority.folder / "server.key"
    new_cert, new_key = authority.issue("renewed", "open sesame")

    def expect_refusal(cause, *words):
        reply = plain.call("CONFIG", "SET", *words)
        assert reply.kind == "-" and cause in reply.value and b"guess" not in reply.value
        assert subject(secure(server, trusted)) == "server"

    expect_refusal(b"protected", "tls-cert-file", new_cert)
    expect_refusal(b"no cipher match", "tls-ciphers", "nonsense")
    expect_refusal(b"not TLSv1", "tls-protocols", "SSLv3")
    cert.unlink()
    expect_refusal(b"No such file", "tls-cert-file", cert)
    cert.mkdir()
    expect_refusal(b"not a regular file", "tls-cert-file", cert)
    cert.rmdir()
    shutil.copy(new_cert, cert)
    expect_refusal(b"tls-key-file", "tls-cert-file", cert)
    shutil.copy(new_key, key)
    expect_refusal(b"tls-key-file", "tls-key-file-pass", "wrong guess")

    assert plain.call("CONFIG", "SET", "tls-key-file-pass", "open sesame") == OK
    assert subject(secure(server, trusted)) == "renewed"
    for source, target in zip(authority.issue("again"), (cert, key), strict=True):
        shutil.copy(source, target)
    assert plain.call("CONFIG", "SET", "tls-cert-file", cert) == OK
    assert subject(secure(server, trusted)) == "again"
    assert old.call("PING") == PONG


def test_protocols_and_ciphers(start_tls, trusted):
    suite, cipher = "TLS_CHACHA20_POLY1305_SHA256", "ECDHE-ECDSA-AES128-GCM-SHA256"
    server = start_tls("--tls-ciphersuites", suite, "--tls-ciphers", cipher)
    assert secure(server, trusted).socket.cipher()[:2] == (suite, "TLSv1.3")
    assert server.connect().call("CONFIG", "SET", "tls-protocols", "TLSv1.2") == OK
    assert secure(server, trusted).socket.cipher()[:2] == (cipher, "TLSv1.2")


@pytest.mark.parametrize("caching", ["yes", "no"])
def test_sessions_resume(start_tls, trusted, caching):
    server = start_tls("--tls-session-caching", caching)
    first = secure(server, trusted)
    assert first.call("PING") == PONG
    second = secure(server, trusted, session=first.socket.session)
    assert second.socket.session_reused == (caching == "yes")


def test_a_client_that_distrusts_the_server_is_forgotten(start_tls, tmp_path):
    server = start_tls()
    with pytest.raises(ssl.SSLCertVerificationError):
        secure(server, Authority(tmp_path).context())
    client = server.client()
    wait_until(lambda: len(client.client_list()) == 1)


def test_incomplete_settings_stop_the_start(binary, authority, tmp_path):
    tls = ["--port", 0, "--tls-port", free_port()]
    assert "needs tls-port or unixsocket" in failed_start(binary, tmp_path, *tls[:2])
    assert "tls-cert-file" in failed_start(binary, tmp_path, *tls)
    assert "tls-ca-cert-file" in failed_start(binary, tmp_path, *tls, *authority.flags()[:4])


def over_unix_socket(server, path):
    unix = socket.socket(socket.AF_UNIX)
    unix.settimeout(TIMEOUT_SECONDS)
    unix.connect(str(path))
    connection = Connection.over(unix)
    server.clients.callback(connection.close)
    return connection


def test_unix_socket(start):
    server = start("--unixsocket", "s", "--unixsocketperm", "640")
    path = server.folder / "s"
    connection = over_unix_socket(server, path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert {b"addr=s:0", b"flags=U"} <= set(connection.call("CLIENT", "INFO").value.split())
    assert connection.call("CONFIG", "GET", "unixsocketperm").plain()[1] == b"640"
    server.process.terminate()
    server.expect_clean_exit()
    assert not path.exists()


def test_only_an_abandoned_socket_is_replaced(start, binary, tmp_path):
    first = start("--unixsocket", "s")
    path, file = first.folder / "s", tmp_path / "precious"
    file.write_text("kept")
    for taken in (path, file):
        assert "in use" in failed_start(binary, tmp_path, "--port", 0, "--unixsocket", taken)
    assert file.read_text() == "kept"
    first.crash()
    assert (
        over_unix_socket(start("--unixsocket", "s", folder=first.folder), path).call("PING") == PONG
    )
