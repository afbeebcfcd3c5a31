"""The templates, and the filters that format values in them. Everything is escaped; nothing is ever marked safe."""

import hashlib
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlencode

import jinja2
from aiohttp import web

from antcrawl.app.sites.form import CONTROLS
from antcrawl.index.addresses import legible
from antcrawl.model.urls import WEB_SCHEMES
from antcrawl.model.version import __version__
from antcrawl.support.text import plural, printable, shorten
from antcrawl.web.charts import laid_out, rate_chart, trend_bars
from antcrawl.web.guard import GUARD, is_foreign
from antcrawl.web.wording import in_form_terms, sentence

_LONGEST_SHOWN = 400


def site_path(site_id: str, view: str = "", **query: object) -> str:
    return _with_query(f"/crawls/{quote(site_id, safe='')}/{view}".removesuffix("/"), query)


def render(template: str, request: web.Request, data: Mapping[str, Any]) -> str:
    """Render a page for a request that the guard has let in. Its links lead below the guard's prefix."""
    prefix = request.app[GUARD].prefix
    path = prefix + request.rel_url.raw_path.removeprefix(prefix)

    def here(**changes: object) -> str:
        """Give this view's URL with some parameters changed. It leads to the first page unless `page` is given."""
        return _with_query(path, {**request.query, "token": None, "page": None, **changes})

    def to(view: str = "", **query: object) -> str:
        return prefix + site_path(data["crawl"]["id"], view, **query)

    def this_view() -> str:
        """Give what to pass as `back`, for another screen to return to this one as it is now."""
        return "/" + here(page=request.query.get("page")).removeprefix(to()).removeprefix("/")

    page = _ENVIRONMENT.get_template(f"{template}.html")
    return page.render(data, prefix=prefix, here=here, to=to, this_view=this_view, query=request.query)


def render_refusal(request: web.Request, reason: str) -> str:
    """Render the page for a refused request. It does not hold the prefix, but its script may remember it."""
    may_resume = request.method == "GET" and not is_foreign(request)
    return _ENVIRONMENT.get_template("error.html").render(error=reason, status=403, prefix="", may_resume=may_resume)


def compile_templates() -> None:
    """Compile them all, so that no view's first request waits for that."""
    for name in _ENVIRONMENT.list_templates():
        _ENVIRONMENT.get_template(name)


def _with_query(path: str, query: Mapping[str, object]) -> str:
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, errors="replace")
    return f"{path}?{given}" if given else path


def _shown(text: str) -> str:
    """Show crawled text without the characters that hide or reorder it."""
    return printable(shorten(text, _LONGEST_SHOWN))


def _within(url: str, site: Mapping[str, Any]) -> str:
    """Shorten a URL on the crawl's own site by leaving out the origin."""
    root = site["root"]
    return _shown(legible("/" + url.removeprefix(root) if root and url.startswith(root) and url != root else url))


def _size(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 999.5:
            return f"{size:.{int(size < 10 and unit != 'B')}f} {unit}"
        size /= 1000
    return f"{size:,.1f} GB"


def _duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return f"{round(seconds, 1):g} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def _moment(at: float) -> str:
    return time.strftime("%d %b %Y, %H:%M:%S", time.localtime(at)).lstrip("0")


def _ago(at: float) -> str:
    passed = time.time() - at
    for seconds, unit in ((86_400, "day"), (3600, "hour"), (60, "minute")):
        if passed >= seconds:
            return f"{plural(int(passed // seconds), unit)} ago"
    return "just now"


def _ranges(numbers: list[int]) -> str:
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and number == runs[-1][1] + 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return ", ".join(f"{first}–{last}" if last > first else str(first) for first, last in runs)


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.globals.update(version=__version__, site_path=site_path, rate_chart=rate_chart, laid_out=laid_out)
_ENVIRONMENT.globals.update(controls=CONTROLS, trend_bars=trend_bars)
_ENVIRONMENT.tests["web_url"] = lambda url: url.startswith(WEB_SCHEMES)
_ENVIRONMENT.filters.update(
    n="{:,}".format,
    plural=plural,
    shown=_shown,
    within=_within,
    address=lambda url: _shown(legible(url)),
    key=lambda text: hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16],
    size=_size,
    duration=_duration,
    moment=_moment,
    minute=lambda at: _moment(at).rpartition(":")[0],
    ago=_ago,
    ranges=_ranges,
    unquote=unquote,
    sentence=sentence,
    note=lambda text: printable(text[:1].upper() + text[1:]),
    in_form_terms=in_form_terms,
)
