"""Jupyter notebooks, and the bare URLs of other named files."""

import json

import pytest

from antcrawl.extract.registry import NOTEBOOK
from tests.support.repositories import check_files, written


def notebook(*cells, **options):
    cells = [
        {"cell_type": "markdown", "source": one.splitlines(True)} if isinstance(one, str) else one for one in cells
    ]
    return json.dumps({"cells": cells, "nbformat": 4}, **{"indent": 1} | options)


@pytest.mark.parametrize("options", [{}, {"indent": None}, {"ensure_ascii": False}])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_place_is_in_the_json_and_names_its_cell(options, encoding):
    code = {"cell_type": "code", "source": ["f[0](x)"], "outputs": [{"data": {"text/markdown": "[x](output)"}}]}
    whole = {"cell_type": "markdown", "source": 'Say "é"\r\n\t🐜 \\ [x](three)'}
    text = notebook("[x](one)\n```\n[x](code)", code, '"🐜"\n\nand é <img src="two">', whole, **options)
    report = check_files({"a.ipynb": text.replace("\n", "\r\n").encode(encoding)})
    found = {
        (one.raw, one.part, text.split("\n")[one.line - 1][one.column - 1 :][:6])
        for link in report.broken
        for one in link.sources
    }
    assert found == {("one", "cell 1", "[x](on"), ("two", "cell 3", "<img s"), ("three", "cell 4", "[x](th")}


def test_headings_have_jupyters_ids():
    good = ["#Get-data:-*", "#Use-x.y()", "#Über", "#own", "b.ipynb#Old-title"]
    links = " ".join(f"[x](<{link}>)" for link in [*good, "#über", "#Comment", "b.ipynb#Gone"])
    old = {"worksheets": [{"cells": [{"cell_type": "heading", "level": 1, "source": ["Old title"]}]}]}
    cells = [links, "# Get data: *\n## Use `x.y()`\nÜber\n---\n<a id='own'></a>\n\n```\n# Comment\n```"]
    report = check_files({"a.ipynb": notebook(*cells), "b.ipynb": json.dumps(old)})
    assert written(report.broken) == {"#über", "#Comment", "b.ipynb#Gone"}


def test_a_link_may_name_a_cell():
    code = {"cell_type": "code", "source": [], "id": "f1", "metadata": {"id": "Ab3_x"}}
    links = "[a](#scrollTo=Ab3_x) [b](#scrollTo=Ab3_x&line=2) [c](#cell-id=f1) [d](#scrollTo=gone)"
    assert written(check_files({"a.ipynb": notebook(links, code)}).broken) == {"#scrollTo=gone"}


def test_attachments_mathematics_and_ignoring():
    pictures = {"cell_type": "markdown", "source": "![](attachment:a%20b.png) ![](attachment:c.png)"}
    maths = "$ f[g](w) $ \\begin{align}f[g](v)\\end{align} `$` [x](gone) `$`\n\n<!-- antcrawl-ignore -->\n[x](no)"
    files = {
        "a.ipynb": notebook(pictures | {"attachments": {"a b.png": {}}}, maths),
        "b.ipynb": notebook("[x](no)", "<!-- antcrawl-ignore-file -->"),
        "new.ipynb": "",
    }
    assert written(check_files(files).broken) == {"attachment:c.png", "gone"}


@pytest.mark.parametrize("text", ["<<<<<<< HEAD\n{}", "[]", '{"cells": [{"cell_type": "markdown", "source": 1}]}'])
def test_a_damaged_notebook_fails(text):
    report = check_files({"a.ipynb": text, "README.md": ""})
    assert [(link.reason, link.message[:20]) for link in report.broken] == [("unreadable", "not a valid notebook")]
    assert report.summary.unread == {".ipynb": 1}


SOURCE = """\
# See https://a.test/x_(y). Or (http://b.test/?q=1&r=[2]), <https://c.test/it's>.
urls = ['https://d.test/a','https://e.test/b'] + ["https://f.test/c\\n"]
f"https://g.test/{name}/x" "https://h.test/%s" https://i.test/<id> $URL git+https://no.test "https://"
<svg xmlns="http://www.w3.org/2000/svg"> 见https://j.test/文。
"""


@pytest.mark.parametrize(("name", "encoding"), [("a.py", "utf-8"), ("NOTES", "utf-16"), ("a.xml", "utf-8-sig")])
def test_bare_urls_of_a_named_file(name, encoding):
    report = check_files({name: SOURCE.encode(encoding)}, name, all=True)
    assert written(link for link in report.links if link.reason == "external") == {
        *("https://a.test/x_(y)", "http://b.test/?q=1&r=[2]", "https://c.test/it's", "https://d.test/a"),
        *("https://e.test/b", "https://f.test/c", "https://j.test/文"),
    }
    assert (report.summary.skipped_by_reason["placeholder"], report.exit_code) == (3, 0)
    for source in (source for link in report.links for source in link.sources):
        assert SOURCE.split("\n")[source.line - 1][source.column - 1 :].startswith(source.raw)


def test_a_dead_url_in_a_text_file(site):
    report = check_files({"a.txt": f"See {site.url}/gone."}, "a.txt", no_external=False, allow_private=True)
    assert [link.url for link in report.broken] == [f"{site.url}/gone"]


def test_a_notebook_may_be_larger_than_other_files_and_beyond_that_is_not_called_broken(monkeypatch):
    picture = {"cell_type": "code", "outputs": [{"data": {"image/png": "A" * 22_000_000}}]}
    text = json.dumps({"cells": [picture, {"cell_type": "markdown", "source": "[x](gone.md)"}]})
    assert written(check_files({"a.ipynb": text, "b.md": "[x](a.ipynb)"}).broken) == {"gone.md"}
    monkeypatch.setitem(vars(NOTEBOOK), "max_file_bytes", 0)
    report = check_files({})
    assert (report.broken, written(report.unverified), report.summary.complete) == ([], {"a.ipynb"}, False)
