"""The audit finds each planted fault, and nothing on its clean twin."""

import csv
import json
from pathlib import Path

import pytest

import antcrawl
from antcrawl.filters import grouping
from tests.support.folders import write_files
from tests.support.replies import Reply, moved, status
from tests.support.repositories import git

WORDS = " ".join(["Ants carry seeds to the nest."] * 6)
LD = '<script type="application/ld+json">{}</script>'
NOINDEX = '<meta name="robots" content="noindex">'


def page(name, head="", body="", **parts):
    parts = {
        "html": '<html lang="en">',
        "title": f"<title>{name}</title>",
        "description": f'<meta name="description" content="About {name}">',
        "h1": f"<h1>{name}</h1>",
    } | parts
    return "<!doctype html>{html}\n<head>{title}{description}\n{0}</head>\n<main>{h1}\n{1}</main>".format(
        head, body, **parts
    )


def canonical(path):
    return f'<link rel="canonical" href="{path}">'


def hreflang(**paths):
    return "".join(f'<link rel=alternate hreflang="{code}" href="SITE/{path}.html">' for code, path in paths.items())


def chain(name, length):
    return {
        f"{name}{n}": page(f"{name}{n}", body=f"<a href={name}{n + 1}.html>On</a>" * (n < length))
        for n in range(1, length + 1)
    }


SAME = '<meta name="description" content="Same">'
FORWARD = '<meta http-equiv="refresh" content="0; url=index.html">'
# A name that ends in `!` is left out of the sitemap.
CLEAN = {
    "decorated": page("d", body='<img src=a.png alt=""><img src=a.png role=none><img src=a.png aria-label=Ant>'),
    "hidden": page("h", body="<p aria-hidden=true><img src=a.png></p><noscript><img src=a.png></noscript>"),
    "counted": page("c", body="<img src=a.png width=1 height=1><template><img src=a.png><p id=a></template><p id=a>"),
    "aria": page("a", h1="<p role=heading aria-level=1>Ants</p>"),
    "structured": page("s", LD.format('{"@context": "https://schema.org", "@type": "Article"}')),
    "private!": page("original", NOINDEX, WORDS, description="", h1=""),
    "original": page("original", canonical("SITE/original.html") * 2, WORDS),
    "print!": page("original", canonical("original.html"), WORDS),
    "en": page("Ants", hreflang(**{"en-GB": "en", "zh-Hant": "zh", "x-default": "en"}), WORDS + " Twice."),
    "zh": page("Ants", hreflang(**{"en-GB": "en", "zh-Hant": "zh"}), WORDS + " Twice."),
    "news/index": page("News", body="<a href=page/2/>On</a><a href=comment-page-2/>More</a>"),
    "news/comment-page-2/index!": page("News"),
    "news/page/2/index!": page("News"),
    "alias!": FORWARD,
    **chain("near", 4),
}
PLANTED = {
    "missing-title": {"t": page("t", title="<title> </title>")},
    "missing-description": {"d1": page("d1", description=""), "d2": page("d2", description="<meta name=description>")},
    "missing-h1": {"h": page("h0", h1="<h2>Ants</h2>"), "blank": page("blank", h1="<h1> </h1>")},
    "missing-alt": {
        "img": page("img", body="<img src=a.png>"),
        "go": page("go", body="<input type=image src=a.png alt>"),
    },
    "missing-lang": {"l": page("l", html='<html lang="">')},
    "duplicate-id": {"id": page("id", body="<p id=a>\n<svg><g id=a /></svg>")},
    "invalid-json-ld": {"j1": page("j1", LD.format('{"a": 1,}')), "j2": page("j2", LD.format('{"@type": "Thing"}'))},
    "duplicate-title": {name: page(name, title="<title>Same</title>") for name in ("page1", "page2")},
    "duplicate-description": {name: page(name, description=SAME) for name in ("s1", "s2")},
    "duplicate-content": {name: page(name, body=f"<nav>{name}</nav>Copied. {WORDS}") for name in ("c1", "c2")},
    "canonical-not-indexable": {
        f"to-{name}!": page(name, canonical(f"{name}.html")) for name in ("private", "print", "alias", "void")
    },
    "canonical-conflict": {
        "two": page("two", canonical("two.html") + canonical("aria.html")),
        "late": page("late", "<img src=a.png alt>" + canonical("late.html")),
    },
    "hreflang-no-return": {"de": page("de", hreflang(de="de", en="en")), "fr": page("fr", hreflang(en="aria"))},
    "hreflang-invalid": {
        f"x{n}": page(code, hreflang(**{code: f"x{n}"})) for n, code in enumerate(("en-UK", "jp", "en_US"))
    },
    "noindex-in-sitemap": {"staged": page("staged", NOINDEX)},
    "redirect-in-sitemap": {"old": FORWARD},
    "non-canonical-in-sitemap": {"copy": page("copy", canonical("aria.html"))},
    "not-in-sitemap": {"new!": page("new")},
    "deep-page": {"far5": page("far5")},
}


def path_of(name):
    return "/" + f"{name.rstrip('!')}.html".removesuffix("index.html")


def files_of(pages, root):
    linked = [name for name in pages if not name.startswith(("near", "far")) or name.endswith("1")]
    pages = pages | {"index": page("Home", body="".join(f"<a href={path_of(name)}>To</a>" for name in linked))}
    files = {f"{name.rstrip('!')}.html": text.replace("SITE", root) for name, text in pages.items()}
    entries = "".join(f"<url><loc>{root}{path_of(name)}</loc></url>" for name in pages if "!" not in name)
    return files | {"a.png": "png", "sitemap.xml": f"<urlset>{entries}</urlset>"}


def audit(way, pages, site):
    root = "https://ants.test" if way == "folder" else site.url
    files = files_of(pages, root)
    if way == "folder":
        return root, antcrawl.check(write_files(Path("public"), files), base_url=root, audit=True, processes=1)
    for name, text in files.items():
        kind = {"png": "image/png", "xml": "application/xml"}.get(name[-3:], "text/html")
        site["/" + name.removesuffix("index.html")] = Reply(text.replace("url=index.html", "url=/"), type=kind)
    if way == "live":
        return root, antcrawl.check(root, audit=True, processes=1)
    antcrawl.crawl(root, store="s.antcrawl", sitemap=True, processes=1)
    return root, antcrawl.read_report("s.antcrawl", audit=True)


@pytest.mark.parametrize("way", ["folder", "live", "crawl"])
def test_exactly_the_planted_faults_are_found(way, site):
    planted = {name: text for pages in PLANTED.values() for name, text in pages.items()}
    root, report = audit(way, CLEAN | chain("far", 5) | planted, site)
    found = {(one.rule, url.removeprefix(root)) for one in report.findings for url in one.urls or [one.url]}
    assert found == {(rule, path_of(name)) for rule, pages in PLANTED.items() for name in pages}
    lines = {one.rule: one.sources[0].line for one in report.findings}
    assert (lines["duplicate-id"], lines["noindex-in-sitemap"], lines["missing-lang"]) == (6, 3, 1)


def test_every_rule_about_a_site_has_a_planted_fault():
    assert {rule.code for rule in antcrawl.rules() if rule.audit} == {*PLANTED, "unused-file", "unlisted-page"}


def test_headers_and_redirects_count(site):
    site["/"] = page("Home", body="<a href=/a>A</a><a href=/b>B</a>")
    site["/a"], site["/old"] = Reply(page("a"), headers={"X-Robots-Tag": "googlebot: noindex"}), moved("/")
    site["/b"] = page("b", canonical("/old"))
    site["/sitemap.xml"] = Reply(f"{site.url}/\n{site.url}/a\n{site.url}/old", type="text/plain")
    found = [(one.rule, one.url) for one in antcrawl.check(site.url, audit=True, processes=1).findings]
    expected = {"canonical-not-indexable": "/b", "noindex-in-sitemap": "/a", "redirect-in-sitemap": "/old"}
    assert found == [(rule, site.url + path) for rule, path in expected.items()]


@pytest.mark.parametrize(("command", "options"), [("check", {"audit": True}), ("crawl", {"sitemap": True})])
def test_hreflang_counts_in_markup_headers_and_sitemaps_alike(command, options, site):
    def header(**paths):
        return {"Link": ", ".join(f'<{site.url}/{to}>; rel=alternate; hreflang="{code}"' for code, to in paths.items())}

    def entry(name, **paths):
        links = (f'<x:link rel="alternate" hreflang="{code}" href="{site.url}/{to}"/>' for code, to in paths.items())
        return f"\n<url>{''.join(links)}<loc>{site.url}/{name}</loc></url>"

    names = ("en.html", "de.html", "fr.html", "it.html", "nl.html")
    site.routes.update({f"/{name}": page(name) for name in names})
    site["/"] = page("Home", body="".join(f"<a href={name}>On</a>" for name in names))
    site["/en.html"] = page("Ants", hreflang(en="en", de="de", fr="fr").replace("SITE", site.url), WORDS)
    site["/de.html"] = Reply(page("Ants", body=WORDS), headers=header(de="de.html", en="en.html", fr="fr.html"))
    site["/fr.html"] = page("Ants", body=WORDS)
    site["/it.html"] = Reply(page("it"), headers=header(en="en.html", it_IT="it.html"))
    entries = [entry("fr.html", fr="fr.html", en="en.html", de="de.html"), entry("nl.html", en="en.html", xx="nl.html")]
    entries += map(entry, ("", "en.html", "de.html", "it.html"))
    site["/sitemap.xml"] = Reply(f"<urlset>{''.join(entries)}</urlset>", type="application/xml")
    getattr(antcrawl, command)(site.url, store="s.antcrawl", processes=1, **options)
    findings = antcrawl.read_report("s.antcrawl", audit=True).findings
    found = {(one.rule, source.page.removeprefix(site.url), source.line) for one in findings for source in one.sources}
    places = [("/it.html", None), ("/sitemap.xml", 3)]
    assert found == {(rule, *place) for rule in ("hreflang-invalid", "hreflang-no-return") for place in places}


@pytest.mark.parametrize("markup", ["<iframe src=/{}/embed></iframe>", "<video><source src=/{}.mp4></video>",
    "<audio src=/play?id={}></audio>", "<object data=/{}.pdf></object>"])  # fmt: skip
@pytest.mark.parametrize(("second", "expected"), [("a", ["duplicate-content"]), ("b", [])])
def test_pages_that_embed_different_things_are_no_duplicates(site, markup, second, expected):
    site.fallback = Reply("", type="text/plain")
    site["/"] = page("Home", body="<a href=/1>1</a><a href=/2>2</a>")
    site["/1"], site["/2"] = (page(n, body=WORDS + markup.format(name)) for n, name in ((1, "a"), (2, second)))
    assert [one.rule for one in antcrawl.check(site.url, audit=True, processes=1).findings] == expected


def test_a_folder_s_redirect_rules_count_and_its_rewrites_do_not():
    pages = {"kept": page("kept"), "hidden": page("hidden"), "new": page("new")}
    files = {f"{name}.html": text for name, text in pages.items()} | {"index.html": page("Home")}
    files["_redirects"] = "/old /new.html 301\n/hidden.html /new.html 302!\n/kept.html /new.html\n/alias /new.html 200"
    listed = ("", "old", "hidden.html", "kept.html", "alias", "new.html")
    files["sitemap.xml"] = "\n".join(f"https://ants.test/{path}" for path in listed)
    report = antcrawl.check(write_files(Path("public"), files), base_url="https://ants.test", audit=True, processes=1)
    found = {url for one in report.findings if one.rule == "redirect-in-sitemap" for url in one.urls or [one.url]}
    assert found == {"https://ants.test/old", "https://ants.test/hidden.html"}


@pytest.mark.parametrize(("command", "options"), [("check", {"audit": True}), ("crawl", {})])
def test_canonical_of_the_link_header_must_agree_with_the_markup(command, options, site):
    site["/"] = Reply(page("Home", canonical("/"), "<a href=/a>A</a>"), headers={"Link": "</>; rel=canonical"})
    site["/a"] = Reply(page("a", canonical("/a")), headers={"Link": "</>; rel=canonical"})
    getattr(antcrawl, command)(site.url, store="s.antcrawl", processes=1, **options)
    (finding,) = antcrawl.read_report("s.antcrawl", audit=True).findings
    assert (finding.rule, finding.url) == ("canonical-conflict", site.url + "/a")


def test_no_page_is_missed_from_a_sitemap_that_could_not_be_read(site):
    site["/"], site["/a"], site["/two.xml"] = page("Home", body="<a href=/a>A</a>"), page("a"), status(404)
    site["/one.xml"] = Reply(site.url + "/", type="text/plain")
    assert antcrawl.check(site.url, audit=True, sitemap=["/one.xml", "/two.xml"], processes=1).findings == []


def test_plain_check_keeps_no_facts_and_its_store_does_not_pass_an_audit(site):
    site["/"] = lambda request: (
        status(304) if "if-none-match" in request.headers else Reply(page("a", h1=""), headers={"ETag": '"1"'})
    )
    antcrawl.check(site.url, store="s.antcrawl", processes=1)
    stored = antcrawl.read_report("s.antcrawl", audit=True)
    assert stored.exit_code == 3 and "the audit could not judge 1 page" in stored.notes[-1]
    for _ in ("read again", "unchanged"):
        report = antcrawl.check(site.url, store="s.antcrawl", audit=True, processes=1)
        assert [one.rule for one in report.findings] == ["missing-h1"]


def write_pages(*names, **parts):
    files = {f"{name}/index.html": page(name, body="<img src=../logo.png>", **parts) for name in names}
    write_files(Path("public"), files | {"logo.png": "png"})


def check(**options):
    return antcrawl.check("public", audit=True, fail_on_warnings=True, processes=1, **options)


def test_fault_of_a_template_is_one_finding(monkeypatch):
    write_pages(*"abcde")
    (finding,) = json.loads(check().render("json"))["findings"]
    assert (finding["message"], finding["count"]) == ("the picture public/logo.png has no alt text, on 5 pages", 5)
    assert [one["line"] for one in finding["sources"]] == [5] * 5
    assert len(check(group_by="file").findings) == 5
    monkeypatch.setattr(grouping, "MAX_MERGED_PAGES", 3)
    assert check().findings[0].message.endswith("on 5 pages; 3 are listed")
    assert len(json.loads(check().render("baseline"))["findings"]) == 5


@pytest.mark.parametrize("form", ["baseline", "json"])
def test_baseline_knows_the_template_on_a_new_page_but_not_that_page_s_own_fault(form):
    write_pages(*"abc", description="")
    Path("known.json").write_text(check().render(form))
    write_pages("d")
    assert (check(baseline="known.json").exit_code, check(baseline="known.json", strict_baseline=True).exit_code) == (
        0,
        1,
    )
    write_pages("d", description="")
    write_pages("a")
    report = check(baseline="known.json")
    assert [(one.rule, one.url[-12:]) for one in report.findings if one.baseline == "new"] == [
        ("missing-description", "d/index.html")
    ]
    assert [one.url[-12:] for one in report.fixed_findings] == ["a/index.html"]


def test_fault_is_ignored_on_one_page_or_on_all():
    write_pages(*"abcd")

    def counts(**table):
        return [one.count for one in check(ignore_link={"rule": "missing-alt"} | table).findings]

    assert counts(url="./public/a/index.html") == [3]
    assert (counts(url="*", about="public/logo.png"), counts(url="*", about="other.png")) == ([], [4])
    with pytest.raises(antcrawl.UsageError, match="need a `rule`"):
        check(ignore_link={"url": "*"})


PICTURES = dict.fromkeys(
    ("docs/i/shown.png", "docs/i/in config.png", "docs/i/favicon.png", "docs/i/old.png", "app/a.png"), ""
)
PAGES = {"docs/index.md": "[A](a.md) ![](i/shown.png) An old page", "docs/a.md": "# A", "docs/lost.md": "[Me](lost.md)"}
RST = {"docs/conf.py": "project = 'A'", "docs/a.rst": "A", "docs/lost.rst": "Lost", "docs/meant.rst": ":orphan:\n\nA"}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (PAGES | PICTURES | {"theme.toml": "logo = 'i/in config.png'"}, ["docs/lost.md", "docs/i/old.png"]),
        (PAGES | {"docs/b.md": "", "docs/c.md": ""}, []),
        (PAGES | {"mkdocs.yml": "site_name: A"}, []),
        (PAGES | {"mkdocs.yml": "nav: [index.md]"}, ["docs/lost.md"]),
        (PAGES | {"sidebars.js": "['a', 'lost']"}, []),
        ({"book.toml": "[book]", "src/SUMMARY.md": "- [A](a.md)", "src/a.md": "", "src/lost.md": ""}, ["src/lost.md"]),
        (RST | {"docs/index.rst": ".. toctree::\n\n   a\n"}, ["docs/lost.rst"]),
        (RST | {"docs/index.rst": ".. toctree::\n   :glob:\n\n   *\n"}, []),
        ({"README.md": "# A", "layouts/base.html": "<title>{{ title }}</title>"}, []),
    ],
)
def test_sources_are_called_unused_only_on_evidence(files, expected):
    write_files(Path(), files)
    git("init")
    assert [one.sources[0].page for one in antcrawl.check(".", audit=True, processes=1).findings] == expected


def test_changed_lists_only_the_picture_that_the_change_left_unused():
    write_files(Path(), PAGES | PICTURES)
    git("init")
    git("add", ".")
    git("commit", "-m", "Ants")
    write_files(Path(), {"docs/index.md": "[A](a.md)"})
    report = antcrawl.check(".", audit=True, changed="HEAD", no_external=True, processes=1)
    assert [one.sources[0].page for one in report.findings] == ["docs/i/shown.png"]


@pytest.mark.parametrize("command", ["crawl", "check"])
def test_exports_have_the_audit_s_columns_and_each_link(command, site):
    site["/"] = page(
        "Red ants", body='<a href="/old#top">Old\nnest</a><p>蟻の巣</p><a rel="nofollow UGC" href=/x>X</a>'
    )
    site["/old"], site["/older"], site["/a"] = moved("/older"), moved("/a"), page("a", NOINDEX)
    site["/sitemap.xml"] = Reply(site.url + "/", type="text/plain")
    options = {"audit": True} if command == "check" else {"sitemap": True}
    getattr(antcrawl, command)(site.url, store="s.antcrawl", processes=1, **options)
    antcrawl.export("s.antcrawl", "pages.jsonl")
    rows = {
        row["url"]: list(row.values())[-6:] for row in map(json.loads, Path("pages.jsonl").read_bytes().splitlines())
    }
    assert rows[site.url + "/"] == [True, None, "Red ants", 8, True, site.url + "/"]
    assert rows[site.url + "/old"] == [False, "redirect", None, None, False, site.url + "/a"]
    assert rows[site.url + "/a"][:2] == [False, "noindex"]
    for _ in ("written", "replaced"):
        antcrawl.export("s.antcrawl", "links.csv", links=True)
    old, other = (row for row in csv.reader(Path("links.csv").read_text().splitlines()) if row[3] == "a")
    assert old == [site.url + "/", site.url + "/old#top", "Old nest", "a", "", "302", "ok", "5", "1"]
    assert other[4:6] == (["nofollow", "404"] if command == "check" else ["nofollow ugc", ""])


def languages(site, path):
    return "".join(f"<link rel=alternate hreflang={code} href={site.url}/{code}/{path}>" for code in ("en", "de"))


@pytest.mark.parametrize("later", ["page/2/", "?offset=20", "?start=20", "?page_no=2", "?tx%5Bpage%5D=2", "index.html"])
@pytest.mark.parametrize("is_translated", [False, True])
def test_the_other_addresses_of_a_list_are_no_fault(site, later, is_translated):
    site["/"] = page("Home", body="<a href=/en/>News</a>")
    for code in ("en", "de"):
        for path in ("", later):
            head = languages(site, path.removesuffix("index.html")) * is_translated
            site[f"/{code}/{path}"] = page("News", head, f"<a href='/{code}/{later}'>More</a>")
    assert [finding.message for finding in antcrawl.check(site.url, audit=True).findings] == []
