"""What the lists of links, pages and folders hold, and in which order."""

import antcrawl
from tests.support.replies import anchors


def checked(ui, site, name, **options):
    antcrawl.check(site.url, store=ui.folder / f"{name}.antcrawl", processes=1, **options)
    ui.settle(f"/crawls/{name}.antcrawl")
    return f"/crawls/{name}.antcrawl"


def test_a_place_has_its_fix_and_ignored_links_are_listed(ui, site):
    site["/"] = anchors("/guide", "/guide#instal", "/gone", "/private")
    site["/guide"] = '<h2 id="install">Install</h2>'
    path = checked(ui, site, "fixes", exclude=["private"])
    fixes = [ui.get(f"{path}/link", url=site.url + url)["sources"][0]["fix"] for url in ("/guide#instal", "/gone")]
    assert fixes == [{"raw": "/guide#install", "safe": False}, None]
    ignored = ui.get(f"{path}/links", verdict="ignored")
    assert [link["url"] for link in ignored["links"]] == [f"{site.url}/private"]
    assert ignored["crawl"]["counts"]["ignored"] == 1
