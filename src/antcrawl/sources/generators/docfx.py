"""DocFX: `docfx.json` lists the files of pages and resources, and a link names one of those files."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import replace as changed

from antcrawl.extract.extractor import Reference
from antcrawl.extract.fences import outside_code
from antcrawl.model.faults import LinkFault
from antcrawl.sources.generators.files import is_within, relative, setting, strings, table, tables
from antcrawl.sources.generators.layout import Layout, LayoutSite
from antcrawl.sources.generators.scripts import first, glob_pattern, read_script, values_in
from antcrawl.sources.generators.site import Target, base_path, is_internal, split_link

_INCLUDE = re.compile(r"\[!(include|code|notebook)[\w+#-]* *\[[^\]\n]*\]\(<?([^\s()<>]+)", re.IGNORECASE)
_SOURCE = re.compile(r""":::(image|code)\b[^\n]*?\bsource="([^"\n]+)""")

_UID = re.compile(r"""\n(?:- )?uid: *["']?([^\n"']*[^\s"'])""")


class _Mapping(NamedTuple):
    """Some files of a folder, and the URL below which they are published."""

    folder: str
    url: str
    files: re.Pattern[str]
    excluded: re.Pattern[str]

    def url_of(self, path: str) -> str | None:
        name = relative(path, self.folder)
        is_listed = is_within(path, self.folder) and self.files.fullmatch(name) and not self.excluded.fullmatch(name)
        return self.url + name if is_listed else None


class DocFx(LayoutSite):
    layout = Layout(
        suffixes=(".md", ".yml"),
        generated=r"/(?:|index\.(?:html|json)|sitemap\.xml|xrefmap\.yml|(?:public|styles)/.*|(?:.*/)?toc\.\w+)",
    )
    markdown = replace(
        LayoutSite.markdown, other_slug=lambda heading: re.sub(r"[^\w.]+", "-", heading.lower()).strip("-")
    )

    def configured(self, layout: Layout) -> Layout:
        config = read_script(self.read(os.path.join(self.folder, "docfx.json")))  # It may have comments.
        build = first(config, "build")
        self._content = self._mappings(setting(build, "content") or ["**/*.{md,yml}"])
        self._resources = self._mappings(setting(build, "resource") or ([] if setting(build, "content") else ["**"]))
        self._overwrites = self._mappings(setting(build, "overwrite"))  # Their text is shown in an API's pages.
        apis = [str(one.get("dest") or one.get("output") or "api") for one in tables(first(config, "metadata"))]
        # Microsoft Learn's build adds other repositories, and has redirects and pages at URLs without a suffix.
        learn = self.workspace.text(os.path.join(self.repository, ".openpublishing.publish.config.json"))
        others = [table(one).get("path_to_root") for one in values_in(read_script(learn))]
        self._written_later = [self.path_in(self.folder, name) for name in apis]
        self._written_later += (
            self.path_in(top, name) for name in strings(others) for top in (self.folder, self.repository)
        )
        self._is_on_learn = bool(learn)
        self._has_other_uids = bool(learn or setting(build, "xref") or setting(build, "xrefService"))
        self._has_api = bool(apis)
        urls = [re.escape(base_path(os.path.basename(name.rstrip("/")))[:-1]) + "(?:/.*)?" for name in apis]
        urls += [r".*\.pdf"] * bool(re.search(r"(?i)pdf\w*': (?!False)", str(config)))
        return changed(layout, generated="|".join([layout.generated, *urls]))

    def is_page(self, path: str) -> bool:
        return path.endswith(self.page_suffixes) and any(one.url_of(path) for one in self._content)

    def owns(self, path: str) -> bool:
        if path.endswith(".html"):
            return any(one.url_of(path) for one in self._resources)
        if self.is_page(path) or not path.endswith(".md"):
            return self.is_page(path)
        is_overwrite = any(one.url_of(path) for one in self._overwrites)
        return is_overwrite or (is_within(path, self.folder) and path in self.includers)

    def files(self) -> Iterator[str]:
        for folder in sorted({one.folder for one in (*self._content, *self._resources)}):
            yield from self.walk(folder)

    def urls_of(self, path: str) -> Iterator[str]:
        if self.is_page(path):
            urls = filter(None, (one.url_of(path) for one in self._content))
            yield from (posixpath.splitext(url)[0] + ".html" for url in urls)
        yield from filter(None, (one.url_of(path) for one in self._resources))

    def find(self, path: str, link: str, element: str) -> Target | None:
        if not is_internal(link):
            return self._with_uid(*split_link(link[5:])) if link.startswith("xref:") else None
        address, fragment = split_link(link)
        if not address:  # A tab's heading links to its own id.
            return Target(self.page_of(path), "" if fragment.startswith("tab/") else fragment)
        place = (
            self.path_in(self.folder, address[2:])
            if address.startswith("~/")
            else self.beside(path, address.replace("\\", "/"))
        )
        is_included = element == "code" or link in (name for _, name in _INCLUDE.findall(self.read(path)))
        if not address.startswith("/") and self.workspace.is_file(place):
            if is_included or (self._is_on_learn and not self.has_url(place)):
                return self.file_at(place)
            return (
                Target(place, fragment if place.endswith(".md") else "") if self.has_url(place) else self.missing(place)
            )
        if any(is_within(place, folder) for folder in self._written_later):
            return Target(place, fault=LinkFault.GENERATED)
        if is_included or (address.endswith(self.page_suffixes) and not address.startswith("/")):
            return self.missing(place)
        target = super(LayoutSite, self).find(self.page_of(path), link.removeprefix("~"), element)
        # DocFX leaves a rooted link to the host, where only Microsoft Learn makes a page of a source's name.
        is_own = address.endswith(".md") or self.has_section(f"/{address.lstrip('/').partition('/')[0]}/")
        if target and target.fault and address.startswith("/") and (self._is_on_learn or not is_own):
            return target._replace(fault=LinkFault.OTHER_SITE)
        return target

    def references(self, path: str, text: str) -> Iterator[Reference]:
        for found in _SOURCE.finditer(outside_code(text)) if "source=" in text else ():
            yield Reference(found.start(2), found[2], "img" if found[1] == "image" else "code")

    def included(self, path: str, text: str) -> Iterator[str]:
        for kind, name in _INCLUDE.findall(text) if "[!" in text else ():
            if kind.lower() == "include":
                yield self.path_in(self.folder, name[2:]) if name.startswith("~/") else self.beside(path, name)

    def shared_state(self, path: str, text: str) -> object:
        return _UID.findall(text)

    def _with_uid(self, uid: str, fragment: str) -> Target | None:
        """Find a cross reference. A name in code is not checked where the build or another site may define it."""
        if page := self._uids.get(uid):
            return Target(page, fragment if page.endswith(".md") else "")
        if (self._has_api or self._has_other_uids) and not re.fullmatch(r".*[-/].*|[a-z_]+", uid):
            return None
        return Target(f"xref:{uid}", fault=LinkFault.GENERATED if self._has_other_uids else LinkFault.NO_LABEL)

    @cached_property
    def _uids(self) -> dict[str, str]:
        """The file that defines each `uid`. A table of contents only uses them."""
        pages = (page for page in self.pages() if os.path.basename(page).lower() != "toc.yml")
        return {uid: page for page in pages for uid in _UID.findall(self.read(page))}

    def _mappings(self, value: Any) -> list[_Mapping]:
        return [
            _Mapping(
                self.path_in(self.folder, "".join(strings(one.get("src")))),
                base_path(one.get("dest")),
                _globs(one.get("files")),
                _globs(one.get("exclude")),
            )
            for one in (*tables(value), {"files": strings(value)})
        ]


def _globs(value: object) -> re.Pattern[str]:
    return glob_pattern(strings(value), re.IGNORECASE)
