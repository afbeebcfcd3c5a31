from pathlib import Path

import pytest

from antcrawl import check
from tests.support.moving import Repository
from tests.support.repositories import git


@pytest.mark.parametrize("seed", range(8))
def test_safe_fixes_restore_each_target_and_change_no_other_byte(seed):
    repository = Repository(seed)
    repository.change()
    if seed % 4 == 0:
        repository.commit()
        repository.change()
    if seed % 4 < 2:
        repository.commit()
    elif seed % 4 == 2:
        git("add", "-A")
    broken = repository.broken()
    report = check(".", fix=True, no_external=True, processes=1)
    left = {source.text for link in report.broken for source in link.sources}
    mended = [link for link in broken if link.name not in left]
    for link in mended:
        link.written = link.mended()
    assert {page.path: Path(page.path).read_bytes() for page in repository.pages} == {
        page.path: page.saved() for page in repository.pages
    }
    assert len(report.applied) == len(mended) >= len(broken) * 2 / 3
    assert not check(".", fix=True, no_external=True, processes=1).applied


@pytest.mark.parametrize("seed", range(6))
def test_changed_reports_exactly_the_links_that_broke(seed):
    repository = Repository(seed)
    repository.change()
    report = check(".", changed="HEAD", no_external=True, processes=1)
    assert {source.text for link in report.broken for source in link.sources} == {
        link.name for link in repository.broken()
    }
