"""Keeps the generated docs and the packaged settings true. --regenerate rewrites the former."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands_page import commands_page

ROOT = Path(__file__).parents[2]
SETTINGS = (ROOT / "packaging/ebuckets.conf").read_text()


@pytest.fixture
def expect_current(request):
    def expect(name, text):
        if request.config.getoption("--regenerate"):
            (ROOT / name).write_text(text)
        assert (ROOT / name).read_text() == text, (
            f"{name} is out of date: run python3 -m pytest tests/e2e/test_manual.py --regenerate"
        )

    return expect


def usage(binary):
    return subprocess.check_output([binary, "--help"], text=True)


def chart(table):
    command = [sys.executable, ROOT / "bench/chart"]
    return subprocess.run(command, input=table, capture_output=True, encoding="utf-8")


def test_the_commands_page_is_current(connection, expect_current):
    expect_current("docs/commands.md", commands_page(connection.call("COMMAND", "DOCS").plain()))


def test_the_chart_is_current(expect_current):
    result = chart((ROOT / "docs/benchmarks.md").read_text())
    assert result.returncode == 0, result.stderr
    expect_current("docs/chart.svg", result.stdout)


def test_the_chart_names_a_row_that_it_lacks():
    result = chart("| Figure | ebuckets | Redis | Valkey |\n| Other | 1 | 2 | 3 |\n")
    assert result.returncode == 1 and not result.stdout
    assert "Dead keys held" in result.stderr


def test_every_link_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {path}#{anchor}"


def test_the_packaged_settings_show_the_defaults(binary, start, tmp_path):
    # Flags override the directory and the port.
    plain, spelled_out = tmp_path / "plain.conf", tmp_path / "spelled-out.conf"
    plain.write_text(SETTINGS.replace("/var/lib/ebuckets", str(tmp_path)))
    text, count = re.subn(r"^#(?=\w)", "", plain.read_text(), flags=re.MULTILINE)
    assert count > 20
    spelled_out.write_text(text)

    def settings(file):
        server = start(settings_file=file)
        assert "no effect" not in server.log.read_text()
        return server.client().config_get("*") | {"port": None, "dir": None}

    assert settings(None) == settings(plain) == settings(spelled_out)
    port = re.search(r"^  --port +(\d+)", usage(binary), re.MULTILINE)[1]
    assert f"\n#port {port}\n" in SETTINGS


def test_the_man_page_names_real_flags(binary):
    page = (ROOT / "packaging/ebuckets-server.1.in").read_text().replace("\\-", "-")
    flag = re.compile(r"--[a-z][a-z-]*")
    assert {"--port"} < set(flag.findall(page)) - {"--now"} <= set(flag.findall(usage(binary)))
