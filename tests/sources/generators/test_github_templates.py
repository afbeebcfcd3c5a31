from pathlib import Path

import pytest

from tests.support.generators import repository, verdicts
from tests.support.repositories import check_files, commit_files


@pytest.mark.parametrize("name", [".github/PULL_REQUEST_TEMPLATE.md", ".github/ISSUE_TEMPLATE/bug.md"])
def test_a_templates_links_start_from_the_request(tmp_path, name):
    links = {
        "../blob/main/RULES.md#tests": "ok",
        "../blob/main/RULES.md#gone": "broken",
        "../blob/HEAD/GONE.md": "broken",
        "../tree/master/.github": "ok",
        "../blob/v1/GONE.md": "unverified",
        "../issues/new": "unverified",
        "/ants/nest/wiki": "unverified",
        "/RULES.md": "ok",
        "gone.md": "broken",
    }
    files = {"RULES.md": "## Tests", name: " ".join(f"[a]({link})" for link in links)}
    assert verdicts(repository(tmp_path, files)) == links


def test_a_fix_keeps_the_way_to_the_repositorys_files():
    template = Path(".github/pull_request_template.md")
    commit_files({"RULES.md": "# Rules of the nest", str(template): "[a](../blob/main/RULES.md)"})
    commit_files({"RULES.md": None, "docs/RULES.md": "# Rules of the nest"})
    check_files({}, fix=True, unsafe_fixes=True)
    assert template.read_text() == "[a](../blob/main/docs/RULES.md)"
