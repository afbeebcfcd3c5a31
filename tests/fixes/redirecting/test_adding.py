"""`--fix` adds a moved page's redirect in the way that its site uses, and keeps the rest of the file."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.changes import MOVE, change, check_change, mkdocs_map, page, removed
from tests.support.small_sites import HUGO, JEKYLL, MDBOOK, MKDOCS, QUARTO, SPHINX, TEXT, VITEPRESS, docusaurus

STARLIGHT = {"src/content/docs/index.md": "A\n", "src/content/docs/nest.md": TEXT}
ASTRO = "import starlight from '@astrojs/starlight'\nexport default defineConfig({\n"
NEXT = "import nextra from 'nextra'\nexport default nextra({})({\n"
NEXTRA = {"content/index.mdx": "A\n", "content/nest.mdx": TEXT}
MINTLIFY = {"a.mdx": "A\n", "nest.mdx": TEXT}
DOCUSAURUS = docusaurus()


def config(options, **more):
    return docusaurus(options, **more)["docusaurus.config.js"]


# The site, and one of its files. The fix adds what is between « and », and takes out what is between ⟦ and ⟧.
LISTS = {
    "mkdocs": (
        MKDOCS,
        "mkdocs.yml",
        mkdocs_map("# Old ones", "'a.md': 'index.md'  # Why«", "'nest.md': 'hill.md'»") + "  - search\n",
    ),
    "mkdocs-empty": (MKDOCS, "mkdocs.yml", mkdocs_map()[:-1] + "⟦ {}⟧  # None«\n        nest.md: hill.md»\n"),
    "mkdocs-flow": (
        MKDOCS,
        "mkdocs.yml",
        "plugins: [{redirects: {redirect_maps: {a.md: index.md«, nest.md: hill.md»}}}]",
    ),
    "mkdocs-inherited": (
        {**MKDOCS, "mkdocs.yml": "INHERIT: base.yml\n"},
        "base.yml",
        mkdocs_map("a.md: index.md«", "nest.md: hill.md»"),
    ),
    "mkdocs-chain": (MKDOCS, "mkdocs.yml", mkdocs_map("a.md: ⟦nest⟧«hill».md#nests«", "nest.md: hill.md»")),
    "mkdocs-moved-back": (MKDOCS, "mkdocs.yml", mkdocs_map("⟦hill⟧«nest».md: ⟦nest⟧«hill».md")),
    "docusaurus": (
        DOCUSAURUS,
        "docusaurus.config.js",
        config(
            "{redirects: [\n    {\n      to: '/docs/a',\n      from: '/b',\n    }«,» // Why«\n    {\n"
            "      to: '/docs/hill',\n      from: '/docs/nest',\n    }»\n  ]}"
        ),
    ),
    "docusaurus-many-from": (
        DOCUSAURUS,
        "docusaurus.config.js",
        config(
            "{redirects: [{from: ['/b', '/c'], to: '/docs/⟦nest⟧«hill»'}«, { from: '/docs/nest', to: '/docs/hill' }»]}"
        ),
    ),
    "docusaurus-empty": (
        DOCUSAURUS,
        "docusaurus.config.js",
        config("{redirects: [«\n    { from: '/docs/nest', to: '/docs/hill' }\n  »]}"),
    ),
    "docusaurus-module": (
        docusaurus("{redirects}", before="import redirects from './r'\n"),
        "r.js",
        'export default [\n\t{from: "/b", to: "/docs/a"},«\n\t{from: "/docs/nest", to: "/docs/hill"},»\n]\n',
    ),
    "mdbook": (
        MDBOOK,
        "book.toml",
        '[output.html.redirect]\n"/b.html" = "a.html" # Why«\n"/nest.html" = "hill.html"»\n\n[book]\n',
    ),
    "mdbook-new-table": (MDBOOK, "book.toml", '[book]«\n\n[output.html.redirect]\n"/nest.html" = "hill.html"»\n'),
    "mdbook-inline": (
        MDBOOK,
        "book.toml",
        '[output.html]\nredirect = { "/x/b.html" = "../⟦nest⟧«hill».html"«, "/nest.html" = "hill.html"» }\n',
    ),
    "mdbook-moved-back": (MDBOOK, "book.toml", '[output.html.redirect]\n"/⟦hill⟧«nest».html" = "⟦nest⟧«hill».html"\n'),
    "reredirects": (
        SPHINX,
        "docs/conf.py",
        'extensions = ["sphinx_reredirects"]\nredirects = {\n    "b": "index.html",  # Why«\n'
        '    "nest": "hill.html",»\n}\n',
    ),
    "rediraffe": (
        SPHINX,
        "docs/conf.py",
        "extensions = ['sphinxext.rediraffe']\n"
        "rediraffe_redirects = {'b.rst': 'index.rst'«, 'nest.rst': 'hill.rst'»}\n",
    ),
    "rediraffe-file": (
        {**SPHINX, "docs/conf.py": "rediraffe_redirects = 'r.txt'\n"},
        "docs/r.txt",
        '"b.rst" "index.rst"«\n"nest.rst" "hill.rst"»\n',
    ),
    "netlify-lines": (
        MKDOCS,
        "docs/_redirects",
        "# Old\n/b        /    301«\n/nest/    /hill/    301»\n\n/* /404.html 404\n",
    ),
    "netlify-lines-only-fallback": (MKDOCS, "docs/_redirects", "«/nest/ /hill/\n»# The rest\n/* /index.html 200\n"),
    "netlify-lines-empty": (MKDOCS, "docs/_redirects", "«/nest/ /hill/\n»"),
    "netlify-lines-chain": (
        VITEPRESS,
        "docs/public/_redirects",
        "/b /⟦nest⟧«hill» 302!«\n/nest.html /hill.html\n/nest /hill.html»",
    ),
    "clean-urls": (
        {**VITEPRESS, "docs/.vitepress/config.ts": "export default {cleanUrls: true}\n"},
        "docs/public/_redirects",
        "/b.html /«\n/nest /hill»\n",
    ),
    "netlify": (
        MKDOCS,
        "netlify.toml",
        '[[redirects]]\nfrom = "/b"\nto = "/"\nstatus = 301«\n\n[[redirects]]\nfrom = "/nest/"\nto = "/hill/"\n'
        'status = 301»\n\n# Safety\n[[headers]]\nfor = "/*"\n',
    ),
    "netlify-fallback": (
        MKDOCS,
        "netlify.toml",
        '[build]\n\n«[[redirects]]\n  from = "/nest/"\n  to = "/hill/"\n\n»# The rest\n[[redirects]]\n'
        '  from = "/*"\n  to = "/"\n  status = 404\n',
    ),
    "netlify-first": (
        MKDOCS,
        "netlify.toml",
        '[build]\n  publish = "site"«\n\n[[redirects]]\n  from = "/nest/"\n  to = "/hill/"»\n',
    ),
    "vercel": (
        MKDOCS,
        "vercel.json",
        '{\n  "redirects": [\n    { "source": "/b", "destination": "/", "permanent": false }«,\n'
        '    { "source": "/nest/", "destination": "/hill/", "permanent": true }»\n  ]\n}\n',
    ),
    "vercel-first": (
        MKDOCS,
        "vercel.json",
        '{\n  "cleanUrls": true«,\n  "redirects": [\n'
        '    { "source": "/nest/", "destination": "/hill/", "permanent": true }\n  ]»\n}\n',
    ),
    "vercel-moved-back": (
        MKDOCS,
        "vercel.json",
        '{"redirects": [{"source": "/⟦hill⟧«nest»/", "destination": "/⟦nest⟧«hill»/"}]}',
    ),
    "most-used": (
        {**MKDOCS, "mkdocs.yml": mkdocs_map("a.md: index.md")},
        "docs/_redirects",
        "/b /\n/c /«\n/nest/ /hill/»\n",
    ),
    "starlight": (
        STARLIGHT,
        "astro.config.mjs",
        ASTRO + "  base: '/d',\n  redirects: {\n    '/b': '/d/',«\n    '/nest/': '/d/hill/',»\n  },\n"
        "  integrations: [starlight({})],\n})\n",
    ),
    "starlight-first": (
        STARLIGHT,
        "astro.config.mjs",
        ASTRO + "  integrations: [starlight({})],«\n  redirects: {\n    '/nest/': '/hill/'\n  },»\n})\n",
    ),
    "zensical": (
        {"docs/index.md": "A\n", "docs/nest.md": TEXT},
        "zensical.toml",
        '[project.plugins.redirects.redirect_maps]\n"a.md" = "index.md"«\n"nest.md" = "hill.md"»\n',
    ),
    "vuepress": (
        {"docs/README.md": "A\n", "docs/nest.md": TEXT},
        "docs/.vuepress/config.js",
        "export default {plugins: [redirectPlugin({config: {'/b.html': '/'«, '/nest.html': '/hill.html'»}})]}\n",
    ),
    "nextra": (
        NEXTRA,
        "next.config.mjs",
        NEXT + "  async redirects() {\n    return [\n      { source: '/b', destination: '/', permanent: true },«\n"
        "      { source: '/nest', destination: '/hill', permanent: true },»\n    ]\n  },\n})\n",
    ),
    "mintlify": (
        MINTLIFY,
        "docs.json",
        '{"navigation": {}, "redirects": [{"source": "/b", "destination": "/a"}«, {"source": '
        '"/nest", "destination": "/hill"}»]}',
    ),
    "gitbook": (
        {"README.md": "A\n", "nest.md": TEXT},
        ".gitbook.yaml",
        'redirects:\n  old/a: README.md«\n  "nest": hill.md»\n',
    ),
    "mintlify-part": (
        {**MINTLIFY, "docs.json": '{"navigation": {}, "redirects": {"$ref": "r.json"}}'},
        "r.json",
        '[\n  {"source": "/b", "destination": "/a"}«,\n  {"source": "/nest", "destination": "/hill"}»\n]',
    ),
}

ZOLA = {"config.toml": 'base_url = "https://ants.example"\n', "content/_index.md": "+++\n+++\n"}
LANGUAGES = {**HUGO, "hugo.toml": "[languages.en]\nweight = 1\n[languages.de]\nweight = 2\n"}
ALIASES = {
    "new-key": (HUGO, "content/hill.md", page("title: N # Why«", "aliases:", "  - /nest/»")),
    "block": (HUGO, "content/hill.md", page("Aliases:", "# Why", "- '/b' # Old«", "- '/nest/'»", "title: N")),
    "flow": (HUGO, "content/hill.md", page('aliases: ["/b"«, "/nest/"»]')),
    "empty": (HUGO, "content/hill.md", page("aliases: [«/nest/»]")),
    "null": (HUGO, "content/hill.md", page("aliases:«", "  - /nest/»", "title: N")),
    "none": (HUGO, "content/hill.md", "«---\naliases:\n  - /nest/\n---\n\n»" + TEXT),
    "moved-back": (HUGO, "content/hill.md", page("aliases: [/⟦hill⟧«nest»/]")),
    "toml": (
        HUGO,
        "content/hill.md",
        page("title = 'N'", '«aliases = ["/nest/"]', "»", "# Why", "[params]", marks="+++"),
    ),
    "toml-list": (HUGO, "content/hill.md", page("aliases = [", "  '/b',«", "  '/nest/',»", "]", marks="+++")),
    "language": (LANGUAGES, "content/hill.de.md", page("title: N«", "aliases:", "  - nest/»")),
    "jekyll-one-string": (JEKYLL, "hill.md", page("redirect_from:«\n  -» /b«\n  - /nest.html»")),
    "zola": (ZOLA, "content/hill.md", page("title = 'N'«", 'aliases = ["/nest/"]»', marks="+++")),
    "quarto": (QUARTO, "hill.qmd", page("title: N«", "aliases:", "  - /nest.html»")),
}

BY_HAND = {
    "no-plugin": (MKDOCS, "install mkdocs-redirects", "redirect /nest/ to /hill/"),
    "transformed": (
        docusaurus("{redirects: [{from: '/b', to: '/docs/a'}].map(f)}"),
        "not a plain literal",
        "add to docusaurus.config.js: { from: '/docs/nest', to: '/docs/hill' }",
    ),
    "computed": (
        docusaurus("{redirects: load()}"),
        "not a plain literal",
        "add to docusaurus.config.js: { from: '/docs/nest', to: '/docs/hill' }",
    ),
    "another-site's-host": (
        {"netlify.toml": "[build]\npublish = 'app'\n", **{f"web/{name}": text for name, text in MKDOCS.items()}},
        "no way to redirect",
        "redirect /nest/ to /hill/",
    ),
}


def sides(marked):
    """Give the text before the fix and after it."""
    return tuple(re.sub(pattern, "", marked, flags=re.DOTALL) for pattern in ("«.*?»|[⟦⟧]", "⟦.*?⟧|[«»]"))


def move_nest(files):
    old = next(name for name in files if "nest." in name)
    summary = {"src/SUMMARY.md": files["src/SUMMARY.md"].replace("nest", "hill")} if "book.toml" in files else {}
    change(files, {old.replace("nest", "hill"): f"<- {old}", **summary})


def assert_fixed(name, expected):
    report = check_change(fix=True)
    assert Path(name).read_bytes() == expected
    assert (removed(report), report.broken) == ([], [])


@pytest.mark.parametrize(("files", "name", "marked"), LISTS.values(), ids=LISTS)
def test_redirect_is_added_to_a_list(files, name, marked):
    before, after = sides(marked)
    move_nest({**files, name: before})
    assert_fixed(name, after.encode())


@pytest.mark.parametrize(("files", "name", "marked"), ALIASES.values(), ids=ALIASES)
def test_redirect_is_added_to_front_matter(files, name, marked):
    before, after = sides(marked)
    move_nest({**files, name.replace("hill", "nest"): before})
    assert_fixed(name, after.encode())


@pytest.mark.parametrize("case", ["mkdocs", "docusaurus", "netlify-lines"])
def test_line_ends_and_byte_order_mark_stay(case):
    files, name, marked = LISTS[case]
    before, after = (text.replace("\n", "\r\n").encode("utf-8-sig") for text in sides(marked))
    move_nest({**files, name: before})
    assert_fixed(name, after)


@pytest.mark.parametrize(("files", "reason", "line"), BY_HAND.values(), ids=BY_HAND)
def test_lines_are_printed_where_no_edit_is_safe(files, reason, line):
    move_nest(files)
    report = check_change(fix=True)
    assert (report.applied, len(removed(report))) == ([], 1)
    assert line in report.notes and any(reason in note for note in report.notes)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
@pytest.mark.parametrize(
    ("name", "text", "added"),
    [
        ("mkdocs.yml", mkdocs_map("a.md: index.md"), '"a: *b\'\\" (c).md": "é #$1.md"'.replace(" #", " ")),
        ("docs/_redirects", "/b /\n", "/a%3A%20%2Ab'%22%20(c)/ /%C3%A9%20%241/"),
        ("netlify.toml", "", 'from = "/a%3A%20%2Ab\'%22%20(c)/"'),
        ("vercel.json", "{}", json.dumps("/a\\:%20\\*b'%22%20\\(c\\)/") + ', "destination": "/%C3%A9%20%241/"'),
    ],
)
def test_url_is_text(name, text, added):
    old = "docs/a: *b'\" (c).md"
    change({**MKDOCS, name: text, old: "Odd.\n"}, {"docs/é $1.md": f"<- {old}"})
    assert removed(check_change(fix=True)) == []
    assert added in Path(name).read_text()


def test_diff_is_one_patch_with_the_mended_links():
    files = {**MKDOCS, "mkdocs.yml": "nav: [nest.md]\n" + mkdocs_map(), "docs/index.md": "[N](nest.md)\n"}
    change(files, MOVE)
    report = check_change(diff=True)
    assert Path("mkdocs.yml").read_text() == files["mkdocs.yml"]
    subprocess.run(["git", "apply"], input=report.diff.encode(), check=True)
    assert Path("mkdocs.yml").read_text() == "nav: [hill.md]\n" + mkdocs_map("nest.md: hill.md")
    assert Path("docs/index.md").read_text() == "[N](hill.md)\n"


def test_link_below_a_base_path_is_mended_and_not_left_to_the_redirect():
    files = {"hugo.toml": "baseURL = 'https://ants.example/d/'\n", "content/_index.md": "[N](/d/nest/#nests)\n"}
    move_nest({**HUGO, **files, "content/nest.md": TEXT})
    assert_fixed("content/_index.md", b"[N](/d/hill/#nests)\n")


def test_changed_slug_gets_an_alias_and_a_removed_alias_does_not_return():
    files = {**HUGO, "content/a.md": page("title: A"), "content/b.md": page("aliases: [/c/]")}
    change(files, {"content/a.md": page("slug: z"), "content/b.md": None, "content/b/index.md": TEXT})
    assert removed(check_change(fix=True)) == ["/c/"]
    assert Path("content/a.md").read_text() == page("slug: z", "aliases:", "  - /a/")


def test_document_needs_a_hosts_rule():
    change(
        {**HUGO, "content/a.md": page("aliases: [/b/]"), "static/_redirects": "", "static/a.pdf": "x"},
        {"static/b.pdf": "<- static/a.pdf"},
    )
    assert_fixed("static/_redirects", b"/a.pdf /b.pdf\n")


def test_generators_list_does_not_lead_to_a_document():
    change({**docusaurus("{redirects: []}"), "static/a.pdf": "x"}, {"static/b.pdf": "<- static/a.pdf"})
    assert "redirect /a.pdf to /b.pdf" in check_change(fix=True).notes


def test_move_by_name_alone_is_unsafe():
    change({**MKDOCS, "mkdocs.yml": mkdocs_map()}, {"docs/nest.md": None, "docs/b/nest.md": "Birds build them.\n"})
    assert removed(check_change(fix=True)) == ["/nest/"]
    assert removed(check_change(fix=True, unsafe_fixes=True)) == []


def test_ignored_url_and_file_outside_the_targets_are_left():
    change({**MKDOCS, "mkdocs.yml": mkdocs_map()}, MOVE)
    assert not check_change(fix=True, ignore_link=[{"url": "/nest/", "reason": "Meant."}]).applied
    assert "add to mkdocs.yml: nest.md: hill.md" in check_change("docs", fix=True).notes
    assert Path("mkdocs.yml").read_text() == mkdocs_map()
