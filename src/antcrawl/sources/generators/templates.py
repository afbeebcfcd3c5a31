"""What Hugo and Jekyll share: pages whose text holds template tags, and layouts that are HTML with such tags."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, tzinfo
from zoneinfo import ZoneInfo

from antcrawl.extract.dialect import blank
from antcrawl.extract.fences import outside_code
from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.sources.generators.site import Site

_TAG = re.compile(r"\{\{.{0,500}?\}\}|\{%.{0,500}?%\}")
_ID = re.compile(rf"""id=(?<=\sid=)(["'])((?:{_TAG.pattern}|[^"'{{\n]){{1,200}}+)\1""")
_TAGGED_HEADING = re.compile(r"\n#{1,6} +(?=[^\n{]*+\{)(.*)")
_OPEN_LINK = re.compile(rf"""(?:\]\(<?|\]:\s*<?|\b(?:href|src)=["']|https?://)(?:{_TAG.pattern}|[^\s{{()"'<])*+$""")
_DEFINITION = re.compile(r"(\n {0,3}):(?= +\S)")
_LITERAL_ID = re.compile(r"""\sid=["']([^"'\s]+)""")
_TIME = re.compile(r"\d[Tt ]+(\d\d?):(\d\d)(?::(\d\d))?[.\d]* *(Z|UTC|[+-]\d\d(?::?\d\d)?)?")
_BUILD_SCRIPTS = ("netlify.toml", "vercel.json", "package.json", "Makefile", "build.sh", ".gitlab-ci.yml")
_PASSED_ID = re.compile(r"""\s(?:id=\{(?:props\.)?id\}|:id="(?:props\.)?id")""")
_SETS_ID = re.compile(
    r"(?<![\w.:-])id\s+=\s|\.map\(|v-for|\b(?:const|let) [{[][^=]{0,200}\bid\b[^=]{0,200}=\s*+(?!props)"
)
_COMPUTED_ID = re.compile(r"\s(?:id=\{|:id=|v-html)|dangerouslySetInnerHTML|location\.hash|\.mdx?[\"']")


def is_in_link(text: str, offset: int) -> bool:
    """Is this offset within the address of a Markdown or HTML link?"""
    start = max(0, offset - 300)
    if (line := text.rfind("\n", start, offset)) >= 0 and "]:" not in text[start:line]:
        start = line  # Only a definition's address may be on the next line.
    return bool(_OPEN_LINK.search(text, start, offset))


def hide_tag(tag: re.Match[str]) -> str:
    """Blank a tag, unless it is part of a link. Dots keep the text after it from being indented as code."""
    if is_in_link(tag.string, tag.start()):
        return tag[0]
    ends_line = not tag.string[tag.end() : tag.end() + 80].partition("\n")[0].strip()
    return blank(tag[0]) if ends_line else re.sub(r"[^\n]", ".", tag[0])


def definitions_as_lists(text: str) -> str:
    """A definition's paragraphs are indented as a list item's are."""
    return _DEFINITION.sub(r"\1-", "\n" + text)[1:] if "\n: " in text or " : " in text or text[:1] == ":" else text


def template_ids(text: str, is_layout: bool = False) -> Iterator[Anchor]:
    """The ids in a template, as patterns where they are computed. A layout's may not stand for every name."""
    for _, name in _ID.findall(text):
        pattern = _TAG.sub("*", name)
        if pattern.strip("*") or not is_layout:
            yield name if pattern == name else AnchorPattern(pattern)


def computed_headings(text: str) -> Iterator[AnchorPattern]:
    """Patterns for the ids of Markdown headings that hold a tag, outside code."""
    if not _TAGGED_HEADING.search("\n" + text):
        return
    for heading in _TAGGED_HEADING.findall("\n" + outside_code(text)):
        if _TAG.search(heading):
            yield AnchorPattern(
                "*" + "*".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+", _TAG.sub(" ", heading).lower())) + "*"
            )


def date_of(value: object) -> date | None:
    """A date in front matter or at the start of a file's name."""
    if isinstance(value, date):
        return value
    try:
        year, month, day = map(int, re.findall(r"\d+", str(value))[:3])
        return datetime(year, month, day)
    except (ValueError, OverflowError):
        return None


def moment_of(value: object, zone: tzinfo) -> datetime | None:
    """A date with its time of day. `zone` counts unless it names its own."""
    if not (day := date_of(value)):
        return None
    found = _TIME.search(str(value))
    time = f"{found[1]:0>2}:{found[2]}:{found[3] or '00'}{(found[4] or '').replace('UTC', 'Z')}" if found else "00:00"
    try:
        moment = datetime.fromisoformat(f"{day.isoformat()[:10]}T{time}")
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def zone_named(name: object) -> tzinfo:
    """A config's time zone. Without one, the build's is taken to be UTC, as on the hosts' machines."""
    try:
        return ZoneInfo(name) if isinstance(name, str) else UTC
    except (KeyError, ValueError, OSError):
        return UTC


def is_built_with(site: Site, flag: str) -> bool:
    """Tell whether a script or a workflow has a command, other than a preview's, that matches this pattern."""
    workflows = os.path.join(site.repository, ".github", "workflows")
    paths = [os.path.join(folder, name) for folder in {site.folder, site.repository} for name in _BUILD_SCRIPTS]
    texts = (site.read(path).replace("\\\n", " ") for path in (*paths, *site.walk(workflows)))
    lines = (line for text in texts for line in text.split("\n"))
    return any(re.search(flag, line) and not re.search("serve|DEPLOY_PRIME_URL|DEPLOY_URL", line) for line in lines)


def component_anchors(source: str) -> Iterator[Anchor]:
    """The anchors that a React or Vue component may add. `source` is empty if it was not found."""
    yield from _LITERAL_ID.findall(source)
    # An `id` that is only passed on is the one that the page gives.
    if not source or _COMPUTED_ID.search(source if _SETS_ID.search(source) else _PASSED_ID.sub("", source)):
        yield AnchorPattern()


def any_slug(heading: str) -> AnchorPattern:
    """A pattern for the heading's words, in either letter case and with anything between them."""
    words = re.findall(r"[^\W_]+", _TAG.sub(" ", re.sub(r"\]\([^()]*\)|<[^<>]*>", "", heading)))
    either_case = (
        "".join(f"[{char.lower()}{char.upper()}]" if char.isascii() else "*" for char in word) for word in words
    )
    return AnchorPattern("*".join(either_case) + "*" * (not heading[-1].isalnum() and bool(words)))
