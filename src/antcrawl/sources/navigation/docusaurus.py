"""The forms of link in Docusaurus's sidebars, navbar and footer. Most name a document by its id."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import cast

from antcrawl.model.faults import LinkFault
from antcrawl.sources.generators.docusaurus import Docusaurus
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.generators.site import Site, Target, without_base
from antcrawl.sources.navigation.entries import Entry
from antcrawl.sources.navigation.forms import at_route, folder_in, is_dead

_NO_ITEMS = frozenset({"customProps", "keywords", "className"})


def sidebars(site: Site) -> Iterator[str]:
    return iter(cast(Docusaurus, site).sidebars)


def is_item(entry: Entry) -> bool:
    return _NO_ITEMS.isdisjoint(entry.match.keys)


def sidebar_document(entry: Entry) -> Target | None:
    """Find an id that stands alone in a list, or in an item of the type `doc` or `ref`."""
    match = entry.match
    is_id = match.keys[-1:] == ("id",) and match.beside("type") in ("doc", "ref")
    if not ((is_id or match.is_item) and is_item(entry)):
        return None
    return _document(entry.site, cast(Docusaurus, entry.site).sidebars[entry.origin], entry.link)


def sidebar_folder(entry: Entry) -> Target | None:
    return folder_in(entry.site, cast(Docusaurus, entry.site).sidebars[entry.origin], entry.link)


def navbar_document(entry: Entry) -> Target | None:
    """Find an id in any version of the docs."""
    folders = cast(Docusaurus, entry.site).docs_folders(str(entry.match.beside("docsPluginId") or "default"))
    found = list(filter(None, (_document(entry.site, folder, entry.link) for folder in folders)))
    return min(found, key=lambda target: is_dead(entry.site, target), default=None)


def neighbour(entry: Entry) -> Target | None:
    """Find an id among the docs that hold the file. A category's may leave out the category's own folder."""
    site = cast(Docusaurus, entry.site)
    folder = max((one for one in site.docs_folders() if is_within(entry.origin, one)), key=len, default=None)
    if folder is None:
        return None
    if os.path.basename(entry.origin).startswith("_category_") and entry.link not in site.documents(folder):
        here = os.path.dirname(entry.origin)
        for name, path in site.documents(folder).items():
            if os.path.dirname(path) == here and posixpath.basename(name) == entry.link:
                return Target(path)
    return _document(site, folder, entry.link)


def address(entry: Entry) -> Target | None:
    """Find a URL as `<Link>` does. `pathname://` is for what the router does not know, and may be another site."""
    link = entry.link.removeprefix("pathname://")
    found = at_route(entry.site, without_base(link, entry.site.base_url or "/"))
    is_unknown = found and found.fault and link != entry.link
    return found._replace(fault=LinkFault.OTHER_SITE) if found and is_unknown else found


def _document(site: Site, folder: str, name: str) -> Target | None:
    documents = cast(Docusaurus, site).documents(folder)
    if not documents:  # A script fetches them before the build.
        return None
    # Early versions of Docusaurus wrote the version before each id.
    if found := documents.get(name) or documents.get(re.sub(r"^version-[^/]+/", "", name)):
        return Target(found)
    path = site.path_in(folder, name)
    is_ignored = any(site.file_at(path + suffix).fault for suffix in site.page_suffixes)
    is_made = is_ignored or cast(Docusaurus, site).is_written_by_plugin("/" + relative(path, site.folder), "/" + name)
    return Target(path, fault=LinkFault.GENERATED if is_made else LinkFault.NO_PAGE)
