import pytest

from tests.support.generators import assert_agrees_with_build, repository, verdicts

BOOK = {
    "book.toml": "[book]\ntitle = 'Ants'\n[output.html.redirect]\n'/old.html' = 'nests/soil.html'\n",
    "src/SUMMARY.md": "- [Start](start.md)\n- [Nests](nests/README.md)\n  - [Soil](nests/soil.md)\n",
    "src/start.md": """# Start

[good source](nests/soil.md) [good page](nests/soil.html#dry-soil) [good index](nests/index.html) [good folder](nests/)
[good own-id](nests/soil.md#wet) [dead replaced-id](nests/soil.md#wet-soil) [good repeat](nests/soil.md#dry-soil-1)
[good code](nests/soil.md#the-vect-type) [good included](nests/soil.md#from-a-part) [dead heading](#gone)
[dead page](gone.html) [dead source](gone.md) [dead unlisted](draft.md) [dead readme](nests/README.md)
[good moved](old.html) [good dash](nests/soil.md#a--b) [good footnote](#footnote-n) A claim.[^n]
![good image](ant.png) ![dead image](gone.png)
[good term](#a-worker) [good repeated-term](#start-1) [good long-term](#on-two-lines) [dead meaning](#digs)

A `worker`
  : Digs.

    [dead in-definition](lost.md)

Start

: Here.
: Or there.

On two
lines
: Long.

[^n]: [good query](nests/soil.md?highlight=dry)
""",
    "src/nests/README.md": "# Nests\n\n[good up](../start.md#start)\n",
    "src/nests/soil.md": "# Dry soil\n## Wet soil {#wet}\n## Dry soil\n## The `Vec<T>` type\n{{#include ../part.md}}\n",
    "src/part.md": "## A -- b\n## From a part\n\n[good from-part](soil.md)\n",
    "src/draft.md": "# Draft\n",
    "src/ant.png": "",
}


@pytest.mark.service
def test_verdicts_equal_those_on_the_built_book(tmp_path):
    assert_agrees_with_build(tmp_path, BOOK, ["mdbook", "build"], "book")


def test_includes_sibling_books_and_ignore_comments(tmp_path):
    text = """[a](../std/index.html) [b](/gone.html) \\{{#include escaped.rs}}

{{#include a.rs:2:5}} <!-- antcrawl-ignore -->
{{#rustdoc_include b.rs:main}}

```md
<!-- antcrawl-ignore-file -->
```

<!-- antcrawl-ignore -->

{{#include c.rs}}
<!-- antcrawl-ignore-start -->
{{#include d.rs}}
<!-- antcrawl-ignore-end -->
{{#playground e.rs editable}}
"""
    files = {"book.toml": "", "src/SUMMARY.md": "- [A](a.md)\n- [Draft]()", "src/a.md": text}
    assert verdicts(repository(tmp_path, files)) == {
        "a.md": "ok",
        "../std/index.html": "unverified",
        "/gone.html": "broken",
        "b.rs": "broken",
        "e.rs": "broken",
    }
