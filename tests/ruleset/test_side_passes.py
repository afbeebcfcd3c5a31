"""A report that is shared among forks is the report of one process."""

import sys
from pathlib import Path

import pytest

from antcrawl import check
from antcrawl.ruleset import evaluation, side_passes
from tests.support.folders import write_files

PAGE = '<title>Ants</title><img src="http://ants.test/a.png"><a href="gone.html">Gone</a> <a href="1.html#none">One</a>'
FOLDERS = {
    "site": {"index.html": PAGE, "1.html": PAGE + '<a href="">', "2.html": PAGE},
    "sources": {"README.md": "[a](gone.md) [b]() [c](b.md#none)", "b.md": "[a](gone.md)", "t.html": PAGE},
}


@pytest.mark.skipif(sys.platform != "linux", reason="it forks only on Linux")
@pytest.mark.parametrize("name", FOLDERS)
@pytest.mark.parametrize("more", [{"base_url": "https://ants.test/"}, {"audit": True}, {"all": True}], ids=str)
def test_forks_change_nothing(monkeypatch, name, more):
    write_files(Path(name), FOLDERS[name])
    options = {"no_external": True, "processes": 2, **more}
    alone = check(name, **options)
    assert alone.summary.broken >= 2

    forked, in_a_fork = [], evaluation.in_a_fork
    monkeypatch.setattr(side_passes, "_WORTH_A_FORK", 0)
    monkeypatch.setattr(side_passes, "may_fork", lambda: True)
    monkeypatch.setattr(evaluation, "in_a_fork", lambda *job: forked.append(job) or in_a_fork(*job))
    assert check(name, **options).render("json") == alone.render("json")
    assert len(forked) == 1 + ("audit" in more)
