"""Which keys of which files are links, and of which form, for each generator.

A generator's rows are made only when it is used, since some of their forms import its module.
"""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache

from antcrawl.model.faults import LinkFault
from antcrawl.sources.generators.files import relative
from antcrawl.sources.generators.site import Site, Target, is_internal, split_link
from antcrawl.sources.navigation import forms
from antcrawl.sources.navigation.entries import FRONT_MATTER, REDIRECT, Entry, Row
from antcrawl.sources.navigation.forms import among_pages, named, only, outside, page_link, rooted_route, route
from antcrawl.sources.navigation.script_values import SPREAD

PICTURE_KEYS = (
    "image|images|img|cover|coverImage|cover_image|thumbnail|thumb|banner|logo|icon|avatar|picture|photo|poster|src"
    "|featured_image|featuredImage|feature_image|hero_image|heroImage|og_image|ogImage|teaser|overlay_image|image_path"
)

_OF_EVERY_SITE = (
    Row(None, f"**.{PICTURE_KEYS}", forms.picture, FRONT_MATTER),
    Row(forms.static_file("_redirects"), "redirects.to", forms.host_redirect, REDIRECT, is_sure=False),
    Row(forms.of_host("netlify.toml"), "redirects.to", forms.host_redirect, REDIRECT, is_sure=False),
    Row(forms.of_host("vercel.json"), "redirects.destination", forms.host_redirect, REDIRECT, is_sure=False),
)


def _mkdocs() -> Iterator[Row]:
    from antcrawl.sources.navigation.mkdocs import configs, folder_menus, in_folder, page

    yield Row(configs, "nav.**", page)
    yield Row(configs, "plugins.i18n.languages.nav.**", page)
    yield Row(configs, "plugins.redirects.redirect_maps.*", page, REDIRECT)
    yield Row(folder_menus, "nav.**", in_folder)


def _docusaurus() -> Iterator[Row]:
    from antcrawl.sources.navigation import docusaurus
    from antcrawl.sources.navigation.docusaurus import address, is_item, neighbour, sidebars

    config = named("docusaurus.config.*")
    yield Row(sidebars, "**", docusaurus.sidebar_document)
    yield Row(sidebars, "*.**.href", only(lambda one: is_item(one) and one.link[:1] != ".", address))
    yield Row(config, "**.themeConfig.navbar.items.**.docId", docusaurus.navbar_document)
    yield Row(config, "**.themeConfig.navbar|footer.items|links.**.to", address)
    yield Row(config, "**.themeConfig.navbar|footer.items|links.**.href", address, is_sure=False)
    yield Row(config, "**.themeConfig.navbar|footer.logo.src|srcDark", address)
    yield Row(config, "**.themeConfig.image", address)
    yield Row(config, "**.redirects.to", address, REDIRECT)
    yield Row(among_pages("_category_.*"), "link.id", neighbour)
    yield Row(None, "pagination_next|pagination_prev", neighbour, FRONT_MATTER)


def _vitepress() -> Iterator[Row]:
    config = named(".vitepress/config.*", ".vitepress/config/index.*")
    yield Row(config, "**.themeConfig.nav|sidebar.**.link", _below("base", _vitepress_route))
    yield Row(config, "**.themeConfig.logo", rooted_route)
    yield Row(config, "**.themeConfig.logo.src|light|dark", rooted_route)
    for keys in ("hero.actions.link", "features|prev|next.link", "hero.image", "hero.image.src|light|dark"):
        yield Row(None, keys, page_link, FRONT_MATTER)
    yield Row(None, "features.icon.src|light|dark", page_link, FRONT_MATTER)


def _hugo() -> Iterator[Row]:
    config = named("hugo.*", "config.*", *(f"config/_default/{name}.*" for name in ("hugo", "config", "languages")))
    menus = named("config/_default/menu.*", "config/_default/menus.*")
    for files, menu in ((config, "menu|menus"), (config, "languages.*.menu|menus"), (config, "*.menu|menus")):
        yield Row(files, f"{menu}.*.pageRef", _hugo_page)
        yield Row(files, f"{menu}.*.url", _hugo_url)
    yield Row(menus, "**.pageRef", _hugo_page)
    yield Row(menus, "**.url", _hugo_url)


def _jekyll() -> Iterator[Row]:
    config = named("_config.yml", "_config.yaml", "_config.toml")
    yield Row(config, "header_pages", forms.source)
    yield Row(config, "minima.nav_pages", forms.source)
    yield Row(config, "nav_external_links.url", outside)
    yield Row(_jekyll_menus, "**.url|link|href", rooted_route, is_sure=False)
    yield Row(None, "redirect_to", rooted_route, REDIRECT)
    yield Row(None, "header.actions.url", rooted_route, FRONT_MATTER)
    yield Row(None, "feature_row.url", rooted_route, FRONT_MATTER)


def _sphinx() -> Iterator[Row]:
    def document(entry: Entry) -> Target | None:
        return entry.site.find(os.path.join(entry.site.sources, "index"), entry.link, ":doc:")

    yield Row(named("_toc.yml"), "root", document)
    yield Row(named("_toc.yml"), "**.file", document)
    yield Row(named("_toc.yml"), "**.url", outside)
    yield Row(named("conf.py"), "rediraffe_redirects.*", document, REDIRECT)
    yield Row(named("conf.py"), "redirects.*", _from_old_page, REDIRECT)


def _mdbook() -> Iterator[Row]:
    yield Row(named("book.toml"), "output.html.redirect.*", _from_old_page, REDIRECT)


_TABLES: dict[str, Callable[[], Iterator[Row]]] = {
    "mkdocs": _mkdocs,
    "docusaurus": _docusaurus,
    "vitepress": _vitepress,
    "hugo": _hugo,
    "jekyll": _jekyll,
    "sphinx": _sphinx,
    "mdbook": _mdbook,
}


@cache
def rows_of(generator: str) -> tuple[Row, ...]:
    """Give a generator's rows. Where two match one string, the first that takes it for a link counts."""
    return (*_TABLES.get(generator, tuple)(), *_OF_EVERY_SITE)


def _below(key: str, find: Callable[[Site, str], Target | None]) -> Callable[[Entry], Target | None]:
    """Make a form for links that follow a prefix, which the nearest table with this key gives."""

    def form(entry: Entry) -> Target | None:
        keys, tables = entry.match.keys, entry.match.tables
        if not is_internal(entry.link):
            return outside(entry)
        for table in reversed(tables[keys.index("sidebar") + 1 :] if "sidebar" in keys else ()):
            if SPREAD in table or not isinstance(prefix := table.get(key, ""), str):
                return None
            if prefix:
                return find(entry.site, (prefix + entry.link).replace("//", "/"))
        return find(entry.site, entry.link)

    return form


def _vitepress_route(site: Site, link: str) -> Target | None:
    """A link without a first slash depends on the page that shows the menu, so it counts only if it works."""
    found = site.find(os.path.join(site.sources, "index.md"), link, "a") if split_link(link)[0] else None
    return found if found and (link.startswith("/") or not found.fault) else None


def _hugo_page(entry: Entry) -> Target | None:
    """Hugo takes the `url` of an entry whose page it does not find."""
    site = entry.site
    found = site.find(os.path.join(site.sources, "_index.md"), "/" + entry.link.lstrip("/"), "ref")
    if not found or not found.fault:
        return found
    has_url = any(key.lower() == "url" for key in entry.match.tables[-1])
    return None if has_url else _unless_dead(site, _hugo_url(entry, is_fallback=False)) or found


def _hugo_url(entry: Entry, is_fallback: bool = True) -> Target | None:
    """Themes put the language of a menu before its URLs, or leave them as they are."""
    if is_fallback and any(key.lower() == "pageref" for key in entry.match.tables[-1]):
        return None
    found = route(entry)
    if not found or not found.fault:
        return found
    if entry.match.beside("identifier") and entry.site.has_section(f"/{entry.link.strip('/')}/"):
        return found._replace(fault=LinkFault.GENERATED)  # Many themes show the parent of a submenu as plain text.
    names = [*entry.match.keys[:2], *os.path.basename(entry.origin).split(".")[1:-1], "en"]
    translated = (forms.at_route(entry.site, f"/{name.lower()}/{entry.link.lstrip('/')}") for name in names)
    return next((one for one in translated if one and not one.fault), found)


def _unless_dead(site: Site, target: Target | None) -> Target | None:
    return target if target and not forms.is_dead(site, target) else None


def _jekyll_menus(site: Site) -> Iterator[str]:
    folder = site.path_in(site.sources, "_data")
    pattern = re.compile(r"(?:nav|menu|sidebar|toc|header|footer).*\.(?:ya?ml|json)$", re.IGNORECASE)
    return (path for path in site.walk(folder) if pattern.search(relative(path, folder)))


def _from_old_page(entry: Entry) -> Target | None:
    """Find a redirect's target, which a browser reads on the old page, whose path is the key."""
    old, link = entry.match.keys[-1], entry.link
    if not link or "$" in link or "*" in old or not is_internal(link):
        return outside(entry) if "$" not in link else None
    if link.startswith("/"):
        found = route(entry)
        return found._replace(fault=LinkFault.OTHER_SITE) if found and found.fault else found
    folder = posixpath.dirname(split_link(old)[0]).strip("/")
    address, mark, fragment = link.partition("#")
    path = posixpath.normpath(posixpath.join(folder, address or posixpath.basename(split_link(old)[0])))
    found = forms.at_route(entry.site, path + "/" * address.endswith("/") + mark + fragment)
    # Where each page is a folder, the old page lies one step deeper.
    deeper = forms.at_route(entry.site, posixpath.normpath(f"{old.strip('/')}/{address}") + "/" + mark + fragment)
    return deeper if found and found.fault and deeper and not deeper.fault else found
