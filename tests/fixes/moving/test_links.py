"""`mv` mends each link in its own style, and leaves every other byte."""

import re
from pathlib import Path

import pytest

from antcrawl import move
from tests.support.changes import check_change, mkdocs_map, removed
from tests.support.folders import files_in
from tests.support.repositories import commit_files, git
from tests.support.small_sites import HUGO, JEKYLL, docusaurus

MKDOCS = {"mkdocs.yml": "site_name: Ants\n", "docs/index.md": "# Ants\n"}
SPHINX = {"docs/conf.py": "extensions = ['myst_parser']\n"}
VITEPRESS = {"docs/.vitepress/config.ts": "export default {}\n", "docs/index.md": "# Ants\n"}
DOCUSAURUS = {"docusaurus.config.js": docusaurus()["docusaurus.config.js"], "docs/a.md": "# A\n"}
FRENCH = "i18n/fr/docusaurus-plugin-content-docs/current"
# The first moves code. The others have a string that is spelt like the old URL, and that must stay.
UNPROVED = ("source-file", "vitepress-folder", "computed-menu")
NEST = "# Nests\n\n## Deep\n"

# The move, and the files. In their names and texts, what is between ⟦ and ⟧ goes, and what is between « and » comes.
CASES = {
    "markdown": (
        "docs/nest.md docs/deep/hill.md",
        {
            "README.md": "[a](docs/⟦nest⟧«deep/hill».md#deep 'T') [b](./docs/⟦nest⟧«deep/hill».md?plain=1#L1)\n"
            "[c](/docs/⟦nest⟧«deep/hill».md) <a href='docs/⟦nest⟧«deep/hill».md'>d</a> [e][n] [n]\n\n"
            "[n]: <docs/⟦nest⟧«deep/hill».md>\n\n`[code](docs/nest.md)` [f](docs/) [g](docs/b.md)\n",
            "docs/⟦nest⟧«deep/hill».md": NEST
            + "[![a](«../»i.png)](«../»../README.md) [self](⟦nest⟧«hill».md#deep)\n"
            "[own](#deep) [rooted](/README.md) [web](https://ants.example/b.md) [b](⟦./⟧«../»b.md)\n"
            "[dead](«../»gone.md) [issues](«../»../../../issues) [folder](«../»../docs/)\n".replace(
                "«../»../docs/", "⟦../docs/⟧«../»"
            ),
            "docs/b.md": "[a](⟦nest⟧«deep/hill».md)\n",
            "docs/i.png": "",
        },
    ),
    "escapes": (
        "a/old nest.md|b/café (new).md",
        {
            "README.md": "[a](⟦a/old%20nest⟧«b/café%20%28new%29».md) [b](<⟦a/old nest⟧«b/café %28new%29».md>)\n",
            "⟦a/old nest⟧«b/café (new)».md": NEST,
        },
    ),
    "folder": (
        "docs guide/en",
        {
            "README.md": "[a](⟦docs⟧«guide/en») [b](⟦docs⟧«guide/en»/) [c](⟦docs⟧«guide/en»/#nests) "
            "![d](⟦docs⟧«guide/en»/i/a.png)",
            "⟦docs⟧«guide/en»/README.md": NEST + "![a](i/a.png) [up](«../»../README.md) [top](«../»..) [dead](gone.md)",
            "⟦docs⟧«guide/en»/i/a.png": "",
        },
    ),
    "readme-leaves-its-folder": (
        "docs/README.md manual.md",
        {"README.md": "[a](⟦docs/⟧«manual.md»)", "⟦docs/README⟧«manual».md": NEST},
    ),
    "readme-of-a-folder-that-stays": (
        "src/README.md manual.md",
        {"README.md": "[a](src/) [b](⟦src/⟧«manual.md»#deep)", "⟦src/README⟧«manual».md": NEST, "src/a.c": ""},
    ),
    "ignored-link": (
        "a.md b.md",
        {"README.md": "<!-- antcrawl-ignore -->\n[a](⟦a⟧«b».md#late)\n\nCode:\n\n    [a](a.md)\n", "⟦a⟧«b».md": ""},
    ),
    "climbing-above-the-root": (
        "docs/g/nest.md docs/nest.md",
        {**VITEPRESS, "docs/⟦g/⟧nest.md": "[a](⟦.⟧./index.md) <Card link='⟦g/⟧nest' />"},
    ),
    "source-file": ("a.c src/", {"README.md": "[a](«src/»a.c#L1)", "«src/»a.c": "int a;\n"}),
    "html-and-css": (
        "i/a.png img/b.png",
        {
            "index.html": '<img src="⟦i/a⟧«img/b».png" '
            'srcset="⟦i/a⟧«img/b».png 1x, /⟦i/a⟧«img/b».png 2x" alt="i/a.png">',
            "css/s.css": "a { background: url(../⟦i/a⟧«img/b».png) }",
            "⟦i/a⟧«img/b».png": "",
        },
    ),
    "notebook": (
        "a.md b.md",
        {
            "README.md": "[n](n.ipynb)",
            "n.ipynb": '{"cells": [{"cell_type": "markdown", "source": ["[a](⟦a⟧«b».md)"]}]}',
            "⟦a⟧«b».md": NEST,
        },
    ),
    "rest": (
        "a.rst docs/b.rst",
        {
            "README.rst": "`A <⟦a⟧«docs/b».rst>`_ and named_\n\n.. _named: ⟦a⟧«docs/b».rst\n\n"
            ".. include:: ⟦a⟧«docs/b».rst\n",
            "⟦a⟧«docs/b».rst": ".. image:: «../»i.png\n",
            "i.png": "",
        },
    ),
    "asciidoc": (
        "a.adoc docs/b.adoc",
        {
            "README.adoc": "xref:⟦a⟧«docs/b».adoc#x[A] link:⟦a⟧«docs/b».adoc[A] <<⟦a⟧«docs/b».adoc#x,A>>\n\n"
            "include::part.adoc[]\n",
            "part.adoc": "Part\n",
            "⟦a⟧«docs/b».adoc": "[[x]]\n== X\n\nimage::«../»i.png[]\n\ninclude::«../»c.adoc[]\n",
            "c.adoc": "C\n",
            "i.png": "",
        },
    ),
    "antora": (
        "modules/ROOT/pages/a.adoc modules/api/pages/x/b.adoc",
        {
            "antora.yml": "name: ants\n",
            "modules/ROOT/nav.adoc": "* xref:⟦a⟧«api:x/b».adoc[]\n* xref:⟦ROOT:a⟧«api:x/b».adoc[]\n",
            "modules/⟦ROOT/pages/a⟧«api/pages/x/b».adoc": "xref:«ROOT:»c.adoc[]\n\ninclude::«ROOT:»partial$p.adoc[]\n",
            "modules/ROOT/pages/c.adoc": "C\n",
            "modules/ROOT/partials/p.adoc": "P\n",
        },
    ),
    "mkdocs": (
        "docs/nest.md docs/deep/hill.md",
        {
            **MKDOCS,
            "mkdocs.yml": "site_url: https://ants.example/m/\nnav:\n  - index.md\n"
            "  - Nest: ⟦nest⟧«deep/hill».md  # Why\n"
            + mkdocs_map("older.md: ⟦nest⟧«deep/hill».md#deep«", "nest.md: deep/hill.md»"),
            "README.md": "[a](https://ants.example/m/⟦nest⟧«deep/hill»/#deep) [b](docs/⟦nest⟧«deep/hill».md)",
            "docs/b.md": "[a](⟦nest⟧«deep/hill».md) [b](../⟦nest⟧«deep/hill»/) [c](/m/⟦nest⟧«deep/hill»/) "
            "[d](../older/)",
            "docs/⟦nest⟧«deep/hill».md": NEST + '![a](«../»i.png) <img src="«../»../i.png"> [home](«../»index.md)',
            "docs/i.png": "",
        },
    ),
    "mkdocs-moved-back": (
        "docs/nest.md docs/hill.md",
        {**MKDOCS, "mkdocs.yml": mkdocs_map("⟦hill⟧«nest».md: ⟦nest⟧«hill».md"), "docs/⟦nest⟧«hill».md": NEST},
    ),
    "mkdocs-same-url": (
        "docs/nest.md docs/nest/index.md",
        {**MKDOCS, "docs/b.md": "[a](nest«/index».md) [b](../nest/)", "docs/nest«/index».md": "[b](«../»b.md)"},
    ),
    "mkdocs-translations": (
        "docs/nest.md docs/hill.md",
        {
            **MKDOCS,
            "mkdocs.yml": "nav: [⟦nest⟧«hill».md]\nplugins:\n- i18n:\n"
            "    languages: [{locale: en, default: true}, {locale: de}]\n",
            "docs/⟦nest⟧«hill».md": NEST,
            "docs/⟦nest⟧«hill».de.md": NEST,
            "docs/index.de.md": "[a](⟦nest⟧«hill».md)",
        },
    ),
    "site-as-a-whole": (
        "site web/site",
        {
            "«web/»site/mkdocs.yml": "nav: [index.md]\n",
            "«web/»site/docs/index.md": "[a](a.md)",
            "«web/»site/docs/a.md": "",
            "README.md": "[a](«web/»site/docs/a.md)",
        },
    ),
    "docusaurus": (
        "docs/02-nest.md docs/deep/hill.md",
        {
            "docusaurus.config.js": DOCUSAURUS["docusaurus.config.js"].replace(
                "{}", "{docs: {sidebarPath: './sidebars.js'}}"
            ),
            "sidebars.js": "export default {s: ['a', {type: 'doc', id: '⟦nest⟧«deep/hill»'}]}",
            "docs/a.md": "---\npagination_next: ⟦nest⟧«deep/hill»\n---\n[a](./⟦02-nest⟧«deep/hill».md) "
            "[b](/docs/⟦nest⟧«deep/hill»#deep)"
            " [c](⟦nest⟧«deep/hill») [d](@site/docs/⟦02-nest⟧«deep/hill».md)",
            "docs/⟦02-nest⟧«deep/hill».md": "import P from '«.»./_p.mdx'\nimport C from '«../»../src/C'\n"
            "import T from '@theme/Tabs'\n\n"
            + NEST
            + "<img src={require('«.»./i.png').default} />\n\n```js\nimport C from '../src/C'\n```\n",
            "docs/_p.mdx": "P",
            "docs/i.png": "",
            "src/C/index.js": "",
        },
    ),
    "docusaurus-folder": (
        "docs/g docs/h",
        {
            "docusaurus.config.js": "export default {baseUrl: '/', i18n: {defaultLocale: 'en', locales: ['en','fr']},\n"
            "presets: [['classic', {docs: {sidebarPath: './sidebars.js'}}]]}",
            "sidebars.js": "export default {s: ['⟦g⟧«h»/own', {type: 'autogenerated', dirName: '⟦g⟧«h»'}]}",
            "docs/⟦g⟧«h»/nest.md": "---\nid: own\n---\n",
            FRENCH + "/⟦g⟧«h»/nest.md": "---\nid: own\n---\n",
        },
    ),
    "docusaurus-picture": (
        "static/img/a.png static/pictures/b.png",
        {
            **DOCUSAURUS,
            "docs/b.mdx": "---\nimage: /⟦img/a⟧«pictures/b».png\n---\n"
            "import a from '@site/static/⟦img/a⟧«pictures/b».png'\n\n"
            "![a](/⟦img/a⟧«pictures/b».png) <Image src={useBaseUrl('/⟦img/a⟧«pictures/b».png')} />",
            "static/⟦img/a⟧«pictures/b».png": "",
        },
    ),
    "vitepress": (
        "docs/g/nest.md docs/g/hill/index.md",
        {
            **VITEPRESS,
            "docs/.vitepress/config.ts": "export default {themeConfig: {nav: [{link: '/g/⟦nest⟧«hill/»'}],\n"
            "sidebar: [{base: '/g/', items: [{link: '⟦nest⟧«hill/»'}]}]}}",
            "docs/g/b.md": "[a](./⟦nest⟧«hill/») [b](/g/⟦nest⟧«hill/index».html#deep) [c](⟦nest⟧«hill/index».md)",
            "docs/g/⟦nest⟧«hill/index».md": NEST + "[home](«../»../)",
        },
    ),
    "vitepress-folder": (
        "docs/g docs/h",
        {
            **VITEPRESS,
            "docs/.vitepress/config.ts": "export default {themeConfig: {nav: [{link: '/⟦g⟧«h»/', activeMatch: "
            "'/⟦g⟧«h»/'}], sidebar: {'/⟦g⟧«h»/': {base: '/⟦g⟧«h»/', items: [{link: 'a'}]}}}}",
            "docs/.vitepress/theme/A.vue": '<a href="/⟦g⟧«h»/a">A</a><img src="../../⟦g⟧«h»/i.png"> {{ base: "/g/" }}',
            "docs/index.md": "---\nnext: /⟦g⟧«h»/a\ntitle: /g/a\n---\n",
            "docs/⟦g⟧«h»/index.md": "",
            "docs/⟦g⟧«h»/a.md": "",
            "docs/⟦g⟧«h»/i.png": "",
        },
    ),
    "onto-a-redirect": (
        "src/a.md src/g/a.md",
        {
            "book.toml": '[output.html.redirect]\n"/g/b.html" = "../b.html"\n«"/a.html" = "g/a.html"\n»',
            "src/SUMMARY.md": "- [B](b.md)\n- [A](«g/»a.md)\n",
            "src/«g/»a.md": "[b](«../»b.md)",
            "src/b.md": "",
        },
    ),
    "computed-menu": (
        "docs/a.md docs/b.md",
        {
            **VITEPRESS,
            "docs/.vitepress/config.ts": "export default {url: '/a', themeConfig: {sidebar: [{link: '/'}], "
            "nav: sorted([{link: '/⟦a⟧«b»'}])}}",
            "docs/⟦a⟧«b».md": "",
        },
    ),
    "pictures-of-a-config": (
        "docs/i docs/img",
        {
            **MKDOCS,
            "mkdocs.yml": "theme:\n  logo: ⟦i⟧«img»/a.png  # Ours\nextra_css:\n  - '⟦i⟧«img»/a.css'\n  - i/gone.css\n",
            "docs/⟦i⟧«img»/a.png": "",
            "docs/⟦i⟧«img»/a.css": "",
        },
    ),
    "hugo": (
        "content/g/nest.md content/h/Hill.md",
        {
            **HUGO,
            "hugo.toml": HUGO["hugo.toml"] + "[[menus.main]]\npageRef = '/⟦g/nest⟧«h/hill»'\n",
            "content/g/b.md": '[a]({{< ref "⟦nest⟧«../h/Hill».md#deep" >}}) '
            '[b]({{< relref "/⟦g/nest⟧«h/Hill».md" >}}) [c](../⟦nest⟧«../h/hill»/)\n'
            '{{< card link="/⟦g/nest⟧«h/hill»/" >}}',
            "content/⟦g/nest⟧«h/Hill».md": "---\ntitle: N\n«aliases:\n  - /g/nest/\n»---\n"
            + NEST
            + "[b](../«../g/»b/)",
        },
    ),
    "jekyll": (
        "g/nest.md h/hill.md",
        {
            **JEKYLL,
            "b.md": "---\n---\n[a]({% link ⟦g/nest⟧«h/hill».md %}#deep) [b]({{ site.baseurl }}/⟦g/nest⟧«h/hill».html)\n"
            "[c]({{ '/⟦g/nest⟧«h/hill».html' | relative_url }})",
            "_layouts/a.html": "<a href=\"{{ '/⟦g/nest⟧«h/hill».html' | relative_url }}\">a</a>",
            "⟦g/nest⟧«h/hill».md": "---\ntitle: N\n«redirect_from:\n  - /g/nest.html\n»---\n" + NEST,
        },
    ),
    "jekyll-tag-in-a-moved-page": (
        "g/x h/y",
        {
            **JEKYLL,
            "⟦g/x⟧«h/y»/a.md": "---\ntitle: A\n«redirect_from:\n  - /g/x/a.html\n»---\n[b]({% link ⟦g/x⟧«h/y»/b.md %})",
            "⟦g/x⟧«h/y»/b.md": "---\ntitle: B\n«redirect_from:\n  - /g/x/b.html\n»---\n",
        },
    ),
    "jekyll-post": (
        "_posts/2020-01-02-a.md _posts/2020-01-02-b.md",
        {
            **JEKYLL,
            "b.md": "---\n---\n[a]({% post_url 2020-01-02-⟦a⟧«b» %}) [b](/2020/01/02/⟦a⟧«b».html)",
            "_posts/2020-01-02-⟦a⟧«b».md": "---\ntitle: N\n«redirect_from:\n  - /2020/01/02/a.html\n»---\n",
        },
    ),
    "sphinx": (
        "docs/nest.rst docs/deep/hill.rst",
        {
            **SPHINX,
            "docs/index.rst": "A\n=\n\n.. toctree::\n\n   b\n   The nest <⟦nest⟧«deep/hill»>\n"
            "   ⟦nest⟧«deep/hill».rst\n\n"
            ":doc:`⟦nest⟧«deep/hill»` :doc:`N </⟦nest⟧«deep/hill»>` :ref:`label` `N <⟦nest⟧«deep/hill».html>`_\n",
            "docs/b.md": "# B\n\n[a](⟦nest⟧«deep/hill».rst) {doc}`⟦nest⟧«deep/hill»`\n",
            "docs/⟦nest⟧«deep/hill».rst": ".. _label:\n\nN\n=\n\n.. image:: «../»i.png\n.. image:: «../»i.*\n"
            ".. literalinclude:: «../»conf.py\n"
            ".. include:: «../»part.inc\n\n:download:`«../»i.png` :doc:`«../»b`\n",
            "docs/c.rst": ".. card::\n   :link: ⟦nest⟧«deep/hill»\n   :link-type: doc\n",
            "docs/part.inc": "",
            "docs/i.png": "",
        },
    ),
    "sphinx-glob": (
        "docs/g docs/h/i",
        {**SPHINX, "docs/index.rst": ".. toctree::\n   :glob:\n\n   ⟦g⟧«h/i»/*\n", "docs/⟦g⟧«h/i»/a.rst": "A\n=\n"},
    ),
    "obsidian": (
        "Nest.md|deep/Ant hill.md",
        {
            ".obsidian/app.json": "{}",
            "a/b.md": "[[⟦Nest⟧«Ant hill»]] [[⟦nest⟧«Ant hill»#Deep|see]] ![[⟦Nest⟧«Ant hill».md]] "
            "[a](../⟦Nest⟧«deep/Ant%20hill».md)",
            "⟦Nest⟧«deep/Ant hill».md": NEST + "[[b]] [[a/b]] ![[i.png]]",
            "i.png": "",
        },
    ),
    "obsidian-namesake": (
        "c.md a/b.md",
        {".obsidian/app.json": "{}", "a/d.md": "[[«y/»b]] [[⟦c⟧«b»]]", "x/y/b.md": "", "⟦c⟧«a/b».md": ""},
    ),
    "wiki": (
        "Old-Nest.md New-Hill.md",
        {
            "_Sidebar.md": "[[⟦Old Nest⟧«New Hill»]] [[see|⟦Old-Nest⟧«New-Hill»]] [a](⟦Old-Nest⟧«New-Hill»#deep)",
            "Home.md": "",
            "⟦Old-Nest⟧«New-Hill».md": NEST,
        },
    ),
    "starlight": (
        "src/content/docs/g src/content/docs/h",
        {
            "astro.config.mjs": "import starlight from '@astrojs/starlight'\nexport default {\n"
            "  redirects: {'/b/': '/⟦g⟧«h»/a/'«, '/g/a/': '/h/a/'»},\n"
            "  integrations: [starlight({sidebar: ['⟦g⟧«h»/a', {autogenerate: {directory: '⟦g⟧«h»'}}]})]}",
            "src/content/docs/index.mdx": '[a](/⟦g⟧«h»/a/) <LinkCard href="/⟦g⟧«h»/a/" />',
            "src/content/docs/⟦g⟧«h»/a.md": NEST,
        },
    ),
    "starlight-translations": (
        "src/content/docs/a.md src/content/docs/g/b.md",
        {
            "astro.config.mjs": "import starlight from '@astrojs/starlight'\nexport default {\n"
            "  redirects: {'/o/': '/'«, '/a/': '/g/b/', '/de/a/': '/de/g/b/'»},\n"
            "  integrations: [starlight({locales: {root: {lang: 'en'}, de: {}}})]}",
            "src/content/docs/index.md": "",
            "src/content/docs/de/index.md": "[a](/de/⟦a⟧«g/b»/)",
            "src/content/docs/⟦a⟧«g/b».md": NEST,
            "src/content/docs/de/⟦a⟧«g/b».md": "# Nester\n",
        },
    ),
    "docsify": (
        "docs/a.md docs/g/a.md",
        {
            "docs/index.html": "<script>window.$docsify = {}</script><script src='//cdn.example/docsify.js'></script>",
            "docs/README.md": "[a](«g/»a.md?id=deep)",
            "docs/«g/»a.md": NEST + "[b](b.md)",
            "docs/b.md": "",
        },
    ),
    "quarto": (
        "a.qmd g/a.qmd",
        {
            "_quarto.yml": "project: {type: website}\nwebsite:\n  sidebar:\n    contents: [«g/»a.qmd]\n",
            "«g/»a.qmd": "---\ntitle: A\n«aliases:\n  - /a.html\n»---\n```{r}\ninclude_graphics('«../»i.png')\n```\n",
            "i.png": "",
        },
    ),
    "docfx": (
        "g h/i",
        {
            "docfx.json": '{"build": {"content": [{"files": ["**/*.md", "**/toc.yml"]}]}}',
            "⟦g⟧«h/i»/toc.yml": "- href: a.md\n- href: gone.md\n",
            "⟦g⟧«h/i»/a.md": "[!code-csharp[A](«../»../a.cs)]\n",
            "a.cs": "",
        },
    ),
    "nextra": (
        "content/nest.mdx content/hill.mdx",
        {
            "next.config.mjs": "import nextra from 'nextra'\nexport default nextra({})({})\n",
            "content/_meta.js": "export default {index: 'A', '⟦nest⟧«hill»': 'N'}",
            "content/index.mdx": "[a](/⟦nest⟧«hill»)",
            "content/⟦nest⟧«hill».mdx": NEST,
        },
    ),
    "mdbook": (
        "src/nest.md src/deep/hill.md",
        {
            "book.toml": '[output.html.redirect]\n"/b.html" = "⟦nest⟧«deep/hill».html"\n'
            '«"/nest.html" = "deep/hill.html"\n»',
            "src/SUMMARY.md": "- [A](a.md)\n- [N](./⟦nest⟧«deep/hill».md)\n",
            "src/a.md": "[a](⟦nest⟧«deep/hill».md#deep) [b](⟦nest⟧«deep/hill».html)",
            "src/⟦nest⟧«deep/hill».md": NEST + "[a](«../»a.md) {{#include «../»../a.rs:2:3}}",
            "a.rs": "",
        },
    ),
}


def side(text, is_after):
    gone = "⟦[^⟧]*⟧" if is_after else "«[^»]*»"
    return re.sub(f"{gone}|[⟦⟧«»]", "", text)


def sides(files):
    return ({side(name, one): side(text, one) for name, text in files.items()} for one in (False, True))


@pytest.mark.parametrize("case", CASES)
def test_a_move_changes_just_this(case):
    paths, files = CASES[case]
    before, after = sides(files)
    commit_files(before)
    summary = move(*paths.split("|" if "|" in paths else " "), anyway=case in UNPROVED)
    found = {name: data.decode() for name, data in files_in(Path()).items()}
    assert sorted(found) == sorted(after)
    for name in after:
        assert found[name] == after[name]
    report = check_change()
    assert [link.url for link in report.links if link.is_finding] == []
    assert removed(report) == sorted(summary.lost)


@pytest.mark.parametrize("case", ["markdown", "escapes", "folder", "hugo"])
def test_the_diff_writes_nothing_and_git_can_apply_it(case):
    paths, files = CASES[case]
    before, after = sides(files)
    commit_files(before)
    patch = move(*paths.split("|" if "|" in paths else " "), diff=True).diff
    assert files_in(Path()) == {name: text.encode() for name, text in before.items()}
    Path(".git/patch").write_text(patch, encoding="utf-8")
    git("apply", ".git/patch")
    assert files_in(Path()) == {name: text.encode() for name, text in after.items()}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_file_keeps_its_encoding_line_ends_and_mode(encoding):
    before, after = (side("# Café\r\n\r\nÀ é [a](«../»b.md)\r\n", one).encode(encoding) for one in (False, True))
    commit_files({"a.md": before, "b.md": ""})
    Path("a.md").chmod(0o750)
    move("a.md", "docs/")
    assert (Path("docs/a.md").read_bytes(), Path("docs/a.md").stat().st_mode & 0o777) == (after, 0o750)
