from pathlib import Path

import pytest

from tests.support.cli import run_cli
from tests.support.folders import write_files
from tests.support.replies import anchors, css, moved


def test_links_are_printed_in_order_and_not_checked(site, outside):
    site["/old"] = moved("/docs/")
    site["/docs/"] = anchors("z", f"{outside.url}/p#part", "mailto:a@b.test") + '<img src="../a b.png">'
    done = run_cli("links", f"{site.url}/old")
    urls = [f"{site.url}/docs/z", f"{outside.url}/p#part", "mailto:a@b.test", f"{site.url}/a%20b.png"]
    assert (done.code, done.out.splitlines()) == (0, urls)
    assert (site.targets, outside.connections) == (["/old", "/docs/"], 0)


def test_json_with_credentials(site):
    site["/"] = lambda request: f'<p>\n <a href="/a">{request.headers["x-name"]}</a>'
    (link,) = run_cli("links", site.url, "-f", "json", "-H", "X-Name: Ann").json["links"]
    assert link.items() >= {"url": f"{site.url}/a", "line": 2, "column": 2, "element": "a", "text": "Ann"}.items()


def test_stylesheet(site):
    site["/s.css"] = css("@import 'a.css';b{background:url(b.png)}")
    assert run_cli("links", f"{site.url}/s.css").out.split() == [f"{site.url}/a.css", f"{site.url}/b.png"]


def test_file(tmp_path):
    write_files(tmp_path, {"page.html": anchors("next.html#top", "https://docs.test/").encode("utf-16")})
    assert run_cli("links", "page.html").out.split() == [f"{tmp_path.as_uri()}/next.html#top", "https://docs.test/"]


def test_file_with_a_base_url_to_an_output_file(tmp_path):
    write_files(tmp_path, {"page.html": anchors("next.html", "/top")})
    assert run_cli("links", "page.html", "--base-url", "https://docs.test/v1/", "-o", "out").out == ""
    assert Path("out").read_text() == "https://docs.test/v1/next.html\nhttps://docs.test/top\n"


@pytest.mark.parametrize(("target", "cause"), [("{site}/void", "404"), ("./absent.html", "absent.html")])
def test_page_that_cannot_be_read(site, target, cause):
    run_cli("links", target.format(site=site.url)).assert_refused(cause)
