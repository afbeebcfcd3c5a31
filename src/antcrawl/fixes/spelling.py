"""Spells a link to a file or a URL in the style of the link that it replaces."""

import os
import posixpath
import re
import string
import unicodedata
from collections.abc import Iterator
from urllib.parse import quote, unquote

from antcrawl.extract.registry import OTHER, format_of_path
from antcrawl.fixes.history.moves import is_index
from antcrawl.fixes.missing_files import PAGE_SUFFIXES
from antcrawl.index.parsed_files import Files, suffix_of
from antcrawl.model.urls import origin_of
from antcrawl.sources.folder import file_url
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.support.patterns import lazy_pattern

_MAX_WAYS = 12
# Whatever can end a link, or begin markup or a template expression, in any of the formats.
_ACTIVE = lazy_pattern(r"[^\w%/:?#=&;,.~+@!-]", re.ASCII)
_PLAIN_PARENTHESES = lazy_pattern(r"%28([\w%,.-]*)%29")
_PLAIN_IN_A_NAME = frozenset(f"{string.ascii_letters}{string.digits}_/,.~+@=-")
_PARTS = lazy_pattern(r"([^?#]*)(.*)", re.DOTALL)
_ESCAPED_LETTER = lazy_pattern(r"%[89A-F][\dA-F]", re.IGNORECASE)
# A path such as `../blob/main/` starts from a pull request, and not from its template's folder.
_PLAIN_RELATIVE = lazy_pattern(r"(?!/|\.\./(?:blob|tree|raw|blame)/(?:main|master|HEAD|develop|dev|trunk)/)[^{}:$@]*")


def split_address(raw: str) -> tuple[str, str]:
    """The path, and the query and fragment."""
    address, rest = _PARTS.findall(raw)[0]
    return address, rest


def ways_to_url(url: str, raw: str, page: str) -> list[str]:
    """Spell a URL that came from a server. Whatever a format could take for its own syntax is escaped."""
    inert = _ACTIVE.sub(lambda found: _escaped(found[0]), url)
    if raw.startswith("//") and url.partition(":")[0] == page.partition(":")[0].replace("file", "https"):
        inert = inert.partition(":")[2]
    elif "//" not in raw.partition("?")[0] and origin_of(url) == origin_of(page):
        rooted = inert.removeprefix(origin_of(url))
        inert = inert if rooted.startswith("//") else rooted
    with_parentheses = _PLAIN_PARENTHESES.sub(r"(\1)", inert) if "(" in url else inert
    return list(dict.fromkeys([with_parentheses, inert]))


def ways_to_name(name: str, raw: str) -> list[str]:
    """A path or an anchor, escaped as `raw` is, and then in the ways that another format may need."""
    escaped = "".join(character if _is_plain(character) else _escaped(character) for character in name)
    ways = [escaped, quote(escaped, "/%,+@=")][:: -1 if _ESCAPED_LETTER.search(raw) else 1]
    spaced = escaped.replace("%20", " ")
    return list(dict.fromkeys([spaced, *ways] if " " in raw else [*ways, spaced]))


def ways_to_file(files: Files, target: str, page: str, missing: str, address: str) -> list[str]:
    """Paths for a link in `page` that is written as `address`, and that leads to `missing` and not to `target`."""
    ways = []
    for form, slash in _forms(target, address, files.disk.is_folder(target)):
        for kept, path in _paths(files, form, page, missing, address):
            ways += [kept + way for way in ways_to_name(path.rstrip("/") + slash, address)]
    by_site = [way for url in _urls(files, target, page, address) for way in ways_to_name(url, address)]
    names_a_file = suffix_of(address) not in ("", ".html")
    if format_of_path(page) is OTHER and not address.startswith("/"):  # A menu has no URL that a link could start from.
        by_site = []
    ways = [*ways[: _MAX_WAYS // 2], *by_site] if names_a_file else [*by_site, *ways]
    if (site := files.site_of(page)) and not suffix_of(address) and not address.startswith(("/", ".")):
        ways += [way for name in site.names_of(target) for way in ways_to_name(name, address)]
    as_written = {unquote(name): name for name in address.split("/")}
    ways = ["/".join(as_written.get(unquote(name), name) for name in way.split("/")) for way in ways]
    return list(dict.fromkeys(filter(None, ways)))[:_MAX_WAYS]


def _forms(target: str, address: str, is_folder: bool) -> Iterator[tuple[str, str]]:
    """Yield the target with an ending like the link's, and then as it is. Each comes with its closing slash, if any."""
    stem, slash = os.path.splitext(target)[0], "/" if address.endswith("/") else ""
    suffix, ending = suffix_of(target), suffix_of(address)
    if is_folder:
        yield target, slash
        return
    if suffix in PAGE_SUFFIXES and not ending:
        yield os.path.dirname(target) if is_index(target) and not is_index(address) else stem, slash
    elif suffix in PAGE_SUFFIXES and ending == ".html" != suffix:
        yield stem + ending, ""
    yield target, ""


def _paths(files: Files, form: str, page: str, missing: str, address: str) -> Iterator[tuple[str, str]]:
    """Yield pairs: the start of the old link, to be kept as it is written, and a path to put after it."""
    is_relative = _PLAIN_RELATIVE.fullmatch(address)
    is_in_menu = format_of_path(page) is OTHER and files.site_of(page)
    from_page = [("", _dotted_like(address, relative(form, os.path.dirname(page))))] if is_relative else []
    yield from () if is_in_menu else from_page
    # Keeping the start suits a link that begins with a variable, an alias, a base path or a host.
    names, folder = address.rstrip("/").split("/"), missing
    while names and unquote(names[-1]) == os.path.basename(folder):
        names.pop()
        folder = os.path.dirname(folder)
        if is_within(form, folder) and form != folder:
            yield "".join(name + "/" for name in names), relative(form, folder)
            break
    yield from from_page if is_in_menu else ()
    site = files.site_of(page)
    if is_relative and site and is_within(form, site.sources):
        yield "", relative(form, site.sources)  # as in Jekyll's `link` tag
    if not is_relative and (mount := files.mount_of(page)):
        for root in [site.sources, mount.folder] if site else [mount.folder]:
            if is_within(form, root) and address.startswith("/"):
                yield "/", "" if form == root else relative(form, root)
        if file_url(mount.folder) + "/" != mount.prefix and address.startswith(mount.prefix):
            yield mount.prefix, relative(form, mount.folder)


def _urls(files: Files, target: str, page: str, address: str) -> Iterator[str]:
    """Where a generator publishes the target, which need not be where its file is."""
    if not (site := files.site_of(page)) or not is_within(target, site.repository):
        return
    for url in list(site.urls_of(target))[:1]:
        bare = url.rstrip("/") if url.endswith("/") else url.removesuffix(".html")
        for form in [url] if address.endswith(("/", ".html")) else [bare or url, url]:
            if address.startswith("/"):
                base = (site.base or "/").rstrip("/")
                yield from [base + form, form] if address.startswith(base + "/") else [form, base + form]
            elif _PLAIN_RELATIVE.fullmatch(address):
                path = posixpath.relpath(form, posixpath.dirname(site.url_of(page)))
                yield _dotted_like(address, path + "/" if form.endswith("/") else path)


def _dotted_like(address: str, path: str) -> str:
    return "./" + path if address.startswith("./") and not path.startswith(".") else path


def _is_plain(character: str) -> bool:
    """Tell whether a character needs no escape. Letters of every script need none, nor do their accents."""
    return character in _PLAIN_IN_A_NAME if character.isascii() else unicodedata.category(character)[0] in "LMN"


def _escaped(character: str) -> str:
    return quote(character, safe="", errors="surrogateescape")
