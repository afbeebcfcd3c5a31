"""A copy of a site: its names, its links, and how it opens from disk."""

from codecs import BOM_UTF8
from pathlib import Path

import pytest

import antcrawl
from antcrawl.output.exports.site.names import name_for
from tests.support.browser import launched_browser
from tests.support.crawls import STORE
from tests.support.replies import Reply, anchors, css, moved, text

COPY = Path("copy")
PROSE = "<main>" + "The colony keeps its brood in the warmest chamber and moves it twice a day. " * 9 + "</main>"
PNG = Reply(b"\x89PNG\r\n", type="image/png")


def copied(site, start="/", **options):
    antcrawl.crawl(site.url + start, store=STORE, processes=1, **{"assets": True, "no_external": True, **options})
    return antcrawl.export(STORE, COPY, "site")


def files():
    return {file.relative_to(COPY).as_posix() for file in COPY.rglob("[!.]*") if file.is_file()}


def script(code):
    return Reply(code, type="text/javascript")


def svg(markup):
    return Reply(f'<svg xmlns="http://www.w3.org/2000/svg">{markup}</svg>', type="image/svg+xml")


@pytest.mark.parametrize(
    ("target", "media_type", "name"),
    [
        ("/", "text/html", "index.html"),
        ("/?p=7", "text/html", "index-p-7.html"),
        ("/a/b.htm", "text/html", "a/b.htm"),
        ("/shop.php?id=3&x=a+b", "text/html", "shop-id-3-x-a-b.html"),
        ("/wiki/File:Nest.png", "text/html", "wiki/File_Nest.png.html"),
        ("/caf%C3%A9/a%2Fb", "text/html", "café/a_b.html"),
        ("/con/..%2F..%2Fx./.git/nul", "text/html", "_con/_._.._x_/_git/_nul.html"),
        ("/हिन्दी/น้ำ", "text/html", "हिन्दी/น้ำ.html"),
        ("/style.css?ver=6", "text/css", "style.css"),
        ("/load.php?only=styles", "text/css", "load-only-styles.css"),
        ("/react@18.2", "text/javascript", "react@18.2.js"),
        ("/avatar?u=3", "image/webp", "avatar-u-3.webp"),
        ("/photo.JPG?w=3", "image/jpeg", "photo.JPG"),
        ("/feed/", "application/rss+xml", "feed/index.xml"),
        ("/a.tar.gz", "application/gzip", "a.tar.gz"),
        ("/setup.py", "text/plain", "setup.py"),
        ("/source.php", "text/plain", "source.txt"),
        ("/source.html", "text/plain", "source.html.txt"),
        ("/" + "x" * 300, "text/html", "x" * 100 + ".html"),
    ],
)
def test_names(target, media_type, name):
    assert name_for("https://a.test" + target, media_type, "a.test") == name


# Each is a part of the page /d/page as served, and as copied. SITE stands for the site's origin.
MARKUP = [
    ("<A HREF = '/d/#top' class=x>", "<A HREF = 'index.html#top' class=x>"),
    ("<a href=/>\r\n<a\r\nhref=/old#own>", "<a href=../index.html>\r\n<a\r\nhref=index.html#own>"),
    ('<a href="/moved#own">', '<a href="index.html#there">'),
    ('<a href="SITE/d/?utm_source=x">', '<a href="index.html">'),
    ('<a href="gone?a=1&amp;b=2#x">', '<a href="SITE/d/gone?a=1&amp;b=2#x">'),
    ('<a href="//other.test/x">', '<a href="http://other.test/x">'),
    ('<a href="#x"><a href=""><a href="mailto:a@b"><!-- <a href="/"> -->/i.png &copy;', None),
    ("<b><a href=/><p>x</b>y</a>", "<b><a href=../index.html><p>x</b>y</a>"),
    (
        '<img srcset="/i.png 1x,/i.png?v=2  2x" data-src=/i.png>',
        '<img srcset="../i.png 1x,../i.png  2x" data-src=../i.png>',
    ),
    ("""<p style='background: url("/i.png")'>""", """<p style='background: url("../i.png")'>"""),
    (
        "<style>\r\na{b:url(/i.png) url('/n\\'o')}</style>",
        "<style>\r\na{b:url(../i.png) url('SITE/n\\000027o')}</style>",
    ),
    ("<noscript><img src=/i.png></noscript>", "<noscript><img src=../i.png></noscript>"),
    ("<template><img src=/i.png></template>", "<template><img src=../i.png></template>"),
    ("<svg><image xlink:href='/i.png'/></svg>", "<svg><image xlink:href='../i.png'/></svg>"),
    ('<iframe srcdoc="<img src=/i.png>"></iframe>', '<iframe srcdoc="&lt;img src=../i.png>"></iframe>'),
    ('<meta http-equiv=refresh content="5; url=/">', '<meta http-equiv=refresh content="5; url=../index.html">'),
    ("<form action=/find.html></form>", "<form action=../find.html></form>"),
    ("<form action=/find.html method=post></form>", "<form action=SITE/find.html method=post></form>"),
    ("<link rel=search href=/find.html>", "<link rel=search href=../find.html>"),
    ('<a href="/view.html?file=a#b">', '<a href="../view.html?file=a#b">'),
    ("<script src=file:///usr/a.js></script>", "<script src=about:invalid></script>"),
    (
        "<script>self.__next_f=[]</script><script src=/r.js></script>",
        '<script>self.__next_f=[]</script><script type="text/plain" src=SITE/r.js></script>',
    ),
    (
        "<div id=__nuxt></div><script type=module>a()</script>",
        '<div id=__nuxt></div><script type="text/plain">a()</script>',
    ),
    ("<form action=/find></form>", "<form action=SITE/find></form>"),
    ('<link rel=stylesheet href=/s.css?ver=6 integrity="x" crossorigin>', "<link rel=stylesheet href=../s.css>"),
    ('<script src=https://other.test/s.js integrity="x" crossorigin></script>', None),
    (
        '<base href="/" target=_top><a href="#x"><img src=i.png>',
        '<base target=_top><a href="../index.html#x"><img src=../i.png>',
    ),
]


def test_only_links_change(site):
    site.routes = {
        f"/d/page{n}": "<meta charset=utf-8>é" + old.replace("SITE", site.url) for n, (old, _) in enumerate(MARKUP)
    }
    site.routes |= {"/": anchors(*site.routes), "/d/": "<p>D", "/old": moved("/d/"), "/moved": moved("/old#there")}
    site.routes |= {"/i.png": PNG, "/i.png?v=2": PNG, "/s.css?ver=6": css("@import '/d/t.css'; a{b:url(i.png#x)}")}
    site["/find.html"], site["/find.js"] = "<script src=find.js></script>", script("")
    site["/view.html"] = site["/view.html?file=a"] = "<a href=view.html></a><script></script>"
    site["/d/t.css"] = css("a{b:url( /i.png )}")
    copied(site)
    for number, (old, new) in enumerate(MARKUP):
        expected = "<meta charset=utf-8>é" + (new or old).replace("SITE", site.url)
        assert (COPY / f"d/page{number}.html").read_bytes().decode() == expected
    assert (COPY / "s.css").read_text() == "@import 'd/t.css'; a{b:url(i.png#x)}"
    assert (COPY / "d/t.css").read_text() == "a{b:url( ../i.png )}"
    assert (COPY / "i.png").read_bytes() == PNG.body
    others = {"index.html", "d/index.html", "d/t.css", "s.css", "i.png", "find.html", "find.js", "view.html"}
    assert {name for name in files() if "page" not in name} == others


def test_a_file_tells_its_encoding(site):
    cases = {
        "/header": (Reply("é"), BOM_UTF8 + "é".encode()),
        "/latin": (Reply(b"<meta charset=latin1>\xe9", type="text/html"), "<meta charset=utf-8>é".encode()),
        "/wide": (Reply("<p>é".encode("utf-16"), type="text/html"), BOM_UTF8 + "<p>é".encode()),
        "/xml": (
            Reply(b"<?xml encoding='latin1'?><script/>\xe9<a href='/'/>", type="application/xhtml+xml"),
            BOM_UTF8 + "<?xml encoding='utf-8'?><script></script>é<a href='index.html'/>".encode(),
        ),
        "/sheet": (Reply(b"/*\xe9*/", type="text/css; charset=latin1"), BOM_UTF8 + "/*é*/".encode()),
    }
    site.routes = {"/": anchors(*cases)} | {target: reply for target, (reply, _) in cases.items()}
    copied(site)
    assert {f"/{file.stem}": file.read_bytes() for file in COPY.glob("[!.i]*")} == {
        target: expected for target, (_, expected) in cases.items()
    }


def test_clashing_names_and_copies(site):
    canonical = "<link rel=canonical href=/post>"
    site.routes = {"/Ant": "<p>Genus", "/ant": "<p>Insect", "/A/x": "<p>1", "/a/y": "<p>2", "/ant.html/z": "<p>3"}
    site.routes |= {"/post": canonical + PROSE, "/?p=7": canonical + PROSE, "/post?page=2": canonical + "<main>More"}
    site["/post/more"] = canonical + PROSE + "<footer id=more></footer>"
    site["/"] = site["/index.html"] = anchors(*site.routes, "/index.html")
    copied(site)
    links = [line.split('"')[1] for line in (COPY / "index.html").read_text().splitlines()]
    assert links[:2] == ["Ant.html", next(name for name in files() if name.startswith("ant~"))]
    assert links[2:5] == ["A/x.html", "A/y.html", "ant.html_/z.html"]
    assert links[5:] == ["post.html", "post.html", "post-page-2.html", "post/more.html", "index.html"]
    assert files() == set(links)


def test_notes_count_what_is_not_kept(site, outside):
    site["/robots.txt"] = text("User-agent: *\nDisallow: /theme/")
    outside["/i.png"] = PNG
    site["/docs/"] = f"<link rel=stylesheet href=/theme/a.css><img src={outside.url}/i.png>" + anchors("gone", "/shop")
    summary = copied(site, "/docs/", no_external=False)
    assert summary.left_out == {"forbidden by robots.txt": 1, "broken on the site": 1, "not followed": 1}
    assert f"the pages load 1 file that the copy lacks, such as {site.url}/theme/a.css" in summary.notes[1]
    assert files() == {"index.html", "docs/index.html", f"other-hosts/127.0.0.2_{outside.port}/i.png"}
    assert 'content="0; url=docs/index.html"' in (COPY / "index.html").read_text()


def test_a_crawl_without_assets_is_told_of_them(site):
    site["/"] = "<img src=i.png>"
    assert copied(site, assets=False).left_out == {"not downloaded (crawl with --assets)": 1}


@pytest.mark.service
def test_it_works_from_disk_and_on_a_host(site, serve):
    site["/"] = moved("/app/")
    site["/app/"] = """<meta http-equiv=Content-Security-Policy content="style-src https://cdn.test">
        <link rel=stylesheet href=/s.css?v=1 integrity=sha256-x crossorigin><link rel=modulepreload href=/js/lib.js>
        <script type=importmap>{"imports": {"lib": "/js/lib.js?v=2", "more/": "/js/"}}</script>
        <script type=module src=/js/main.js crossorigin></script>
        <script type=module>import {seen} from "more/lib.js?v=2"; document.title = seen.join()</script>
        <p>é</p><svg><use href="/icons.svg#ant"/></svg>"""
    site["/js/main.js"] = script(
        'import {seen} from "lib"; import word from "/word.json" with {type: "json"};'
        'seen.push(word, new URL("x", import.meta.url).pathname.split("/").at(-2))'
    )
    site["/js/lib.js"] = site["/js/lib.js?v=2"] = script("export const seen = ['é']")
    site["/word.json"] = Reply('"ant"', type="application/json")
    site["/s.css?v=1"] = css("p {color: red; mask-image: url(mask.svg)}")
    site["/mask.svg"] = svg("<rect width='9' height='9'/>")
    site["/icons.svg"] = svg("<symbol id='ant'><use href='#leg'/></symbol><rect id='leg' width='7' height='7'/>")
    copied(site)
    host, types = serve(), {".js": "text/javascript", ".css": "text/css", ".json": "application/json"}
    host.routes = {
        f"/sub/{name}": Reply((COPY / name).read_bytes(), type=types.get(Path(name).suffix, "text/html"))
        for name in files()
    }
    state = """[document.title, document.querySelector("p").innerText,
        getComputedStyle(document.querySelector("p")).color, document.querySelector("use").getBBox().width]"""
    with launched_browser() as browser:
        for url in ((COPY / "index.html").resolve().as_uri(), f"{host.url}/sub/index.html"):
            page, failed = browser.new_page(), []
            page.on("requestfailed", lambda request, failed=failed: failed.append(request.url))
            page.goto(url)
            page.wait_for_url("**/app/index.html")
            assert (page.evaluate(state), failed) == (["é,ant,js", "é", "rgb(255, 0, 0)", 7], [])
