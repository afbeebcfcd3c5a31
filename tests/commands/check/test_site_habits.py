"""What ordinary sites do that makes a checker cry wolf, or pass them unread."""

import base64

import pytest

from antcrawl import UsageError, check
from tests.support.findings import broken, findings, skipped
from tests.support.replies import Reply, anchors, drip, moved, status


def stub(url):
    return f'<meta http-equiv="refresh" content="0; url={url}"><link rel="canonical" href="{url}">' + anchors(url)


@pytest.mark.parametrize("scope", ["prefix", "page"])
def test_start_that_forwards_by_meta_refresh(site, scope):
    site["/stable/"], site["/v2/"] = stub("../v2/"), anchors("gone")
    assert broken(check(site.url + "/stable/", scope=scope), site) == {"/v2/gone"}


def test_start_that_forwards_off_the_site_says_so(site, outside):
    site["/"], outside["/"] = stub(outside.url), anchors("gone")
    report = check(site.url)
    assert outside.targets == ["/"]
    assert f"forwards to {outside.url}/," in report.notes[0]


def test_page_with_a_fallback_refresh_is_no_stub(site):
    site["/app/"] = '<noscript><meta http-equiv="refresh" content="0; url=/plain"></noscript>' + anchors("gone")
    site["/plain"] = anchors("/deeper")
    assert broken(check(site.url + "/app/"), site) == {"/app/gone"}


@pytest.mark.parametrize("no_external", [False, True])
def test_start_that_lands_last_still_widens_the_scope(site, outside, no_external):
    def land(_):
        site.wait_for("/a/last")
        return moved(outside.url + "/new/", 301)

    site["/a/"], site["/a/last"], site["/old/"] = anchors(outside.url + "/new/x", "last"), "here", land
    outside["/new/"], outside["/new/x"] = "here", anchors("gone")
    report = check([site.url + "/a/", site.url + "/old/"], no_external=no_external)
    assert broken(report, outside) == {"/new/gone"}
    assert sorted(site.targets) == ["/a/", "/a/last", "/old/"]


@pytest.mark.parametrize(("start", "link"), [("/caf%C3%A9/", "/caf%c3%a9/a"), ("/~ann/", "/%7Eann/a")])
def test_folder_is_the_same_however_it_is_escaped(site, start, link):
    site[start], site[link] = anchors(link), anchors("/gone")
    assert broken(check(site.url + start), site) == {"/gone"}


def test_start_alone_in_its_folder_says_so(site):
    site["/docs/intro"], site["/docs/next"] = anchors("next"), anchors("gone")
    assert "--scope host" in check(site.url + "/docs/intro").notes[0]
    assert check(site.url + "/docs/intro", scope="page").notes == []


def test_cookie_gate_that_another_link_has_opened_is_no_loop(site, outside):
    def is_known(request):
        return "ok=1" in request.headers.get("cookie", "")

    def gate(request):
        return moved(request.target.partition("=")[2], headers={} if is_known(request) else {"Set-Cookie": "ok=1"})

    paths = [f"/p{n}" for n in range(4)]
    site["/"] = anchors(*(outside.url + path for path in [*paths, "/ping"]))
    outside["/ping"], outside["/pong"] = moved("/pong"), moved("/ping")
    for path in paths:
        outside[path] = lambda request: "here" if is_known(request) else moved("/gate?to=" + request.target)
        outside["/gate?to=" + path] = gate
    assert findings(check(site.url, external_concurrency=1), outside) == {"/ping": "redirect-loop"}


def test_parameters_in_a_fragment_are_for_scripts(site):
    site["/"] = anchors("/app#gid=0", "/app#?q=a", "/app#gone", "/plain#gid=0")
    site["/plain"] = "<p>Some words of an ordinary page.</p>" * 30
    site["/app"] = "<script>run()</script>" + site.routes["/plain"]
    report = check(site.url)
    assert set(findings(report, site, "unverified")) == {"/app#gid=0", "/app#?q=a"}
    assert set(findings(report, site, "broken")) == {"/app#gone", "/plain#gid=0"}


def test_mail_address_that_cloudflare_hides(site):
    site["/"] = anchors("/cdn-cgi/l/email-protection#a1b2c3")
    assert skipped(check(site.url, all=True), site) == {"/cdn-cgi/l/email-protection": "scheme"}


def test_body_without_a_type_is_read_only_if_it_is_html(site):
    site["/"] = anchors("/radio", "/page")
    site["/radio"] = lambda _: Reply(drip(b"\xff" * 600), type=None)
    site["/page"] = lambda _: Reply(iter([b"<ht", b"ml>", b" " * 300_000, anchors("/gone").encode()]), type=None)
    assert broken(check(site.url, max_request_time=10), site) == {"/gone"}


@pytest.mark.parametrize(("written", "sent"), [("中:b", "中:b"), ("a%3Ab:c", "a:b:c"), ("ann", "ann:")])
def test_link_with_its_own_login(site, outside, written, sent):
    site["/"] = anchors(f"http://{written}@{outside.host}/x", f"http://{written}@{site.host}/x")
    site["/x"] = outside["/x"] = "here"
    assert broken(check(site.url, auth="u:p")) == set()
    assert outside.requests("/x")[0].headers["authorization"] == "Basic " + base64.b64encode(sent.encode()).decode()


@pytest.mark.parametrize("login", ["", "bob:other@"])
def test_password_of_one_start_never_reaches_another(site, outside, login):
    with pytest.raises(UsageError, match="would also go to"):
        check([f"http://{login}{outside.host}/", f"http://ann:hunter2@{site.host}/"])
    assert outside.log == []


@pytest.mark.parametrize("option", ["sitemap", "auth_host", "exclude_prefix", "base_url"])
def test_password_in_an_option_is_not_kept(site, tmp_path, option):
    site["/"] = "here"
    (tmp_path / "index.html").write_text("here")
    target = "index.html" if option == "base_url" else site.url
    report = check(target, store="s.antcrawl", all=True, **{option: f"http://ann:hunter2@{site.host}/x"})
    assert "hunter2" not in report.render("json")
    assert b"hunter2" not in (tmp_path / "s.antcrawl").read_bytes()


def test_password_in_a_remap_is_refused(site, outside):
    with pytest.raises(UsageError, match="--auth-host") as refusal:
        check(site.url, remap=f"{site.url}=http://ann:hunter2@{outside.host}")
    assert "hunter2" not in str(refusal.value)


def test_unchanged_page_is_read_again_under_another_remap(site):
    page = Reply(anchors("/old/x"), headers={"ETag": '"1"'})
    site["/"] = lambda request: status(304) if "if-none-match" in request.headers else page
    site.offer("/new/x")
    assert broken(check(site.url, store="s.antcrawl"), site) == {"/old/x"}
    for _ in range(2):
        assert broken(check(site.url, store="s.antcrawl", remap=f"{site.url}/old={site.url}/new")) == set()
    assert ["if-none-match" in request.headers for request in site.requests("/")] == [False, False, True]


@pytest.mark.parametrize("answer", ["", status(204), "<a href=x></a>" * 200_001], ids=["empty", "204", "overfull"])
def test_start_that_gives_nothing_to_check_is_no_success(site, answer):
    site["/"] = answer
    assert check(site.url).exit_code == 2
