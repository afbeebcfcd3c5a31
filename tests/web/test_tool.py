"""The page tool shows the source of any text, and the links of a page."""

import pytest

from antcrawl.web.views.tool import ToolJob, _read
from tests.support.replies import Reply
from tests.web.in_process import interface


@pytest.mark.parametrize(
    ("content_type", "data", "lines", "links"),
    [
        ("text/html", b"<meta charset=koi8-r>\n<a href=b>\xc4\xc1", ["<meta charset=koi8-r>", "<a href=b>да"], ["b"]),
        ("text/plain; charset=latin1", b"caf\xe9\nb", ["café", "b"], []),
        ("text/markdown", b"[B](b)", ["[B](b)"], []),
        ("text/css", b"p { background: url(b) }", ["p { background: url(b) }"], ["b"]),
        ("application/pdf", b"%PDF-1.7", [], []),
        ("image/png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", [], []),
    ],
)
def test_any_text_is_shown(content_type, data, lines, links):
    _read(job := ToolJob("a"), "http://127.0.0.1/a", data, content_type)
    assert (job.lines, [link["raw"] for link in job.links]) == (lines, links)


async def test_the_source_of_each_kind_of_text_arrives(tmp_path, site):
    texts = {
        "text/plain": "plain",
        "text/css": "p { color: red }",
        "text/javascript": "let a",
        "application/json": '{"a": "é"}',
        "application/ld+json": "[1]",
        "application/xml": "<a>é</a>",
        "text/xml": "<unclosed",
        "image/svg+xml": "<svg/>",
    }
    async with interface(tmp_path) as ui:
        for content_type, source in texts.items():
            site["/"] = Reply(source.encode(), type=content_type)
            assert [row["text"] for row in (await ui.look_inside(site.url))["rows"]] == [source], content_type
