"""Sitemaps, sitemap indexes, RSS, Atom and plain lists of URLs, told apart by their bytes."""

import re
import zlib
from collections.abc import Iterator
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from xml.parsers import expat

from antcrawl.extract.document import Document, LineIndex, LinkCollector
from antcrawl.extract.resolver import Resolver
from antcrawl.model import links as kinds
from antcrawl.model.links import unpack_places, unpack_targets
from antcrawl.model.page_facts import ListedTranslation
from antcrawl.model.urls import WEB_SCHEMES
from antcrawl.support.decoding import encoding_of
from antcrawl.support.saved_text import decode_saved_text

_MAX_NESTING = 256

_ENTRIES = {"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "rdf": "item", "feed": "entry"}  # by the root
_DATES = ("lastmod", "updated", "pubdate", "date", "published")
_DECLARATION = re.compile(r"<\?xml\s[^>]{0,200}>")
_ENCODING = re.compile(rb"""\s*<\?xml[^>]{0,100}encoding=["']([\w.-]+)""")
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Escaping every other ampersand repairs `?a=1&b=2`, and leaves no way to refer to a declared entity.
_CDATA_OR_AMPERSAND = re.compile(
    r"(?s)<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[\da-fA-F]{1,6});)"
)
_URL_LINE = re.compile(r"^[ \t]*(https?://[^\n\t]+)", re.MULTILINE | re.IGNORECASE)


class NotASitemapError(Exception):
    """The message says what it is instead."""


class _LimitError(Exception):
    pass


def read_sitemap(
    data: bytes, resolver: Resolver, max_bytes: int, translations: list[ListedTranslation] | None = None
) -> tuple[Document, str | None]:
    """The entries as links whose text is their date, and what cut the reading short, if anything did.

    The entries' `hreflang` links are added to `translations`, if that is given.
    """
    fault = None
    if data.startswith(b"\x1f\x8b"):
        data, fault = _gunzip(data, max_bytes)
    text = _decode(data)
    collector = LinkCollector()
    if text.lstrip().startswith("<"):
        xml_fault = _XmlReader(collector, resolver, translations).read(text)
        fault = fault or xml_fault
    else:
        _read_lines(collector, resolver, text, fault)
    return Document(collector), fault


def last_modified(links: bytes, places: bytes) -> Iterator[tuple[str, float]]:
    """The URLs that a stored sitemap dates, with those dates as Unix time."""
    targets = unpack_targets(links).targets
    for place in unpack_places(places):
        if place.text and (moment := _parse_date(place.text)) is not None:
            yield targets[place.target], moment


def _parse_date(text: str) -> float | None:
    for parse in (lambda text: datetime.fromisoformat(text + "-01-01"[len(text) - 4 :]), parsedate_to_datetime):
        try:
            moment: datetime = parse(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            continue
    return None


def _gunzip(data: bytes, max_bytes: int) -> tuple[bytes, str | None]:
    unpacked = bytearray()
    for _ in range(1000):  # A gzip file may have several members.
        inflater = zlib.decompressobj(31)
        try:
            unpacked += inflater.decompress(data, max_bytes + 1 - len(unpacked))
        except zlib.error:
            return bytes(unpacked), "its gzip data is damaged"
        if len(unpacked) > max_bytes:
            return bytes(unpacked), f"it unpacks to more than {max_bytes >> 20} MiB"
        if not inflater.eof:
            return bytes(unpacked), "its gzip data is cut off"
        data = inflater.unused_data
        if not data.startswith(b"\x1f\x8b"):
            return bytes(unpacked), None
    return bytes(unpacked), "it has too many gzip members"


def _decode(data: bytes) -> str:
    """Prefer UTF-8 to the declared encoding: the protocol requires it, and other bytes rarely pass for it."""
    declared = None if data.isascii() else _ENCODING.match(data)
    label = declared[1].decode() if declared and encoding_of(data) != "utf-8" else None
    return decode_saved_text(data, None if label and label.lower().startswith("utf") else label)


def _read_lines(collector: LinkCollector, resolver: Resolver, text: str, fault: str | None) -> None:
    lines = LineIndex(text)
    for match in _URL_LINE.finditer(text):
        collector.add(
            resolver, match[1].strip(), kinds.PAGE, lines.position(match.start(1)), "text", names_anchor=False
        )
        if collector.excess:
            break
    if not collector.indexes:
        raise NotASitemapError(fault or ("it is neither XML nor a list of URLs" if text.strip() else "it is empty"))


def _repair(text: str) -> str:
    """Fix the XML errors that sites commonly make, without moving any line."""
    text = _DECLARATION.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), _CONTROLS.sub(" ", text), count=1)
    return _CDATA_OR_AMPERSAND.sub(lambda found: "&amp;" if found[0] == "&" else found[0], text)


class _XmlReader:
    """Reads the entries of a sitemap or a feed.

    Namespaces are ignored, since sites get them wrong; `image:loc` and its like lie deeper than an entry's own.
    """

    def __init__(
        self, collector: LinkCollector, resolver: Resolver, translations: list[ListedTranslation] | None
    ) -> None:
        self._collector, self._resolver, self._translations = collector, resolver, translations
        self._languages: list[tuple[str, str, tuple[int, int]]] = []  # These are the entry's, with their links.
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._characters, self._refuse_entity
        self._root = ""
        self._depth = 0
        self._entry_depth = 0  # It is 0 outside an entry.
        self._fields: dict[str, tuple[str, tuple[int, int]]] = {}  # These are the entry's values and their positions.
        self._text: list[str] = []
        self._position = (1, 0)

    def read(self, text: str) -> str | None:
        if re.match(r"\s*<(?:!doctype\s+)?html\b", text[:1000], re.IGNORECASE):
            raise NotASitemapError("it is an HTML page")
        try:
            # In one call: fed in pieces, expat scans an unfinished token again for each.
            self._parser.Parse(_repair(text).encode(errors="replace"), True)
        except _LimitError as limit:
            return str(limit)
        except expat.ExpatError as error:
            fault = f"its XML is broken at line {error.lineno} ({expat.ErrorString(error.code)})"
            if not self._root:
                raise NotASitemapError(fault) from None
            # What follows the last end tag, such as a cache's remark, loses nothing.
            return fault if self._depth else None
        return None

    def _refuse_entity(self, *_: object) -> None:
        raise NotASitemapError("it declares XML entities, which are never expanded")

    def _start(self, qualified: str, attributes: dict[str, str]) -> None:
        name = qualified.rpartition(":")[2].lower()
        self._depth += 1
        if self._depth > _MAX_NESTING:
            raise _LimitError(f"its elements nest more than {_MAX_NESTING} deep")
        if self._depth == 1:
            if name not in _ENTRIES:
                raise NotASitemapError(f"its root element is <{name[:40]}>")
            self._root = name
        elif not self._entry_depth:
            if name == _ENTRIES[self._root]:
                self._entry_depth, self._fields, self._languages = self._depth, {}, []
        elif self._depth == self._entry_depth + 1:
            self._text, self._position = [], (self._parser.CurrentLineNumber, self._parser.CurrentColumnNumber)
            if name == "link" and "href" in attributes and attributes.get("rel", "alternate") == "alternate":
                self._fields.setdefault("href", (attributes["href"].strip(), self._position))
                if "hreflang" in attributes and self._root == "urlset":
                    self._languages.append((attributes["hreflang"].strip(), attributes["href"].strip(), self._position))

    def _characters(self, text: str) -> None:
        if self._entry_depth and self._depth == self._entry_depth + 1:
            self._text.append(text)

    def _end(self, qualified: str) -> None:
        if self._depth == self._entry_depth:
            self._add(self._fields)
            self._entry_depth = 0
        elif self._entry_depth and self._depth == self._entry_depth + 1 and (text := "".join(self._text).strip()):
            self._fields.setdefault(qualified.rpartition(":")[2].lower(), (text, self._position))
        self._depth -= 1

    def _add(self, fields: dict[str, tuple[str, tuple[int, int]]]) -> None:
        name = next((name for name in ("loc", "link", "href", "guid") if name in fields), None)
        if name is None or (name == "guid" and not fields[name][0].startswith(WEB_SCHEMES)):
            return
        raw, position = fields[name]
        date = next((fields[name][0] for name in _DATES if name in fields), "")
        kind = kinds.SITEMAP if self._root == "sitemapindex" else kinds.PAGE
        element = "link" if name == "href" else name
        self._collector.add(self._resolver, raw, kind, position, element, date, names_anchor=False)
        if self._collector.excess:
            raise _LimitError(f"it has {self._collector.excess}")
        if self._translations is not None and self._languages and (page := self._resolver.resolve(raw)[0]):
            for code, href, (line, column) in self._languages:
                url = self._resolver.resolve(href)[0] or ""
                self._translations.append(ListedTranslation(page, code[:100], href, url, line, column + 1))
