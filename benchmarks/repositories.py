"""Findings on the sources of real documentation, and how many planted dead links are found, beside lychee.

The folder holds a checkout of each repository, named OWNER+NAME. Those that are absent are left out.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.planting import MARK, plant
from benchmarks.tables import markdown_table

_LYCHEE = Path(__file__).parent.parent / ".cache/peers/bin/lychee"
# Each with the folder of its documentation.
_REPOSITORIES = {
    "astral-sh/uv": "docs",
    "pydantic/pydantic": "docs",
    "jestjs/jest": "docs",
    "reduxjs/redux-toolkit": "docs",
    "facebook/docusaurus": "website",
    "vitejs/vite": "docs",
    "vitest-dev/vitest": "docs",
    "rust-lang/book": "src",
    "rust-lang/rustc-dev-guide": "src",
    "gohugoio/hugoDocs": "content",
    "etcd-io/website": "content",
    "jekyll/jekyll": "docs",
    "github/opensource.guide": ".",
    "pallets/flask": ".",
    "pytest-dev/pytest": "doc/en",
    "jakevdp/PythonDataScienceHandbook": ".",
}
_HEADER = ("repository", "broken", "unverified", "planted", "broken", "unverified", "lychee: errors", "planted found")

Finding = tuple[str, str, str]  # verdict, place and link


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path)
    parser.add_argument("--repository", action="append", choices=_REPOSITORIES, metavar="OWNER/NAME")
    parser.add_argument("--plant", type=int, default=100, metavar="N", help="dead links for each repository")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--list", action="store_true", help="print each finding and missed link to standard error")
    options = parser.parse_args()
    checkouts = {name: options.checkouts / name.replace("/", "+") for name in options.repository or _REPOSITORIES}
    rows = [_row(name, checkout, options) for name, checkout in checkouts.items() if checkout.is_dir()]
    if not rows:
        parser.error(f"{options.checkouts} holds no checkout with a name such as vitejs+vite")
    print(markdown_table(_HEADER, rows))


def _row(name: str, checkout: Path, options: argparse.Namespace) -> list[str]:
    folder = _REPOSITORIES[name]
    ours, theirs = _antcrawl(checkout, folder), _lychee(checkout, folder)
    with tempfile.TemporaryDirectory() as temporary:
        copy = copy_checkout(checkout, Path(temporary))
        planted = list(plant(copy / folder, options.plant, options.seed))
        ours_after, theirs_after = _antcrawl(copy, folder), _lychee(copy, folder)
        broken, unverified = (_found(planted, ours_after, verdict) for verdict in ("broken", "unverified"))
        if options.list:
            print(*(f"{name} {' '.join(finding)}" for finding in ours), sep="\n", file=sys.stderr)
            for mark in sorted(set(planted) - broken):
                print(name, "unverified:" if mark in unverified else "missed:", end=" ", file=sys.stderr, flush=True)
                subprocess.run(["grep", "-rn", mark, folder], cwd=copy, stdout=sys.stderr, check=False)
    counts = [sum(finding[0] == verdict for finding in ours) for verdict in ("broken", "unverified")]
    counts += [len(planted), len(broken), len(unverified), len(theirs), len(_found(planted, theirs_after, "broken"))]
    return [f"{name} `{folder}`", *(f"{count:,}" for count in counts)]


def copy_checkout(checkout: Path, into: Path) -> Path:
    """Copy a checkout with its history and its remotes, which verdicts depend on, by hard links where possible."""
    copy = into / checkout.name
    shutil.copytree(checkout, copy, symlinks=True, copy_function=_link)
    if not (copy / ".git").exists():  # The empty folder marks the repository's top.
        (copy / ".git").mkdir()
    return copy


def report_of(checkout: Path, folder: str) -> Any:
    return _json([sys.executable, "-m", "antcrawl", "check", folder, "--no-external", "--format", "json"], checkout)


def _found(planted: list[str], findings: list[Finding], verdict: str) -> set[str]:
    links = " ".join(link for said, _, link in findings if said == verdict and MARK in link)
    return {mark for mark in planted if mark in links}


def _antcrawl(checkout: Path, folder: str) -> list[Finding]:
    """One finding for each distinct target, at its first place."""
    return [
        (link["verdict"], f"{source.get('page')}:{source.get('line')}", source.get("raw", link["url"]))
        for link in report_of(checkout, folder)["links"]
        for source in link["sources"][:1] or [{}]
        if link["verdict"] in ("broken", "unverified")
    ]


def _lychee(checkout: Path, folder: str) -> list[Finding]:
    """Counted in the same way. It is given the root that it needs for links that start with a slash."""
    command = [str(_LYCHEE), "--offline", "--include-fragments=anchor-only", "--no-progress", "--format", "json"]
    report = _json([*command, "--root-dir", str((checkout / folder).resolve()), folder], checkout)
    places = {error["url"]: page for page, errors in report["error_map"].items() for error in errors}
    return [("broken", page, url) for url, page in places.items()]


def _json(command: list[str], folder: Path) -> Any:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600, check=False)
    if not done.stdout:
        sys.exit(f"{' '.join(command)} failed in {folder}: {done.stderr[-500:]}")
    return json.loads(done.stdout)


def _link(source: str, destination: str) -> None:
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy(source, destination)


if __name__ == "__main__":
    main()
