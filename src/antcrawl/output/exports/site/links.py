"""Rewrites the links of one file: to a relative path where the target was kept, and else to its absolute URL."""

import base64
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from urllib.parse import quote

from antcrawl.extract.css import css_spans
from antcrawl.extract.modules import imports_of
from antcrawl.extract.resolver import Resolver
from antcrawl.model.urls import WEB_SCHEMES
from antcrawl.output.exports.site.layout import File, Layout

Edit = tuple[int, int, str]  # The text between two offsets is replaced.

_MAX_MASK_BYTES = 64 << 10
_IN_MASK = re.compile(r"(?i)(?<![\w-])(?:-webkit-)?mask[\w-]*\s*:[^;{}]*\Z").search
_ENDS_CSS_URL = re.compile(r"""["'()\\\s<]""")


class Links:
    def __init__(
        self,
        layout: Layout,
        file: File,
        resolver: Resolver,
        clean: Callable[[str], str] | None,
        on_missing: Callable[[str, bool], None],
    ) -> None:
        """`clean` changes a URL as the crawl did. `on_missing` gets each URL without a file, and if it is embedded."""
        self.layout, self.file, self.resolver = layout, file, resolver
        self._clean, self._on_missing, self._folder = clean, on_missing, posixpath.dirname(file.name)

    def of(self, file: File) -> "Links":
        return Links(self.layout, file, Resolver(file.url), self._clean, self._on_missing)

    def rebased(self, href: str) -> "Links":
        return Links(self.layout, self.file, self.resolver.rebased(href), self._clean, self._on_missing)

    def target(self, raw: str) -> File | None:
        found = self._find(self.resolver.resolve(raw)[0])
        return found[0] if found else None

    def path_to(self, name: str) -> str:
        return _relative(self._folder, name)

    def absolute(self, raw: str) -> str:
        url, fragment = self.resolver.resolve(raw)
        if (url or raw).lower().startswith("file:"):  # A page on the web may not load these, but one on disk may.
            return "about:invalid"
        if not url or not url.startswith(WEB_SCHEMES) or raw.lstrip().lower().startswith(WEB_SCHEMES):
            return raw
        return f"{url}#{fragment}" if "#" in raw else url

    def rewritten(self, raw: str, is_embedded: bool = True) -> str:
        if raw.lstrip().startswith("#") and (is_embedded or self.resolver.base == self.file.url):
            return raw
        url, fragment = self.resolver.resolve(raw)
        if found := self._find(url):
            fragment = fragment if found[1] is None else found[1]
            path = self.path_to(found[0].name) + _query_for(found[0], url or "")
            return path + (f"#{fragment}" if fragment or "#" in raw else "")
        if url and url.startswith(WEB_SCHEMES):
            self._on_missing(self._clean(url) if self._clean else url, is_embedded)
        return self.absolute(raw)

    def specifier(self, raw: str) -> str:
        """Rewrite what a module imports. A path needs a dot in front, or it would be a bare name."""
        link = self.rewritten(raw)
        return f"./{link}" if self.target(raw) and not link.startswith("../") else link.replace("'", "%27")

    def in_css(self, css: str) -> str:
        edits = []
        for raw, start, end in css_spans(css):
            is_mask = not raw.startswith("data:") and _IN_MASK(css[max(0, start - 300) : start])
            link = (is_mask and self._as_data(raw)) or self.rewritten(raw)
            if link != raw:
                edits.append((start, end, _ENDS_CSS_URL.sub(lambda found: f"\\{ord(found[0]):06x}", link)))
        return edited(css, edits)

    def in_module(
        self, script: str, rewrite: Callable[[str], str] | None = None, import_map: Mapping[str, str] | None = None
    ) -> str:
        rewrite = rewrite or self.specifier
        return edited(script, ((start, end, rewrite(raw)) for raw, start, end, _ in imports_of(script, import_map)))

    def _find(self, url: str | None) -> tuple[File, str | None] | None:
        if not url or not url.startswith(WEB_SCHEMES):
            return None
        return self.layout.find(self._clean(url) if self._clean else url)

    def _as_data(self, raw: str) -> str | None:
        """Give a small picture as a `data:` URL. A browser loads no mask from a file, and hides what it would shape."""
        file = self.target(raw)
        if "#" in raw or not (file and file.media_type.startswith("image/")):
            return None
        data = b""
        for piece in self.layout.body(file):
            if len(data := data + piece) > _MAX_MASK_BYTES:
                return None
        return f"data:{file.media_type};base64,{base64.b64encode(data).decode()}"


def _query_for(file: File, url: str) -> str:
    """Give the query that a link keeps. A static page's scripts may read it, as in `viewer.html?file=a.pdf`."""
    path, mark, query = url.partition("?")
    return mark + query if file.has_scripts and path.endswith(".html") and path == file.url.partition("?")[0] else ""


def edited(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits. One that overlaps an earlier one is left out."""
    pieces, done = list[str](), 0
    for start, end, new in sorted(edits):
        if start >= done:
            pieces += text[done:start], new
            done = end
    return "".join([*pieces, text[done:]])


@lru_cache(maxsize=4096)
def _relative(folder: str, name: str) -> str:
    steps = 0
    while folder and not name.startswith(folder + "/"):
        folder, steps = folder.rpartition("/")[0], steps + 1
    return "../" * steps + quote(name[len(folder) + 1 :] if folder else name, safe="/=+@")
