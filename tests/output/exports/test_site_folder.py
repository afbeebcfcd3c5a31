"""A copy is updated in place. It replaces and deletes only its own files, and deletes them only on evidence."""

import json
import os
import random
import re
import shutil
from pathlib import Path

import pytest

import antcrawl
from antcrawl.output.exports.site import folder, writing
from tests.support.crawls import STORE, grow_tree
from tests.support.replies import Reply, anchors, css, moved, status

COPY = Path("copy")
QUICK = {"processes": 1, "max_retries": 0}


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr("antcrawl.features.refresh.edits._PAUSE_SECONDS", 0)


@pytest.fixture
def crawled(site):
    site.routes = {"/": anchors("/a", "/b"), "/a": "<p>Ants\n<img src=i.png>", "/b": "<p>Bees"}
    site["/i.png"] = Reply(b"1", type="image/png")
    antcrawl.crawl(site.url, store=STORE, assets=True, **QUICK)


def export(store=STORE, to=COPY, **options):
    return "\n".join(antcrawl.export(store, to, "site", **options).notes)


def change(site, routes):
    site.routes |= routes
    antcrawl.refresh(STORE, allow_mass_change=True, **QUICK)


def contents(root=COPY):
    return {re.sub(r"~\w+", "~", file.name): file.read_text() for file in root.rglob("[!.]*") if file.is_file()}


def test_an_update_in_place_equals_a_fresh_export(site):
    chance, targets = random.Random(1), [f"/p{number}" for number in range(6)]

    def answer():
        page = f"<p>{chance.choice(['Ants', 'Bees', 'Wasps'])}" + anchors(*chance.sample(targets, 2))
        return chance.choice([page, page, status(404), moved("/")])

    site.routes = {"/": anchors(*targets)} | {target: f"<p>{target}" for target in targets}
    antcrawl.crawl(site.url, store=STORE, **QUICK)
    export()
    for turn in range(6):
        change(site, {target: answer() for target in chance.sample(targets, 2)})
        export(changed_since="2999-01-01", prune=True)
        export(to=f"fresh{turn}")
        assert contents() == contents(Path(f"fresh{turn}"))


def test_only_what_changed_is_touched(site, crawled, monkeypatch):
    export()
    assert export().startswith("wrote 0 files")
    change(site, {"/b": "<p>More bees"})
    read, editor = [], writing.PageEditor
    monkeypatch.setattr(writing, "PageEditor", lambda text, *rest: read.append(text) or editor(text, *rest))
    assert export(changed_since="2999-01-01").startswith("wrote 1 file ")
    assert read == [contents()["b.html"]] == ["<p>More bees"]


def test_an_edited_file_stays(site, crawled):
    export()
    (COPY / "a.html").write_text("mine")
    assert "left alone 1 file" in export(prune=True)
    assert "a~.html" not in contents()
    change(site, {"/a": "<p>More ants"})
    export(prune=True)
    assert (contents()["a.html"], contents()["a~.html"]) == ("mine", "<p>More ants")
    change(site, {"/a": status(410)})
    export(prune=True)
    assert (contents()["a.html"], "a~.html" in contents()) == ("mine", False)


@pytest.mark.parametrize("make", [lambda path: path.write_text("mine"), Path.mkdir, lambda path: path.symlink_to("x")])
def test_links_go_round_a_file_of_the_user(crawled, make):
    COPY.mkdir()
    make(own := COPY / "a.html")
    before = own.lstat()
    export(prune=True)
    (beside,) = COPY.glob("a~*.html")
    assert (own.lstat(), f'"{beside.name}"' in contents()["index.html"]) == (before, True)
    own.rmdir() if own.is_dir() else own.unlink()
    export(prune=True)
    assert set(contents()) == {"index.html", "a.html", "b.html", "i.png"}


def test_a_copy_that_git_checked_out_or_that_lost_its_list_is_still_ours(site, crawled):
    export()
    (COPY / folder.LIST_NAME).unlink()
    assert export().startswith("wrote 0 files")
    for file in (COPY / "a.html", COPY / folder.LIST_NAME):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    change(site, {"/a": "<p>More ants"})
    assert "left alone" not in export()
    assert contents()["a.html"] == "<p>More ants"


@pytest.mark.parametrize("step", ["antcrawl.support.atomic.move_over", f"{folder.__name__}.SiteFolder.finish"])
def test_a_stopped_export_leaves_no_file_unlisted(site, crawled, monkeypatch, step):
    export()
    change(site, {"/a": "<p>More ants"})
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(step, None)
        export()
    change(site, {"/a": "<p>Yet more ants"})
    assert "left alone" not in export()
    assert contents()["a.html"] == "<p>Yet more ants"


def test_nothing_outside_the_folder_is_touched(site, crawled):
    export()
    shutil.copy(COPY / "b.html", "outside.html")
    listed = COPY / folder.LIST_NAME
    line = next(json.loads(line) for line in listed.read_text().splitlines() if "b.html" in line)
    listed.write_text(listed.read_text() + "<<<<<<< HEAD\n" + json.dumps(["../outside.html", *line[1:]]))
    change(site, {"/": anchors("/a", "/b", "/d/e"), "/b": status(404), "/d/e": "<p>E"})
    assert "deleted 1 file" in export(prune=True)
    assert os.path.exists("outside.html")
    shutil.rmtree(COPY / "d")
    (COPY / "d").symlink_to("..")
    with pytest.raises(antcrawl.UsageError, match="a symbolic link leads it out"):
        export()


def test_a_page_that_fails_keeps_its_file_and_its_links(site, crawled):
    export()
    before = contents()
    site["/a"] = status(500)
    antcrawl.crawl(site.url, store="new.antcrawl", assets=True, **QUICK)
    assert "deleted 0 files" in export("new.antcrawl", prune=True)
    assert contents() == before


@pytest.mark.parametrize(("path", "code"), [("/a", 403), ("/a", 500), ("/s.css", 403), ("/s.css", 500)])
def test_what_only_a_failing_file_uses_stays(site, path, code):
    site.routes = {"/": anchors("/a", "/b"), "/a": "<link rel=stylesheet href=s.css>", "/b": "<p>Bees"}
    site.routes |= {"/s.css": css("a{b:url(i.png)}"), "/i.png": Reply(b"1", type="image/png")}
    antcrawl.crawl(site.url, store=STORE, assets=True, **QUICK)
    export()
    before = contents()
    site[path] = status(code)
    antcrawl.crawl(site.url, store="new.antcrawl", assets=True, **QUICK)
    export("new.antcrawl", prune=True, allow_mass_change=True)
    assert contents() == before


def test_a_start_that_fails_is_not_taken_for_the_front_page(site):
    site.routes = {"/wiki/a": "<p>Ants", "/wiki/b": anchors("/wiki/a")}
    starts = [site.url + path for path in site.routes]
    antcrawl.crawl(starts, store=STORE, **QUICK)
    export()
    before = contents()
    site["/wiki/a"] = status(500)
    antcrawl.crawl(starts, store="new.antcrawl", **QUICK)
    assert "deleted 0 files" in export("new.antcrawl", prune=True)
    assert contents() == before


@pytest.mark.parametrize("redirects", [False, True])
def test_a_mass_change_needs_leave(site, redirects):
    old = grow_tree(site, 40)[1:]
    antcrawl.crawl(site.url, store=STORE, **QUICK)
    export()
    site.routes = dict.fromkeys(old, moved("/new")) if redirects else {}
    site.routes |= {"/": anchors("/new", *site.routes), "/new": "<p>For sale"}
    antcrawl.crawl(site.url, store="new.antcrawl", **QUICK)
    assert "pass --allow-mass-change" in export("new.antcrawl", prune=True)
    assert len(contents()) == 41
    assert "deleted 39 files" in export("new.antcrawl", prune=True, allow_mass_change=True)


@pytest.mark.parametrize("ignores_case", [False, True])
def test_a_url_that_changes_only_its_case_keeps_a_file(site, crawled, ignores_case):
    export()
    if ignores_case:
        os.link(COPY / "b.html", COPY / "B.html")  # Two names for one file stand in for such a disk.
    change(site, {"/": anchors("/a", "/B"), "/B": "<p>Bees", "/b": status(404)})
    export(prune=True)
    assert ((COPY / "B.html").read_text(), (COPY / "b.html").exists()) == ("<p>Bees", ignores_case)
