"""Works out a page's `PageFacts` from its outline."""

import json
import re

import xxhash
from msgspec.structs import replace

from antcrawl.extract.document import Position
from antcrawl.extract.html.attributes import Attributes
from antcrawl.extract.html.facts import SEARCH_NAMES, says_noindex
from antcrawl.extract.html.outline import MEDIA_TAGS, Outline, OutlineTag
from antcrawl.extract.resolver import Resolver
from antcrawl.model.page_facts import Declared, Mark, PageFacts, Summary
from antcrawl.support.patterns import lazy_pattern

MAX_MARKS = 500  # of one kind on a page
_MAX_TEXT = 1_000  # characters
_NOT_SHOWN = lazy_pattern(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
# Chinese and Japanese put no spaces between words, so each character counts as one.
_UNSPACED = lazy_pattern("[\u3040-\u30ff\u3400-\u9fff]")
_UNSPACED_FIRST_BYTES = range(0xE3, 0xEA)


def summary_of(h1: bytes | None, text: bytes, spaces: int) -> Summary:
    return Summary(None if h1 is None else h1.decode()[:_MAX_TEXT], _count_words(text, spaces))


def page_facts(outline: Outline, resolver: Resolver) -> PageFacts:
    h1, word_count = summary_of(outline.h1, outline.text, outline.spaces)
    facts, pictures = PageFacts(h1=h1, word_count=word_count), set[str]()
    for tag in outline.tags:
        name, attr = tag.name, tag.attr
        if name == "html":
            facts.root = facts.root or (_mark(tag, attr("lang") or attr("xml:lang")) if tag.position else None)
        elif name == "title":
            facts.title = facts.title or _mark(tag, "")
        elif name == "meta":
            _read_meta(facts, tag)
        elif name == "link":
            _read_link(facts, tag, resolver)
        elif name == "script":
            is_json_ld = (attr("type") or "").partition(";")[0].strip().lower() == "application/ld+json"
            if is_json_ld and (fault := _json_ld_fault(tag)):
                facts.json_ld_faults.append(fault)
        elif name in MEDIA_TAGS:  # A player's file name is the same for all that it plays.
            pictures.update(filter(None, [attr("data-src") or attr("src") or attr("data") or attr("srcdoc")]))
        elif source := _source_of(name, attr):
            pictures.add(source.rpartition("/")[2])
            if not (tag.is_hidden or _is_named_or_decorative(name, attr)):
                facts.unnamed_images.append(_mark(tag, source[:40] if source.startswith("data:") else source))
    seen: dict[str, Position] = {}
    for name, position in outline.ids:
        if name in seen and position not in (None, seen[name]):  # The parser's own copies of an element do not count.
            facts.repeated_ids.append(_mark_at("id", name, position))
        seen[name] = position or seen.get(name)
    digest = xxhash.xxh3_64(outline.text.replace(outline.h1, b"", 1) if outline.h1 else outline.text)
    digest.update("\n".join(sorted(pictures)).encode(errors="replace"))
    facts.text_digest = digest.intdigest() >> 1
    for marks in (facts.canonicals, facts.translations, facts.unnamed_images, facts.repeated_ids, facts.json_ld_faults):
        del marks[MAX_MARKS:]
    return facts


def _mark(tag: OutlineTag, value: str | None) -> Mark:
    return _mark_at(tag.name, " ".join(value[:_MAX_TEXT].split()) if value else "", tag.position)


def _mark_at(element: str, value: str, position: Position) -> Mark:
    line, column = (position[0], position[1] + 1) if position else (None, None)
    return Mark(element, value[:_MAX_TEXT], line, column)


def _count_words(text: bytes, spaces: int) -> int:
    if text.isascii() or not any(map(text.__contains__, _UNSPACED_FIRST_BYTES)):
        return spaces + bool(text)
    return len(_UNSPACED.sub(" x ", text.decode()).split())


def _read_meta(facts: PageFacts, tag: OutlineTag) -> None:
    name, content = (tag.attr("name") or "").lower(), tag.attr("content") or ""
    if name == "description" and not (facts.description and facts.description.value):
        facts.description = _mark(tag, content)
    elif name in SEARCH_NAMES and facts.noindex is None and says_noindex(content):
        facts.noindex = _mark(tag, content)


def _read_link(facts: PageFacts, tag: OutlineTag, resolver: Resolver) -> None:
    relations, href, hreflang = (tag.attr("rel") or "").lower().split(), tag.attr("href"), tag.attr("hreflang")
    if href is None:
        return
    if "canonical" in relations:
        facts.canonicals.append(Declared(_mark(tag, href), resolver.resolve(href)[0] or "", tag.is_in_head))
    # A feed or a PDF may state its language too, and is no translation of the page.
    elif "alternate" in relations and hreflang is not None and "html" in (tag.attr("type") or "html").lower():
        url = resolver.resolve(href)[0] or ""
        facts.translations.append(Declared(_mark(tag, href), url, tag.is_in_head, hreflang.strip()[:100]))


def _source_of(name: str, attr: Attributes) -> str | None:
    """What tells this picture from others, or None if the element shows none."""
    if name == "area":
        return attr("href")
    if name == "input" and (attr("type") or "").lower() != "image":
        return None
    return attr("data-src") or attr("src") or attr("srcset")


def _is_named_or_decorative(name: str, attr: Attributes) -> bool:
    """This follows the W3C's ACT rules 23a2a8 and 59796f. A button or a map's area is never a decoration."""
    if any((attr(one) or "").strip() for one in ("alt", "aria-label", "aria-labelledby", "title")):
        return True
    if attr("hidden") is not None or attr("aria-hidden") == "true" or _NOT_SHOWN.search(attr("style") or ""):
        return True
    is_counter = attr("width") in ("0", "1") and attr("height") in ("0", "1")
    return name == "img" and (attr("alt") is not None or attr("role") in ("none", "presentation") or is_counter)


def _json_ld_fault(tag: OutlineTag) -> Mark | None:
    if not tag.text.strip():  # A script may fill it in later.
        return None
    try:
        block = json.loads(tag.text, parse_constant=_refuse_constant, parse_int=float)
    except json.JSONDecodeError as error:
        mark = _mark(tag, f"is not valid JSON ({error.msg.removesuffix(' at').removesuffix(' starting')})")
        is_further_down = mark.line and error.lineno > 1
        return replace(mark, line=(mark.line or 0) + error.lineno - 1, column=error.colno) if is_further_down else mark
    except ValueError as error:
        return _mark(tag, f"is not valid JSON ({error})")
    except RecursionError:
        return None
    for thing in block if isinstance(block, list) else [block]:
        if not isinstance(thing, dict):
            return _mark(tag, "is not an object or a list of objects")
        if "@context" not in thing and isinstance(kind := thing.get("@type"), str) and ":" not in kind:
            return _mark(tag, "has a @type but no @context")
    return None


def _refuse_constant(name: str) -> None:
    raise ValueError(f"JSON has no {name}")
