"""Recognises the config of a generator whose rules we do not have, and any file that could be such a config."""

import os
import re
from enum import Enum, auto
from typing import TYPE_CHECKING

from antcrawl.sources.generators.registry import generators_in, has_unreadable_config, names_in
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.workspace import Workspace

if TYPE_CHECKING:
    from antcrawl.sources.generators.site import Site


class Reach(Enum):
    """Which files a config may publish."""

    FOLDER = auto()  # all that are beside it and below it
    SUBFOLDERS = auto()  # those below it; a README beside it is the project's


_SCRIPT = r"\.[cm]?[jt]s"
_CONFIGS = {
    Reach.FOLDER: lazy_pattern(
        r"book\.json|_sidebar\.md|_toc\.yml|retype\.(?:ya?ml|json)|_bookdown\.yml|_site\.yml"
        r"|\.openpublishing\.publish\.config\.json|doctave\.ya?ml|redocly\.ya?ml|\.yfm"
    ),
    Reach.SUBFOLDERS: lazy_pattern(
        rf"(?:(?:astro|next|nuxt|svelte|rspress|vocs|contentlayer|velite|quartz|gridsome|observablehq|rocket)\.config"
        rf"|gatsby-config|\.dumirc|\.umirc|docz(?:rc)?|siteConfig|_config){_SCRIPT}|fern\.config\.json"
        r"|pelicanconf\.py|.*\.lektorproject|nanoc\.yaml|bridgetown\.config\.yml|_pkgdown\.ya?ml|writerside\.cfg|make\.jl"
        r"|scaffolds|_cobalt\.yml"
    ),
}
# Files whose names say too little, each with what gives it away.
_CONTENTS = {
    "docs.json": (Reach.FOLDER, lazy_pattern(r'"sidebar"')),
    "index.html": (Reach.FOLDER, lazy_pattern(r"docsify|docute|mdwiki", re.IGNORECASE)),
    "config.rb": (Reach.SUBFOLDERS, lazy_pattern(r"^ *activate :", re.MULTILINE)),
    "conf.py": (Reach.SUBFOLDERS, lazy_pattern(r"^BLOG_(?:AUTHOR|TITLE) *=", re.MULTILINE)),
    "Doxyfile": (Reach.SUBFOLDERS, lazy_pattern(r"^USE_MDFILE_AS_MAINPAGE *= *\S", re.MULTILINE)),
    "package.json": (
        Reach.SUBFOLDERS,
        lazy_pattern(
            r'"(?:astro|nextra|fumadocs-\w+|vuepress|@11ty/eleventy|gatsby|hexo|@nuxt/content|docus'
            r'|rspress|dumi|honkit|gitbook-cli|metalsmith|@markdoc/markdoc)" *:'
        ),
    ),
}
# A config that is named for documentation and gives the site's address is some generator's.
_OF_DOCS = lazy_pattern(r"(?!mkdocs)[\w.-]*docs?\.(?:ya?ml|toml)")
_SITE_ADDRESS = lazy_pattern(r"^(?:site|base)[-_]?url *[:=]", re.IGNORECASE | re.MULTILINE)
# Beside the config of a generator that we know, these are that generator's, or its framework's.
_SHARED = lazy_pattern(rf"(?:astro|next)\.config{_SCRIPT}|package\.json|docs\.json|index\.html|_sidebar\.md|_toc\.yml")
_IN_DOCUMENTATION = lazy_pattern(
    rf".+\.config{_SCRIPT}|_?(?:config|docs|site|toc|meta|nav|sidebars?)(?:\.(?:ya?ml|json|toml)|{_SCRIPT})|SUMMARY\.md"
)
_MAY_CONFIGURE = lazy_pattern(
    r".*\.(?:ya?ml|toml|jsonc?|json5|[cm]?[jt]sx?|py|rb|jl|php|exs|xml|cfg|conf|ini|sh|sbt|gradle|kts|html)"
    r"|\.(?!git|editorconfig|mailmap|DS_Store).*|\w*file|summary\.md",
    re.IGNORECASE,
)


def reach_of_config(folder: str, repository: str, workspace: Workspace) -> Reach | None:
    """How far the config of another generator in this folder reaches. None if there is none that we recognise."""
    names = names_in(folder, workspace)
    if _declared_in(folder, workspace):
        names = {name for name in names if not _SHARED.fullmatch(name)}
    reaches = {reach for reach, pattern in _CONFIGS.items() if any(map(pattern.fullmatch, names))}
    for name in names & _CONTENTS.keys():
        reach, sign = _CONTENTS[name]
        if sign.search(workspace.text(os.path.join(folder, name))):
            reaches.add(reach)
    if Reach.FOLDER in reaches:
        return Reach.FOLDER
    others = (os.path.join(folder, name) for name in names if _OF_DOCS.fullmatch(name))
    if any(_SITE_ADDRESS.search(workspace.text(path)) for path in others):
        return Reach.SUBFOLDERS
    return Reach.SUBFOLDERS if reaches or has_unreadable_config(folder, repository, workspace) else None


def has_other_site(folder: str, own: "Site | None", workspace: Workspace) -> bool:
    """Whether a generator other than that of `own` has its config here, and may show files that it does not own."""
    return any(site is not type(own) for site in _declared_in(folder, workspace))


def _declared_in(folder: str, workspace: Workspace) -> list[type["Site"]]:
    """The generators with a `Layout`. Their plugins and frameworks often publish more than the folder of pages."""
    return [site for site in workspace.once(generators_in, folder) if hasattr(site, "layout")]


def configures_documentation(folder: str, workspace: Workspace) -> bool:
    """Whether a folder of documentation, which no known site owns, has a file that is named like a site's config."""
    return any(map(_IN_DOCUMENTATION.fullmatch, names_in(folder, workspace)))


def may_hold_config(folder: str, workspace: Workspace) -> bool:
    """Whether anything in the folder could configure or run a generator that we have never heard of."""
    return any(map(_MAY_CONFIGURE.fullmatch, names_in(folder, workspace) - {"antcrawl.toml", ".lycheeignore"}))
