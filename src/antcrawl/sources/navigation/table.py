"""Which keys of which files are links, and of which form, for each generator.

A generator's rows are made only when it is used, since some of their forms import its module.
"""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from antcrawl.sources.generators.site import Target
from antcrawl.sources.navigation import forms, menus
from antcrawl.sources.navigation.entries import FRONT_MATTER, Entry, Row
from antcrawl.sources.navigation.forms import among_pages, named, only, outside, page_link, rooted_route, route
from antcrawl.sources.navigation.redirect_targets import REDIRECT

PICTURE_KEYS = (
    "image|images|img|cover|coverImage|cover_image|thumbnail|thumb|banner|logo|icon|avatar|picture|photo|poster|src"
    "|featured_image|featuredImage|feature_image|hero_image|heroImage|og_image|ogImage|teaser|overlay_image|image_path"
)

_OF_EVERY_SITE = (
    Row(None, f"**.{PICTURE_KEYS}", forms.picture, FRONT_MATTER),
    Row(forms.static_file("_redirects"), "redirects.to", forms.host_redirect, REDIRECT, is_sure=False),
    Row(forms.of_host("netlify.toml"), "redirects.to", forms.host_redirect, REDIRECT, is_sure=False),
    Row(forms.of_host("firebase.json"), "hosting.redirects.destination", forms.host_redirect, REDIRECT, is_sure=False),
    Row(forms.of_host("vercel.json"), "redirects.destination", forms.host_redirect, REDIRECT, is_sure=False),
)


def _mkdocs() -> Iterator[Row]:
    from antcrawl.sources.navigation.mkdocs import configs, folder_menus, in_folder, menu_configs, page

    yield Row(menu_configs, "nav.**", page)
    yield Row(configs, "project.nav.**", page)  # Zensical's config has this table round the rest.
    yield Row(configs, "plugins.i18n.languages.nav.**", page)
    yield Row(configs, "plugins.redirects.redirect_maps.*", page, REDIRECT)
    yield Row(folder_menus, "nav.**", in_folder)


def _docusaurus() -> Iterator[Row]:
    from antcrawl.sources.navigation import docusaurus
    from antcrawl.sources.navigation.docusaurus import address, is_item, neighbour, sidebars

    config = named("docusaurus.config.*")
    yield Row(sidebars, "**", docusaurus.sidebar_document)
    yield Row(sidebars, "**.dirName", docusaurus.sidebar_folder)
    yield Row(sidebars, "*.**.href", only(lambda one: is_item(one) and one.link[:1] != ".", address))
    yield Row(config, "**.themeConfig.navbar.items.**.docId", docusaurus.navbar_document)
    yield Row(config, "**.themeConfig.navbar|footer.items|links.**.to", address)
    yield Row(config, "**.themeConfig.navbar|footer.items|links.**.href", address, is_sure=False)
    yield Row(config, "**.themeConfig.navbar|footer.logo.src|srcDark", address)
    yield Row(config, "**.themeConfig.image", address)
    yield Row(config, "**.redirects.to", address, REDIRECT)
    yield Row(among_pages("_category_.*"), "link.id", neighbour)
    yield Row(None, "pagination_next|pagination_prev", neighbour, FRONT_MATTER)


def _docusaurus1() -> Iterator[Row]:
    yield Row(named("sidebars.json"), "*.**", only(lambda one: one.match.is_item, forms.page_by_name))
    yield Row(named("siteConfig.js"), "**.headerLinks.doc", forms.page_by_name)


def _vitepress() -> Iterator[Row]:
    config = menus.vitepress_configs
    yield Row(config, "**.themeConfig.nav|sidebar.**.link", menus.vitepress_link)
    yield Row(config, "**.themeConfig.sidebar.*", forms.section, in_keys=True)
    yield Row(config, "**.themeConfig.nav|sidebar.**.base|activeMatch", forms.section)
    yield Row(config, "**.themeConfig.logo", rooted_route)
    yield Row(config, "**.themeConfig.logo.src|light|dark", rooted_route)
    for keys in ("hero.actions.link", "features|prev|next.link", "hero.image", "hero.image.src|light|dark"):
        yield Row(None, keys, page_link, FRONT_MATTER)
    yield Row(None, "features.icon.src|light|dark", page_link, FRONT_MATTER)


def _hugo() -> Iterator[Row]:
    config = named("hugo.*", "config.*", *(f"config/_default/{name}.*" for name in ("hugo", "config", "languages")))
    own_files = named("config/_default/menu.*", "config/_default/menus.*")
    for files, menu in ((config, "menu|menus"), (config, "languages.*.menu|menus"), (config, "*.menu|menus")):
        yield Row(files, f"{menu}.*.pageRef", menus.hugo_page)
        yield Row(files, f"{menu}.*.url", menus.hugo_url)
    yield Row(own_files, "**.pageRef", menus.hugo_page)
    yield Row(own_files, "**.url", menus.hugo_url)


def _jekyll() -> Iterator[Row]:
    config = named("_config.yml", "_config.yaml", "_config.toml")
    yield Row(config, "header_pages", forms.source)
    yield Row(config, "minima.nav_pages", forms.source)
    yield Row(config, "nav_external_links.url", outside)
    yield Row(menus.data_files, "**.url|link|href", rooted_route, is_sure=False)
    yield Row(None, "redirect_to", rooted_route, REDIRECT)
    yield Row(None, "header.actions.url", rooted_route, FRONT_MATTER)
    yield Row(None, "feature_row.url", rooted_route, FRONT_MATTER)


def _sphinx() -> Iterator[Row]:
    def document(entry: Entry) -> Target | None:
        return entry.site.find(os.path.join(entry.site.sources, "index"), entry.link, ":doc:")

    def is_last(entry: Entry) -> bool:
        """In a chain of redirects, only the last names a document."""
        return entry.link not in entry.match.tables[-1]

    first_words = lru_cache(maxsize=1)(lambda text: set(re.findall(r"(?m)^[ \t]*(\S+)", text)))

    def is_last_in_file(entry: Entry) -> bool:
        """A name in quotes may have spaces, and is not read."""
        is_quoted = re.search("[\"']", entry.match.beside("from") + entry.link)
        return not is_quoted and entry.link not in first_words(entry.site.read(entry.origin))

    yield Row(forms.rediraffe_file, "redirects.to", only(is_last_in_file, document), REDIRECT)
    yield Row(named("_toc.yml"), "root", document)
    yield Row(named("_toc.yml"), "**.file", document)
    yield Row(named("_toc.yml"), "**.url", outside)
    yield Row(named("conf.py"), "rediraffe_redirects.*", only(is_last, document), REDIRECT)
    yield Row(named("conf.py"), "redirects.*", forms.from_old_page, REDIRECT)


def _mdbook() -> Iterator[Row]:
    yield Row(named("book.toml"), "output.html.redirect.*", forms.from_old_page, REDIRECT)


def _starlight() -> Iterator[Row]:
    config = named("astro.config.*")
    yield Row(config, "**.sidebar.**", menus.starlight_item)
    yield Row(config, "**.autogenerate.directory", forms.section)
    yield Row(
        config, "**.logo.src|light|dark", only(lambda one: one.link.startswith(("./", "/src/")), forms.in_project)
    )
    yield Row(config, "**.redirects.*", only(lambda one: "[" not in one.link, rooted_route), REDIRECT)
    yield Row(config, "**.redirects.*.destination", only(lambda one: "[" not in one.link, rooted_route), REDIRECT)
    yield Row(None, "hero.actions.link", page_link, FRONT_MATTER)
    yield Row(None, "prev|next.link", page_link, FRONT_MATTER)
    yield Row(None, "hero.image.file|light|dark", only(lambda one: one.link[:1] == ".", forms.sibling), FRONT_MATTER)


_NEXT_REDIRECTS = Row(named("next.config.*"), "**.destination", menus.next_redirect, REDIRECT, is_sure=False)


def _nextra() -> Iterator[Row]:
    yield Row(among_pages("_meta.*"), "*", menus.nextra_key, in_keys=True)
    yield Row(among_pages("_meta.*"), "*.**.href", rooted_route)
    yield _NEXT_REDIRECTS


def _fumadocs() -> Iterator[Row]:
    yield Row(among_pages("meta.json", "meta.*.json", "meta.yaml"), "pages", menus.fumadocs_item)
    yield _NEXT_REDIRECTS


def _mintlify() -> Iterator[Row]:
    config = menus.mintlify_configs
    yield Row(config, "**.pages|root", menus.mintlify_page)
    yield Row(config, "**.destination", only(lambda one: not re.search("[*:]", one.link), route), REDIRECT)
    yield Row(config, "**.destination", only(lambda one: not re.search(r"\*|/:", one.link), outside), REDIRECT)
    yield Row(config, "navigation|navbar|footer.**.href", rooted_route)
    yield Row(config, "logo|favicon", route)
    yield Row(config, "logo|favicon.light|dark", route)


def _quarto() -> Iterator[Row]:
    config = named("_quarto*.yml", "_quarto*.yaml")
    yield Row(config, "website|book.navbar|sidebar|page-footer|chapters|appendices.**", menus.quarto_item)
    yield Row(config, "website|book.favicon|image|cover-image", forms.source)


def _myst() -> Iterator[Row]:
    def page(entry: Entry) -> Target | None:
        return forms.file_in(entry.site, entry.site.folder, entry.link, entry.site.page_suffixes)

    yield Row(named("myst.yml"), "project.toc.**.file", page)
    yield Row(named("myst.yml"), "project.toc.**.url", outside)
    yield Row(named("myst.yml"), "site.nav|actions.**.url", rooted_route, is_sure=False)
    yield Row(named("myst.yml"), "site.options.logo|logo_dark|favicon", forms.in_project)


def _zola() -> Iterator[Row]:
    config = named("zola.toml", "config.toml")
    yield Row(config, "extra.**.url|path|link", menus.zola_source)
    yield Row(config, "extra.**.url|path|link", menus.zola_link, is_sure=False)
    yield Row(None, "redirect_to", route, REDIRECT)


def _eleventy() -> Iterator[Row]:
    yield Row(menus.data_files, "**.url|link|href", rooted_route, is_sure=False)
    yield Row(menus.site_data, "**.nav|navigation|menu.**.url|link|href", rooted_route, is_sure=False)
    yield Row(None, "eleventyNavigation.url", rooted_route, FRONT_MATTER)


def _vuepress() -> Iterator[Row]:
    config = named(".vuepress/config.*", "vuepress.config.*")
    yield Row(config, "**.navbar|nav|sidebar.**", menus.vuepress_item, is_sure=False)
    for keys in ("actions|features.link", "actionLink", "heroImage|heroImageDark", "prev|next.link"):
        yield Row(None, keys, page_link, FRONT_MATTER)


def _docfx() -> Iterator[Row]:
    yield Row(among_pages("toc.yml", "TOC.yml"), "**.href|topicHref|tocHref|homepage", menus.docfx_item)
    yield Row(among_pages("toc.yml", "TOC.yml"), "**.uid|topicUid", menus.docfx_uid)


def _gitbook() -> Iterator[Row]:
    yield Row(named(".gitbook.yaml", ".gitbook.yml"), "structure.readme|summary", forms.source)
    yield Row(named(".gitbook.yaml", ".gitbook.yml"), "redirects.*", forms.source, REDIRECT)


_TABLES: dict[str, Callable[[], Iterator[Row]]] = {
    "mkdocs": _mkdocs,
    "docusaurus": _docusaurus,
    "docusaurus1": _docusaurus1,
    "vitepress": _vitepress,
    "hugo": _hugo,
    "jekyll": _jekyll,
    "sphinx": _sphinx,
    "mdbook": _mdbook,
    "starlight": _starlight,
    "nextra": _nextra,
    "fumadocs": _fumadocs,
    "mintlify": _mintlify,
    "quarto": _quarto,
    "myst": _myst,
    "zola": _zola,
    "eleventy": _eleventy,
    "vuepress": _vuepress,
    "docfx": _docfx,
    "gitbook": _gitbook,
}


@cache
def rows_of(generator: str) -> tuple[Row, ...]:
    """Give a generator's rows. Where two match one string, the first that takes it for a link counts."""
    return (*_TABLES.get(generator, tuple)(), *_OF_EVERY_SITE)
