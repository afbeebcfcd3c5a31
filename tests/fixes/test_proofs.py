"""A fix is safe only if the link is surely broken and the new target is surely the old one."""

import os
from pathlib import Path

import pytest

from antcrawl import check
from tests.support.folders import write_files
from tests.support.replies import Reply, anchors, moved
from tests.support.repositories import check_files, commit_files

BODY = "Ants dig where the soil is damp.\n\nThey carry each grain outside.\n\nThe heap grows by day.\n"
PROJECT = {"pyproject.toml": ""}
ONLINE = {"no_external": False, "allow_private": True}
MATTER = "---\ntitle: Ants\n---\n"


def verdict(report):
    """`safe`, or the doubt, for the one suggestion that has a proof."""
    [fix] = [one.fix for link in report.links for one in link.sources if one.fix and one.fix.why.is_proof]
    return "safe" if fix.safe else fix.doubt


def after_move(files, old, new, text=BODY):
    commit_files(files | {old: text})
    commit_files({old: None, new: text})
    return verdict(check_files({}))


@pytest.mark.parametrize(
    ("config", "page", "right"),
    [
        ({"astro.config.mjs": ""}, "src/content/docs/a.md", "unknown-generator"),
        ({"astro.config.mjs": ""}, "README.md", "safe"),
        ({"site/astro.config.mjs": ""}, "notes/a.md", "safe"),
        ({"website/next.config.js": ""}, "docs/a.md", "unknown-generator"),
        ({"apps/web/package.json": '{"dependencies": {"nextra": "*"}}'}, "docs/a.md", "unknown-generator"),
        ({"docs.json": '{"navigation": {}}'}, "README.md", "safe"),
        ({"docs.json": '{"functions": []}'}, "README.md", "safe"),
        ({"docs/index.html": "<script>window.$docsify = {}</script>"}, "docs/a.md", "safe"),
        ({"docs/index.html": "<script>new Docute({target: '#docute'})</script>"}, "docs/a.md", "unknown-generator"),
        ({"config.toml": 'base_url = "/"'}, "content/a.md", "safe"),
        ({"_config.yml": "", "docs/.vuepress/config.js": ""}, "docs/a.md", "safe"),
        ({"mkdocs.yml": "site_name: a", "docs/.obsidian/app.json": ""}, "docs/a.md", "unknown-generator"),
        ({"docs.json": '{"sidebar": []}'}, "README.md", "unknown-generator"),
        ({"_config.yml": "", "_toc.yml": ""}, "a.md", "unknown-generator"),
        ({"mkdocs.yml": "a: ["}, "docs/a.md", "unknown-generator"),
        ({"next.config.js": "", "web/mkdocs.yml": "site_name: a"}, "web/docs/a.md", "safe"),
        ({"config.rb": "activate :blog"}, "source/a.md", "unknown-generator"),
        ({"conf.py": 'BLOG_TITLE = "Ants"'}, "notes/a.md", "unknown-generator"),
        ({"Doxyfile": "USE_MDFILE_AS_MAINPAGE = README.md"}, "notes/a.md", "unknown-generator"),
        ({"docs/anthill.config.js": ""}, "docs/a.md", "unknown-generator"),
        ({"docs/toc.yml": ""}, "docs/guide/a.md", "unknown-generator"),
        ({"docs/example.yml": ""}, "docs/a.md", "safe"),
        ({}, "src/__file_snapshots__/a.md", "unverified"),
        ({}, "UnitTests/a.md", "fixture"),
        ({}, "docs/_template.md", "template"),
        ({}, "README.in.md", "template"),
        ({}, "third-party-libs/a.md", "vendored"),
        ({}, "tests/format/input.md", "unverified"),
        ({}, "tests/README.md", "safe"),
        ({}, "src/__snapshots__/a.md", "unverified"),
        ({}, "src/a.snap.md", "unverified"),
        ({}, "project-template/README.md", "unverified"),
        ({}, "{{cookiecutter.name}}/README.md", "unverified"),
        ({}, ".github/PULL_REQUEST_TEMPLATE.md", "template"),
        ({}, "third_party/beetle/README.md", "unverified"),
        ({".gitmodules": '[submodule "b"]\n\tpath = lib/beetle\n'}, "lib/beetle/README.md", "vendored"),
        ({}, "website/themes/docsy/README.md", "vendored"),
        ({"lib/beetle/.git": ""}, "lib/beetle/README.md", "vendored"),
        ({"mkdocs.yml": "site_name: a"}, "docs/tests/template.md", "safe"),
        ({"tests/site/mkdocs.yml": "site_name: a"}, "tests/site/docs/a.md", "unverified"),
    ],
)
def test_where_nothing_is_safe(config, page, right):
    report = check_files(config | {page: "[x](ann@a.test)"})
    assert ("unverified" if report.unverified else verdict(report)) == right


def test_naming_github_s_rules_vouches_for_them():
    files = {"retype.yml": "", "docs/a.md": MATTER + "[x](#nest-depth)\n\n## nest.depth"}
    assert [link.reason for link in check_files(files).links] == ["unknown-rules"]
    assert verdict(check_files(files, generator="github")) == "safe"


def test_a_built_site_is_known_whatever_built_it():
    files = {"astro.config.mjs": "", "dist/templates/index.html": "<a href=/A.html>", "dist/a.html": ""}
    assert verdict(check_files(files, "dist")) == "safe"


def test_a_link_that_was_traced_to_vendored_text_is_left_there():
    files = {"dist/index.html": "<a href=/P.png>two</a>", "dist/p.png": "", "src/vendor/index.md": "[two](/P.png)"}
    assert verdict(check_files(files, "dist", sources="src", fix=True)) == "vendored"
    assert Path("src/vendor/index.md").read_text() == "[two](/P.png)"


@pytest.mark.parametrize(
    ("others", "page", "head", "right"),
    [
        ({}, "docs/a.md", "", "safe"),
        (PROJECT, "README.md", "", "safe"),
        (PROJECT, "crates/a/README.md", "", "safe"),
        (PROJECT | {"README.md": "[a](docs/a.md)"}, "docs/a.md", "", "safe"),
        (PROJECT | {"README.md": "[a](docs/)"}, "docs/a.md", "", "safe"),
        ({"anthill.yml": ""}, "docs/a.md", "", "unknown-rules"),
        ({"SUMMARY.md": "", "README.md": "[a](docs/a.md)"}, "docs/a.md", "", "unknown-rules"),
        ({"docs/.anthill/theme": ""}, "docs/README.md", "", "unknown-rules"),
        ({}, "docs/a.md", MATTER, "unknown-rules"),
        ({}, "docs/a.md", "::: tip\nDig.\n:::\n\n", "unknown-rules"),
        ({}, "docs/a.md", "```\n::: tip\n```\n\n", "safe"),
        ({}, "docs/a.mdx", "", "unknown-rules"),
        ({}, "content/a.md", "", "unknown-rules"),
        ({"docs/b.md": MATTER}, "docs/a.md", "", "unknown-rules"),
        ({"docs/b.md": "[a](/a) [a](/docs/a) [a](a)"}, "docs/a.md", "", "unknown-rules"),
        ({"docs/b.md": "[a](/one) [a](/two/) [a](three)"}, "docs/a.md", "", "safe"),
    ],
)
def test_github_s_ids_need_evidence_that_github_shows_the_page(others, page, head, right):
    assert verdict(check_files(others | {page: head + "[x](#nest-depth)\n\n## nest.depth"})) == right


@pytest.mark.parametrize(
    ("config", "page", "right"),
    [
        ({"mkdocs.yml": "site_name: a"}, "docs/a.md", "safe"),
        ({"mkdocs.yml": "markdown_extensions: [toc: {slugify: !!python/name:my.slug }]"}, "docs/a.md", "unknown-rules"),
        ({"mkdocs.yml": "site_name: a"}, "docs/README.md", "safe"),
        ({"mkdocs.yml": "site_name: a", "docs/index.md": ""}, "docs/README.md", "unknown-rules"),
        ({"book.toml": "", "src/SUMMARY.md": "[a](a.md)"}, "src/a.md", "safe"),
        ({"book.toml": "", "src/SUMMARY.md": ""}, "src/a.md", "unknown-rules"),
        ({"docusaurus.config.js": ""}, "docs/a.md", "safe"),
        ({"docusaurus.config.js": "x = {anchors: {maintainCase: true}}"}, "docs/a.md", "unknown-rules"),
        ({"hugo.toml": "", "layouts/_markup/render-heading.html": '<h2 id="{{ .Anchor }}">'}, "content/a.md", "safe"),
        ({"hugo.toml": "", "layouts/_markup/render-heading.html": "<h2>"}, "content/a.md", "unknown-rules"),
        ({"hugo.toml": "[blackFriday]"}, "content/a.md", "unknown-rules"),
        ({"_config.yml": "title: a"}, "a.md", "safe"),
        ({"_config.yml": "markdown: CommonMark"}, "a.md", "unknown-rules"),
    ],
)
def test_a_known_generator_s_ids_hold_unless_its_config_makes_its_own(config, page, right):
    assert verdict(check_files(config | {page: MATTER + "[x](#Nest_Depth)\n\n## Nest depth"})) == right


@pytest.mark.parametrize(
    ("fragment", "title", "right"),
    [
        ("Ant-支持", "Ant 支持", "safe"),
        ("café", "Café", "safe"),
        ("мой-ящик-и-дом", "Мой ящик и дом", "unknown-rules"),
        ("ガイド", "ガイド", "unknown-rules"),
        ("a“b”", "A“b”", "unknown-rules"),
    ],
)
def test_a_generator_s_versions_differ_outside_ascii(fragment, title, right):
    assert verdict(check_files({".vitepress/config.js": "", "a.md": f"[x](#{fragment})\n\n## {title}"})) == right


@pytest.mark.parametrize(
    ("title", "right"),
    [
        ("Nest & depth", "safe"),
        ("Nest -- depth", "unknown-rules"),
        ("Nest `--depth`", "unknown-rules"),
        ("Nest <small>depth</small>", "unknown-rules"),
        ("Nest &amp; depth {#nest-depth}", "safe"),
    ],
)
def test_a_generator_s_settings_decide_what_is_replaced_in_a_heading(title, right):
    assert verdict(check_files({"_config.yml": "title: a", "a.md": f"{MATTER}[x](#Nest_Depth)\n\n## {title}"})) == right


@pytest.mark.parametrize(
    "heading", ["Use `--deep`\n---", "Use `--deep`\r\n===\r\n", "> ## Use `--deep`", "## Use <code>--deep</code>"]
)
def test_kramdown_keeps_the_hyphens_in_any_heading_s_code(heading):
    page = f"{MATTER}[x](#use---deep)\n\n{heading}"
    assert check_files({"_config.yml": "title: a", "a.md": page.encode()}).broken == []


@pytest.mark.parametrize(
    ("link", "neighbour", "right"),
    [
        ("Nest.md", "", "safe"),
        ("Nest.md", "[a](docs/a.md) [a](x/a.md) [a](../a.md)", "unknown-rules"),
        ("Nest.png", "", "unknown-rules"),
        ("Nest.png", "![a](a.png) ![a](nest.png)", "safe"),
        ("/docs/Nest.md", "", "unknown-rules"),
    ],
)
def test_under_unproven_rules_a_path_needs_its_form_to_work(link, neighbour, right):
    files = {"docs/a.md": f"{MATTER}[x]({link})", "docs/nest.md": neighbour, "docs/nest.png": "", "docs/a.png": ""}
    assert verdict(check_files(files)) == right


@pytest.mark.parametrize(
    ("others", "link", "old", "new", "right"),
    [
        (PROJECT, "docs/a.md", "docs/a.md", "guide/b.md", "safe"),
        ({}, "LICENSE", "LICENSE", "LICENSE.md", "safe"),
        ({}, "docs/a.md", "docs/a.md", "docs/en/a.md", "safe"),
        ({}, "docs/en/a.md", "docs/en/a.md", "docs/ja/a.md", "other-language"),
        ({}, "a.md", "a.md", "a.zh-CN.md", "other-language"),
        ({}, "a.md", "a.md", "try-it.md", "safe"),
        ({}, "v2/a.md", "v2/a.md", "v1/a.md", "other-version"),
        ({}, "a.md", "a.md", "versions/1.x/a.md", "other-version"),
        ({}, "v2/a.md", "v2/a.md", "v2/b/a.md", "safe"),
        ({}, "v2/a.md", "v2/a.md", "a.md", "other-version"),
        ({}, "v1alpha1/a.md", "v1alpha1/a.md", "v1beta1/a.md", "other-version"),
        ({}, "5/a.md", "5/a.md", "6/a.md", "other-version"),
        ({}, "release-5/a.md", "release-5/a.md", "release-6/a.md", "other-version"),
        ({}, "current/a.md", "current/a.md", "beta/a.md", "other-version"),
        ({}, "ja/a.md", "ja/a.md", "a.md", "other-language"),
        ({}, "i18n/gl/a.md", "i18n/gl/a.md", "i18n/eu/a.md", "other-language"),
        ({"a/A.csproj": "a", "b/B.csproj": "b"}, "a/x.md", "a/x.md", "b/x.md", "other-package"),
        ({}, "1.2-dig.md", "1.2-dig.md", "1.3-dig.md", "safe"),
        ({"a/go.mod": "a", "b/go.mod": "b"}, "a/x.md", "a/x.md", "b/x.md", "other-package"),
        ({}, "LICENSE", "LICENSE", "vendor/z/LICENSE", "other-package"),
        ({}, "/care/a", "care/a.md", "food/a.md", "other-kind"),
        ({}, "a.html", "a.html", "a.md", "other-kind"),
        ({}, "/img/a.png", "img/a.png", "public/img/a.png", "other-kind"),
    ],
)
def test_a_move_must_not_cross_a_language_version_or_package(others, link, old, new, right):
    assert after_move(others | {"README.md": f"[x]({link})"}, old, new) == right


@pytest.mark.parametrize(
    ("others", "old", "right"),
    [({}, "icon.png", "safe"), ({"package.json": "{}"}, "icon.png", "unknown-rules"), (PROJECT, "a.html", "safe")],
)
def test_a_bundler_may_serve_a_moved_file_at_its_old_address(others, old, right):
    files = others | {"README.md": "", "app/index.html": f"<a href={old}>"}
    assert after_move(files, f"app/{old}", f"app/sub/{old}") == right


@pytest.mark.parametrize(
    ("versions", "link", "right"),
    [
        ("[]", "/docs/old", "safe"),
        ('["1.0"]', "/docs/old", "other-version"),
        ('["1.0"]', "old", "safe"),
        ('["1.0"]', "old.md", "safe"),
    ],
)
def test_a_route_to_the_latest_version_is_not_sent_to_the_next(versions, link, right):
    files = {"docusaurus.config.js": "", "versions.json": versions, "versioned_docs/version-1.0/a.md": ""}
    assert after_move(files | {"docs/a.md": f"[x]({link})"}, "docs/old.md", "docs/new.md") == right


def test_a_target_may_follow_its_page_out_of_a_version():
    commit_files({"v2/a.md": f"{BODY}[x](b.md)", "v2/b.md": "Bees."})
    commit_files({"v2/a.md": None, "v2/b.md": None, "a.md": f"{BODY}[x](b.md)", "guide/b.md": "Bees."})
    assert verdict(check_files({})) == "safe"


def test_a_package_may_move_whole():
    commit_files({"README.md": "[x](a/x.md)", "a/x.md": BODY, "a/Cargo.toml": "[package]"})
    os.renames("a", "crates/a")
    assert verdict(check_files({})) == "safe"


def test_a_rooted_link_may_have_moved_with_its_site():
    commit_files({"a.md": MATTER + "[x](/b.md)", "b.md": BODY})
    commit_files({"a.md": None, "b.md": None, "web/a.md": MATTER + "[x](/b.md)", "web/b.md": BODY})
    assert verdict(check_files({})) == "unknown-rules"


def test_a_file_does_not_become_a_folder():
    assert verdict(check_files({"README.md": "[x](LICENSE)", "license/check.go": ""})) == "other-kind"


@pytest.mark.parametrize(
    ("before", "after", "right"),
    [
        ({"a/x.md": f"# Digging\n{BODY}"}, {"a/y.md": f"# Digging\n{BODY}\nThey rest at night.\n"}, "safe"),
        ({"a/x.md": f"# On Windows\n{BODY}"}, {"a/y.md": f"# Uninstalling\n{BODY}"}, "other-content"),
        ({"a/x.md": f"# On Windows\n{BODY}"}, {"b/x.md": f"# Uninstalling\n{BODY}"}, "other-content"),
        ({"a/x.md": f"# Digging\n{BODY}"}, {"b/x.md": f"# Digging\n{BODY}\nThey rest at night.\n"}, "safe"),
        ({"a/x.md": "One thing."}, {"b/x.md": "Quite another."}, "other-content"),
        ({"a/x.md": ""}, {"a/y.md": ""}, "other-content"),
        ({"a/x.md": BODY, "a/z.md": BODY}, {"a/y.md": BODY}, "ambiguous"),
    ],
)
def test_git_pairs_files_that_are_only_alike(before, after, right):
    commit_files(before | {"README.md": "[x](a/x.md)"})
    commit_files(dict.fromkeys(before) | after)
    assert verdict(check_files({})) == right


def test_a_page_does_not_come_to_link_to_itself():
    assert after_move({}, "a.md", "b.md", BODY + "[the first draft](a.md)") == "other-content"


def test_a_path_that_was_used_again_holds_another_file():
    commit_files({"README.md": "[x](a.md)", "a.md": BODY})
    commit_files({"a.md": None, "b.md": BODY})
    commit_files({"b.md": None})
    commit_files({"b.md": "Something new."})
    assert verdict(check_files({})) == "other-content"


@pytest.mark.parametrize("link", ["old/", "old/README.md"])
def test_a_folder_that_was_merged_into_another_has_not_moved(link):
    commit_files({"README.md": f"[x]({link})", "old/README.md": "Old.", "docs/README.md": "Docs."})
    commit_files({"old/a.md": BODY, "old/b.md": "Bees."})
    commit_files(dict.fromkeys(["old/README.md", "old/a.md", "old/b.md"]) | {"docs/a.md": BODY, "docs/b.md": "Bees."})
    assert verdict(check_files({})) == "other-content"


@pytest.mark.parametrize(("had_link", "right"), [(True, "safe"), (False, "other-content")])
def test_a_moved_page_explains_only_the_links_that_it_had(had_link, right):
    text = BODY + "[x](LICENSE)" * had_link
    commit_files({"a.md": text, "LICENSE": "Ours."})
    commit_files({"a.md": None, "sub/a.md": text})
    assert verdict(check_files({"sub/a.md": BODY + "[x](LICENSE)"})) == right


@pytest.mark.parametrize(
    ("link", "others", "is_together", "right"),
    [
        ("new.md", "[a](a.md) [b](b.md) [c](c.md)", True, ("git-commit", True)),
        ("sub/new", "[a](a.md) [b](b.md) [c](c.md)", True, ("git-commit", True)),
        ("new.md", "[a](a.md) [b](b.md) [c](c.md)", False, ("same-name", False)),
        ("sub/new", "", True, ("extension", False)),
        ("sub/new", "[a](a.md) [b](b.md) [c](c.md) [a](a)", True, ("extension", False)),
    ],
)
def test_a_namesake_is_proved_by_the_commit_that_added_it_with_its_link(link, others, is_together, right):
    commit_files({"README.md": f"Ants. {others}", "a.md": "", "b.md": "", "c.md": ""})
    commit_files({"sub/new.md": BODY} | ({"README.md": f"[x]({link}) {others}"} if is_together else {}))
    report = check_files({"README.md": f"[x]({link}) {others}"})
    [fix] = [source.fix for one in report.links for source in one.sources if source.raw == link]
    assert (fix.raw, fix.why, fix.safe) == ("sub/new.md", *right)


def test_a_commit_proves_no_namesake_of_a_file_that_was_there():
    others = "[a](a.md) [b](b.md) [c](c.md)"
    commit_files({"README.md": others, "a.md": "", "b.md": "", "c.md": "", "new.md": "Ours."})
    commit_files({"README.md": f"[x](new.md) {others}", "sub/new.md": BODY})
    commit_files({"new.md": None})
    fix = check_files({}).broken[0].sources[0].fix
    assert (fix.raw, fix.why, fix.safe) == ("sub/new.md", "same-name", False)


@pytest.mark.parametrize(
    ("name", "right"), [("Dockerfile.dev", "ambiguous"), ("socket.io", "ambiguous"), ("example.io", "unchecked")]
)
def test_a_missing_file_may_be_named_like_a_host(name, right):
    commit_files({"README.md": f"[x]({name})", "socket.io/a.md": BODY})
    commit_files({"socket.io/a.md": None})
    assert verdict(check_files({})) == right


def test_a_moved_page_may_still_be_read_through_a_symbolic_link():
    commit_files({"README.md": BODY + "[x](b.md)", "b.md": ""})
    commit_files({"README.md": None, "sub/README.md": BODY + "[x](b.md)"})
    Path("README.md").symlink_to("sub/README.md")
    assert verdict(check_files({})) == "included"


@pytest.mark.parametrize(
    ("name", "target", "link", "right"),
    [
        ("start/intro.md", "../docs/a.md", "B.md", "included"),
        ("start/intro.md", "../docs/a.md", "#Nest_Depth", "included"),
        ("docs/intro.md", "a.md", "B.md", "safe"),
        ("start/docs", "../docs", "B.md", "safe"),
        ("start/docs", "../docs", "../C.md", "included"),
    ],
)
def test_a_symbolic_link_may_show_a_page_where_its_link_works(name, target, link, right):
    commit_files({"docs/a.md": f"[x]({link})\n\n## Nest depth", "docs/b.md": "", "c.md": "", "start/c.md": ""})
    Path(name).symlink_to(target)
    assert verdict(check_files({})) == right


@pytest.mark.parametrize(
    ("address", "right"), [("ann@example.com", "safe"), ("ann@example.comto", "unchecked"), ("git@a.test", "unchecked")]
)
def test_mailto_needs_an_address(address, right):
    assert verdict(check_files({"a.md": f"[x]({address})"})) == right


@pytest.mark.parametrize(
    ("before", "after", "right"),
    [
        (f"## On Windows\n\n{BODY}", f"## Digging\n\n{BODY}", "safe"),
        (f"## On Windows\n\n### One\n\n{BODY}", f"## Digging\n\n### One\n\n{BODY}", "safe"),
        ("## On Windows\n\nSoon.\n", "## On Windows 11\n\nSoon.\n", "safe"),
        ("## On Windows\n\nSoon.\n", "## Uninstalling\n\nSoon.\n", "other-content"),
        ("## On Windows\n\nSoon.\n", "## No Windows\n\nSoon.\n", "other-content"),
        *(
            (f"## On Windows\n\n{text}", f"## Uninstalling\n\n{text}", "other-content")
            for text in (
                "This section is not written yet.\n",
                "[Back to the top](https://example.com/ants/guide#table-of-contents)\n",
                f"{BODY}\n## On Linux\n\n{BODY}",
            )
        ),
        ("## On Windows\n\nRun this:\n\n    ants.exe\n", "## Removal\n\nRun this:\n\n    rm ants\n", "other-content"),
        (f"## On Windows\n\nWin.\n\n### One\n\n{BODY}", f"## Mac\n\nWin.\nMac.\n\n### One\n\n{BODY}", "other-content"),
        (
            f"```sh\n# On Windows\n{BODY}```\n\n## Digging\n",
            f"```sh\n# Digging\n{BODY}```\n\n## Digging\n",
            "other-content",
        ),
    ],
)
def test_a_heading_was_renamed_only_if_its_text_stayed(before, after, right):
    commit_files({"README.md": "[x](a.md#on-windows)", "a.md": f"# Ants\n\n{before}"})
    write_files(Path(), {"a.md": f"# Ants\n\n{after}"})
    assert verdict(check_files({})) == right


@pytest.mark.parametrize(("title", "right"), [("Deep nests", "safe"), ("Nests & tunnels", "unknown-rules")])
def test_under_unproven_rules_a_renamed_heading_needs_plain_words(title, right):
    commit_files({"docs/a.md": f"{MATTER}[x](#digging)\n\n## Digging\n\n{BODY}"})
    assert verdict(check_files({"docs/a.md": f"{MATTER}[x](#digging)\n\n## {title}\n\n{BODY}"})) == right


def test_a_redirect_is_not_followed_to_a_page_that_other_links_land_on(site, outside):
    site["/"] = anchors(*(outside.url + path for path in ("/posts/1", "/posts/2", "/lander.html", "/a", "/A/")))
    outside["/posts/1"] = outside["/posts/2"] = outside["/lander.html"] = moved("/lander", 301)
    outside["/a"] = outside["/A/"] = moved("/b", 301)
    outside.offer("/lander", "/b")
    fixed = {link.url.removeprefix(outside.url) for link in check(site.url).warned if link.sources[0].fix}
    assert fixed == {"/lander.html", "/a", "/A/"}


def test_a_temporary_redirect_also_shows_that_a_page_is_shared(site, outside):
    site["/"] = anchors(outside.url + "/posts/1", outside.url + "/posts/2")
    outside["/posts/1"], outside["/posts/2"] = moved("/lander", 301), moved("/lander", 302)
    outside.offer("/lander")
    assert [link.sources[0].fix for link in check(site.url).warned] == [None]


@pytest.mark.parametrize("is_parked", [False, True])
def test_a_redirect_is_not_followed_where_any_address_would_land(outside, is_parked):
    outside["/posts/1"] = moved("/lander", 301)
    outside.offer("/lander")
    if is_parked:
        outside["/posts/antcrawl-no-such-page"] = moved("/lander", 301)
    report = check_files({"a.md": f"[x]({outside.url}/posts/1)"}, fix=True, **ONLINE)
    assert len(report.applied) == (not is_parked)


@pytest.mark.parametrize(("new", "expected"), [("/lander", (False, "untested")), ("/blog/1", (True, None))])
def test_a_plain_check_calls_a_redirect_safe_only_if_it_keeps_the_name(outside, new, expected):
    outside["/posts/1"] = moved(new, 301)
    outside.offer(new)
    fix = check_files({"a.md": f"[x]({outside.url}/posts/1)"}, **ONLINE).warned[0].sources[0].fix
    assert (fix.safe, fix.doubt) == expected


@pytest.mark.parametrize("obstacle", ["limit", "robots", "error"])
def test_a_redirect_that_could_not_be_tested_is_not_followed(outside, monkeypatch, obstacle):
    outside["/posts/1"] = moved("/lander", 301)
    outside.offer("/lander")
    if obstacle == "limit":
        monkeypatch.setattr("antcrawl.fixes.requests.MAX_GUESSES", 0)
    elif obstacle == "robots":
        outside["/robots.txt"] = Reply("User-agent: *\nDisallow: /posts/a", type="text/plain")
    else:
        outside["/posts/antcrawl-no-such-page"] = Reply(status=500)
    report = check_files({"a.md": f"[x]({outside.url}/posts/1)"}, fix=True, **ONLINE)
    assert (report.applied, verdict(report)) == ([], "untested")


@pytest.mark.parametrize(
    ("old", "new", "right"),
    [
        ("/old", "/new;jsessionid=1A2B", None),
        ("/old", "/new?PHPSESSID=abc", None),
        ("/old", "/new?sid=77", None),
        ("/old", "/(S(lit3py55t21z5v55vlm25s55))/new", None),
        ("/old", "/session/9f8e7d6c5b/new", None),
        ("/old", "/9f8e7d6c5b4a39281706f5e4d3c2b1a0/new", "other-content"),
        ("/old", "/new;s=1A2B", "other-content"),
        ("/old", "/sessions/keynote", "safe"),
        ("/ja/old", "/old", "other-language"),
        ("/v1/old", "/old", "other-version"),
    ],
)
def test_a_redirect_must_lead_every_reader_to_the_same_page(site, outside, old, new, right):
    site["/"], outside[old] = anchors(outside.url + old), moved(new, 301)
    outside.offer(new)
    report = check(site.url, diff=True)
    assert (verdict(report) if report.warned[0].sources[0].fix else None) == right
