"""Throwaway certificates, made by the openssl program."""

import ssl
import subprocess


def openssl(*words):
    subprocess.run(["openssl", *map(str, words)], check=True, capture_output=True)


class Authority:
    def __init__(self, folder):
        self.folder = folder
        self.cert, self.key = self._make("authority", ["-nodes"])

    def _make(self, name, options):
        cert, key = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        files = ["-out", cert, "-keyout", key]
        openssl("req", "-x509", "-days", 2, "-subj", f"/CN={name}", *kind, *files, *options)
        return cert, key

    def issue(self, name, passphrase=None):
        """The paths of a certificate for 127.0.0.1, and of its key."""
        options = ["-passout", f"pass:{passphrase}"] if passphrase else ["-nodes"]
        options += ["-CA", self.cert, "-CAkey", self.key]
        options += ["-addext", "subjectAltName=IP:127.0.0.1"]
        return self._make(name, [*options, "-addext", "basicConstraints=CA:FALSE"])

    def flags(self, name="server", passphrase=None):
        """A server's settings, short of tls-port."""
        cert, key = self.issue(name, passphrase)
        return ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-ca-cert-file", self.cert]

    def context(self, identity=None):
        """For a client that trusts this authority."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.cert)
        if identity:
            context.load_cert_chain(*identity)
        return context
