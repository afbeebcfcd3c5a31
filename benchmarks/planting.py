"""Plants dead links in a copy of a repository, each beside a link that its authors wrote.

Places are found with patterns of its own, so that links which antcrawl overlooks are among them.
"""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

MARK = "planted-dead"

_NOT_ITS_OWN = {"node_modules", "vendor"}
_SUFFIXES = (".md", ".mdx", ".markdown", ".qmd", ".rst", ".ipynb")
_OTHER_SYNTAX = (
    (r"(?<!\S)!\[[^][\n]*\]\((?P<target>[^()\s]+)", "![x]({})"),
    (r"""<a\s[^<>]*?href="(?P<target>[^"\s]+)""", '<a href="{}">x</a>'),
    (r"""<img\s[^<>]*?src="(?P<target>[^"\s]+)""", '<img src="{}" />'),
    (r"(?<!\S)\[\[(?!(?i:toc)\])(?P<target>[^\W\d][\w/#. -]+)(?:\|[^][\n]+)?\]\]", "[[{}]]"),
    (r"""(?<!\S)\[[^][\n]+\]\(\{\{< *((?:rel)?ref) "(?P<target>[^"]+)""", r'[x]({{< \1 "{}" >}})'),
    (r"(?<!\S)\[[^][\n]+\]\(\{%-? *link (?P<target>\S+)", "[x]({% link {} %})"),
    (r"(?<!\S)\[[^][\n]+\]\((\{\{ *site.baseurl *\}\})(?P<target>[^()\s]+)", r"[x](\1{})"),
)
_MARKDOWN_LINK = re.compile(r"(?<![\w\]!\\\[])\[[^\[\]\n]+\]\(([^()\s]+)\)")
_NOT_MARKDOWN = re.compile(
    r"\A(---|\+\+\+)\n.*?^\1$|^[ \t>]*(?:[-*] |\d+\. )?(`{3,}|~{3,})[^`\n]*\n.*?^[ \t>]*\2[`~]*[ \t]*$|(`+)[^`]+\3"
    r"|<!--.*?-->|\{/\*.*?\*/\}|\{%-? *(comment|highlight|raw)\b.*?\{%-? *end\4",
    re.DOTALL | re.MULTILINE,
)
_RST_LINK = re.compile(r"(?<=\s)(?::(?:doc|ref):`[^`\n]+`|`[^`\n]+ <[^`\n]+>`__?)(?=[\s.,])")
_RST_COMMENT = re.compile(r"^ *\.\. (?!\S+::|[_\[|]).*", re.MULTILINE)
_RST_TITLE_OR_TABLE = re.compile(r"[^\n]*(?:\||\n\s*[-=~^+]{3})")


class _Place(NamedTuple):
    path: Path
    offset: int
    target: str
    syntax: str = "[x]({})"  # The link is written so, with its target in the braces.


def plant(folder: Path, count: int, seed: int, alike: bool = False) -> dict[str, str]:
    """Return each planted link with its file, by the name that is in its target.

    With `alike`, up to three quarters copy an internal link of the authors, with its last name or its fragment
    changed. A changed file is written anew, since it may be a hard link.
    """
    chance = random.Random(seed)
    files = (path for path in sorted(folder.rglob("*")) if path.suffix in _SUFFIXES)
    files = (path for path in files if _NOT_ITS_OWN.isdisjoint(path.relative_to(folder).parts))
    texts = {path: path.read_text(errors="replace") for path in files if path.is_file() and not path.is_symlink()}
    places = [place for path, text in texts.items() for place in _places(path, text)]
    internal = [place for path, text in texts.items() for place in _other_places(path, text)] if alike else []
    internal = [place for place in places + internal if alike and _twins_of(place.target, "")]
    copied = set(chance.sample(internal, min(count * 3 // 4, len(internal))))
    places = [place for place in places if place not in copied]
    chosen = sorted([*copied, *chance.sample(places, min(count - len(copied), len(places)))], reverse=True)
    planted = {}
    for number, place in enumerate(chosen):
        (path, offset, target, syntax), name = place, f"{MARK}-{number:03}"
        twins = [syntax.replace("{}", twin) for twin in _twins_of(target, name)] if place in copied else []
        link = chance.choice(twins or _dead_links(path, name, target))
        planted[name] = f"{path.relative_to(folder)} {link}"
        texts[path] = f"{texts[path][:offset]}{link} {texts[path][offset:]}"
        path.unlink()
        path.write_text(texts[path])
    return planted


def _twins_of(target: str, name: str) -> list[str]:
    """An internal link with the last name in its path replaced, and one with its fragment replaced."""
    if re.match(r"//|[a-zA-Z][\w+.-]*:|.*[{<$\\]", target):
        return []
    address, _, fragment = target.partition("#")
    path, mark, query = address.partition("?")
    other, count = re.subn(r"[\w%@ -]+(?=(?:\.\w+)?/?$)", name, path, count=1)
    return [other + mark + query] * count + [f"{address}#{name}"] * bool(fragment)


def _places(path: Path, text: str) -> Iterator[_Place]:
    """Find the links in the format's usual syntax."""
    if path.suffix == ".rst":
        for link in _RST_LINK.finditer(_RST_COMMENT.sub(lambda comment: "." * len(comment[0]), text)):
            if not _RST_TITLE_OR_TABLE.match(text, link.end()):
                target = link[0].rpartition("<")[2].strip("`>_").rpartition("`")[2]
                yield _Place(path, link.start(), target, link[0][:5] + "`{}`" if link[0][0] == ":" else "`x <{}>`__")
    elif path.suffix == ".ipynb":
        for cell in _cells_of(text):
            for link in _MARKDOWN_LINK.finditer(_prose("".join(cell["source"])) * (cell["cell_type"] == "markdown")):
                if text.count(link[0]) == 1:
                    yield _Place(path, text.index(link[0]), link[1])
    else:
        yield from (_Place(path, link.start(), link[1]) for link in _MARKDOWN_LINK.finditer(_prose(text)))


def _other_places(path: Path, text: str) -> Iterator[_Place]:
    """Find Markdown's pictures, references, tags, wikilinks and the links that a generator's own syntax makes."""
    if path.suffix in (".rst", ".ipynb"):
        return
    prose = _prose(text)
    for pattern, syntax in _OTHER_SYNTAX:
        for link in re.finditer(pattern, prose):
            yield _Place(path, link.start(), link["target"], link.expand(syntax))
    defined = {label.lower(): target for label, target in re.findall(r"(?m)^\[([^]\n]+)\]: +(\S+)$", prose)}
    for link in re.finditer(r"(?<!\S)\[([^][\n]+)\](?:\[([^][\n]*)\])?(?![:(])", prose):
        if target := defined.get((link[2] or link[1]).lower()):
            yield _Place(path, link.start(), target)


def _cells_of(text: str) -> list[Any]:
    try:
        return list(json.loads(text).get("cells", ()))
    except ValueError:  # A test's input may be damaged on purpose.
        return []


def _prose(text: str) -> str:
    return _NOT_MARKDOWN.sub(lambda code: "." * len(code[0]), text)


def _dead_links(path: Path, name: str, target: str) -> list[str]:
    if path.suffix == ".rst":
        return [f":doc:`{name}`", f":ref:`{name}`", f"`{name} <{name}.html>`__"]
    links = [f"[x]({name}{path.suffix})", f"[x]({name})", f"[x](#{name})", f"![x]({name}.png)"]
    page = target.partition("#")[0]
    if re.fullmatch(r"[\w./-]+\.mdx?", page) and (path.parent / page).is_file():
        links.append(f"[x]({page}#{name})")
    return links
