"""Each file in node/ tests one npm package, against a server of its own."""

import os
import subprocess
from pathlib import Path

import pytest

SCENARIOS = sorted((Path(__file__).parent / "node").glob("*.test.js"))


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda path: path.name.removesuffix(".test.js"))
def test_package(server, scenario):
    result = subprocess.run(
        ["node", "--test-reporter=tap", scenario],
        env=os.environ | {"SERVER_PORT": str(server.port)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=60,
    )
    assert result.returncode == 0, result.stdout
    assert f"# pass {scenario.read_text().count('test(')}\n" in result.stdout
