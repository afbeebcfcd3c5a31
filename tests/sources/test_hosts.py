import json

import pytest

from tests.support.repositories import check_files

PAGES_WORKFLOW = {".github/workflows/docs.yml": "steps:\n  - uses: actions/deploy-pages@v4\n"}
WRANGLER = '{\n  // "main": "old.js",\n  "assets": {"directory": "./public/", %s},\n}'


def verdicts(files, links, target="public", **options):
    page = "".join(f'<a href="{link}">x</a>' for link in links)
    page_name = "public/index.html" if target == "public" else "content/_index.md"
    report = check_files(files | {page_name: page}, target, all=True, **options)
    found = {source.raw: link.verdict for link in reversed(report.links) for source in link.sources}
    return {link: found[link] for link in links}


def vercel(**settings):
    return {"vercel.json": json.dumps(settings)}


@pytest.mark.parametrize("target", ["public", "content"])
@pytest.mark.parametrize(
    ("files", "bare", "slash"),
    [
        ({}, "ok", "unverified"),
        ({"netlify.toml": ""}, "ok", "ok"),
        (PAGES_WORKFLOW, "ok", "broken"),
        ({".readthedocs.yaml": ""}, "ok", "broken"),
        ({"netlify.toml": ""} | PAGES_WORKFLOW, "ok", "unverified"),
        (vercel(), "broken", "broken"),
        (vercel() | PAGES_WORKFLOW, "unverified", "broken"),
        (vercel() | {"package.json": "{}"}, "unverified", "unverified"),
        (vercel(framework=None) | {"package.json": "{}"}, "broken", "broken"),
        (vercel(cleanUrls=True), "ok", "unverified"),
        (vercel(cleanUrls=True, trailingSlash=False), "ok", "ok"),
        (vercel(rewrites=[{"source": "/about", "destination": "/about.html"}]), "ok", "broken"),
        ({"wrangler.toml": "pages_build_output_dir = 'public'"}, "ok", "ok"),
        ({"wrangler.toml": "main = 'other.js'"}, "ok", "unverified"),
        ({"wrangler.jsonc": WRANGLER % '"html_handling": "none"'}, "broken", "broken"),
    ],
)
def test_the_host_decides_which_urls_find_a_page(files, bare, slash, target):
    site = {"public/about.html": "", "public/both.html": "", "public/both/index.html": ""}
    if target == "content":
        site = {name.replace("public", "static"): "" for name in site} | {"hugo.toml": ""}
    links = {"/about": bare, "/about/": slash, "/about.html": "ok", "/both": "ok", "/both/": "ok", "/gone/": "broken"}
    assert verdicts(files | site, links, target) == links


@pytest.mark.parametrize(
    ("files", "base_url", "verdict"),
    [
        ({"public/CNAME": "a.test"}, None, "broken"),
        ({}, "https://a.github.io/", "broken"),
        ({}, "https://a.pages.dev/", "ok"),
    ],
)
def test_an_address_shows_the_host(files, base_url, verdict):
    assert verdicts(files | {"public/about.html": ""}, ["about/"], base_url=base_url) == {"about/": verdict}


@pytest.mark.parametrize("target", ["public", "content"])
@pytest.mark.parametrize(
    ("files", "served", "broken"),
    [
        ({"api/a.js": ""}, ["/_vercel/insights/script.js", "/.netlify/images?url=a", "/cdn-cgi/trace"], ["/api/a"]),
        (
            vercel()
            | dict.fromkeys(["api/a.js", "api/_b.js", "api/c/index.py", "api/d/[id].ts", "api/e/[...all].ts"], ""),
            ["/api/a", "/api/c", "/api/d/1", "/api/e/1/2"],
            ["/api/_b", "/api/a/1", "/api/d", "/api/d/1/2", "/a"],
        ),
        (
            {
                "wrangler.toml": "pages_build_output_dir = 'public'",
                "functions/[user]/feed.js": "",
                "functions/_middleware.js": "",
            },
            ["/ann/feed"],
            ["/ann", "/feed"],
        ),
        ({"wrangler.jsonc": WRANGLER % '"not_found_handling": "single-page-application"'}, ["/route"], ["/a.png"]),
        ({"wrangler.toml": "main = 'a.js'\n[assets]\ndirectory = 'public'"}, ["/route"], ["/a.png"]),
        (
            {"netlify.toml": "[[edge_functions]]\npath = '/og/*'\n[[edge_functions]]\npath = '/*'"},
            ["/og/a.png"],
            ["/a"],
        ),
    ],
)
def test_what_the_host_may_answer_itself_is_unverified(files, served, broken, target):
    links = dict.fromkeys(served, "unverified") | dict.fromkeys(broken, "broken")
    assert verdicts(files | {"hugo.toml": ""}, links, target) == links


ROUTES = [
    {"src": "/(.*)", "headers": {"x-frame-options": "deny"}, "continue": True},
    {"src": "^/hidden\\.png$", "status": 301, "headers": {"Location": "/gone"}},
    {"src": "/v\\d+/(?<name>[^/]+)", "status": 308, "headers": {"location": "/$name.html"}},
    {"src": "/alias/?", "dest": "new.html"},
    {"src": "/form", "methods": ["POST"], "dest": "/new.html"},
    {"handle": "filesystem"},
    {"src": "/kept.html", "status": 301, "headers": {"Location": "/gone"}},
    {"src": "/.*", "status": 404, "dest": "/new.html"},
]
GROUPS = [("/old{/}?", "/new.html"), ("{/en}?/a{.html}?", "/new.html"), ("/b{-:n(\\d{2})}?/:page", "/:page.html")]
MOVED = [{"source": "/old", "destination": "/new.html"}]
GLOBS = [{"source": old, "destination": "/new.html"} for old in ("/a{,/**}", "/c/*.html")]
GLOBS += [{"source": "/v/:page*", "destination": "/:page.html"}, {"regex": r"/\d+", "destination": "/new.html"}]
ROLES = "[[redirects]]\nfrom = '/kept.html'\nforce = true\nstatus = 200\nconditions = {Role = ['admin']}\n"
ROLES += "[[redirects]]\nfrom = '/kept.html'\nto = '/new.html'\nforce = true\nstatus = 401\n"


@pytest.mark.parametrize(
    ("files", "good", "broken"),
    [
        (vercel(routes=ROUTES), ["/v2/new", "/alias", "/alias/", "/kept.html"], ["/hidden.png", "/v2/gone", "/form"]),
        (
            vercel(redirects=[{"source": old, "destination": new} for old, new in GROUPS]),
            ["/old", "/old/", "/a", "/en/a.html", "/b/new", "/b-12/new"],
            ["/older", "/fr/a", "/b-1/new"],
        ),
        ({"netlify.toml": ROLES + "[[redirects]]\nfrom = '/old'\nto = '/new.html'"}, ["/kept.html", "/old"], ["/gone"]),
        ({"public/_redirects": "/kept.html 200!\n/hidden.png /gone"}, ["/kept.html", "/hidden.png"], []),
        (
            {"public/_redirects": "/hidden.png /gone", "wrangler.toml": "pages_build_output_dir = 'public'"},
            ["/kept.html"],
            ["/hidden.png"],
        ),
        (vercel(redirects=MOVED), ["/old"], ["/old/"]),
        (vercel(redirects=MOVED, trailingSlash=False), ["/old", "/old/"], []),
        (
            {"public/_redirects": "/a /a/\n/a/ /new\n/b/ /new", "wrangler.toml": "pages_build_output_dir = 'public'"},
            ["/a", "/a/", "/b/"],
            ["/b"],
        ),
        (
            {"firebase.json": json.dumps({"hosting": [{"public": "public", "redirects": MOVED + GLOBS}]})},
            ["/old", "/old/", "/a", "/a/b/c", "/c/d.html", "/v/new", "/12"],
            ["/c/d/e.html", "/v/gone", "/ab"],
        ),
    ],
    ids=["routes", "groups", "roles", "no destination", "cloudflare", "strict", "slashes", "slashed", "firebase"],
)
def test_each_hosts_rules_are_followed(files, good, broken):
    pages = {f"public/{name}.html": "" for name in ("new", "kept")} | {"public/hidden.png": ""}
    links = dict.fromkeys(good, "ok") | dict.fromkeys(broken, "broken")
    assert verdicts(files | pages, links) == links
