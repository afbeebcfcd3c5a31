"""Full URLs of a site's own pages, and of its repository's files, are checked against the sources."""

from pathlib import Path

import pytest

from antcrawl import check
from tests.support.repositories import check_files, commit_files, git, written

PAGES = {"docs/index.md": "", "docs/care/food.md": "## Sugar & spice", "src/dig.py": ""}
BLOB = "https://github.com/ants/nest/blob"
CLONE = {
    ".git/config": '[remote "origin"]\n\turl = git@github.com:Ants/nest.git\n',
    ".git/HEAD": "ref: refs/heads/topic\n",
    ".git/refs/remotes/origin/HEAD": "ref: refs/remotes/origin/main\n",
}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("GITHUB_BASE_REF", "CI_DEFAULT_BRANCH"):
        monkeypatch.delenv(name, raising=False)


def assert_verdicts(files, expected, **options):
    readme = "\n".join(f"[a]({url})" for url in expected)
    report = check_files({**PAGES, **files, "README.md": readme}, all=True, **options)
    found = {
        one.raw: link.verdict for link in reversed(report.links) for one in link.sources if one.page == "README.md"
    }
    assert found == expected


def test_the_sites_own_address():
    paths = {
        "ok": ["", "/", "/care/food/#sugar-spice", "/care/food"],
        "broken": ["/gone/", "/care/gone/", "/care/food/#gone", "/care/gone.png"],
        "skipped": [
            "-2/x",
            "/1.2/care/food/",
            "/de/",
            "/care/Food.html",
            "/api/",
            "/other/page",
            "/care/v2/x",
            "/care/all.zip",
            "/sitemap.xml",
        ],
    }
    urls = {f"https://ants.test/manual{path}": verdict for verdict in paths for path in paths[verdict]}
    others = {"http://www.ants.test/manual/gone/": "broken", "https://ants.test/gone/": "skipped"}
    assert_verdicts({"mkdocs.yml": "site_url: https://ants.test/manual/"}, urls | others)


@pytest.mark.parametrize(
    ("files", "url", "verdict"),
    [
        (
            {"docusaurus.config.js": "export default {url: 'https://a.test', baseUrl: '/b/'}"},
            "a.test/b/docs/gone",
            "broken",
        ),
        (
            {"docusaurus.config.js": "export default {url: 'https://a.test', baseUrl: base}"},
            "a.test/docs/gone",
            "skipped",
        ),
        ({"_config.yml": "url: https://a.test\nbaseurl: /b", "a.md": "---\n---\n"}, "a.test/b/gone", "broken"),
        ({"hugo.toml": "baseURL = 'https://a.test'", "content/a.md": ""}, "a.test/gone", "broken"),
        ({"hugo.toml": "baseURL = 'https://example.org/'", "content/a.md": ""}, "example.org/gone", "skipped"),
        (
            {"conf.py": "html_baseurl = 'https://a.test/en/latest/'", "index.rst": ""},
            "a.test/en/latest/gone.html",
            "broken",
        ),
        (
            {"conf.py": "html_baseurl = 'https://a.test/en/stable/'", "index.rst": ""},
            "a.test/en/stable/gone.html",
            "skipped",
        ),
        ({"mkdocs.yml": "site_url: https://a.test\nextra: {version: {provider: mike}}"}, "a.test/gone", "skipped"),
        ({"mkdocs.yml": "site_url: https://ants.github.io"}, "ants.github.io/project/", "skipped"),
        ({"mkdocs.yml": "site_url: https://a.test", "Makefile": "\tcp -r a site/stats"}, "a.test/stats/", "skipped"),
        (
            {
                "docusaurus.config.js": "import redirects from './moved'\n"
                "export default {url: 'https://a.test', baseUrl: '/', plugins: [['client-redirects', {redirects}]]}",
                "moved.js": "export default [{from: '/docs/old', to: '/docs/care/food'}]",
            },
            "a.test/docs/old/",
            "ok",
        ),
        ({"mkdocs.yml": "", "docs/CNAME": "a.test\n"}, "a.test/gone", "broken"),
    ],
)
def test_where_the_address_is_stated(files, url, verdict):
    assert_verdicts(files, {f"https://{url}": verdict})


def test_the_repositorys_own_files():
    urls = {
        f"{BLOB}/main/src/dig.py#L3": "ok",
        f"{BLOB}/main/docs/care/food.md#sugar--spice": "ok",  # GitHub's id, and not the site's
        f"{BLOB}/main/docs/care/food.md?plain=1#L1": "ok",
        "https://github.com/ants/nest/tree/main": "ok",
        "https://github.com/ants/nest/tree/main/src/": "ok",
        f"{BLOB}/main/docs/care/food.md#gone": "broken",
        f"{BLOB}/HEAD/gone.py": "broken",
        "https://raw.githubusercontent.com/ants/nest/refs/heads/main/gone.png": "broken",
        f"{BLOB}/v1.0/gone.py": "skipped",
        f"{BLOB}/main-old/gone.py": "skipped",
        f"{BLOB}/main/..%2F..%2Fgone": "skipped",
        f"{BLOB}/main/.git/config": "skipped",
        "https://github.com/ants/nest-2/blob/main/gone.py": "skipped",
    }
    assert_verdicts({**CLONE, "mkdocs.yml": ""}, urls)


@pytest.mark.parametrize(
    ("files", "options", "verdict"),
    [
        ({".git/refs/remotes/origin/HEAD": "", ".git/packed-refs": "1 refs/heads/main\n"}, {}, "broken"),
        ({".git/refs/remotes/origin/HEAD": ""}, {}, "skipped"),
        ({".git/HEAD": "ref: refs/heads/release-1.x"}, {}, "skipped"),
        ({}, {"exclude": ["github"]}, "skipped"),
        ({}, {"remap": [f"{BLOB}=https://mirror.test"]}, "skipped"),
        ({}, {"remap": [f"{BLOB}={BLOB}"]}, "skipped"),
        ({}, {"ignore_link": [{"url": f"{BLOB}/main/gone.py"}]}, "skipped"),
    ],
)
def test_when_the_checkout_stands_for_the_default_branch(files, options, verdict):
    assert_verdicts(CLONE | files, {f"{BLOB}/main/gone.py": verdict}, **options)


def test_a_checked_out_tag_is_another_version():
    commit_files({"README.md": f"[a]({BLOB}/HEAD/new.py)"})
    git("remote", "add", "origin", "https://github.com/ants/nest")
    git("checkout", "--detach")
    git("commit", "--allow-empty", "-m", "a")
    assert check(".", no_external=True, processes=1).broken
    git("tag", "v1")
    assert not check(".", no_external=True, processes=1).broken


def test_a_change_and_its_fix():
    text = "[a](https://ants.test/gone/) [b](https://ants.test/%s/) [c](" + BLOB + "/HEAD/docs/%s.md)"
    commit_files({**PAGES, "mkdocs.yml": "site_url: https://ants.test", "README.md": text % (("care/food",) * 2)})
    git("remote", "add", "origin", "https://github.com/ants/nest")
    git("mv", "docs/care/food.md", "docs/care/sugar.md")
    broken = written(check(".", no_external=True, processes=1, staged=True).broken)
    assert broken == {"https://ants.test/care/food/", f"{BLOB}/HEAD/docs/care/food.md"}
    check(".", no_external=True, processes=1, fix=True, unsafe_fixes=True)
    assert Path("README.md").read_text() == text % (("care/sugar",) * 2)
