"""Intersphinx: the projects that a Sphinx site refers to, and the names that their inventories list."""

import os
import re
import zlib
from collections.abc import Collection, Mapping
from urllib.parse import unquote

from antcrawl.model.urls import WEB_SCHEMES
from antcrawl.sources.folder import file_url
from antcrawl.sources.generators.files import setting
from antcrawl.sources.generators.site import Site
from antcrawl.sources.navigation.reading import Reader

MAX_INVENTORY_BYTES = 64 << 20  # The largest real ones unpack to a tenth of this.

_HEADER = re.compile(rb"# Sphinx inventory version 2\r?\n#[^\n]*\n#[^\n]*\n#[^\n]*zlib[^\n]*\n")
_ENTRY = re.compile(r" std:(label|term|doc) -?\d+ ")
_REFERENCE = re.compile(r"(?::(term|doc):)?(.*)", re.DOTALL)

Names = Collection[tuple[str, str]]  # Each is a kind (label, term or doc) and a name.


def locations_of(site: Site) -> dict[str, list[str]]:
    """Give the URLs and paths to try for each project's inventory. A project that is computed has none."""
    conf = site.workspace.once(Reader.of, site).data_of(os.path.join(site.folder, "conf.py"))
    mapping = setting(conf, "intersphinx_mapping")
    projects = mapping.items() if isinstance(mapping, dict) else [("", None)]
    return {name.lower(): _locations(site, value) for name, value in projects}


def read_inventory(data: bytes) -> Names | None:
    """Give the labels, terms and documents of an `objects.inv`, or None unless it is a whole one."""
    if not (header := _HEADER.match(data)):
        return None
    unpacker = zlib.decompressobj()
    try:
        lines = unpacker.decompress(data[header.end() :], MAX_INVENTORY_BYTES).decode(errors="replace").split("\n")
    except zlib.error:
        return None
    entries = (_ENTRY.search(" ".join(line.split())) for line in lines if "std:" in line)
    return {_key(one[1], one.string[: one.start()]) for one in entries if one} if unpacker.eof else None


def reference_of(site: Site, url: str) -> tuple[str, str] | None:
    """Give the kind and the name that one of this site's links with the fault `other-project` asks for."""
    start = file_url(os.path.join(site.sources, ""))
    found = _REFERENCE.fullmatch(unquote(url.removeprefix(start))) if url.startswith(start) else None
    return (found[1] or "label", found[2]) if found else None


def asked_projects(name: str, projects: Collection[str]) -> list[str]:
    """Give the project whose prefix a name has, or else all of them."""
    prefix, colon, _ = name.lower().partition(":")
    return [prefix] if colon and prefix in projects else list(projects)


def is_listed(kind: str, name: str, inventories: Mapping[str, Names | None]) -> bool | None:
    """Whether one of these projects has the name. None if only one whose inventory was not read could."""
    prefix, _, rest = name.partition(":")
    for project, names in inventories.items():
        if names and (_key(kind, name) in names or (project == prefix.lower() and _key(kind, rest) in names)):
            return True
    return None if None in inventories.values() else False


def _key(kind: str, name: str) -> tuple[str, str]:
    return kind, name.lstrip("/") if kind == "doc" else " ".join(name.lower().split())


def _locations(site: Site, project: object) -> list[str]:
    if not (isinstance(project, list) and len(project) == 2):
        return []
    home, given = project
    places = (
        home.rstrip("/") + "/objects.inv" if place is None and isinstance(home, str) else place
        for place in (given if isinstance(given, list) else [given])
    )
    return [
        place if place.startswith(WEB_SCHEMES) else os.path.normpath(os.path.join(site.sources, place))
        for place in places
        if isinstance(place, str)
    ]
