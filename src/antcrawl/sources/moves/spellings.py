"""How each kind of redirect list spells an old URL and its destination.

A `url` is as in `generators/site.py`: unescaped, and from the site's own root.
"""

import os
import posixpath
import re
from urllib.parse import quote, unquote, urljoin

from antcrawl.sources.generators.files import relative
from antcrawl.sources.generators.site import EXTERNAL, Site, without_base


class UnspeltError(ValueError):
    """A list has no way to write a URL as plain text."""


class Spelling:
    """Both sides are paths from the site's root, as they are. `model` is a destination that the list already has."""

    wildcards = ""  # This pattern finds what is syntax in an old URL.

    def __init__(self, site: Site) -> None:
        self.site, self.base = site, base_of(site)

    def read_old(self, written: str) -> str | None:
        """Give the one URL that an entry is for. None if it is for many, for another host or for a fragment."""
        is_special = "://" in written or (self.wildcards and re.search(self.wildcards, written))
        return None if is_special else "/" + written.lstrip("/")

    def read_new(self, written: str, old: str) -> str:
        """Give a destination as a link from the site's root, or as a full URL. It has no fragment."""
        return written if EXTERNAL.match(written) else unquote(urljoin(quote(old), written.partition("?")[0]))

    def write_old(self, url: str, path: str, model: str) -> str:
        """`path` is the file that had the URL as its own, or is empty."""
        if self.wildcards and re.search(self.wildcards, url):
            raise UnspeltError
        return url

    def write_new(self, url: str, path: str, old: str, model: str) -> str:
        return url


class WithBase(Spelling):
    """Astro puts the base path before an old URL, and not before a destination."""

    wildcards = r"\["

    def read_new(self, written: str, old: str) -> str:
        return without_base(super().read_new(written, old), self.base)

    def write_new(self, url: str, path: str, old: str, model: str) -> str:
        return quote(self.base[:-1] + url)


class Escaped(Spelling):
    """A host reads both sides as a request spells them. They have the base path if the list's destinations do."""

    wildcards = r"\*|/:[A-Za-z]"

    def read_old(self, written: str) -> str | None:
        url = super().read_old(written)
        return url and without_base(unquote(url), self.base)

    def read_new(self, written: str, old: str) -> str:
        return without_base(super().read_new(written, old), self.base)

    def write_old(self, url: str, path: str, model: str) -> str:
        return quote(self._prefix(model) + url, safe="/!$&'()+,;@")

    def write_new(self, url: str, path: str, old: str, model: str) -> str:
        return quote(self._prefix(model) + url, safe="/,@")

    def _prefix(self, model: str) -> str:
        return self.base[:-1] if model.startswith(self.base) else ""


class Routes(Escaped):
    """An old URL is a pattern of path-to-regexp, in which a backslash makes a sign plain."""

    wildcards = r"(?<!\\)[:*+?(){}]"

    def read_old(self, written: str) -> str | None:
        url = super().read_old(written)
        return url and re.sub(r"\\(.)", r"\1", url)

    def write_old(self, url: str, path: str, model: str) -> str:
        return re.sub(r"[:*+()]", r"\\\g<0>", quote(self._prefix(model) + url, safe="/!$&'()*+,:;@"))


class Relative(Spelling):
    """The old page forwards the browser, so a relative destination holds wherever the site is published."""

    wildcards = "#"

    def read_new(self, written: str, old: str) -> str:
        link = super().read_new(written, old)
        return without_base(link, self.base) if written.startswith("/") else link

    def write_old(self, url: str, path: str, model: str) -> str:
        return super().write_old(_as_page(url + "index.html" * url.endswith("/")), path, model)

    def write_new(self, url: str, path: str, old: str, model: str) -> str:
        if model.startswith("/") and model.startswith(self.base):
            return quote(self.base[:-1] + url)
        return quote(posixpath.relpath(url, posixpath.dirname(old)) + "/" * url.endswith("/"))


class Documents(Relative):
    """sphinx-reredirects takes a document's name, and a link from the old page."""

    wildcards = r"[*?\[]"

    def read_old(self, written: str) -> str | None:
        name = super().read_old(written)
        return name and self.site.url_of_name(name[1:].removesuffix(".html"))

    def write_old(self, url: str, path: str, model: str) -> str:
        return Spelling.write_old(self, _name_of(url), path, model)


class Files(Spelling):
    """Both sides are source files, from the folder of pages."""

    def read_old(self, written: str) -> str | None:
        stem, suffix = posixpath.splitext(written.lstrip("/"))
        return self.site.url_of_name(stem if suffix in self.site.page_suffixes else stem + suffix)

    def read_new(self, written: str, old: str) -> str:
        path = self.site.path_in(self.site.sources, written)
        is_there = not EXTERNAL.match(written) and self.site.workspace.is_file(path)
        return self.site.url_of(path) if is_there else written if "://" in written else self.read_old(written) or ""

    def write_old(self, url: str, path: str, model: str) -> str:
        own = relative(path, self.site.sources) if path else ""
        return own if own and self.read_old(own) == url else _name_of(url) + self.site.page_suffixes[0]

    def write_new(self, url: str, path: str, old: str, model: str) -> str:
        if "#" in (name := relative(path, self.site.sources)):
            raise UnspeltError
        return name


class UrlToFile(Files):
    """GitBook takes an old URL without its first slash, and a source file."""

    def read_old(self, written: str) -> str | None:
        return "/" + written.strip("/")

    def write_old(self, url: str, path: str, model: str) -> str:
        return url.strip("/")


class Names(Files):
    """rediraffe takes a file's name with or without its suffix."""

    def write_old(self, url: str, path: str, model: str) -> str:
        return self._like(super().write_old(url, path, model), model)

    def write_new(self, url: str, path: str, old: str, model: str) -> str:
        return self._like(super().write_new(url, path, old, model), model)

    def _like(self, name: str, model: str) -> str:
        return name if not model or model.endswith(self.site.page_suffixes) else os.path.splitext(name)[0]


def base_of(site: Site) -> str:
    """Give the path at which a site is published, or the root if that is unknown."""
    return site.base_url or site.base or "/"


def _as_page(url: str) -> str:
    """A generator writes a redirect as an HTML file, which cannot stand for a download."""
    if not url.endswith(("/", ".html")):
        raise UnspeltError
    return url


def _name_of(url: str) -> str:
    return _as_page(url).removesuffix(".html").strip("/") or "index"
