"""Which rules a file is read by."""

import pytest

import antcrawl
from tests.support.folders import write_files
from tests.support.generators import repository, verdicts

TWO_SITES = {
    "README.md": "[a](docs/a.md#buildlib) [b](docs/a.md#build-lib) [c](docs/a)",
    "docs/.vitepress/config.js": "",
    "docs/a.md": "# build.lib",
    "docs/deep/b.md": "é [d](/a#build-lib)\n  and [e](/a#buildlib)",
    "website/docusaurus.config.js": "export default {presets: [['classic', {docs: {path: '../manual'}}]]}",
    "manual/c.md": "[f](/docs/c)",
}


def test_each_file_follows_its_own_site_and_a_readme_follows_github(tmp_path):
    assert verdicts(repository(tmp_path, TWO_SITES)) == {
        "docs/a.md#build-lib": "broken",
        "docs/a": "broken",
        "/a#buildlib": "broken",
        "/docs/c": "ok",
        "docs/a.md#buildlib": "ok",
        "/a#build-lib": "ok",
    }
    assert antcrawl.check(tmp_path).summary.scope == f"4 files in {tmp_path} (Docusaurus, VitePress)"


def test_one_named_file_is_enough_and_findings_name_its_line_and_column(tmp_path, monkeypatch):
    monkeypatch.chdir(repository(tmp_path, TWO_SITES))
    report = antcrawl.check("docs/deep/b.md", processes=2)
    assert [(one.page, one.line, one.column, one.raw) for link in report.links for one in link.sources] == [
        ("docs/deep/b.md", 2, 7, "/a#buildlib")
    ]
    assert verdicts("manual") == {"/docs/c": "ok"}


def test_the_option_overrides_and_needs_no_config(tmp_path):
    repository(tmp_path, {**TWO_SITES, "other/a.md": "[a](/b)", "other/b.md": ""})
    assert verdicts(tmp_path / "manual", generator="github") == {"/docs/c": "broken"}
    assert verdicts(tmp_path / "other", generator="vitepress") == {"/b": "ok"}


def test_a_malformed_config_is_a_note_unless_its_generator_is_named(tmp_path):
    repository(tmp_path, {"mkdocs.yml": "site_name: {{ name }}: [", "docs/a.md": "[a](a.md)"})
    (note,) = antcrawl.check(tmp_path).notes
    assert "mkdocs.yml" in note
    assert "GitHub's rules" in note
    with pytest.raises(antcrawl.UsageError, match=r"cannot read .*mkdocs\.yml"):
        antcrawl.check(tmp_path, generator="mkdocs")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_windows_saves_it(tmp_path, encoding):
    config = "site_name: Café\r\ndocs_dir: manual\r\n".encode(encoding)
    assert verdicts(repository(tmp_path, {"mkdocs.yml": config, "manual/a.md": "[a](/a/)"})) == {"/a/": "ok"}


def test_the_hosts_redirects_and_the_base_path(tmp_path):
    files = {
        "mkdocs.yml": "site_url: https://ants.example/",
        "docs/_redirects": "/old/* /:splat\n/chat https://chat.example/\n/* /index.html 200",
        "docs/a.md": "[a](/old/a/) [b](/old/gone/) [c](/chat)",
        "b/mkdocs.yml": "site_url: https://ants.example/b/",
        "b/docs/b.md": "[d](/b/b/) [e](/other/) [f](/c/)",
        "b/docs/c.md": "",
    }
    assert verdicts(repository(tmp_path, files)) == {
        "/old/a/": "ok",
        "/old/gone/": "broken",
        "/chat": "skipped",
        "https://chat.example/": "skipped",
        "/b/b/": "ok",
        "/other/": "unverified",
        "/c/": "broken",
    }


def test_template_expressions_are_placeholders(tmp_path):
    files = {
        "README.md": '[a]({{ site.url }}/a) <img src="{{ "b.png" | url }}"> [c](#{{id}})\n\n[d]\n\n[d]: {% link d %}',
        "b.mdx": "[e](${base}/e)",
        "app/templates/index.html": '<a href="{{ url_for(\'a\') }}">a</a><a href="/login">b</a><img src="gone.png">',
        "web/public/index.html": '<link rel=icon href="%PUBLIC_URL%/a.ico">',
    }
    report = antcrawl.check(repository(tmp_path, files), all=True)
    assert {source.raw: link.reason for link in report.links for source in link.sources} == {
        "{{ site.url }}/a": "placeholder",
        '{{ "b.png" | url }}': "placeholder",
        "#{{id}}": "placeholder",
        "{% link d %}": "placeholder",
        "${base}/e": "placeholder",
        "{{ url_for('a') }}": "placeholder",
        "%PUBLIC_URL%/a.ico": "placeholder",
        "/login": "generated",
        "gone.png": "generated",
    }


def test_an_expression_left_in_a_built_site_is_broken(tmp_path):
    assert verdicts(write_files(tmp_path, {"index.html": '<a href="{{ url }}">a</a>'})) == {"{{ url }}": "broken"}


def test_a_config_whose_aliases_multiply_is_refused(tmp_path):
    aliases = "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 20))
    repository(tmp_path, {"mkdocs.yml": f"a0: &a0 [x]\n{aliases}nav: *a19", "docs/a.md": "[a](a.md)"})
    (note,) = antcrawl.check(tmp_path).notes
    assert "aliases" in note


def test_climbing_too_far_is_broken_but_a_sibling_site_is_not(tmp_path):
    files = {
        "book/book.toml": "",
        "book/src/SUMMARY.md": "[start](a.md)",
        "book/src/a.md": "[a](../a.md) [b](../std/a.html) [h](../a.html) [c](../index.html)",
        "manual/mkdocs.yml": "site_url: https://example.com/ants/v1/",
        "manual/docs/b.md": "[d](../../b/) [e](../../v2/b/) [f](search/gone.md)",
        "docs/.vitepress/config.js": "",
        "docs/c.md": "![g](../../c.png)",
    }
    broken = dict.fromkeys(["../a.md", "../../b/", "search/gone.md", "../../c.png"], "broken")
    siblings = dict.fromkeys(["../std/a.html", "../a.html", "../index.html", "../../v2/b/"], "unverified")
    assert verdicts(repository(tmp_path, files)) == {"a.md": "ok"} | broken | siblings


def test_what_a_fixture_lacks_is_unverified_but_documents_about_tests_are_checked(tmp_path):
    fixtures = [
        "tests/a.html",
        "docs/_tests/a.html",
        "src/fixtures/b.md",
        "test/site/_posts/c.md",
        "playground/app/index.html",
    ]
    others = [
        "tests/guide.md",
        "src/fixtures/README.md",
        "docs/fixtures/d.md",
        "a/playground/e.html",
        "latest/f.html",
    ]
    files = {name: f'<a href="gone-{n}.png">x</a>' for n, name in enumerate(fixtures + others)}
    files |= {"playground/package.json": "{}", "tests/g.html": "<link rel=stylesheet href=g.css>"}
    expected = {f"gone-{n}.png": "unverified" if n < len(fixtures) else "broken" for n in range(len(fixtures + others))}
    repository(tmp_path, {**files, "tests/g.css": "@import 'alias.css';"})
    assert verdicts(tmp_path) == expected | {"g.css": "ok", "alias.css": "unverified"}


def test_a_template_in_a_repository_is_no_reason_to_render(tmp_path):
    repository(tmp_path, {"README.md": "", "partials/a.html": "<div id=app></div><script src=a.js></script>"})
    assert not antcrawl.check(tmp_path).notes


def test_a_baseline_made_without_the_generators_rules_still_knows_its_findings(tmp_path):
    repository(tmp_path, {"docs/.vitepress/config.js": "", "docs/a.md": "[a](gone.md) [b](/lost)"})
    (baseline := tmp_path / "baseline.json").write_text(antcrawl.check(tmp_path, generator="github").render("json"))
    write_files(tmp_path, {"docs/b.md": "[c](/other)"})
    report = antcrawl.check(tmp_path, baseline=baseline)
    marks = {link.sources[0].raw: link.baseline for link in report.links}
    assert (marks, report.fixed) == ({"gone.md": "known", "/lost": "known", "/other": "new"}, [])


@pytest.mark.parametrize("name", ["a.md", "a.rst", "a.adoc"])
def test_a_binary_file_with_a_sources_name_is_not_ok(tmp_path, name):
    (tmp_path / name).write_bytes(b"PK\x03\x04\x14\0\0\0\x08\0word/document.xml")
    summary = antcrawl.check(tmp_path / name).summary
    assert (summary.ok, summary.complete) == (0, False)


@pytest.mark.parametrize(
    "files",
    [
        {
            "hugo.toml": "timeZone = '../x'\nignoreFiles = ['(', 1]",
            "content/b.md": "---\ndate: 2020-01-01 25:61 +99\n---\n",
        },
        {"hugo.toml": "timeZone = ''", "content/b.md": '{"expiryDate": "0001-01-01T00:00:00+14:00", "aliases": 1}'},
        {
            "_config.yml": "timezone: 1\nmarkdown_ext: [md]",
            "_posts/2020-01-01-b.md": "---\ndate: 9999-12-31 23:00 -1200\n---\n",
        },
        {
            "mkdocs.yml": "plugins: [i18n: {languages: [1]}, tags: 1, blog: {post_url_format: '{'}]",
            "docs/blog/posts/b.md": "---\ndate: 2020-01-01\n---\n",
        },
        {
            "mkdocs.yml": "docs_dir: !ENV DOCS\nplugins: !ENV []",
            "wrangler.toml": "directory = 1",
            "vercel.json": '{"routes": [1]}',
        },
        {
            "docusaurus.config.js": "x = {i18n: {locales: ['..', ''], localeConfigs: true}}",
            "netlify.toml": "edge_functions = [1]",
        },
    ],
)
def test_odd_settings_hide_no_broken_link(tmp_path, files):
    page = "content/a.md" if "hugo.toml" in files else "docs/a.md"
    assert verdicts(repository(tmp_path, files | {page: "---\n---\n[a](gone/)"}))["gone/"] == "broken"
