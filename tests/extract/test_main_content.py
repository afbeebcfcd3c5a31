"""What is kept of articles, manuals, forums and listings, and how it is written."""

import pytest

from antcrawl.extract.content.main_content import ContentRules
from antcrawl.extract.content.reading import Kind, PageBody, read_content

ARTICLE = '<meta property="og:type" content="article">'
TOPICS = ["queens", "workers", "soldiers", "larvae", "drones", "scouts", "nurses", "foragers"]


def read(html, **rules):
    return read_content(PageBody("http://a.test/", Kind.HTML, html.encode(), "utf-8"), ContentRules(**rules))


def prose(topic):
    return (
        f"The {topic} of a colony spend their days below the ground, and there the {topic} do most of their work. " * 2
    )


def paragraphs(topics):
    return "".join(f"<p>{prose(topic)}</p>" for topic in topics)


def assert_holds(text, wanted, unwanted=()):
    assert [part for part in wanted if part not in text] == [] == [part for part in unwanted if part in text]


def test_an_article_loses_what_surrounds_it_and_keeps_its_structure():
    body = (
        f"{paragraphs(TOPICS[:3])}<h2>Counts</h2><table><tr><th>Caste<th>Ants<tr><td>Queen<td>1</table>"
        f"<img src=/nest.png alt=Nest><div class=share-bar>Share this</div>{paragraphs(TOPICS[3:5])}"
    )
    found = read(
        f"{ARTICLE}<title>Castes | Daily</title><div><h1>Daily</h1><a href=/in>Sign in</a><img src=/logo.png></div>"
        f"<article><h1>Castes</h1><div class=entry-content>{body}</div></article>"
        f"<div class=comments><h3>Replies</h3><p>{prose('readers')}</div>"
    )
    assert found.markdown.startswith("# Castes\n")
    wanted = [*TOPICS[:5], "## Counts", "| Queen | 1 |", "![Nest](http://a.test/nest.png)"]
    assert_holds(found.markdown, wanted, ["Daily", "Sign in", "logo", "Share this", "Replies", "readers"])


@pytest.mark.parametrize("head", ["", ARTICLE])
@pytest.mark.parametrize(
    ("html", "wanted"),
    [
        (
            f"<article><div>{paragraphs(TOPICS)}</div><div><h2>Safety</h2></div><div><p>Unplug it.</p></div></article>",
            ["Safety", "Unplug it."],
        ),
        (
            f"<article><h1>Queens</h1>{paragraphs(['queens'])}</article><div><h2>More</h2>{paragraphs(TOPICS[1:])}</div>",
            ["The queens"],
        ),
        (
            "<h1>Thread</h1>"
            + "".join(f"<div class=post><a href=/u>ann</a><p>{prose(topic)}</div>" for topic in TOPICS)
            + "<div class=post><a href=/u>bob</a><p>Me too</div>",
            [*TOPICS, "Me too"],
        ),
        (
            "<h1>News</h1>"
            + "".join(f"<article><h2><a href=/{t}>On {t}</a></h2><p>{prose(t)}</article>" for t in TOPICS),
            [f"On {topic}" for topic in TOPICS],
        ),
        (
            f"<main><h1>Shop</h1><p>{prose('tools')}<ul>"
            + "".join(f"<li><a href=/{n}>Glass nest number {n} with a lid</a> €{n}9</li>" for n in range(30)),
            ["number 0 ", "number 29 ", "€299"],
        ),
        (
            "<article><h1>蟻</h1>"
            + "".join(f"<p>第{n}段。{'蟻は地面の下に巣を作り、仲間と暮らす。' * 3}" for n in range(5))
            + "<p>以上。",
            ["第0段", "第4段", "以上。"],
        ),
        (
            f"<main><h1>Use</h1>{paragraphs(TOPICS)}<section id=comments><h2>Comments</h2><pre># so</pre></section>"
            "<h2>See also</h2><ul><li><a href=/b>Bees</a></ul></main>",
            ["Comments", "# so", "See also", "Bees"],
        ),
        ("".join(f"<section class=with-ads><p>{prose(topic)}</section>" for topic in TOPICS), TOPICS),
        ("<main>Our group</main><main>" + paragraphs(TOPICS), TOPICS),
        ("<div id=app></div><noscript><h1>Thread</h1><p>Me too</noscript>", ["Me too"]),
    ],
    ids=[
        "sibling sections",
        "short article",
        "forum",
        "listing",
        "shop",
        "Japanese",
        "manual",
        "names",
        "mains",
        "app",
    ],
)
def test_nothing_is_lost(head, html, wanted):
    assert_holds(read(head + html).text, wanted)


@pytest.mark.parametrize(
    ("html", "fence"),
    [
        ("<table><tr><td class=linenos><pre>1\n2</pre><td><pre>if a:\n    b()</pre></table>", ""),
        ("<table><tr><td>1<td class=code>if a:<tr><td>2<td class=code>    b()</table>", ""),
        ("<pre><span class=linenos>1</span>if a:\n<span class=linenos>2</span>    b()</pre>", ""),
        ("<pre><code><span>if a:</span><br><span>    b()</span><br></code><button>Copy</button></pre>", ""),
        ("<pre data-language=py><code><div>if a:</div><div>    b()</div></code></pre>", "py"),
        (
            "<div class='highlight-python notranslate'><div class=highlight><pre>if a:\n    b()</pre></div></div>",
            "python",
        ),
        ("<div class=highlight-default><pre>if a:\n    b()</pre></div>", ""),
        ("<pre class='sourceCode python'>if a:\n    b()</pre>", "python"),
        ("<div role=tabpanel hidden><pre><code class=language-c++>if a:\n    b()</code></pre></div>", "c++"),
    ],
)
def test_code_keeps_its_lines_and_names_its_language(html, fence):
    found = read(f"<main>{html}</main>")
    assert (found.markdown, found.text) == (f"```{fence}\nif a:\n    b()\n```", "if a:\n    b()")


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2>Nests<a href=#nests>¶</a></h2>", "## Nests"),
        ("<h2><a href=#nests>Nests</a></h2>", "## [Nests](http://a.test/#nests)"),
        ("<p>a<p hidden>b<p style='display: none'>c<p aria-hidden=true>d<p class=sr-only>e", "a"),
        ("<p style='overflow: hidden; border: none'>a", "a"),
        ("<p>10<sup>3</sup> ants", "10^3 ants"),
        ("<p><math><mi>a</mi><annotation encoding=application/x-tex>a_1</annotation></math>", "`a_1`"),
        ("<p><ruby>蟻<rt>あり</rt></ruby>", "蟻"),
        (
            "<table><tr><th>a<th>b<th>c<tr><td rowspan=2>1<td colspan=2>2<tr><td>3<td>4</table>",
            "| a | b | c |\n| --- | --- | --- |\n| 1 | 2 |  |\n|  | 3 | 4 |",
        ),
        (
            "<table><tr><th>a<tr><td onclick=x()>b<pre>c\nd</pre><tr><td>e</table>",
            "b\n\n```\nc\nd\n```\n\n| a |\n| --- |\n| e |",
        ),
        ("<h2>1.&nbsp;Nests</h2>", "## 1. Nests"),
        ("<table><tr><td><h1>a</h1><p>b<td>c</table>", "# a\n\nb\n\nc"),
    ],
)
def test_markup_is_written_as_a_reader_sees_it(html, markdown):
    assert read(f"<main>{html}</main>").markdown == markdown


@pytest.mark.parametrize("row", ["<td>a", "<td colspan=999 rowspan=999>a", "<td>a<ul><li>b<table><tr><td>c</table>"])
def test_no_table_is_left_as_html(row):
    markdown = read(f"<main><table onclick=go()><tr>{'<th>h' * 9}{f'<tr>{row}' * 200}</table>").markdown
    assert "<" not in markdown and markdown.count("a") == 200


def test_a_page_that_is_hidden_until_its_scripts_run_is_kept():
    assert_holds(read(f"<div style='visibility:hidden'>{paragraphs(TOPICS)}</div>").text, TOPICS)


def test_selectors_override_the_choice():
    html = "<nav class=a>One <b>two</b><p class=a>Three</nav><main>Four<i>five</i></main>"
    assert read(html, content=".a", drop="b").text.split() == ["One", "Three"]
    assert read(html, content=".absent", drop="i").text == "Four"
    assert read(html, content="body").text.split() == ["One", "two", "Three", "Fourfive"]
    assert read(html, drop="html").text == ""


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            "<html lang=pt-BR><meta name=Description content=' On\nants '><meta name=author content=Ann>"
            "<meta property=article:published_time content=2026-03-01T09:30:00Z>"
            "<meta itemprop=dateModified content=2026/3/4>",
            ("On ants", "pt-BR", "Ann", "2026-03-01T09:30:00+00:00", "2026-03-04"),
        ),
        (
            '<meta property=article:author content=https://a.test/ann><script type=application/ld+json>{"@graph": ['
            '{"@type": "NewsArticle", "author": [{"@id": "#a"}, "Bob"], "datePublished": "2026-03-01",'
            '"inLanguage": "ja"},'
            '{"@id": "#a", "name": "Ann"}]}</script>',
            (None, "ja", "Ann, Bob", "2026-03-01", None),
        ),
        ("<meta name=date content=soon><script type=application/ld+json>{</script>On 2026-03-01", (None,) * 5),
    ],
)
def test_metadata_is_what_the_page_declares(html, expected):
    assert read(html).metadata == expected


def posts(form):
    texts = [paragraphs(TOPICS), "<p>Set the flag to 3.</p>", "<p>Thanks.</p>"]
    return "".join(form.format(number, text) for number, text in enumerate(texts))


@pytest.mark.parametrize(
    ("html", "wanted"),
    [
        ("<table><tr><td class=code>404<td>Not found<tr><td class=code>500<td>Broken</table>", "| 500 | Broken |"),
        ("<table><tr><td>5<td><b class=code>EIO</b> disk<tr><td>22<td><b class=code>EINVAL</b></table>", "| 22 |"),
        ("<main><pre>pip</pre><div class=tab-pane style='display:none'><pre>conda</pre></div></main>", "conda"),
        ("<main><button class=accordion>How to pay?</button><div>By card.</div></main>", "How to pay?"),
        ("<main><button aria-controls=b aria-expanded=false>Refund?</button><p id=b hidden>Yes</main>", "Yes"),
        (f"<header><h1>Ants</h1><p>In short: they dig.</header>{paragraphs(TOPICS)}", "they dig"),
        (f"{paragraphs(TOPICS)}<aside class=warning>Never feed them.</aside>", "Never feed them."),
        ("<p>10<sup>1.5</sup> and 2<sup>n+1</sup>", "10^1.5 and 2^(n+1)"),
        ("<nav><h1>Contents</h1><ul><li><a href=/a>Queens</a></ul></nav>", "Queens"),
        (f"<main>{paragraphs(TOPICS)}<div class=bio><h3>Ann</h3><p>She counts ants.</div></main>", "She counts"),
        (
            f"{ARTICLE}<article>{paragraphs(TOPICS)}<section class=recommendations><h2>Advice</h2><p>Dig deep.",
            "Dig deep.",
        ),
        (f"{ARTICLE}<article>{paragraphs(TOPICS)}<div class=authorization>{paragraphs(['keys'])}</div>", "The keys"),
        (f"{ARTICLE}<h1>Thread</h1>" + posts("<div class=topic-body>{1}</div>"), "Set the flag"),
        ("<h1>Thread</h1>" + posts("<table id=pid{}><tr><td><a href=/u>ann</a><td>{}</table>"), "Set the flag"),
    ],
    ids=lambda value: value[-16:],
)
def test_content_that_looks_like_something_else_is_kept(html, wanted):
    assert wanted in read(html).markdown


def pending(name, fallback="<p>Loading</p>"):
    return f'<!--$?--><template id="{name}"></template>{fallback}<!--/$-->'


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        (
            f'<main>{pending("B:0", "<!--$-->Wait<!--/$-->Loading")}<p>End</main><div hidden id="S:0">'
            '<template id="P:1">'
            f'</template></div><div hidden id="S:1"><p>One</p>{pending("B:2")}</div><div hidden id="S:3"><p>Two</div>'
            '<script>$RS("S:1","P:1");$RC("B:0","S:0")</script><script>$RR("B:2","S:3",[])</script>',
            "One\n\nTwo\n\nEnd",
        ),
        (
            f'<table><tr><th>A</tr>{pending("B:0", "<tr><td>Loading</tr>")}</table><table hidden><tbody id="S:0"><tr>'
            '<td>1</table><template data-rci data-bid="B:0" data-sid="S:0"></template>',
            "| A |\n| --- |\n| 1 |",
        ),
        (f'<main>{pending("B:0")}</main><script>$RC("B:0","S:0")</script>', "Loading"),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "`\\frac{1}{2}`"),
        ("<math><msup><mn>10</mn><mn>6</mn></msup><mn>3</mn><mo>%</mo></math>", "`10^6 3\\%`"),
        (
            "<math><mroot><msubsup><mi>x</mi><mi>i</mi><mn>12</mn></msubsup><mn>3</mn></mroot></math>",
            "`\\sqrt[3]{x_i^{12}}`",
        ),
        (
            "<math><mi>sin</mi><mfenced><mi>a</mi><mover><mi>b</mi><mo>^</mo></mover></mfenced></math>",
            "`sin (a,\\hat{b})`",
        ),
        ("<math><mmultiscripts><mi>C</mi><mprescripts/><none/><mn>14</mn></mmultiscripts></math>", "`{}^{14}C`"),
        (
            "<span class=mwe-math-element><span hidden><math alttext=x^2></math></span><img src=x.svg></span>",
            "`x^2`",
        ),
        ("<span class=MathJax_Preview>x2</span><script type=math/tex>x^2</script>", "`x^2`"),
        ("<img src=/blank.gif data-src=/a.png>", "![](http://a.test/a.png)"),
        ("<img src=/a.png data-lazy=true>", "![](http://a.test/a.png)"),
        ("<img src=data:, data-srcset='/s,1.png 90w, /l,1.png 800w'>", "![](http://a.test/l,1.png)"),
        ("<img src=/blank.gif srcset='/s.png 90w, /l.png 800w'>", "![](http://a.test/l.png)"),
        ("<img src=/blank.gif srcset=/a.png>", "![](http://a.test/a.png)"),
        ("<img src=/s.png srcset='/s.png 90w, /l.png 800w'>", "![](http://a.test/s.png)"),
        ("<img src=/s.png srcset='/l.png 2x'>", "![](http://a.test/s.png)"),
        ("<picture><source srcset=/a.webp><img></picture>", "![](http://a.test/a.webp)"),
        ("<img src=data:,> <noscript><img src=/a.png></noscript>", "![](http://a.test/a.png)"),
        ("<p>Ants</p><div id=cookie-bar>We use cookies. <a href=#>Got it</a></div>", "Ants"),
        ("<p>Ants</p><div role=dialog><h2>Your privacy</h2></div>", "Ants"),
        ("<div class=cookie-card>Oat cookies <button>Buy</button></div>", "Oat cookies"),
        ("<section id=cookie-consent><h2>Cookie consent</h2></section>", "## Cookie consent"),
        ("<main><div id=cookies><h2>Our cookies</h2><button>Accept all</button></div></main>", "## Our cookies"),
        ("<main><div class=warning id=cookie-size>A cookie is small<button>Copy</button></div>", "A cookie is small"),
        ("<main><p>Ants<div class=cookie-banner><h2>Cookies</h2><button>Accept</button></div></main>", "Ants"),
        ("<main><p>Ants<div class=cookie-notice>Vi bruger cookies<button>Fint</button></div></main>", "Ants"),
        ("<div class=cookie-card>Oat cookies<button>Allowances</button></div>", "Oat cookies"),
        ("<h2><a href=#b>Back to top</a></h2>", "## [Back to top](http://a.test/#b)"),
        ("<h2>Ants <a href=#b>Back to top</a></h2>", "## Ants"),
        ("<p>Ants<div id=respond><h3>Reply</h3><form>Name<textarea></textarea></form></div>", "Ants"),
        ("<p>Ants<div class=comment-respond><h3>Reply</h3><form>Name<input></form></div>", "Ants"),
        ("<main><p>Ants<div><a rel=prev href=a>Bees</a> <a rel=next href=c>Wasps</a></div></main>", "Ants"),
        ("<div>See <a rel=next href=c>wasps</a></div>", "See [wasps](http://a.test/c)"),
        ("<p>Ants<address class=footer>Generated by a tool</address>", "Ants"),
        ("<div id=masthead><h1>Ants</h1><p>They dig.</p></div><p>Deep", "# Ants\n\nThey dig.\n\nDeep"),
        ("<div id=titlearea><table><tr><td>Project 1.0</table></div><p>Ants", "Ants"),
        ("<p>Ants <a href='javascript:open()'>dig</a>", "Ants dig"),
        (
            "<div class=fragment><div class=line><span class=lineno>1</span>a&lt;b&gt;</div>\n"
            "<div class=line>  c_d</div><div class=ttc>A tip</div></div>",
            "```\na<b>\n  c_d\n```",
        ),
        ("<section id=respond><h2>Respond</h2><p>Say<form><input></form></section>", "## Respond\n\nSay"),
        ("<p>Ants</p><form>Name<textarea name=comment></textarea></form>", "Ants"),
        ("<form><h1>Ants</h1><textarea name=comment></textarea></form>", "# Ants"),
        ("<a class=mw-jump-link href=#n>Zur Navigation</a> <a href=#m>Skip to content</a><p>Ants", "Ants"),
        (
            "<p>Keyboard users need a <a href=#s>skip navigation</a> link.",
            "Keyboard users need a [skip navigation](http://a.test/#s) link.",
        ),
        ("<table class=nav><tr><td><a href=a><img src=p.png></a><td><a href=b><img src=n.png></a></table>Ants", "Ants"),
    ],
)
def test_content_is_what_a_reader_sees_and_came_for(html, markdown):
    assert read(html).markdown == markdown


DAY, LATER = "<time datetime=2024-04-24>Then</time>", "<time datetime=2025-01-02>Later</time>"


@pytest.mark.parametrize(
    ("html", "dates"),
    [
        (f"<article><h1>A</h1><p>By Ann, {DAY}<p>Updated {LATER}</article>", ("2024-04-24", "2025-01-02")),
        (
            f"<main><h1>A</h1><div class=wp-block-post-date>{DAY}</div><div class=comment>{LATER}</div>",
            ("2024-04-24", None),
        ),
        (
            f"<title>A | B</title><h1>B</h1><article><h2>A</h2>{DAY}</article><aside>{LATER}</aside>",
            ("2024-04-24", None),
        ),
        (f"<title>News</title><h1>News</h1><article><h2>A</h2><p class=posted-on>{DAY}</article>", (None, None)),
        (f"<article><h1>A</h1><p>The fair opens on {DAY}.</article>", (None, None)),
        (f"<article><h1>A</h1><div>{DAY}</div><div>{LATER}</div></article>", (None, None)),
        (f"<meta name=date content=2020-01-01><article><h1>A</h1>{DAY}</article>", ("2020-01-01", None)),
    ],
)
def test_only_a_pages_own_time_dates_it(html, dates):
    assert read(html).metadata[-2:] == dates
