"""Footnotes, mathematics, undefined references and MDX."""

import pytest

from antcrawl import check
from tests.support.generators import repository


@pytest.fixture
def places(tmp_path):
    """Gives (line, column, link) for each fault or warning in one file."""

    def run(name, text, **options):
        report = check(repository(tmp_path, {name: text}), no_external=True, **options)
        return sorted((one.line, one.column, one.raw) for link in report.links for one in link.sources)

    return run


def test_a_footnote_holds_links_in_all_its_paragraphs(places):
    text = "A.[^n] [a](#user-content-fn-n)\n\n[^n]: [b](b.md)\n\n    [c](c.md)\n\n        [code](d.md)\n\n[^m]: word\n"
    assert places("a.md", text) == [(3, 7, "b.md"), (5, 5, "c.md")]


def test_a_formula_holds_no_links_but_prices_do(places):
    text = "$F[g](w)$ and $$G[h](v)$$\n\n$$\n- H[i](u)\n$$\n\nFrom $5 [a](a.txt) to $10. $HOME/[b](b.md)/$x"
    assert places("a.md", text) == [(7, 9, "a.txt"), (7, 34, "b.md")]


def test_a_bare_url_in_brackets_is_no_link(places):
    text = "[https://a.example/] [see www.b.example/x] https://c.example/"
    assert places("a.md", text, all=True) == [(1, 44, "https://c.example/")]


def test_an_undefined_reference_is_a_warning_if_it_was_meant_as_one(tmp_path):
    text = "See [the guide][guide] and [Setup][]. Not a[ij][kl], [1][2], [a-z][0-9], [x][y], [done] or `[ab][cd]`."
    report = check(repository(tmp_path, {"a.md": text}))
    assert [(link.sources[0].column, link.sources[0].text, link.warnings[0].code) for link in report.links] == [
        (28, "Setup", "undefined-reference"),
        (5, "the guide", "undefined-reference"),
    ]
    assert report.summary.broken == 0
    assert check(tmp_path, ignore_warning="undefined-reference").links == []


MDX = """import {A} from './a.js'
export const pick = (list) => {

  return list[0](1)
}

<Tabs values={[
  {label: "a > b}"},

]}>
    <Tab>[a](a.md)</Tab>

      [b](b.md) {list[0](2)} <Link to="c.md">c</Link>
</Tabs>

> <img
>   src={require('./d.png').default} /> <a href={url}>e</a>

<Card title="F" href="./f.md" icon="g.png" />
{/* [comment](h.md)

*/}

{/* antcrawl-ignore */}
[i](i.md)

[j](j.md) {/* antcrawl-ignore */}

<a id="here" />

[k](#here) [l](#own) [m](#title)

## Title {#own}
"""


def test_mdx_has_links_in_its_tags_and_none_in_its_scripts(places):
    assert places("x.mdx", MDX) == [
        (11, 10, "a.md"),
        (13, 7, "b.md"),
        (13, 30, "c.md"),
        (16, 3, "./d.png"),
        (19, 1, "./f.md"),
        (31, 22, "#title"),
    ]


def test_mdx_that_is_never_closed_hides_no_links(places):
    assert places("x.mdx", "<A b={\n\n{ open\n\n[a](a.md)") == [(5, 1, "a.md")]
