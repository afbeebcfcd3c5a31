"""Reports and exports. Each is made by a process of its own, so that the server answers meanwhile."""

import asyncio
import codecs
import re
import shutil
import tempfile
from pathlib import Path

from aiohttp import web

from antcrawl.app.sites.launching import STORE, complaint_in, run_to_end
from antcrawl.app.sites.rechecks import wait_for_listing
from antcrawl.app.sites.site import WatchedSite
from antcrawl.config.profile import Profile
from antcrawl.output.formats import FORMATS
from antcrawl.support.errors import UsageError
from antcrawl.web.parameters import Data, NotFound, site_of

_CHUNK = 1 << 18
_SHOWN = ("title", "summary", "writes")
_LINKS = "links"
_STEMS = {_LINKS: "-every-link", "site": "-copy"}
_EVERY_LINK = FORMATS["export"]["csv"]._replace(title="Links", summary="A CSV row for each link on each page")
_OFFERS = {"report": FORMATS["report"], "export": FORMATS["export"] | {_LINKS: _EVERY_LINK}}


async def list_all(request: web.Request) -> Data:
    site = await site_of(request)
    plan = site.stored_plan
    data: Data = {"crawl": site.describe(), "formats": {}}
    has_bodies = bool(plan and Profile.of(plan).keeps_bodies)
    for command, formats in _OFFERS.items():
        listed = {name: one for name, one in formats.items() if one.needs != "items"}
        data[command] = {name: bool(plan) and (one.needs != "bodies" or has_bodies) for name, one in listed.items()}
        data["formats"][command] = {name: {key: getattr(one, key) for key in _SHOWN} for name, one in listed.items()}
    data["keeps_assets"] = bool(plan and Profile.of(plan).keeps_assets)
    return data


async def send(request: web.Request) -> web.StreamResponse:
    site, command, form = await site_of(request), request.match_info["command"], request.match_info["format"]
    if form not in _OFFERS.get(command, ()):
        raise NotFound(f"there is no {command} in the format {form}")
    if site.is_behind or (site.listing.meta is None and not site.is_active):
        await wait_for_listing(site)  # A download is made from the store, and must agree with the lists.
    with tempfile.TemporaryDirectory(prefix="antcrawl-ui-") as scratch:
        path = await _make(site, command, form, Path(scratch))
        # As an attachment of no particular type, crawled content is never rendered under this origin.
        disposition = f'attachment; filename="{path.name}"'
        response = web.StreamResponse(headers={"Content-Disposition": disposition})
        mark = codecs.BOM_UTF8 if path.suffix == ".csv" else b""  # Without it, Excel does not read UTF-8.
        response.content_type, response.content_length = "application/octet-stream", len(mark) + path.stat().st_size
        await response.prepare(request)
        await response.write(mark)
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK):
                await response.write(chunk)
    return response


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0 and not path.name.startswith(".")


async def _make(site: WatchedSite, command: str, form: str, scratch: Path) -> Path:
    """Run the command and return its output file. Several files are packed into a ZIP archive."""
    stem = re.sub(r"[^\w.-]", "_", site.name.removesuffix(".antcrawl"), flags=re.ASCII)
    stem += "-links" if command == "report" else _STEMS.get(form, "-pages")
    made, log = scratch / "made", scratch / "log"
    made.mkdir()
    chosen = _OFFERS[command][form]
    path = made / (f"{form}.txt" if form.startswith("llms") else stem + chosen.extension)  # Those names are fixed.
    words = [command, STORE, f"--format={chosen.name}", f"--output={path}"]
    words += ["--links"] if form == _LINKS else []
    if command == "report" and form != "baseline":
        meta, baseline = site.listing.meta, scratch / "baseline.json"
        previous = meta["compared_with"] if meta and meta["run"] == site.plan.run else None
        has_baseline = await asyncio.to_thread(site.runner.faults.write_baseline, previous, baseline)
        # The terse text leaves out where the known findings are.
        words += ["--verbose", f"--baseline={baseline if has_baseline else ''}"]
    await run_to_end(words, site.location, site.folder, log)
    if not (path.is_file() and command == "report") and not any(map(_has_content, made.rglob("*"))):
        raise UsageError(complaint_in(log) or f"there is nothing to {command}: the store has no page for this format")
    if path.is_file() and len(list(made.iterdir())) == 1:
        return path
    return Path(await asyncio.to_thread(shutil.make_archive, str(scratch / stem), "zip", made))
