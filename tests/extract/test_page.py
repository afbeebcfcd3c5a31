"""`Page`: decoding, selecting, and the main content."""

import pytest

from antcrawl import Page, UsageError
from antcrawl.model.body import body_from
from antcrawl.model.result import Result
from antcrawl.model.task import FetchResult, Task

PROSE = "Ants carry many times their weight, farm fungus, herd aphids, and build bridges of their bodies. " * 4
MENU = "<header>Banner</header><nav><a href=/>Menu</a></nav>"


def page(body, content_type="text/html", charset="utf-8"):
    kept = body_from(body.encode() if isinstance(body, str) else body)
    result = Result(200, content_type=content_type, charset=charset, digest=kept.digest)
    return Page.live(Task("http://a.test/docs/x", "a.test", 0), FetchResult(result, body=kept))


@pytest.mark.parametrize(
    ("text", "codec", "charset"),
    [
        ("<p>“é”", "cp1252", "iso-8859-1"),
        ("<meta charset=shift_jis><p>蟻①", "cp932", None),
        ("<p>蟻", "utf-16", "utf-8"),
        ("<p>蟻", "utf-8-sig", "no-such-charset"),
    ],
)
def test_html_is_decoded_as_a_browser_would(text, codec, charset):
    assert page(text.encode(codec), charset=charset).html == text


def test_select_gives_elements():
    [item] = page("<ul><li class=x>\n a <a href=/b>b</a></ul>").select("li.x")
    assert (item.tag, item.text, str(item), item.attr("class"), item.attr("id")) == ("li", "a b", "a b", "x", None)
    assert [link.html for link in item.select("a")] == ['<a href="/b">b</a>']
    with pytest.raises(UsageError, match="not a valid CSS selector"):
        page("").select("a[")


@pytest.mark.parametrize(
    "html",
    [
        f"{MENU}<div>Advert</div><main><h1>Ants</h1><p>{PROSE}</main><footer>Legal</footer>",
        f"{MENU}<h1>Ants</h1><div class=post><p>{PROSE}</div><div class=sidebar><a href=/a>Advert</a></div>",
        f"<header><h1>Ants</h1></header><p>{PROSE}<script>Legal()</script>",
    ],
)
def test_text_is_the_main_content_with_its_heading(html):
    ants = page(html)
    assert ants.text.split() == ["Ants", *PROSE.split()]
    assert ants.markdown.startswith("# Ants\n")
    assert ants.html == html


def test_cutting_the_content_leaves_the_page_whole_for_selectors():
    short = page(f"{MENU}<p>Hi")
    assert (short.text, short.select("nav a")[0].text) == ("Hi", "Menu")


def test_markdown_has_absolute_links_and_nothing_that_runs():
    html = "<base href=/b/><a href=c#d>x</a> <a href='javascript:go()'>y</a> &lt;script&gt;"
    markdown = page(html + "<table><tr><td><ul><li><img src=i onerror=go()></table>").markdown
    assert "[x](http://a.test/b/c#d)" in markdown
    assert "go()" not in markdown and r"\<script>" in markdown


def test_other_types_have_no_html():
    note, image = page("<p>é", "text/plain"), page(b"\x89PNG", "image/png")
    assert (note.text, note.html, note.select("p")) == ("<p>é", "", [])
    assert (image.text, image.markdown, image.body) == ("", "", b"\x89PNG")
