"""The manual agrees with the source, and its examples run."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from antcrawl.cli.main import main
from antcrawl.cli.parser import command_parser
from antcrawl.model.evidence import Doubt, Why
from antcrawl.model.result import SKIP_REASONS
from antcrawl.output.formats import EXPORTS, REPORTS
from antcrawl.sources.generators.registry import GENERATORS
from scripts import reference
from scripts.reference import limits
from tests.support.cli import run_cli
from tests.support.folders import write_files
from tests.support.replies import Reply
from tests.support.repositories import git

ROOT = Path(__file__).parents[1]
GUIDES = sorted(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/guides/*.md"))
NO_LIMITS = {"MAX_HOSTS", "MAX_DISTANCE"}  # These are the size of a window on the store, and what counts as similar.


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    """Give the words of each antcrawl command in a page's examples."""
    text = "\n".join(blocks(page, "(?:sh|console)")).replace("\\\n", "")
    lines = re.findall(r"^(?:\$ |(?:\w+=\S+ )*)antcrawl ([a-z].*)", text, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("name", reference.PAGES)
def test_the_reference_is_current(name):
    assert (reference.FOLDER / name).read_text("utf-8") == reference.render(name), "run scripts/generate.py"


def test_every_public_maximum_is_on_the_page_of_limits():
    declared = {name for name in limits.constants() if name.startswith("MAX_")}
    assert declared - set(re.findall(r"\w+", limits.TEMPLATE.read_text("utf-8"))) == NO_LIMITS


@pytest.mark.parametrize(
    ("page", "codes"),
    [
        ("fixes", [*Why, *Doubt]),
        ("verdicts", SKIP_REASONS),
        ("reports", REPORTS),
        ("exports", EXPORTS),
        ("generators", GENERATORS),
    ],
)
def test_a_written_page_has_every_code_of_its_subject(page, codes):
    words = re.findall(r"[\w-]+", (reference.FOLDER / f"{page}.md").read_text("utf-8").lower())
    assert set(codes) - set(words) == set()


@pytest.mark.parametrize("page", ["README.md", *GUIDES])
def test_the_commands_have_real_options(page):
    for command, *words in commands(page):
        assert command_parser(command).parse_known_intermixed_args(words)[1] == []


@pytest.mark.parametrize("guide", ["check-a-site", "check-a-repository", "keep-a-copy", "audit"])
def test_the_commands_of_a_guide_run_in_their_order(guide, site, capfd):
    """Those that need a login or a browser are left to the tests of these."""
    site["/"], site["/gone"] = '<h1>Ants</h1><a href="/guide/">Guide</a><a href="/gone">Gone</a>', Reply(status=404)
    site.fallback = "<title>Guide</title><h1>Guide</h1>"
    for built in ("public", "dist"):
        shutil.copytree(ROOT / "examples/site", built)
    write_files(Path(), {"README.md": "[a](docs/A.md)", "docs/a.md": "# A", "docs/setup.md": "", "urls.txt": site.url})
    git("init", "--initial-branch=main")
    git("add", ".")
    git("commit", "-m", "Begin")
    git("tag", "v2.1")
    ran = 0
    for words in commands(f"docs/guides/{guide}.md"):
        if not re.search(r"intranet|--render|--click", " ".join(words)):
            local = [re.sub(r"https://example\.com(?!=)|http://localhost:8000", site.url, word) for word in words]
            assert main(local) in (0, 1), (words, capfd.readouterr().err)
            ran += 1
    assert ran >= 10


def test_the_python_example_finds_the_planted_faults():
    (code,) = blocks("README.md", "python")
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert len(done.stdout.splitlines()) == 5


def test_the_readme_quotes_the_real_report():
    (quoted,) = blocks("README.md", "text")
    assert quoted in run_cli("check", "examples/site", cwd=ROOT).out
