import re

import pytest

from antcrawl import UsageError, check
from tests.support.cli import run_cli
from tests.support.findings import broken
from tests.support.replies import after, anchors, moved, status
from tests.support.simulated_time import gaps, seconds


@pytest.mark.parametrize("accept", ["403,503", [403, "500-504"], "403, 5xx", "403..=503"])
def test_accepted_statuses_are_ok_and_not_retried(site, accept):
    site["/"], site["/a"], site["/b"], site["/c"] = (
        anchors("/a#part", "/b", "/c"),
        status(403),
        status(503),
        status(400),
    )
    assert broken(check(site.url, accept=accept), site) == {"/c"}
    assert len(site.requests("/b")) == 1


def test_rules_hold_only_where_they_match(site):
    site["/"] = anchors("/old/a", "/new/a", "/old/jump", "/app#x", "/doc#x")
    site["/old/jump"] = moved("/void")
    site.offer("/app", "/doc")
    rules = [{"match": "/old/", "accept": 404}, {"match": "/app$", "no-fragments": True}]
    assert broken(check(site.url, rule=rules), site) == {"/new/a", "/doc#x"}


@pytest.mark.parametrize("processes", [1, 2])
def test_header_goes_to_its_origin_alone_and_is_never_kept(site, outside, serve, tmp_path, monkeypatch, processes):
    monkeypatch.setenv("API_TOKEN", "from-the-environment\n")
    stranger = serve("127.0.0.4")
    api = f"{outside.url}/api/"
    site["/"] = anchors(api + "a", f"{outside.url}/other", f"{stranger.url}/?{api}")
    outside["/api/a"] = moved(f"{stranger.url}/landing")
    rule = {"match": api, "headers": {"Authorization": "Bearer ${API_TOKEN}", "X-Key": "written-out$$"}}
    report = check(site.url, rule=[rule], store=tmp_path / "s.antcrawl", all=True, processes=processes)
    (carrier,) = [request for request in site.log + outside.log + stranger.log if "x-key" in request.headers]
    assert (carrier.target, carrier.headers["x-key"]) == ("/api/a", "written-out$")
    assert carrier.headers["authorization"] == "Bearer from-the-environment"
    kept = b"".join(path.read_bytes() for path in tmp_path.iterdir()) + report.render("json").encode()
    assert not re.search(b"from-the-environment|written-out", kept)


def test_token_for_another_host_does_not_make_the_site_a_login(site, outside):
    site["/"], site["/account"], site["/login"] = anchors("/account"), moved("/login"), "<input type=password>"
    assert check(site.url, rule={"match": outside.url + "/", "headers": {"X-Key": "k"}}).exit_code == 0


def test_delay_of_a_rule(simulation):
    site, outside = simulation.serve(), simulation.serve("127.0.0.2")
    site["/"], outside.fallback = anchors(*(f"{outside.url}/{n}" for n in range(3))), "here"
    simulation.check(site.url, rule=[{"match": outside.host, "delay": 0.15}])
    assert gaps(outside.log) == seconds(0.15, 0.15)


@pytest.mark.parametrize("most", [1, 4])
def test_concurrency_of_a_rule(simulation, most):
    site, outside = simulation.serve(), simulation.serve("127.0.0.2")
    site["/"], outside.fallback = anchors(*(f"{outside.url}/{n}" for n in range(8))), after(0.1)
    simulation.check(site.url, rule=[{"match": outside.host, "concurrency": most}])
    assert outside.peak == most


def test_rules_from_a_file_and_a_flag_outlive_the_run(site, tmp_path):
    site["/"], site["/a"] = anchors("/a"), status(403)
    store = tmp_path / "s.antcrawl"
    assert run_cli("check", site.url, "--store", store, "--rule", "{match = '/a', accept = 403}").code == 0
    assert run_cli("report", store).code == 0
    (tmp_path / "antcrawl.toml").write_bytes(b"\xef\xbb\xbf[[rule]]\r\nmatch = '/a'\r\naccept = [403]\r\n")
    assert run_cli("check", site.url, cwd=tmp_path).code == 0
    (tmp_path / "antcrawl.toml").write_text("[[rule]]\nmatch = '/a'\nacept = [403]\n")
    run_cli("check", site.url, cwd=tmp_path).assert_refused("'acept'", "did you mean accept?")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"accept": "ok"}, "--accept: expected statuses"),
        ({"accept": "504-500"}, "504-500"),
        ({"rule": "hunter2"}, "TOML table"),
        ({"rule": {"accept": 403}}, "needs `match`"),
        ({"rule": {"match": "("}}, "regular expression"),
        ({"rule": {"match": "a", "zzz": 1}}, "the keys are match, accept"),
        ({"rule": {"match": "a", "delay": -1}}, "delay for a: must be at least 0"),
        ({"rule": {"match": "a", "concurrency": "many"}}, "whole number"),
        ({"rule": {"match": r"a\.test", "headers": {"A": "hunter2"}}}, "one scheme and host"),
        ({"rule": {"match": r"^https://.*\.test/", "headers": {"A": "hunter2"}}}, "one scheme and host"),
        ({"rule": {"match": "^https://a.test/", "headers": {"A": "${UNSET_TOKEN}"}}}, "UNSET_TOKEN is not set"),
        ({"rule": {"match": "^https://a.test/", "headers": {"A": "x$hunter2"}}}, "is not set"),
        ({"rule": {"match": "^https://a.test/", "headers": {"A": "hunter2\nB: c"}}}, "one line"),
        ({"rule": {"match": "^https://a.test/", "headers": "A: hunter2"}}, "a table"),
    ],
)
def test_bad_rule_is_refused_before_any_request(site, options, words):
    with pytest.raises(UsageError, match=re.escape(words)) as raised:
        check(site.url, **options)
    assert ("hunter2" in str(raised.value), site.log) == (False, [])
