import pytest

from tests.support.generators import assert_agrees_with_build, repository, verdicts

SITE = {
    "docs/.vitepress/config.mts": """export default {
  title: 'Ants', // it's `small`
  base: '/manual/',
  ignoreDeadLinks: true,
  srcExclude: ['**/parts/*.md'],
  rewrites: { 'packages/:name/README.md': ':name/index.md' },
  themeConfig: { sidebar: { '/x/': { base: '/x/', items: [] } } },
}""",
    "docs/index.md": """# Ants

[good root](/guide/soil) [good source](./guide/soil.md) [good page](guide/soil.html) [good index](/guide/)
[dead page](/guide/gone) [dead source](gone.md) [dead doubled-base](/manual/guide/) [dead excluded](/guide/parts/tools)
[good rewritten](/nest/) [dead unrewritten](/packages/nest/README) [good public](/map.pdf) [dead public](/gone.pdf)
[good slug](/guide/soil#build-lib-cafe) [dead github-slug](/guide/soil#buildlib-café) [good digit](/guide/soil#_2-ways)
[good own-id](/guide/soil#wet) [good repeat](/guide/soil#dry-1) [good badge](/guide/soil#new)
[good emoji](/guide/soil#done)
[good included](/guide/soil#tools) ![good logo](/logo.svg) <a href="/manual/guide/">good tag</a>

::: tip
[dead in-note](gone)
:::
""",
    "docs/guide/index.md": "# Guide",
    "docs/guide/soil.md": """# `build.lib` (Café)
## 2 ways
## Wet soil {#wet}
## Dry
## Dry
## New <Badge text="beta" />
## Done :tada:

<!--@include: ./parts/tools.md-->
""",
    "docs/guide/parts/tools.md": "## Tools\n\n[good from-part](./soil#dry) [dead from-part](./tools)\n",
    "docs/packages/nest/README.md": "# Nest\n\n[good from-rewritten](../guide/)",
    "docs/public/map.pdf": "",
    "docs/public/logo.svg": "<svg/>",
}


@pytest.mark.service
def test_verdicts_equal_those_on_the_built_site(tmp_path):
    command = ["vitepress", "build", "docs"]
    assert_agrees_with_build(tmp_path, SITE, command, "docs/.vitepress/dist", "https://ants.example/manual/", "docs")


def test_assets_snippets_components_and_dynamic_routes(tmp_path):
    files = {
        ".vitepress/config.js": "const source = 'src'\nexport default defineConfig({ srcDir: source })",
        ".vitepress/theme/Team.vue": '<template><h2 id="team">Team</h2></template>',
        "src/index.md": "![a](./a.png) ![b](gone.png) [c](/kinds/red) [d](#team) [e](#gone) [f](api#any)\n\n"
        "<Team />\n\n<<< @/gone.js{2}\n\n```\n<<< @/example.js\n```\n\n<template #a>\n\n[g](/nowhere)\n\n</template>",
        "src/api.md": "<ApiTable />",
        "src/kinds/[kind].md": "",
        "src/a.png": "",
    }
    assert verdicts(repository(tmp_path, files)) == {
        "./a.png": "ok",
        "gone.png": "broken",
        "/kinds/red": "unverified",
        "#team": "ok",
        "#gone": "broken",
        "api#any": "unverified",
        "@/gone.js": "broken",
        "/nowhere": "broken",
    }


def test_a_config_with_its_own_slugify_leaves_only_the_spelling_of_ids_unknown(tmp_path):
    files = {
        ".vitepress/config/shared.ts": "export const shared = {markdown: {anchor: {slugify}}}",
        "a.md": "## Dry Soil (wet)\n\n## Nests\n[a](#Dry-Soil-wet-) [b](#nests) [c](#Wet-Soil) [d](#nests-gone)",
    }
    expected = {"#Dry-Soil-wet-": "unverified", "#nests": "ok", "#Wet-Soil": "broken", "#nests-gone": "broken"}
    assert verdicts(repository(tmp_path, files)) == expected


def test_an_own_slug_may_keep_code_and_git_may_ignore_a_section(tmp_path):
    files = {
        ".vitepress/config.ts": "export default {markdown: {anchor: {slugify}}}",
        ".gitignore": "api",
        "index.md": "## `useLink`\n\n```\n## Code\n```\n\n[a](#useLink) [b](#Code) [c](/api/)",
    }
    assert verdicts(repository(tmp_path, files)) == {"#useLink": "unverified", "#Code": "broken", "/api/": "unverified"}


def test_what_a_component_shows_follows_the_site(tmp_path):
    files = {
        ".vitepress/config.ts": "export default {srcExclude: ['steps/*']}",
        "Repl.vue": "<script>show(location.hash)</script>",
        "play.md": "<ClientOnly>\n  <Repl />\n</ClientOnly>",
        "steps/one.md": "[a](/play.html) [b](/play#grid) [c](/gone)",
        "steps/README.md": "[d](/Repl.vue)",
    }
    expected = {"/play.html": "ok", "/play#grid": "unverified", "/gone": "broken", "/Repl.vue": "ok"}
    assert verdicts(repository(tmp_path, files)) == expected
