"""What a crawl requests and keeps."""

import gzip
import os
import random
from contextlib import closing
from pathlib import Path

import pytest

import antcrawl
from antcrawl import crawl, open_store
from antcrawl.features.ordering.orders import ASSET_PRIORITY
from antcrawl.model import need
from antcrawl.model.rows import Batch, Discovery
from antcrawl.store.connect import connect_store
from tests.support.cli import run_cli
from tests.support.crawls import STORE, grow_tree, kept, served
from tests.support.folders import write_files
from tests.support.replies import Reply, anchors, css, moved, sequence, status


def test_a_page_is_kept_with_its_facts(site, outside):
    html = "<title>Ants</title>" + anchors("/old#x", outside.url, "/void")
    site["/"] = Reply(gzip.compress(html.encode()), headers={"Content-Encoding": "gzip", "Set-Cookie": "id=s3cret"})
    site["/old"], site["/new"] = moved("/new"), "new"
    summary = crawl(site.url, store=STORE)
    assert (summary.ending, summary.fetched, summary.failed_now, summary.exit_code) == ("finished", 4, 1, 0)
    with open_store(STORE) as pages:
        home = pages[site.url]
        assert (home.status, home.title, home.html, home.depth) == (200, "Ants", html, 0)
        assert home.links == [f"{site.url}/old", f"{outside.url}/", f"{site.url}/void"]
        assert (home.headers["content-encoding"], home.headers["set-cookie"]) == ("gzip", "[hidden]")
        assert home.elapsed > 0
        assert pages[f"{site.url}/old"].redirected_to == f"{site.url}/new"
        assert (pages[f"{site.url}/void"].ok, len(pages), outside.url in pages) == (False, 4, False)
    assert not outside.log


def test_many_pages_of_one_site_read_back_as_served(site):
    targets = grow_tree(site, 300)
    crawl(site.url, store=STORE, processes=2)
    assert kept(site) == served(site, targets)


def test_the_store_is_named_for_the_host_and_is_all_that_is_left(site):
    site["/"] = "home"
    done = run_cli("crawl", site.host)
    assert (done.code, os.listdir()) == (0, [f"127.0.0.1_{site.port}.antcrawl"])
    assert f"Scope: prefix {site.url}/" in done.out


@pytest.fixture
def gallery(site):
    site["/d/"] = (
        '<img src="/i.png"><link rel=stylesheet href="/s.css"><script src="/j.js"></script><a href=a.pdf>a</a>'
    )
    site["/s.css"] = css("a{b:url(f.woff)}")
    for target in ("/i.png", "/j.js", "/f.woff", "/d/a.pdf"):
        site[target] = Reply(target.encode(), type="application/octet-stream")
    return site


def test_assets_are_left_alone_unless_asked_for(gallery):
    crawl(f"{gallery.url}/d/", store=STORE)
    assert (gallery.targets, kept(gallery)["/d/a.pdf"]) == (["/d/", "/d/a.pdf"], b"")


def test_assets_on_other_hosts_are_kept_where_robots_txt_allows(site, outside):
    site["/"] = f'<link rel=stylesheet href="{outside.url}/s.css"><img src="{outside.url}/no.png">' + anchors(
        outside.url
    )
    outside["/s.css"], outside["/f.woff"] = css("a{b:url(f.woff)}"), Reply("font", type="font/woff")
    outside["/robots.txt"] = Reply("User-agent: *\nDisallow: /no", type="text/plain")
    crawl(site.url, store="own.antcrawl", assets=True, no_external=True)
    assert outside.targets == []
    crawl(site.url, store=STORE, assets=True)
    assert (outside.targets, kept(outside)["/f.woff"]) == (["/s.css", "/f.woff"], b"font")


@pytest.mark.parametrize("assets", [False, True])
def test_a_table_of_contents_is_a_page_and_an_edit_form_is_not_followed(site, assets):
    site["/"], site["/toc"] = "<link rel=contents href=/toc><link rel=edit href=/edit>", anchors("/a")
    crawl(site.url, store=STORE, assets=assets)
    assert site.targets == ["/", "/toc", "/a"]


def test_assets_are_kept_wherever_on_the_host_they_live(gallery):
    crawl(f"{gallery.url}/d/", store=STORE, assets=True)
    bodies = kept(gallery)
    assert [bodies[target].decode() for target in ("/i.png", "/j.js", "/f.woff", "/d/a.pdf", "/s.css")] == [
        *("/i.png", "/j.js", "/f.woff", "/d/a.pdf", "a{b:url(f.woff)}")
    ]


@pytest.mark.parametrize("order", ["bfs", "opic"])
def test_a_crawl_that_stops_at_its_limit_holds_whole_pages(site, order):
    site["/"] = anchors(*(f"/{number}" for number in range(200))) + "<link rel=stylesheet href=/s.css>"
    site["/s.css"], site["/f.woff"] = css("a{b:url(f.woff)}"), Reply("font", type="font/woff")
    for number in range(200):
        site[f"/{number}"], site[f"/{number}.png"] = f"<img src={number}.png>", Reply("x", type="image/png")
    summary = crawl(site.url, store=STORE, assets=True, max_pages=21, order=order)
    pages = [target for target in site.targets if target[1:].isdecimal()]
    assert sorted(site.targets) == sorted(["/", "/s.css", "/f.woff", *pages, *(f"{page}.png" for page in pages)])
    assert (len(pages), summary.pending) == (20, 180)


@pytest.mark.parametrize("options", [{}, {"order": "opic", "ageing": 1}])
def test_a_picture_that_its_page_links_to_is_an_asset_at_the_limit(site, options):
    site["/"] = anchors(*(f"/{number}" for number in range(50)))
    for number in range(50):
        site[f"/{number}"] = f"<a href={number}.PNG?v=1><img src={number}.PNG?v=1></a>"
        site[f"/{number}.PNG?v=1"] = Reply("x", type="image/png")
    for limit in (4, 7):
        crawl(site.url, store=STORE, assets=True, max_pages=limit, **options)
        pages = {target for target in site.targets if target[1:].isdecimal()}
        assert (len(pages), set(site.targets)) == (limit - 1, {"/", *pages, *(f"{page}.PNG?v=1" for page in pages)})


def test_assets_stay_first_when_a_crawl_resumes_in_another_order(site):
    site["/"], site["/z.png"] = anchors("/a"), Reply("x", type="image/png")
    crawl(site.url, store=STORE, assets=True, max_pages=1)
    with closing(connect_store(STORE, writing=True)) as store:  # An interrupted crawl leaves such a row.
        host = next(iter(store.backlog(1)))
        store.commit(Batch([Discovery(site.url + "/z.png", host, need.FETCH, 1, priority=ASSET_PRIORITY)]))
    crawl(store=STORE, max_pages=1, priority=["/a$=1"])
    assert site.targets == ["/", "/z.png"]


def test_no_bodies_keeps_the_graph(site):
    targets = grow_tree(site, 5)
    crawl(site.url, store=STORE, no_bodies=True)
    assert kept(site) == dict.fromkeys(targets, b"")
    with open_store(STORE) as pages:
        assert (len(pages[site.url].links), pages[site.url].has_body) == (4, False)
    run_cli("export", STORE, "-f", "warc").assert_refused("--no-bodies")


@pytest.mark.parametrize("processes", [1, 2])
def test_large_bodies_stream_and_a_cut_is_marked(site, processes):
    data, cap = random.Random(1).randbytes(3_000_001), 3_000_000
    site["/"] = anchors("/fits", "/over", "/long")
    site["/fits"], site["/over"] = Reply(data[1:], type="video/mp4"), Reply(data, type="video/mp4")
    site["/long"] = anchors("/early") + " " * cap + anchors("/late")
    summary = crawl(site.url, store=STORE, assets=True, max_body_size=cap, processes=processes)
    with open_store(STORE) as pages:
        fits, over, long = (pages[site.url + target] for target in ("/fits", "/over", "/long"))
        assert (fits.body == data[1:], fits.truncated, over.body == data[:cap], over.truncated) == (1, 0, 1, 1)
        assert (long.truncated, long.size, long.links) == (True, cap, [f"{site.url}/early"])
    assert (summary.truncated_now, os.listdir()) == (2, [STORE])


@pytest.fixture
def shy(site):
    site["/"] = '<a href=/rel rel="ugc NOFOLLOW">x</a><a href=/both rel=nofollow>x</a>' + anchors(
        "/meta", "/header", "/other-robot", "/both"
    )
    site["/meta"] = "<meta name=robots content='noindex, nofollow'>" + anchors("/behind-meta")
    site["/header"] = Reply(anchors("/behind-header"), headers={"X-Robots-Tag": "none"})
    site["/other-robot"] = Reply(anchors("/open"), headers={"X-Robots-Tag": "googlebot: nofollow"})
    return site


def test_nofollow_is_honoured_until_it_is_ignored(shy):
    crawl(shy.url, store=STORE)
    first = list(shy.targets)
    assert set(first) == {"/", "/meta", "/header", "/other-robot", "/both", "/open"}
    crawl(store=STORE, ignore_nofollow=True)
    assert sorted(shy.targets[len(first) :]) == ["/behind-header", "/behind-meta", "/rel"]


def test_a_start_that_could_not_be_read_is_tried_again(site):
    site["/"], site["/home"] = moved("/home"), sequence(status(404), anchors("/a"))
    run_cli("crawl", site.url, "--store", STORE).assert_refused("no start could be read", "/home", "404")
    assert crawl(store=STORE).error is None
    assert "/a" in kept(site)


def test_one_dead_start_among_several_is_no_error(site, dead_url):
    site["/"] = "home"
    summary = crawl([dead_url, site.url], store=STORE, max_retries=0)
    assert (summary.error, summary.failed_now) == (None, 1)


@pytest.mark.parametrize(
    ("words", "hint"),
    [((), "give a URL"), (("site.antcrawl",), "--store"), (("seeds.txt",), "--input-file"), (("-i", "no"), "no such")],
)
def test_a_slip_is_named_and_leaves_nothing_behind(words, hint):
    run_cli("crawl", *words).assert_refused(hint)
    assert os.listdir() == []


def test_seeds_come_from_files_and_standard_input(site, tmp_path):
    site.offer("/a/", "/b/", "/c/")
    (tmp_path / "seeds.csv").write_text(f"name;URL\r\nÄ;{site.host}/a/\r\n", "utf-16")
    words = ("crawl", f"{site.url}/c/", "-i", "seeds.csv", "--input-file", "-", "--store", STORE, "-f", "json")
    assert run_cli(*words, stdin=f"# more\n{site.url}/b/\n".encode()).json["fetched"] == 3
    assert sorted(site.targets) == ["/a/", "/b/", "/c/"]


def test_a_bad_seed_stops_everything_before_the_first_request(site, tmp_path):
    (tmp_path / "seeds.txt").write_text(f"{site.url}\n\nnot a URL\n")
    with pytest.raises(antcrawl.UsageError, match=r"seeds\.txt, line 3"):
        crawl(input_file="seeds.txt")
    assert (site.log, os.listdir()) == ([], ["seeds.txt"])


@pytest.mark.parametrize("target", ["folder", "folder/mine", "void", None])
def test_a_link_or_a_file_with_the_name_of_the_spool_is_refused_and_left_alone(site, target):
    write_files(Path(), {"folder/mine": "mine"})
    spool = Path(f"{STORE}-spool")
    spool.symlink_to(target) if target else spool.write_text("mine")
    run_cli("crawl", site.url, "--store", STORE).assert_refused(str(spool), "move that")
    assert (os.path.lexists(spool), os.listdir("folder"), os.path.exists(STORE)) == (True, ["mine"], False)


def test_only_bodies_are_deleted_from_the_spool(site):
    site["/"] = Reply(random.Random(0).randbytes(3 << 20), headers={"Content-Type": "application/zip"})
    write_files(Path(f"{STORE}-spool"), {"notes.txt": "mine", "left-by-a-kill.antcrawl-body": "x"})
    assert crawl(site.url, store=STORE, assets=True).fetched == 1
    assert os.listdir(f"{STORE}-spool") == ["notes.txt"]
