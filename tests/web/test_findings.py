"""A rule about a page or the site shows in the interface, which has no code for it."""

from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest

import antcrawl
from antcrawl.app.sites.listing.build import build_listing
from antcrawl.ruleset.registry import all_rules
from antcrawl.store.connect import connect_store
from tests.ruleset.test_page_rules import PAGE, Blinking, SharedTitle
from tests.support.replies import anchors
from tests.web.in_process import interface

SITE = "/crawls/s.antcrawl"


@pytest.fixture(autouse=True)
def two_more_rules(monkeypatch, tmp_path):
    for rule in (Blinking, SharedTitle):
        monkeypatch.setitem(all_rules(), rule.code, rule)
    Path("antcrawl.toml").write_text('warn = ["blinking", "shared-title"]\n')
    Path(".antcrawl-ui").mkdir()


def list_here():
    """Build the listing in this process, since no other knows the two rules."""
    path, draft = Path(".antcrawl-ui/s.antcrawl.index").resolve(), Path("draft")
    with closing(connect_store("s.antcrawl")) as store:
        build_listing(store, path, draft, lambda step: None)
    draft.replace(path)


async def test_findings_are_on_the_overview_in_a_list_and_on_their_page(site):
    site["/"], site["/a"] = "<title>Ants</title>" + anchors("/a"), "<title>Ants</title>"
    for page in ("<title>Ants</title>", PAGE.replace("Sale", "&lt;b>Sale")):
        site["/a"] = page
        report = await antcrawl.check_async(
            site.url, store="s.antcrawl", processes=1, warn=["blinking", "shared-title"]
        )
        list_here()
        async with interface(".") as ui:
            await ui.get(SITE)  # This puts the run on record.
    async with interface(".") as ui:
        listed = await ui.get(f"{SITE}/findings")
        assert [one.pop("baseline") for one in listed["findings"]] == ["new", "known"]
        assert listed["findings"] == report.to_dict()["findings"] and listed["crawl"]["counts"]["findings"] == 2
        overview = await ui.html(SITE)
        assert "Text blinks" in overview and "Pages share a title" in overview and "1 new finding" in overview
        one_rule = await ui.html(f"{SITE}/findings?rule=shared-title")
        assert "Readers cannot tell" in one_rule and "2 pages are called Ants" in one_rule and "Sale" not in one_rule
        page = await ui.html(f"{SITE}/page?url={quote(site.url)}/a")
        assert "&lt;b&gt;Sale blinks" in page and "line 2" in page and "No problems" not in page


async def test_a_rule_from_the_config_file_judges_a_stored_crawl_and_can_be_ignored(site):
    site["/"] = PAGE
    await antcrawl.crawl_async(site.url, store="s.antcrawl", processes=1)
    for count in (1, 0):
        list_here()
        async with interface(".") as ui:
            assert (await ui.get(f"{SITE}/findings"))["paging"]["total"] == count
            assert ("/findings" in await ui.html(SITE)) == bool(count)
        with open("antcrawl.toml", "a") as config:
            config.write(f'[[ignore-link]]\nurl = "{site.url}/"\nrule = "blinking"\nreason = "a sale"\n')
