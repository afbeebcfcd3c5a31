from tests.support.cli import run_cli
from tests.support.replies import status, text

RULES = "User-agent: *\nDisallow: /shop\nAllow: /shop/*.html$\n\nUser-agent: docsbot\nDisallow: /docs\n"


def test_json_gives_the_deciding_rule(site, outside):
    site["/robots.txt"] = text(RULES)
    urls = [f"{site.url}/shop/cart", f"{outside.url}/shop", f"{site.url}/shop/a.html", f"{site.url}/docs"]
    answers = run_cli("robots", *urls, "--format", "json").json["urls"]
    assert [(answer["url"], answer["allowed"]) for answer in answers] == [(url, url != urls[0]) for url in urls]
    assert (answers[0]["rule"], answers[2]["rule"]) == ("Disallow: /shop", "Allow: /shop/*.html$")
    assert [request.target for request in site.log] == ["/robots.txt"]


def test_text_for_another_user_agent(site):
    site["/robots.txt"] = text(RULES)
    done = run_cli("robots", f"{site.url}/docs/a", f"{site.url}/shop", "--user-agent", "DocsBot/1.0")
    docs, shop = done.out.splitlines()
    assert done.code == 0
    assert f"{site.url}/docs/a" in docs
    assert "Disallow: /docs" in docs
    assert "Disallow" not in shop


def test_failing_robots_txt_forbids_and_says_why(site):
    site["/robots.txt"] = status(500)
    done = run_cli("robots", site.url, "-f", "json", "--max-retries", "0")
    assert done.json["urls"][0]["allowed"] is False
    assert "500" in done.out.replace(site.host, "") + done.err.replace(site.host, "")


def test_bad_url():
    run_cli("robots", "http://[x").assert_refused("http://[x")
