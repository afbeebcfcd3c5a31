"""Finding things in a page: CSS, XPath, JSON and JSON-LD."""

import pytest

import antcrawl
from antcrawl import UsageError
from tests.extract.test_page import page
from tests.support.replies import Reply, anchors, moved


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<table><tr><td>3<td>25</table>", "3 25"),
        ("one<br>two<p>three</p>four<ul><li>a<li>b</ul>", "one two three four a b"),
        ("<b>un</b><i>broken</i><!-- no -->ly", "unbrokenly"),
        ("a<script>b()</script><style>p{}</style> c", "a c"),
        ("<svg><text>1</text><text>2</text></svg>", "1 2"),
        ("<span>" * 400 + "deep", "deep"),
    ],
)
def test_text_keeps_words_apart_as_a_browser_does(html, text):
    assert page(f"<div>{html}</div>").select_one("div").text == text


def test_a_script_that_is_selected_gives_its_text():
    assert page("<script> a = '1  2'\nb() </script>").select_one("script").text == "a = '1  2'\nb()"


def test_markdown_of_a_row_keeps_its_cells_apart_and_an_image_loses_its_spaces():
    shop = page("<table><tr><td>3<td>25</table><img alt=a src=' /i.png '>")
    assert shop.select_one("tr").markdown.startswith("| 3 | 25 |")
    assert shop.select_one("img").markdown == "![a](http://a.test/i.png)"


@pytest.mark.parametrize("wrapping", ["/*<![CDATA[*/%s/*]]>*/", "<!-- %s -->", "//<![CDATA[\n[%s]//]]>", "%s;"])
def test_json_ld_as_sites_write_it(wrapping):
    block = wrapping % '{"name": "a\nb"}'
    assert page(f"<script type='Application/LD+JSON; charset=utf-8'>{block}</script>").json_ld == [{"name": "a\nb"}]


def test_selectors_work_on_xml():
    entry = "<item><link>u</link><pubDate><![CDATA[a<b]]></pubDate><g:price>3</g:price></item>"
    feed = page(f'\n<?xml version="1.0"?><feed xmlns="urn:a" xmlns:g="urn:g">{entry}</feed>', "application/atom+xml")
    assert feed.xpath("//item/link/text()") == ["u"]
    assert [one.text for one in feed.select(r"pubDate, g\:price")] == ["a<b", "3"]
    assert page("<r><name>A & B</name></r>", "text/xml").select_one("name").text == "A & B"


def test_an_element_has_a_resolved_url_and_markdown():
    shop = page(
        "<base href=/b/><div><h2>Tea</h2><a href='c#d'>é</a><img src=//cdn.test/i><a href='http://['>x</a></div>"
    )
    urls = [one.url for one in shop.select("h2, a, img")]
    assert urls == [None, "http://a.test/b/c#d", "http://cdn.test/i", None]
    card = shop.select_one("div")
    assert card.markdown.startswith("## Tea\n\n[é](http://a.test/b/c#d)")
    assert card.select_one("a").attr("href") == "c#d"
    assert card.select_one("table") is shop.select_one("table") is None


def test_xpath_always_gives_a_list():
    shop = page("<p><a href=x>one</a></p><a href=y>two</a>")
    assert [link.url for link in shop.xpath("//a")] == ["http://a.test/docs/x", "http://a.test/docs/y"]
    assert (shop.xpath("//a/@href"), shop.xpath("count(//a)"), shop.xpath("//b")) == (["x", "y"], [2], [])
    assert shop.select_one("p").xpath(".//a/text()") == ["one"]
    with pytest.raises(UsageError, match="not a valid XPath"):
        shop.xpath("//a[")
    with pytest.raises(UsageError, match="not a valid CSS"):
        shop.select_one("a[")


def test_json_and_json_ld():
    assert page('\ufeff{"a": ["é"]}', "text/plain").json() == {"a": ["é"]}
    with pytest.raises(ValueError, match="docs/x cannot be read as JSON"):
        page("<p>").json()
    blocks = ['{"@type": "A"}', "{oops", '{"@context": "x", "@graph": [{"@type": "B"}]}', '[{"@type": "C"}, 1]']
    html = "".join(f"<script type=application/ld+json>{block}</script>" for block in blocks)
    assert [thing["@type"] for thing in page(html).json_ld] == ["A", "B", "C"]


def test_a_start_keeps_its_body_whatever_its_type(site):
    site["/"], site["/api"] = anchors("/linked"), moved("/v2")
    site["/v2"] = site["/linked"] = Reply("[1]", type="application/json")
    antcrawl.crawl([site.url, site.url + "/api"], store="s.antcrawl")
    with antcrawl.open_store("s.antcrawl") as crawl:
        assert crawl[site.url + "/v2"].json() == [1]
        with pytest.raises(ValueError, match="not kept"):
            crawl[site.url + "/linked"].json()


@pytest.mark.parametrize("path", ["/author/4", "./4", "../4", "?page=2", "author/4", "4.html", "list.php?a=b.c"])
def test_a_path_cannot_be_added(site, path):
    with pytest.raises(UsageError, match="has no host"):
        antcrawl.Crawler(site.url).add(path)
    antcrawl.crawl(site.url, store="s.antcrawl")
    with pytest.raises(UsageError, match="has no host"):
        antcrawl.add("s.antcrawl", path)


def test_a_host_without_a_dot_can_be_added_to_its_own_crawl():
    crawler = antcrawl.Crawler("intranet/")
    for url in ("intranet/a", "https://wiki/a", "localhost/a", "wiki:8080", "a.example/b.php"):
        crawler.add(url)
    with pytest.raises(UsageError, match="has no host"):
        crawler.add("wiki/a")
