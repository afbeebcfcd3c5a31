"""`--fix` writes a link in the form that its generator needs, or leaves it."""

from pathlib import Path

import pytest

from tests.support.repositories import check_files, commit_files

BODY = "## Sugar\n\nAnts dig where the soil is damp.\n\nThey carry each grain outside.\n\nThe heap grows by day.\n"
STARLIGHT = {"astro.config.mjs": "import s from '@astrojs/starlight'\nexport default {base: '/m', integrations: []}"}
NEXTRA = {"next.config.js": "require('nextra')({contentDirBasePath: '/docs'})"}
FUMADOCS = {
    "source.config.ts": "import 'fumadocs-mdx/config'\nexport const docs = defineDocs({})",
    "lib/source.ts": "export const source = loader({baseUrl: '/docs', source: docs.toFumadocsSource()})",
}
ZOLA, DOCSIFY = (
    {"config.toml": 'base_url = "/"'},
    {"docs/index.html": "<script>$docsify = {}</script>", "docs/README.md": ""},
)
VAULT = {".obsidian/app.json": "{}"}


@pytest.mark.parametrize(
    ("config", "folder", "new", "link", "fixed"),
    [
        (
            STARLIGHT,
            "src/content/docs/",
            "care/Big Meal.md",
            "[a](/m/care/food/#sugar)",
            "[a](/m/care/big-meal/#sugar)",
        ),
        (STARLIGHT, "src/content/docs/", "meal.md", "[a](../food/)", "[a](../../meal/)"),
        (NEXTRA, "content/", "meal.md", "[a](/docs/care/food)", "[a](/docs/meal)"),
        (FUMADOCS, "content/docs/", "(new)/meal.md", "[a](/docs/care/food)", "[a](/docs/meal)"),
        ({"docs.json": '{"navigation": {}}'}, "", "meal.md", "[a](/care/food)", "[a](/meal)"),
        ({"_quarto.yml": ""}, "", "meal.md", "[a](food.html)", "[a](../meal.html)"),
        ({"myst.yml": ""}, "", "meal.md", "[a](food.md#sugar)", "[a](../meal.md#sugar)"),
        (ZOLA, "content/", "meal.md", "[a](@/care/food.md)", "[a](@/meal.md)"),
        (ZOLA, "content/", "Big Meal.md", "[a](/care/food/)", "[a](/big-meal/)"),
        ({"eleventy.config.js": ""}, "", "meal.md", "[a](/care/food/)", "[a](/meal/)"),
        ({"docs/.vuepress/config.js": ""}, "docs/", "meal.md", "[a](./food.md)", "[a](../meal.md)"),
        (DOCSIFY, "docs/", "care/meal.md", "[a](care/food?id=sugar)", "[a](care/meal?id=sugar)"),
        ({"docfx.json": "{}"}, "", "meal.md", "[a](~/care/food.md)", "[a](../meal.md)"),
        ({"Home.md": "", "_Sidebar.md": ""}, "", "care/Big-Meal.md", "[[a|food]]", "[[a|Big-Meal]]"),
        ({"Home.md": "", "_Sidebar.md": ""}, "", "other/Meal.md", "[a](food)", "[a](Meal)"),
        (VAULT, "", "care/Big Meal.md", "[[food|a]]", "[[Big Meal|a]]"),
        (VAULT, "", "care/Big Meal.md", "[a](food.md)", "[a](Big%20Meal.md)"),
        (VAULT, "", "care/Big Meal.md", "[[food#Sugar|a]]", "[[Big Meal#sugar|a]]"),
        ({".gitbook.yaml": ""}, "", "meal.md", '{% content-ref url="food.md" %}', '{% content-ref url="../meal.md" %}'),
        # Another program may publish these files by other rules.
        (VAULT | {"quartz.config.ts": ""}, "", "care/meal.md", "[[food]]", "[[food]]"),
        (STARLIGHT, "src/content/blog/", "meal.md", "[a](food.md)", "[a](food.md)"),
    ],
)
def test_a_link_follows_a_moved_page(config, folder, new, link, fixed):
    page = Path(folder, "care/page.md")
    commit_files(config | {str(page): link + "\n", folder + "care/food.md": BODY})
    commit_files({folder + "care/food.md": None, folder + new: BODY})
    check_files({}, fix=True)
    assert page.read_text() == fixed + "\n"


@pytest.mark.parametrize(
    ("config", "link", "fixed"),
    [
        ({"docs.json": '{"navigation": {}}'}, "[a](/food#sugar)", "[a](/food#sugar-v1-2)"),
        ({"_quarto.yml": ""}, "[a](food.md#sugar)", "[a](food.md#sugar-v1.2)"),
        ({"eleventy.config.js": ""}, "[a](/food/#sugar)", "[a](/food/#sugar)"),  # A plugin decides its ids.
    ],
)
def test_a_link_follows_a_renamed_heading(config, link, fixed):
    commit_files(config | {"page.md": link + "\n", "food.md": BODY})
    commit_files({"food.md": BODY.replace("Sugar", "Sugar v1.2")})
    check_files({}, fix=True)
    assert Path("page.md").read_text() == fixed + "\n"
