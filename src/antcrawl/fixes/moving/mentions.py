"""Finds the text that may still name a moved file, where no link was read: in code, a script or a config."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

from antcrawl.fixes.moving.move import Move
from antcrawl.fixes.moving.program_text import program_text
from antcrawl.fixes.moving.quoted import COMPONENTS
from antcrawl.fixes.moving.side import Side
from antcrawl.sources.file_targets import is_source, walk_files, without_ignored
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.support.saved_text import decode_saved_text, is_text

_MAX_BYTES = 1 << 20  # A larger file is one that a program has made.
_HOST = re.compile(r"^https?://[^/]+(?=/.+[/.]\w)")  # A shorter path is too likely to be another site's.
_OF_A_CODE_HOST = re.compile(r"/(?:blob|tree|raw)/|//raw\.")
_PATH = re.compile(r"(?!(?<=<)/)[\w@~.%+/:-]+")
_CLIMB = re.compile(r"""(?:["'`]|\bfile:)(\.\.(?:/[\w@.-]*)*)(?=["'`])""")
_WILDCARD = re.compile(r"(?<![\w./*-])(?:\./)?(\w[\w./-]{0,200}/[\w-]*\*[\w.-]*)(?![\w./*{-])")
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?")
_QUOTED = re.compile(r""""([^"]+)"|'([^']+)'""")


class Mention(NamedTuple):
    path: str  # This is where its file lies before the move.
    line: int
    word: str
    is_read: bool  # A program reads it, so the move may break a build.


def stale_mentions(
    move: Move, before: Side, after: Side, spared: Collection[tuple[str, int]], redirected: Mapping[str, bytes]
) -> Iterator[Mention]:
    """Yield each, but for the `spared` files and lines, and the lines that are changed in the `redirected` files.

    `after` has no new redirects yet.
    """
    urls = [url for path in move.files(before.disk) for url in _urls_of(before, path) if not _is_answered(after, url)]
    old, disk = move.pairs[0][0], after.disk
    is_folder = before.disk.is_folder(old)
    stem = old if is_folder else os.path.splitext(old)[0]
    needles = {os.path.basename(stem), *(url.rstrip("/").removesuffix(".html").rpartition("/")[2] for url in urls[:50])}
    search = re.compile("|".join(map(re.escape, filter(None, needles))))
    bases = {"", *((site.base or "/")[:-1] for site in before.sites.values())}
    lost = {base + _bare(url) for url in urls for base in bases} - bases
    paths = without_ignored(list(walk_files(move.top, disk)), move.top, disk)
    name = os.path.basename(old)  # A component or a menu may be given only that, if no other file has it.
    if "." in name and not is_folder and all(move.before(one) == old for one in paths if os.path.basename(one) == name):
        site = before.files.site_of(old)  # A known site's menus are read as links.
        lost |= {name} if not (is_source(old) and site and not site.is_inferred) else set()
    for path in paths:
        data = b"" if disk.is_link(path) else disk.head(path, _MAX_BYTES)
        if len(data) < _MAX_BYTES and is_text(data) and search.search(text := decode_saved_text(data)):
            lines = ((number, line) for number, line in enumerate(text.split("\n"), 1) if search.search(line))
            found = [
                (number, word)
                for number, line in lines
                for word in _words(line)
                if search.search(word) and not _is_answered(after, word) and not _is_pattern(word, line, after)
                if not lost.isdisjoint(_paths_in(word)) or _names(word, path, move, before, after)
            ]
            leads = after.leads(path) if found else ()
            links = {(lead.position[0], lead.raw.partition("#")[0]) for lead in leads if lead.works}
            if path in redirected:
                final, earlier = set(decode_saved_text(redirected[path]).split("\n")), text.split("\n")
                found = [one for one in found if earlier[one[0] - 1] in final]
            code = program_text(relative(path, move.top), text).split("\n") if found else []
            for number, word in (one for one in found if one not in links and (path, one[0]) not in spared):
                is_read = word in code[number - 1] and not _is_a_word(word, code[number - 1], path, after)
                yield Mention(move.before(path), number, word, is_read)
            is_language = is_folder and _LANGUAGE.fullmatch(name) and after.is_config(path)
            if is_folder and not is_language and os.path.dirname(path) == os.path.dirname(old):
                yield from _bare_names(name, path, program_text(relative(path, move.top), text))
            elif is_language:  # A site finds a translation's folder by the code of its language.
                numbered = enumerate(program_text(relative(path, move.top), text).split("\n"), 1)
                alone = re.compile(rf"(?<![\w/-]){name}(?![\w./-])")
                yield from (Mention(move.before(path), at, name, True) for at, line in numbered if alone.search(line))


def climbing_paths(move: Move, before: Side, after: Side) -> Iterator[Mention]:
    """Yield the paths with `..` by which a moved script or config reached a file, and no longer does."""
    disk = before.disk
    for old in without_ignored([one for one in move.files(disk) if not disk.is_link(one)], move.top, disk):
        path = move.after(old)
        data = after.disk.head(path, _MAX_BYTES)
        if len(data) == _MAX_BYTES or b".." not in data or not is_text(data):
            continue
        links = {(lead.position[0], lead.raw) for lead in after.leads(path) if lead.works}
        for number, line in enumerate(program_text(relative(path, move.top), decode_saved_text(data)).split("\n"), 1):
            for word in _CLIMB.findall(line):
                was, now = (os.path.normpath(os.path.join(os.path.dirname(one), word)) for one in (old, path))
                is_astray = move.after(was) != now and is_within(was, move.top) and (number, word) not in links
                if is_astray and any(disk.exists(was + ending) for ending in ("", *COMPONENTS)):
                    yield Mention(old, number, word, True)


def outgrown_patterns(move: Move, before: Side, files: Mapping[str, str]) -> Iterator[Mention]:
    """Yield the wildcards by which a script or a config in a folder above found a page, and no longer does.

    A known site's own are read as its navigation.
    """
    disk, folder = before.disk, move.pairs[0][0]
    pages = [one for one in files if is_source(one) and not before.files.site_of(one)]
    while pages and folder != move.top:
        folder = os.path.dirname(folder)
        names = [[PurePosixPath("/", relative(one, folder)) for one in (old, files[old])] for old in pages]
        for path in (os.path.join(folder, name) for name in disk.listing(folder) if not name.startswith(".")):
            code = program_text(relative(path, move.top), disk.text(path)) if disk.is_file(path) else ""
            for number, line in enumerate(code.split("\n") if "*" in code else (), 1):
                for word in _WILDCARD.findall(line):
                    if any(old.match("/" + word) and not new.match("/" + word) for old, new in names):
                        yield Mention(path, number, word, True)


def _bare_names(name: str, path: str, code: str) -> Iterator[Mention]:
    """Yield the places where a file beside a folder has only its name. A program surely reads a whole value or line."""
    word = re.escape(name)
    alone = re.compile(rf"""(?<![\w@.+/-]){word}(?![\w@.+/-]|["']? *[:=])""")
    whole = re.compile(rf"""(["']){word}\1|^\s*(?:- +|[\w.-]*(?i:dir|folder|path|root|source)\w* *[:=] *)?{word}\s*$""")
    for number, line in enumerate(code.split("\n"), 1):
        if alone.search(line):
            yield Mention(path, number, name, bool(whole.search(line)))


def _is_pattern(word: str, line: str, side: Side) -> bool:
    """Whether a word starts a pattern in a folder that stays, though it may also be the URL of a moved index."""
    return word.endswith("/") and word + "*" in line and side.disk.is_folder(os.path.normpath(f"{side.top}/{word}"))


def _is_a_word(word: str, line: str, path: str, side: Side) -> bool:
    """Whether a name such as `/api` may be anything. It is a URL only as a whole value in a site's own files."""
    if not re.fullmatch(r"/[A-Za-z]+/?", word):
        return False
    is_value = re.search(rf"""["'`=]{word}["'`#?>]|[:=-] +{word}\s*$""", line)
    return not (is_value and any(is_within(path, site.folder) for site in side.sites.values()))


def _words(line: str) -> list[str]:
    """Give what may be a path. One with a space or a bracket in it is seen only between quotes."""
    quoted = (double or single for double, single in _QUOTED.findall(line))
    odd = (one for one in quoted if not _PATH.fullmatch(one) and re.fullmatch(r"[^#?<>=]+[/.][\w -]*\w", one))
    return list(dict.fromkeys([*(one.rstrip(".:") for one in _PATH.findall(line)), *odd]))


def _paths_in(word: str) -> list[str]:
    """Give the paths on our site that a word may be. A full URL may have a base path that we do not know."""
    path = _HOST.sub("", word)
    below = "/" + path[1:].partition("/")[2]
    return [_bare(path), *([_bare(below)] if path != word and _bare(below).count("/") > 1 else [])]


def _urls_of(side: Side, path: str) -> list[str]:
    return [site.url_of(path) for site in side.sites.values() if site.lookup(site.url_of(path)) == path]


def _is_answered(side: Side, url: str) -> bool:
    return url.startswith("/") and any(not site.at_url(url).fault for site in side.sites.values())


def _names(word: str, path: str, move: Move, before: Side, after: Side) -> bool:
    """Whether a word was the path of something that has moved, from its file's folder, a site's or the repository's."""
    if "://" in word:  # A commit's or a release's files stay where they are.
        is_pinned = re.search(r"/(?:[\da-f]{7,40}|v?\d+\.\d[^/]*)/", word)
        return not is_pinned and any(_in_repository(word, one, move.top) for one, _ in move.pairs)
    if not re.search(r"\w/|/\w|\w\.[A-Za-z]", word):
        return False
    folders = [os.path.dirname(move.before(path)), move.top]
    folders += (one for site in before.sites.values() for one in (site.folder, site.sources))
    for folder in folders:
        named = os.path.normpath(os.path.join(folder, word.lstrip("/")))
        if before.disk.exists(named):
            return not after.disk.exists(os.path.normpath(os.path.join(move.after(folder), word.lstrip("/"))))
    old, new = ("/" + relative(one, move.top) for one in move.pairs[0])
    tail = "/" + re.sub(r"^(?:\.*/)+", "", word).rstrip("/")
    was, still_is = (one.endswith(tail) or _bare(os.path.splitext(one)[0]).endswith(tail) for one in (old, new))
    return tail.count("/") > 1 and was and not still_is


def _in_repository(url: str, path: str, top: str) -> bool:
    name = "/" + relative(path, top)
    return name.count("/") > 1 and (url.endswith(name) or name + "/" in url) and bool(_OF_A_CODE_HOST.search(url))


def _bare(url: str) -> str:
    return re.sub(r"(?:/_?index)?(?:\.html|/)?$", "", url, count=1)
