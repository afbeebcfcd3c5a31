import pytest

from tests.support.generators import assert_agrees_with_build, repository, verdicts

SITE = {
    "mkdocs.yml": """site_name: Ants
site_url: !ENV [ANTS_URL, "https://ants.example/manual/"]
theme: {name: material, font: false, custom_dir: theme}
exclude_docs: parts/
draft_docs: later.md
plugins:
  - blog
  - tags: {tags_hierarchy: true}
  - redirects: {redirect_maps: {old.md: nests/soil.md}}
markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - footnotes
  - md_in_html
  - pymdownx.arithmatex
  - pymdownx.blocks.admonition
  - pymdownx.blocks.caption
  - pymdownx.blocks.tab:
      alternate_style: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}
  - pymdownx.details
  - pymdownx.snippets
  - pymdownx.superfences
  - pymdownx.tabbed: {alternate_style: true}
  - pymdownx.emoji:
      emoji_index: !!python/name:material.extensions.emoji.twemoji
      emoji_generator: !!python/name:material.extensions.emoji.to_svg
""",
    "docs/index.md": """# Ants

[good source](nests/soil.md) [good url](nests/soil/) [good readme](nests/README.md) [good base](/manual/nests/)
[dead source](gone.md) [dead url](nests/gone/) [dead html](nests/soil.html)
[dead excluded](parts/tools.md) [good moved](old/) [good spaces](two words.md) [dead spaces](no words.md)
[good slug](nests/soil.md#cafe-co-a-b) [dead github-slug](nests/soil.md#café--co-a---b)
[good repeat](nests/soil.md#dry_1) [dead repeat](nests/soil.md#dry-1) [good own-id](nests/soil.md#wet)
[good emoji](nests/soil.md#done) [good block-id](nests/soil.md#damp) [good snippet](nests/soil.md#tools)
[good footnote](#fn:1) $F[g](w)$ A claim.[^1]

!!! note "With [dead in-title](gone.md)"

    [dead in-note](gone.md)

    === "One"

        [dead in-tab](gone.md)

        ```
        [code](gone.md)
        ```

??? tip
    - [good in-details](nests/soil.md)

Term
:   First.

    [dead in-definition](gone.md)

<div class="grid" markdown>
[dead in-div](gone.md)
</div>

[^1]: First.

    [dead in-footnote](gone.md)
""",
    "docs/two words.md": "# Two",
    "theme/logo.png": "",
    "docs/later.md": "# Later",
    "docs/tags.md": "# Tags\n\n<!-- material/tags -->\n",
    "docs/blog/index.md": "# Blog",
    "docs/blog/posts/a.md": "---\ndate: 2020-01-02\n---\n# A new nest!\n\n[good from-post](../../index.md)",
    "docs/blog/posts/b.md": "---\ndate: {created: 2020-01-03}\nslug: own\n---\n# B",
    "docs/blog/posts/c.md": "---\ndate: 2020-01-04\ndraft: true\n---\n# C",
    "docs/ids.md": """---
tags: [Nests/Dry soil]
---
# 首页
## 安装
## step_1
## step_1
## Taken
## Other { #taken }

[good first-number](#_1) [good second-number](#_2) [dead third-number](#_3) [good counted-on](#step_2)
[dead counted-anew](#step_1_1) [good after-own](#taken_1) [good tag-id](tags.md#tag:nests/dry-soil)
[good parent-tag](tags.md#tag:nests) [dead tag-id](tags.md#tag:gone) [good caption](#figure) [good attrs](#careful)
[good tab-id](#on-linux) [dead tab-id](#on-mars) [good post](../blog/2020/01/02/a-new-nest/) [dead draft](later.md)

Text.
/// figure-caption | #figure
A caption.
///

/// note
    attrs: {id: careful}
///

/// tab | On **Linux**
Text.
///
""",
    "docs/nests/README.md": "# Nests",
    "docs/nests/soil.md": """# Café & Co: a - b
## Dry
## Dry
## Wet soil { #wet .blue }
## :material-check: Done

``` { .sh #sample }
ls
```

[good fence-id](#sample)

Damp.
{: #damp }

![good image](../ant.png) <img src="../../ant.png" alt="good tag"> <img src="../ant.png" alt="dead tag">
<a href="README.md">dead source-in-tag</a> [good from-url](../../two%20words/) ![good of-theme](../logo.png)

--8<-- "docs/parts/tools.md"
""",
    "docs/parts/tools.md": "## Tools\n\n[good from-snippet](README.md) [dead from-snippet](tools.md)\n",
    "docs/ant.png": "",
}


@pytest.mark.service
def test_verdicts_equal_those_on_the_built_site(tmp_path):
    assert_agrees_with_build(tmp_path, SITE, ["mkdocs", "build"], "site", "https://ants.example/manual/")


TRANSLATED_PAGES = {
    ("en", "index.md"): "[good own](a.md#english) [dead other](a.md#deutsch) [good url](de/b/) [dead url](only/)",
    ("en", "a.md"): "# English",
    ("en", "b.md"): "# B",
    ("en", "nest.png"): "",
    ("de", "index.md"): "[good translated](a.md#deutsch) [dead original](a.md#english) [good fallback](b.md#b) "
    "![good picture](nest.png) [good only](only.md) [dead source](gone.md)",
    ("de", "a.md"): "# Deutsch",
    ("de", "only.md"): "# Nur",
}


@pytest.mark.service
@pytest.mark.parametrize(("structure", "form"), [("folder", "{0}/{1}.{2}"), ("suffix", "{1}.{0}.{2}")])
def test_verdicts_equal_those_on_a_translated_site(tmp_path, structure, form):
    languages = "[{locale: en, name: English, default: true}, {locale: de, name: Deutsch}]"
    plugin = f"i18n: {{docs_structure: {structure}, languages: {languages}}}"
    files = {"docs/" + form.format(code, *name.split(".")): text for (code, name), text in TRANSLATED_PAGES.items()}
    files["mkdocs.yml"] = f"site_name: Ants\nplugins:\n  - {plugin}\n"
    assert_agrees_with_build(tmp_path, files, ["mkdocs", "build"], "site")


def test_include_markdown_rewrites_the_links_of_what_it_includes(tmp_path):
    files = {
        "mkdocs.yml": "plugins: [include-markdown]",
        "docs/guide/a.md": '{% include-markdown ".parts/deep/b.md" %}',
        "docs/.parts/deep/b.md": '[a](../../guide/a.md) <img src="../../a.png"> [b](../../gone.md)',
        "docs/a.png": "",
    }
    good = dict.fromkeys([".parts/deep/b.md", "../../guide/a.md", "../../a.png"], "ok")
    assert verdicts(repository(tmp_path, files)) == good | {"../../gone.md": "broken"}


def test_what_the_build_may_make_is_unverified_and_the_rest_is_broken(tmp_path):
    files = {
        "mkdocs.yml": "markdown_extensions: [attr_list]\nplugins: [mkdocstrings, gen-files, macros]\n"
        "nav: [index.md, reference/]",
        ".gitignore": "/docs/cli.md",
        "docs/index.md": "[a](api.md#ants.Nest.dig) [b](api.md#gone) [c](cli.md#run) [d](reference/a.md)"
        " [e](guide/a.md) [g](../mkdocs.yml) [Nest][ants.Nest] [f](/blog/)",
        "docs/api.md": "::: ants.Nest\n\n## Version\n\n{{ version }}",
        "docs/fetched.md": "# Title\n\n{{ other_project }}\n",
        "docs/more.md": "[](){#here} [a](#here) [b](fetched.md#any)",
    }
    assert verdicts(repository(tmp_path, files)) == {
        "index.md": "ok",
        "reference/": "unverified",
        "api.md#ants.Nest.dig": "unverified",
        "#here": "ok",
        "fetched.md#any": "unverified",
        "api.md#gone": "broken",
        "cli.md#run": "unverified",
        "reference/a.md": "unverified",
        "guide/a.md": "broken",
        "/blog/": "broken",
        "../mkdocs.yml": "broken",
    }


def test_inherited_settings_and_another_slug_function(tmp_path):
    files = {
        "base.yml": "markdown_extensions:\n  pymdownx.snippets:\n  toc:\n"
        "    slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}",
        "mkdocs.yml": "INHERIT: base.yml\ndocs_dir: manual\nuse_directory_urls: false\nsite_name: !ENV [NAME, Ants]",
        "manual/a.md": '# Café & Co\n[a](a.html#café--co) [b](#cafe-co) [c](a/)\n\n--8<-- "gone.py:part"',
    }
    assert verdicts(repository(tmp_path, files)) == {
        "a.html#café--co": "ok",
        "#cafe-co": "broken",
        "a/": "unverified",
        "gone.py": "broken",
    }
