"""What counts as a link in HTML and CSS."""

import pytest

from antcrawl import check
from tests.support.findings import broken, entry
from tests.support.replies import Reply, anchors, css, moved

LINKS = [
    "<A HREF=/x>",
    "<a href='/x' href='/second'>",
    '<a rel="nofollow" hidden href="/x">',
    '<map><area href="/x"></map>',
    '<img loading="lazy" src="/x">',
    '<image src="/x">',
    '<input type="image" src="/x">',
    '<script type="module" src="/x"></script>',
    '<link rel="shortcut icon" href="/x">',
    '<link rel="manifest" href="/x">',
    '<link rel="canonical" href="/x">',
    '<link rel="preload" as="image" imagesrcset="/x 2x">',
    '<video src="/x"></video>',
    '<video poster="/x"></video>',
    '<audio><source src="/x"></audio>',
    '<video><track src="/x"></video>',
    '<embed src="/x">',
    '<object data="/x"></object>',
    '<iframe src="/x"></iframe>',
    '<frameset><frame src="/x"></frameset>',
    '<iframe srcdoc="<img src=&quot;x&quot;>"></iframe>',
    '<div><template shadowrootmode="open"><a href="/x">go</a></template></div>',
    '<head><noscript><link rel="stylesheet" href="/x"></noscript></head>',
    '<body><noscript><iframe src="/x"></iframe></noscript>',
    '<svg><a href="/x"><text>go</text></a></svg>',
    '<svg><use xlink:href="/x#icon"/></svg>',
    '<svg><image href="/x"/></svg>',
    '<svg><foreignObject><img src="/x"></foreignObject></svg>',
    '<meta http-equiv="REFRESH" content="5;url=/x">',
    '<meta http-equiv="refresh" content="0 , URL = &quot;/x&quot; ">',
    '<meta http-equiv="refresh" content="1.5; /x">',
    '<p style="background: URL( &quot;/x&quot; )">',
    '<style>@import url("/x") print;</style>',
    '<table><a href="/x">go</a><tr><td></table>',
    '</body></html><a href="/x">',
    '<!--><a href="/x">',
    '<form action="/submit" method="post"><a href="/x">go</a></form>',
    pytest.param("<div>" * 20_000 + '<a href="/x">', id="deep blocks"),
    pytest.param("<table><tr><td><font>" * 1000 + '<a href="/x">', id="deep tables"),
    pytest.param("<p>" + "words " * 2_000_000 + '<a href="/x">', id="after 12 MB"),
]

NOT_LINKS = [
    '<!-- <a href="/x"> -->',
    "<script>document.write('<img src=\"/x\">')</script>",
    '<script type="text/template"><a href="/x"></script>',
    '<textarea><a href="/x"></textarea>',
    '<title><a href="/x"></title>',
    '<pre>&lt;a href="/x"&gt;</pre>',
    '<template><div><a href="/x">go</a><p style="background:url(/x)"></div></template>',
    '<link rel="PreConnect" href="/x">',
    '<link rel="dns-prefetch preconnect" href="/x">',
    '<form action="/x" method="POST"><button formaction="/x"></button></form>',
    '<a ping="/x">go</a>',
    '<base href="/x">',
    '<div href="/x" src="/x">',
    '<meta http-equiv="refresh" content="30">',
    '<meta name="refresh" content="0; url=/x">',
    '<img src="" srcset="">',
    '<svg><rect style="fill:url(#paint)"/><linearGradient id="paint"/></svg>',
]

STYLES = {
    "a{background:url(x)}": {"/css/x"},
    "a{background:url( 'x' ),URL(\"../y\")}": {"/css/x", "/y"},
    "@import 'x';@IMPORT url(y) layer(base);": {"/css/x", "/css/y"},
    "@import/**/'x';": {"/css/x"},
    'a{background:url("a(1).png")}': {"/css/a(1).png"},
    r"a{background:url(a\ b\29 .png)}": {"/css/a%20b).png"},
    'a{background:image-set("x" 1x, url(y) 2x, "z" type("image/avif"))}': {"/css/x", "/css/y", "/css/z"},
    '@font-face{src:local("Sans"),url(x?#iefix) format("eot")}': {"/css/x?"},
    "@media print{a{cursor:url(x) 1 1,auto}}": {"/css/x"},
    'a{content:"/*"}b{background:url(x)}c{content:"*/"}': {"/css/x"},
    "\ufeffa{background:url(ü)}": {"/css/%C3%BC"},
    "/* @import 'x'; url(y) */": set(),
    'a::after{content:"url(x)"}': set(),
    "@namespace svg url(/x);": set(),
    'a{filter:url(#blur);background:url("")}': set(),
    "a{background:url(\"data:image/svg+xml,<g fill='url(x)'/>\")}": set(),
}


@pytest.mark.parametrize("markup", LINKS)
def test_is_a_link(site, markup):
    site["/"] = markup
    assert broken(check(site.url), site) == {"/x"}


@pytest.mark.parametrize("markup", NOT_LINKS)
def test_is_not_a_link(site, markup):
    site["/"] = markup + anchors("/void")
    assert broken(check(site.url), site) == {"/void"}
    assert set(site.targets) == {"/", "/void"}


@pytest.mark.parametrize(
    ("srcset", "urls"),
    [
        ("/a 480w,/b 800w", {"/a", "/b"}),
        ("\n /a\t1.5x ,\n /b\n", {"/a", "/b"}),
        ("/a,b", {"/a,b"}),
        ("/c_fill,w_90/a 90w, /b?size=1,2 2x", {"/c_fill,w_90/a", "/b?size=1,2"}),
        (",, /a,, /b", {"/a", "/b"}),
        ("data:image/gif;base64,R0lG 1x, /a 2x", {"/a"}),
    ],
)
def test_srcset(site, srcset, urls):
    site["/"] = f'<img srcset="{srcset}">'
    assert broken(check(site.url), site) == urls


@pytest.mark.parametrize(("style", "urls"), STYLES.items())
@pytest.mark.parametrize("inline", [False, True])
def test_css(site, style, urls, inline):
    site["/css/"] = f"<style>{style}</style>" if inline else '<link rel="stylesheet" href="site.css">'
    site["/css/site.css"] = css(style)
    assert broken(check(f"{site.url}/css/"), site) == urls


def test_stylesheets_that_import_each_other(site):
    site["/"] = '<link rel="alternate stylesheet" href="/a.css">'
    site["/a.css"], site["/b.css"] = css("@import 'b.css';"), css("@import 'a.css';\n  i{mask:url(void.svg)}")
    report = check(site.url)
    (source,) = entry(report, "/void.svg").sources
    assert (source.page, source.line, source.raw) == (f"{site.url}/b.css", 2, "void.svg")
    assert report.summary.pages == 1


def test_stylesheet_resolves_against_where_it_lands(site):
    site["/"], site["/style"] = '<link rel="stylesheet" href="/style">', moved("/v3/all.css")
    site["/v3/all.css"] = css("a{background:url(void.png)}")
    assert broken(check(site.url), site) == {"/v3/void.png"}


def test_stylesheet_declares_its_encoding(site):
    site["/"] = '<link rel="stylesheet" href="/s.css">'
    site["/s.css"] = Reply('@charset "windows-1251";a{background:url(я)}'.encode("cp1251"), type="text/css")
    assert broken(check(site.url), site) == {"/%D1%8F"}


def test_framed_page_is_crawled(site):
    site["/"], site["/inner"] = '<iframe src="/inner"></iframe>', anchors("/void")
    assert broken(check(site.url), site) == {"/void"}
