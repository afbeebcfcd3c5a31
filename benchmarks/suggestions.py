"""How many of the pages that `diff` suggests are right, where the right answers are known.

A manual is copied with a random name for each page. The copy loses the tags and classes that mark its menus, gains a
banner, a footer and another site name in its titles, and lacks one page in twenty and one paragraph in ten.

WordPress is crawled, given other permalinks, and crawled again. The stores are compared, so that its own guesses at
old URLs do not help. A page is known by the classes of its body, which name its post, its term and its page number.
A feed is known by the title of the link to it.
"""

import argparse
import random
import re
import tempfile
from collections.abc import Callable
from html import unescape
from pathlib import Path
from urllib.parse import unquote

import antcrawl
from benchmarks.loopback import require_isolation
from benchmarks.tables import markdown_table

_MANUALS = ("/usr/share/doc/postgresql-doc-15/html", "/usr/share/doc/python3.11/html", "/usr/share/doc/sqlite3")
_BANNER = "<div>Welcome to our new documentation portal. Tell us what you think of it, or ask in the forum. " * 3
_FOOTER = (
    "<div>Was this page helpful? All text is offered as it is, with no warranty of any kind. Privacy. Terms.</div>"
)
_FEED = re.compile(r'type="application/rss\+xml" title="([^"]*)" href="([^"]*)"')
_PERMALINKS = (("/%year%/%monthnum%/%postname%/", "/archives/%post_id%"), ("", "/%category%/%postname%/"))


def _restyled(html: str, chance: random.Random) -> str:
    html = re.sub(r"(?i)<(/?)(?:main|nav|aside|footer|header|section|article)\b", r"<\1div", html)
    html = re.sub(r"""(?i)<link\b[^>]*>|\s(?:class|id|role|href|src)=(?:"[^"]*"|'[^']*')""", "", html)
    html = re.sub(r"(?is)<p>.*?</p>", lambda found: found[0] if chance.random() > 0.1 else "", html)
    html = re.sub(r"(?is)<title>(.*?)(?: (?:&#8212;|—|\||-) [^<]*)?</title>", r"<title>Portal | \1</title>", html)
    html = re.sub(r"(?i)<body[^>]*>", "<body>" + _BANNER + "</div>" * 3, html)
    return re.sub(r"(?i)</body>", _FOOTER + "</body>", html)


def _score(name: str, comparison: antcrawl.Comparison, is_right: Callable[[str, str], bool], movable: int) -> list[str]:
    """`movable` counts the lost URLs whose page is on the new site."""
    offered = [url for url in comparison.urls if url.suggestion]
    wrong = [url for url in offered if not is_right(url.path, url.suggestion)]
    for url in wrong[:10]:
        print(f"{name}: {'sure' if url.sure else 'unsure'} and wrong: {url.path} -> {url.suggestion} ({url.why})")

    def share(part: int, whole: int) -> str:
        return f"{part:,} of {whole:,} ({part / (whole or 1):.1%})"

    sure, right = sum(url.sure for url in offered), len(offered) - len(wrong)
    lost = comparison.changes["missing"] + comparison.changes["misdirected"]
    sure_and_right = share(sure - sum(url.sure for url in wrong), sure)
    return [name, share(len(offered), lost), share(right, len(offered)), sure_and_right, share(right, movable)]


def _manual(folder: Path, scratch: Path) -> list[str]:
    chance, truth = random.Random(0), {}
    for file in sorted(folder.rglob("*.html")):
        if chance.random() > 0.05:
            copy = scratch / f"{chance.randrange(16):x}/{chance.getrandbits(40):x}/index.html"
            copy.parent.mkdir(parents=True)
            copy.write_text(_restyled(file.read_text("utf-8", "replace"), chance), "utf-8")
            truth["/" + str(file.relative_to(folder)).removesuffix("index.html")] = (
                f"/{copy.parent.relative_to(scratch)}/"
            )

    def right(path: str) -> str | None:
        return truth.get(unquote(path)) or truth.get(unquote(path).removesuffix("index.html"))

    comparison = antcrawl.diff(folder, scratch, base_url="http://localhost/")
    movable = sum(url.change == "missing" and right(url.path) is not None for url in comparison.urls)
    return _score(str(folder), comparison, lambda path, suggestion: right(path) == suggestion, movable)


def _wordpress(before: str, after: str, scratch: Path) -> list[str]:
    from tests.support.applications import wordpress

    kinds = []
    for name, permalinks in (("old", before), ("new", after)):
        with wordpress(permalinks=permalinks) as site:
            antcrawl.crawl(site.url, store=scratch / name, no_external=True)
        with antcrawl.open_store(scratch / name) as stored:
            found = {page.url: _kind_of(page) for page in stored if page.ok}
            links = (link for page in stored if page.ok for link in _FEED.findall(page.body.decode(errors="replace")))
            found |= {unescape(url): f"feed {title}" for title, url in links}
            kinds.append({url.removeprefix(site.url): kind for url, kind in found.items()})
    old, new = kinds
    comparison, present = antcrawl.diff(scratch / "old", scratch / "new"), set(new.values())
    movable = sum(url.change == "missing" and old.get(url.path) in present for url in comparison.urls)
    name = f"WordPress, {before or '?p=N'} to {after}"
    return _score(name, comparison, lambda path, suggestion: old.get(path) == new[suggestion], movable)


def _kind_of(page: antcrawl.Page) -> str:
    """A month's archive has no class of its own, so the title counts too."""
    classes = re.search(rb'<body class="([^"]*)"', page.body)
    return f"{classes[1].decode()} {page.title}" if classes else page.url


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run suggestions")
    parser.add_argument("--manuals", nargs="*", default=_MANUALS, metavar="FOLDER")
    parser.add_argument("--no-wordpress", action="store_true", help="it needs what scripts/test installs")
    arguments = parser.parse_args()
    require_isolation()
    rows = []
    for folder in arguments.manuals:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(_manual(Path(folder).resolve(), Path(scratch)))
    for before, after in () if arguments.no_wordpress else _PERMALINKS:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(_wordpress(before, after, Path(scratch)))
    print(
        markdown_table(["site", "lost URLs with a suggestion", "right", "right of the sure", "moved pages found"], rows)
    )


if __name__ == "__main__":
    main()
