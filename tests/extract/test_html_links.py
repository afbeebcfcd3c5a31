import pytest

from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.extractor import extract_html
from antcrawl.model.links import NOFOLLOW

SITE = "http://site.test/"


def targets_of(page):
    document = extract_html(Resource(SITE, page if isinstance(page, bytes) else page.encode()))
    return [target.removeprefix(SITE) for target in document.links.links().targets]


@pytest.mark.parametrize(
    ("page", "targets"),
    [
        ('<img src=a.gif data-src="b.png">', ["a.gif", "b.png"]),
        (
            '<source data-srcset="a.png 1x,/w_1,h_2/b 2x, c.png, d.png (a, b) 3x">',
            ["a.png", "w_1,h_2/b", "c.png", "d.png"],
        ),
        ('<iframe data-src="/embed/7"></iframe><video data-src="a.mp4?t=1">', ["embed/7", "a.mp4?t=1"]),
        ('<meta property="og:image" content="/a.png"><meta name="twitter:image" content="b.jpg">', ["a.png", "b.jpg"]),
        ('<meta property="og:image:width" content="1.5"><meta property="og:site_name" content="a.com">', []),
        ('<meta property="og:image" content=""><meta name="twitter:image" content="None">', []),
        ('<div data-src="a.png"></div><a data-src="/b"></a><pre data-src="c.py"></pre>', []),
        ('<img data-src="dQw4w9WgXcQ"><img data-src="holder.js/100x100?text=a.png"><img data-src="1.25">', []),
        ('<img data-src="/a_{width}x.jpg"><img data-src="/${name}.png"><img data-src="/<%= x %>.png">', []),
        ('<img data-antcrawl-ignore data-src="a.png" data-srcset="b.png 2x">', []),
        ('<meta data-antcrawl-ignore property="og:image" content="/a.png">', []),
    ],
)
def test_lazy_and_preview_images_are_links_where_they_look_like_urls(page, targets):
    assert targets_of(page) == targets


@pytest.mark.parametrize(
    ("codec", "text"),
    [
        ("gbk", "蚂蚁住在地下的巢穴里，工蚁每天都出去寻找食物。"),
        ("shift_jis", "ありは地面の下に巣を作り、毎日えさを探しに出かけます。"),
        ("cp1251", "Муравьи живут под землёй и каждый день ищут пищу."),
        ("koi8-u", "Муравьи живут под землей и каждый день ищут пищу."),
        ("cp1252", "Les fourmis préfèrent un été très sec à la forêt."),
    ],
)
def test_an_undeclared_encoding_is_detected(codec, text):
    page = f"<title>{text}</title><p>{text * 3}".encode(codec)
    assert extract_html(Resource(SITE, page)).title == text


@pytest.mark.parametrize("padding", [" " * 500_000, "bot" * 500_000 + "!:"], ids=["spaces", "names"])
def test_a_long_robots_element_is_read_to_its_end(padding):
    page = f"<meta name=robots content='{padding}x, none'><a href=a>A</a>"
    assert extract_html(Resource(SITE, page.encode())).links.links().kinds == bytes([NOFOLLOW])
