"""The sites that have no generator's module: one that the config file states, and one that its links give away."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from urllib.parse import unquote

import msgspec

from antcrawl.extract.dialect import GITHUB, Dialect, github_slug
from antcrawl.extract.fences import outside_code
from antcrawl.model.faults import LinkFault
from antcrawl.model.layout import Inference, Layout
from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.model.plan import SiteRoot
from antcrawl.sources.file_kinds import kind_of_input
from antcrawl.sources.generators.configs import configs_in
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.generators.layout import LayoutSite
from antcrawl.sources.generators.registry import site_at
from antcrawl.sources.generators.site import Site, Target, is_internal, split_link
from antcrawl.sources.projects import LANGUAGE, LANGUAGE_SUFFIX, files_below, kebab_case, part_of
from antcrawl.support.batches import grouped
from antcrawl.support.workspace import Workspace

PAGE_SUFFIXES = (".md", ".mdx", ".markdown")
# A URL may leave out a number or a date, a route group, and the first suffix of `a.html.md`.
_UNPUBLISHED_NAMES = r"(?:^|(?<=/))(?:(?:\d+[-_.])+(?=[^\d/])|[(\[]\d+[)\]][-_. ]?|\([^/)]*\)/)|\.html$"
_OWN_ID = re.compile(
    r"(\n#{1,6} .*?)(\{/\* *#?([\w.:-]+) *\*/\}|\[#([\w.:-]+)\]|\\\{#([\w.:-]+)\\?\})(?=[ \t\r]*(?:\n|$))"
)
_ROUTE_FILE = re.compile(r"(?:src/)?(?:pages|app|routes)/(.+?)\.(?:[jt]sx?|astro|vue|svelte|mdx?|html)")
_NO_PART_OF_A_ROUTE = re.compile(r"\([^/]*\)/|(?:^|/)\+?(?:index|page|route)$")
_BARE_COMPONENT = re.compile(r"(?m)^<[A-Z][\w.]* */>\s*$")
_COMPONENT = re.compile(r"<([A-Z]\w*)([^<>]{0,1000})>")
_NAMING_ATTRIBUTE = re.compile(r"""(?:[iI]d|name|anchor|permalink|slug|title|label)=["']([\w -]+)["']""")
_TEMPLATES = (".njk", ".liquid", ".ejs", ".pug", ".hbs", ".astro", ".vue", ".svelte", ".jsx", ".tsx", ".js", ".rst")
_OF_ANY_BUILD = re.compile(
    r"(?:/.*)?/(?:(?:feed|rss|atom|sitemap|index)[\w-]*\.(?:xml|json|rss)|feed/?|rss/?|llms[\w-]*\.txt|robots\.txt)"
    r"|(?:/[^/]+)?/(?:tags?|categor(?:y|ies)|archives?|authors?|search)(?:/.*)?"
)


def own_ids(text: str) -> str:
    """Rewrite each way to give a heading an id as `{#id}`."""
    if "*/}" not in text and "[#" not in text and "\\{#" not in text:
        return text
    return _OWN_ID.sub(lambda one: one[1] + f"{{#{one[3] or one[4] or one[5]}}}".ljust(len(one[2])), "\n" + text)[1:]


def _hexo_slug(heading: str) -> str:
    plain = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", heading)))
    return re.sub(r"""[\s~`!@#$%^&*()\-_+=\[\]{}|\\;:"'<>,.?/]+""", "-", plain).strip("-")


def ids_of(slugs: str, folder: str, repository: str, workspace: Workspace) -> Dialect:
    """A dialect that makes the ids of headings in the style of this name."""
    if slugs in ("github", "hexo"):
        return Dialect(slug=github_slug if slugs == "github" else _hexo_slug)
    return site_at(SiteRoot(slugs, folder, repository), workspace).markdown


class _Pages(LayoutSite):
    """A folder of pages whose generator is not known, so that a page answers at any URL that is usual for it."""

    def urls_of(self, path: str) -> Iterator[str]:
        if path.endswith(_TEMPLATES) and is_within(path, self.sources) and not self._static_folder_of(path):
            yield self.prefix + self.route_of(posixpath.splitext(relative(path, self.sources))[0]).rstrip("/") + "/"
        yield from super().urls_of(path)

    def lookup(self, url: str) -> str | None:
        plain = url.removesuffix("index.html").removesuffix(".html")
        spellings = (url, plain, plain.removesuffix("README").removesuffix("index"))
        found = next(filter(None, map(super().lookup, spellings)), None)
        return found or self._by_other_url.get(plain.rstrip("/")) or self._dated(plain.rstrip("/"))

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        return _component_ids(text)

    def may_generate(self, url: str) -> bool:
        is_listing = url.rstrip("/") + "/" in self._folders
        return is_listing or bool(_OF_ANY_BUILD.fullmatch(url)) or super().may_generate(url)

    def _dated(self, url: str) -> str | None:
        """A post's URL has its date, which may come from anywhere."""
        return self._by_last_name.get(posixpath.basename(url)) if re.search(r"/(?:19|20)\d\d/", url) else None

    @cached_property
    def _by_last_name(self) -> dict[str, str]:
        return {posixpath.basename(url): path for url, path in self._by_other_url.items()}

    @cached_property
    def _by_other_url(self) -> dict[str, str]:
        """The URLs that front matter or tidied names give. This reads every page, so it waits for a link to fail."""
        tidied = msgspec.structs.replace(self.layout, names="lower", dropped=_UNPUBLISHED_NAMES)
        keys = {"slug_keys": ("slug", "id"), "alias_keys": ("aliases", "alias", "redirect_from", "redirectFrom")}
        layouts = [tidied, msgspec.structs.replace(tidied, names="slug"), msgspec.structs.replace(tidied, **keys)]
        layouts.append(msgspec.structs.replace(tidied, url_keys=("permalink", "url", "path", "route", "slug")))
        sites = [LayoutSite(self.folder, self.repository, self.workspace, layout) for layout in layouts]
        urls = ((url, page) for page in self.pages() for site in sites for url in site.page_urls(page))
        found = {url.removesuffix(".html").rstrip("/"): page for url, page in urls}
        return dict(sorted(self._respelt_urls(), key=self._is_in_own_language)) | found

    def _respelt_urls(self) -> Iterator[tuple[str, str]]:
        """The URLs of pages whose names are in camel case, or end in a language as `a.zh-CN.md` does."""
        for page in self.pages():
            stem = posixpath.splitext(relative(page, self.sources))[0]
            language = LANGUAGE_SUFFIX.search(stem)
            route = self.route_of(LANGUAGE_SUFFIX.sub("", stem))
            for url in ((self.prefix + one).rstrip("/") for one in (route, kebab_case(route))):
                yield from ((start + url, page) for start in ("", *([f"/{language[1]}"] if language else ())))

    def _is_in_own_language(self, pair: tuple[str, str]) -> int:
        """Rank the pages that could have one URL: the last wins."""
        language = LANGUAGE_SUFFIX.search(posixpath.splitext(pair[1])[0])
        return 1 if not language else 2 if f"/{language[1]}/" in pair[0] + "/" else language[1].startswith("en")

    @cached_property
    def _folders(self) -> set[str]:
        return super()._folders | {url[: slash.end()] for url in self._by_other_url for slash in re.finditer("/", url)}

    def _find_relative(self, page: str, link: str, element: str) -> Target | None:
        """The page's own URL may be a tidied one."""
        target = super()._find_relative(page, link, element)
        address, fragment = split_link(link)
        urls = self.readings(page, address) if target and target.fault else ()
        return next((Target(found, fragment) for found in map(self.lookup, urls) if found), target)

    def readings(self, page: str, address: str) -> Iterator[str]:
        """The URLs to which a relative link may lead from those that its page may have."""
        for url in self._other_urls_of.get(page, ()):
            for folder in (posixpath.dirname(url), url):
                yield posixpath.normpath(posixpath.join(folder or "/", address))

    @cached_property
    def _other_urls_of(self) -> dict[str, list[str]]:
        return grouped(self._by_other_url, self._by_other_url.__getitem__)


class StatedSite(_Pages):
    """A site as a `[[site]]` table gives it."""

    is_stated = True

    def __init__(self, layout: Layout, folder: str, repository: str, workspace: Workspace) -> None:
        super().__init__(folder, repository, workspace, msgspec.structs.replace(layout, suffixes=PAGE_SUFFIXES))

    def dialect(self, path: str) -> Dialect:
        return self._dialects[path.endswith(".mdx")]

    def _is_foreign(self, url: str) -> bool:
        return self.prefix != "/" and super()._is_foreign(url)

    @cached_property
    def _dialects(self) -> list[Dialect]:
        from antcrawl.extract.markdown.mdx import MDX

        ids = ids_of(self.layout.slugs, self.folder, self.repository, self.workspace)
        return [
            _with_ids(one, slug=ids.slug, other_slug=ids.other_slug, repeat=ids.repeat) for one in (self.markdown, MDX)
        ]


class InferredSite(Site):
    """Adds to GitHub's rules: a link is good if it works by those, or at the URLs that were inferred."""

    is_inferred = True

    def __init__(self, inference: Inference, folder: str, repository: str, workspace: Workspace) -> None:
        super().__init__(folder, repository, workspace)
        self._inference = inference
        self._parts = {self.path_in(folder, name) for name in inference.parts}
        self._static = [(self.path_in(folder, name), url) for name, url in inference.static]
        # A generator may keep its own files in a hidden folder, which the search leaves out.
        hidden = (name for name in workspace.listing(folder) if name[0] == ".")
        self._static += ((self.path_in(folder, f"{name}/public"), "/") for name in hidden)
        static = tuple(name for name, url in inference.static if url == "/")
        if "public" not in static and workspace.is_file(os.path.join(folder, "public", "_redirects")):
            static += ("public",)
        self._trees = [self._tree(name, url, static) for name, url in inference.pages]
        self._anchors_in = cache(self.anchors_of)
        self.sources = self._trees[0].sources if self._trees else folder
        self.inferred_folders = (*(tree.sources for tree in self._trees), *self._parts)

    def owns(self, path: str) -> bool:
        if not path.lower().endswith(PAGE_SUFFIXES) or not is_within(path, self.folder):
            return False
        part = self.workspace.once(part_of, os.path.dirname(path), self.repository)
        return part.folder in self._parts and not kind_of_input(path, self.repository, self.workspace)

    def files(self) -> Iterator[str]:
        return iter(self.workspace.once(files_below, self.folder, self.repository, False))

    def urls_of(self, path: str) -> Iterator[str]:
        return (url for tree in self._trees for url in tree.urls_of(path))

    def lookup(self, url: str) -> str | None:
        return next(filter(None, (tree.lookup(url) for tree in self._trees)), None)

    def may_generate(self, url: str) -> bool:
        return any(tree.may_generate(url) for tree in self._trees)

    def dialect(self, path: str) -> Dialect:
        return self._dialects[path.endswith(".mdx")]

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        return _component_ids(text)

    def has_known_ids(self, path: str) -> bool:
        return False

    def find(self, path: str, link: str, element: str) -> Target | None:
        address, fragment = split_link(link)
        if not address or not is_internal(link):
            return None
        is_rooted = address.startswith("/")
        on_github = self.path_in(self.repository, address) if is_rooted else self.beside(path, address)
        if not is_within(on_github, self.repository) or self.workspace.is_file(on_github):
            return None
        for folder, url in self._static:
            if address.startswith(url) and self.workspace.is_file(file := self.path_in(folder, address[len(url) :])):
                return Target(file, fragment)
        own, failed = self._tree_of(path), None
        for tree in [own, *self._trees] if is_rooted else [own]:
            if is_rooted and tree.layout.url is None:
                continue
            target = tree.find(path, link, element)
            if target and not target.fault:
                return self._translated(path, target, tree) if is_rooted else target
            is_nearer = not failed or (failed.fault is LinkFault.OTHER_SITE and address.startswith(tree.prefix))
            failed = target if is_nearer else failed
        if self.workspace.exists(on_github):
            return None
        if not is_rooted and (found := next(filter(None, map(self.lookup, own.readings(path, address))), None)):
            return Target(found, fragment)
        if is_rooted and (elsewhere := self._elsewhere(address)):
            return elsewhere
        # A link that names a file keeps the message and the suggestions that GitHub's rules give it.
        names_file = posixpath.splitext(address)[1] not in ("", ".html") and not is_rooted
        return None if names_file or not self._trees else failed

    def _translated(self, path: str, target: Target, tree: _Pages) -> Target:
        """A translation's link may lead to the page in its own language. It does if the fragment is there."""
        above, default = os.path.split(tree.sources)
        own = path[len(above) + 1 :].partition(os.sep)[0] if is_within(path, above) else default
        if own == default or not (target.fragment and LANGUAGE.fullmatch(own) and LANGUAGE.fullmatch(default)):
            return target
        twin = os.path.join(above, own) + target.path.removeprefix(tree.sources)
        is_there = self.workspace.is_file(twin) and unquote(target.fragment) in self._anchors_in(twin)
        return Target(twin, target.fragment) if is_there else target

    def _elsewhere(self, url: str) -> Target | None:
        """Find a URL among the project's other routes, or in its configs, as a redirect or a section that is added."""
        route = url.rstrip("/")
        if page := self._routes.get(route):
            return Target(page)
        section = self.missing_section(posixpath.dirname(route))
        spellings = [re.escape(route)]
        if section:  # Its path or its name may stand alone, or before a parameter.
            spellings += [re.escape(one) + r"(?:/[:*($].*?)?" for one in (section[:-1], section.split("/")[-2])]
        is_named = re.search(rf"""["'` ](?:/:\w+)?(?:{"|".join(spellings)})/?(?:["'`]|: )""", self._configs)
        if is_named or any(pattern.fullmatch(route) for pattern in self._open_routes):
            return Target(self.path_in(self.sources, url), fault=LinkFault.GENERATED)
        return None

    def _tree(self, name: str, url: str | None, static: tuple[str, ...] = ()) -> _Pages:
        layout = Layout(pages=name, url=url, static=static, suffixes=PAGE_SUFFIXES)
        return _Pages(self.folder, self.repository, self.workspace, layout)

    def _tree_of(self, path: str) -> _Pages:
        """The pages among which a file's relative links are looked up."""
        if holders := [tree for tree in self._trees if is_within(path, tree.sources)]:
            return max(holders, key=lambda tree: len(tree.sources))
        return self._unplaced

    @cached_property
    def _unplaced(self) -> _Pages:
        return self._tree(self._inference.parts[0] if len(self._parts) == 1 else ".", None)

    @cached_property
    def _folders(self) -> set[str]:
        return {folder for tree in self._trees for folder in tree._folders}

    @cached_property
    def _configs(self) -> str:
        """The scripts that configure the build. A list of menus would name a deleted page too."""
        texts = self.workspace.once(configs_in, self.folder, self.repository)
        is_read = re.compile(r"config|redirect|rewrite|gatsby-node|vercel|netlify").search
        return "\n".join(text for path, text in texts.items() if is_read(relative(path, self.folder)))

    @cached_property
    def _routes(self) -> dict[str, str]:
        """The files that a web framework makes pages of, by their routes."""
        found = ((_ROUTE_FILE.fullmatch(relative(path, self.folder)), path) for path in self.files())
        names = ((_NO_PART_OF_A_ROUTE.sub("", one[1]), path) for one, path in found if one)
        return {f"/{name}".rstrip("/"): path for name, path in names}

    @cached_property
    def _open_routes(self) -> list[re.Pattern[str]]:
        """Patterns for the routes with parameters, but for those that serve the pages that we know."""
        written = (re.escape(route) for route in self._routes if "[" in route)
        many = (re.sub(r"/(?:\\\[)+\\\.\\\.\\\.[^/]*", "(?:/.+)?", route) for route in written)
        patterns = [re.compile(re.sub(r"\\\[[^/]*\\\]", "[^/]+", route)) for route in many]
        urls = [url.rstrip("/") for tree in self._trees for page in tree.pages() for url in tree.page_urls(page)]
        return [pattern for pattern in patterns if not any(map(pattern.fullmatch, urls))]

    @cached_property
    def _dialects(self) -> list[Dialect]:
        from antcrawl.extract.markdown.mdx import MDX

        slugs = self._inference.slugs
        slug = None if slugs == "github" else ids_of(slugs, self.folder, self.repository, self.workspace).slug
        return [_with_ids(one, other_slug=slug) for one in (GITHUB, MDX)]


def _component_ids(text: str) -> Iterator[Anchor]:
    """A component may make an id of its name, or of an attribute that names something.

    One that stands alone on its line, with no attributes and no children, brings a text that may have any id.
    """
    if _BARE_COMPONENT.search(text) and _BARE_COMPONENT.search(outside_code(text)):
        return iter([AnchorPattern()])
    tags = _COMPONENT.findall(text)
    names = {name for tag, attributes in tags for name in (tag, *_NAMING_ATTRIBUTE.findall(attributes))}
    if any("{" in attributes and attributes.endswith("/") for _, attributes in tags):
        names.update(re.findall(r"\b[A-Z]\w+\.([A-Z]\w+)", text))  # It may list the parts that the text mentions.
    return map(AnchorPattern, sorted(names | set(map(github_slug, names))))


def _with_ids(dialect: Dialect, **ids: object) -> Dialect:
    """The dialect with these rules for ids, and with each way to give a heading one."""
    before = dialect.prepare
    prepare = (lambda text: before(own_ids(text))) if before else own_ids
    return replace(dialect, heading_ids=True, attributes=True, prepare=prepare, **ids)  # type: ignore[arg-type]
