"""What a static host adds to a folder, and how a built site is told from a repository."""

import json

import pytest

from antcrawl.sources.redirect_rules import RedirectRules, load_rules
from antcrawl.support.workspace import WorkTree
from tests.support.replies import anchors
from tests.support.repositories import check_files, written

PAGES = {"public/new.html": '<h1 id="a">', "public/posts/ants.html": "", "public/kept.html": "", "public/f.png": ""}
GOOD = ["/old", "/old/#a", "/blog/ants", "/2020/ants", "/kept.html", "/out", "/alias", "/café"]
BAD = ["/gone", "/blog/bees", "/old#b", "/to-nowhere", "/loop", "/f.png"]
RULES = [
    ("/old", "/new.html"),
    ("/café", "/old"),
    ("/out", "https://elsewhere.test/"),
    ("/to-nowhere", "/nowhere"),
    ("/loop", "/pool"),
    ("/pool", "/loop"),
    ("/2020/:slug", "/posts/:slug"),
]
REDIRECTS = "# Comment\r\nnonsense\r\n" + "".join(f"{old}  {new}\r\n" for old, new in RULES)
REDIRECTS += "/blog/*\t/posts/:splat 302\n/kept.html /no\n/f.png /no 301!\n/alias /new 200\n/* /new.html 404"
NETLIFY = '[build]\npublish = "public/"\n' + "".join(
    f'[[redirects]]\nfrom = "{old}"\nto = "{new}"\nforce = {str(old == "/f.png").lower()}\n'
    for old, new in [*RULES, ("/blog/*", "/posts/:splat"), ("/kept.html", "/no"), ("/f.png", "/no"), ("/alias", "new")]
)
VERCEL = {
    "cleanUrls": True,
    "redirects": [
        {"source": old, "destination": new}
        for old, new in [*RULES, ("/blog/:path*", "/posts/:path*"), ("/(f|g)\\.png", "/no-$1")]
    ],
    "rewrites": [{"source": "/alias", "destination": "/new"}, {"source": "/kept.html", "destination": "/no"}],
}


@pytest.mark.parametrize(
    "config",
    [{"public/_redirects": "\ufeff" + REDIRECTS}, {"netlify.toml": NETLIFY}, {"vercel.json": json.dumps(VERCEL)}],
    ids=["_redirects", "netlify.toml", "vercel.json"],
)
def test_redirects_are_followed(config):
    report = check_files(PAGES | config | {"public/index.html": anchors(*GOOD, *BAD)}, "public")
    targets = {"/no", "/nowhere", "/pool"} if "public/_redirects" in config else set()
    slashed = {"/old/#a"} if "vercel.json" in config else set()  # On Vercel, a rule for /old is not one for /old/.
    assert (written(report.broken), report.unverified, report.warned) == ({*BAD, *targets, *slashed}, [], [])


def test_redirects_under_a_base_url_and_with_parameters():
    rules = "/a /new\n/docs/b /docs/new\n/post id=:id /posts/:id\nhttps://old.test/* /new"
    files = PAGES | {"public/_redirects": rules, "public/index.html": anchors("a", "b", "post?id=ants", "post", "c")}
    assert written(check_files(files, "public", base_url="https://a.test/docs/").broken) == {"post", "c"}


def test_the_rules_for_another_folder_do_not_apply():
    files = {"netlify.toml": NETLIFY.replace("public/", "dist"), "public/index.html": anchors("/old")}
    assert written(check_files(PAGES | files, "public").broken) == {"/old"}


def test_a_catch_all_rewrite_proves_nothing():
    files = {"public/_redirects": "/* /index.html 200", "public/index.html": anchors("/route", "/gone.png")}
    report = check_files(files, "public")
    assert (written(report.broken), written(report.unverified)) == ({"/gone.png"}, {"/route"})


def test_damaged_rules_are_named():
    (link,) = check_files({"vercel.json": "{", "public/index.html": anchors("/old")}, "public").broken
    assert "vercel.json is not valid" in link.message


@pytest.mark.parametrize("target", ["dist", "."])
def test_markdown_copies_belong_to_the_site(target):
    files = {"dist/index.html": "", "dist/guide/index.html": "", "dist/shop/index.php": "", "dist/LICENSE.md": ""}
    files |= {"dist/guide.md": "[x](/guide/) [x](/shop/) [x](/gone)", "dist/index.html.md": "[x](/guide)"}
    assert written(check_files(files, target).broken) == {"/gone"}


@pytest.mark.parametrize("home", ["index.html", "en/index.html"])
def test_gitignore_hides_no_page_of_a_built_site(home):
    files = {".gitignore": "build/", f"site/{home}": "", "site/build/a.html": anchors("gone"), "site/README.md": ""}
    assert written(check_files(files, "site").broken) == {"gone"}


def test_gitignore_hides_the_output_of_a_project():
    files = {".gitignore": "dist", "app/index.html": "", "app/package.json": "", "app/README.md": ""}
    assert check_files(files | {"app/dist/a.html": anchors("gone")}, "app").broken == []


def test_a_bundler_serves_its_public_folder():
    files = {"app/index.html": anchors("/a.svg", "/b.svg"), "app/package.json": "", "app/public/a.svg": ""}
    assert written(check_files(files | {"README.md": ""}).broken) == {"/b.svg"}


def test_a_template_is_no_built_site():
    files = {"README.md": "", "templates/index.html": "{% extends 'base.html' %}" + anchors("/login", "gone.html")}
    assert written(check_files(files).unverified) == {"/login", "gone.html"}


@pytest.mark.parametrize(
    ("head", "links", "advice"),
    [
        ('<link rel=canonical href="https://a.test/docs/guide/">', ["/docs/a.css"], "--base-url https://a.test/docs/,"),
        ("", ["/docs/v1/a.css", "/docs/v1/guide/", "/gone"], "--base-url https://HOST/docs/v1/"),
        ('<link rel=canonical href="https://a.test/guide/">', ["/docs/a.css"], None),
        ("", ["/gone/", "/lost.css"], None),
    ],
)
def test_a_missing_base_url_is_pointed_out(head, links, advice):
    files = {"public/index.html": "", "public/guide/index.html": head + anchors(*links), "public/a.css": ""}
    notes = check_files(files, "public").notes
    assert [advice in note for note in notes] == [True] if advice else notes == []


@pytest.mark.parametrize("form", ["/old/{}/*", "/:language/{}/:page", "/old/{}*", "/*/{}/x"])
def test_a_path_is_tried_against_few_of_many_wildcard_rules(tmp_path, form):
    (tmp_path / "_redirects").write_text("".join(f"{form.format(f'é{n}n')} /{n}\n" for n in range(200)), "utf-8")
    rules = RedirectRules(load_rules(str(tmp_path), WorkTree()))
    assert [rule.destination("/old/%C3%A917n/x", {}) for rule in rules.near(["/old/%C3%A917n/x"])] == ["/17"]
