"""A folder with the main content of each page as a Markdown file, laid out like the site."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote

import xxhash

from antcrawl.extract.page import Page
from antcrawl.model.errors import UsageError
from antcrawl.model.json_text import to_json
from antcrawl.model.urls import host_of, target_of

_MAX_NAME_BYTES, _MAX_PATH_BYTES = 100, 220
_PAGE_SUFFIX = re.compile(r"\.(x?html?|md)$", re.IGNORECASE)
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_FRONT_MATTER = ("url", "title", "fetched_at", "duplicate_of")


class FileNames:
    """Safe on every system, and distinct even where case is ignored. In a clash, the first URL keeps the plain name."""

    def __init__(self) -> None:
        self._taken: set[int] = set()

    def of(self, url: str) -> str:
        path, _, query = target_of(url).partition("?")
        *folders, last = (unquote(segment) for segment in path.split("/"))
        stem = _safe((_PAGE_SUFFIX.sub("", last) or "index") + (f"_{unquote(query)}" if query else ""))
        # No folder ends in .md, so none can take a file's name.
        parts = [re.sub(r"(?i)\.(md)$", r"_\1", _safe(name)) for name in (host_of(url), *folders) if name]
        while len("/".join([*parts, stem]).encode()) > _MAX_PATH_BYTES:
            parts.pop()
        name = "/".join([*parts, stem])
        key = xxhash.xxh3_64_intdigest(name.casefold().encode())
        if key in self._taken:
            return f"{name}~{xxhash.xxh3_64_hexdigest(url.encode())}.md"
        self._taken.add(key)
        return f"{name}.md"


def write_markdown(pages: Iterable[Page], folder: Path, changed_since: datetime | None = None) -> int:
    """Return the number of files written. Unchanged pages still reserve a name, so that names stay stable."""
    names, written = FileNames(), 0
    try:
        folder.mkdir(parents=True, exist_ok=True)
        root = folder.resolve()
        for page in pages:
            if not (page.ok and (page.is_html or page.content_type == "text/markdown") and page.has_body):
                continue
            file = root / names.of(page.url)
            if changed_since and page.changed_at < changed_since:
                continue
            if not file.resolve().is_relative_to(root):
                raise UsageError(f"cannot write {file}: a symbolic link leads it out of {folder}")
            file.parent.mkdir(parents=True, exist_ok=True)
            facts = "".join(f"{key}: {to_json(value)}\n" for key in _FRONT_MATTER if (value := getattr(page, key)))
            file.write_bytes(f"---\n{facts}---\n\n{page.markdown}\n".encode(errors="replace"))
            written += 1
    except OSError as error:
        reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise UsageError(f"cannot write {error.filename or folder}: {reason}") from None
    return written


def _safe(name: str) -> str:
    name = re.sub(r"[^\w.=,+@-]", "_", unicodedata.normalize("NFC", name))
    name = re.sub(r"^[.-]|\.$", "_", name.encode()[:_MAX_NAME_BYTES].decode(errors="ignore"))
    return f"_{name}" if _DEVICE.match(name) else name
