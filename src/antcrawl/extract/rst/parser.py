"""Reads reStructuredText with docutils, whose global tables of roles and directives are left as they are."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, ClassVar

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states
from docutils.statemachine import StringList

from antcrawl.extract.dialect import github_slug
from antcrawl.extract.document import Document, LinkCollector
from antcrawl.extract.extractor import Resource
from antcrawl.extract.ignore_comments import DIRECTIVE
from antcrawl.extract.resolver import Resolved
from antcrawl.extract.rst.directives import DirectiveNode, read_directive
from antcrawl.extract.rst.inline import Found, Inliner, RstText, found
from antcrawl.extract.rst.outline import Outline
from antcrawl.model.faults import LinkFault
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.links import ASSET, PAGE
from antcrawl.model.result import Reason

MAX_RST_CHARACTERS = 2_000_000  # docutils reads only some 200,000 a second

_DIRECTIVE_START = re.compile(r"(?:\.\. +)?(\S+?) ?::(?: +|$)")
_TARGET_START = re.compile(r"(?:__|\.\. +_(?:`.*?`|.*?)(?<!\\) ?:)\s+", re.DOTALL)


class _State:
    """What is changed in each of docutils' states."""

    nested_sm_cache: ClassVar[list[Any]] = []  # The cache of docutils itself holds machines with its own states.
    state_machine: Any
    inliner: Inliner
    document: Any

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.nested_sm_kwargs = self.indent_sm_kwargs = {"state_classes": _STATES, "initial_state": "Body"}

    def run_directive(self, *_: Any) -> Any:
        start = _DIRECTIVE_START.match(self.state_machine.line)
        assert start, "docutils has matched the same"
        block, _indent, offset, blank_finish = self.state_machine.get_first_known_indented(start.end(), strip_top=False)
        return [read_directive(self, self.inliner.source, start[1].lower(), block, offset)], blank_finish

    def unknown_directive(self, name: str) -> Any:
        if self.document.settings.reads_any_directive:
            return self.run_directive()
        return states.Body.unknown_directive(self, name)  # type: ignore[arg-type, no-untyped-call]

    def add_target(self, name: str, uri: str, target: nodes.target, line: int) -> None:
        states.Body.add_target(self, name, uri, target, line)  # type: ignore[arg-type]
        if uri and (start := _TARGET_START.match(target.rawsource)):
            position = self.inliner.source.find(target.rawsource, line)(start.end())
            target += found("a", target["refuri"], target.rawsource[start.end() :].strip(), position, name or "")


_STATES = [type(state.__name__, (_State, state), {}) for state in states.state_classes]


@lru_cache(maxsize=2048)
def parse_rst(text: str, reads_any_directive: bool = False) -> Outline:
    """Parse a file, or raise `FetchError`. `reads_any_directive` is for Sphinx, whose directives docutils lacks."""
    if len(text) > MAX_RST_CHARACTERS:
        raise FetchError(Reason.TOO_LARGE, f"its links were not read: it has over {MAX_RST_CHARACTERS:,} characters")
    source = RstText(text)
    document = utils.new_document("", _settings(reads_any_directive))
    try:
        machine = states.RSTStateMachine(_STATES, "Body")
        machine.run(StringList(source.lines, ""), document, inliner=Inliner(source))
        return _outline_of(document)
    except RecursionError:
        raise FetchError(Reason.TOO_LARGE, "its links were not read: it is nested too deeply") from None


@cache
def _settings(reads_any_directive: bool) -> Any:
    settings = frontend.get_default_settings(Parser)  # This reads no docutils.conf.
    settings.report_level = settings.halt_level = 5
    settings.warning_stream = False
    settings.reads_any_directive = reads_any_directive
    return settings


def _unused_targets(document: nodes.document) -> Iterator[Found]:
    """The targets that no visitor sees. A file without text has none, since other files include it for them."""
    if document.next_node(nodes.paragraph) is None:
        return
    is_used = False  # an empty target stands for the one after it
    for target in document.findall(nodes.target):
        is_used |= "anonymous" in target or any(
            name in document.refnames for name in target["names"] + target["dupnames"]
        )
        if "refuri" in target or "refname" in target:
            yield from () if is_used else target.findall(Found)
            is_used = False


def _outline_of(document: nodes.document) -> Outline:
    outline = Outline(names=set(document.nameids))
    ignored: set[nodes.Node] = set(_unused_targets(document))
    within_range = whole_file = False
    for node in document.findall(nodes.Element):
        outline.anchors += node["ids"]
        if isinstance(node, Found):
            if not (within_range or node in ignored):
                (outline.named_links if node.is_name else outline.links).append(node.link)
        elif isinstance(node, nodes.title):
            outline.titles.append(node.astext())
        elif isinstance(node, nodes.comment) and (comment := DIRECTIVE.match(node.astext())):
            whole_file |= comment[1] == "file"
            if comment[1]:
                within_range = comment[1] == "start"
            elif (block := node.next_node(descend=False, ascend=True)) is not None:
                ignored.update(block.findall(Found))
        elif isinstance(node, DirectiveNode | nodes.target) and "refuri" not in node:
            outline.labels.update(node["names"], node["dupnames"])
            if isinstance(node, DirectiveNode):
                outline.directives.append(node.directive)
                outline.terms += node.get("terms", ())
    if whole_file:
        outline.links, outline.named_links = [], []
    return outline


def extract_rst(resource: Resource) -> Document:
    """Read a file's links and anchors as GitHub shows it. Sphinx's roles are for `sources/generators/`."""
    outline = parse_rst(resource.text(), resource.site is not None)
    links, resolver = LinkCollector(), resource.resolver()
    for link in outline.links:
        if not link.needs_sphinx:
            kind = PAGE if link.markup == "a" else ASSET
            links.add(resolver, link.raw, kind, link.position, link.markup, link.text, kind == PAGE, link.target)
    anchors = list(outline.anchors)
    if resource.site is None:  # Under Sphinx, a name may be defined outside the file.
        for link in outline.undefined_names():
            undefined = Resolved(f"[{link.target}]", LinkFault.UNDEFINED_REFERENCE)
            links.add(undefined, link.raw, PAGE, link.position, "a", link.text)
        anchors += map(github_slug, outline.titles)
        anchors += ["readme"] * resource.url.rpartition("/")[2].lower().startswith("readme.")
        anchors += [f"user-content-{name}" for name in anchors]
    return Document(links, anchors)
