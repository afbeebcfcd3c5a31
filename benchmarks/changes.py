"""What a one-line change costs beside a whole check, and a folder full of faults beside lychee.

Each repository is cloned, and its middle source file with a heading is changed: by a new paragraph with a broken link,
by renaming that heading, and by deleting the file. The folder is a copy of the JDK's manual with some pages renamed.
"""

import argparse
import json
import random
import re
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.loopback import require_isolation
from benchmarks.measure import measure
from benchmarks.peers.tools import ANTCRAWL, LYCHEE, Command
from benchmarks.sites import ROOTS
from benchmarks.tables import hardware, markdown_table

_CHECK: Command = [ANTCRAWL, "check", ".", "--no-config", "--no-external"]
_HEADING = re.compile(rb"^## \w|^\w(?=.*\n-{4,}$)", re.MULTILINE)
_SHARE_RENAMED = 0.02
_LEAST_PLACES = 2_000


def _medians(commands: list[Command], folder: Path, repeat: int) -> list[tuple[float, float]]:
    """Run the commands in turns, and give the wall and CPU seconds of each."""
    rounds = [[measure(command, time_limit=600, cwd=folder) for command in commands] for _ in range(repeat)]
    for command, run in zip(commands, rounds[0], strict=True):
        if run.exit_code not in ((0, 2) if command[0] == LYCHEE else (0, 1)):
            raise SystemExit(f"{command[0]} ended with {run.exit_code}\n{run.output}")
    return [
        (statistics.median(run.wall_seconds for run in runs), statistics.median(run.cpu_seconds for run in runs))
        for runs in zip(*rounds, strict=True)
    ]


def _row(label: str, ours: tuple[float, float], other: tuple[float, float]) -> list[str]:
    ratios = (f"{one / two:.2f}" for one, two in zip(ours, other, strict=True))
    return [label, f"{ours[0]:.2f} s", f"{other[0]:.2f} s", *ratios]


def _git(folder: Path, *words: str | Path) -> None:
    subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True)


def one_line_changes(repository: Path, scratch: Path, repeat: int) -> Iterator[list[str]]:
    _git(scratch, "clone", repository.resolve(), clone := scratch / repository.resolve().name)
    sources = sorted(path for suffix in ("md", "mdx", "rst") for path in clone.rglob(f"*.{suffix}") if path.is_file())
    sources = [path for path in sources if _HEADING.search(path.read_bytes())]
    text = (page := sources[len(sources) // 2]).read_bytes()
    link = b"`A <gone.html>`_" if page.suffix == ".rst" else b"[A](gone.md)"
    renamed = _HEADING.sub(lambda found: found[0][:-1] + b"Z", text, count=1)
    edits = {"a broken link": text + b"\n" + link + b"\n", "a renamed heading": renamed, "a deletion": b""}
    for name, edited in edits.items():
        if edited:
            page.write_bytes(edited)
        else:
            page.unlink()
        _git(clone, "add", page)
        whole, changed, staged = _medians([_CHECK, [*_CHECK, "--changed=HEAD"], [*_CHECK, "--staged"]], clone, repeat)
        yield _row(f"{clone.name}, {name}: `--changed`, against a whole check", changed, whole)
        yield _row(f"{clone.name}, {name}: `--staged`, against a whole check", staged, whole)


def faulty_folder(scratch: Path, repeat: int) -> list[str]:
    site = shutil.copytree(ROOTS["jdk"], scratch / "site", ignore_dangling_symlinks=True)
    pages = sorted(site.rglob("[A-Z]*.html"))
    for page in random.Random(1).sample(pages, int(_SHARE_RENAMED * len(pages))):
        page.rename(page.with_stem(page.stem + "s"))
    ours: Command = [ANTCRAWL, "check", site, "--no-external"]
    measure([*ours, "-o", "ours.json"], time_limit=600, cwd=scratch)
    places = sum(len(link["sources"]) for link in json.loads((scratch / "ours.json").read_text())["links"])
    if places < _LEAST_PLACES:
        raise SystemExit(f"the folder has only {places} faulty places")
    theirs: Command = [LYCHEE, "--offline", "--include-fragments", "--no-progress", site]
    return _row(f"JDK folder with {places:,} faulty places, against lychee", *_medians([ours, theirs], scratch, repeat))


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run changes")
    parser.add_argument(
        "repositories", nargs="*", type=Path, metavar="REPOSITORY", help="a clone, which is not altered"
    )
    parser.add_argument("--no-folder", action="store_true", help="leave out the folder with faults")
    parser.add_argument("--repeat", type=int, default=5, metavar="N", help="runs of each command (default: 5)")
    options = parser.parse_args()
    require_isolation()
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for one in options.repositories for row in one_line_changes(one, Path(scratch), options.repeat)]
        rows += [] if options.no_folder else [faulty_folder(Path(scratch), options.repeat)]
    header = ["", "antcrawl", "the other", "ratio of wall time", "ratio of CPU"]
    print(f"{hardware()}; median of {options.repeat}.\n\n{markdown_table(header, rows)}")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
