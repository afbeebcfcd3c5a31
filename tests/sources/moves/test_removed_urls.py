"""`removed-url` names exactly the published URLs that a change loses, and only on evidence."""

import json
from pathlib import Path

import pytest

from tests.support.changes import MOVE, change, check_change, mkdocs_map, page, removed
from tests.support.cli import run_cli
from tests.support.repositories import git, written
from tests.support.small_sites import HUGO, JEKYLL, MDBOOK, MKDOCS, QUARTO, SPHINX, TEXT, VITEPRESS, docusaurus

GONE = {"docs/nest.md": None}
NEST = {**HUGO, "content/nest.md": page("title: N")}
RENDERED = {**QUARTO, "nest.qmd": TEXT}
GERMAN = "  i18n: {defaultLocale: 'en', locales: ['en', 'de']},\n"
STATED = {"antcrawl.toml": "[[site]]\npages = 'pages'\nurl = '/manual/'\n", "pages/a.md": "A\n", "pages/nest.md": TEXT}
INFERRED = {
    "package.json": '{"dependencies": {"gatsby": "*"}}',
    "gatsby-config.js": "",
    "content/index.md": "".join(f"[{name}](/{name}/)\n" for name in "abcdefgh"),
    **{f"content/{name}.md": f"# {name}\n" for name in "abcdefghz"},
}

LOSSES = {
    "moved": (MKDOCS, MOVE, ["/nest/"]),
    "deleted": (MKDOCS, GONE, ["/nest/"]),
    "same-url-from-another-file": (MKDOCS, {"docs/nest/index.md": "<- docs/nest.md"}, []),
    "text-edited": (MKDOCS, {"docs/nest.md": "Other.\n"}, []),
    "picture": (
        {**MKDOCS, "docs/a.png": "x", "docs/a.css": "", "docs/CNAME": ""},
        {"docs/a.png": None, "docs/a.css": None, "docs/CNAME": None},
        [],
    ),
    "document": ({**MKDOCS, "docs/map.pdf": "x"}, {"docs/map.pdf": None}, ["/map.pdf"]),
    "gitbook": ({".gitbook.yaml": "", "docs/a.md": "A\n", "docs/nest.md": TEXT}, GONE, ["/docs/nest"]),
    **{
        f"left-gitbook-{name}": (
            {**MKDOCS, ".gitbook.yaml": config, "README.md": "A\n", "docs/SUMMARY.md": "* [N](nest.md)\n"},
            {**GONE, "mkdocs.yml": "site_name: b\n"},
            ["/nest/"],
        )
        for name, config in {"above": "structure: {summary: gone.md}\n", "beside": "root: docs\n"}.items()
    },
    "plain-repository": ({"README.md": "A\n", "docs/nest.md": TEXT}, MOVE, []),
    "fixture": (
        {"README.md": "A\n", **{f"tests/fixtures/a/{name}": text for name, text in MKDOCS.items()}},
        {"tests/fixtures/a/docs/nest.md": None},
        [],
    ),
    "with-the-base": ({**MKDOCS, "mkdocs.yml": "site_url: https://ants.example/d/\n"}, GONE, ["/d/nest/"]),
    "base-changed": (
        {**MKDOCS, "mkdocs.yml": "site_url: https://ants.example/d/\n"},
        {"mkdocs.yml": "site_url: https://ants.example/e/\n"},
        ["/d/", "/d/nest/"],
    ),
    "base-changed-and-redirected": (
        {**MKDOCS, "mkdocs.yml": "site_url: https://ants.example/d/\n"},
        {"mkdocs.yml": "site_url: https://ants.example/e/\n", "_redirects": "/d/* /e/:splat\n"},
        [],
    ),
    "base-stated-at-last": (MKDOCS, {"mkdocs.yml": "site_url: https://ants.example/d/\n"}, []),
    "next-version": (
        {**MKDOCS, "mkdocs.yml": "site_url: https://ants.example/v1/\n"},
        {"mkdocs.yml": "site_url: https://ants.example/v2/\n"},
        [],
    ),
    "no-folder-urls": (MKDOCS, {"mkdocs.yml": "use_directory_urls: false\n"}, ["/nest/"]),
    "no-folder-urls-on-netlify": ({**MKDOCS, "netlify.toml": ""}, {"mkdocs.yml": "use_directory_urls: false\n"}, []),
    "excluded": (MKDOCS, {"mkdocs.yml": "exclude_docs: nest.md\n"}, ["/nest/"]),
    "site-moved": (MKDOCS, {f"web/{name}": f"<- {name}" for name in MKDOCS}, []),
    "other-generator": (
        MKDOCS,
        {"mkdocs.yml": None, "docs/.vitepress/config.ts": "", "docs/hill.md": "<- docs/nest.md"},
        ["/nest/"],
    ),
    "redirected": (MKDOCS, {**MOVE, "mkdocs.yml": mkdocs_map("nest.md: hill.md")}, []),
    "redirected-elsewhere": (MKDOCS, {**GONE, "mkdocs.yml": mkdocs_map("nest.md: https://b.example/")}, []),
    "redirect-removed": (
        {**MKDOCS, "mkdocs.yml": mkdocs_map("old.md: nest.md")},
        {"mkdocs.yml": mkdocs_map()},
        ["/old/"],
    ),
    "dead-redirect-removed": ({**MKDOCS, "mkdocs.yml": mkdocs_map("old.md: no.md")}, {"mkdocs.yml": mkdocs_map()}, []),
    "slug": (NEST, {"content/nest.md": page("slug: hill")}, ["/nest/"]),
    "slug-with-alias": (NEST, {"content/nest.md": page("slug: hill", "aliases: [/nest]")}, []),
    "alias-removed": ({**HUGO, "content/nest.md": page("aliases: [/old/]")}, {"content/nest.md": TEXT}, ["/old/"]),
    "deleted-with-alias": (
        {**HUGO, "content/nest.md": page("aliases: [/old/]")},
        {"content/nest.md": None},
        ["/nest/", "/old/"],
    ),
    "aliases-as-rules": (
        {**NEST, "hugo.toml": "disableAliases = true\n[outputs]\nhome = ['REDIR']\n"},
        {"content/nest.md": page("slug: hill", "aliases: [/nest]")},
        [],
    ),
    "permalinks": (
        {**HUGO, "content/b/n.md": page("title: N")},
        {"hugo.toml": "[permalinks]\nb = '/c/:title/'\n"},
        ["/b/n/"],
    ),
    "alias-that-misses": (NEST, {"content/nest.md": page("slug: hill", "aliases: [/a/nest]")}, ["/nest/"]),
    "made-a-draft": (NEST, {"content/nest.md": page("draft: true")}, ["/nest/"]),
    "draft-deleted": ({**HUGO, "content/nest.md": page("draft: true")}, {"content/nest.md": None}, []),
    "jekyll-permalink": ({**JEKYLL, "n.md": page()}, {"n.md": page("permalink: /h/")}, ["/n.html"]),
    "jekyll-stub": ({**JEKYLL, "n.md": page()}, {"n.md": page("redirect_to: /")}, []),
    "jekyll-no-front-matter": ({**JEKYLL, "n.md": TEXT}, {"n.md": None}, ["/n.html"]),
    "chapter-unlisted": (MDBOOK, {"src/SUMMARY.md": "- [A](a.md)\n"}, ["/nest.html"]),
    "not-rendered": (RENDERED, {"_quarto.yml": "project: {render: ['*.qmd', '!nest.qmd']}\n"}, ["/nest.html"]),
    "not-in-render": (RENDERED, {"_quarto.yml": "project: {render: [./index.qmd]}\n"}, ["/nest.html"]),
    "not-rendered-in-one-profile": (RENDERED, {"_quarto-quick.yml": "project: {render: ['!nest.qmd']}\n"}, []),
    "quarto-chapter-unlisted": (
        {**RENDERED, "_quarto.yml": "book: {chapters: [index.qmd, nest.qmd]}\n"},
        {"_quarto.yml": "book: {chapters: [index.qmd]}\n"},
        ["/nest.html"],
    ),
    "sphinx": (SPHINX, {"docs/nest.rst": None}, ["/nest.html"]),
    "rediraffe": (
        SPHINX,
        {
            "docs/nest.rst": None,
            "docs/conf.py": "rediraffe_redirects = 'r.txt'\n",
            "docs/r.txt": '"nest.rst" index.rst\n',
        },
        [],
    ),
    "each-language": (docusaurus(more=GERMAN), MOVE, ["/de/docs/nest", "/docs/nest"]),
    "list-for-each-language": (
        docusaurus(more=GERMAN),
        {**docusaurus("{redirects: [{from: '/docs/nest', to: '/docs/a'}]}", GERMAN), **GONE},
        [],
    ),
    "rule-for-one-language": (
        docusaurus(more=GERMAN),
        {**GONE, "static/_redirects": "/docs/nest /docs/a\n"},
        ["/de/docs/nest"],
    ),
    "rule-without-html": (VITEPRESS, {**MOVE, "docs/public/_redirects": "/nest /hill\n"}, []),
    "fallback-page": ({**VITEPRESS, "docs/public/_redirects": "/* /index.html 200\n"}, GONE, ["/nest.html"]),
    "said-to-be-gone": (VITEPRESS, {**GONE, "docs/public/_redirects": "/nest / 410\n"}, []),
    "wildcard": ({**MKDOCS, "docs/a/n.md": TEXT}, {"docs/b": "<- docs/a", "docs/_redirects": "/a/* /b/:splat\n"}, []),
    "wildcard-to-nowhere": (
        {**MKDOCS, "docs/a/n.md": TEXT},
        {"docs/b": "<- docs/a", "docs/_redirects": "/a/* /c/:splat\n"},
        ["/a/n/"],
    ),
    "menu-is-no-redirect": ({**MKDOCS, "menu.yml": "- /nest/\n"}, GONE, ["/nest/"]),
    "stated": (STATED, {"pages/nest.md": None}, ["/manual/nest/"]),
    "inferred-and-linked": (INFERRED, {"content/a.md": None}, ["/a/"]),
}

DOUBTS = {
    "computed": (docusaurus("{createRedirects(path) {}}"), {"docs/b/nest.md": "<- docs/nest.md"}, "the build"),
    "unknown-list": (MKDOCS, {**MOVE, "redirects.json": '{"/nest/": "/hill/"}'}, "redirects.json"),
    "unknown-plugin": (
        MKDOCS,
        {**MOVE, "mkdocs.yml": "plugins:\n  - my-redirects:\n      nest.md: hill.md\n"},
        "mkdocs.yml",
    ),
    "unknown-key": (MKDOCS, {**GONE, "docs/hill.md": page("redirect_from: /nest/")}, "hill.md"),
    "server-pattern": (
        {**MKDOCS, "docs/a/n.md": TEXT},
        {"docs/a/n.md": None, "docs/.htaccess": "RedirectMatch ^/a/(.*) /\n"},
        ".htaccess",
    ),
    "malformed-rules": (MKDOCS, {**GONE, "netlify.toml": "[[redirects"}, "cannot be read"),
    "site-gone": (MKDOCS, {"mkdocs.yml": None}, "site is gone"),
    "inferred-and-not-linked": (INFERRED, {"content/z.md": None}, "no link shows"),
}


@pytest.mark.parametrize(("files", "then", "urls"), LOSSES.values(), ids=LOSSES)
def test_lost_urls(files, then, urls):
    change(files, then)
    report = check_change(**{"site": [{"pages": "pages", "url": "/manual/"}]} if files is STATED else {})
    assert removed(report) == urls
    assert not [note for note in report.notes if "may have removed" in note]


@pytest.mark.parametrize(("files", "then", "reason"), DOUBTS.values(), ids=DOUBTS)
def test_loss_in_doubt_is_only_a_note(files, then, reason):
    change(files, then)
    report = check_change()
    assert removed(report) == []
    assert [note for note in report.notes if "may have removed" in note and reason in note]


@pytest.mark.parametrize(
    ("files", "link"),
    [
        ({"mkdocs.yml": mkdocs_map("old.md: nest.md")}, "nest.md"),
        ({"docs/_redirects": "/old /nest/\n"}, "/nest/"),
        ({"netlify.toml": "[[redirects]]\nfrom = '/old'\nto = '/nest/'\n"}, "/nest/"),
        ({"vercel.json": '{"redirects": [{"source": "/old", "destination": "/nest/"}]}'}, "/nest/"),
    ],
)
def test_redirect_that_now_leads_nowhere_is_broken(files, link):
    change({**MKDOCS, **files}, GONE)
    report = check_change()
    assert (written(report.broken), removed(report), report.exit_code) == ({link}, ["/nest/"], 1)


@pytest.mark.parametrize(
    ("url", "left"),
    [
        ("/a/n/", 1),
        ("/a/n", 1),
        ("https://ants.example/a/n/", 1),
        ("/a/*", 0),
        ("/a/", 2),
        ("https://b.example/a/n/", 2),
    ],
)
def test_ignored_url_was_meant(url, left):
    files = {**MKDOCS, "mkdocs.yml": "site_url: https://ants.example/\n", "docs/a/n.md": "N\n", "docs/a/m.md": "M\n"}
    change(files, {"docs/a/n.md": None, "docs/a/m.md": None})
    report = check_change(ignore_link=[{"url": url, "reason": "Out of date."}], fail_on_warnings=True)
    assert (len(removed(report)), len(report.ignored_findings), report.exit_code) == (left, 2 - left, bool(left))


def test_urls_with_one_cause_are_one_finding():
    change({**MKDOCS, **{f"docs/a/{n}.md": f"Ant {n}\n" for n in range(7)}}, {"docs/b": "<- docs/a", **GONE})
    findings = json.loads(run_cli("check", "--changed", "--no-external", "-f", "json").out)["findings"]
    assert sorted((one["count"], one["message"]) for one in findings) == [
        (1, "/nest/ has no page and no redirect: its file was deleted"),
        (
            7,
            "7 URLs have no page and no redirect, since docs/a was moved to docs/b: "
            "/a/0/, /a/1/, /a/2/, /a/3/, /a/4/, ...",
        ),
    ]


@pytest.mark.parametrize("form", ["text", "markdown", "html", "sarif", "junit", "github", "csv"])
def test_each_format_has_the_finding(form):
    change(MKDOCS, MOVE)
    assert "has no page and no redirect" in run_cli("check", "--changed", "--no-external", "-f", form).out


def test_staged_judges_the_index_and_fixes_the_work_tree():
    change({**MKDOCS, "mkdocs.yml": mkdocs_map()}, MOVE)
    assert removed(check_change(changed=None, staged=True)) == []
    git("add", "-A")
    assert removed(check_change(changed=None, staged=True, fix=True)) == ["/nest/"]
    assert Path("mkdocs.yml").read_text() == mkdocs_map("nest.md: hill.md")
    git("add", "-A")
    assert removed(check_change(changed=None, staged=True)) == []


def test_staged_fix_leaves_a_file_with_unstaged_changes():
    change({**MKDOCS, "mkdocs.yml": mkdocs_map()}, MOVE)
    git("add", "-A")
    Path("mkdocs.yml").write_text(mkdocs_map("a.md: index.md"))
    assert "mkdocs.yml got no redirect: it has unstaged changes" in check_change(staged=True, fix=True).notes


def test_only_the_sites_of_the_targets_are_compared():
    change({f"{top}/{name}": text for top in "ab" for name, text in MKDOCS.items()}, {"b/docs/nest.md": None})
    assert (removed(check_change("a")), removed(check_change("b"))) == ([], ["/nest/"])
    assert removed(check_change("b", ignore_warning="removed-url")) == []
