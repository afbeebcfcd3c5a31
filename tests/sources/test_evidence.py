"""A link is broken only where there is evidence that our model of its site is right."""

import json
from pathlib import Path

import pytest

import antcrawl
from antcrawl import check
from antcrawl.fixes import candidates
from antcrawl.fixes.history.moves import Moves
from tests.support.folders import write_files
from tests.support.repositories import check_files, commit_files, git, written

OFFLINE = {"no_external": True, "processes": 1}
MATTER = "---\ntitle: Ants\n---\n"
BOOK = {
    "book.toml": "[preprocessor.rules]",
    "src/SUMMARY.md": "[Soil](soil.md) [Dig](dig.md)",
    "src/soil.md": "rule[soil.damp] rule[soil.dry]\n\n# Soil",
    "src/dig.md": "[a](soil.damp) [b](soil.md#r-soil.dry) [c](soil.gone) [d](gone.md) [e](soil.md#gone)",
}
TOPICS = {
    f"site/pages/topic-{n}.md": f"## Part {n}\n\n[a](/manual/topic-{(n + 1) % 6}/#part-{(n + 1) % 6}) ![](/img/{n}.png)"
    for n in range(6)
}
SITE = {"site/build.py": "", **TOPICS, **{f"site/public/img/{n}.png": "" for n in range(6)}}
GUIDES = {f"site/pages/guide/g{n}.md": "" for n in range(9)}
TO_GUIDES = {f"/manual/guide/g{n}/" for n in range(9)}
PICTURES = [f"/img/{name}.png" for name in "abc"]
FUMADOCS = {
    "next.config.mjs": "import 'fumadocs-mdx/next'",
    "lib/source.ts": "const source = loader({baseUrl: '/docs'})",
    "app/docs/[[...slug]]/page.tsx": "show(slug)",
}
FETCHER = {"site/fetch-guides.js": "save('../pages/guide')"}
FETCHED = [f"/manual/guide/{name}/" for name in "xyz"]


def links_to(targets):
    return " ".join(f"[x]({target})" for target in sorted(targets))


def starlight_with(option):
    pages = {"a.md": "[x](./b.md) [x](./gone.md) [x](./b.md#gone)", "b.md": "[x](./c.md)", "c.mdx": "[x](./a.md)"}
    config = f"import s from '@astrojs/starlight'; export default {{{option}}}"
    return {"astro.config.mjs": config} | {f"src/content/docs/{name}": text for name, text in pages.items()}


def reasons(report):
    """The verdict of each link that is broken, and the reason of each that is unverified."""
    return {
        source.raw: "broken" if link.verdict == "broken" else link.reason
        for link in report.broken + report.unverified
        for source in link.sources
    }


@pytest.mark.parametrize(
    ("files", "broken", "unknown"),
    [
        (BOOK, "soil.gone gone.md soil.md#gone", "soil.damp soil.md#r-soil.dry"),
        # Nothing else could resolve them.
        (
            BOOK | {"book.toml": "[preprocessor.mermaid]"},
            "soil.damp soil.md#r-soil.dry soil.gone gone.md soil.md#gone",
            "",
        ),
        (
            {"Cargo.toml": "", "src/lib.rs": '#![doc = include_str!("a.md")]', "src/a.md": "[a](Queen) [b](gone.md)"},
            "gone.md",
            "Queen",
        ),
        ({"a.md": "[a](Queen) [b](ant_hill::Queen)"}, "Queen", "ant_hill::Queen"),
        (
            {
                "retype.yml": "",
                "docs/a.md": MATTER + "[a](#options-cache) [b](#options-gone)\n## Options\ncache\n~ bool",
            },
            "#options-gone",
            "#options-cache",
        ),
        # Another repository publishes the first pages, and has their pictures.
        ({"docs/a.md": MATTER + links_to(PICTURES)}, "", " ".join(PICTURES)),
        ({"docs/a.md": MATTER + links_to(PICTURES), "static/logo.png": ""}, " ".join(PICTURES), ""),
        (
            SITE | GUIDES | FETCHER | {"site/pages/a.md": links_to({*TO_GUIDES, *FETCHED, "/manual/gone/"})},
            "/manual/gone/",
            " ".join(FETCHED),
        ),
        (SITE | GUIDES | {"site/pages/a.md": links_to({*TO_GUIDES, *FETCHED})}, " ".join(FETCHED), ""),
        # The rest of the host may answer these, but nothing shows that the second repository has a host.
        ({"docs/a.md": MATTER + links_to(["/a/x", "/b/x", "/c/x", "gone.md"])}, "gone.md", "/a/x /b/x /c/x"),
        ({"docs/a.md": links_to(["/a/x", "/b/x", "/c/x"])}, "/a/x /b/x /c/x", ""),
        (
            {
                "next.config.js": "",
                ".gitignore": "docs/api/*.md",
                "docs/a.md": links_to(["api/x", "api/y", "api/z", "b/x"]),
            },
            "b/x",
            "api/x api/y api/z",
        ),
        (
            {"next.config.js": "", "docs/a.md": links_to(f"demos/{n}" for n in "wxyz")}
            | {f"examples/{n}/main.js": "" for n in "xyz"},
            "demos/w",
            "demos/x demos/y demos/z",
        ),
        # A folder was deleted.
        (
            {"gatsby-config.js": "", "docs/a.md": links_to(f"old/{n}.md" for n in "abc")},
            "old/a.md old/b.md old/c.md",
            "",
        ),
        ({"docs/a.md": MATTER + links_to(f"/old/{n}" for n in "xyz")}, "/old/x /old/y /old/z", ""),
        (
            {"mkdocs.yml": "site_name: a\nhooks: [a.py]", "docs/a.md": links_to(f"/old/{n}/" for n in "xyz")},
            "/old/x/ /old/y/ /old/z/",
            "",
        ),
        (
            {"gatsby-config.js": "", "docs/a.md": "# Food\n## Sugar\n[a](#Food-Sugar) [b](#Food-Salt) [c](a@b.org)"},
            "#Food-Salt a@b.org",
            "#Food-Sugar",
        ),
    ],
)
def test_a_form_is_in_doubt_only_if_something_else_may_resolve_it(files, broken, unknown):
    report = check_files(files)
    assert reasons(report) == dict.fromkeys(broken.split(), "broken") | dict.fromkeys(unknown.split(), "unknown-rules")
    assert not any(source.fix for link in report.unverified for source in link.sources)


@pytest.mark.parametrize(
    ("files", "right"),
    [
        (
            {
                "README.md": '<!-- ALL-CONTRIBUTORS-LIST:START -->\n<a href="#doc-ant" title="Docs">x</a>\n\n'
                '[x](#bug-ant "Bugs") [x](#lost) [x](b.md)\n'
                "<!-- ALL-CONTRIBUTORS-LIST:END -->\n\n[x](#gone)"
            },
            {"b.md": "broken", "#lost": "broken", "#gone": "broken"},
        ),
        (
            {
                "mkdocs.yml": "site_name: a",
                "mkdocs.blog.yml": "docs_dir: blog\nnav: [a.md, lost.md]",
                "mkdocs.ci.yml": "INHERIT: mkdocs.yml",
                "docs/index.md": "",
                "blog/a.md": "[x](../b/) [x](../gone/)",
                "blog/b.md": "",
            },
            {"../gone/": "broken", "lost.md": "broken"},
        ),
        (
            {
                "hugo.toml": "enableEmoji = true\n[[module.imports]]\npath = 'example.org/theme'\nmounts = ["
                "{source = 'content', target = 'content'}, {source = 'layouts', target = 'layouts'}]",
                "hack/import.sh": 'OUT="content/use/parts"; get "$OUT/flags.md"',
                "content/a.md": "## :ant: Hi\n[x](#-hi) [x](/gone/) [x](/flags/#a) {{< ref use/parts/z >}}"
                + links_to(["/use/parts/x/", "/use/parts/y/"]),
                "content/flags.md": MATTER + "Flags:",
            },
            {"/gone/": "broken"}
            | dict.fromkeys(["/flags/#a", "/use/parts/x/", "/use/parts/y/", "use/parts/z"], "unknown-rules"),
        ),
        (starlight_with("mdastPlugins: [mend]"), {"./gone.md": "broken", "./b.md#gone": "broken"}),
        (
            starlight_with(""),
            dict.fromkeys(["./a.md", "./b.md", "./c.md", "./gone.md", "./b.md#gone"], "broken"),
        ),
        (
            {
                "nuxt.config.ts": "exclude: ['/use/*']",
                "content/1.use/1.a.md": links_to(["/use/a", "/use/b", "/use/gone", "b", "lost"]),
                "content/1.use/2.b.md": "",
            },
            {"/use/gone": "broken", "lost": "broken"},
        ),
        (
            {
                ".umirc.ts": "",
                "docs/use/digHole.en-US.md": "# Dig\n" + links_to(["/use/dig-hole#dig", "/use/gone"]),
                "docs/use/digHole.zh-CN.md": "# Wa\n" + links_to(["/zh-CN/use/dig-hole#wa"]),
            },
            {"/use/gone": "broken"},
        ),
        (
            {"ant-docs.yml": "site_url: /", "guide/a.md": "[x](/api/) [x](b.md)"},
            {"/api/": "unknown-rules", "b.md": "broken"},
        ),
        (
            {
                "docusaurus.config.js": "",
                ".gitignore": "static/built/",
                "docs/a.md": "[x](pathname:///built/a.html)",
                "static/api/a/b.html": "<base href=../><img src=c.png><img src=d.png><a href=e.html#line7>x</a>",
                "static/api/c.png": "",
                "static/api/e.html": "<script>number()</script><pre>a</pre>",
            },
            {"pathname:///built/a.html": "generated", "d.png": "broken", "e.html#line7": "script-fragment"},
        ),
        (
            {
                ".git/config": '[remote "origin"]\nurl = https://github.com/ants/ants.github.io',
                "_config.yml": "",
                "blog/a.md": MATTER + links_to(["/tool/a.html", "/blog/gone.html", "/gone.html"]),
            },
            {"/tool/a.html": "generated", "/blog/gone.html": "broken", "/gone.html": "broken"},
        ),
        ({"a.md": "<a href=__HOME__>x</a> <a href='https://<name>.ants.test'>x</a>", "tests/data/a.ipynb": "x"}, {}),
        ({"a.md": '[x](#dig) [x](#gone)\n\n<h3 name="dig">\nHow?\n</h3>'}, {"#gone": "broken"}),
        (
            {"man/a.md": links_to([*(f"../use/{n}.html" for n in "xyz"), "gone.md"])}
            | {f"book/{n}.md": "" for n in "xyz"},
            {"gone.md": "broken"} | {f"../use/{n}.html": "unknown-rules" for n in "xyz"},
        ),
        (
            {"_pkgdown.yml": "", "checks/a.md": links_to(["#x", "#y", "#z"]) + "\n# x 1\n# y 2\n# z 3"},
            dict.fromkeys(["#x", "#y", "#z"], "broken"),
        ),
        (
            {"mkdocs.yml": "extra: {version: {provider: mike}}", "docs/a.md": "[x](/dev/a/) [x](/gone/a/)"},
            {"/dev/a/": "generated", "/gone/a/": "broken"},
        ),
        (
            {
                ".eleventy.js": "let pathPrefix = version(); return {pathPrefix}",
                "use/a.md": "[x](/team/) [x](/use/gone/)",
                "_includes/a.html": "<a href=/help/>x</a>",
                "_includes/b.html": '<base href="{{ url }}"><a href="#b" id="b">x</a>',
            },
            {"/team/": "generated", "/use/gone/": "broken", "/help/": "generated"},
        ),
        (
            {
                "site/next.config.js": "",
                "docs/a.mdx": links_to(["/docs/a.mdx", "/docs/b.mdx", "/docs/b", "./a", "/docs/gone"]),
                "docs/b.mdx": "",
            },
            {"/docs/gone": "broken"},
        ),
        (
            {".git/packed-refs": "1 refs/remotes/origin/art\n", "README.md": "![](../art/a.png) ![](../img/a.png)"},
            {"../img/a.png": "broken"},
        ),
        (
            {
                "firebase.json": "{}",
                "content/use/a.md": links_to(["/use/a", "/use/gone", "/api/x", "/api/a/y", "/api/z"]),
            },
            {"/use/gone": "broken"} | dict.fromkeys(["/api/x", "/api/a/y", "/api/z"], "unknown-rules"),
        ),
        (FUMADOCS | {"content/docs/a.mdx": "[x](/docs/a) [x](/docs/gone)"}, {"/docs/gone": "broken"}),
        (
            {
                "mkdocs.yml": "markdown_extensions: [pymdownx.snippets]\nnav: [a.md]\n"
                "plugins: [{coverage: {page_path: tested}}, {gen-files: {scripts: [make.py]}}]",
                "make.py": "open('ants.json')",
                "docs/a.md": '--8<-- "NEWS.md"\n\n[x](tested.md) [x](ants.json) [x](lost.md)',
                "NEWS.md": "## 1 - 2\n[x](#1-2) [x](a.md) [x](#gone) [x](gone.md)",
            },
            {"#1-2": "unknown-rules", "a.md": "unknown-rules", "tested.md": "generated", "ants.json": "generated"}
            | dict.fromkeys(["lost.md", "#gone", "gone.md"], "broken"),
        ),
        (
            {
                "docusaurus.config.js": "",
                "static/a.png": "",
                "docs/a.md": '<img src={require("/static/a.png").default} />\n\n<img src="/static/b.png" />',
            },
            {"/static/b.png": "broken"},
        ),
        (
            {
                "__tests__/fixtures/SUMMARY.md": "[x](a.md)",
                "e2e/docs/.vuepress/config.js": "",
                "e2e/docs/b.md": "[x](/b1.html)",
                "web/index-tmpl.html": "<script src=c.js></script>",
                "web/speed.html": "<script src=../node_modules/d.js></script><script src=e.js></script>",
            },
            dict.fromkeys(["a.md", "/b1.html", "c.js", "../node_modules/d.js"], "generated") | {"e.js": "broken"},
        ),
        (
            {
                "app.config.ts": "",
                "routes/(0)use/(0)a.mdx": links_to(["/use/a", "/use/b", "/use/c", "/use/gone"]),
                "routes/(0)use/(1)b.mdx": "",
                "routes/(0)use/[2]c.mdx": "",
            },
            {"/use/gone": "broken"},
        ),
        (
            {
                "README.md": "[x](app/src) [x](app/gone)",
                "app/package.json": "",
                "app/index.html": "",
                "app/src/a.ts": "",
                "fixtures/word.html": "<img src=file:///Users/a.png>",
            },
            {"app/gone": "broken", "file:///Users/a.png": "generated"},
        ),
        (
            {
                ".vitepress/config.js": "export default {pwa: {srcDir: '.vitepress/'}}",
                "a.md": "## A_b\n[x](#a-b) [x](#a_b)",
            },
            {"#a_b": "broken"},
        ),
        (
            {"properdocs.yml": "nav: [gone.md]", "docs/a.md": "[x](#a=b)"},
            {"gone.md": "broken", "#a=b": "script-fragment"},
        ),
        ({"a.md": "[x](#a=b)"}, {"#a=b": "broken"}),
        (
            {
                "docusaurus.config.js": "export default {beforeDefaultRemarkPlugins: [markHeadings]}",
                "static/a.png": "",
                "docs/_b.md": "",
                "docs/a.mdx": "import B from './\\_b.md'\n\n<img src={useBaseUrl('a.png')} />\n\n"
                "## dig [A][I]\n\n[x](#dig) [x](#gone)",
            },
            {"#dig": "unknown-rules", "#gone": "broken"},
        ),
        (
            {
                "hugo.toml": "",
                "pull_pages.py": "open('external.yaml')",
                "external.yaml": "from: doc/agent.md\n",
                "content/a.md": "[x](/agent/) [x](/gone/)",
            },
            {"/agent/": "unknown-rules", "/gone/": "broken"},
        ),
        (
            {
                "svelte.config.js": "",
                "wrangler.toml": 'main = ".svelte-kit/worker.js"\ndirectory = "built"',
                "docs/use/a.md": links_to(["/use/a", "/use/gone", "#item", "#gone"]) + " Menu.Item <Api {parts} />",
            },
            {"/use/gone": "broken", "#item": "generated", "#gone": "broken"},
        ),
        (
            {
                "config/_default/hugo.toml": "baseURL = '/'",
                "config/_default/more/languages.yaml": "en: {contentDir: content/en}",
                "content/en/a.md": "[x](/a/) [x](/en/gone/)",
            },
            {"/en/gone/": "broken"},
        ),
        (
            {
                "next.config.js": "",
                "docs/a.md": "[x](b) [x](use/demos/x) [x](use/y)",
                "docs/b.md": "",
                "demos/x/a.js": "",
            },
            {"use/demos/x": "unknown-rules", "use/y": "broken"},
        ),
        ({"a.md": "# A\n[x](a.md/#a) [x](a.md/#gone) [x](b.md/)"}, {"a.md/#gone": "broken", "b.md/": "broken"}),
        ({"_config.yml": "", "a.md": MATTER + "[x]({{ 'a.html ' | relative_url }}) [x](b.html)"}, {"b.html": "broken"}),
        ({"mkdocs.yml": "nav: [coverage.md]\nplugins: [coverage]", "docs/a.md": ""}, {"coverage.md": "generated"}),
        ({"a.md": "", "web/a.dart": "", "web/a.html": "<script src=a.dart.js></script>"}, {"a.dart.js": "generated"}),
        (
            {"zensical.toml": "[project]", "docs/a.md": '# ::: ant\n\n<a href="a.md">x</a> [x](#ant.dig) [x](b.md)'},
            {"#ant.dig": "generated", "b.md": "broken"},
        ),
        (
            {
                "docusaurus.config.js": "export default {baseUrl: process.env.PREVIEW ? '/' : '/ants/'}",
                "static/a.png": "",
                "docs/a.md": '<img src="/ants/a.png" /> <img src="/ants/b.png" />',
            },
            {"/ants/b.png": "broken"},
        ),
        ({".vitepress/theme/Note.md": "[x](/a) [x](/gone)", "a.md": ""}, {"/gone": "broken"}),
        (
            {
                "nuxt.config.ts": "",
                ".config/docs.yaml": "redirects: {'/use/old': /use/a}",
                ".docs/public/a.png": "",
                "content/use/a.md": links_to(["/use/a", "/use/old", "/a.png", "/use/gone"]),
            },
            {"/use/old": "generated", "/use/gone": "broken"},
        ),
        (
            {
                "mkdocs.yml": "site_name: a",
                "docs/a.md": "{!./parts/b.md!}",
                "parts/b.md": "[x](a.md)",
                "web/package.json": '{"dependencies": {"tailwindcss": "4"}}',
                "web/index.html": "<link rel=stylesheet href=a.css>",
                "web/a.css": '@import "tailwindcss"; @import "gone";',
            },
            {"a.md": "unknown-rules", "tailwindcss": "generated", "gone": "broken"},
        ),
        (
            {
                "book.toml": "",
                "src/SUMMARY.md": "- [A][a]\n\n[a]: a.md",
                "src/a.md": "[x](a.md) [x](b.md)",
                "src/b.md": "",
            },
            {"b.md": "broken"},
        ),
        (
            {"notes/a.md": links_to(["sand", "clay", "$loam", "gone"]), "notes/b.md": links_to(["silt"])}
            | {f"site/{n}.md": "" for n in ("1-sand", "clay", "$loam", "silt")},
            {"gone": "broken", "$loam": "broken"} | dict.fromkeys(["sand", "clay", "silt"], "unknown-rules"),
        ),
        (
            {"web/docusaurus.config.js": "", "web/package.json": "{}", "web/docs/a.md": ""}
            | {"web/data/b.md": links_to(["/docs/a", "/docs/gone"])},
            {"/docs/a": "unknown-rules", "/docs/gone": "broken"},
        ),
        (
            {"docs/a.md": MATTER + "[x](../b/) [x](../gone/) [x](b.md#food)", "docs/b.md": MATTER},
            {"../b/": "unknown-rules", "../gone/": "broken", "b.md#food": "unknown-rules"},
        ),
        ({"web/mkdocs.yml": "site_name: a", "web/docs/a.md": "[x](/old/)", "_redirects": "/old/ /a/"}, {}),
        (
            {
                "hugo.toml": "module.mounts = [{source='static', target='static'},"
                " {source='static', target='static/s'}]",
                "content/a.md": links_to(["/a.png", "/s/a.png", "/s/b.png"]),
                "static/a.png": "",
            },
            {"/s/b.png": "broken"},
        ),
        (
            {"decisions/template.md": "[x](0005.md)", "templates/README.md": "[x](gone.md)"},
            {"0005.md": "generated", "gone.md": "broken"},
        ),
        (
            SITE
            | {"site/pages/a.md": "---\noldUrl:\n  - /manual/old/\nnext: /manual/gone\n---\n"}
            | {"site/pages/b.md": links_to(["/manual/old", "/manual/gone"])},
            {"/manual/old": "unknown-rules", "/manual/gone": "broken"},
        ),
        (
            {"mkdocs.yml": "site_name: a", "ci/redirects.csv": "/old/,/gone/", "docs/a.md": "[x](/old/) [x](/gone/)"},
            {"/old/": "unknown-rules", "/gone/": "broken"},
        ),
        (
            {
                "nuxt.config.ts": "",
                "docs/a.md": '## Dig :badge[v4]\n<Api of="ants!Nest.Options:interface" /> <Go to="#gone" />\n\n'
                + links_to(["#dig", "#nestoptions", "#gone"]),
            },
            {"#gone": "broken", "#dig": "unknown-rules", "#nestoptions": "unknown-rules"},
        ),
        (
            {"conf.py": "html_additional_pages = {'a': 'a.html'}", "index.rst": "`x <a.html>`_ `y <b.html>`_"},
            {"a.html": "generated", "b.html": "broken"},
        ),
        ({"a.md": "<a href={ant.url}>x</a> [x](a{b})"}, {"a{b}": "broken"}),
        ({"a.md": "", "views/a.html": '<title><%= a %></title><a href="/ants">x</a>'}, {"/ants": "generated"}),
        (
            {
                "a.md": "",
                "web/package.json": "",
                "web/static/a.png": "",
                "web/index.html": "<img src=/a.png><img src=/b.png>",
            },
            {"/b.png": "broken"},
        ),
    ],
)
def test_what_only_looks_like_a_dead_link(files, right):
    assert reasons(check_files(files)) == right


def test_many_built_sites_in_a_checkout_each_answer_for_their_own_files(monkeypatch):
    files = {f"demos/{n}/index.html": f"<img src=/{n}.png><img src=/old.png>" for n in range(20)}
    commit_files({"a.md": "", **files, **{f"demos/{n}/{n}.png": "" for n in range(20)}})
    tops = []
    monkeypatch.setattr(candidates, "Moves", lambda top, disk: tops.append(top) or Moves(top, disk))
    assert [source.raw for link in check(".", **OFFLINE).broken for source in link.sources] == ["/old.png"] * 20
    assert len(tops) == 1


def test_a_menu_s_item_is_not_mended_into_the_menu_s_own_folder():
    pages = {f"content/docs/use/{name}.mdx": f"# {name}" for name in "ab"}
    commit_files(FUMADOCS | pages | {"content/docs/meta.json": '{"pages": ["use"]}'})
    git("mv", *pages, "content/docs")
    Path("content/docs/use").rmdir()
    assert [(one.raw, one.fix) for link in check(".", **OFFLINE).broken for one in link.sources] == [("use", None)]


def test_one_dead_link_among_working_ones_of_its_form_is_broken():
    ids = "".join(f'<a id="r-soil.{n}"></a>' for n in "ab")
    files = {
        "src/soil.md": f"rule[soil.dry] {ids}",
        "src/dig.md": links_to(f"soil.md#r-soil.{n}" for n in ("a", "b", "dry")),
    }
    assert reasons(check_files(BOOK | files)) == {"soil.md#r-soil.dry": "broken"}


def test_each_form_has_one_note_that_names_the_setting():
    assert check_files(BOOK).notes == [
        f"{form}, such as {link}, mostly fail in src, which leaves 1 link unverified; "
        "[preprocessor.rules] in book.toml may resolve them"
        for form, link in [("fragments with punctuation", "soil.md#r-soil.dry"), ("names with dots", "soil.damp")]
    ]


@pytest.mark.parametrize(
    ("files", "page", "text"),
    [
        (BOOK, "src/dig.md", BOOK["src/dig.md"]),
        (
            SITE,
            "site/pages/index.md",
            links_to(["/manual/topic-1/", "/manual/gone/", "/manual/topic-1/#gone", "/shop/"]),
        ),
        (
            {"docs/a.md": MATTER + links_to(["/a/x", "/b/x", "/c/x"])},
            "docs/b.md",
            MATTER + links_to(["/d/x", "gone.md"]),
        ),
    ],
)
def test_every_way_to_check_gives_the_same_verdicts(files, page, text, tmp_path_factory):
    git("init")
    commit_files(files | {page: ""})
    write_files(Path(), {page: text})
    git("add", "-A")
    store = tmp_path_factory.mktemp("store") / "a.antcrawl"
    whole = check(".", store=store, **OFFLINE)
    expected = {raw: reason for raw, reason in reasons(whole).items() if f"({raw})" in text}
    assert len(set(expected.values())) == 2
    for options in ({}, {"changed": "HEAD"}, {"staged": True}):
        assert reasons(check("." if options else page, **OFFLINE, **options)) == expected, options
    for name in files:
        Path(name).unlink()
    stored = antcrawl.read_report(store)
    assert (reasons(stored), stored.notes) == (reasons(whole), whole.notes)


def _moved(files, old, new):
    moved = {name: text for name, text in files.items() if name.startswith(old)}
    return dict.fromkeys(moved) | {name.replace(old, new): text for name, text in moved.items()}


@pytest.mark.parametrize(
    ("change", "broken"),
    [
        (_moved(SITE, "site/public", "site/static"), 6),
        (_moved(SITE, "site/public", "site/static") | {"site/build.py": "copy('static')"}, 0),
        (dict.fromkeys(name for name in SITE if name.endswith(".png")), 6),
        ({name: text.replace("/manual/", "/manul/") for name, text in TOPICS.items()}, 6),
        ({name: text.replace("/manual/", "/v2/") for name, text in TOPICS.items()} | {"site/build.py": "'/v2/'"}, 0),
        (_moved(SITE, "site/", "www/"), 0),
    ],
)
def test_a_change_that_breaks_a_whole_form_does_not_pass(change, broken):
    git("init")
    commit_files(SITE | {"site/gatsby-config.js": ""} if broken else SITE)
    commit_files(change)
    report = check(".", changed="HEAD~1", **OFFLINE)
    assert len(report.broken) == broken


def test_a_site_is_inferred_from_its_links():
    dead = ["/manual/gone/", "/manual/topic-1/#gone", "/img/gone.png", "gone.md"]
    report = check_files(SITE | {"site/pages/index.md": links_to([*dead, "topic-1", "../build.py", "/manual/topic-2"])})
    assert reasons(report) == dict.fromkeys(dead, "broken")
    assert report.summary.scope == "7 files in . (inferred: site/pages at /manual/, site/public at /)"
    assert check(".", generator="github", **OFFLINE).summary.scope == "7 files in ."


@pytest.mark.parametrize("guides", [{}, {name.replace("guide", "howto"): "" for name in GUIDES}])
def test_inference_does_not_explain_a_deleted_or_renamed_folder_away(guides):
    report = check_files(SITE | guides | {"site/pages/index.md": links_to(TO_GUIDES)})
    assert reasons(report) == dict.fromkeys(TO_GUIDES, "broken")
    assert {link.group.message for link in report.broken} == {"the site has nothing under /manual/guide/"}


def test_pictures_that_were_moved_in_a_plain_repository_are_not_taken_for_a_static_folder():
    files = {"docs/a.md": links_to(f"/img/{n}.png" for n in range(4))} | {f"art/img/{n}.png": "" for n in range(4)}
    assert len(check_files(files).broken) == 4


@pytest.mark.parametrize(
    ("files", "link", "expected"),
    [
        ({"site/pages/01-care/2020-01-02-food.md": ""}, "/manual/care/food/", None),
        ({"site/pages/a.md": "---\nslug: sugar\n---"}, "/manual/sugar", None),
        ({"site/pages/a.md": "---\nredirect_from: [/manual/old]\n---"}, "/manual/old", None),
        ({"site/pages/a.html.md": ""}, "/manual/a/", None),
        ({"site/pages/about.njk": ""}, "/manual/about/", None),
        ({"app/(shop)/prices/page.tsx": ""}, "/prices", None),
        ({"app/manual/ants/[name]/page.tsx": ""}, "/manual/ants/red", "generated"),
        ({"app/manual/[...slug]/page.tsx": ""}, "/manual/ants/red", "broken"),
        ({"next.config.js": "redirects: [{source: '/manual/old'}]"}, "/manual/old", "generated"),
        ({"site/pages/a.md": "## Food {/*eat*/}"}, "/manual/a/#eat", None),
        ({"site/pages/a.md": '<Recipe titleId="eat" />'}, "/manual/a/#eat", "generated"),
        ({"site/pages/a.md": "# Food\n\n<Recipes />\n"}, "/manual/a/#eat", "generated"),
        ({"site/pages/a.md": "# Food\n\n```\n<Recipes />\n```\nIt is <New />."}, "/manual/a/#eat", "broken"),
    ],
)
def test_what_an_inferred_site_may_publish(files, link, expected):
    assert reasons(check_files(SITE | files | {"site/pages/index.md": links_to([link])})).get(link) == expected


def test_a_translation_may_link_to_the_default_language_or_to_its_own():
    files = {f"content/en/{name}.md": "# Food\n" + links_to(["/a", "/b", "/c"]) for name in "abc"}
    files["content/de/a.md"] = "# Futter\n" + links_to(["/a#futter", "/a#food", "/a#gone"])
    assert reasons(check_files(files)) == {"/a#gone": "broken"}


def test_the_style_of_ids_is_inferred_and_no_fix_is_safe():
    text = MATTER + "## Node.js\n## Sugar & Salt\n## A/B\n" + links_to(["#Node-js", "#Sugar-Salt", "#A-B", "B.md"])
    report = check_files({"source/a.md": text, "source/b.md": MATTER})
    assert report.summary.scope == "2 files in . (inferred: a site in source, slugs as hexo)"
    assert [(one.raw, one.fix.safe) for link in report.broken for one in link.sources] == [("B.md", False)]


def test_no_fix_is_safe_in_a_file_that_lies_among_an_inferred_site_s_pages():
    text = MATTER + "## Node.js\n## Sugar & Salt\n## A/B\n" + links_to(["#Node-js", "#Sugar-Salt", "#A-B"])
    files = {"source/a.md": text, "source/b.md": MATTER, "source/c.html": "<a href=ann@a.test>"}
    fixes = {
        one.page: one.fix.safe
        for link in check_files(files | {"d.md": "[x](bob@a.test)"}).broken
        for one in link.sources
    }
    assert fixes == {"source/c.html": False, "d.md": True}


STATED = {
    "antcrawl.toml": '[[site]]\npages = "site/pages"\nurl = "/manual/"\nstatic = ["site/public"]\nslugs = "vitepress"',
    "site/pages/a.md": "## Node.js\n"
    + links_to(["/manual/a/#node-js", "/manual/a/#nodejs", "/ant.png", "/manual/gone"]),
    "site/public/ant.png": "",
}


def test_a_site_can_be_stated_in_the_config_file_or_as_a_keyword(monkeypatch):
    report = check_files(STATED, config="antcrawl.toml")
    assert written(report.broken) == {"/manual/a/#nodejs", "/manual/gone"}
    assert report.summary.scope == "1 file in . (stated: site/pages at /manual/, site/public at /, slugs as vitepress)"
    monkeypatch.chdir("site")
    table = {"pages": Path("pages"), "url": "https://ants.example/manual", "static": "public", "slugs": "VitePress"}
    for options in ({"site": [table]}, {"config": "../antcrawl.toml"}):
        assert reasons(check("pages/a.md", **OFFLINE, **options)) == reasons(report)


@pytest.mark.parametrize(
    ("table", "error"),
    [
        ({"url": "/"}, "needs `pages`"),
        ({"page": "site"}, "unknown key 'page'; did you mean"),
        ({"pages": ["site"]}, "expected text as pages"),
        ({"pages": "sight"}, "pages: there is no folder sight"),
        ({"pages": "site", "static": ["publik"]}, "static: there is no folder publik"),
        ({"pages": "site", "static": [".."]}, "static: .. lies outside the repository"),
        ({"pages": "site", "slugs": "hugi"}, "unknown slugs 'hugi'; did you mean"),
        ({"pages": "site", "url": "/a?b"}, "expected a path"),
    ],
)
def test_a_faulty_site_is_refused(table, error):
    with pytest.raises(antcrawl.UsageError, match=error):
        check_files(STATED, site=[table])


INPUTS = """tests/format/links/input.md src/__snapshots__/a.md src/a.snap.md vendor/bee/README.md deps/bee/a.md
    {{cookiecutter.name}}/README.md packages/create-ant/template-red/README.md lib/copied/a.md test/site/docs/a.md"""
DOCUMENTATION = """tests/guide.md tests/e2e/README.md test/docs/a.md docs/templates/a.md docs/vendor/a.md deps/a.md
    content/tests/unit/a.md latest/a.md"""


def test_inputs_templates_and_vendored_text_are_not_documentation():
    names = dict.fromkeys(INPUTS.split(), "generated") | dict.fromkeys(DOCUMENTATION.split(), "broken")
    files = {name: f"[a](gone-{n}.md)" for n, name in enumerate(names)}
    files |= {"deps/bee/LICENSE": "", ".gitattributes": "lib/copied/** linguist-vendored", "test/site/mkdocs.yml": ""}
    found = reasons(check_files(files))
    assert {name: found[f"gone-{n}.md"] for n, name in enumerate(names)} == names


@pytest.mark.parametrize(
    ("files", "url", "expected"),
    [
        ({"styles/ants.scss": ""}, "/css/ants.css", "generated"),
        ({"package.json": '{"scripts": {"build": "esbuild a.js --outfile=js/all.js"}}'}, "/js/all.js", "generated"),
        ({}, "/pagefind/pagefind-ui.js", "generated"),
        ({"package.json": '{"devDependencies": {"esbuild": "*"}}'}, "/js/gone.js", "broken"),
        ({}, "/dist/all.js", "broken"),
    ],
)
def test_what_a_bundler_writes_is_generated(files, url, expected):
    site = {"_config.yml": "title: a", "a.md": f'{MATTER}<script src="{url}"></script>'}
    assert reasons(check_files(site | files)) == {url: expected}


def test_links_with_one_cause_are_one_entry_for_people_and_several_for_programs():
    report = check_files({"a.md": links_to([*(f"old/in/{n}.md" for n in range(8)), "gone.md"])})
    for text in map(report.render, ("text", "markdown")):
        assert text.count("8 links with one cause") == 1
        assert ("old/in/4.md" in text, "old/in/5.md" in text, "and 3 more" in text) == (True, False, True)
    groups = [link.get("group") for link in json.loads(report.render("json"))["links"]]
    assert groups == [None, *[{"message": "there is no folder old", "count": 8}] * 8]
    for kind in ("baseline", "json"):
        Path("known.json").write_text(report.render(kind))
        later = check_files({"b.md": "[x](old/new.md)"}, baseline="known.json")
        assert [(written([link]), link.group) for link in later.new] == [({"old/new.md"}, None)]
