"""The forms of link in MkDocs' `nav`, in the files of its navigation plugins, and in its redirect maps."""

import os
import re
from collections.abc import Iterable
from typing import cast

from antcrawl.model.faults import LinkFault
from antcrawl.sources.generators.mkdocs import MkDocs
from antcrawl.sources.generators.registry import GENERATORS
from antcrawl.sources.generators.site import Site, Target, is_internal
from antcrawl.sources.navigation.entries import Entry
from antcrawl.sources.navigation.forms import among_pages, is_dead, named, outside

_FOR_A_PLUGIN = re.compile(r"^(?:\.\.\.|[!#])|[*|]")  # These stand for other pages, as `...` and `!include x` do.


def configs(site: Site) -> Iterable[str]:
    """Name the site's configs, and those that it inherits. One with a usual name is read for its own site alone."""
    site, usual = cast(MkDocs, site), GENERATORS["mkdocs"][1]
    yield from named(*([site.config_name] if site.config_name else usual))(site)
    yield from (path for path in list(site.configs)[1:] if os.path.basename(path) not in usual)


def menu_configs(site: Site) -> Iterable[str]:
    """Leave out an inherited config whose `nav` a nearer one replaces."""
    replaced = [path for path, config in cast(MkDocs, site).configs.items() if "nav" in config][1:]
    return (path for path in configs(site) if path not in replaced)


def folder_menus(site: Site) -> Iterable[str]:
    uses_plugin = any("awesome-" in site.read(config) for config in configs(site))
    return among_pages(".pages", ".pages.yml", ".pages.yaml", ".nav.yml")(site) if uses_plugin else ()


def page(entry: Entry, folder: str = "") -> Target | None:
    """Find a file from the folder of sources. MkDocs leaves what is no file as it is, for the browser to follow."""
    site, link = entry.site, entry.link
    if not is_internal(link) or not link or _FOR_A_PLUGIN.search(link):
        return outside(entry) if " " not in link else None
    name, folder = link.partition("#")[0], folder or site.sources
    is_source = name.lower().endswith(site.page_suffixes)
    if not is_source and site.workspace.is_folder(site.path_in(folder, name)):
        return None  # A plugin lists the folder's pages.
    found = site.find(os.path.join(folder, "index.md"), link.replace("%", "%25") if is_source else link, "a")
    if not found or not is_dead(site, found):
        return found
    # Another program may publish what is no source, as is usual for an API's reference.
    return found if is_source else found._replace(fault=LinkFault.GENERATED)


def in_folder(entry: Entry) -> Target | None:
    """Find an item of a `.pages` file. A bare name is a subfolder, and a titled one may be an option."""
    folder, link = os.path.dirname(entry.origin), entry.link
    if entry.match.is_item and re.fullmatch(r"[\w -]+/?", link) and entry.match.keys[-1:] == ("nav",):
        path = entry.site.path_in(folder, link)
        return None if entry.site.workspace.is_folder(path) else entry.site.missing(path)
    return page(entry, folder) if "." in link else None
