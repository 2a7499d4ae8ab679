"""These tests need what scripts/package makes, in dist/ or else in $EBUCKETS_DIST."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def package():
    [path] = Path(os.environ.get("EBUCKETS_DIST", "dist")).resolve().glob("*.deb")
    return path


@pytest.fixture(scope="session")
def root(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
    return folder


@pytest.fixture(scope="session")
def binary(root):
    return root / "usr/bin/ebuckets-server"
