"""The forms of link that several generators share, and the ways to name the files that hold them."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

from antcrawl.model.faults import LinkFault
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.generators.layout import LayoutSite
from antcrawl.sources.generators.site import EXTERNAL, Site, Target, is_internal, split_link, without_base
from antcrawl.sources.navigation.entries import Entry, Files, Form
from antcrawl.sources.navigation.redirect_targets import can_be_checked
from antcrawl.support.workspace import Workspace

PICTURE = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|ico)\b", re.IGNORECASE)


def named(*globs: str) -> Files:
    """Name files from the site's folder. Only the last part of a glob may have wildcards."""

    def files(site: Site) -> Iterator[str]:
        for folder, name in (os.path.split(site.path_in(site.folder, glob)) for glob in globs):
            yield from (
                os.path.join(folder, one) for one in sorted(site.workspace.listing(folder)) if fnmatchcase(one, name)
            )

    return files


def mkdocs_configs(site: Site) -> Iterator[str]:
    """Name an MkDocs site's own config, and then those with the usual names."""
    own = getattr(site, "config_name", "")
    return iter(named(*[own] * bool(own), "mkdocs.yml", "mkdocs.yaml", "properdocs.yml", "zensical.toml")(site))


def rediraffe_file(site: Site) -> Iterator[str]:
    """Name the text file in which a Sphinx site may keep its redirects."""
    names = re.findall(
        r"""(?m)^rediraffe_redirects *= *["'](.+?)["']""", site.read(os.path.join(site.folder, "conf.py"))
    )
    return (site.path_in(site.sources, name) for name in names)


def among_pages(*globs: str) -> Files:
    """Name the files with these names, in any folder that the site publishes."""
    pattern = re.compile("|".join(re.escape(os.sep + glob).replace(r"\*", r"[^/\\]*") + "$" for glob in globs))
    return lambda site: filter(pattern.search, site.files())


def of_host(*names: str) -> Files:
    """Name a host's config. One above the site's folder is this site's only if it names that folder."""

    def files(site: Site) -> Iterator[str]:
        for name in names:
            if site.workspace.is_file(own := os.path.join(site.folder, name)):
                yield own
            elif site.folder != site.repository:
                folder = re.escape(relative(site.folder, site.repository))
                builds = rf"""(?:base|publish|public|outputDirectory)"?\s*[=:]\s*["'](?:\.?/)?{folder}["'/]"""
                above = os.path.join(site.repository, name)
                yield from [above] if re.search(builds, site.read(above)) else ()

    return files


def static_file(name: str) -> Files:
    """Name a file that the site publishes at its root. Only the usual folders are tried, since listing all is slow."""

    def files(site: Site) -> Iterator[str]:
        folders = (site.path_in(top, one) for top in (site.folder, site.sources) for one in ("", "static", "public"))
        return iter(dict.fromkeys(os.path.join(folder, name) for folder in folders))

    return files


def only(test: Callable[[Entry], object], form: Form) -> Form:
    return lambda entry: form(entry) if test(entry) else None


def outside(entry: Entry) -> Target | None:
    """Take only a full URL."""
    return Target(entry.link) if EXTERNAL.match(entry.link) else None


def works(site: Site, target: Target) -> bool:
    return not target.fault and site.workspace.exists(target.path)


def is_dead(site: Site, target: Target) -> bool:
    is_unknown = target.fault in (LinkFault.GENERATED, LinkFault.OTHER_SITE) or not os.path.isabs(target.path)
    return not is_unknown and not works(site, target)


def at_route(site: Site, link: str, may_redirect: bool = True) -> Target | None:
    """Find a path on the built site that starts at its root, with or without the first slash and the base path."""
    if not is_internal(link):
        return Target(link) if EXTERNAL.match(link) else None
    address, fragment = split_link(link)
    if not address:
        return None
    if address.startswith("../"):
        return Target(site.path_in(site.sources, address), fault=LinkFault.OTHER_SITE)
    url = posixpath.normpath("/" + address.lstrip("/"))
    url += "/" * (address.endswith("/") and url != "/")
    # A menu that all languages share leaves the language out.
    language = site.layout.locales[0] if isinstance(site, LayoutSite) and site.layout.locales else ""
    urls = dict.fromkeys([url, without_base(url, site.base or "/"), f"/{language}{url}" if language else url])
    found = [site.at_url(one, fragment) for one in urls]
    if not (may_redirect or any(map(site.lookup, urls))):
        found = [
            one if one.fault else Target(site.path_in(site.sources, url), fault=LinkFault.NO_PAGE) for one in found
        ]
    return next((one for one in found if one.fault in (None, LinkFault.GENERATED)), found[0])


def is_near_page(site: Site, url: str) -> bool:
    """Whether a URL is a page's but for letter case or `.html`, which some hosts overlook."""
    return loose(url) in site.workspace.once(_loose_urls, site)


def _loose_urls(site: Site, _: Workspace) -> set[str]:
    return set(map(loose, site.all_urls()))


def loose(url: str) -> str:
    return url.lower().removesuffix(".html").removesuffix("/index").strip("/")


def route(entry: Entry) -> Target | None:
    return at_route(entry.site, entry.link)


def page_by_name(entry: Entry) -> Target | None:
    """Find a page by one of its `names_of`."""
    site = entry.site
    found = site.workspace.once(_pages_by_name, site).get(entry.link)
    return Target(found) if found else Target(site.path_in(site.sources, entry.link), fault=LinkFault.NO_PAGE)


def _pages_by_name(site: Site, _: Workspace) -> dict[str, str]:
    return {name: page for page in reversed(list(site.pages())) for name in site.names_of(page)}


def rooted_route(entry: Entry) -> Target | None:
    return route(entry) if entry.link.startswith("/") else outside(entry)


def page_link(entry: Entry) -> Target | None:
    """Read a value of front matter as a link in its page's text."""
    return outside(entry) or (entry.site.find(entry.origin, entry.link, "a") if entry.link.strip("#") else None)


def picture(entry: Entry) -> Target | None:
    """Find a picture that only a theme gives a meaning. It is missing if its folder is one that the site publishes."""
    site, address = entry.site, split_link(entry.link)[0]
    if not PICTURE.fullmatch(posixpath.splitext(address)[1]) or not is_internal(entry.link):
        return None
    if not address.startswith("/") and site.workspace.is_file(beside := site.beside(entry.origin, address)):
        return Target(beside) if is_within(beside, site.repository) else None
    found = at_route(site, entry.link)
    if found and not found.fault:
        return found
    if address.startswith("/") and site.has_url_ending(address):  # The theme may put a folder before it.
        return None
    folder = posixpath.dirname(without_base(address, site.base or "/"))
    return found if folder.startswith("/") and folder != "/" and site.has_section(folder + "/") else None


def file_in(site: Site, folder: str, link: str, suffixes: tuple[str, ...] = ()) -> Target | None:
    """Find a file by its path from a folder. With `suffixes`, the link may leave its own out.

    The path is no URL, so `%20` in it is not a space.
    """
    if not is_internal(link):
        return Target(link) if EXTERNAL.match(link) else None
    address, fragment = split_link(link.replace("%", "%25"))[0], split_link(link)[1]
    if not address or "*" in address:
        return None
    path = site.path_in(folder, address)
    for one in (path, *(path + suffix for suffix in suffixes)):
        if site.workspace.is_file(one):
            return site.file_at(one, fragment)
    unmade = (site.file_at(path + suffix) for suffix in suffixes)
    return next((target for target in unmade if target.fault), None) or site.file_at(path, fragment)


def folder_in(site: Site, folder: str, link: str) -> Target | None:
    """Find a folder whose pages a menu lists. One that is missing is no link, since a script may make it."""
    path = site.path_in(folder, link)
    return Target(path) if is_within(path, folder) and path != folder and site.workspace.is_folder(path) else None


def section(entry: Entry) -> Target | None:
    """Find such a folder from the folder of sources."""
    return folder_in(entry.site, entry.site.sources, entry.link)


def source(entry: Entry) -> Target | None:
    """Find a file by its path from the folder of sources."""
    return file_in(entry.site, entry.site.sources, entry.link)


def in_project(entry: Entry) -> Target | None:
    """Find a file by its path from the site's folder."""
    return file_in(entry.site, entry.site.folder, entry.link)


def sibling(entry: Entry) -> Target | None:
    """Find a file by its path from the file that names it."""
    return file_in(entry.site, os.path.dirname(entry.origin), entry.link)


def host_redirect(entry: Entry) -> Target | None:
    """Find where a host's rule sends readers. Its paths start at the host's root, which may be above the site's."""
    site = entry.site
    if not can_be_checked(entry.match.tables[-1], entry.link):
        return None
    found = route(entry)
    if found and found.fault is LinkFault.NO_PAGE and is_near_page(site, split_link(entry.link)[0]):
        return found._replace(fault=LinkFault.GENERATED)
    if found and found.fault and site.base and not entry.link.startswith(site.base):
        return found._replace(fault=LinkFault.OTHER_SITE)
    return found


def from_old_page(entry: Entry) -> Target | None:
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
    found = at_route(entry.site, path + "/" * address.endswith("/") + mark + fragment)
    # Where each page is a folder, the old page lies one step deeper.
    deeper = at_route(entry.site, posixpath.normpath(f"{old.strip('/')}/{address}") + "/" + mark + fragment)
    return deeper if found and found.fault and deeper and not deeper.fault else found
