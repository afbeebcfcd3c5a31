"""A page's outline: the tags that the audit reads, its main heading and its own text. The scanner gives the same.

The main heading is the first `h1` that holds text, a picture or a label.
A page's own text is that of its `<main>`, or else of its body, without navigation, asides and footers.
"""

from typing import TYPE_CHECKING

import msgspec

from antcrawl.extract.document import Position
from antcrawl.extract.html.attributes import Attributes

if TYPE_CHECKING:
    from turbohtml import Document as Tree
    from turbohtml import Element

MEDIA_TAGS = frozenset({"iframe", "video", "audio", "source", "embed", "object"})
OUTLINE_TAGS = frozenset({"html", "title", "meta", "link", "script", "img", "area", "input"}) | MEDIA_TAGS
MUTED_TAGS = frozenset({"nav", "aside", "footer", "noscript", "select", "svg"})
MUTED_ROLES = frozenset({"navigation", "complementary", "contentinfo"})
# A word ends where one of these begins or ends.
SEPARATING_TAGS = frozenset(
    """address article aside blockquote br button caption center dd details dialog dir div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr li listing main menu nav ol p pre search section summary table
    tbody td tfoot th thead tr ul xmp""".split()  # noqa: SIM905
)
_PICTURE_TAGS = frozenset({"img", "svg", "math", "canvas"}) | MEDIA_TAGS
_RAW_TEXT_TAGS = frozenset({"iframe", "noembed", "noframes", "script", "style", "textarea", "title", "xmp"})
_VOID_TAGS = frozenset(
    "area base basefont bgsound br col embed hr img input keygen link meta param source track wbr".split()  # noqa: SIM905
)
_MUTED, _HIDDEN, _IN_HEAD, _IN_MAIN, _IN_H1, _FOREIGN = (1 << bit for bit in range(6))


class OutlineTag(msgspec.Struct, gc=False):
    name: str
    attr: Attributes
    position: Position
    text: str  # of a script
    is_in_head: bool
    is_hidden: bool  # An element round it hides it from screen readers.


class Outline(msgspec.Struct, gc=False):
    """Both texts are UTF-8, with one space between words."""

    tags: list[OutlineTag]
    ids: list[tuple[str, Position]]  # This may be empty if no two are equal.
    h1: bytes | None
    text: bytes
    spaces: int  # in `text`


def outline_of(tree: "Tree") -> Outline:
    walk = _Walk()
    walk.read(tree)
    text = _spaced(walk.body if walk.main is None else walk.main)
    return Outline(walk.tags, walk.ids, _spaced(walk.h1) if walk.has_h1 else None, text, text.count(b" "))


def stands_for_text(tag: str, attr: Attributes) -> bool:
    """Whether an element gives a heading content without text: a picture, a label, or a component that draws itself."""
    labels = (attr(name) or "" for name in ("aria-label", "aria-labelledby", "title"))
    return tag in _PICTURE_TAGS or "-" in tag or any(map(str.strip, labels))


class _Walk:
    def __init__(self) -> None:
        self.tags: list[OutlineTag] = []
        self.ids: list[tuple[str, Position]] = []
        self.body: list[str] = []
        self.main: list[str] | None = None
        self.h1: list[str] = []
        self.has_h1 = False

    def read(self, tree: "Tree") -> None:
        from turbohtml import CData, Element, Text

        waiting: list[tuple[object, int]] = [(tree.root, 0)]  # There is no recursion, since pages nest without limit.
        while waiting:
            node, state = waiting.pop()
            if isinstance(node, Element):
                tag = node.tag
                if name := node.attr("id"):
                    self.ids.append((name, node.position))
                if not state & _FOREIGN:
                    if tag in SEPARATING_TAGS:
                        self._add(" ", state)
                        waiting.append((" ", state))
                    state = self._enter(node, tag, state)
                    if state & _IN_H1 and not self.has_h1:
                        self.has_h1 = stands_for_text(tag, node.attr)
                    if tag in _RAW_TEXT_TAGS:
                        continue
                waiting += [(child, state) for child in reversed([*node.children])]
            elif isinstance(node, str):
                self._add(node, state)
            elif isinstance(node, Text | CData):
                self._add(node.data, state)

    def _add(self, text: str, state: int) -> None:
        if state & _IN_H1 and not state & _FOREIGN:
            self.h1.append(text)
            self.has_h1 = self.has_h1 or bool(_spaced([text]))
        if not state & _MUTED:
            (self.main if state & _IN_MAIN and self.main is not None else self.body).append(text)

    def _enter(self, element: "Element", tag: str, state: int) -> int:
        """Note an element, and return the state of what it holds."""
        attr = element.attr
        if tag in OUTLINE_TAGS:
            text = element.text if tag == "script" else ""
            self.tags.append(
                OutlineTag(tag, attr, element.position, text, bool(state & _IN_HEAD), bool(state & _HIDDEN))
            )
        if tag in ("html", "head", "body") or tag in _RAW_TEXT_TAGS:
            return state | _IN_HEAD if tag == "head" else state
        role = attr("role")
        if tag in MUTED_TAGS or role in MUTED_ROLES:
            state |= _MUTED
        if tag == "noscript" or attr("hidden") is not None or attr("aria-hidden") == "true":
            state |= _HIDDEN
        if state & _IN_HEAD or tag in _VOID_TAGS:
            return state
        if tag in ("svg", "math"):
            return state | _FOREIGN
        if self.main is None and not state & _MUTED and (tag == "main" or role == "main"):
            self.main, state = [], state | _IN_MAIN
        if not self.has_h1 and (tag == "h1" or (role == "heading" and attr("aria-level") == "1")):
            state |= _IN_H1
        return state


def _spaced(pieces: list[str]) -> bytes:
    return b" ".join("".join(pieces).replace("\xa0", " ").encode(errors="replace").split())
