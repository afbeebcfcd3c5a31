"""Plants dead links in a copy of a repository, each beside a link that its authors wrote.

Places are found with patterns of its own, so that links which antcrawl overlooks are among them.
"""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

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


def plant(folder: Path, count: int, seed: int) -> list[str]:
    """Return the name that is in each planted link's target. A changed file is written anew: it may be a hard link."""
    chance = random.Random(seed)
    files = (path for path in sorted(folder.rglob("*")) if path.suffix in (".md", ".mdx", ".rst", ".ipynb"))
    files = (path for path in files if "node_modules" not in path.parts)  # not the repository's own
    texts = {path: path.read_text(errors="replace") for path in files if path.is_file() and not path.is_symlink()}
    places = [(path, *place) for path, text in texts.items() for place in _places(path, text)]
    chosen = sorted(chance.sample(places, min(count, len(places))), reverse=True)
    names = [f"{MARK}-{number:03}" for number in range(len(chosen))]
    for name, (path, offset, target) in zip(names, chosen, strict=True):
        link = chance.choice(_dead_links(path, name, target))
        texts[path] = f"{texts[path][:offset]}{link} {texts[path][offset:]}"
        path.unlink()
        path.write_text(texts[path])
    return names


def _places(path: Path, text: str) -> Iterator[tuple[int, str]]:
    """The offset and target of each link."""
    if path.suffix == ".rst":
        links = _RST_LINK.finditer(_RST_COMMENT.sub(lambda comment: "." * len(comment[0]), text))
        yield from ((link.start(), "") for link in links if not _RST_TITLE_OR_TABLE.match(text, link.end()))
    elif path.suffix == ".ipynb":
        for cell in json.loads(text).get("cells", ()):
            for link in _MARKDOWN_LINK.finditer(_prose("".join(cell["source"])) * (cell["cell_type"] == "markdown")):
                if text.count(link[0]) == 1:
                    yield text.index(link[0]), link[1]
    else:
        yield from ((link.start(), link[1]) for link in _MARKDOWN_LINK.finditer(_prose(text)))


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
