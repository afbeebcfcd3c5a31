import pytest

from tests.support.generators import assert_agrees_with_build, repository, verdicts

SITE = {
    "website/docusaurus.config.js": """module.exports = {
  title: 'Ants', url: 'https://ants.example', baseUrl: '/manual/',
  onBrokenLinks: 'ignore', onBrokenAnchors: 'ignore',
  i18n: {defaultLocale: 'en', locales: ['en', 'fr']},
  markdown: {anchors: {maintainCase: true}, hooks: {onBrokenMarkdownLinks: 'ignore'}},
  future: {faster: true, v4: {removeLegacyPostBuildHeadAttribute: true}},
  themes: ['@docusaurus/theme-classic'],
  plugins: [
    ['@docusaurus/plugin-content-docs', {path: '../docs'}],
    '@docusaurus/plugin-content-blog',
    '@docusaurus/plugin-content-pages',
  ],
};""",
    "website/versions.json": '["1.0"]',
    "website/versioned_docs/version-1.0/old.md": "# Old",
    "website/blog/2024-03-01-hello.md": "# Hello",
    "website/src/pages/index.md": "# Home",
    "website/static/map.pdf": "",
    "docs/start.mdx": """import Link from '@docusaurus/Link';
import Tabs from '@theme/Tabs';
import TabItem from '@theme/TabItem';

export const pick = (list) => {

  return list[0](1);
};

# Start

[good source](01-nests/02-soil.md) [good id](nests/earth) [dead file-name](nests/soil) [dead source](gone.md)
[good slug](/docs/next/food) [good index](/docs/next/nests/) [good version](/docs/old) [dead version](/docs/start)
[good post](/blog/2024/03/01/hello) [dead post](/blog/hello) [good home](/)
[dead static](/gone.pdf) [dead draft](/docs/next/draft)
[good heading](nests/earth#buildlib) [good own-id](nests/earth#wet) [dead replaced-id](nests/earth#wet-soil)
[good comment-id](nests/earth#damp) [good partial](nests/earth#Tools) <Link to="nests/gone">dead component</Link>
[dead lower-case](nests/earth#tools) [good locale](pathname:///manual/fr/docs/next/boire)
[dead no-locale](/docs/next/boire)
[dead locale](pathname:///manual/de/docs/old)

{/* [comment](gone.md) */}

<Tabs>
  <TabItem value="a" attributes={{title: "a > b"}}>
    [dead in-tab](gone)
  </TabItem>
</Tabs>

:::tip
[good in-note](eat.md) [dead title](#start)
:::

```mdx-code-block
<Link to={'/gone'}>dead in-block</Link>
```
""",
    "docs/01-nests/index.md": "# Nests",
    "docs/01-nests/02-soil.md": """---
id: earth
---
import Tools from '../_tools.md';

## `build.lib`
## Wet soil {#wet}
## Damp soil {/* #damp */}

[good from-root](eat.md) [dead not-from-root](./eat.md)

<Tools />
""",
    "docs/_tools.md": "## Tools",
    "docs/drink.md": "## Water\n\n[good base](/manual/docs/old) [good static](pathname:///manual/map.pdf)",
    "website/i18n/fr/docusaurus-plugin-content-docs/current/drink.md": """---
slug: /boire
---
## Eau

[good translated](/docs/next/boire#Eau) [dead untranslated](/docs/next/drink) [good fallback](/docs/next/food)
[good own-prefix](/manual/fr/docs/old) [good relative](nests/earth)
""",
    "website/i18n/fr/docusaurus-plugin-content-docs/current/orphan.md": "",
    "website/static/old.html": '<a href="/manual/docs/old">good from-static</a>',
    "docs/eat.md": "---\nslug: /food\n---\n",
    "docs/draft.md": "---\ndraft: true\n---\n",
}


@pytest.mark.service
def test_verdicts_equal_those_on_the_built_site(tmp_path):
    command = ["docusaurus", "build", "--no-minify", "website"]
    assert_agrees_with_build(tmp_path, SITE, command, "website/build", "https://ants.example/manual/", "website")


def test_a_typescript_config_with_a_preset_and_plugins(tmp_path):
    files = {
        "docusaurus.config.ts": """const config: Config = {
  presets: [['classic', ({docs: {routeBasePath: '/', editUrl: ({a}) => `${a}/x`}, blog: false}) satisfies Options]],
  plugins: [
    [require.resolve('@docusaurus/plugin-client-redirects'), {redirects: [{from: ['/old'], to: '/a'}]}],
    ['docusaurus-plugin-typedoc', {out: 'reference'}],
  ],
};""",
        "docs/a.md": "import Table from '@site/src/Table';\nimport Gone from './_gone.mdx';\n\n<Table />\n\n[a](/old)"
        " [b](/tags/ants) [c](/reference/Nest) [d](/blog) [e](#row) [f](#gone) ![g](/ant.png) ![h](@site/gone.png)",
        "src/Table/index.tsx": 'export default () => <tr id="row" />',
        "static/ant.png": "",
        "i18n/fr/docusaurus-plugin-content-docs/current/b.md": "[a](./a.md)",
    }
    assert verdicts(repository(tmp_path, files)) == {
        "./_gone.mdx": "broken",
        "/old": "ok",
        "/tags/ants": "unverified",
        "/reference/Nest": "unverified",
        "/blog": "broken",
        "#row": "ok",
        "#gone": "broken",
        "/ant.png": "ok",
        "@site/gone.png": "broken",
        "./a.md": "ok",
    }


def test_options_in_constants_of_a_config_in_a_workspace(tmp_path):
    files = {
        "packages/site/docusaurus.config.mts": """const route = 'manual';
const docs: Options['docs'] = {path: '../../docs', routeBasePath: route};
const shared = [['classic', {docs}]];
export default {presets: [...shared].filter(Boolean)};""",
        "docs/a.md": "[a](/manual/a) [b](/docs/a)",
    }
    assert verdicts(repository(tmp_path, files) / "docs") == {"/manual/a": "ok", "/docs/a": "broken"}


def test_versions_and_languages_that_a_script_supplies(tmp_path):
    links = {"/docs/a": "unverified", "/de/about": "unverified", "/docs/gone": "broken", "/docs/next/a": "broken"}
    files = {
        "docusaurus.config.js": "export default {i18n: {locales},"
        "presets: [['classic', {docs: {includeCurrentVersion: false}}]]}",
        "versions.json": '["2"]',
        "docs/a.md": "[a](./b.md#b)",
        "docs/b.md": "## B",
        "src/pages/about.md": " ".join(f"[a]({link})" for link in links),
    }
    assert verdicts(repository(tmp_path, files)) == links | {"./b.md#b": "ok"}
