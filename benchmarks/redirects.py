"""How the redirects that `removed-url` asks for compare with those that real commits added.

Each commit moved a page and added a redirect. It is replayed with every edit of its redirects taken back. The authors'
redirects are read from the commit's diff by patterns of this file, and not by antcrawl's own readers.
"""

import argparse
import contextlib
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import antcrawl
from benchmarks.tables import markdown_table

_PAGES = (".md", ".mdx", ".qmd", ".rst")
_COMPARED = (
    *(f"*{one}" for one in _PAGES),
    "*redirects*",
    "*.config.*",
    "*.toml",
    "*mkdocs*.yml",
    "*vercel.json",
    "*docs.json",
)
_LISTS = re.compile(
    r"(?:^|/)(?:_redirects|netlify\.toml|vercel\.json|book\.toml|mkdocs[\w.]*\.yml"
    r"|redirects\.\w+|docs\.json|(?:docusaurus|astro|next)\.config\.\w+)$"
)
# Each pattern matches one redirect, or the part of a config that holds them all. The second finds the old URLs in that.
_SYNTAX = {
    "_redirects": (r"(?s).+", r"(?m)^(/\S*)\s+\S+(?:\s+30\d!?)?\s*$"),
    "redirects": (r"(?s).+", r"""(?:(?:source|from)["']?\s*:\s*["']([^"']+)|["'](/[^"']*)["']\s*:)"""),
    "netlify": (r"(?m)^[ \t]*\[\[redirects\]\].*\n(?:[ \t]*\w+ *=.*\n?|[ \t]*#.*\n)*", r"""from *= *["']([^"']+)"""),
    "book": (r"(?m)^\[output\.html\.redirect\]\n(?:(?!\[).*\n?)*", r"""(?m)^["']([^"']+)["'] *="""),
    "mkdocs": (r"(?m)^( +)redirect_maps:.*\n(?:\1 .*\n|\n)*", r"""(?m)^ +["']?([^\s"'#:]+\.md)["']?:"""),
    "script": (
        r"""(?ms)^([ \t]*)(?:async )?["']?redirects["']?[:(][^\n]*[\[{]\n.*?^\1[\]}],?\n""",
        r"""(?:source|from)["']?\s*:\s*(?:["']([^"']+)|\[([^\]]*))|["'](/[^"']*)["']\s*:""",
    ),
    "page": (
        r"(?im)^(?:aliases|redirect_from) *[:=](?: *\[[^\]]*\].*\n|.*\n(?:[ \t]*-[ \t].*\n|[ \t]+[\[\]/\"'].*\n)*)",
        r"""[\s"'\[]([\w.~%+@-]*/[^\s"',\]]*|[\w.-]+\.html)""",
    ),
}
_COLUMNS = (
    "commits",
    "theirs",
    "for a URL that the commit removed",
    "asked for",
    "ours",
    "they lacked",
    "added by --fix",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="+", help="clones with their history; they are not changed")
    parser.add_argument("--commits", type=int, default=3, help="of each repository, newest first")
    parser.add_argument("--skip", type=int, default=0, help="leave out so many of the newest")
    parser.add_argument("--list", action="store_true", help="print each URL that differs to standard error")
    arguments = parser.parse_args()
    rows, total = [], Counter[str]()
    for repository in (one.resolve() for one in arguments.repositories):
        counts = Counter[str]()
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            _git("clone", "--shared", "--no-checkout", str(repository), ".")
            for commit, theirs in islice(_commits(), arguments.skip, arguments.skip + arguments.commits):
                counts += _replay(commit, theirs, f"{repository} {commit[:9]}" if arguments.list else "")
        rows.append([str(repository), *(f"{counts[name]:,}" for name in _COLUMNS)])
        total += counts
    print(markdown_table(("repository", *_COLUMNS), [*rows, ["all", *(f"{total[name]:,}" for name in _COLUMNS)]]))


def _commits() -> Iterator[tuple[str, dict[str, str]]]:
    """Yield the commits that move a page and add a redirect, each with its files' texts without those edits."""
    log = _git(
        "log", "--no-merges", "--no-renames", "--diff-filter=D", "--format=%H", "--", *(f"*{one}" for one in _PAGES)
    )
    for commit in log.split():
        with contextlib.suppress(subprocess.CalledProcessError):  # A partial clone may lack a file.
            changes = [
                line.split("\t")
                for line in _git("diff", "--name-status", "-M", f"{commit}^", commit, "--", *_COMPARED).splitlines()
            ]
            if any(status[0] == "R" and names[0].endswith(_PAGES) for status, *names in changes):
                paths = {
                    names[-1]: names[0] if status != "A" else ""
                    for status, *names in changes
                    if status not in ("D", "R100")
                }
                texts = {
                    new: (_git("show", f"{commit}^:{old}") if old else "", _git("show", f"{commit}:{new}"))
                    for new, old in paths.items()
                    if new.endswith(_PAGES) or _LISTS.search(new)
                }
                if any(_old_urls(name, after) - _old_urls(name, before) for name, (before, after) in texts.items()):
                    yield commit, {name: before for name, (before, _) in texts.items()}


def _syntax_of(name: str) -> tuple[str, str]:
    return _SYNTAX["page"] if name.endswith(_PAGES) else _SYNTAX.get(Path(name).name.split(".")[0], _SYNTAX["script"])


def _parts(name: str, text: str) -> list[str]:
    matter = re.match(r"(?s)(---|\+\+\+)\n.*?\n\1|", text) if name.endswith(_PAGES) else None
    return [part[0] for part in re.finditer(_syntax_of(name)[0], matter[0] if matter else text)]


def _old_urls(name: str, text: str) -> set[str]:
    found = (match for part in _parts(name, text) for match in re.finditer(_syntax_of(name)[1], part))
    words = (word for match in found for word in re.findall(r"""[^\s"',]+""", "".join(filter(None, match.groups()))))
    return {word for word in words if "://" not in word and "#" not in word}


def _taken_back(name: str, before: str, after: str) -> str:
    """Give a file's new text with its earlier redirects."""
    old, new = "".join(_parts(name, before)), _parts(name, after)
    if old == "".join(new):
        return after
    for number, part in enumerate(new):
        after = after.replace(part, "" if number else old, 1)
    return after if new else before


def _key(url: str) -> str:
    return re.sub(r"(?:(?:^|/)(?:index|README))?(?:\.html|\.md)?$", "", unquote(url).strip("/"), count=1)


def _covers(rule: str, url: str) -> bool:
    """Whether an author's old URL, which may be relative or have wildcards, is for one of ours."""
    pieces = re.split(r"(/?\*|/?:\w+[*+]|/?(?::\w+)?\(\.\*\)|:\w+)", _key(re.sub(r"^(?:\.\.?/)+", "", rule)))
    pattern = "".join(
        (".*" if piece[-1] in "*+)" else "[^/]+") if at % 2 else re.escape(piece) for at, piece in enumerate(pieces)
    )
    return bool(re.fullmatch(f"(?:.*/)?{pattern}", _key(url)))


def _replay(commit: str, earlier: dict[str, str], label: str) -> Counter[str]:
    _check_out(commit)
    _git("clean", "-fdq")
    _git("update-ref", "--no-deref", "HEAD", f"{commit}^")
    lacked, theirs = _removed(), set()
    for name, before in earlier.items():
        after = Path(name).read_text(errors="replace")
        theirs |= _old_urls(name, after) - _old_urls(name, before)
        if (text := _taken_back(name, before, after)) != after:
            Path(name).write_text(text)
    ours = _removed()
    left = _removed(fix=True) if ours else ours
    asked = {rule for rule in theirs if any(_covers(rule, url) for url in ours)}
    gone = _git("diff", "--name-only", "--no-renames", "--diff-filter=D", f"{commit}^", commit).splitlines()
    sources = [re.sub(r"(?:/_?index)?\.\w+$", "", name) for name in gone]
    needed = asked | {rule for rule in theirs if any(_covers(rule, name) for name in sources)}
    unmatched = {url for url in ours if url in lacked or not any(_covers(rule, url) for rule in theirs)}
    differences = {"missed": needed - asked, "other": theirs - needed, "lacked": unmatched, "not fixed": left}
    for kind, urls in (*differences.items(), ("warned of as committed", lacked - unmatched)):
        if label and urls:
            print(label, kind, len(urls), *sorted(urls)[:6], file=sys.stderr, flush=True)
    sizes = (1, len(theirs), len(needed), len(asked), len(ours), len(unmatched), len(ours - left))
    return Counter(dict(zip(_COLUMNS, sizes, strict=True)))


def _check_out(commit: str) -> None:
    """Leave out the files that a partial clone lacks."""
    objects = _git("rev-list", "--objects", "--missing=print", f"{commit}^{{tree}}").split()
    missing = {one[1:] for one in objects if one.startswith("?")}
    entries = (line.split(maxsplit=3) for line in _git("ls-tree", "-r", "-z", commit).split("\0") if line)
    patterns = ["/*", *(f"!/{name}" for _, _, blob, name in entries if blob in missing)]
    Path(".git/info/sparse-checkout").write_text("\n".join(patterns))
    _git("config", "core.sparseCheckout", "true")
    _git("read-tree", "--reset", "-u", commit)


def _removed(fix: bool = False) -> set[str]:
    report = antcrawl.check(".", changed="HEAD", no_external=True, processes=1, fix=fix)
    return {finding.url for finding in report.ungrouped().findings if finding.rule == "removed-url"}


def _git(*words: str) -> str:
    return subprocess.run(["git", *words], check=True, capture_output=True).stdout.decode(errors="replace")


if __name__ == "__main__":
    main()
