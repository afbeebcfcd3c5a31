"""`mv` is all or nothing, overwrites nothing, refuses what it cannot prove, and stages as `git mv` does."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from antcrawl import AntcrawlError, UsageError, move
from antcrawl.cli.main import main
from antcrawl.fixes.moving import journal
from tests.support.changes import check_change, mkdocs_map
from tests.support.folders import files_in, write_files
from tests.support.repositories import commit_files, git
from tests.support.small_sites import MKDOCS, SPHINX, VITEPRESS

PLAIN = {"README.md": "[a](docs/a.md)\n", "docs/a.md": "[b](../b.md)\n", "b.md": "[a](docs/a.md)\n"}
NEXTRA = {"next.config.mjs": "import nextra from 'nextra'\nexport default nextra({})({})\n"}
UNKNOWN = {"docs/make.jl": "using Documenter\nmakedocs()", "docs/src/nest.md": "# Nest\n"}
MOVED = {"README.md": b"[a](x/y/a.md)\n", "x/y/a.md": b"[b](../../b.md)\n", "b.md": b"[a](x/y/a.md)\n"}


def ask(*words):
    return subprocess.run(["git", *words], check=True, capture_output=True, text=True).stdout


def state():
    """The files, the folders, the index, and whatever is left in Git's own folder."""
    folders = sorted(str(path) for path in Path().rglob("*") if path.is_dir() and path.parts[0] != ".git")
    return files_in(Path()), folders, ask("ls-files", "--stage"), sorted(os.listdir(".git"))


REFUSALS = {
    "missing": (PLAIN, "gone.md c.md", "there is no file or folder gone.md"),
    "taken": (PLAIN, "docs/a.md b.md", "b.md exists"),
    "taken-in-folder": ({**PLAIN, "docs/b.md": ""}, "b.md docs", "docs/b.md exists"),
    "taken-in-other-case": (PLAIN, "docs/a.md B.md", "b.md exists, and on macOS or Windows B.md would be the same"),
    "folder-in-other-case": (PLAIN, "b.md Docs/b.md", "docs exists, and on macOS"),
    "taken-in-other-form": ({**PLAIN, "\u00e9.md": ""}, "b.md e\u0301.md", "would be the same name"),
    "into-ignored": ({**PLAIN, ".gitignore": "out/"}, "b.md out/b.md", "Git would ignore out/b.md"),
    "out-of-ignored": (
        {**PLAIN, ".gitignore": "docs/key", "docs/key": ""},
        "docs manual",
        "Git ignores docs/key, but would not ignore manual/key",
    ),
    "no-escapes-in-a-config": (
        {**MKDOCS, "mkdocs.yml": "nav:\n  - A: nest.md\n"},
        "docs/nest.md docs/a: b.md",
        "mkdocs.yml:2: nest.md: no way to write it",
    ),
    "same": (PLAIN, "docs/a.md docs", "is there already"),
    "into-itself": (PLAIN, "docs docs/old", "into itself"),
    "below-a-file": (PLAIN, "docs/a.md b.md/a.md", "b.md is not a folder"),
    "outside": (PLAIN, "b.md ../b.md", "not among the files of the repository"),
    "into-git": (PLAIN, "b.md .git/b.md", "not among the files of the repository"),
    "control-character": (PLAIN, "b.md c\x1b.md", "no path that a link could name"),
    "folder-is-linked": ({"README.md": "[a](i/)", "i/a.png": ""}, "i/a.png a.png", "README.md:1: i/: i would be gone"),
    "out-of-the-site": (MKDOCS, "docs/nest.md nest.md", "nest.md would not be published, so /nest/ would be lost"),
    "the-home-page": (MKDOCS, "docs/index.md docs/start.md", "no home page without docs/index.md"),
    "the-config": (MKDOCS, "mkdocs.yml other.yml", "would lose its config"),
    "the-sources": (MKDOCS, "docs pages", "would lose its config or its folder of pages"),
    "picture-out-of-the-site": (
        {**MKDOCS, "docs/nest.md": "![a](a.png)", "docs/a.png": ""},
        "docs/a.png a.png",
        "docs/nest.md:1: a.png: its site would not publish a.png",
    ),
    "url-in-use": ({**MKDOCS, "docs/b.md": ""}, "docs/nest.md docs/b/index.md", "/b/, which is a URL of docs/b.md"),
    "url-redirected": (
        {**MKDOCS, "mkdocs.yml": mkdocs_map("b.md: index.md")},
        "docs/nest.md docs/b.md",
        "mkdocs.yml redirects /b/ to index.md",
    ),
    "generated-target": (
        {
            **MKDOCS,
            "mkdocs.yml": "plugins: [gen-files]\nnav: [api/a.md]",
            "docs/nest.md": "",
            "docs/c.md": "[a](api/a.md)",
        },
        "docs/nest.md docs/api/b.md",
        "the build may make its target",
    ),
    "unreadable-config": ({**MKDOCS, "mkdocs.yml": "nav:\n\t- nest.md"}, "docs/nest.md docs/b.md", "cannot be read"),
    "unreadable-menu": (
        {**VITEPRESS, "docs/vercel.json": '{"redirects": [{"destination": "/nest"', "docs/netlify.toml": "to = '/nest"},
        "docs/nest.md docs/b.md",
        "cannot be read",
    ),
    "read-in-two-folders": (
        {**VITEPRESS, "docs/b.md": "<!--@include: ./nest.md-->", "docs/nest.md": "[a](./index.md)"},
        "docs/nest.md docs/x/nest.md",
        "docs/b.md includes this page",
    ),
    "menu-of-one-folder": (
        {**NEXTRA, "content/_meta.js": "export default {nest: 'N'}", "content/nest.mdx": "", "content/x/a.mdx": ""},
        "content/nest.mdx content/x",
        "this menu can list only its own folder",
    ),
    "table-of-rest": (
        {"a.rst": "+-------------+\n| `A <b.md>`_ |\n+-------------+\n", "b.md": ""},
        "b.md longer.md",
        "a.rst:2: b.md: no way to write it",
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_gives_its_reason_and_changes_nothing(case):
    files, paths, reason = REFUSALS[case]
    commit_files(files)
    before = state()
    with pytest.raises(UsageError) as refusal:
        move(*paths.split(" ", 1))
    assert reason in str(refusal.value)
    assert state() == before


@pytest.mark.parametrize(
    ("words", "new", "reason"),
    [
        ("--add --cacheinfo 100644,{blob},x", "x/b.md", "Git's index has x,"),
        ("--add --cacheinfo 100644,{blob},x.md/y", "x.md", "Git's index has x.md/y,"),
        ("--add --cacheinfo 160000,{blob},x", "x/b.md", "Git's index has x,"),
        ("--skip-worktree b.md", "c.md", "overlook changes of b.md"),
        ("--assume-unchanged b.md", "c.md", "overlook changes of b.md"),
    ],
)
def test_what_only_the_index_holds_is_kept(words, new, reason):
    commit_files(PLAIN)
    git("update-index", *words.format(blob=ask("rev-parse", ":b.md").strip()).split())
    before = state()
    for diff in (True, False):
        with pytest.raises(UsageError, match=reason):
            move("b.md", new, diff=diff)
    assert state() == before


def test_a_folder_takes_its_ignore_rules_along():
    commit_files({**PLAIN, "docs/.gitignore": "/key", "docs/key": ""})
    move("docs", "manual")
    assert ask("ls-files", "--others", "--ignored", "--exclude-standard") == "manual/key\n"


FOR_A_SITE = "---\ntitle: A\n---\n"
UNPROVED = {
    "unknown-generator": (UNKNOWN, "docs/src/nest.md docs/src/a.md", "docs/src/nest.md: an unknown generator may"),
    "its-folder": ({**UNKNOWN, "docs/src/a.md": ""}, "docs/src docs/x", "docs/src/a.md and 1 more: an unknown"),
    "its-picture-in-a-readme": (
        {**UNKNOWN, "docs/src/logo.png": "", "README.md": "![a](docs/src/logo.png)"},
        "docs/src/logo.png docs/src/a.png",
        "docs/src/logo.png: an unknown generator may",
    ),
    "snapshot": ({**PLAIN, "tests/_snaps/a.md": ""}, "tests/_snaps/a.md tests/_snaps/b.md", "a test may find it"),
    "nobody-leads-to-it": ({**PLAIN, "build.sbt": "", "x/a.md": ""}, "x/a.md x/b.md", "x/a.md: no known generator"),
    "front-matter": ({**PLAIN, "docs/a.md": FOR_A_SITE}, "docs/a.md c.md", "docs/a.md: no known generator"),
    "unlinked-picture": ({**MKDOCS, "docs/favicon.ico": ""}, "docs/favicon.ico docs/a.ico", "no known page links"),
    "linked-code": ({"README.md": "[a](a.c)", "a.c": "int a;"}, "a.c src/", "a.c: it is code or data"),
    "code-beside-a-page": ({"b/README.md": "", "b/c.js": "run()"}, "b d", "b/c.js: it is code or data"),
    "climbing-script": ({**MKDOCS, "a.js": "", "docs/b/c.js": "require('../../a')"}, "docs/b docs/d/b", "../../a: a"),
    "after-a-heredoc": (
        {**PLAIN, "mix.exs": 'about: """\nAnts\n""",\nextras: ["docs/a.md"]'},
        "docs/a.md c.md",
        "mix.exs:4: docs/a.md: a program may read",
    ),
    "wildcard": ({**PLAIN, "mix.exs": 'wildcard("docs/*.md")'}, "docs/a.md docs/x/", "mix.exs:1: docs/*.md: a program"),
    "unknown-rules": (
        {"content/a.md": FOR_A_SITE + "[b](/manual/v2/b/)\n", "content/v2/b.md": FOR_A_SITE},
        "content/v2/b.md content/c.md",
        "by rules that are not known, it may lead to content/v2/b.md",
    ),
    "language": (
        {**VITEPRESS, "docs/.vitepress/config.ts": "export default {locales: {zh: {link: '/zh/'}}}"}
        | {"docs/zh/index.md": ""},
        "docs/zh docs/x/zh",
        "config.ts:1: zh: a program may read",
    ),
    "found-by-github": ({"SECURITY.md": ""}, "SECURITY.md x/", "SECURITY.md: GitHub or a packaging tool finds it"),
    "unknown-menu": (
        {**UNKNOWN, "docs/make.jl": 'makedocs(pages = ["nest.md"])'},
        "docs/src/nest.md docs/src/a.md",
        "docs/make.jl:1: nest.md: a program may read",
    ),
}


@pytest.mark.parametrize("case", UNPROVED)
def test_an_unproved_move_is_made_only_on_request_and_says_why(case, capsys):
    files, paths, reason = UNPROVED[case]
    write_files(Path(), files)
    before = files_in(Path())
    assert main(["mv", *paths.split()]) == 2
    assert reason in capsys.readouterr().err
    assert files_in(Path()) == before
    assert main(["mv", *paths.split(), "--anyway"]) == 0
    assert reason in capsys.readouterr().out.partition("left to you:")[2]
    assert files_in(Path()) != before


def test_a_folder_takes_unlinked_pages_and_pictures_along():
    write_files(Path(), {**PLAIN, "Makefile": "", "docs/c.md": "", "docs/i.png": b"\x89PNG\0"})
    assert len(move("docs", "guides").files) == 3


def test_a_link_that_fails_by_rules_that_may_not_be_its_own_is_not_rewritten():
    write_files(Path(), {"mix.exs": "", "guides/a.md": "[b](b.html) [c](b.md)", "guides/b.md": ""})
    move("guides/a.md", "guides/x/", anyway=True)
    assert Path("guides/x/a.md").read_text() == "[b](b.html) [c](../b.md)"


def test_a_link_that_climbs_out_of_a_folder_of_html_follows():
    write_files(Path(), {"demo/index.html": '<script src="../js/a.js"></script>', "js/a.js": "", "README.md": "A"})
    assert [link.new for link in move("demo", "x/demo").links] == ["../../js/a.js"]


def test_a_link_that_works_only_on_github_follows():
    docsify = "<script>window.$docsify = {}</script><script src='//cdn.example/docsify.js'></script>"
    pages = {"docs/README.md": "[a](g/a.md)", "docs/g/a.md": "[b](./b.md) [b](g/b.md)", "docs/g/b.md": ""}
    write_files(Path(), {"docs/index.html": docsify, **pages})
    move("docs/g/b.md", "docs/g/c.md")
    assert Path("docs/g/a.md").read_text() == "[b](./c.md) [b](g/c.md)"


def test_a_file_may_go_to_another_place_where_github_looks_for_it():
    write_files(Path(), {"CONTRIBUTING.md": ""})
    assert move("CONTRIBUTING.md", ".github/").files == {"CONTRIBUTING.md": ".github/CONTRIBUTING.md"}


def test_a_script_that_is_left_out_does_not_stop_the_move():
    write_files(Path(), {**PLAIN, "a.sh": "cat docs/a.md"})
    assert move("docs/a.md", "c.md", exclude_path=["a.sh"]).files == {"docs/a.md": "c.md"}


def test_a_read_only_file_that_links_to_it_stops_the_move():
    commit_files(PLAIN)
    Path("b.md").chmod(0o444)
    with pytest.raises(UsageError, match=r"b\.md must be edited, but it is read-only"):
        move("docs/a.md", "a.md")


def test_a_symbolic_link_cannot_lead_the_move_outside(tmp_path):
    write_files(tmp_path, {"outside/keep": "", "repository/a.md": "A"})
    os.chdir("repository")
    os.symlink("../outside", "door")
    commit_files({})
    for old, new in [("a.md", "door/a.md"), ("a.md", "door"), ("door/keep", "keep")]:
        with pytest.raises(UsageError, match="not among the files"):
            move(old, new)


def test_another_repository_is_not_touched():
    commit_files(PLAIN)
    write_files(Path(), {"docs/inner/.git/HEAD": "", "docs/inner/c.md": "[b](../../b.md)"})
    for old, new, reason in [
        ("docs", "x", "of its own"),
        ("b.md", "docs/inner", "not among"),
        ("b.md", "c.md", "another"),
    ]:
        with pytest.raises(UsageError, match=reason):
            move(old, new)


def test_symbolic_links_follow():
    Path("docs").mkdir()
    os.symlink("docs/a.md", "link.md")
    os.symlink("../b.md", "docs/up.md")
    commit_files(PLAIN)
    move("docs", "x/y")
    assert (os.readlink("link.md"), os.readlink("x/y/up.md")) == ("x/y/a.md", "../../b.md")
    assert ask("diff", "--name-only") == ""


class Steps:
    """Counts the calls that change the disk, and has one of them fail: before it acts, or after."""

    def __init__(self, patch, failing, error):
        self.count, self._patch, self._failure = 0, patch, (failing, error)

    def carry_out(self, steps):
        for owner, name in [(os, "rename"), (os, "replace"), (os, "mkdir"), (os, "fsync"), (journal.Staging, "write")]:
            self._patch.setattr(owner, name, self._counted(getattr(owner, name), *self._failure))
        journal.carry_out(steps)

    def _counted(self, function, failing, error):
        def call(*arguments):
            self.count += 1
            if self.count == failing and isinstance(error, OSError):
                raise error
            function(*arguments)
            if self.count == failing:
                raise error

        return call


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()], ids=repr)
def test_a_failure_at_any_step_restores_everything(monkeypatch, error):
    commit_files(PLAIN)
    before = state()
    for failing in range(1, 100):
        with monkeypatch.context() as patch:
            patch.setattr("antcrawl.app.moving.carry_out", Steps(patch, failing, error).carry_out)
            try:
                move("docs/a.md", "x/y/")
                break
            except (AntcrawlError, KeyboardInterrupt):
                pass
        assert state() == before, failing
    assert failing > 10
    assert files_in(Path()) == MOVED


KILL = """
import os, sys, antcrawl
from antcrawl.fixes.moving.journal import Staging
owner, name = {"replace": (os, "replace"), "rename": (os, "rename"), "write": (Staging, "write")}[sys.argv[1]]
function = getattr(owner, name)
setattr(owner, name, lambda *arguments: (name == "replace" or function(*arguments), os._exit(9)))
antcrawl.move("docs/a.md", "x/y/")
"""


def kill_at(step):
    assert subprocess.run([sys.executable, "-c", KILL, step], check=False).returncode == 9


@pytest.mark.parametrize("step", ["replace", "rename", "write"])
def test_the_next_move_takes_a_killed_one_back(step):
    commit_files(PLAIN)
    before = state()
    kill_at(step)
    with pytest.raises(UsageError, match="without --diff"):
        move("docs/a.md", "x/y/", diff=True)
    with pytest.raises(UsageError, match="no file") as refusal:
        move("gone.md", "c.md")
    assert "has been taken back" in refusal.value.__notes__[0]
    assert state() == before


@pytest.mark.parametrize("changed", ["b.md", "new.md", "index"])
def test_work_that_followed_a_kill_is_kept(changed):
    commit_files(PLAIN)
    kill_at("rename")
    if changed == "index":
        git("add", "x")
    else:
        Path(changed).write_text("[Mine](x/y/a.md)")
        os.utime(changed, (later := os.stat(changed).st_mtime + 2, later))
    before = state()
    with pytest.raises(UsageError, match=f"{changed} has been changed since; to keep it so, delete"):
        move("README.md", "c.md")
    assert state() == before


@pytest.mark.parametrize(("name", "reason"), [("b.md", "has changed since it was read"), ("a.md", "has appeared")])
def test_a_file_that_is_saved_meanwhile_is_kept(monkeypatch, name, reason):
    commit_files(PLAIN)
    carry_out = journal.carry_out
    monkeypatch.setattr(
        "antcrawl.app.moving.carry_out", lambda steps: (Path(name).write_text("Mine"), carry_out(steps))
    )
    with pytest.raises(AntcrawlError, match=reason):
        move("docs/a.md", "a.md")
    assert files_in(Path()) == {name: text.encode() for name, text in (PLAIN | {name: "Mine"}).items()}


def test_a_locked_index_stops_the_move():
    commit_files(PLAIN)
    Path(".git/index.lock").touch()
    before = state()
    with pytest.raises(AntcrawlError, match=r"nothing was moved.*index\.lock"):
        move("docs/a.md", "x/y/")
    assert state() == before


@pytest.mark.parametrize("autocrlf", ["false", "true"])
def test_the_move_is_staged_without_other_work(autocrlf):
    git("init")
    git("config", "core.autocrlf", autocrlf)
    commit_files({name: text.replace("\n", "\r\n") for name, text in PLAIN.items()})
    write_files(Path(), {"b.md": "[a](docs/a.md) and more\r\n", "docs/new.md": ""})
    write_files(Path(), {"docs/soon.md": "Soon"})
    git("add", "--intent-to-add", "docs/soon.md")
    summary = move("docs", "x/y")
    status = ask("status", "--porcelain", "--no-renames").splitlines()
    assert status == ["M  README.md", " M b.md", "D  docs/a.md", "A  x/y/a.md", "?? x/y/new.md", "?? x/y/soon.md"]
    assert summary.notes == ["b.md has other changes too, so its edit is not staged"]
    assert not [link for link in check_change().links if link.is_finding]


def test_nothing_is_staged_for_a_file_that_git_lacks():
    commit_files({"README.md": PLAIN["README.md"]})
    write_files(Path(), {"docs/a.md": ""})
    assert not move("docs/a.md", "x/y/").staged
    assert ask("status", "--porcelain").splitlines() == [" M README.md", "?? x/"]


def test_no_hook_or_filter_is_run():
    commit_files({**PLAIN, ".gitattributes": "* filter=own\n"})
    write_files(Path(), {".git/hooks/post-index-change": "#!/bin/sh\ntouch ran\n"})
    Path(".git/hooks/post-index-change").chmod(0o755)
    git("config", "filter.own.clean", "touch ran; cat")
    assert move("docs/a.md", "x/y/").staged
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("files", "paths", "note"),
    [
        (
            {**SPHINX, "docs/index.rst": ".. toctree::\n   :glob:\n\n   *\n"},
            "docs/nest.rst docs/x/",
            "no pattern of the navigation lists docs/x/nest.rst any more; add it to a toctree",
        ),
        (
            {"antora.yml": "name: ants", "modules/ROOT/pages/a.adoc": "A"},
            "modules/ROOT/pages/a.adoc modules/ROOT/pages/b.adoc",
            "to keep its old URL, add to modules/ROOT/pages/b.adoc: :page-aliases: ROOT:a.adoc",
        ),
        (
            {**MKDOCS, "docs/a.png": "", "docs/b.md": "![a](a.png)", "README.md": "![a](https://ants.example/a.png)"},
            "docs/a.png docs/b.png",
            "README.md:1 is left as it is, and may mean the old place: https://ants.example/a.png",
        ),
    ],
    ids=["glob", "antora", "unknown-host"],
)
def test_a_note_names_what_is_left_to_do(files, paths, note):
    write_files(Path(), files)
    assert move(*paths.split()).notes == [note]


LOGO = {"hugo.toml": "title = 'Ants'", "content/_index.md": "", "assets/logo.png": ""}


@pytest.mark.parametrize(
    ("files", "paths", "script", "text"),
    [
        ({"a/My nest.md": ""}, "a/My nest.md|b/", "mix.exs", 'extras: ["⟦a/My nest.md⟧"]'),
        (PLAIN, "docs/a.md|c.md", "Makefile", "\tcp ⟦docs/a.md⟧ out/*/ # and so on"),
        (PLAIN, "docs|guides", "package.json", '"files": ["⟦docs⟧"],'),
        ({"docs/care/a.md": ""}, "docs/care|docs/food", "docs/directory.conf", "  ⟦care⟧"),
        (LOGO, "assets/logo.png|assets/a.png", "layouts/partials/top.html", '<a>{{ resources.Get "⟦logo.png⟧" }}</a>'),
        (MKDOCS, "docs/nest.md|docs/hill.md", "hooks.py", 'START = "⟦/nest/⟧"'),
        ({**MKDOCS, "docs/i/a.png": ""}, "docs/i/a.png|docs/j/", "docs/themes.yml", "preview: ⟦a.png⟧"),
    ],
)
@pytest.mark.parametrize("is_mended", [True, False])
def test_a_program_that_names_it_stops_the_move_until_it_is_mended_or_allowed(files, paths, script, text, is_mended):
    start, word, end = text.replace("⟧", "⟦").split("⟦")
    write_files(Path(), {**files, script: f"{start}{word}{end}\n" * 12})
    before = files_in(Path())
    with pytest.raises(UsageError, match="may break what mv cannot mend") as refusal:
        move(*paths.split("|"))
    *places, advice = refusal.value.__notes__
    assert places[-12:] == [f"{script}:{line}: {word}: a program may read this old path" for line in range(1, 13)]
    assert "--anyway" in advice
    assert files_in(Path()) == before
    if is_mended:
        Path(script).write_text(f"{start}other{end}")
    assert move(*paths.split("|"), anyway=True).unproved == (places[:-12] if is_mended else places)


@pytest.mark.parametrize(
    ("site", "old"), [(MKDOCS, "docs/nest.md"), ({"README.md": "[a](x/nest.md)", "x/nest.md": ""}, "x/nest.md")]
)
def test_prose_comments_lock_files_and_common_words_do_not_stop_the_move(site, old):
    texts = {
        "NOTES.md": "See `OLD`.",
        "CHANGELOG": "Added OLD",
        "changelog.yml": "- OLD",
        "package-lock.json": '{"a": "OLD"}',
        "uv.lock": 'a = "OLD"',
        "docs/a.py": '"""See\n"OLD"."""\n# "OLD"\nkind = "nest"  # as in OLD\n',
        "docs/a.js": "/*\n * 'OLD'\n */\nrun('nest') // 'OLD'\n",
        "docs/a.html": "<nest>See OLD</nest><!-- 'OLD' -->{# 'OLD' #}{{/* 'OLD' */}}",
        "run.sh": "cd /nest && ls",
    }
    write_files(Path(), {**site, **{name: text.replace("OLD", old) for name, text in texts.items()}})
    assert list(move(old, old.replace("nest", "hill")).files) == [old]


def test_a_readme_that_is_written_for_github_does_not_stop_the_move():
    write_files(Path(), {".eleventy.js": "", "index.md": "[a](/a/)", "a.md": "", "notes/README.md": "Notes"})
    assert [link.new for link in move("a.md", "b.md").links] == ["/b/"]


def test_a_folders_name_within_a_command_gets_a_note_and_as_a_key_none():
    write_files(Path(), {**PLAIN, "Makefile": "docs:\n\tmake -C docs\n", "a.json": '{"docs": "my-docs"}'})
    assert move("docs", "guides").notes == ["Makefile:2 is left as it is, and may mean the old place: docs"]


def test_a_script_that_keeps_its_depth_and_a_link_to_code_stay_as_they_are():
    write_files(Path(), files := {"a.js": "", "b/c.js": "require('../a')", "b/d.md": "[a](`Ants.Nest`)"})
    assert not [line for line in move("b", "e", anyway=True).unproved if "../a" in line]
    assert move("e/d.md", "d.md", anyway=True).links == []
    assert Path("d.md").read_text() == files["b/d.md"]


def test_a_pattern_in_a_folder_that_stays_does_not_name_its_index():
    write_files(Path(), {"_config.yml": "", "a/b/index.md": "---\n---\n", "a/b/c.tex": "", ".gitignore": "/a/b/*.aux"})
    assert list(move("a/b/index.md", "a/b/d.md").files) == ["a/b/index.md"]


def test_mkdocs_has_no_link_in_indented_code():
    text = "A\n\n    [a](nest.md)\n\n- B\n\n    [a]({0})\n\n        [a](nest.md)\n\n1. C\n\n       [a]({0})\n"
    write_files(Path(), {**MKDOCS, "docs/index.md": text.format("nest.md")})
    move("docs/nest.md", "docs/hill.md")
    assert Path("docs/index.md").read_text() == text.format("hill.md")


@pytest.mark.parametrize("site", [{}, MKDOCS])
@pytest.mark.parametrize(
    ("old", "new", "links"),
    [
        ("link.md", "x/new.md", "[a](x/new.md#a) [b](real/a.md) [c](door/a.md)"),
        ("door", "gate", "[a](link.md#a) [b](real/a.md) [c](gate/a.md)"),
        ("real", "true", "[a](link.md#a) [b](true/a.md) [c](door/a.md)"),
    ],
)
def test_a_link_to_a_symbolic_link_follows_it(site, old, new, links):
    write_files(Path(), {**site, "docs/real/a.md": "# A", "docs/b.md": "[a](link.md#a) [b](real/a.md) [c](door/a.md)"})
    os.symlink("real/a.md", "docs/link.md")
    os.symlink("real", "docs/door")
    move(f"docs/{old}", f"docs/{new}")
    assert Path("docs/b.md").read_text() == links


def test_a_folder_needs_no_git():
    write_files(Path(), PLAIN)
    move(Path("docs/a.md"), "x/y/")
    assert files_in(Path()) == MOVED


def test_the_command_names_the_lost_urls_and_what_it_left(capsys):
    commit_files(
        {**MKDOCS, "docs/index.md": "[a](nest.md)", "build.sh": "# cp docs/nest.md out/\ncp other/nest.md out/\n"}
    )
    os.chdir("docs")
    assert main(["mv", "nest.md", "hill.md"]) == 0
    out, err = capsys.readouterr()
    assert out.splitlines()[:5] == [
        "Moved nest.md to hill.md.",
        "Rewrote 1 link in 1 file.",
        "Staged the change in Git.",
        "No redirect answers 1 old URL:",
        "  /nest/",
    ]
    assert "install mkdocs-redirects" in out
    assert "redirect /nest/ to /hill/" in out
    assert err == "antcrawl: ../build.sh:1 is left as it is, and may mean the old place: docs/nest.md\n"
