"""What a small check loads and starts. Imports are most of its time."""

import subprocess
import sys

import pytest

HEAVY = {
    *("aiohttp", "antcrawl.http.client", "docutils", "email", "h2", "jinja2", "numpy", "pyromark"),
    *("pathspec", "pymongo", "rich", "tempfile", "trafilatura", "turbohtml", "yaml"),
    *("antcrawl.sources.generators.site", "antcrawl.fixes.suggest", "antcrawl.app.wiring", "asyncio", "ssl"),
}
PROGRAM = """
import sys
from antcrawl.cli.main import main
sys.addaudithook(lambda event, _: event in ("os.fork", "subprocess.Popen") and print(event))
assert main(["check", "--quiet", "--output", "report.txt", *sys.argv[1:]]) == 0
print(*sys.modules)
"""


def loaded_by(*words):
    done = subprocess.run([sys.executable, "-c", PROGRAM, *words], capture_output=True, text=True, check=True)
    return set(done.stdout.split()) & {*HEAVY, "os.fork", "subprocess.Popen"}


@pytest.mark.parametrize("processes", [1, 2])
def test_a_readme_needs_its_parsers_in_one_process_and_no_client(tmp_path, processes):
    (tmp_path / "README.md").write_text("# Title\n\n[top](#title) [terms](LICENSE) <https://example.org/>\n")
    for name, text in {"LICENSE": "", ".gitignore": "*.py[cod]\n/build/\n", "config.json": "{}"}.items():
        (tmp_path / name).write_text(text)
    (tmp_path / ".git").mkdir()
    loaded = loaded_by("README.md", "--no-external", "--processes", str(processes))
    assert loaded == {"pyromark"}


@pytest.mark.parametrize("on_the_web", [False, True])
def test_a_site_needs_no_aiohttp(tmp_path, site, on_the_web):
    (tmp_path / "index.html").write_text('<a href="index.html">home</a>')
    site["/"] = '<a href="/">home</a>'
    loaded = loaded_by(site.url if on_the_web else ".", "--processes", "1") - {"turbohtml"}  # without the scanner
    assert loaded == ({"antcrawl.http.client", "antcrawl.app.wiring", "asyncio", "ssl"} if on_the_web else set())
