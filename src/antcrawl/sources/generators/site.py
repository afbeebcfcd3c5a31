"""What all generators share: a table from the built site's URLs to source files, and how a link is looked up in it.

A `path` is an absolute path, and is read through the site's `workspace`. A `url` is a path on the built site,
unescaped, from the site's own root: it starts with `/` and lacks the base path. A site is made once for each workspace,
also where it owns no file, so costly work belongs in a `cached_property`.
"""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import chain
from typing import Any, ClassVar, NamedTuple
from unicodedata import normalize
from urllib.parse import unquote, urljoin

from antcrawl.extract.dialect import Dialect
from antcrawl.extract.extractor import Reference, Resource
from antcrawl.extract.registry import format_of_path
from antcrawl.extract.resolver import Resolved, has_placeholder
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor
from antcrawl.model.request import MAX_REDIRECTS
from antcrawl.model.urls import normalize as normalize_url
from antcrawl.sources.folder import file_url
from antcrawl.sources.generators.files import is_within, may_read, read_config, relative, walk
from antcrawl.sources.git.ignores import IgnoreRules
from antcrawl.sources.git.remotes import file_prefixes
from antcrawl.sources.hosts import Hosting
from antcrawl.sources.link_parts import EXTERNAL as EXTERNAL
from antcrawl.sources.link_parts import is_internal as is_internal
from antcrawl.sources.link_parts import split_link as split_link
from antcrawl.sources.link_parts import without_base as without_base
from antcrawl.sources.redirect_rules import RedirectRules, load_rules
from antcrawl.support.errors import UsageError
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.workspace import Workspace

_OWNERS_SITE = lazy_pattern(r"github\.com/([^/]+)/\1\.github\.(?:io|com)/", re.IGNORECASE)


class Target(NamedTuple):
    """Where a link leads. Without a fault, the file is looked for on disk, and the fragment among its anchors."""

    path: str  # With a fault, this is where the file would be, or a label. For another host, it is a URL.
    fragment: str = ""
    fault: LinkFault | None = None


class Site:
    """How one generator turns a folder's sources into pages.

    Subclass it for a generator. `__init__` reads the config, and must also work where there is none.
    """

    markdown = Dialect()
    is_editor: ClassVar[bool] = False  # It only shows the files, which a generator may publish too.
    is_service: ClassVar[bool] = False  # No build needs its config, which often stays when a generator takes over.
    page_suffixes: tuple[str, ...] = (".md",)
    # What a static host tries for a URL that does not end in a slash.
    url_endings: ClassVar[tuple[str, ...]] = ("", ".html", "/index.html")
    names_pages: ClassVar[bool] = False  # `names_of` gives something.
    rewrites_html: ClassVar[bool] = True  # If it is false, `find` gets the element `html` for any link in a tag.
    has_router: ClassVar[bool] = True  # If it is false, the host alone decides whether `/a` or `/a/` finds `a.html`.
    built_in_urls: ClassVar[str] = ""  # This pattern matches the URLs that any build may have without a source.
    alias_keys: tuple[str, ...] = ()  # These keys of a page's front matter list its old URLs.
    base_url: str | None = None  # This is the base path, where links leave it out and so `base` is the root.
    has_clean_urls = False  # Its links leave out `.html`, which the host adds.
    is_stated: ClassVar[bool] = False  # The user has said what its rules are.
    is_inferred: ClassVar[bool] = False  # Only its links speak for its rules.
    inferred_folders: tuple[str, ...] = ()  # An inferred site seems to take its pages from these.

    def __init__(self, folder: str, repository: str, workspace: Workspace) -> None:
        self.folder = folder  # This folder holds the config.
        self.repository, self.workspace = repository, workspace
        self.sources = folder  # This folder holds the pages.
        self.base: str | None = "/"  # the path at which it is published, with both slashes; None if unknown
        self.static: list[str] = []  # These folders are served at the root.
        self.published_at = ""  # This URL of the site, if the config has one, may show its host.
        self.redirects: dict[str, str] = {}  # from a URL to a link, which is read from that URL
        self.makes_own_ids = False  # The config has its own way to make the ids of headings.
        self._first_url = cache(lambda path: next(filter(None, self.urls_of(path)), None))
        self._ignored = workspace.once(IgnoreRules, repository)

    # What a generator says.

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        """Is this the folder of a site? Asked only if it holds one of the names in the `registry`."""
        return True

    def siblings(self) -> "Mapping[str, Site]":
        """The further sites whose configs are in the same folder, by the names of those files."""
        return {}

    def owns(self, path: str) -> bool:
        """Do this file's links follow the site's rules, and not GitHub's?"""
        return is_within(path, self.sources) and path.lower().endswith(self.page_suffixes)

    def files(self) -> Iterable[str]:
        """All that may be published: pages, images and static files."""
        return self.walk(self.sources)

    def urls_of(self, path: str) -> Iterable[str]:
        """The file's own URL, then its aliases. Nothing if it is not published. A folder's URL ends with a slash."""
        return ["/" + relative(path, self.sources)]

    def names_of(self, path: str) -> Iterable[str]:
        """What navigation may call a page, other than its path and its URL."""
        return ()

    def usual_paths(self, url: str) -> Iterable[str]:
        """Where the source of a URL would usually lie, without its suffix, if that is not in `sources`."""
        return ()

    def translations_of(self, path: str, new_path: str) -> Iterable[tuple[str, str]]:
        """Where the translations of a file or a folder may lie, each with the path that it needs if that is moved."""
        return ()

    def listed_by_patterns(self) -> set[str]:
        """The pages that a wildcard puts into the navigation."""
        return set()

    def draft_url(self, path: str) -> str | None:
        """The URL that a page would have if it were not held back, as a draft is. Such pages may link to each other."""
        return None

    def has_computed_url(self, path: str) -> bool:
        """Whether code decides a page's URL, so that `urls_of` gives only a stand-in."""
        return False

    def likely_urls_of(self, path: str) -> Iterable[str]:
        """Further URLs that the file has with some versions of the generator, or on some machines."""
        return ()

    def url_of_name(self, name: str) -> str:
        """The URL of a page with this path from `sources`, without its suffix. The page need not exist."""
        return f"/{name}.html"

    def language_prefix(self, url: str) -> str:
        """The first folder of a URL, such as `/de`, if it stands for one of the site's languages."""
        return ""

    def must_list(self, path: str) -> bool:
        """Whether the page is surely in the navigation only if a file names it there."""
        return False

    def may_generate(self, url: str) -> bool:
        """Might the build make this URL, which no source has?"""
        return bool(re.fullmatch(self.built_in_urls, url))

    def expand(self, path: str, raw: str, element: str) -> str:
        """The link once the variables and abbreviations that the config defines are filled in."""
        return raw

    def find(self, path: str, link: str, element: str) -> Target | None:
        """Where a link in `path` leads; None for another host or an unknown template expression.

        Override it for the links that the generator rewrites, and leave the rest to this, which acts as a browser.
        `element` is `a`, `img` and so on, or what an extractor or `references` called the generator's own syntax.
        """
        if not is_internal(link):
            return None
        address, fragment = split_link(link)
        if not address:
            return Target(path, fragment)
        # Where the base is unknown, a stand-in shows which links climb out of the site.
        base = self.base or "/\0/"
        if not address.startswith("/"):
            address = posixpath.dirname(base + self.url_of(path)[1:]) + "/" + address
        url = "/" + posixpath.normpath(address).lstrip("/")
        url += "/" * (address.endswith(("/", "/.", "/..")) and url != "/")
        if (url + "/").startswith(base):
            return self.at_url(url[len(base) - 1 :] or "/", fragment)
        if link.startswith("/") and self.base is None:
            return self.at_url(url, fragment)
        # A relative link that climbs one folder too far has lost only the last part of the base.
        above = "/" if link.startswith("/") else posixpath.dirname(base[:-1]).rstrip("/") + "/"
        own_url = url[len(above) - 1 :] if self.base and url.startswith(above) else "/"
        is_own = own_url not in ("/", "/index.html") and self.lookup(own_url)
        return Target(self.path_in(self.sources, url), fault=LinkFault.NO_BASE if is_own else LinkFault.OTHER_SITE)

    def find_in_html(self, path: str, link: str, element: str) -> Target | None:
        """As `find`, for a link written as an HTML tag, which some generators do not rewrite."""
        return self.find(path, link, element if self.rewrites_html else "html")

    def dialect(self, path: str) -> Dialect:
        return self.markdown

    def has_known_ids(self, path: str) -> bool:
        """Are the ids of this page's headings surely the dialect's?"""
        return not self.makes_own_ids

    def is_other_version(self, path: str, address: str, target: str) -> bool:
        """Whether `target` is in another version of the docs than the route `address` in the file `path` asks for."""
        return False

    def references(self, path: str, text: str) -> Iterable[Reference]:
        """The links in the generator's own syntax that the format's parser does not see. Each goes to `find`."""
        return ()

    def included(self, path: str, text: str) -> Iterable[str]:
        """The files whose content becomes part of this page."""
        return ()

    def own_anchors(self, path: str, text: str) -> Iterable[Anchor]:
        """Anchors that the parser does not see. An `AnchorPattern` stands for those that only may exist."""
        return ()

    def taxonomies(self) -> list[str]:
        """The keys of front matter whose values get a page or an anchor for as long as some page has them."""
        return ["tags"]

    def shared_state(self, path: str, text: str) -> object:
        """What the links of other pages depend on in this text, besides its front matter, anchors and includes.

        `--changed` reads every page if an edit changes this value.
        """
        return None

    # What it can use.

    def lookup(self, url: str) -> str | None:
        """The source that is published at a URL."""
        url = normalize("NFC", url)
        endings = ("index.html",) if url.endswith("/") else self.url_endings
        return next((self._by_url[url + ending] for ending in endings if url + ending in self._by_url), None)

    def at_url(self, url: str, fragment: str = "") -> Target:
        found = self.lookup(url)
        page_of_host = None if self.has_router else self._page_with_suffix(url, found)
        is_served = self._hosting.adds_html(url.endswith("/")) if page_of_host else bool(found)
        if is_served:
            return Target(page_of_host or found or "", fragment)
        if moved := self._redirected(url, fragment):
            return moved
        path = self.path_in(self.sources, url)
        page = path.removesuffix(".html")
        source = path if os.path.splitext(page)[1] else page + self.page_suffixes[0]
        index = os.path.join(page, "index" + self.page_suffixes[0])
        is_generated = (
            is_served is None
            or self.may_generate(url)
            or self._hosting.answerer_of(url)
            or any(map(self._is_left_to_build, (source, index, *(self.path_in(one, url) for one in self.static))))
        )
        if not is_generated and self._may_be_project_page(url):
            return Target(path, fault=LinkFault.OTHER_SITE)
        return Target(path, fault=LinkFault.GENERATED if is_generated else LinkFault.NO_PAGE)

    def file_at(self, path: str, fragment: str = "") -> Target:
        """The target of a link that names a file, whether or not the file has a URL."""
        if not is_within(path, self.repository):
            is_checkout = os.path.exists(os.path.join(self.repository, ".git"))  # Without it, the top is only a guess.
            fault = LinkFault.OUTSIDE if is_checkout and not self.workspace.exists(path) else LinkFault.OTHER_SITE
            return Target(path, fault=fault)
        return Target(path, fragment, LinkFault.GENERATED if self._is_left_to_build(path) else None)

    def missing(self, path: str) -> Target:
        """The target of a link that names a file which the site does not publish."""
        if self.workspace.exists(path) or not is_within(path, self.repository):
            return Target(path, fault=LinkFault.NOT_PUBLISHED if self.workspace.exists(path) else LinkFault.NO_PAGE)
        return self.file_at(path)

    def all_urls(self) -> Iterable[str]:
        return self._by_url.keys()

    def has_section(self, url: str) -> bool:
        """Whether the site has anything below a URL that ends in a slash, other than an index page."""
        return url in self._folders

    def missing_section(self, folder: str) -> str | None:
        """The outermost folder of a rooted path under which the site publishes nothing."""
        names = without_base(folder.rstrip("/") + "/", self.base or "/").split("/")[1:-1]
        above = ("/" + "/".join(names[:count]) + "/" for count in range(1, len(names) + 1))
        return next((one for one in above if not self.has_section(one)), None)

    def has_url_ending(self, ending: str) -> bool:
        return any(url.endswith(ending) for url in self._by_url)

    def has_url(self, path: str) -> bool:
        return self._first_url(path) is not None

    def url_of(self, path: str) -> str:
        """The URL against which a file's relative links are resolved."""
        return self._first_url(path) or self.draft_url(path) or "/" + relative(path, self.sources)

    def page_of(self, path: str) -> str:
        """The page in which a file's links end up: the file itself, unless it is only included in another."""
        return path if self.has_url(path) else self.includers.get(path, path)

    @staticmethod
    def path_in(folder: str, address: str) -> str:
        return os.path.normpath(os.path.join(folder, address.lstrip("/")))

    def beside(self, path: str, address: str) -> str:
        return self.path_in(os.path.dirname(path), address)

    def path_from(self, path: str, address: str) -> str:
        """The path that a link in `path` spells, where a leading slash stands for the folder of sources."""
        return self.path_in(self.sources, address) if address.startswith("/") else self.beside(path, address)

    def read(self, path: str) -> str:
        """A file's text. Empty if it is missing, private or outside the repository."""
        return self.workspace.text(path) if may_read(path, self.repository, self.workspace) else ""

    def read_config(self, path: str) -> dict[str, Any]:
        """A YAML, TOML or JSON file, or nothing if there is none. Raises `UsageError` if it is malformed."""
        return read_config(path, self.repository, self.workspace)

    def walk(self, folder: str) -> Iterator[str]:
        """Every file below a folder."""
        return walk(folder, self.repository, self.workspace)

    def pages(self) -> Iterator[str]:
        return filter(self.owns, self.files())

    def anchors_of(self, path: str, page: str | None = None) -> list[Anchor]:
        """The anchors that a file itself gives, as for an index of labels. `page` is the page that includes it."""
        text = self.read(path)
        resource = Resource(file_url(path), text.encode(), "utf-8", needs_links=False, site=self, path=page or path)
        resource.workspace = self.workspace
        return [*(format_of_path(path).extract(resource).anchors or ()), *self.own_anchors(path, text)]

    @cached_property
    def includers(self) -> dict[str, str]:
        """For each included file, the first page that includes it. This reads every page."""
        pairs = [(part, page) for page in self.pages() for part in self.included(page, self.read(page))]
        return dict(reversed(pairs))

    def _may_be_project_page(self, url: str) -> bool:
        """Below an owner's site on GitHub Pages, each of the owner's other repositories may have a folder."""
        first = url.split("/")[1]
        is_free = self.base == "/" and "." not in first and not self.has_section(f"/{first}/")
        return is_free and self._is_owners_site

    @cached_property
    def _is_owners_site(self) -> bool:
        return any(_OWNERS_SITE.match(prefix) for prefix in file_prefixes(self.repository))

    def _page_with_suffix(self, url: str, found: str | None) -> str | None:
        """For `/a` or `/a/`, give the source of `/a.html`, unless a file or a folder has the URL as it is."""
        if url.endswith(".html") or (found and url.endswith("/")):
            return None
        url = normalize("NFC", url.rstrip("/"))
        return None if url in self._by_url or url + "/index.html" in self._by_url else self._by_url.get(url + ".html")

    @cached_property
    def _hosting(self) -> Hosting:
        return Hosting(self.folder, self.workspace, self.published_at, is_built=False)

    @cached_property
    def _drafts(self) -> dict[str, str]:
        """The pages that are held back, by the paths that a failed link to one may have."""
        urls = ((path, url) for path in self.files() if (url := self.draft_url(path)))
        return {
            name: path
            for path, url in urls
            for name in (path, self.path_in(self.sources, url), self.path_in(self.sources, url.removesuffix(".html")))
        }

    def _redirected(self, url: str, fragment: str) -> Target | None:
        for _ in range(MAX_REDIRECTS):
            spellings = (url, url.rstrip("/"), url + "/", url + "index.html", url.removesuffix("index.html"))
            by_host = (rule.destination(url, {}) for rule in self._host_rules.near([url]))
            if (link := next(filter(None, chain(map(self.redirects.get, spellings), by_host)), None)) is None:
                break
            address, own_fragment = split_link(link)
            if EXTERNAL.match(link):
                return Target(link if own_fragment else f"{link}#{fragment}")
            url, fragment = urljoin(url, address), own_fragment or fragment
            if found := self.lookup(url):
                return Target(found, fragment)
            if self.may_generate(url):
                return Target(self.path_in(self.sources, url), fault=LinkFault.GENERATED)
        return None

    @cached_property
    def _host_rules(self) -> RedirectRules:
        """The redirects of `_redirects`, `netlify.toml` and `vercel.json`, without the rules for a fallback page."""
        listing = self.lookup("/_redirects")
        try:
            rules = load_rules(os.path.dirname(listing) if listing else self.folder, self.workspace, is_built=False)
        except UsageError:
            rules = []
        return RedirectRules(rule for rule in rules if not (rule.host or rule.is_fallback))

    def _is_left_to_build(self, path: str) -> bool:
        """A missing file that Git ignores is one that a script writes before the build."""
        if (
            self.workspace.exists(path)
            or not is_within(path, self.repository)
            or not (cause := self._ignored.cause(path))
        ):
            return False
        return not is_within(self.sources, cause)

    @cached_property
    def _folders(self) -> set[str]:
        urls = (url.removesuffix("/index.html") for url in self._by_url)
        return {url[: slash.end()] for url in urls for slash in re.finditer("/", url)}

    @cached_property
    def _by_url(self) -> dict[str, str]:
        own: dict[str, str] = {}
        aliases: dict[str, str] = {}
        for path in self.files():
            for number, url in enumerate(chain(self.urls_of(path), self.likely_urls_of(path))):
                (aliases if number else own)[normalize("NFC", url) + "index.html" * url.endswith("/")] = path
        return aliases | own

    # What the reader of a file calls.

    def prepare(self) -> None:
        """Build the tables that most links need, so that the forks that read the files share them."""
        self.lookup("/")

    def resolve(self, path: str, raw: str, element: str, in_html: bool = False) -> Resolved | None:
        link = self.expand(path, raw.strip(), element)
        target = (self.find_in_html if in_html else self.find)(path, link, element)
        if target and target.fault and self.draft_url(path) and (draft := self._drafts.get(target.path)):
            target = Target(draft, target.fragment or ("" if has_placeholder(link) else split_link(link)[1]))
        if target and target.fault is LinkFault.NO_PAGE and (address := split_link(link)[0]).endswith(".md"):
            is_generated = not address.startswith("/") and self._is_left_to_build(self.beside(path, address))
            target = target._replace(fault=LinkFault.GENERATED) if is_generated else target
        if target is None:
            url = normalize_url(link) if link != raw.strip() and not has_placeholder(link) else None
            return Resolved(url) if url else None
        return resolved(target)

    def added_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        yield from self.own_anchors(path, text)
        seen, pending = {path}, list(self.included(path, text))
        while pending:
            if (part := pending.pop()) not in seen:
                seen.add(part)
                yield from self.anchors_of(part, path)
                pending += self.included(part, self.read(part))


def resolved(target: Target) -> Resolved | None:
    """Give a target the form in which a file's reader takes it. None if it is no valid URL."""
    if target.fault:
        return Resolved(file_url(target.path) if os.path.isabs(target.path) else target.path, target.fault)
    url = f"{file_url(target.path)}#{target.fragment}" if os.path.isabs(target.path) else normalize_url(target.path)
    return Resolved(url) if url else None


def base_path(url: object) -> str:
    """The path of a site's URL or base, with both slashes."""
    path = re.sub(r"^(?:\w+:)?//[^/]*", "", url).strip("./") if isinstance(url, str) else ""
    return f"/{unquote(path)}/" if path else "/"
