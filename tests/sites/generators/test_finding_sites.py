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
        "gone.png": "missing-file",
    }


def test_an_expression_left_in_a_built_site_is_broken(tmp_path):
    assert verdicts(write_files(tmp_path, {"index.html": '<a href="{{ url }}">a</a>'})) == {"{{ url }}": "broken"}
