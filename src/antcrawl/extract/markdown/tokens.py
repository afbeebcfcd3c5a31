"""Markdown as tokens whose links know their offset in their block."""

import re
from collections.abc import Callable
from functools import cache

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from antcrawl.extract.dialect import Dialect

_Rule = Callable[[StateInline, bool], bool]

_SCHEME_BEFORE = re.compile(r"(?<![A-Za-z0-9])https?$", re.IGNORECASE)
_WWW = re.compile(r"(?<![^\s*_~(])www\.[\w-]+\.", re.IGNORECASE)
_BARE_URL = re.compile(r"(?:https?://|www\.)[\w\[][^\s<]*", re.IGNORECASE)
_TRAILING_ENTITY = re.compile(r"&\w{1,32};$")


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
    if dialect.bare_urls:
        parser.inline.ruler.at("text", _text_up_to_www)
        parser.inline.ruler.after("text", "bare_url", _bare_url)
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


def _text_up_to_www(state: StateInline, silent: bool) -> bool:
    start, held = state.pos, len(state.pending)
    if not rules_inline.text(state, silent):
        return False
    if not silent and state.linkLevel <= 0 and (www := _WWW.search(state.src, start, state.pos)):
        state.pos, state.pending = www.start(), state.pending[: held + www.start() - start]
    return state.pos > start


def _bare_url(state: StateInline, silent: bool) -> bool:
    """Link a bare URL. The text rule stops at each colon, so `https` is already in `state.pending`."""
    if silent or state.linkLevel > 0:
        return False
    scheme = _SCHEME_BEFORE.search(state.pending[-6:]) if state.src.startswith("://", state.pos) else None
    start = state.pos - (len(scheme[0]) if scheme else 0)
    if not (scheme or _WWW.match(state.src, start)) or not (match := _BARE_URL.match(state.src, start, state.posMax)):
        return False
    url = _without_closing_punctuation(match[0][:4000])
    if scheme:
        state.pending = state.pending[: -len(scheme[0])]
    link = state.push("link_open", "a", 1)
    link.attrs, link.meta = {"href": url if scheme else f"http://{url}"}, {"offset": start}
    state.push("text", "", 0).content = url
    state.push("link_close", "a", -1)
    state.pos = max(state.pos + 1, start + len(url))
    return True


def _without_closing_punctuation(url: str) -> str:
    while True:
        if url[-1] == ";" and (entity := _TRAILING_ENTITY.search(url)):
            url = url[: entity.start()]
        elif url[-1] in "?!.,:;*_~'\"" or any(url[-1] == b and url.count(b) > url.count(a) for a, b in ("()", "[]")):
            url = url[:-1]
        else:
            return url
