"""Random edits, runs, rechecks and ignores. After each, the interface says what the command line says."""

import asyncio
import random
from contextlib import closing

import pytest

import antcrawl
from antcrawl.app.rechecking import ask_for_recheck, end_recheck, run_recheck
from antcrawl.app.sites import config_file
from antcrawl.app.sites.listing import build, places
from antcrawl.app.sites.listing.queries import LinkFilter, Queries
from antcrawl.app.sites.listing.schema import open_listing, read_meta
from antcrawl.app.sites.snapshot import Snapshot
from antcrawl.store.connect import connect_store
from antcrawl.support.paging import Window
from tests.support.cli import run_cli
from tests.support.replies import anchors, moved, status
from tests.web.interface import running_interface
from tests.web.test_index import contents

PATHS = ["/", *(f"/{folder}/{number}" for folder in "ab" for number in range(6))]
ODD_LINKS = ["/lost", "/A/1", "http://[oops", "mailto:ann", "tel:1", "", "#x", "#y"]
OPTIONS = {"processes": 1, "no_traps": True, "max_retries": 0, "ignore_warning": ["soft-404"]}


class RandomSite:
    def __init__(self, server, seed):
        self.server, self.random, self.links = server, random.Random(seed), {}
        for path in PATHS:
            self.edit(path)

    def edit(self, path):
        """Gives a page other links and anchors, removes it, or makes it redirect."""
        choose, roll, self.links[path] = self.random.choice, self.random.random(), []
        if path == "/" or roll > 0.3:
            links = [choose(PATHS) + choose(["", "", "#x", "#y"]) for _ in range(self.random.randint(path == "/", 3))]
            links += self.random.sample(ODD_LINKS, self.random.randint(0, 2))
            self.server[path] = f'<title>{path}</title><p id="{choose("xyz")}">{path}' + anchors(*links)
            self.links[path] = links
        else:
            self.server[path] = status(404) if roll < 0.12 else moved(choose(PATHS), choose([301, 302]))

    def play(self, report, roll=None):
        """Gives the next action and its URLs. Every edit is followed by an action that reads it."""
        roll, url = roll or self.random.random(), self.server.url
        faulty = [link for link in report.links if link.is_finding and link.sources]
        if roll < 0.15 and faulty:
            return self.random.choice(["ignore", "ignore", "unignore"]), [self.random.choice(faulty).url]
        if roll < 0.55 and faulty:
            link = self.random.choice(faulty)
            self.edit(self.random.choice(link.sources).page.removeprefix(url))
            return "recheck", [link.url]
        path = self.random.choice([path for path in PATHS if any(one.url == url + path for one in report.links)])
        self.edit(path)
        return "recheck" if roll < 0.9 else "run", [url + path]


def said_by(report):
    """Gives the counts, and each link's verdict. A link that needs mending has its count of pages too."""
    counts = {key: getattr(report.summary, key) for key in ("pages", "ok", "broken", "unverified", "skipped")}
    links = [link for link in report.links if link.is_finding]
    return counts, sorted((one.url, one.verdict, one.message, len({at.page for at in one.sources})) for one in links)


def shown_in(counts, links):
    warned = [link["verdict"] for link in links if link["kind"] == "warning"]
    shown = {key: counts[key] + warned.count(key) for key in ("pages", "ok", "broken", "unverified", "skipped")}
    return shown, sorted((link["url"], link["verdict"], link["message"], link["pages"]) for link in links)


def lists_in(path):
    """Gives what even a hasty listing must have right, without the ids that it may number otherwise."""
    with closing(open_listing(path)) as db:
        listing, every = Queries(db), Window(1, 1000)
        links = {link["url"]: link for link in listing.links(LinkFilter("all"), every)[0]}
        holders = {url: set(listing.may_hold(url, 1000)) for url in links}
        pages = [(page["url"], page["broken"]) for page in listing.pages("", "all", "", "url", every)[0]]
        on_pages = [{link["url"] for link in listing.problems_on(url)} for url, _ in pages]
        return links, holders, pages, on_pages, sorted(map(tuple, db.execute("SELECT * FROM folders")))


def report_on(store):
    return antcrawl.read_report(store, all=True, **config_file.report_options(store.parent))


@pytest.mark.parametrize(("seed", "depth"), [(1, None), (17, None), (10, 1)])
def test_a_patched_listing_has_the_counts_of_a_report_and_of_a_fresh_check(site, tmp_path, monkeypatch, seed, depth):
    def update(path, may_hurry):
        with closing(connect_store(str(store))) as opened:
            build.build_listing(opened, path, tmp_path / "draft", steps.append, may_hurry)
        (tmp_path / "draft").replace(path)

    def recheck(urls):
        with closing(open_listing(listing)) as db, closing(connect_store(str(store))) as opened:
            ask_for_recheck(
                opened, urls, True, holders=Queries(db).may_hold(urls[0], 99), after=Snapshot.of(opened).stamp
            )
        ended = asyncio.run(run_recheck(str(store), {"processes": 1}))
        with closing(connect_store(str(store))) as opened:
            end_recheck(opened, *ended)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(build, "LARGE", 0)
    monkeypatch.setattr(places, "FEW_QUOTED", 1)
    monkeypatch.setattr(places, "MOST_QUOTED", seed % 3 + 1)
    store, listing, steps = tmp_path / "site.antcrawl", tmp_path / "site.index", []
    game, options, (action, urls) = RandomSite(site, seed), OPTIONS | {"depth": depth}, ("run", [])
    for turn in range(20):
        if action == "run":
            antcrawl.check(site.url, store=store, allow_mass_change=True, **options)
        elif action == "recheck":
            recheck(urls)
        else:
            config_file.ignore(tmp_path, urls, "later") if action == "ignore" else config_file.stop_ignoring(
                tmp_path, urls
            )
        update(listing, may_hurry=True)
        report, meta = report_on(store), read_meta(listing)
        with closing(open_listing(listing)) as db:
            links, _ = Queries(db).links(LinkFilter(), Window(1, 1000))
        assert shown_in(meta["kinds"] | {"pages": meta["pages"]}, links) == said_by(report), (turn, action, urls)
        fresh = antcrawl.check(site.url, **options, **config_file.report_options(tmp_path))
        assert said_by(report) == said_by(fresh) and report.summary.complete, (turn, action, urls)
        if turn % 3 == 2:
            (full := tmp_path / "site.full").unlink(missing_ok=True)
            update(full, may_hurry=False)
            assert lists_in(listing) == lists_in(full), turn
            update(listing, may_hurry=False)
            assert contents(listing) == contents(full), turn
        action, urls = game.play(report)
    assert steps.count("Judging what the recheck read") > 8


def test_every_count_and_download_is_the_command_lines(site, tmp_path):
    """It starts a process for each action and download, so it plays a short game."""
    game, store, path = RandomSite(site, 4), tmp_path / "site.antcrawl", "/crawls/site.antcrawl"
    antcrawl.check(site.url, store=store, **OPTIONS)
    with running_interface(tmp_path) as ui:
        ui.settle(path)
        # These are a recheck of a link, an ignore, a recheck of a page, and a run.
        for roll, forms in ((0.5, ["json"]), (0.1, ["csv", "text"]), (0.8, ["json", "sarif"]), (0.95, ["baseline"])):
            action, urls = game.play(report_on(store), roll)
            assert ui.post(f"{path}/{action}", url=urls, reason="later", allow_mass_change=True).status == 200
            counts = ui.settle(path)["counts"]
            assert shown_in(counts, ui.get(f"{path}/links")["links"]) == said_by(report_on(store)), (action, urls)
            for form in forms:
                printed = run_cli("report", store.name, f"--format={form}", "--verbose", cwd=tmp_path).out
                downloaded = ui.send("GET", f"{path}/downloads/report/{form}").body.decode("utf-8-sig")
                assert downloaded.splitlines() == printed.splitlines() != [], (action, form)
