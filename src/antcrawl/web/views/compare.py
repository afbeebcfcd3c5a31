"""Compares two sites, or a list of old URLs with a site, and lets the user review and download the redirects."""

import asyncio
import codecs
import re
import shutil
import tempfile
from pathlib import Path
from typing import get_args
from urllib.parse import parse_qsl, urlencode

from aiohttp import web

from antcrawl.app.sites.comparisons.keeper import Job, KeptComparison
from antcrawl.app.sites.comparisons.review import FILTERS, Decision, Review
from antcrawl.app.sites.comparisons.sides import ChosenSide, listed_side, side_of
from antcrawl.app.sites.form import BadFields
from antcrawl.model.packing import clean_text
from antcrawl.output.formats import COMPARISONS
from antcrawl.support.errors import UsageError
from antcrawl.web.parameters import FOLDER, Data, NotFound, choice_of, fields_of, search_of, window_of
from antcrawl.web.routing import Done

_DOWNLOADS = {
    "netlify": "redirects.txt",
    "nginx": "redirects.nginx.conf",
    "apache": "redirects.apache.conf",
    "csv": "redirects.csv",
}
_FLAG_OF_A_SIDE = re.compile(r"--(?:old|new)-")


async def list_all(request: web.Request) -> Data:
    sites, kept, window = request.app[FOLDER].sites(), request.app[FOLDER].comparisons.all(), window_of(request, 20)
    await asyncio.gather(*(site.poll(builds_listing=False) for site in sites))
    return {
        "sites": [
            {key: one[key] for key in ("id", "name", "start", "mode")} for one in (site.describe() for site in sites)
        ],
        "comparisons": [await _describe(one) for one in window.of(kept)],
        "paging": window.describe(len(kept)),
    }


async def begin(request: web.Request) -> Done:
    fields, problems, sides, scratch = await fields_of(request), dict[str, str](), dict[str, ChosenSide](), ""
    upload = (await request.post()).get("file") if request.content_type == "multipart/form-data" else None
    for name, usual in (("old", "stored"), ("new", "live")):
        is_list = name == "old" and (fields.get("old_as") == "list" or (upload and "old_as" not in fields))
        try:
            if not is_list:
                sides[name] = await _site_side(request, fields.get(name, ""), fields.get(f"{name}_as") or usual)
            elif isinstance(upload, web.FileField):
                scratch = tempfile.mkdtemp(prefix="antcrawl-ui-")
                with upload.file:
                    sides[name] = listed_side(clean_text(upload.filename), upload.file.read(), Path(scratch))
            else:
                raise UsageError("choose a file")
        except UsageError as error:
            problems["file" if is_list else name] = str(error)
    if not problems and sides["old"].target == sides["new"].target:
        problems["new"] = "this is the old side too; choose another site, or compare its last result with it live"
    if problems:
        if scratch:
            shutil.rmtree(scratch)
        raise BadFields(problems)
    column = fields.get("column", "").strip() if scratch else ""
    kept = request.app[FOLDER].comparisons.begin(Job(sides["old"], sides["new"], column, scratch))
    return Done(f"/comparisons/{kept.id}", {"comparison": await _describe(kept)})


async def show(request: web.Request) -> Data:
    kept, search, window = _kept_of(request), search_of(request), window_of(request)
    shown, comparison = choice_of(request, "show", FILTERS, "lost"), await _describe(kept)
    data = {"comparison": comparison, "filter": {"show": shown, "q": search}}
    if "counts" not in comparison:
        return data
    rows, total = await kept.review(lambda review: review.rows(shown, search, window))
    downloads = {name: COMPARISONS[name].title for name in _DOWNLOADS}
    return data | {"urls": rows, "paging": window.describe(total), "downloads": downloads}


async def decide(request: web.Request) -> Done:
    """The browser's form is posted with the list's query, so that it can return there."""
    kept, fields = _finished_of(request), await fields_of(request)
    path = fields.get("path", "")
    decision: Decision | None = next((one for one in get_args(Decision) if one == fields.get("decision")), None)
    if decision is None:
        raise UsageError(f"decision: expected one of {', '.join(get_args(Decision))}")

    def work(review: Review) -> Data:
        review.decide(path, decision, fields.get("target", ""))
        return review.row(path)

    try:
        row = await kept.review(work)
    except UsageError as error:
        raise BadFields({"target": str(error)}) if decision == "change" else error from None
    query = urlencode([pair for pair in parse_qsl(request.query_string) if pair[0] in ("show", "q", "page")])
    place = f"#row-{at}" if (at := fields.get("row", "")).isascii() and at.isdigit() else ""
    return Done(f"/comparisons/{kept.id}{'?' if query else ''}{query}{place}", {"url": row})


async def download(request: web.Request) -> web.Response:
    kept, name = _finished_of(request), request.match_info["format"]
    if name not in _DOWNLOADS:
        raise NotFound(f"there are no rules in the format {name}")

    def write(review: Review) -> tuple[bytes, bool]:
        comparison = review.as_reviewed()
        return "".join(COMPARISONS[name].render(comparison)).encode(errors="replace"), comparison.complete

    body, is_complete = await kept.review(write)
    file = _DOWNLOADS[name] if is_complete else f"incomplete-{_DOWNLOADS[name]}"
    mark = codecs.BOM_UTF8 if name == "csv" else b""  # Without it, Excel does not read UTF-8.
    headers = {"Content-Disposition": f'attachment; filename="{file}"'}
    return web.Response(body=mark + body, content_type="application/octet-stream", headers=headers)


async def delete(request: web.Request) -> Done:
    kept = _kept_of(request)
    kept.files.delete()
    return Done("/comparisons", {"deleted": kept.id})


async def _site_side(request: web.Request, name: str, kind: str) -> ChosenSide:
    if kind not in ("stored", "live"):
        raise UsageError(f"expected stored or live, not {kind!r}")
    if (site := request.app[FOLDER].find(name)) is None:
        raise UsageError(f"there is no store named {name} here" if name else "choose a site")
    await site.poll(builds_listing=False, now=True)
    return side_of(site, kind == "live")


async def _describe(kept: KeptComparison) -> Data:
    """Leave out the note on the command line's formats, and name a side's options as a site's."""
    facts = await kept.describe()
    if "notes" in facts:
        facts["notes"] = [_FLAG_OF_A_SIDE.sub("--", note) for note in facts["notes"] if "; -f " not in note]
    return facts | {"error": facts["error"] and _FLAG_OF_A_SIDE.sub("--", facts["error"])}


def _kept_of(request: web.Request) -> KeptComparison:
    if kept := request.app[FOLDER].comparisons.find(request.match_info["comparison"]):
        return kept
    raise NotFound("there is no such comparison")


def _finished_of(request: web.Request) -> KeptComparison:
    if not (kept := _kept_of(request)).files.result.exists():
        raise UsageError("this comparison has no result")
    return kept
