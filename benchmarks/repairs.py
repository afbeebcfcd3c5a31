"""How many links that real commits broke, by moving files, `--fix` repairs as their authors did.

Each commit's moves, additions and deletions are replayed without its edits. A link counts if it is then broken, and
the commit gave it another target that works. Only Markdown and configs are checked out.
"""

import argparse
import contextlib
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import antcrawl
from benchmarks.tables import markdown_table

_OUTCOMES = (
    "written as the authors did",
    "same target, written otherwise",
    "another target",
    "only an unsafe suggestion",
    "no suggestion",
    "left, since it works once the others are mended",  # as through a redirect that the commit added
)

Key = tuple[str, str, int]  # a link's page and text, and how many such come before it
Place = tuple[antcrawl.Link, antcrawl.Source]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a clone with its history; it is not changed")
    parser.add_argument("--commits", type=int, default=50)
    parser.add_argument("--list", action="store_true", help="print each link that differs to standard error")
    arguments = parser.parse_args()
    outcomes: Counter[str] = Counter()
    repository, replayed, with_repairs = arguments.repository.resolve(), 0, 0
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        _git("clone", "--shared", "--no-checkout", str(repository), ".")
        _git("sparse-checkout", "set", "--no-cone", "*.md", "*.toml", "*.yml")
        for commit, edited in islice(_moving_commits(), arguments.commits):
            results = list(_replay(commit, edited))
            outcomes.update(outcome for outcome, _ in results)
            for outcome, detail in results if arguments.list else ():
                if outcome != _OUTCOMES[0]:
                    print(commit[:9], outcome, detail, sep="\t", file=sys.stderr)
            replayed, with_repairs = replayed + 1, with_repairs + bool(results)
    total = outcomes.total()
    print(f"{replayed} commits, of which {with_repairs} repaired {total:,} links\n")
    rows = [(name, f"{outcomes[name]:,}", f"{outcomes[name] / max(total, 1):.1%}") for name in _OUTCOMES]
    print(markdown_table(("after --fix", "links", "share"), rows))


def _moving_commits() -> Iterator[tuple[str, dict[str, str]]]:
    """The newest first, each with the Markdown files that it edited: their old paths by their new."""
    log = _git("log", "--no-merges", "--format=%x01%H", "--name-status", "--find-renames", "--diff-filter=MR")
    for entry in log.decode(errors="replace").split("\1")[1:]:
        commit, *lines = filter(None, entry.split("\n"))
        changes = [line.split("\t") for line in lines if line.endswith(".md")]
        edited = {names[-1]: names[0] for status, *names in changes if status != "R100"}
        if edited and any(status.startswith("R") for status, *_ in changes):
            yield commit, edited


def _replay(commit: str, edited: dict[str, str]) -> Iterator[tuple[str, str]]:
    _git("read-tree", "--reset", "-u", commit)
    _git("update-ref", "--no-deref", "HEAD", commit + "^")
    theirs = _places(list(edited))
    for new, old in edited.items():
        Path(new).write_bytes(_git("cat-file", "blob", f"HEAD:{old}"))
    _git("add", "--", *edited)
    repaired = {
        key: source
        for key, (link, source) in _places(list(edited)).items()
        if link.verdict == "broken" and key in theirs
        if theirs[key][0].verdict == "ok" and theirs[key][1].raw != source.raw
    }
    ours = _places(list(edited), fix=True) if repaired else {}
    for key, source in repaired.items():
        (their_link, their), (our_link, our) = theirs[key], ours[key]
        if our.raw == source.raw:
            outcome = _OUTCOMES[5 if our_link.verdict == "ok" else 3 if source.fix else 4]
        elif our.raw == their.raw:
            outcome = _OUTCOMES[0]
        else:
            is_same = our_link.url == their_link.url and our.raw.partition("#")[2] == their.raw.partition("#")[2]
            outcome = _OUTCOMES[1 if is_same else 2]
        yield outcome, f"{key[0]}\t{source.raw}\ttheirs {their.raw}\tours {source.fix and source.fix.raw}"


def _places(files: list[str], fix: bool = False) -> dict[Key, Place]:
    """A link with a missing fragment is listed for its page too, so the worst verdict is kept."""
    report = antcrawl.check(files, no_external=True, all=True, processes=1, fix=fix)
    by_position = {
        (source.page, source.line or 0, source.column or 0): (link, source)
        for link in reversed(report.links)
        for source in link.sources
        if source.page in files
    }
    seen: Counter[tuple[str, str]] = Counter()
    places = {}
    for _, (link, source) in sorted(by_position.items(), key=lambda item: item[0]):
        places[source.page, source.text, seen[source.page, source.text]] = link, source
        seen[source.page, source.text] += 1
    return places


def _git(*words: str) -> bytes:
    return subprocess.run(["git", "-c", "core.quotePath=false", *words], capture_output=True, check=True).stdout


if __name__ == "__main__":
    main()
