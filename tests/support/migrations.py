"""Pages for comparisons of two sites, and a short view of the result."""

import random

from tests.support.replies import anchors, text

_WORDS = [f"{one}{two}{three}" for one in ("ka", "lo", "mi", "su", "te") for two in "bdgnprstv" for three in "aeiou"]


def prose(seed, words=120):
    return " ".join(random.Random(seed).choices(_WORDS, k=words))


def old_page(name, words=None, head=""):
    """Its template has no marks that tell it from the content."""
    body = f"<div>{prose('old banner', 200)}</div><h1>{name}</h1><p>{prose(name) if words is None else words}"
    return f"<title>{name} | Ant Farm</title>{head}{body}"


def new_page(name, words=None, head="", title=None):
    body = f"<h2>{name}</h2><p>{prose(name) if words is None else words}</p><div>{prose('new footer', 150)}</div>"
    return f"<title>Formica - {title or name}</title>{head}{body}"


def publish(site, page, names):
    """Serve a page for each of `names`, by path, and a home page that links to them. Give the site's URL."""
    site["/robots.txt"], site["/map.xml"] = text("Sitemap: /map.xml"), text(site.url)  # It spares guesses at a sitemap.
    site["/"] = page("Home") + anchors(*names)
    site.routes.update({path: page(name) for path, name in names.items()})
    return site.url


def changes(comparison):
    """{path: change}, with the destination and the suggestion, for all but the URLs that are kept."""
    return {
        url.path: " ".join(
            filter(None, [url.change, url.to, url.suggestion and f"{'>' if url.sure else '?'}{url.suggestion}"])
        )
        for url in comparison.urls
        if url.change != "kept"
    }
