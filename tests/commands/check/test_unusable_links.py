"""Links that are never requested, because they cannot work or are for another program."""

from pathlib import Path

import pytest

from antcrawl import check
from tests.support.replies import anchors
from tests.support.repositories import check_files, git, written

BROKEN = ["htps://a.test", "htttp://a.test", "htpts://a.test", "ttps://a.test", "malto:a@a.test"]
BROKEN += ["C:\\Users\\a.png", "d:/a.png", "file:///etc/hosts", "FILE:///C:/a.png", "localhost:8000/a"]
SKIPPED = ["vscode://file/a", "tel:+1", "ftp://a.test", "sftp://a.test", "ms-word:ofe", "mailto:a@a.test", "sms:1"]


def test_on_the_web_and_on_disk(site):
    site["/"] = page = anchors(*BROKEN, *SKIPPED)
    for report in (check(site.url), check_files({"a.md": page}, "a.md"), check_files({"b/index.html": page}, "b")):
        assert written(report.broken) == set(BROKEN)
        assert report.summary.skipped_by_reason == {"scheme": len(SKIPPED)}


def test_an_exclusion_silences_them():
    assert check_files({"a.md": "[x](file:///a) [x](htps://a)"}, exclude="^(file:///a|htps)").broken == []


def test_above_the_repository():
    fine = ["../../../issues/1", "../../../", "../../main/a.md", "../../../../other-project"]
    wrong = ["../../README.md", "../../issues", "../../../docs/a.md"]
    files = {"README.md": "", "docs/a.md": " ".join(f"[x]({link})" for link in fine + wrong)}
    assert written(check_files(files).broken) == set(wrong)
    Path(".git").rmdir()
    assert check(".").broken == []  # nothing says that this is the top


def warnings_of(report):
    assert report.exit_code == 0
    return {(one.code, source.raw) for link in report.links for one in link.warnings for source in link.sources}


@pytest.mark.parametrize(
    ("name", "text"), [("a.md", "[x]() [](){#anchor}"), ("a.md", "![x](<>)"), ("a.adoc", "link:[x]")]
)
def test_an_empty_target(name, text):
    assert warnings_of(check_files({name: text})) == {("empty-target", "")}
    assert len(check(".").warned[0].sources) == 1
    assert warnings_of(check(".", ignore_warning="empty-target")) == set()


def test_a_malformed_mail_address(site):
    fine = ["mailto:a.b+c@a.test?subject=x", "mailto:?body=x", "mailto:a@a.test,%20B%20%3Cb@ü.test%3E"]
    wrong = ["mailto:", "mailto:a.test", "mailto://a@a.test", "mailto:a@b", "mailto:a@a.test.", "mailto:a@a.test&cc=b"]
    site["/"] = anchors(*fine, *wrong)
    assert warnings_of(check(site.url)) == {("malformed-mailto", link) for link in wrong}


def test_a_target_that_git_ignores():
    files = {".gitignore": "out/\n*.log", "out/a.md": "[x](b.png)", "out/b.png": "", "c.log": "", "added.log": ""}
    files["README.md"] = "[x](out/a.md) [x](c.log) [x](added.log) [x](.gitignore)"
    git("init")
    check_files(files)
    git("add", "--force", "added.log")
    assert warnings_of(check(".")) == {("git-ignored", "out/a.md"), ("git-ignored", "c.log")}
    assert warnings_of(check("out")) == set()
