"""The definition of a crawl: its mode, starts and settings. A store keeps it, so any process can resume the crawl."""

import os
from enum import Enum, auto
from typing import Any, Literal

import msgspec

from antcrawl.model.layout import Inference, Layout
from antcrawl.model.secrets import Secret
from antcrawl.model.urls import LOCAL_HOST, host_of

Mode = Literal["check", "crawl"]

# Kinds of address that are refused unless a start is on one, or --allow-private is given.
LOOPBACK, PRIVATE, LINK_LOCAL = 1, 2, 4
ALL_NETWORKS = LOOPBACK | PRIVATE | LINK_LOCAL

# Site generators: the value of --generator, and the name that reports show.
GENERATORS = {
    "mkdocs": "MkDocs",
    "docusaurus": "Docusaurus",
    "docusaurus1": "Docusaurus 1",
    "vitepress": "VitePress",
    "mdbook": "mdBook",
    "hugo": "Hugo",
    "jekyll": "Jekyll",
    "sphinx": "Sphinx",
    "starlight": "Starlight",
    "nextra": "Nextra",
    "fumadocs": "Fumadocs",
    "mintlify": "Mintlify",
    "quarto": "Quarto",
    "myst": "MyST",
    "zola": "Zola",
    "eleventy": "Eleventy",
    "vuepress": "VuePress",
    "docsify": "docsify",
    "docfx": "DocFX",
    "gitbook": "GitBook",
    "wiki": "GitHub wiki",
    "obsidian": "Obsidian",
}
INFERRED, STATED = "inferred", "stated"  # These label a site that has no generator.


class Purpose(Enum):
    """What one run does with its store."""

    START = auto()  # It starts or resumes the work, as `check` and `crawl` do.
    JOIN = auto()  # It is a worker, and joins the work that another run started.
    REFRESH = auto()
    RECHECK = auto()  # It requests a few rows again, and does not count as a run.
    INSPECT = auto()  # It looks at a URL or two, as `links` does.


_FEW_MOUNTS = 16  # So many are quicker to try in turn than to look up.


class Mount(msgspec.Struct, frozen=True):
    """A local folder from which the URLs under `prefix` are read."""

    prefix: str  # the folder's own file: URL, or --base-url
    folder: str  # absolute
    label: str  # the folder as the user would type it
    is_root: bool = True  # `..` stops here, as at the root of a site
    is_repository: bool = False  # served as by GitHub: a folder needs no index page
    is_checkout: bool = False  # it has a .git, so it is known to be the top of its repository


class SiteRoot(msgspec.Struct, frozen=True, omit_defaults=True):
    """A site whose sources are read by its generator's rules."""

    generator: str  # as --generator names it
    folder: str  # absolute; holds the generator's config
    repository: str  # the folder of its mount
    layout: Layout | None = None  # With this, the site has no generator's module, and `generator` is only a label.
    inference: Inference | None = None  # The same holds with this.
    config: str = ""  # This names the config file of a further site in the same folder.

    def describe(self) -> str:
        """What the scope line says of it."""
        if self.generator in GENERATORS or not (model := self.inference or self.layout):
            return GENERATORS.get(self.generator, self.generator)

        def name(folder: str) -> str:
            return os.path.relpath(os.path.join(self.folder, folder), self.repository).replace(os.sep, "/")

        if isinstance(model, Inference):
            facts = [f"{name(folder)} at {url}" for folder, url in (*model.pages, *model.static)]
            facts = facts or [f"a site in {' and '.join(map(name, model.parts))}"]
        else:
            facts = [f"{name(model.pages)} at {model.url}", *(f"{name(folder)} at /" for folder in model.static)]
        facts += [] if model.slugs == "github" else [f"slugs as {model.slugs}"]
        return f"{self.generator}: {', '.join(facts)}"


class Plan(msgspec.Struct, omit_defaults=True, dict=True):
    mode: Mode
    starts: list[str]
    mounts: list[Mount] = []
    settings: dict[str, Any] = {}  # without secrets
    networks: int = 0
    has_credentials: bool = False
    run: int = 1
    read_alike_since: int = 0  # the first run with the present link options; links of earlier runs must be read again
    known_since: int = 0  # the first run of a check whose pages this one should find again; 0 if there is none
    started_at: float = 0.0
    purpose: Purpose = Purpose.START  # This is that of the present run, and is never stored.
    unread: dict[str, int] = {}  # by suffix: the files that may hold links and that no format reads
    sites: list[SiteRoot] = []
    navigation: list[str] = []  # These starts were added for their menus and redirects, and only those are read.
    has_spider: bool = False  # Handlers decide what is followed and kept; see `config/profile.py`.
    has_render_hook: bool = False
    selectors: list[str] = []  # Rules need the elements that match these, so each page's result keeps them.
    keeps_facts: bool = False  # Rules need each page's `PageFacts`, and the run keeps no bodies.
    keeps_sketches: bool = False  # A comparison needs a sample of each page's text, and the store is temporary.
    secrets: list[Secret] = []  # The starts have marks in their place, and this is the only copy in a store.

    def mount_of(self, url: str) -> Mount | None:
        """The first mount whose prefix the URL has."""
        # This is called for every link, and a generator would cost three times as much.
        for mount in self.mounts if len(self.mounts) <= _FEW_MOUNTS else self._mounts_above(url.rpartition("/")[0]):
            if url.startswith(mount.prefix):
                return mount
        return None

    def _mounts_above(self, folder: str) -> list[Mount]:
        """Find the mounts that hold a folder's URL, in order. A repository may have one for each of its examples."""
        mounts, positions = vars(self).get("_positions", (None, {}))
        if mounts is not self.mounts:
            positions = {mount.prefix[:-1]: at for at, mount in reversed(list(enumerate(self.mounts)))}
            vars(self)["_positions"] = self.mounts, positions
        found = []
        while folder:
            if folder in positions:
                found.append(positions[folder])
            folder = folder.rpartition("/")[0]
        return [self.mounts[at] for at in sorted(found)]

    def web_starts(self) -> list[str]:
        return [url for url in self.starts if not self.mount_of(url)]

    def host_key(self, url: str) -> str:
        """The host whose limits and delays apply to a request for `url`."""
        return LOCAL_HOST if self.mounts and self.mount_of(url) else host_of(url)
