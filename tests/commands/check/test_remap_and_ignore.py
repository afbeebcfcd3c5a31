"""Links that are read as other links, and links that are not read at all."""

import pytest

from antcrawl import check
from antcrawl.support.errors import UsageError
from tests.support.findings import broken, entry, skipped
from tests.support.folders import write_files
from tests.support.replies import Reply, anchors, moved

LIVE = "https://ants.test"


def test_remap_to_a_preview(site, outside):
    site["/v2/"] = anchors(f"{LIVE}/a#here", f"{LIVE}/a#gone", LIVE, f"{LIVE}.other.test/", f"{LIVE}/old/b", "b")
    site["/v2/a"] = f'<p id="here">{anchors(f"{LIVE}/deep")}'
    report = check(
        site.url + "/v2/", remap={LIVE: site.url + "/v2", f"{LIVE}/old/": outside.url}, no_external=True, all=True
    )
    assert broken(report, site) == {"/v2/a#gone", "/v2/deep", "/v2/b"}
    assert entry(report, "/deep").sources[0].raw == f"{LIVE}/deep"
    assert set(skipped(report)) == {f"{LIVE}.other.test/", outside.url + "/b"}


def test_remap_from_files_to_a_server_and_to_the_repository(site, tmp_path):
    blob = f"{LIVE}/blob/main"
    text = f"# Top\n{LIVE}/a {LIVE}/gone {blob}/a.md#top {blob}/gone.md {blob}"
    site.offer("/a")
    report = check(write_files(tmp_path, {"a.md": text}), remap=[f"{LIVE}={site.url}", f"{blob}={tmp_path}"])
    assert broken(report) == {site.url + "/gone", (tmp_path / "gone.md").as_uri()}


@pytest.mark.parametrize("rule", [LIVE, f"{LIVE}=./no-such-folder", f"ftp://x={LIVE}"])
def test_bad_remap(site, rule):
    with pytest.raises(UsageError, match="--remap"):
        check(site.url, remap=rule)


PAGE = """\
<a href="/one">x</a> <a href="/no" data-antcrawl-ignore id="kept">x</a> <a href="#kept">x</a>
<div data-antcrawl-ignore style="background: url(/no)"><p><img src="/no" srcset="/no 1x, /no2 2x"></div>
<!-- antcrawl-ignore -->
<ul><li><a href="/no">x</a></ul><a href="/two">x</a>
<a href="/no">x</a> <!-- antcrawl-ignore -->
<a href="/three">x</a>
<p><!-- antcrawl-ignore-start --><a href="/no">x</a></p><style>p { background: url(/no) }</style>
<div><a href="/one">x</a><!-- antcrawl-ignore-end --><a href="/four">x</a></div>
<code>&lt;!-- antcrawl-ignore-file --></code><!-- antcrawl-ignored --><a href="/five">x</a>
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_ignoring_in_html(site, encoding):
    site["/"] = Reply(PAGE.encode(encoding), type="text/html")
    report = check(site.url)
    assert broken(report, site) == {"/one", "/two", "/three", "/four", "/five"}
    assert [source.line for source in entry(report, "/one").sources] == [1]


def test_listed_urls_are_remapped_and_lose_the_old_password(site, outside, tmp_path):
    site["/kept"] = "<p>here"
    (tmp_path / "old.txt").write_text(f"{outside.url}/kept\nhttp://ann:secret@{outside.host}/gone\n")
    report = check(input_file="old.txt", scope="page", remap={outside.url: site.url})
    assert (broken(report, site), outside.log) == ({"/gone"}, [])
    assert not any("authorization" in request.headers for request in site.log)


def test_listed_urls_are_remapped_to_a_folder(tmp_path):
    write_files(tmp_path, {"public/a/index.html": "<p>here", "old.txt": f"{LIVE}/a/\n{LIVE}/gone/\n"})
    report = check("public", input_file="old.txt", remap={LIVE: "./public"})
    assert broken(report, (tmp_path / "public").as_uri()) == {"/gone/"}
    with pytest.raises(UsageError, match="name the folder"):
        check(input_file="old.txt", remap={LIVE: "./public"})


@pytest.mark.parametrize(("count", "warned"), [(2, 0), (3, 3)])
def test_many_listed_urls_that_land_on_the_home_page_are_soft_404s(site, count, warned):
    site["/"], site["/en/"], site["/new"] = moved("/en/"), "<h1>Home</h1>", "<h1>New</h1>"
    site["/index.html"], site["/old"] = moved("/"), moved("/new")
    site.routes.update({f"/tag/{n}": moved("/") for n in range(count)})
    report = check([site.url + path for path in site.routes], scope="page")
    found = [link.url for link in report.links if "soft-404" in [one.code for one in link.warnings]]
    assert found == [f"{site.url}/tag/{n}" for n in range(warned)]
