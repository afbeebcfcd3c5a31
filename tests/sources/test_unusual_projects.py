"""Projects that are laid out in a less usual way have their dead links found, and no others."""

import pytest

from tests.support.repositories import check_files, written

MKDOCS = {
    "mkdocs-common.yml": "site_name: Ants",
    "mkdocs-offline.yml": "INHERIT: mkdocs-common.yml",
    "mkdocs-online.yml": "INHERIT: mkdocs-common.yml\nsite_url: https://ants.test/\nnav: [a.md, lost.md]",
    "docs/a.md": '[x](img%2Fa.png)\n\n!!! note\n\n    [x](note.md)\n\n=== "Tab"\n\n    [x](tab.md)\n',
    "docs/img/a.png": "",
}
DOCUSAURUS = {
    "docusaurus.config.js": "export default {presets: [['classic', {docs: {sidebarPath: './sidebars.js'}}]]}",
    "env.js": "export const env = z.object({stage: z.enum(['production', 'preview'])})",
    "docs/a.md": "",
}
SIDEBAR = "import {env} from './env'\nexport default {docs: ['a', ...(%s)]}"
SNIPPETS = {
    "mkdocs.yml": "markdown_extensions: [pymdownx.snippets]\nplugins: [{exclude: {glob: ['parts/*']}}]",
    "docs/parts/s.md": "[x](./b.md) [x](gone.md)",
    "docs/styles/a.md": '--8<-- "docs/parts/s.md"',
    "docs/styles/b.md": "",
}
LARGE = {f"content/docs/{number}.md": "[x](0.md)" for number in range(100)} | {
    "package.json": "{}",
    "next.config.js": "",
    "netlify.toml": "",
    "public/images/a.png": "",
    "content/docs/rare.md": "![x](/images/a.png) ![x](/images/gone.png) [x](1) [x](gone)",
}
EMBED = {
    "astro.config.mjs": "import starlight from '@astrojs/starlight'",
    "src/content/docs/a.mdx": "import {YouTube} from 'astro-embed'\n\n<YouTube id='a' />\n\n[x](#gone)",
    "src/content/docs/b.mdx": "import {Api} from 'api-tables'\n\n<Api />\n\n[x](#made)",
}
COMPONENTS = {
    "next.config.js": "require('nextra')",
    "mdx-components.js": "import {Box} from './parts/box'\nimport {List} from './parts/list'",
    "parts/box.jsx": "export const Box = ({id}) => <div id={id} />",
    "parts/list.jsx": "export const List = () => ants.map(({id}) => <li id={id} />)",
    "content/a.mdx": "<Box id='given' />\n\n[x](#given) [x](#gone)",
    "content/b.mdx": "<List />\n\n[x](#made)",
    "parts/api.jsx": "import {TSDoc} from 'nextra/tsdoc'\nexport const Api = () => <TSDoc />",
    "content/c.mdx": "import {Api} from '../parts/api'\n\n<Api />\n\n[x](#field)",
}
LOADER = {
    "next.config.js": "import 'fumadocs-mdx/next'",
    "source.config.ts": "export const docs = defineDocs({dir: 'text'})",
    "loaders/source.ts": "export const source = loader({baseUrl: '/blog', source: docs.toFumadocsSource()})",
    "app/blog/[slug]/page.tsx": "",
    "text/(care)/a.mdx": "[x](/blog/a) [x](/blog/gone)",
}
VERSIONS = {".eleventy.js": "", "docs/v1/a.md": "[x](/docs/a/) [x](/docs/gone/) [x](/docs/v2/b/)", "docs/v2/a.md": ""}
CATCH_ALL = {
    "astro.config.mjs": "import starlight from '@astrojs/starlight'",
    "src/pages/[...slug].astro": "",
    "src/content/docs/care/a.md": "[x](/care/gone/) [x](/shop/made/)",
}
PLUGINS = {"myst.yml": "project: {plugins: [a.mjs]}", "a.md": "[x](#made)"}
INCLUDES = {
    ".eleventy.js": "export default {dir: {input: 'src/pages', includes: '../parts'}}",
    "src/parts/a.md": "[x](/b/) [x](/gone/)",
    "src/pages/b.md": "",
}
VUEPRESS_1 = {
    "package.json": '{"devDependencies": {"vuepress": "^1.9.7"}}',
    "docs/.vuepress/config.js": "export default {base: '/', a: {redirectors: [{base: '/a', alternative: 'b'}]}}",
    "docs/a/b.md": "# A\n# A\n!!!include(a/c.md)!!!\n!!!include(gone.md)!!!\n\n[x](#a-2) [x](#a-1) [x](#c)",
    "docs/a/c.md": "## C\n\n[x](/a/)",
}
WORKER = {
    "mkdocs.yml": "site_name: a",
    "wrangler.toml": 'main = "worker.js"\ndirectory = "site"',
    "worker.js": "app.get('/shop', sell); app.get('*', (c) => c.env.ASSETS.fetch(c.req.raw))",
    "docs/a.md": "[x](/shop) [x](/gone)",
}
TWICE = {
    "hugo.toml": "module.mounts = [{source='content', target='content'}, {source='content', target='static'}]",
    "content/a.md": "[x](/a/) [x](/gone/)",
}
NUMBERED = {
    "hugo.toml": "",
    "content/docs/1.2/a.md": "[x](/docs/a/) [x](/docs/latest/a/) [x](/docs/gone/)",
}
ARCHIVED = {
    "docusaurus.config.js": "",
    "docs/a.md": "import Props from '@api/props.md'\n\n<Props />\n\n[x](#prop-size)",
    "versioned_docs/version-1/a.md": "[x](./b) [x](/docs/a) [x](gone.md)",
    "versioned_docs/version-1/b.md": "",
}
SPHINX = {
    "conf.py": "extensions = ['sphinx.ext.intersphinx']\nintersphinx_mapping = {'bees': ('https://b.test', None)}"
}
LABELS = "".join(f".. _nest-{name}:\n\n{name}\n=====\n\n" for name in ("soil", "sand", "clay"))
ANGULAR = dict.fromkeys(("README.md", "package.json", "angular.json", "public/a.ico"), "") | {
    "src/index.html": '<base href="/"><link rel="icon" href="a.ico"><link rel="stylesheet" href="gone.scss">'
}
FLUTTER = '<script src="flutter_bootstrap.js"></script><a href="gone.html">x</a>'


@pytest.mark.parametrize(
    ("files", "broken"),
    [
        (SNIPPETS, "gone.md"),
        (LARGE, "/images/gone.png gone"),
        (EMBED, "#gone"),
        (COMPONENTS, "#gone"),
        (VUEPRESS_1, "gone.md #a-1"),
        (LOADER, "/blog/gone"),
        (VERSIONS, "/docs/gone/ /docs/v2/b/"),
        ({"_quarto.yml": "", "a.qmd": "[x](:class:`~ants.Nest`) [x](:py:func:`dig`) [x](gone)"}, "gone"),
        ({"a/index.html": "<script>$docsify = {}</script>", "a/b.md": "[x](/b) [x](b?id=gone)"}, "b?id=gone"),
        (CATCH_ALL, "/care/gone/"),
        (PLUGINS | {"a.mjs": "node.identifier = 'made'"}, ""),
        (PLUGINS | {"a.mjs": "node.value = 'Ants'"}, "#made"),
        (INCLUDES, "/gone/"),
        (ANGULAR, "gone.scss"),
        ({"_config.yml": "", "_layouts/a.html": "{% include_relative b.md %}", "a.md": "---\n---\n[x](gone)"}, "gone"),
        (
            {"conf.py": SPHINX["conf.py"] + "\nintersphinx_mapping.update(more)", "index.rst": ":doc:`a:b` :doc:`c`"},
            "c",
        ),
        ({"mkdocs.yml": "plugins: [gen-files]", "docs/a.md": "[x](code/a.md) [x](gone.md)"}, "gone.md"),
        (WORKER, "/gone"),
        (TWICE, "/gone/"),
        (NUMBERED, "/docs/gone/"),
        (NUMBERED | {"content/docs/b.md": ""}, "/docs/a/ /docs/latest/a/ /docs/gone/"),
        (ARCHIVED, "gone.md"),
        (SPHINX | {"index.rst": f"{LABELS}:ref:`nest-gone` :ref:`bees:hive`"}, "nest-gone"),
        (SPHINX | {"index.rst": f"{LABELS}:ref:`nest-gone` :ref:`tut-venv`"}, ""),
        ({"hugo.toml": "", "content/b/index.md": "", "content/b/part.md": "# Own\n[x](#own) [x](#gone)"}, "#gone"),
        (MKDOCS, "note.md tab.md lost.md"),
        ({"mkdocs-deploy.yml": "on: push", "docs/a.md": "[x](../b.md) [x](gone.md)", "b.md": ""}, "gone.md"),
        (DOCUSAURUS | {"sidebars.js": SIDEBAR % "env?.stage ? ['gone'] : ['lost']"}, "gone lost"),
        (DOCUSAURUS | {"sidebars.js": SIDEBAR % "env.stage && ['gone']"}, "gone"),
        ({"pubspec.yaml": "name: a", "README.md": "", "web/index.html": FLUTTER}, "gone.html"),
    ],
)
def test_only_the_dead_links_are_broken(files, broken):
    assert written(check_files(files).broken) == set(broken.split())
