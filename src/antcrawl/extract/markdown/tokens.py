"""Markdown as tokens whose links know their offset in their block."""

from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from antcrawl.extract.dialect import Dialect
from antcrawl.extract.markdown import blocks, spans

_Rule = Callable[[StateInline, bool], bool]


class _Parser(MarkdownIt):
    """Leaves URLs as written: the resolver reads them as a browser does."""

    def normalizeLink(self, url: str) -> str:
        return url.replace("\\", "%5C")

    def validateLink(self, url: str) -> bool:
        return True


def tokenize(text: str, dialect: Dialect) -> list[Token]:
    return _parser(dialect).parse(text)


@cache
def _parser(dialect: Dialect) -> MarkdownIt:
    parser = _Parser("commonmark", {"inline_definitions": True, "store_labels": True, "maxNesting": 100})
    parser.enable(["table", "strikethrough"])
    for name in ("link", "image", "autolink", "html_inline"):
        parser.inline.ruler.at(name, _noting_offset(getattr(rules_inline, name)))
    blocks.footnotes(parser)
    if dialect.bare_urls:
        spans.bare_urls(parser)
    if dialect.math:
        blocks.formula_blocks(parser)
        spans.formulas(parser)
    if not dialect.outside_references:
        spans.undefined_references(parser)
    if not dialect.indented_code:
        parser.disable("code")
    for plugin in dialect.plugins:
        plugin(parser)
    return parser


def _noting_offset(rule: _Rule) -> _Rule:
    def noted(state: StateInline, silent: bool) -> bool:
        offset, count = state.pos, len(state.tokens)
        if not rule(state, silent):
            return False
        if first := next((token for token in state.tokens[count:] if token.type != "text"), None):
            first.meta["offset"] = offset
        return True

    return noted
