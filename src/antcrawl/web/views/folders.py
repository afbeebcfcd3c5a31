"""The site's folders as tiles: the area is the number of pages, the colour the share with broken links."""

from aiohttp import web

from antcrawl.app.sites.listing.queries import MOST_WORST, Queries
from antcrawl.app.sites.listing.schema import parent_folder
from antcrawl.web.parameters import Data, NotFound, listed_site_of, text_of


async def show(request: web.Request) -> Data:
    site, url = await listed_site_of(request), text_of(request, "folder")
    return {"crawl": site.describe()} | await site.query(lambda listing: _read(listing, url))


def _read(listing: Queries, url: str) -> Data:
    top = listing.folder("")
    if top is None:
        return {"folder": None, "trail": [], "tiles": [], "worst": []}
    top = _first_fork(listing, top)
    folder = listing.folder(url) if url else top
    if folder is None:
        raise NotFound("no page of this crawl is in that folder")
    folder = _first_fork(listing, folder)
    trail = [folder["url"]]
    while trail[0] != top["url"] and (parent := parent_folder(trail[0])) is not None:
        trail.insert(0, parent)
    tiles = _tiles(listing, folder)
    worst = sorted((tile for tile in tiles if tile["broken"]), key=lambda tile: -tile["broken"])[:MOST_WORST]
    return {"folder": folder, "trail": trail, "tiles": tiles, "worst": worst}


def _first_fork(listing: Queries, folder: Data) -> Data:
    """Descend past folders that hold only one subfolder, since each would show as a single tile."""
    while (inner := listing.subfolders(folder["url"], 1)) and inner[0]["pages"] == folder["pages"]:
        folder = inner[0]
    return folder


def _tiles(listing: Queries, folder: Data) -> list[Data]:
    url = folder["url"]
    tiles = listing.tiles(url)
    rest, ailing = (folder[key] - sum(tile[key] for tile in tiles) for key in ("pages", "ailing"))
    for count, of_them in ((ailing, ailing), (rest - ailing, 0)):
        if count:
            broken = None if of_them else 0
            tiles.append({"url": url, "kind": "rest", "pages": count, "ailing": of_them, "broken": broken})
    return sorted(tiles, key=lambda tile: -tile["pages"])
