"""With outside links on, intersphinx's inventories decide on a reference that a Sphinx site does not define."""

import zlib
from pathlib import Path

import pytest

from antcrawl import check
from tests.support.replies import Reply
from tests.support.repositories import check_files, commit_files, written

HEADER = b"# Sphinx inventory version 2\n# Project: Bees\n# Version: 1\n# The remainder is compressed using zlib.\n"
BEES = HEADER + zlib.compress(
    b"hive std:label -1 a.html#$ Hive\nRoyal jelly std:term -1 a.html#term -\n"
    b"care/wax std:doc -1 care/wax.html Wax\nbees.fly py:function 1 a.html#$ -\n"
)
WASPS = HEADER + zlib.compress(b"sting std:label -1 a.html#$ -\n")
ONLINE = {"no_external": False, "allow_private": True, "max_retries": 0, "all": True}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def project(mapping, *references, more=""):
    conf = f"extensions = ['sphinx.ext.intersphinx']\nintersphinx_mapping = {mapping}\n{more}"
    return {"conf.py": conf, "index.rst": "\n\n".join(references), "wasps.inv": WASPS}


def by_verdict(report):
    verdicts = {str(link.verdict) for link in report.links if link.sources}
    return {verdict: written(link for link in report.links if link.verdict == verdict) for verdict in verdicts}


def test_each_kind_of_name_is_looked_up_and_each_inventory_read_once(site):
    site["/bees/objects.inv"] = Reply(body=BEES)
    mapping = {"bees": (site.url + "/bees/", None), "wasps": ("https://wasps.test", ("gone.inv", "wasps.inv"))}
    good = [":ref:`Hive`", ":ref:`a <bees:hive>`", ":term:`royal\njelly`", ":doc:`bees:care/wax`", ":ref:`sting`"]
    good += [":external+wasps:std:ref:`sting`", ":external:doc:`care/wax`"]
    dead = [":ref:`gone`", ":ref:`bees:sting`", ":term:`hive`", ":doc:`bees:gone`", ":ref:`bees.fly`"]
    assert by_verdict(check_files(project(mapping, *good, *dead), **ONLINE)) == {
        "ok": {"Hive", "bees:hive", "royal jelly", "bees:care/wax", "sting", "care/wax"},
        "broken": {"gone", "bees:sting", "hive", "bees:gone", "bees.fly"},
    }
    assert len(site.requests("/bees/objects.inv")) == 1


@pytest.mark.parametrize("answer", [None, "<h1>Sign in</h1>", BEES[:-9], HEADER + b"junk"])
def test_an_unreadable_inventory_leaves_only_its_own_names_in_doubt(site, answer):
    if answer:
        site["/objects.inv"] = Reply(body=answer)
    mapping = {"bees": (site.url, None), "wasps": ("https://wasps.test", "wasps.inv")}
    report = check_files(project(mapping, ":ref:`hive` :ref:`sting` :ref:`wasps:gone`"), **ONLINE)
    assert by_verdict(report) == {"ok": {"sting"}, "unverified": {"hive"}, "broken": {"wasps:gone"}}
    assert any("the inventory of bees was not read" in note for note in report.notes)


@pytest.mark.parametrize(
    ("mapping", "more"),
    [
        ("{'wasps': ('x', 'wasps.inv'), **others}", ""),
        ("{'wasps': ('x', 'wasps.inv')}", "intersphinx_mapping.update(others)"),
        ("{'wasps': (home, None)}", ""),
        ("{'wasps': ('x', '../wasps.inv')}", ""),
    ],
)
def test_a_mapping_that_is_not_known_in_full_proves_nothing(mapping, more):
    assert by_verdict(check_files(project(mapping, ":ref:`gone`", more=more), **ONLINE)) == {"unverified": {"gone"}}


def test_nothing_is_requested_offline_or_unasked_and_a_store_keeps_no_old_answer(site):
    site["/objects.inv"] = Reply(body=BEES)
    files, options = project({"bees": (site.url, None)}, ":ref:`gone`"), {"store": "a.antcrawl", "max_retries": 0}
    assert by_verdict(check_files(files, no_external=False, **options)) == {"unverified": {"gone"}}  # It is private.
    assert not site.requests("/objects.inv")
    assert by_verdict(check_files(files, **ONLINE | options)) == {"broken": {"gone"}}
    assert by_verdict(check_files(files, **options)) == {"unverified": {"gone"}}
    check_files(files | {"index.rst": "Text"}, **ONLINE)
    assert len(site.requests("/objects.inv")) == 1


def test_a_change_is_blamed_only_for_its_own_references():
    commit_files(project({"wasps": ("x", "wasps.inv")}, ":ref:`old`"))
    Path("index.rst").write_text(":ref:`old` :ref:`new` :ref:`sting`")
    assert written(check(".", changed="HEAD", processes=1).broken) == {"new"}
