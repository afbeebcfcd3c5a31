"""What a page's `<meta>`, `<link>`, `<script>` and `<input>` elements say about it."""

import re
from collections.abc import Iterator

from antcrawl.extract.document import Document
from antcrawl.extract.html.attributes import Attributes, refresh_target
from antcrawl.extract.resolver import Resolver
from antcrawl.model.page_facts import Declared, Mark
from antcrawl.model.referrers import hides_referrer
from antcrawl.support.patterns import lazy_pattern

FACT_TAGS = frozenset({"script", "meta", "link", "input"})
MAY_STATE_A_FACT = lazy_pattern(rb"(?is)<(?:base|script|meta|link|input.*(?:password|&))")  # It matches start tags.
_ROBOT_NAMES = frozenset({"robots", "antcrawl"})
SEARCH_NAMES = frozenset({"robots", "googlebot"})
_RULES_WITH_VALUES = frozenset({"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"})
FACT_META_NAMES = _ROBOT_NAMES | SEARCH_NAMES | {"referrer"}
_MAX_AGENT_LENGTH = 100  # no robot has a longer name, and matching one takes quadratic time
_HEADER_LINK = lazy_pattern(r'<([^<>]*+)>((?:[^,"<]++|"[^"]*+")*+)')
_LINK_PARAMETER = lazy_pattern(r';\s*+([\w*-]++)\s*+=\s*+("[^"]*+"|[^\s;]*+)')

# A fact is its name and, for those that name a page, the URL as written. A rule for robots may have "nofollow".
Fact = tuple[str, str]


def fact_in(tag: str, attr: Attributes) -> Fact | None:
    if tag == "script" and "json" not in (attr("type") or ""):
        return "script", ""
    if tag == "link" and "canonical" in (attr("rel") or "").lower().split():
        return "canonical", attr("href") or ""
    if tag == "input" and (attr("type") or "").lower() == "password":
        return "password", ""
    if tag == "meta":
        name, content = (attr("name") or "").lower(), attr("content") or ""
        if name == "referrer" and hides_referrer(content):
            return "no-referrer", ""
        if name in _ROBOT_NAMES or name in SEARCH_NAMES:
            nofollow = "nofollow" if name in _ROBOT_NAMES and says_nofollow(content) else ""
            return ("noindex", nofollow) if name in SEARCH_NAMES and says_noindex(content) else ("robots", nofollow)
        is_refresh = (attr("http-equiv") or "").lower() == "refresh"
        if is_refresh and (target := forward_target(content)):
            return "forward", target
    return None


def note_facts(document: Document, facts: list[Fact], title: str | None, resolver: Resolver) -> bool:
    """Put them in the document, and return True if they ask robots not to follow the page's links."""
    document.title = title and " ".join(title[:1000].split())
    for name, raw in facts:
        if name == "script":
            document.has_scripts = True
        elif name == "password":
            document.asks_password = True
        elif name == "no-referrer":
            document.hides_referrer = True
        elif name in ("robots", "noindex"):
            document.noindex |= name == "noindex"
            document.nofollow |= bool(raw)
        elif name == "forward":
            document.forwards_to = resolver.resolve(raw)[0]
        elif document.canonical is None:
            document.canonical = resolver.resolve(raw)[0]
    return document.nofollow


def forward_target(refresh: str) -> str | None:
    """Where a meta refresh or a Refresh header leads at once."""
    return refresh_target(refresh) if refresh.lstrip()[:1] == "0" else None


def canonical_in(header: str, url: str) -> str | None:
    """The canonical URL that a Link header names for the resource at `url`."""
    return next((Resolver(url).resolve(target)[0] for target, _ in _header_links(header, "canonical")), None)


def translations_in(header: str, url: str) -> list[Declared]:
    """The translations that a Link header names for the page at `url`."""
    return [
        Declared(Mark("header", target, None, None), Resolver(url).resolve(target)[0] or "", True, named["hreflang"])
        for target, named in _header_links(header, "alternate")
        if "hreflang" in named and "html" in named.get("type", "html").lower()
    ]


def _header_links(header: str, relation: str) -> Iterator[tuple[str, dict[str, str]]]:
    """The target and the parameters of each link that has this relation to the resource itself."""
    for target, parameters in _HEADER_LINK.findall(header) if relation in header.lower() else ():
        named = {name.lower(): value.strip('"') for name, value in reversed(_LINK_PARAMETER.findall(parameters))}
        if relation in named.get("rel", "").lower().split() and "anchor" not in named:
            yield target, named


def says_noindex(directives: str) -> bool:
    """Whether a robots meta element or an X-Robots-Tag header says noindex to all search engines, or to Google's."""
    applies = True
    for rule in directives.lower().split(","):
        agent, colon, rest = (part.strip() for part in rule.partition(":"))
        if colon and agent.replace("-", "").replace("_", "").isalpha() and agent not in _RULES_WITH_VALUES:
            applies, rule = agent in SEARCH_NAMES, rest
        if applies and (rule.strip() == "none" or "noindex" in rule.replace(";", " ").split()):
            return True
    return False


def says_nofollow(directives: str) -> bool:
    """Whether a robots meta element or an X-Robots-Tag header says nofollow to antcrawl."""
    agent, colon, _ = directives.lower().partition(":")
    if colon and len(agent) <= _MAX_AGENT_LENGTH and re.fullmatch(r"\s*\w*(bot|spider|slurp)[\w-]*\s*", agent):
        return False
    return bool(re.search(r"(?:^|,|\s|antcrawl:)(?<!: )none\b|\bnofollow\b", directives, re.IGNORECASE))
