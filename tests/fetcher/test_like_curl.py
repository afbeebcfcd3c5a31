import pytest

import antcrawl
from antcrawl.fetcher.file_names import name_for
from tests.support.cli import run_cli


def test_an_upload_to_a_folder_takes_the_files_name(site, tmp_path):
    (tmp_path / "a b#é.txt").write_text("hi")
    run_cli("fetch", "-T", tmp_path / "a b#é.txt", site.url, f"{site.url}/d/?x=/", f"{site.url}/named")
    assert site.targets == ["/a%20b%23%C3%A9.txt", "/d/a%20b%23%C3%A9.txt?x=/", "/named"]


def test_repeated_empty_and_blank_headers(site):
    lines = [
        "",
        "X-A: 1",
        "x-a: 2",
        "User-Agent:",
        "Accept:",
        "X-Empty;",
        "Content-Type:",
        "Cookie: a=1",
        "Cookie: b=2",
    ]
    run_cli("fetch", site.url, "-d", "a=1", *(word for line in lines for word in ("-H", line)))
    sent = site.log[0].headers
    assert (sent["x-a"], sent["x-empty"], sent["cookie"], site.log[0].body) == ("1, 2", "", "a=1; b=2", b"a=1")
    assert not {"user-agent", "accept", "content-type"} & set(sent)


def test_a_header_replaces_the_one_that_the_body_implies(site):
    run_cli("fetch", site.url, "--json", "1", "-H", "Accept: a/b", "-H", "Content-Type: c/d")
    assert (site.log[0].headers["accept"], site.log[0].headers["content-type"]) == ("a/b", "c/d")


def test_a_jobs_header_beats_the_fetchers_and_a_mapping_may_hold_an_empty_one(site):
    antcrawl.fetch(site.url, header=["X-A: 1", "X-B: 1"], headers={"x-a": "2", "X-B": ""})
    assert (site.log[0].headers["x-a"], site.log[0].headers["x-b"]) == ("2", "")


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ('"%E6%8A%A5%E5%91%8A.pdf"', "报告.pdf"),
        ('"报告.pdf"', "报告.pdf"),
        ('"caf\udce9.pdf"', "café.pdf"),
        ('"=?UTF-8?B?5oql5ZGKLnBkZg==?="', "报告.pdf"),
        ('"=?iso-8859-1?Q?caf=E9.pdf?="', "café.pdf"),
        ('"=?nothing?Q?a?="', "from-url"),
        ('"100%.pdf"', "100%.pdf"),
        ('"caf%E9.pdf"', "caf%E9.pdf"),
        ('"..%2F..%2F.profile"', "profile"),
        ("a.pdf; filename*=UTF-8''50%2525.pdf", "50%25.pdf"),
    ],
)
def test_names_are_decoded_as_browsers_do(written, name):
    assert name_for("http://a.test/from-url", {"Content-Disposition": f"attachment; filename={written}"}) == name
