"""Plants dead links in a copy of a repository, each beside a link that its authors wrote.

Places are found with patterns of its own, so that links which antcrawl overlooks are among them.
"""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MARK = "planted-dead"

_MARKDOWN_LINK = re.compile(r"(?<![\w\]!\\\[])\[[^\[\]\n]+\]\(([^()\s]+)\)")
_NOT_MARKDOWN = re.compile(
    r"\A(---|\+\+\+)\n.*?^\1$|^[ \t>]*(?:[-*] |\d+\. )?(`{3,}|~{3,})[^`\n]*\n.*?^[ \t>]*\2[`~]*[ \t]*$|(`+)[^`]+\3"
    r"|<!--.*?-->|\{/\*.*?\*/\}|\{%-? *(comment|highlight|raw)\b.*?\{%-? *end\4",
    re.DOTALL | re.MULTILINE,
)
_RST_LINK = re.compile(r"(?<=\s)(?::(?:doc|ref):`[^`\n]+`|`[^`\n]+ <[^`\n]+>`__?)(?=[\s.,])")
_RST_COMMENT = re.compile(r"^ *\.\. (?!\S+::|[_\[|]).*", re.MULTILINE)
_RST_TITLE_OR_TABLE = re.compile(r"[^\n]*(?:\||\n\s*[-=~^+]{3})")


def plant(folder: Path, count: int, seed: int, alike: bool = False) -> dict[str, str]:
    """Return each planted link with its file, by the name that is in its target.

    With `alike`, half of those beside an internal link have its form. A changed file is written anew, since it may be
    a hard link.
    """
    chance = random.Random(seed)
    files = (path for path in sorted(folder.rglob("*")) if path.suffix in (".md", ".mdx", ".rst", ".ipynb"))
    files = (path for path in files if "node_modules" not in path.parts)  # not the repository's own
    texts = {path: path.read_text(errors="replace") for path in files if path.is_file() and not path.is_symlink()}
    places = [(path, *place) for path, text in texts.items() for place in _places(path, text)]
    chosen = sorted(chance.sample(places, min(count, len(places))), reverse=True)
    planted = {}
    for number, (path, offset, target) in enumerate(chosen):
        link = chance.choice(_dead_links(path, name := f"{MARK}-{number:03}", target))
        if alike and (twin := _twin_of(target, name)) and chance.random() < 0.5:
            link = f"[x]({twin})"
        planted[name] = f"{path.relative_to(folder)} {link}"
        texts[path] = f"{texts[path][:offset]}{link} {texts[path][offset:]}"
        path.unlink()
        path.write_text(texts[path])
    return planted


def _twin_of(target: str, name: str) -> str | None:
    """The link with its fragment replaced, or else the last name in its path."""
    if re.match(r"//|[a-zA-Z][\w+.-]*:|.*[{<$]", target):
        return None
    if "#" in target:
        return f"{target.partition('#')[0]}#{name}"
    twin = re.sub(r"[\w-]+(?=(?:\.\w+)?/?$)", name, target, count=1)
    return twin if twin != target else None


def _places(path: Path, text: str) -> Iterator[tuple[int, str]]:
    """The offset and target of each link."""
    if path.suffix == ".rst":
        links = _RST_LINK.finditer(_RST_COMMENT.sub(lambda comment: "." * len(comment[0]), text))
        yield from ((link.start(), "") for link in links if not _RST_TITLE_OR_TABLE.match(text, link.end()))
    elif path.suffix == ".ipynb":
        for cell in _cells_of(text):
            for link in _MARKDOWN_LINK.finditer(_prose("".join(cell["source"])) * (cell["cell_type"] == "markdown")):
                if text.count(link[0]) == 1:
                    yield text.index(link[0]), link[1]
    else:
        yield from ((link.start(), link[1]) for link in _MARKDOWN_LINK.finditer(_prose(text)))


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
