import re
import subprocess
import sys
from pathlib import Path

import pytest

from scripts import cli_reference
from tests.support.cli import run_cli

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_command_line_reference_is_current():
    assert cli_reference.PAGE.read_text("utf-8") == cli_reference.render(), "run scripts/generate.py"


@pytest.mark.parametrize("page", ["README.md", "docs/checking.md"])
def test_the_python_example_finds_the_planted_faults(page):
    (code,) = blocks(page, "python")
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert len(done.stdout.splitlines()) == 5


def test_the_readme_quotes_the_real_report():
    (quoted,) = blocks("README.md", "text")
    assert quoted in run_cli("check", "examples/site", cwd=ROOT).out
