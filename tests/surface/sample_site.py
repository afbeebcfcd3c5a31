"""The site that the kept stores were made of. It is served as a proxy, so that its URLs hold no port.

For a new store format, add its stores: python -m tests.surface.sample_site tests/surface/format-N
"""

import socket
import sys
from pathlib import Path
from unittest import mock

import antcrawl
from tests.support.replies import Reply, anchors, moved
from tests.support.server import Server

SITE = "http://site.test"
CHAPTERS = [f"/chapter-{letter}" for letter in "abcdefghijklmnopqrstuvwx"]
LEFT = "/last"  # the only page two clicks from the start, and so the one that the kept stores have yet to fetch
FETCHES_KEPT = len(CHAPTERS) + 4  # with the start, the redirect, its destination and the missing page
PAGES = {
    "/": "<title>Home</title>\n" + anchors("/gone", "/chapter-a#lost", "/chapter-a#text", "/old", *CHAPTERS),
    "/new": "<title>Moved</title><p>Here now.",
    LEFT: "<title>Last</title><p>The end.",
} | {
    path: f"<title>Café {path[-1]}</title><nav>{anchors('/', *CHAPTERS[:3])}</nav><p id=text>{path * 9} is its name.\n"
    + (anchors(LEFT) if path == CHAPTERS[-1] else "")
    for path in CHAPTERS
}


def publish(server):
    """Gives the options that reach the site."""
    for path, page in PAGES.items():
        server[SITE + path] = Reply(page, headers={"ETag": f'"{path}"'})
    server[SITE + "/old"] = moved("/new", 301)
    return {"proxy": server.url, "processes": 1}


def make_stores(folder):
    folder.mkdir()
    with Server() as server, mock.patch.object(socket, "gethostname", return_value="host"):
        options = publish(server) | {"max_pages": FETCHES_KEPT, "concurrency": 1}
        antcrawl.check(SITE, store=folder / "check.antcrawl", no_external=True, **options)
        antcrawl.crawl(SITE, store=folder / "crawl.antcrawl", **options)


if __name__ == "__main__":
    make_stores(Path(sys.argv[1]))
