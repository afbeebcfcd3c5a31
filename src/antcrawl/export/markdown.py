"""A folder with the main content of each page as a Markdown file, laid out like the site."""

import io
import json
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import xxhash

from antcrawl.export.contents import with_contents
from antcrawl.export.omissions import Omissions
from antcrawl.extract.content.main_content import ContentRules
from antcrawl.extract.content.reading import Content, Kind
from antcrawl.extract.page import Page, body_changed_at, kind_of
from antcrawl.model.errors import UsageError
from antcrawl.model.json_text import to_json
from antcrawl.model.urls import host_of, normalize, target_of

_MAX_NAME_BYTES, _MAX_PATH_BYTES = 100, 220
_PAGE_SUFFIX = re.compile(r"\.(x?html?|md)$", re.IGNORECASE)
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


class FileNames:
    """Safe on every system, and distinct even where case is ignored. In a clash, the first URL keeps the plain name."""

    def __init__(self) -> None:
        self._taken: set[int] = set()

    def of(self, url: str) -> str:
        plain, marked = _names_for(url)
        key = xxhash.xxh3_64_intdigest(plain.casefold().encode())
        if key in self._taken:
            return marked
        self._taken.add(key)
        return plain


class MarkdownFolder:
    """An export's files are known by their front matter, so the folder needs no list of them."""

    def __init__(self, folder: Path, omissions: Omissions, with_data: bool) -> None:
        """`with_data`: JSON and XML count as documents. Else they are a site's assets, such as its manifest."""
        self._left_out = (Kind.CODE, Kind.OTHER) if with_data else (Kind.CODE, Kind.OTHER, Kind.DATA)
        self._folder, self._root, self._omissions = folder, folder.resolve(), omissions
        self._current: set[int] = set()  # a key for each file that stands for a page
        self._displaced: set[str] = set()  # the URLs whose files another page takes over
        self._files: dict[str, tuple[Path, bool]] = {}  # of the pages being read; is it written even if equal?

    def write(self, pages: Iterable[Page], rules: ContentRules, changed_since: datetime | None) -> int:
        """Return the number of files written."""
        written = 0
        with self._writing():
            self._folder.mkdir(parents=True, exist_ok=True)
            for page, content in with_contents(self._due(pages, changed_since, any(rules)), rules):
                file, is_new = self._files.pop(page.url)
                if content.problem:
                    self._omissions.add_unread(page.url, content.problem)
                    if to_json(_read_front_matter(file).get("fetched_at")) != to_json(page.changed_at):
                        self._current.discard(hash((file, page.url)))  # else an earlier export did read this content
                    continue
                if not file.resolve().is_relative_to(self._root):
                    raise UsageError(f"cannot write {file}: a symbolic link leads it out of {self._folder}")
                data = f"{_front_matter(page, content)}\n{content.markdown}\n".encode(errors="replace")
                if is_new or not file.is_file() or file.read_bytes() != data:
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(data)
                    written += 1
        return written

    def _due(self, pages: Iterable[Page], since: datetime | None, has_rules: bool) -> Iterator[Page]:
        """Unchanged pages still reserve their names, so that each gets the one that a full export would give it."""
        names = FileNames()
        for page in pages:
            is_new = since is None or page.changed_at >= since
            if not (page.ok and kind_of(page) not in self._left_out and page.has_body):
                if is_new:
                    self._omissions.add_page(page)
                continue
            file = self._root / names.of(page.url)
            self._current.add(hash((file, page.url)))
            has_new_body = since is None or body_changed_at(page) >= since
            if is_new or (has_new_body and has_rules) or self._is_outdated(page, file, has_new_body):
                if since and (owner := _read_front_matter(file).get("url")) != page.url:
                    self._displaced.add(str(owner))
                self._files[page.url] = (file, is_new)
                yield page

    def _is_outdated(self, page: Page, file: Path, has_new_body: bool) -> bool:
        """An unchanged page's file is wrong once it has another name, or the page is no longer a duplicate."""
        facts = _read_front_matter(file)
        if facts.get("url") == page.url:
            return has_new_body or facts.get("duplicate_of") != page.duplicate_of
        return page.url in self._displaced or any(
            _read_front_matter(self._root / name).get("url") == page.url for name in _names_for(page.url)
        )

    def prune(self, may_delete: Callable[[str], bool]) -> int:
        """After `write`, delete the files of earlier exports that stand for no page now. Return their number."""
        deleted = 0
        with self._writing():
            for folder, _, names in os.walk(self._root, topdown=False):
                for file in (Path(folder, name) for name in names if name.endswith(".md")):
                    url = self._exported_url(file)
                    if url and hash((file, url)) not in self._current and may_delete(url):
                        file.unlink()
                        deleted += 1
                        _remove_empty_folders(file.parent, self._root)
        return deleted

    def _exported_url(self, file: Path) -> str | None:
        """None unless an export wrote the file. A user's copy of one has another name than its URL gives."""
        facts = {} if file.is_symlink() else _read_front_matter(file)
        url = facts.get("url")
        if not isinstance(url, str) or "fetched_at" not in facts or normalize(url) != url:
            return None
        return url if file.relative_to(self._root).as_posix() in _names_for(url) else None

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise UsageError(f"cannot write {error.filename or self._folder}: {reason}") from None


def _remove_empty_folders(folder: Path, root: Path) -> None:
    while folder != root and not any(folder.iterdir()):
        folder.rmdir()
        folder = folder.parent


def _front_matter(page: Page, content: Content) -> str:
    """`fetched_at` is when this content first came, so that a visit which finds no change leaves the file as it is."""
    facts = {"url": page.url, "title": page.title or content.title, "fetched_at": page.changed_at}
    facts |= {"duplicate_of": page.duplicate_of, **content.metadata._asdict()}
    return "".join(["---\n", *(f"{key}: {to_json(value)}\n" for key, value in facts.items() if value), "---\n"])


def _read_front_matter(file: Path) -> dict[str, object]:
    """Empty if there is no such file, or it does not begin as an exported one does."""
    try:
        with open(file, encoding="utf-8") if file.is_file() else io.StringIO() as lines:
            if lines.readline(4) != "---\n":
                return {}
            pairs = (line.partition(": ") for line in takewhile(lambda line: line != "---\n", lines))
            return {key: json.loads(value) for key, _, value in pairs}
    except (OSError, ValueError, RecursionError):
        return {}


def _names_for(url: str) -> tuple[str, str]:
    """Its plain name, and the one that it gets in a clash."""
    path, _, query = target_of(url).partition("?")
    *folders, last = (unquote(segment) for segment in path.split("/"))
    stem = _safe((_PAGE_SUFFIX.sub("", last) or "index") + (f"_{unquote(query)}" if query else ""))
    # No folder ends in .md, so none can take a file's name.
    parts = [re.sub(r"(?i)\.(md)$", r"_\1", _safe(name)) for name in (host_of(url), *folders) if name]
    while len("/".join([*parts, stem]).encode()) > _MAX_PATH_BYTES:
        parts.pop()
    name = "/".join([*parts, stem])
    return f"{name}.md", f"{name}~{xxhash.xxh3_64_hexdigest(url.encode())}.md"


def _safe(name: str) -> str:
    name = re.sub(r"[^\w.=,+@-]", "_", unicodedata.normalize("NFC", name))
    name = re.sub(r"^[.-]|\.$", "_", name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore"))
    return f"_{name}" if _DEVICE.match(name) else name
