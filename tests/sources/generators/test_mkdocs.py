import pytest

from tests.support.generators import assert_agrees_with_build, repository, verdicts

SITE = {
    "mkdocs.yml": """site_name: Ants
site_url: https://ants.example/manual/
theme: {name: material, font: false}
exclude_docs: parts/
plugins:
  - redirects: {redirect_maps: {old.md: nests/soil.md}}
markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - footnotes
  - md_in_html
  - pymdownx.arithmatex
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
<a href="README.md">dead source-in-tag</a> [good from-url](../../two%20words/)

--8<-- "docs/parts/tools.md"
""",
    "docs/parts/tools.md": "## Tools\n\n[good from-snippet](README.md) [dead from-snippet](tools.md)\n",
    "docs/ant.png": "",
}


@pytest.mark.service
def test_verdicts_equal_those_on_the_built_site(tmp_path):
    assert_agrees_with_build(tmp_path, SITE, ["mkdocs", "build"], "site", "https://ants.example/manual/")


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
        "a/": "broken",
        "gone.py": "broken",
    }
