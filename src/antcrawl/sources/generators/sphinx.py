"""Sphinx, with reStructuredText and MyST. Roles and directives name documents, labels and files, not URLs."""

import ast
import json
import os
import posixpath
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import accumulate
from typing import Any
from urllib.parse import unquote

from docutils.nodes import fully_normalize_name, make_id

from antcrawl.extract.dialect import Dialect
from antcrawl.extract.extractor import Reference
from antcrawl.extract.resolver import has_placeholder
from antcrawl.extract.rst.directives import url_of
from antcrawl.extract.rst.myst import parse_myst
from antcrawl.extract.rst.outline import Outline, OutlineLink
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.sources.generators.files import is_within, relative, setting, strings, table, tables
from antcrawl.sources.generators.site import EXTERNAL, Site, Target, split_link
from antcrawl.sources.generators.sphinx_markup import (
    is_misspelling,
    lost_labels,
    object_anchors,
    outline_of,
    start_of,
    term_id,
    term_key,
)
from antcrawl.support.config_patterns import config_pattern
from antcrawl.support.workspace import MAX_PARSED_BYTES, Workspace

_MYST = Dialect(slug=make_id, attributes=True, indented_code=False, prepare=lambda text: parse_myst(text).markdown)
_MARKDOWN = (".md", ".ipynb")
_ROLES = (":doc:", ":ref:", ":numref:", ":term:", ":download:")
_EXTERNAL_ROLE = re.compile(r":external(?:\+([^:]+))?(:(?:ref|term|doc):)")
_USES_ROLES = re.compile(r"[:{](?:doc|ref)[:}]`")
_INCLUDES = re.compile(r"\.\. +include ?::|\{include\}")
_OBJECT_NAME = re.compile(r"(?:\w+\.)+(?!(?:html?|png|svg|jpe?g|gif|pdf|txt|py|zip|ipynb)$)[^\W\d]\w*|\w+:.+")
_MAIL_ADDRESS = re.compile(r"[^/@]+@[^/@]+")
_LEAST_ALIKE = 3
_BUILT_IN_PAGES = ("genindex", "modindex", "py-modindex", "search")


class Sphinx(Site):
    built_in_urls = (
        r"/(?:(?:genindex|py-modindex|search)(?:\.html|/)?|objects\.inv|_(?:images|downloads|sources|modules)/.*"
        r"|_static/.*\.(?:css|js))"
    )
    page_suffixes = (".rst", ".md", ".ipynb")
    has_router = False

    def __init__(self, folder: str, repository: str, workspace: Workspace) -> None:
        super().__init__(folder, repository, workspace)
        self._conf_text = self.read(os.path.join(folder, "conf.py"))
        self._conf = _read_conf(self._conf_text)
        self.base = None
        suffixes = self._conf.get("source_suffix")
        self._suffixes = [*strings(list(suffixes) if isinstance(suffixes, dict) else suffixes), ".rst"]
        self._suffixes += [".md"] * self._uses("myst", "recommonmark", "m2r", "mdinclude")
        self._suffixes += [".ipynb"] * self._uses("nbsphinx", "myst_nb")
        for key in ("nb_custom_formats", "nbsphinx_custom_formats"):
            self._suffixes += table(self._conf.get(key))
        extensions = strings(self._conf.get("myst_enable_extensions"))
        self.markdown = replace(_MYST, bare_urls="linkify" in extensions, math="dollarmath" in extensions)
        if self._conf.get("myst_heading_anchors"):
            self.markdown = replace(self.markdown, slug=Dialect.slug)
        hosting = "".join(self.read(os.path.join(repository, f".readthedocs.{kind}")) for kind in ("yaml", "yml"))
        self._has_folder_urls = bool(re.search("dirhtml|htmldir", hosting))
        moved = table(self._conf.get("redirects"))  # This is sphinx-reredirects' setting.
        self.redirects = {self.url_of_name(old): new for old, new in moved.items() if isinstance(new, str)}
        roles = table(self._conf.get("extlinks")).items()
        self._extlinks = {f":{role}:": url for role, one in roles if isinstance(one, list) for url in strings(one[:1])}

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        """Whether the folder is Sphinx's. Many other programs have a conf.py."""
        conf = _read_conf(Site(folder, folder, workspace).read(os.path.join(folder, "conf.py")))
        has_index = any(workspace.is_file(os.path.join(folder, f"index{suffix}")) for suffix in cls.page_suffixes)
        return has_index or not conf.keys().isdisjoint(("master_doc", "root_doc", "html_theme", "source_suffix"))

    def owns(self, path: str) -> bool:
        if not path.endswith(self.page_suffixes):
            return False
        if path.endswith(".ipynb"):
            return self._is_document(path)
        if is_within(path, self.sources):
            return self._is_document(path) or path in self.includers
        # A file from elsewhere, such as a change log, is also read on GitHub, unless it is written for Sphinx.
        return bool(_USES_ROLES.search(self.read(path))) and path in self.includers

    def pages(self) -> Iterator[str]:
        return iter(self._documents.values())

    def files(self) -> Iterator[str]:
        yield from self._documents.values()
        yield from self._copied

    def urls_of(self, path: str) -> Iterator[str]:
        if path in self._copied:
            yield self._copied[path]
        elif self._is_document(path):
            yield self.url_of_name(self._name_of(path))

    def must_list(self, path: str) -> bool:
        return self._is_document(path) and not self._has_globs and not self.may_generate(self.url_of(path))

    def listed_by_patterns(self) -> set[str]:
        patterns = []
        for page in (page for page in self.pages() if ":glob:" in self.read(page)):
            for link in outline_of(page, self.read(page)).links:
                if link.markup == "toctree" and re.search(r"[*?\[]", link.target):
                    patterns.append(_glob_pattern(relative(self.path_from(page, link.target), self.sources)))
        globs = list(map(config_pattern, patterns))
        return {path for name, path in self._documents.items() if any(one.fullmatch(name) for one in globs)}

    @cached_property
    def _has_globs(self) -> bool:
        return any(b":glob:" in self.workspace.read(page, MAX_PARSED_BYTES)[0] for page in self.pages())

    def prepare(self) -> None:
        _ = self._labels

    def may_generate(self, url: str) -> bool:
        name = url.removesuffix(".html").strip("/")
        return (
            super().may_generate(url) or name in table(self._conf.get("html_additional_pages")) or self._may_make(name)
        )

    def has_known_ids(self, path: str) -> bool:
        return not path.endswith(_MARKDOWN) or (self._uses("myst") and "myst_heading_slug_func" not in self._conf_text)

    def references(self, path: str, text: str) -> Iterator[Reference]:
        starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        outline, offset = outline_of(path, text), 0
        for link in (*outline.links, *self._undefined_names(path, outline)):
            markup = link.markup.replace(":std:", ":")
            is_listing = markup == "toctree" and link.target != "self" and not re.search(r"[*?\[]", link.target)
            is_role = markup in (*_ROLES, "name") or markup in self._extlinks or _EXTERNAL_ROLE.fullmatch(markup)
            if (
                is_listing
                or (is_role and link.target[:1] != "!")
                or (path.endswith(_MARKDOWN) and not link.needs_sphinx)
            ):
                if path.endswith(".ipynb"):  # The outline's lines are those of the cells, not of the JSON.
                    offset = _find_in_json(text, link.raw, offset + 1)
                else:
                    offset = starts[min(link.position[0], len(starts)) - 1] + link.position[1]
                yield Reference(offset, link.raw, "url" if markup == "a" else markup, link.text)

    def expand(self, path: str, raw: str, element: str) -> str:
        """A role of `extlinks` has a pattern for its URL."""
        return self._extlinks.get(element, "%s").replace("%s", raw)

    def find(self, path: str, link: str, element: str) -> Target | None:
        page = self.includers.get(path, path)
        if element == "name":
            return Target(f"[{link}]", fault=LinkFault.UNDEFINED_REFERENCE)
        if has_placeholder(link):
            return None
        if external := _EXTERNAL_ROLE.fullmatch(element):
            return self._in_another_project(external[2], f"{external[1]}:{link}" if external[1] else link)
        if element in (":ref:", ":numref:", ":term:"):
            return self._label(link, element)
        if element == ":doc:" or (element == "toctree" and "://" not in link):
            return self._document(page, link)
        if path.endswith(_MARKDOWN) and element == "a":
            return self._myst_link(page, link)
        if EXTERNAL.match(link) or (element == "a" and _MAIL_ADDRESS.fullmatch(link)):
            return None
        if element in ("include", "literalinclude", ":download:"):
            return self._file(page, link)
        if element == "image" or (element == "img" and path.endswith(_MARKDOWN)):
            return self._file(page, unquote(link.replace("\\", "")))
        address, fragment = split_link(url_of(link))
        if element == "a" and address.endswith(tuple(self._suffixes)) and self._uses("nbsphinx"):
            return self._document(page, address)._replace(fragment=fragment)  # nbsphinx lets a link name a source.
        return super().find(page, url_of(link), element)

    def find_in_html(self, path: str, link: str, element: str) -> Target | None:
        """Find the target of an HTML tag. MyST passes HTML on as it is, except for images if it is told to."""
        is_copied = "html_image" in strings(self._conf.get("myst_enable_extensions"))
        is_copied = is_copied or (path.endswith(".ipynb") and self._uses("nbsphinx"))
        return self.find(path, link, element if is_copied and element == "img" else "url")

    def included(self, path: str, text: str) -> Iterator[str]:
        for link in outline_of(path, text).links if _INCLUDES.search(text) else ():
            if link.markup == "include":
                yield self.path_from(path, link.target)

    def anchors_of(self, path: str, page: str | None = None) -> list[Anchor]:
        """An included file may have any suffix, such as `.inc`."""
        if path.endswith(".md"):
            return super().anchors_of(path, page)
        return list(self.own_anchors(path, self.read(path)))

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        outline = outline_of(path, text)
        yield from outline.anchors
        yield from map(term_id, outline.terms)
        if self._uses("nbsphinx"):  # It also finds a section by Jupyter's id.
            yield from (title.replace(" ", "-") for title in outline.titles)
        if outline.terms:  # A term without ASCII letters, or whose id is taken, gets a number.
            yield AnchorPattern("term-[0-9]*")
        yield from map(AnchorPattern, ("id[0-9]*", "index-[0-9]*", "equation-*"))
        yield from (AnchorPattern(pattern) for one in outline.directives for pattern in object_anchors(one))

    def shared_state(self, path: str, text: str) -> object:
        outline = outline_of(path, text)
        titles = outline.titles if self._uses("autosectionlabel") else ()
        summaries = [directive for directive in outline.directives if directive.name == "autosummary"]
        return outline.labels, titles, outline.terms, summaries

    def _undefined_names(self, path: str, outline: Outline) -> list[OutlineLink]:
        """Each `name`_ without a target, unless other text is joined to the file, where the target may be."""
        undefined = [link._replace(markup="name") for link in outline.undefined_names()]
        is_joined = {"rst_prolog", "rst_epilog"} & self._conf.keys()
        return [] if not undefined or is_joined or path in self.includers else undefined

    def _uses(self, *extensions: str) -> bool:
        named = self._conf.get("extensions")
        text = self._conf_text if not isinstance(named, list) or None in named else " ".join(strings(named))
        # One extension may load another, whose settings then give it away.
        return any(name in text or any(key.startswith(name) for key in self._conf) for name in extensions)

    def _name_of(self, path: str) -> str:
        name = relative(path, self.sources)
        return name.removesuffix(next((suffix for suffix in self._suffixes if name.endswith(suffix)), ""))

    def url_of_name(self, name: str) -> str:
        return f"/{name}/" if self._has_folder_urls and name.rpartition("/")[2] != "index" else f"/{name}.html"

    def _is_document(self, path: str) -> bool:
        return self._documents.get(self._name_of(path)) == path

    def _file(self, page: str, name: str) -> Target:
        path = self.path_from(page, name)
        if path.endswith(".*"):  # the builder picks a format
            path = next((one for one in self._all_files if one.startswith(path[:-1])), path)
        if not is_within(path, self.repository):
            return self.file_at(path)
        is_made = not self.workspace.exists(path) and self._may_make(relative(path, self.sources))
        return Target(path, fault=LinkFault.GENERATED if is_made else None)

    def _document(self, page: str, link: str) -> Target:
        # Unlike a file's name, a document's cannot climb above the root.
        name = posixpath.normpath(posixpath.join("/", relative(os.path.dirname(page), self.sources), link))
        name = self._name_of(path := self.path_in(self.sources, name))
        if found := self._documents.get(name):
            return Target(found)
        if link in _BUILT_IN_PAGES or self._may_make(name):
            return Target(path, fault=LinkFault.GENERATED)
        if self._is_of_another_project(link, "doc"):
            return self._in_another_project(":doc:", link)
        return Target(path, fault=LinkFault.NO_PAGE)

    def _label(self, link: str, role: str) -> Target:
        name = term_key(link) if role == ":term:" else fully_normalize_name(link)
        if found := self._labels.get(name):
            return Target(found)
        is_made = name in _BUILT_IN_PAGES or name.startswith("sphx_glr_") or name in self._docstring_labels
        is_foreign = self._is_of_another_project(link, "term" if role == ":term:" else "ref")
        if is_foreign and not is_made and not self._was_own(name):
            return self._in_another_project(role, link)
        fault = LinkFault.GENERATED if is_made else LinkFault.NO_LABEL
        return Target(os.path.join(self.sources, link.strip("/.")), fault=fault)

    def _in_another_project(self, role: str, name: str) -> Target:
        """`sources/navigation/inventories.py` reads the kind and the name back from this target."""
        kind = role if role in (":term:", ":doc:") else ""
        return Target(f"{self.sources}{os.sep}{kind}{name}", fault=LinkFault.OTHER_PROJECT)

    def _was_own(self, label: str) -> bool:
        """Is it one of this site's labels misspelt, one that the site has lost, or one that is named like its own?"""
        if ":" in label:
            return False
        return is_misspelling(label, self._labels) or self._is_named_alike(label) or label in self._lost_labels

    def _is_named_alike(self, label: str) -> bool:
        """Whether a label begins as several of the site's do, and so does every other that lacks a project's name."""
        starts = self._starts_of_labels
        return start_of(label) in starts and all(start_of(name) in starts for name in self._unknown_labels)

    def _myst_link(self, page: str, link: str) -> Target | None:
        """Find the target of a Markdown link.

        MyST tries a file, then a document's or label's name, and otherwise leaves the link as it is.
        """
        if link.startswith("inv:"):
            return Target(self.sources, fault=LinkFault.GENERATED)
        link = link.removeprefix("project:").removeprefix("path:")
        if EXTERNAL.match(link) or not link or self._conf.get("myst_all_links_external"):
            return super().find(page, link, "a")
        address, fragment = split_link(link)
        name = unquote(link.removeprefix("#"))
        if address and (found := self._documents.get(self._name_of(self.path_from(page, address)))):
            return Target(found, "" if self._labels.get(fragment.lower()) == found else fragment)
        if address and self.workspace.is_file(self.path_from(page, address)):
            return self._file(page, address)  # Sphinx offers it as a download.
        if found := self._labels.get(fully_normalize_name(name)) or self._labels.get(term_key(name)):
            return Target(found)
        if address.endswith(tuple(self._suffixes)):
            document = self._document(page, address)  # Unlike a role, a link is not stopped at the root.
            return document if document.fault else Target(self.path_from(page, address), fault=LinkFault.NO_PAGE)
        as_written = super().find(page, link, "a")
        # Only a name that looks like an object's or has a project's prefix is taken to be defined elsewhere.
        if _OBJECT_NAME.fullmatch(name) and self._uses("autodoc", "autoapi", "intersphinx"):
            is_found = as_written and not as_written.fault and address
            return as_written if is_found else Target(self.path_from(page, name), fault=LinkFault.GENERATED)
        return as_written

    def _is_of_another_project(self, name: str, kind: str) -> bool:
        """Whether another project may define the name.

        Intersphinx looks a name up in other projects if it has their prefix, or else unless that is disabled.
        """
        projects = self._conf.get("intersphinx_mapping")
        if not self._uses("intersphinx") or projects == {}:
            return False
        prefix, colon, _ = name.partition(":")
        if colon and (not isinstance(projects, dict) or prefix.lower() in map(str.lower, projects)):
            return True
        disabled = strings(self._conf.get("intersphinx_disabled_reftypes", "std:doc"))
        return not any(fnmatchcase("std:" + kind.replace("ref", "label"), pattern) for pattern in disabled)

    def _may_make(self, name: str) -> bool:
        """Might an extension or a script write this source before the build?"""
        path = self.path_in(self.sources, name)
        is_ignored = any(self.file_at(path + suffix).fault is LinkFault.GENERATED for suffix in ("", *self._suffixes))
        return is_ignored or any(is_within(path, folder) for folder in self._generated_folders)

    @cached_property
    def _all_files(self) -> list[str]:
        return list(self.walk(self.sources))

    @cached_property
    def _documents(self) -> dict[str, str]:
        patterns = [*strings(self._conf.get("exclude_patterns")), *strings(self._conf.get("templates_path"))]
        excluded = re.compile("|".join(map(_glob_pattern, [*patterns, "_build", "**/_sources"])))
        paths = (path for path in self._all_files if path.endswith(tuple(self._suffixes)))
        return {self._name_of(path): path for path in paths if not excluded.match(relative(path, self.sources))}

    @cached_property
    def _copied(self) -> dict[str, str]:
        urls: dict[str, str] = {}
        for key, prefix in ("html_static_path", "/_static/"), ("html_extra_path", "/"):
            for entry in (self.path_in(self.folder, name) for name in strings(self._conf.get(key))):
                urls |= {path: prefix + relative(path, entry) for path in self.walk(entry)}
                urls |= {entry: prefix + os.path.basename(entry)} if self.workspace.is_file(entry) else {}
        return urls

    @cached_property
    def _labels(self) -> dict[str, str]:
        """The page of each label and glossary term."""
        labels: dict[str, str] = {}
        for page in self.pages():
            prefix = self._name_of(page) + ":" if self._conf.get("autosectionlabel_prefix_document") else ""
            parts = [page]
            for part in parts:
                outline = outline_of(part, text := self.read(part))
                titles = outline.titles if self._uses("autosectionlabel") else ()
                terms = map(term_key, outline.terms)
                names = (*outline.labels, *terms, *(fully_normalize_name(prefix + title) for title in titles))
                labels |= dict.fromkeys(names, page)
                parts += [one for one in self.included(part, text) if one not in parts]
        return labels

    @cached_property
    def _starts_of_labels(self) -> set[str]:
        counts = Counter(start_of(name) for name in self._labels if not name.startswith("term-"))
        return {start for start, count in counts.items() if start and count >= _LEAST_ALIKE}

    @cached_property
    def _unknown_labels(self) -> set[str]:
        """The labels that a `:ref:` asks for without a project's name, and that no page defines."""
        links = (link for page in self.pages() for link in outline_of(page, self.read(page)).links)
        names = {fully_normalize_name(link.target) for link in links if link.markup == ":ref:"}
        return {name for name in names.difference(self._labels, _BUILT_IN_PAGES) if ":" not in name}

    @cached_property
    def _lost_labels(self) -> set[str]:
        return lost_labels(self.sources)

    @cached_property
    def _docstring_labels(self) -> set[str]:
        files = self.walk(self.repository) if self._uses("autodoc", "autoapi", "autosummary") else ()
        code = (self.read(path) for path in files if path.endswith(".py") and "site-packages" not in path)
        return {fully_normalize_name(name) for text in code for name in re.findall(r"\.\. _([^:\n]+):\n", text)}

    @cached_property
    def _generated_folders(self) -> list[str]:
        names = strings(setting(self._conf, "sphinx_gallery_conf", "gallery_dirs"))
        names += strings(self._conf.get("apidoc_output_dir"))
        names += strings(self._conf.get("autoapi_root", "autoapi")) * self._uses("autoapi")
        names += strings(self._conf.get("autodoc2_output_dir", "apidocs")) * self._uses("autodoc2")
        names += strings([one.get("destination") for one in tables(self._conf.get("apidoc_modules"))])
        folders = [self.path_in(self.sources, name) for name in names]
        for page in self.pages() if self._uses("autosummary") else ():
            for directive in outline_of(page, self.read(page)).directives:
                if directive.name == "autosummary" and directive.options.get("toctree", ".").strip("./"):
                    folders.append(self.path_from(page, directive.options["toctree"]))
        return folders


def _read_conf(text: str) -> dict[str, Any]:
    """Read the settings that a `conf.py` spells out. The file is parsed, never run.

    A value that must be computed is None. A list has all that any branch of the file adds to it.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # It may be written for another version of Python.
        return {}
    settings: dict[str, Any] = {}
    for node in ast.walk(tree):
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=name), *_], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr() as value)
            ):
                settings.setdefault(name, _literal(value))
            case (
                ast.AugAssign(target=ast.Name(id=name), value=value)
                | ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="append" | "extend"), args=[value])
            ) if isinstance(settings.get(name), list):
                more = _literal(value)
                settings[name] += more if isinstance(more, list) else [more]
            case (
                ast.Call(func=ast.Attribute(value=ast.Name(id="intersphinx_mapping"), attr="update"))
                | ast.Subscript(value=ast.Name(id="intersphinx_mapping"), ctx=ast.Store())
                | ast.AugAssign(target=ast.Name(id="intersphinx_mapping"))
            ):
                settings["intersphinx_mapping"] = None  # A part of the projects must not pass for all of them.
    return settings


def _find_in_json(text: str, link: str, start: int) -> int:
    """The offset of a role's or a directive's target in a notebook, after `start` if it is there."""
    spellings = {re.escape(json.dumps(link, ensure_ascii=is_escaped)[1:-1]) for is_escaped in (False, True)}
    pattern = re.compile(rf"""(?<=[`<" ])(?:{"|".join(spellings)})(?=[`>"\\])""")
    found = pattern.search(text, start) or pattern.search(text)
    return found.start() if found else 0


def _glob_pattern(pattern: str) -> str:
    """One of `exclude_patterns` as a regular expression. Only `**` crosses a slash."""
    wildcards = {r"\*\*": ".*", r"\*": "[^/]*", r"\?": "[^/]"}
    return re.sub(r"\\\*\\\*|\\[*?]", lambda one: wildcards[one[0]], re.escape(pattern.rstrip("/"))) + "(?:/|$)"


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return list(map(_literal, items))
        case ast.Dict(keys=keys, values=values):
            return {str(_literal(key)): _literal(value) for key, value in zip(keys, values, strict=True)}
    return None
