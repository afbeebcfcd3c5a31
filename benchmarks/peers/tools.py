"""The command line of antcrawl and of each peer."""

import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.sites import Site

CONNECTIONS = "32"
ANTCRAWL = Path(sys.executable).with_name("antcrawl")

_SCRIPTS = Path(__file__).resolve().parent
PEERS = _SCRIPTS.parents[1] / ".cache" / "peers" / "bin"
LYCHEE = PEERS / "lychee"
PACE = ("--concurrency", CONNECTIONS, "--host-concurrency", CONNECTIONS)

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Tool:
    name: str
    command: Callable[[Site, Path], Command]
    """Takes the site and an empty folder to work in."""
    version_command: Command
    finished_codes: tuple[int, ...] = (0,)
    """Exit codes of a finished run, which may have found broken links."""

    def version(self) -> str:
        output = subprocess.run(self.version_command, capture_output=True, text=True, check=False).stdout
        match = re.search(r"\d+(\.\d+)+\S*", output)
        return match[0] if match else "(version unknown)"


def _antcrawl_check(site: Site, folder: Path) -> Command:
    return [ANTCRAWL, "check", site.url, "--no-external", *PACE, "--format", "json", "-o", folder / "report.json"]


def _antcrawl_crawl(site: Site, folder: Path) -> Command:
    return [ANTCRAWL, "crawl", site.url, "--store", folder / "site.antcrawl", *PACE]


def _lychee(site: Site, folder: Path) -> Command:
    pages = folder / "pages.txt"  # lychee does not recurse
    pages.write_text("\n".join(site.pages))
    return [
        *(LYCHEE, "--files-from", pages, "--include-fragments=anchor-only"),
        *("--include", "^" + re.escape(site.url)),  # with no --exclude, whatever is not included is left out
        *("--max-concurrency", CONNECTIONS, "--host-concurrency", CONNECTIONS, "--host-request-interval", "0s"),
        *("--max-retries", "0", "--no-progress", "--format", "json", "--output", folder / "report.json"),
    ]


def _wget2(site: Site, folder: Path) -> Command:
    return [
        *("wget2", "--no-config", "--recursive", "--level=0", f"--max-threads={CONNECTIONS}"),
        *("--delete-after", "--quiet", site.url),
    ]


def _script(name: str, package: str, *flags: str) -> Tool:
    python = PEERS / "python"
    return Tool(
        name,
        lambda site, _: [python, _SCRIPTS / f"run_{package}.py", site.url, CONNECTIONS, *flags],
        [python, "-c", f"import importlib.metadata as m; print(m.version('{package}'))"],
    )


CHECKERS = (
    Tool("antcrawl", _antcrawl_check, [ANTCRAWL, "--version"], (0, 1)),
    Tool("lychee", _lychee, [LYCHEE, "--version"], (0, 2)),
    Tool("wget2", _wget2, ["wget2", "--version"], (0, 8)),
    _script("crawlee", "crawlee"),
    _script("scrapy", "scrapy"),
    _script("crawlee-tuned", "crawlee", "--tuned"),
    _script("scrapy-tuned", "scrapy", "--tuned"),
)
CRAWLERS = (
    Tool("antcrawl", _antcrawl_crawl, [ANTCRAWL, "--version"]),
    _script("crawlee", "crawlee", "--keep-bodies"),
    _script("crawlee-tuned", "crawlee", "--keep-bodies", "--tuned"),
)
