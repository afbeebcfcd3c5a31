import json
import os
import pickle
import shutil
import signal
from pathlib import Path

import pytest

from antcrawl import UsageError, check
from antcrawl.cli.main import main
from antcrawl.crawling.workers.file_reader import FileReader
from antcrawl.sources.difference import Difference
from tests.support.cli import run_cli
from tests.support.folders import write_files
from tests.support.moving import Repository
from tests.support.replies import moved
from tests.support.repositories import git

FILES = {
    "README.md": "[setup](docs/setup.md#install)\n[old](gone.md)\n![logo](logo.png)\n",
    "docs/setup.md": "# Install\n\nSome words.\n\n[lost](lost.md)\n[up](../README.md)\n",
    "logo.png": b"\x89PNG\0",
}


def commit(files=None):
    write_files(Path(), files or {})
    git("add", "-A")
    git("commit", "-m", "change")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    git("init", "-b", "main")
    commit(FILES)


def broke(*targets, changed="HEAD", **options):
    report = check(targets or ".", changed=changed, **{"no_external": True, "processes": 1} | options)
    assert report.summary.broken == len(report.broken)
    return [(source.page, source.raw) for link in report.broken for source in link.sources]


def test_untouched_files_break_too_and_old_faults_pass(repository):
    assert broke() == []
    Path("logo.png").unlink()
    Path("docs/setup.md").write_text(FILES["docs/setup.md"].replace("# Install", "\n\n# Set up"))
    assert broke() == [("README.md", "docs/setup.md#install"), ("README.md", "logo.png")]


def test_a_move_that_git_was_not_told_of_keeps_its_old_faults(repository):
    os.renames("docs/setup.md", "docs/user/start.md")
    assert broke() == [("docs/user/start.md", "../README.md"), ("README.md", "docs/setup.md#install")]


def test_a_new_link_to_an_old_fault_fails_and_a_moved_one_does_not(repository):
    write_files(Path(), {"new.md": "[old](gone.md)\n"})
    assert broke() == [("new.md", "gone.md")]
    write_files(Path(), {"README.md": "Moved.\n"})
    assert broke() == []


def test_the_base_is_where_the_branch_left(repository, monkeypatch):
    git("branch", "topic")
    commit({"gone.md": "Mended on main, later.\n"})
    git("checkout", "topic")
    commit({"docs/new.md": "[a](a.md)"})
    assert (broke(changed=True), broke()) == ([("docs/new.md", "a.md")], [])
    monkeypatch.chdir("docs")
    assert broke(changed="main") == [("../docs/new.md", "a.md")]


def test_only_added_outside_links_are_requested(repository, outside):
    old, again, new, onward = (f"{outside.url}/{name}" for name in ("old", "again", "new", "onward"))
    commit({"a.md": f"<{old}> <{again}> <{onward}>", "b.md": f"<{old}>\n"})
    outside["/hop"] = moved("/onward", 302)
    write_files(Path(), {"b.md": f"<{new}> <{old}> <{again}> <{outside.url}/hop>\n"})
    assert broke(no_external=False, allow_private=True) == [
        ("b.md", again),
        ("b.md", f"{outside.url}/hop"),
        ("b.md", new),
    ]
    assert outside.requests("/old") == []


def test_a_generator_and_a_published_site(repository):
    site = {"mkdocs.yml": "site_name: A\n", "docs/a.md": "[b](b.md#x) [c](c.md)", "docs/b.md": "# X\n"}
    commit(site | {"www/index.html": "<a href=/a/>a</a><a href=/void>v</a>", "www/a/index.html": "a"})
    write_files(Path(), {"docs/b.md": "# Y\n"})
    shutil.rmtree("www/a")
    assert broke() == [("docs/a.md", "b.md#x"), ("www/index.html", "/a/")]
    assert broke("www", base_url="https://a.test/") == [("www/index.html", "/a/")]


def test_submodules_and_sparse_checkouts(repository, tmp_path):
    git("clone", ".", str(tmp_path / "inner"))
    git("-c", "protocol.file.allow=always", "submodule", "add", str(tmp_path / "inner"), "inner")
    commit()
    git("sparse-checkout", "set", "other")
    assert (Path("docs").exists(), broke()) == (False, [])


@pytest.mark.parametrize("options", [{}, {"max_time": 600, "processes": 2}, {"max_pages": 99}, {"processes": 2}])
def test_staged_sees_the_index_alone(repository, options):
    write_files(Path(), {"a.md": "[new](new.md) [b](docs/setup.md#b)", "new.md": "[x](x.md)", "draft.md": "[x](x.md)"})
    git("add", "a.md")
    git("add", "--intent-to-add", "draft.md")
    write_files(Path(), {"a.md": "Mended, but not staged.", "docs/setup.md": "# B\n"})
    assert sorted(broke(staged=True, **options)) == [("a.md", "docs/setup.md#b"), ("a.md", "new.md")]
    link = next(link for link in check(staged=True).broken if link.url.endswith("new.md"))
    assert ("git add" in link.message, link.sources[0].fix) == (True, None)
    with pytest.raises(UsageError, match="not in Git's index"):
        broke("new.md", staged=True)
    assert broke("README.md", staged=True, changed="empty") == [("README.md", "gone.md")]


@pytest.mark.parametrize("options", [{}, {"max_pages": 99}, {"store": "../a.antcrawl"}], ids=str)
def test_staged_suggestions_come_from_the_index(repository, options):
    text = "\n\nA long paragraph says how to install it all.\n"
    commit({"a.md": "[a](docs/setup.md) [b](b.md#old-name)\n", "b.md": "# Old name" + text})
    git("mv", "docs/setup.md", "docs/start.md")
    write_files(Path(), {"b.md": "# New name" + text, "c.md": "[c](manuel.md)\n"})
    git("add", "-A")
    os.rename("docs/start.md", "docs/unstaged.md")
    write_files(Path(), {"a.md": "Other.", "b.md": "# Unstaged name" + text, "manual.md": ""})
    sources = (source for link in check(staged=True, **options).broken for source in link.sources)
    assert {one.raw: one.fix and (one.fix.raw, one.fix.safe, one.fix.edit.line) for one in sources} == {
        "docs/setup.md": ("docs/start.md", True, 1),
        "docs/setup.md#install": ("docs/start.md#install", True, 1),
        "b.md#old-name": ("b.md#new-name", True, 1),
        "manuel.md": None,
    }


@pytest.mark.parametrize("is_new_rule", [False, True])
def test_a_linked_file_that_git_now_ignores_gets_a_warning(repository, is_new_rule):
    write_files(Path(), {".gitignore": "*.png\n"})
    if not is_new_rule:
        commit()
    git("rm", "--cached", "logo.png")
    assert [link.url.rpartition("/")[2] for link in check(changed="HEAD").links if link.warnings] == ["logo.png"]
    assert broke(staged=True) == [("README.md", "logo.png")]


@pytest.mark.parametrize("on_disk", ["link", "nothing", "regular"])
@pytest.mark.parametrize(
    ("name", "target"), [("a.md", "../private/a.md"), ("site", "../private"), ("a.md", ".git/a.md")]
)
def test_a_link_in_the_index_does_not_lead_out_of_the_tree(repository, on_disk, name, target):
    write_files(Path("../private"), {"a.md": "[a](secret.md)", "index.html": "<a href=secret.html>a</a>"})
    write_files(Path(), {".git/a.md": "[a](secret.md)"})
    os.symlink(target, name)
    git("add", name)
    if on_disk != "link":
        os.unlink(name)
    if on_disk == "regular":
        write_files(Path(), {"a.md": "", "site/index.html": "<p>a"})
    with pytest.raises(UsageError, match="symbolic link in Git"):
        broke(Path(name), staged=True)
    assert broke(staged=True) == []


def test_a_folder_that_was_a_link_is_not_read_through_it(repository):
    page = {"index.html": "<a href=gone.html>a</a>"}
    write_files(Path("../private"), page)
    os.symlink("../private", "site")
    commit()
    os.unlink("site")
    write_files(Path("site"), page)
    assert broke("site") == [("site/index.html", "gone.html")]


@pytest.mark.parametrize("pattern", ["docs/*/*.md", "**/*.md", "docs/**", "./d*/de?p/[a].md", "d*/../docs/deep/*"])
def test_a_staged_glob_matches_the_index(repository, pattern):
    write_files(Path(), {"docs/deep/a.md": "[a](none.md)", "docs/deep/.b.md": "[a](hidden.md)"})
    git("add", "-A")
    shutil.rmtree("docs/deep")
    assert broke(pattern, staged=True) == [("docs/deep/a.md", "none.md")]


def test_staged_refuses_workers_that_would_read_the_disk(repository):
    with pytest.raises(UsageError, match="workers read the files on disk"):
        check(staged=True, detach=True)


def test_a_view_that_has_started_git_can_be_sent_to_another_process(repository):
    write_files(Path(), {"README.md": "Other."})
    view, path = Difference(["."], "HEAD", is_staged=True).after, os.path.abspath("README.md")
    assert view.head(path) == pickle.loads(pickle.dumps(view)).head(path) == FILES["README.md"].encode()


def test_a_staged_fix_fails_until_it_is_staged_and_spares_unstaged_work(repository):
    commit({"a.md": "[up](docs/setup.md)\n"})
    git("mv", "docs/setup.md", "docs/start.md")
    write_files(Path(), {"README.md": FILES["README.md"] + "Unstaged.\n"})
    assert len(broke(staged=True, fix=True)) == 2
    assert (Path("a.md").read_text(), "docs/setup.md" in Path("README.md").read_text()) == (
        "[up](docs/start.md)\n",
        True,
    )


def test_a_hook_in_a_linked_worktree_reads_its_own_index_and_its_submodule(repository, tmp_path, monkeypatch):
    git("clone", ".", str(tmp_path / "inner"))
    git("-c", "protocol.file.allow=always", "submodule", "add", str(tmp_path / "inner"), "inner")
    commit()
    git("worktree", "add", "../tree")
    monkeypatch.chdir("../tree")
    git("-c", "protocol.file.allow=always", "submodule", "update", "--init")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "work/.git/worktrees/tree"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(shutil.copy(tmp_path / "work/.git/worktrees/tree/index", tmp_path)))
    write_files(Path(), {"docs/a.md": "[a](../inner/docs/setup.md#install) [b](../inner/docs/setup.md#b)"})
    git("add", "docs/a.md")
    monkeypatch.chdir("docs")
    assert broke(staged=True) == [("../docs/a.md", "../inner/docs/setup.md#b")]


def test_a_submodule_that_lacks_its_earlier_commit_gets_a_note(repository, tmp_path):
    git("clone", ".", "inner")
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},inner")
    git("commit", "-m", "a")
    git("add", "inner")
    report = check(changed="HEAD")
    assert (report.broken, "the submodule inner" in report.notes[-1]) == ([], True)


@pytest.mark.parametrize("staged", [False, True])
def test_sparse_and_partial_clones(repository, tmp_path, monkeypatch, staged):
    commit({"a.md": "# A\n\n[old](gone.md)", "b.md": "[a](a.md#a)"})
    commit({"a.md": "# B\n"})
    git("config", "uploadpack.allowFilter", "true")
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    git("clone", "--filter=blob:none", "--sparse", Path.cwd().as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    write_files(Path(), {"new.md": "[a](docs/setup.md#install) [b](docs/none.md)"})
    git("add", "new.md")
    assert broke(staged=staged) == [("new.md", "docs/none.md")]
    assert broke(staged=staged, changed="HEAD~") == [("b.md", "a.md#a"), ("new.md", "docs/none.md")]
    assert "partial clone" in check(staged=staged, changed="HEAD~").notes[-1]


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_whole_check_of_a_sparse_checkout_finds_the_other_files(repository, monkeypatch, is_linked):
    commit({"new.md": "[a](docs/setup.md#install) [b](docs/setup.md#none) [c](docs/none.md)"})
    if is_linked:
        git("worktree", "add", "../linked")
        monkeypatch.chdir("../linked")
    git("sparse-checkout", "set", "other")
    raws = {raw for _, raw in broke(changed=None)}
    assert raws == {"gone.md", "docs/setup.md#none", "docs/none.md"}
    assert check(".").notes == ["1 file not checked: left out of this sparse checkout"]


@pytest.mark.parametrize(
    ("kept", "link", "files"),
    [
        ("docs", "/docs/a", {"website/docusaurus.config.js": "export default {presets: [['classic', {}]]}"}),
        ("content/a", "/hole/", {"hugo.toml": "", "content/b/b.md": "---\nurl: /hole/\n---\n"}),
        ("docs", "#h", {"mkdocs.yml": "markdown_extensions: [pymdownx.snippets]", "parts/h.md": "# H"}),
    ],
    ids=["config", "front-matter", "include"],
)
def test_a_link_that_depends_on_an_unfetched_file_is_unverified(repository, monkeypatch, kept, link, files):
    git("rm", "-r", ".")
    include = '--8<-- "parts/h.md"' * ("parts/h.md" in files)
    commit({**files, f"{kept}/a.md": f"{include}\n\n[a]({link}) [b](none.md)"})
    git("config", "uploadpack.allowFilter", "true")
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    git("clone", "--filter=blob:none", "--sparse", Path.cwd().as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    git("sparse-checkout", "set", kept)
    report = check(".", processes=1)
    assert [[one.sources[0].raw for one in links] for links in (report.broken, report.unverified)] == [
        ["none.md"],
        [link],
    ]
    assert "partial clone lacks" in report.unverified[0].message


def test_a_clone_without_trees_counts_every_fault_and_says_so(repository, monkeypatch):
    commit({"docs/a.md": ""})
    git("config", "uploadpack.allowFilter", "true")
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    git("clone", "--filter=tree:0", Path.cwd().as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    report = check(changed="HEAD~", processes=1)
    assert len(report.broken) == 2
    git(*report.notes[-1].partition("every fault counts as new; git ")[2].split()[:2])
    assert broke(changed="HEAD~") == []


def test_a_pipeline_for_merged_results_is_compared_with_its_target(repository, monkeypatch):
    git("branch", "topic")
    monkeypatch.setenv("CI_MERGE_REQUEST_DIFF_BASE_SHA", Path(".git/refs/heads/main").read_text().strip())
    commit({"theirs.md": "[a](a.md)"})
    monkeypatch.setenv("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", Path(".git/refs/heads/main").read_text().strip())
    git("checkout", "topic")
    commit({"ours.md": "[b](b.md)"})
    git("merge", "main", "-m", "merge")
    assert broke(changed=True) == [("ours.md", "b.md")]


def test_two_commits_of_a_trial_merge_prove_a_move(repository, monkeypatch):
    git("checkout", "-b", "topic")
    git("mv", "docs/setup.md", "docs/start.md")
    commit()
    git("checkout", "main")
    git("merge", "--no-ff", "topic", "-m", "merge")
    git("clone", "--depth=2", Path.cwd().as_uri(), "../clone")
    monkeypatch.chdir("../clone")
    (link,) = check(changed="HEAD^1").broken
    assert (link.sources[0].fix.raw, link.sources[0].fix.safe) == ("docs/start.md#install", True)


def test_gits_own_reason_is_shown(repository, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with pytest.raises(UsageError, match=r"dubious ownership.*safe\.directory"):
        broke()


@pytest.mark.parametrize("staged", [False, True])
def test_nothing_of_the_repository_is_run_or_altered(repository, tmp_path, staged):
    commit({".gitattributes": "*.md filter=x diff=x export-ignore\n"})
    write_files(Path(), {"docs/setup.md": "# Other\n"})
    git("add", "-A")
    program = write_files(tmp_path, {"program": f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n"}) / "program"
    program.chmod(0o755)
    for key in ("filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external", "core.fsmonitor"):
        git("config", key, str(program))
    git("config", "filter.x.required", "true")
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        shutil.copy(program, f".git/hooks/{hook}")

    os.utime("README.md", (1, 1))  # a diff would bring the index up to date

    def files():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path().rglob("*") if path.is_file()}

    before = files()
    Path("logo.png").rename("logo2.png")
    assert broke(staged=staged) == [("README.md", "docs/setup.md#install"), ("README.md", "logo.png")][: 2 - staged]
    Path("logo2.png").rename("logo.png")
    assert (files(), (tmp_path / "ran").exists()) == (before, False)


def test_shallow_clones(repository, tmp_path, monkeypatch):
    git("checkout", "-b", "topic")
    commit({"new.md": "[a](a.md)"})
    git("checkout", "-b", "trial", "main")
    git("merge", "--no-ff", "topic", "-m", "merge")
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    monkeypatch.setenv("GITHUB_SHA", Path(".git/refs/heads/trial").read_text().strip())
    for depth in "12":
        git("clone", "--depth", depth, Path.cwd().as_uri(), str(tmp_path / depth))
    monkeypatch.chdir(tmp_path / "2")
    assert broke(changed=True) == [("new.md", "a.md")]
    monkeypatch.chdir(tmp_path / "1")
    with pytest.raises(UsageError, match=r"shallow.*fetch-depth"):
        broke(changed=True)


def test_what_cannot_be_compared_is_refused(repository, site, tmp_path, monkeypatch):
    write_files(tmp_path, {"loose/a.md": "", "work/.gitignore": "dist", "work/dist/index.html": "a"})
    for target, ref, cause in [
        (".", "nope", "no 'nope'"),
        (".", "--output=x", "no '--output=x'"),
        ("dist", "HEAD", "Git ignores dist"),
        (site.url, "HEAD", "for a URL"),
        ("../loose", "HEAD", "not in a Git repository"),
    ]:
        with pytest.raises(UsageError, match=cause):
            broke(target, changed=ref)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UsageError, match="needs Git"):
        broke()


@pytest.mark.parametrize("flags", [["--no-external"], []], ids=["read last", "read first"])
def test_ctrl_c_among_the_earlier_files_gives_a_partial_report(repository, monkeypatch, capsys, flags):
    Path("README.md").write_text(FILES["README.md"] + "[new](fresh.md)\n")
    read = FileReader.read

    def stopping(self, *arguments):
        if self._workspace.is_from_git and signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            signal.raise_signal(signal.SIGINT)
        return read(self, *arguments)

    monkeypatch.setattr("antcrawl.cli.main.own_process", lambda: None)
    monkeypatch.setattr(FileReader, "read", stopping)
    assert main(["check", "--changed=HEAD", "--processes", "1", "--format", "json", *flags]) == 130
    report = json.loads(capsys.readouterr().out)
    assert not report["summary"]["complete"]
    assert "stopped before its comparison" in report["notes"][-1]
    assert report["summary"]["broken"] == (2 if flags else 0)


def test_command_line(repository):
    write_files(Path(), {"new.md": "[a](a.md)", "site.toml": ""})  # A config has every file read.
    assert run_cli("check", "--changed", "docs", "--no-external").code == 0
    done = run_cli("check", "--changed", "main", "--no-external", "-f", "json")
    assert (done.code, done.json["summary"]["skipped_by_reason"]) == (1, {"unchanged": 2})
    run_cli("check", "--changed", "-f", "baseline").assert_refused("every finding")


@pytest.mark.parametrize("seed", range(9))
def test_random_moves_and_renamings_report_exactly_the_links_that_broke(seed):
    repository = Repository(seed)
    repository.change(moves=1, renamings=1)  # faults that the change must not be blamed for
    repository.commit()
    git("tag", "before")
    broken_before = repository.broken()
    repository.change()
    if seed % 3 == 1:
        git("add", "-A")
    elif seed % 3 == 2:
        repository.commit()
    report = check(".", changed="before", processes=1)
    expected = {(link.page.path, link.name) for link in repository.broken() if link not in broken_before}
    assert {(source.page, source.text) for link in report.broken for source in link.sources} == expected
    assert expected
    assert broken_before


def test_fixing_mends_only_what_the_change_broke(repository):
    commit({"a.md": "[old](Logo.png)\n[up](docs/setup.md)\n"})
    git("mv", "docs/setup.md", "docs/start.md")
    assert broke(fix=True) == []
    assert Path("a.md").read_text() == "[old](Logo.png)\n[up](docs/start.md)\n"
