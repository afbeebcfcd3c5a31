"""What excuses a failing link must not excuse one that is plainly dead."""

from pathlib import Path

import pytest

from antcrawl import check
from tests.support.changes import change, check_change, page, removed
from tests.support.repositories import check_files, git, written

PAGE = page("title: Nests")
ASTRO = "import s from '@astrojs/starlight'\nexport default {redirects: {%s}, integrations: [s({sidebar: ['nest']})]}"
PLUGINS = "export default {baseUrl: '/', presets: [['classic', {docs: {remarkPlugins: [%s]}}]]}"
OLD = "/docs/old/a /docs/old/b /docs/old/c"
DEAD = "[x](gone.md)"


def links(targets):
    return " ".join(f"[x]({target})" for target in targets.split())


def pages_in(folder, text=lambda name: PAGE):
    return {f"docs/{folder}/{name}.md": text(name) for name in "abc"}


@pytest.mark.parametrize(
    ("files", "broken"),
    [
        ({"docusaurus.config.js": PLUGINS % "remarkMath", "docs/i.md": links(OLD)} | pages_in("new"), OLD),
        ({"docusaurus.config.js": PLUGINS % "remarkMath, own", "docs/i.md": links(OLD)} | pages_in("new"), ""),
        (
            {
                ".eleventy.js": "",
                "index.md": links("/gone/ /old/a/ gone.md /deep-nests-and-hills/ /tags/soil/ /tags/a/b/"),
                "a.md": page("title: Deep Nests & Hills", "permalink: /{{ title | slugify }}/"),
                "b.md": page("pagination: {}", "permalink: /tags/{{ tag | slugify }}/"),
            },
            "/gone/ /old/a/ gone.md /tags/a/b/",
        ),
        (
            {
                ".eleventy.js": "",
                "a.md": "",
                "_data/site.json": '{"url": "/x/", "nav": [{"url": "/a/"}, {"url": "/gone/"}]}',
            },
            "/gone/",
        ),
        ({"config.toml": "base_url = '/'\nextra.menu = [{url = '@/gone.md'}]", "content/a.md": ""}, "@/gone.md"),
        ({"docfx.json": '{"build": {"content": [{"files": "*.md"}]}}', "a.md": links("/b.md /shop/a")}, "/b.md"),
        ({"wiki/Home.md": links("../src/gone.py ../issues ../blob/main/a.py")}, "../src/gone.py"),
        ({"third_party/README.md": DEAD, "third_party/a/README.md": "[x](b.md)"}, "gone.md"),
        ({"test/e2e/net/README.md": DEAD, "test/e2e/net/input.md": "[x](b.md)"}, "gone.md"),
        ({"handbook/templates/letters.md": DEAD}, "gone.md"),
        ({"astro.config.mjs": ASTRO % "'/nest': '/hill/'", "src/content/docs/hill.md": PAGE}, "nest"),
        (
            {
                "docs.json": '{"navigation": {"pages": ["nest"]},'
                ' "redirects": [{"source": "/nest", "destination": "/a"}]}',
                "a.mdx": PAGE,
            },
            "nest",
        ),
    ],
)
def test_only_the_dead_links_are_broken(files, broken):
    assert written(check_files(files).broken) == set(broken.split())


@pytest.mark.parametrize("steps", [[], [("add", "-A")], [("add", "-A"), ("commit", "-m", "Move")]])
def test_git_shows_that_a_whole_form_lost_its_pages(steps):
    site = {"docusaurus.config.js": PLUGINS % "own", "docs/i.md": links(OLD)}
    change(site | pages_in("old"), pages_in("new", lambda name: f"<- docs/old/{name}.md"))
    for words in steps:
        git(*words)
    assert written(check(".", no_external=True, processes=1).broken) == set(OLD.split())


@pytest.mark.parametrize(
    ("config", "text", "old", "name"),
    [
        ("_quarto.yml", "project: {type: website}\nwebsite:\n  sidebar:\n  - nest.qmd\n", "nest.qmd", "- big nest.qmd"),
        ("myst.yml", "project:\n  toc:\n  - file: nest.md\n", "nest.md", "file: big nest.md"),
        ("docs.json", '{"navigation": {"pages": ["nest"]}}', "nest.mdx", '["big nest"]'),
        ("astro.config.mjs", ASTRO % "", "src/content/docs/nest.md", "['big-nest']"),
    ],
)
def test_a_menu_is_mended_with_the_name_that_its_generator_reads(config, text, old, name):
    change({config: text, old: PAGE}, {old.replace("nest", "big nest"): f"<- {old}"})
    assert not check_change(fix=True).broken
    assert name in Path(config).read_text()


BY_TITLE = {".eleventy.js": "", "posts/posts.json": '{"permalink": "/{{ title | slugify }}/"}', "index.md": ""}
IMPORTED = {"docs.json": '{"navigation": {}, "redirects": {"$ref": "./moved.json"}}', "a.mdx": PAGE}


@pytest.mark.parametrize(
    ("files", "then", "lost"),
    [
        (BY_TITLE | {"posts/a.md": page("title: Big nests")}, {"posts/a.md": PAGE}, ["/big-nests/"]),
        (BY_TITLE | {"posts/a.md": page("title: Soil & sand")}, {"posts/a.md": None}, []),
        (IMPORTED | {"moved.json": '[{"source": "/old", "destination": "/a"}]'}, {"moved.json": "[]"}, ["/old"]),
    ],
)
def test_only_a_url_that_was_published_is_named_as_lost(files, then, lost):
    change(files, then)
    assert removed(check_change()) == lost


def test_a_script_that_names_a_deleted_folder_does_not_excuse_it():
    dead = "old/a.md old/b.md old/c.md"
    site = {"mkdocs.yml": "site_name: a", "docs/i.md": links(dead), "scripts/gen-toc.sh": "ls docs/old\n"}
    change(site | pages_in("old"), pages_in("old", lambda name: None))
    assert written(check(".", no_external=True, processes=1).broken) == set(dead.split())
