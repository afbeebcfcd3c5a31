"""The ids that headings and attribute lists give."""

import re
from collections.abc import Callable, Iterator

from antcrawl.extract.dialect import Dialect
from antcrawl.extract.html.tree import Tree

_ATTRIBUTES = re.compile(r"\{:?[ \t]*((?:[#.]|[\w-]+=)[^{}\n]{0,500})\}")
_ID = re.compile(r"""(?<!\S)(?:#|id=["']?)([^\s"']+)""")


def heading_anchors(tree: Tree, dialect: Dialect) -> Iterator[str]:
    for slug in filter(None, (dialect.slug, dialect.other_slug)):
        yield from _heading_anchors(tree, dialect, slug)


def _heading_anchors(tree: Tree, dialect: Dialect, slug: Callable[[str], str]) -> Iterator[str]:
    repeats: dict[str, int] = {}
    for heading in tree.iter_elements(("h1", "h2", "h3", "h4", "h5", "h6")):
        text = heading.text
        if not dialect.html_headings and heading.attr("md-heading") is None:
            continue  # written as HTML, which generators pass on as it is
        if dialect.heading_ids and (attributes := _ATTRIBUTES.fullmatch(text.rstrip(), max(0, text.rfind("{")))):
            text = text[: attributes.start()].rstrip()
            if own := _ID.search(attributes[1]):
                yield own[1]
                continue
        name = first = slug(text)
        while name in repeats:
            repeats[first] += 1
            name = dialect.repeat.format(first, repeats[first])
        repeats[name] = 0
        if heading.tag == "h1" and not dialect.title_ids:
            continue
        yield name
        if "\ufe0f" in name:  # the invisible half of an emoji, which links are written both with and without
            yield name.replace("\ufe0f", "")


def attribute_anchors(text: str) -> list[str]:
    return [name for attributes in _ATTRIBUTES.findall(text) for name in _ID.findall(attributes)]
