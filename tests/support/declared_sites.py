"""A small site for each generator that a `Layout` describes.

A link's text says whether it is good, dead or unsure. A target without such a text is dead if its name has `lost`.
"""

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>'
NEXT_LAYOUT = "export default function Layout({children}) { return <html><body>{children}</body></html> }"


def titled(text, matter=""):
    return f"---\ntitle: Ants\n{matter}---\n{text}\n"


STARLIGHT = {
    "package.json": '{"type": "module"}',
    "astro.config.mjs": """import starlight from '@astrojs/starlight'
import moved from './moved.js'
export default {
  site: 'https://ants.example', base: '/manual', redirects: {'/old': '/manual/care/feeding/', ...moved},
  image: {service: {entrypoint: 'astro/assets/services/noop'}},
  vite: {resolve: {preserveSymlinks: true}},
  integrations: [starlight({
    title: 'Ants', pagefind: false, expressiveCode: false,
    locales: {root: {label: 'English', lang: 'en'}, de: {label: 'Deutsch'}},
  })],
}""",
    "moved.js": "export default {'/older': '/manual/hill/'}",
    "src/content.config.js": """import {docsLoader} from '@astrojs/starlight/loaders'
import {docsSchema} from '@astrojs/starlight/schema'
export const collections = {docs: {loader: docsLoader(), schema: docsSchema()}}""",
    "src/content/docs/index.mdx": titled("""import {LinkCard} from '@astrojs/starlight/components'
import Tools from './_tools.mdx'

<Tools />

[good page](/manual/care/feeding/#sugar) [dead heading](/manual/care/feeding/#salt) [dead page](/manual/care/gone/)
[good slugged](/manual/care/damp-soil/) [good own-slug](/manual/hill/)
[dead old-slug](/manual/care/nest/) [dead draft](/manual/care/draft/) [good redirect](/manual/old/)
[good imported-redirect](/manual/older/) [good route](/manual/shop/) [good public](/manual/map.txt) [good top](#_top)
[good imported](#tools)
[good fallback](/manual/de/care/damp-soil/) [good translated](/manual/de/care/feeding/#zucker)
[dead untranslated](/manual/de/care/feeding/#sugar) [dead partial](/manual/_tools/)
[good dashes](/manual/care/feeding/#wet--dry) [good question](/manual/care/feeding/#why)

<LinkCard title="good card" href="care/feeding/" />
<LinkCard title="dead card" href="/manual/gone/" />"""),
    "src/content/docs/_tools.mdx": "## Tools\n\n[good from-partial](care/feeding/)\n",
    "src/content/docs/care/feeding.md": titled(
        "## Sugar\n## Wet -- dry\n## Why ?\n\n[good relative](../damp-soil/) [dead relative](./damp-soil/)\n"
        "[dead source](./nest.md)"
    ),
    "src/content/docs/care/Damp Soil.md": titled(""),
    "src/content/docs/care/nest.md": titled("", "slug: hill\n"),
    "src/content/docs/care/draft.md": titled("", "draft: true\n"),
    "src/content/docs/de/care/feeding.md": titled("## Zucker"),
    "src/content/docs/unbuilt.mdx": titled(
        "import A from './lost.mdx'\n\n[dead no-base](/care/feeding/)\n\n```js\nimport B from './b.mdx'\n```"
    ),
    "src/content/docs/unbuilt.md": titled("![good alias](@assets/ant.svg) [unsure written](/manual/cli/)"),
    "src/assets/ant.svg": SVG,
    ".gitignore": "cli.mdx\n",
    "src/pages/shop.astro": "<h1>Shop</h1>",
    "public/map.txt": "",
}

NEXTRA = {
    "package.json": "{}",
    "next.config.mjs": """import nextra from 'nextra'
export default nextra({contentDirBasePath: '/docs', search: false, codeHighlight: false})({
  output: 'export', images: {unoptimized: true}, experimental: {cpus: 1},
})""",
    "mdx-components.js": "export const useMDXComponents = () => ({wrapper: ({children}) => children})",
    "app/layout.jsx": NEXT_LAYOUT,
    "app/docs/[[...path]]/page.jsx": """import {generateStaticParamsFor, importPage} from 'nextra/pages'
export const generateStaticParams = generateStaticParamsFor('path')
export default async function Page({params}) {
  const {default: Content} = await importPage((await params).path)
  return <Content />
}""",
    "app/(shop)/prices/page.jsx": "export default function Page() { return <p>Free</p> }",
    "app/about/page.mdx": "## Us\n\n[good from-app](/docs/care/feeding)\n",
    "content/index.mdx": """import Tools from '../parts/tools.mdx'

## Food [#eat]

<Tools />

[good own-id](#eat) [dead replaced-id](#food) [good page](/docs/care/feeding#sugar) [dead page](/docs/gone)
[good route](/prices) [good app-page](/about#us) [dead app-heading](/about#them) [good public](/map.txt)
[good imported](#tools) [dead from-index](./care/feeding) [good from-index](./docs/care/feeding)
""",
    "parts/tools.mdx": "## Tools\n\n[good from-part](/docs/care/nest)\n",
    "content/care/feeding.md": "## Sugar\n\n[good source](./nest.mdx) [good relative](nest) [dead relative](../nest)\n",
    "content/care/nest.mdx": "# Nest\n",
    "public/map.txt": "",
}

FUMADOCS = {
    "package.json": "{}",
    "next.config.mjs": "import {createMDX} from 'fumadocs-mdx/next'\n"
    "export default createMDX()({output: 'export', experimental: {cpus: 1}})",
    "source.config.ts": "import {defineDocs} from 'fumadocs-mdx/config'\n"
    "export const docs = defineDocs({dir: 'content/manual'})\n",
    "lib/source.js": """import {loader} from 'fumadocs-core/source'
import {docs} from '../.source'
const route = '/guide'
export const source = loader({baseUrl: route, source: docs.toFumadocsSource()})""",
    "app/layout.jsx": NEXT_LAYOUT,
    "app/guide/[[...slug]]/page.jsx": """import {dirname} from 'node:path'
import {source} from '../../../lib/source'
export const generateStaticParams = () => source.generateParams()
export default async function Page({params}) {
  const page = source.getPage((await params).slug)
  const a = ({href, children}) => {
    const found = href.startsWith('.') && source.getPageByHref(href, {dir: dirname(page.path)})
    return <a href={found ? found.page.url : href}>{children}</a>
  }
  return <page.data.body components={{a}} />
}""",
    "content/manual/index.mdx": titled("""## Food [#eat]

<include>../tools.mdx</include>

[good own-id](#eat) [good grouped](/guide/feeding#sugar) [dead group](/guide/care/feeding) [good included](#tools)
[good source](./soil/damp.mdx) [dead source](./soil/gone.mdx) [dead heading](/guide/feeding#salt)"""),
    "content/tools.mdx": "## Tools\n",
    "content/manual/(care)/feeding.mdx": titled("## Sugar\n\n[good relative](./soil/damp) [dead relative](./damp)"),
    "content/manual/soil/damp.mdx": titled(""),
    "content/manual/unbuilt.mdx": titled("<include>./lost.mdx</include>"),
}

MINTLIFY = {
    "docs.json": """{"navigation": {"groups": [{"pages": ["start"]}, {"openapi": {"source": "a.json",
"directory": "api"}}]},
\t"redirects": {"$ref": "./moved.json"}}""",
    "moved.json": '[{"source": "/old/:slug*", "destination": "/care/:slug*"}, {"source": "a-*",'
    '"destination": "/start"}]',
    ".mintignore": "drafts/\n",
    "start.mdx": """import Tools from '/snippets/tools.mdx'
import Other from '/snippets/lost.mdx'

<Tools />

[good page](/care/feeding) [dead page](/care/gone) [dead suffix](/care/feeding.mdx) [good markdown](/care/feeding.md)
[good dot](/care/feeding#config-json) [dead github-slug](/care/feeding#configjson) [good slash](/care/feeding#in/out)
[good apostrophe](/care/feeding#what%E2%80%99s-new) [good repeat](/care/feeding#sugar-2)
[dead repeat](/care/feeding#sugar-1) [good underscore](/care/feeding#_meta) [dead underscore](/care/feeding#meta)
[good dollar](/care/feeding#%24ref-rules) [dead dollar](/care/feeding#ref-rules)
[good accordion](/care/feeding#more-food) [good imported](#tools) [good redirect](/old/feeding)
[dead redirect](/old/gone)
[good star](/a-b) [unsure endpoint](/api/ants/list) [dead ignored](/drafts/a) [good index](/care)
[unsure base](/docs/start)

<Card title="good card" href="care/feeding" icon="leaf" img="/images/lost.png" />
{/* <Card img="/images/hidden.png" /> */}
""",
    "care/index.mdx": "[good from-index](./feeding)",
    "care/feeding.mdx": "## Config.json\n## In/out\n## What's new\n## Sugar\n## Sugar\n"
    "## `_meta`\n## `$ref` rules\n<Accordion title='More food'>\n</Accordion>",
    "snippets/tools.mdx": "## Tools\n\n[good from-snippet](/start)",
    "drafts/a.mdx": "",
}

QUARTO = {
    "_quarto.yml": "project:\n  type: book\nbook:\n  title: Ants\n  search: false\n"
    "  chapters: [index.qmd, care/feeding.qmd]\n"
    "format:\n  html:\n    theme: none\n",
    "index.qmd": """# Start {-}

{{< include _tools.qmd >}}

[good source](care/feeding.qmd#sugar) [good output](care/feeding.html) [dead source](gone.qmd)
[good rooted](/care/feeding.qmd)
[good digits](care/feeding.qmd#ways-v1.2) [dead github-slug](care/feeding.qmd#2-ways-v12)
[good div](care/feeding.qmd#box)
[good included](#tools) [good chapter](#sec-salt) [dead label](#sec-gone) [good file](care/map.txt)
[good alias](old.html)
[good unnumbered](#nests) See @sec-salt, and write to ant@fig-tree.example.

<details>
<summary>
Code
</summary>
```python
a = 1

b = 2
```
</details>

[dead after-fence](nowhere.qmd)

## Nests {-}
""",
    "_tools.qmd": "## Tools\n\n[good from-include](care/feeding.qmd)\n",
    "care/feeding.qmd": "---\naliases: [../old.html]\n---\n# Food\n\n## Sugar\n\n## 2 ways v1.2\n\n"
    "## Salt {#sec-salt}\n\n"
    "::: {#box}\n[good in-div](../index.qmd)\n:::\n",
    "care/map.txt": "",
    "care/ant.png": "",
    "_unbuilt/old.html": '<a href="/care/feeding.html">good from-html</a>',
    "unbuilt.qmd": "![](care/ant)\n\n{{< include _lost.qmd >}}\n\n@fig-lost and @Fig-ant-2\n\n```{r}\n"
    "#| label: fig-ant\n'@fig-code'\n```\n",
}

MYST = {
    "myst.yml": "version: 1\nproject:\n  title: Ants\nsite:\n  template: ./theme\n",
    "theme/template.yml": "jtex: v1\ntitle: Bare\nfiles: [template.yml]\n",
    "index.md": """# Start

[good label](#soil) [dead label](#gone) [good heading](#sugar) [good file](care/01-feeding.md) [dead file](care/gone.md)
[good bare-file](care/01-feeding) [good in-file](care/01-feeding.md#sugar) [good option](#my-note) [good url](/feeding)
{ref}`good role <soil>` {ref}`dead role <clay>` {doc}`good doc <care/01-feeding.md>` [good download](care/map.txt)

:::{note}
[dead in-note](#nowhere)
:::

See @soil, [@wilson71], @fig-lost, [@lost99] and @my-lost Ask @jane-doe or ant@fig-tree.example. `@fig-code`
""",
    "care/01-feeding.md": "# Food\n\n(soil)=\n## Damp earth\n\n## Sugar\n\n:::{note}\n:label: my-note\nHello.\n:::\n",
    "care/map.txt": "",
    "books.bib": "@book{wilson71,\n title={Societies}, author={Wilson, E.}, year={1971}}\n",
    "unbuilt.md": "```{figure} lost.png\n```\n\n```{include} care/01-feeding.md\n```\n\n[unsure host](/shop/ants)\n",
}

ZOLA = {
    "config.toml": 'base_url = "https://ants.example"\ntaxonomies = [{name = "tags"}]\n'
    'ignored_content = ["*/README.md"]\n[languages.de]\n',
    "content/README.md": "[good on-github](../config.toml)",
    "static/old.html": '<a href="/care/feeding/">good from-static</a> <a href="/gone/">dead from-static</a>',
    "content/_index.md": """+++
+++
[good source](@/care/feeding.md#wet-dry) [dead source](@/gone.md) [dead heading](@/care/feeding.md#wet--dry)
[good accents](@/care/feeding.md#cafe) [good own-id](@/care/feeding.md#own)
[unsure script](@/care/feeding.md#ant-muravei)
[good url](/care/feeding/) [dead plain-source](care/feeding.md) [good dated](/care/big-nest/)
[dead dated](/care/2020-01-02-big-nest/)
[good asset](/care/big-nest/map.txt) [good path](/far/away/) [good alias](/old/) [dead draft](@/draft.md)
[good static](/logo.svg)
[good language](/de/care/feeding/) [dead language](/de/care/big-nest/) [unsure tag](/tags/soil/) [good shortcode](#clip)

{{ video(url="[a](b)") }}
""",
    "content/care/feeding.md": "+++\n+++\n## Wet & dry\n## Café\n## A {#own}\n## Ant муравей\n",
    "content/care/feeding.de.md": "+++\n+++\n",
    "content/care/2020-01-02-Big Nest/index.md": "+++\n+++\n[good colocated](map.txt) [good sibling](../feeding/)",
    "content/care/2020-01-02-Big Nest/map.txt": "",
    "content/care/ants/index.md": "+++\n+++\n",
    "content/care/ants/index.de.md": "+++\n+++\n[good translated-asset](map.txt)",
    "content/care/ants/map.txt": "",
    "content/moved.md": '+++\npath = "far/away"\naliases = ["old"]\n+++\n',
    "content/draft.md": "+++\ndraft = true\n+++\n",
    "templates/shortcodes/video.html": '<video id="clip"></video>',
    "static/logo.svg": SVG,
}

ELEVENTY = {
    "eleventy.config.mjs": """import {IdAttributePlugin, InputPathToUrlTransformPlugin} from '@11ty/eleventy'
export default function (config) {
  config.addPlugin(IdAttributePlugin)
  config.addPlugin(InputPathToUrlTransformPlugin)
  config.addPassthroughCopy({public: '/', 'art/*.svg': 'img'})
  const folder = 'src'
  return {dir: {input: folder}}
}""",
    ".eleventyignore": "src/drafts\n",
    "src/index.md": """[good page](/care/feeding/#sugar) [dead page](/care/gone/) [dead heading](/care/feeding/#salt)
[good source](care/feeding.md) [good permalink](/hill.html) [dead old-url](/care/nest/) [good by-data](/news/first/)
[dead by-data](/posts/first/) [good twin](/care/) [good copied](/map.svg) [good glob](/img/ant.svg)
[dead ignored](/drafts/a/)
[good template](/shop/) [dead unwritten](/hidden/)

{% comment %}[a](/nowhere/){% endcomment %}

{% capture intro %}
[dead captured](/nowhere/)
{% endcapture %}
{{ intro }}

{% capture codeSample %}[a](/no/){% endcapture %}
""",
    "src/care/care.md": "",
    "src/care/feeding.md": "## Sugar\n\n[good relative](../) [dead relative](feeding/)\n",
    "src/care/nest.md": "---\npermalink: hill.html\n---\n",
    "src/hidden.md": "---\npermalink: false\n---\n",
    "src/posts/posts.json": '{"permalink": "/news/{{ page.fileSlug }}/"}',
    "src/posts/first.md": "",
    "src/shop.njk": "Shop",
    "src/drafts/a.md": "",
    "src/unbuilt.md": "---\npermalink: /tags/{{ tag | slugify }}/\n---\n[unsure computed](/tags/soil/)",
    "public/map.svg": SVG,
    "art/ant.svg": SVG,
}

VUEPRESS = {
    "package.json": '{"type": "module"}',
    "docs/.vuepress/config.js": """import {viteBundler} from '@vuepress/bundler-vite'
export default {bundler: viteBundler(), theme: {name: 'bare'},
  pagePatterns: ['**/*.md', '!**/*.part.md', '!.vuepress']}""",
    "docs/.vuepress/client.js": """import {h} from 'vue'
import {Content} from 'vuepress/client'
const Layout = {render: () => h(Content)}
export default {layouts: {Layout, NotFound: {render: () => h('p')}}}""",
    "docs/README.md": """[good source](./care/feeding.md#wet-dry) [dead source](./care/gone.md)
[good page](/care/feeding.html)
[good readme](/care/) [dead github-slug](/care/feeding.md#wet--dry) [good digit](/care/feeding.md#2-ways)
[good permalink](/hill/) [good source-of-permalink](./care/nest.md) [good public](/map.txt)
[dead part](/care/a.part.html)

@[code](./care/dig.js)
""",
    "docs/care/README.md": "[good up](../README.md)",
    "docs/care/feeding.md": "## Wet & dry\n## 2 ways\n",
    "docs/care/nest.md": "---\npermalink: /hill/\n---\n[good from-permalink](./feeding.md)",
    "docs/care/a.part.md": "",
    "docs/care/dig.js": "",
    "docs/.vuepress/public/map.txt": "",
}

DOCUSAURUS_1 = {
    "website/package.json": "{}",
    "website/siteConfig.js": """module.exports = {
  title: 'Ants', tagline: 'Ants', url: 'https://ants.example', baseUrl: '/ants/', projectName: 'ants', favicon: 'a.svg',
  headerIcon: 'a.svg', headerLinks: [{doc: 'start', label: 'Start'}],
  colors: {primaryColor: '#000', secondaryColor: '#000'},
}""",
    "website/core/Footer.js": "module.exports = () => null",
    "website/sidebars.json": '{"docs": {"Care": ["start", "care/food"]}}',
    "website/static/a.svg": SVG,
    "docs/start.md": titled("""[good source](care/feeding.md#sugar) [dead heading](care/feeding.md#salt)
[good by-id](/ants/docs/care/food.html) [dead by-name](/ants/docs/care/feeding.html) [good bare](care/food)
[dead source](gone.md) [good static](/ants/a.svg) [good linked](care/feeding.md#nestsnest)"""),
    "docs/care/feeding.md": titled(
        "## Sugar\n## [Nests](nest)\n\n[good from-docs](start.md) [good beside](nest.md) [good asset](assets/map.txt)",
        "id: food\n",
    ),
    "docs/care/nest.md": titled("[dead unpublished](plan.txt)"),
    "docs/care/plan.txt": "",
    "docs/assets/map.txt": "",
}

DOCSIFY = {
    "docs/index.html": """<meta charset="utf-8"><div id="app"></div><script>window.$docsify = {
  alias: {'/old/(.*)': '/care/$1'}, plugins: [hook => hook.doneEach(() => { window.isShown = true })],
}</script><script src="docsify.min.js"></script>""",
    "docs/docsify.min.js": "",
    "docs/README.md": """[good page](care/feeding) [good source](care/feeding.md#sugar)
[good query](care/feeding?id=sugar)
[dead query](care/feeding?id=salt) [dead page](gone) [good folder](care/) [good alias](old/nest)
[good digit](care/feeding?id=_2-ways) [good own-id](care/feeding?id=mine) [good entity](care/feeding?id=wet-amp-dry)
""",
    "docs/care/README.md": "# Care",
    "docs/care/feeding.md": """## Sugar
## 2 ways
## Other :id=mine
## Wet & dry

[good from-root](care/nest.md) [dead beside](nest.md) [good here](#sugar) [good included](#tools) [good home](/)

![ant](ant.svg) ![ant](lost.svg)

[tools](tools.md ':include')
""",
    "docs/care/tools.md": "## Tools",
    "docs/care/nest.md": "# Nest",
    "docs/care/ant.svg": SVG,
}

DOCFX = {
    "docfx.json": """{"build": { // Comments are allowed.
  "content": [{"files": ["**/*.md"], "exclude": ["parts/**", "_site/**", "extra/**"]}, {"files": "*.md", "src": "extra",
"dest": "more"}],
  "resource": [{"files": ["images/**"]}], "overwrite": "parts/api*.md", "output": "_site", "template": ["theme"]}}""",
    "theme/conceptual.html.primary.tmpl": "<html><body>{{{conceptual}}}</body></html>",
    "index.md": """# Ants

[!INCLUDE [tools](parts/tools.md)]

[good source](care/feeding.md#sugar) [dead heading](care/feeding.md#salt) [dead source](gone.md)
[good output](care/feeding.html)
[good resource](images/map.txt) [dead unlisted](care/map.txt) [good mapped](extra/nest.md)
[good mapped-url](more/nest.html)
[good included](#tools) [good dot](care/feeding.md#v12) [good uid](xref:big-nest#walls)
[dead uid-heading](xref:big-nest#roof)

[!code-csharp[](care/map.txt#L1)]
""",
    "care/feeding.md": "# Food\n## Sugar\n## v1.2\n\n[good tilde](~/index.md) [dead tilde](~/feeding.md)\n\n"
    "# [Linux](#tab/linux)\n\nA\n\n---\n",
    "parts/tools.md": "## Tools\n\n[good from-include](../care/feeding.md)\n",
    "extra/nest.md": "---\nuid: big-nest\n---\n# Nest\n## Walls\n",
    "parts/api-unbuilt.md": "---\nuid: Ants\n---\n[good from-overwrite](~/index.md)",
    "images/map.txt": "",
    "care/map.txt": "a",
    "unbuilt.md": '[unsure host](/shop/ants)\n\n:::image type="content" source="images/lost.png":::\n\n'
    "[dead uid](xref:small-nest) ![dead rooted](/images/gone.png)",
    "images/unbuilt.html": '<a href="../care/feeding.html">good from-resource</a>',
}

ZENSICAL = {
    "zensical.toml": '[project]\nsite_name = "Ants"\ndocs_dir = "manual"\n',
    "manual/index.md": """## Food { #eat }
## Drink {: wide}

[good bare-attribute](#drink) [dead bare-attribute](#drink-wide)
[good own-id](#eat) [good source](care/feeding.md#wet-dry) [dead github-slug](care/feeding.md#wet--dry)

!!! note

    [dead in-note](gone.md)
""",
    "manual/care/feeding.md": "## Wet & dry\n",
}

GITBOOK = {
    ".gitbook.yaml": "root: ./docs/\nredirects:\n  old/food: care/feeding.md\n  old/nest: care/lost.md\n",
    "docs/SUMMARY.md": """* [good home](README.md)

## Daily care

* [good listed](care/README.md)
  * [good nested](care/feeding.md)
  * [good escaped](other/damp\\_soil.md)
* [dead listed](gone.md)
""",
    "docs/README.md": """[good folder](care/#ants) [good unlisted](notes.md) [dead source](care/gone.md)
[good code](../dig.py) [good signs](care/feeding.md#wet-and-dry)
[good digit](care/feeding.md#id-1.-usdsys.less-than-id-greater-than)
[good github-slug](care/feeding.md#wet--dry) [dead heading](care/feeding.md#salt) [good tab](care/feeding.md#big-ants)
[good url](/daily-care/care/damp_soil) [dead url](/daily-care/feeding) [good redirect](/old/food)
[dead suffix](care/feeding) [dead marked](/broken/pages/0123456789abcdefghij) [dead old-mark](broken-reference)
[unsure respelt](care/feeding.md#wet-and-d-ry)
[unsure id](/pages/0123456789abcdefghij) [good included](#tools) ![good picture](<.gitbook/assets/ant (1).png>)

{% content-ref url="lost.md" %}
[good in-card](care/feeding.md)
{% endcontent-ref %}

{% file src=".gitbook/assets/lost.zip" %}
{% include ".gitbook/includes/tools.md" %}

`{% file src="a.zip" %}` <picture><source srcset=".gitbook/assets/ant (1).png"></picture>
""",
    "docs/care/README.md": "## Ants",
    "docs/care/feeding.md": '## Wet & dry\n## 1. `$SYS.<id>`\n{% tab title="Big ants" %}\n{% endtab %}\n',
    "docs/other/damp_soil.md": "",
    "docs/notes.md": "",
    "docs/.gitbook/assets/ant (1).png": "",
    "docs/.gitbook/includes/tools.md": "## Tools\n\n[good from-include](../../care/feeding.md)",
    "dig.py": "",
}

WIKI = {
    "Home.md": """[[good page|Damp Soil]] [[dead page|Gone]] [[good case|damp soil#wet-dry]] [[Damp Soil]] [[lost]]
[[images/ant.png|alt=Ant]]
[good url](Damp-Soil#wet-dry) [dead heading](Damp-Soil#salt) [good dotted](./Why?) [dead url](Gone)
[unsure issues](../issues)
`[[code]]` ![ant](images/ant.png)
""",
    "care/Damp-Soil.md": "## Wet dry\n\n[good flat](Home) ![ant](images/ant.png)",
    "Why?.md": '<a id="Eggs"></a> [good written-id](#Eggs)',
    "images/ant.png": "",
}

OBSIDIAN = {
    ".obsidian/app.json": "{}",
    "Home.md": """[[Queen|good name]] [[queen#Wet & dry|good heading]] [[Queen#Salt|dead heading]] [[lost]]
![[ant.png|100]]
[[care/Queen#Eggs#Wet dry|good nested]] [[Queen#^egg-1|good block]] [[Queen#^egg-2|dead block]]
[[nest/Queen|dead folder]]
[[Why? v1.2|good marks]] [good markdown](Why%3F%20v1.2.md) [[Why?%20v1.2|dead escape]] [[#Here|good here]]
![[Queen#Eggs|good embed]]
%% [[Hidden]] %% `[[Code]]` <code>[[Tag]]</code> [[1]](Queen.md)

| a |
|---|
| [[Queen\\|good in-table]] |

## Here
""",
    "care/Queen.md": "# Eggs\n## Wet & dry\n\nMany. ^egg-1\n",
    "Why? v1.2.md": "",
    "files/ant.png": "",
}

SITES = {
    "starlight": STARLIGHT,
    "nextra": NEXTRA,
    "fumadocs": FUMADOCS,
    "mintlify": MINTLIFY,
    "quarto": QUARTO,
    "myst": MYST,
    "zola": ZOLA,
    "eleventy": ELEVENTY,
    "vuepress": VUEPRESS,
    "docusaurus1": DOCUSAURUS_1,
    "docsify": DOCSIFY,
    "docfx": DOCFX,
    "zensical": ZENSICAL,
    "gitbook": GITBOOK,
    "wiki": WIKI,
    "obsidian": OBSIDIAN,
}
