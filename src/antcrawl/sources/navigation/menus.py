"""The forms of link that are particular to one generator's menus. MkDocs and Docusaurus have modules of their own."""

import os
import posixpath
import re
from collections.abc import Iterator

from antcrawl.model.faults import LinkFault
from antcrawl.sources.generators.files import relative
from antcrawl.sources.generators.located_scripts import SPREAD
from antcrawl.sources.generators.site import Site, Target, is_internal, split_link
from antcrawl.sources.navigation.entries import Entry
from antcrawl.sources.navigation.forms import at_route, file_in, host_redirect, is_dead, named, outside, route, source

_NAMED_LIKE_A_MENU = re.compile(r"(?:nav|menu|sidebar|toc|header|footer).*\.(?:ya?ml|json|[cm]?js)$", re.IGNORECASE)
_LANGUAGE = re.compile(r"[a-z]{2}(?:-\w{2,4})?")
_FUMADOCS_SOURCES = re.compile(r"openapi|asyncapi|typedoc|fumadocs[-/](?:python|obsidian)")
_MARKDOWN_LINK = re.compile(r".*\]\(([^()]+)\)")
_QUARTO_DOCUMENT = re.compile(r"[^][*(){}<>\n]+\.(?:qmd|r?md|ipynb)(?:#[\w-]+)?", re.IGNORECASE)


def data_files(site: Site) -> Iterator[str]:
    """Name the files in `_data/` that may be menus. Only a template says what they are."""
    folder = site.path_in(site.sources, "_data")
    return (path for path in site.walk(folder) if _NAMED_LIKE_A_MENU.search(relative(path, folder)))


def site_data(site: Site) -> Iterator[str]:
    """Name the files in `_data/` that hold a site's settings, among which may be its menus."""
    names = (f"{name}.{end}" for name in ("site", "metadata", "meta") for end in ("json", "js", "cjs", "mjs"))
    return filter(site.workspace.is_file, (site.path_in(site.sources, f"_data/{name}") for name in names))


def vitepress_configs(site: Site) -> Iterator[str]:
    """Name the config, and those that the folder of pages and each language's folder may add."""
    yield from named(".vitepress/config.*", ".vitepress/config/index.*")(site)
    folders = (
        relative(site.path_in(site.sources, name), site.folder) for name in ("", *site.workspace.listing(site.sources))
    )
    more = named(*(f"{folder}/config.{end}" for folder in folders for end in ("[jt]s", "m[jt]s")))(site)
    yield from (path for path in more if ".vitepress" not in path and "themeConfig" in site.read(path))


def vitepress_link(entry: Entry) -> Target | None:
    """Put the nearest `base` of a sidebar first. A link that is then still relative depends on the page."""
    site, link, keys = entry.site, entry.link, entry.match.keys
    if not is_internal(link):
        return outside(entry)
    for table in reversed(entry.match.tables[keys.index("sidebar") + 1 :] if "sidebar" in keys else ()):
        if SPREAD in table or not isinstance(base := table.get("base", ""), str):
            return None
        if base:
            link = (base + link).replace("//", "/")
            break
    found = site.find(os.path.join(site.sources, "index.md"), link, "a") if split_link(link)[0] else None
    if found and found.fault and entry.match.beside("target"):  # This is how a page of another program is linked.
        return found._replace(fault=LinkFault.OTHER_SITE)
    return found if found and (link.startswith("/") or not found.fault) else None


def vuepress_item(entry: Entry) -> Target | None:
    """Join the sidebar's own path and each group's `prefix`. A group's own link lies outside its prefix."""
    match, link = entry.match, entry.link
    is_item = match.is_item and (match.keys[-1] in ("children", "navbar", "sidebar") or match.keys[-1][:1] == "/")
    if not (is_item or match.keys[-1] in ("link", "path")) or not is_internal(link):
        return outside(entry) if is_item or match.keys[-1] == "link" else None
    start = max(at for at, key in enumerate(match.keys) if key.lower() in ("navbar", "nav", "sidebar"))
    folder = "/"
    for key, table in zip(match.keys[start + 1 :], match.tables[start + 1 :], strict=True):
        prefix = table.get("prefix", "") if key == "children" else key if key[:1] == "/" else ""
        if SPREAD in table or not isinstance(prefix, str):
            return None
        folder = posixpath.join(folder, prefix)
    found = entry.site.find(os.path.join(entry.site.sources, "README.md"), posixpath.join(folder, link), "a")
    # In version 1, an item may be a list of a path and a title.
    may_be_title = is_item and not re.fullmatch(r"[a-z\d_-]*|.*/\S*|.*\.md", link)
    return None if found and may_be_title and is_dead(entry.site, found) else found


def hugo_page(entry: Entry) -> Target | None:
    """Hugo takes the `url` of an entry whose page it does not find."""
    site = entry.site
    found = site.find(os.path.join(site.sources, "_index.md"), "/" + entry.link.lstrip("/"), "ref")
    if not found or not found.fault:
        return found
    has_url = any(key.lower() == "url" for key in entry.match.tables[-1])
    return None if has_url else _unless_dead(site, hugo_url(entry, is_fallback=False)) or found


def hugo_url(entry: Entry, is_fallback: bool = True) -> Target | None:
    """Themes put the language of a menu before its URLs, or leave them as they are."""
    if is_fallback and any(key.lower() == "pageref" for key in entry.match.tables[-1]):
        return None
    found = route(entry)
    if not found or not found.fault:
        return found
    if entry.match.beside("identifier") and entry.site.has_section(f"/{entry.link.strip('/')}/"):
        return found._replace(fault=LinkFault.GENERATED)  # Many themes show the parent of a submenu as plain text.
    names = [*entry.match.keys[:2], *os.path.basename(entry.origin).split(".")[1:-1], "en"]
    translated = (at_route(entry.site, f"/{name.lower()}/{entry.link.lstrip('/')}") for name in names)
    return next((one for one in translated if one and not one.fault), found)


def _unless_dead(site: Site, target: Target | None) -> Target | None:
    return target if target and not is_dead(site, target) else None


def starlight_item(entry: Entry) -> Target | None:
    """A `link` is a URL. A slug must be a page's own: the build fails if only a redirect has it."""
    key = entry.match.keys[-1]
    if key not in (("sidebar", "items") if entry.match.is_item else ("slug", "link")):
        return None
    return at_route(entry.site, entry.link, may_redirect=key == "link")


def next_redirect(entry: Entry) -> Target | None:
    """A rewrite has the same keys, but for these."""
    return host_redirect(entry) if entry.match.tables[-1].keys() & {"permanent", "statusCode"} else None


def nextra_key(entry: Entry) -> Target | None:
    """A key of `_meta` names a page or a folder, unless its item is a link, a separator or a menu."""
    item = entry.match.beside(entry.match.value)
    is_page = isinstance(item, str) or (
        isinstance(item, dict) and not item.keys() & {"href", SPREAD} and item.get("type") not in ("separator", "menu")
    )
    if not is_page or entry.link in ("*", "index") or (found := _child(entry, entry.link)) is None:
        return None
    # The top one also lists the application's own routes, and in version 4 those of `content/`.
    is_top = (
        os.path.basename(os.path.dirname(entry.origin)) in ("app", "content", "pages") or ".global." in entry.origin
    )
    if found and is_top and is_dead(entry.site, found):
        return found._replace(fault=LinkFault.GENERATED)
    return found


def fumadocs_item(entry: Entry) -> Target | None:
    """An item is a page, a folder, a Markdown link, a separator, or one of the marks `...` and `!`."""
    if link := _MARKDOWN_LINK.fullmatch(entry.link):
        return at_route(entry.site, link[1])
    is_mark = entry.link in ("...", "z...a") or entry.link.startswith(("---", "!"))
    found = None if is_mark else _child(entry, entry.link.removeprefix("..."))
    # A source other than files, such as an API's specification, fills a folder of its own.
    may_be_filled = entry.link.startswith(("...", "(")) or "api" in entry.link.lower()
    has_other_source = _FUMADOCS_SOURCES.search(entry.site.read(os.path.join(entry.site.folder, "package.json")))
    if found and may_be_filled and has_other_source and is_dead(entry.site, found):
        return found._replace(fault=LinkFault.GENERATED)
    return found


def _child(entry: Entry, name: str) -> Target | None:
    """Find a folder or a page beside a menu. A translation's menu may name a page that another language has."""
    site, path = entry.site, entry.site.beside(entry.origin, name)
    above, _, rest = relative(path, site.sources).partition("/")
    languages = site.workspace.listing(site.sources) if rest and _LANGUAGE.fullmatch(above) else ()
    for one in (path, *(site.path_in(site.sources, f"{other}/{rest}") for other in sorted(languages))):
        folder, stem = os.path.split(one)
        names = (own for own in site.workspace.listing(folder) if own == stem or own.startswith(stem + "."))
        if found := min(names, key=len, default=None):
            return site.file_at(os.path.join(folder, found))
    return file_in(site, os.path.dirname(entry.origin), name, site.page_suffixes)


def mintlify_configs(site: Site) -> Iterator[str]:
    """Name the config, and the files that its `$ref`s name."""
    paths = list(named("docs.json", "mint.json")(site))[:1]
    for path in paths:
        parts = (site.beside(path, name) for name in re.findall(r'"\$ref"\s*:\s*"([^"#]+\.json)"', site.read(path)))
        paths += [part for part in dict.fromkeys(parts) if part not in paths]
    return iter(paths)


def mintlify_page(entry: Entry) -> Target | None:
    """An item such as `GET /ants` is an endpoint of an API's specification."""
    if re.search(r"(?:^| )(?:[A-Z]{3,7}|webhook) ", entry.link):
        return None
    found = file_in(entry.site, entry.site.folder, entry.link, entry.site.page_suffixes)
    is_file = found and entry.site.workspace.is_file(found.path)
    return found if is_file or "%" in entry.link else at_route(entry.site, entry.link, may_redirect=False)


def quarto_item(entry: Entry) -> Target | None:
    """A string is a link if it names a document, or if its key says so."""
    if _QUARTO_DOCUMENT.fullmatch(entry.link) and entry.match.keys[-1] not in ("text", "title"):
        return source(entry)
    if entry.match.keys[-1] not in ("href", "file", "logo"):
        return None
    return _unless_dead(entry.site, source(entry)) or route(entry)


def zola_source(entry: Entry) -> Target | None:
    """Only Zola itself reads `@/`, whatever the theme."""
    home = os.path.join(entry.site.sources, "_index.md")
    return entry.site.find(home, entry.link, "a") if entry.link.startswith("@/") else None


def zola_link(entry: Entry) -> Target | None:
    """Themes keep their menus in `extra`, and some write the site's address as a variable."""
    link = entry.link.removeprefix("$BASE_URL")
    is_menu = any("menu" in key or "nav" in key for key in entry.match.keys)
    return at_route(entry.site, link) if is_menu and link.startswith("/") else None


def docfx_item(entry: Entry) -> Target | None:
    """An item names a page, another table of contents, or a folder that has one."""
    site = entry.site
    if not is_internal(entry.link) or not (address := split_link(entry.link)[0]):
        return outside(entry)
    path = site.beside(entry.origin, address)
    if site.workspace.is_folder(path) or (
        address.lower().endswith(("toc.yml", "toc.md")) and site.workspace.exists(path)
    ):
        return site.file_at(path)
    return site.find(entry.origin, entry.link, "a")


def docfx_uid(entry: Entry) -> Target | None:
    return entry.site.find(entry.origin, f"xref:{entry.link}", "a")
