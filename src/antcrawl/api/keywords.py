"""The keywords of the public functions, for editors and type checkers. None always means "not given".

Generated from config/settings.py by scripts/generate.py. Do not edit.
"""
# ruff: noqa: E501
# fmt: off

from collections.abc import Awaitable, Callable, Mapping, Sequence, Set
from datetime import timedelta
from os import PathLike
from re import Pattern
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

from antcrawl.features.ordering.orders import Order
from antcrawl.features.refresh.policies import RefreshPolicy

_T = TypeVar("_T")
_OneOrMany: TypeAlias = _T | Sequence[_T] | Set[_T]
_Path: TypeAlias = str | PathLike[str]


class FetcherOptions(TypedDict, total=False):
    """The keywords of `Fetcher`, besides those that its signature names."""

    concurrency: int | None
    """most requests at once (default: 64)"""
    host_concurrency: int | None
    """most requests at once to each host in scope (default: 8)"""
    delay: float | None
    """least gap between two requests to a host"""
    timeout: float | None
    """longest silence from a server (default: 20.0)"""
    max_request_time: float | None
    """longest whole request; for fetch, none unless given (default: 120.0)"""
    max_retries: int | None
    """retries after a transient failure (default: 2)"""
    max_body_size: int | None
    """most bytes read of one body, after decoding (default: 67108864)"""
    header: _OneOrMany[str] | Mapping[str, str] | None
    """a header for the site's own hosts"""
    auth: str | None
    """basic authentication for the site's own hosts"""
    auth_host: _OneOrMany[str] | None
    """another host that gets the headers and --auth"""
    cookies: _Path | None
    """cookies in Netscape format or a browser's JSON export"""
    user_agent: str | None
    """the User-Agent header, and so the name in robots.txt"""
    proxy: _OneOrMany[str] | None
    """an http, https, socks4 or socks5 proxy; several share the work"""
    http2: bool | None
    """use HTTP/2 wherever a server offers it, not only where one needs it"""
    insecure: bool | None
    """do not verify certificates"""
    ca_file: _Path | None
    """also trust the authorities in this PEM file"""
    allow_private: bool | None
    """also connect to loopback, private and link-local addresses"""


class ReportOptions(TypedDict, total=False):
    """The keywords of `read_report`."""

    config: _Path | None
    """A config file. Keywords beat its settings."""
    all: bool | None
    """list good and skipped links too"""
    allow_incomplete: bool | None
    """exit with 0, not 3, when part of the site went unread"""
    baseline: _Path | None
    """an earlier JSON report; fail only on what it does not hold"""
    strict_baseline: bool | None
    """fail on a new link to a URL that the baseline holds, too"""
    group_by: Literal["link", "file"] | str | None
    """how the text and Markdown reports list findings (default: link)"""
    fail_on_warnings: bool | None
    """fail on warnings too"""
    ignore_link: _OneOrMany[Mapping[str, Any]] | None
    """count this finding as skipped: its url, and a reason"""
    ignore_warning: _OneOrMany[str] | None
    """leave out the warnings with this code"""
    warn: _OneOrMany[str] | None
    """turn on a rule that is off by default; antcrawl rules lists them"""
    audit: bool | None
    """also audit titles, canonical URLs, hreflang, the sitemap, alt text and more"""
    strict: bool | None
    """fail on unverified links too"""


class _Run(FetcherOptions, total=False):
    """What every function that crawls takes."""

    config: _Path | None
    """A config file. Keywords beat its settings."""
    on_render: Callable[[Any], Awaitable[object]] | None
    """Awaited with Playwright's page before each rendered page is read."""
    scope: Literal["page", "prefix", "host", "domain", "any"] | str | None
    """whose links are followed (default: prefix)"""
    include: _OneOrMany[str | Pattern[str]] | None
    """read only the pages and files that match"""
    exclude: _OneOrMany[str | Pattern[str]] | None
    """never request the URLs that match"""
    exclude_prefix: _OneOrMany[str] | None
    """never request the URLs that start so"""
    exclude_link: _OneOrMany[str] | None
    """as --exclude, but never a start; .lycheeignore adds to it"""
    depth: int | None
    """read pages up to N clicks from a start"""
    max_pages: int | None
    """stop after N fetches in scope, counted across resumes"""
    max_time: float | None
    """stop after this long"""
    no_traps: bool | None
    """turn off the detection of endless URL spaces"""
    strip_param: _OneOrMany[str] | None
    """drop this query parameter from links; * is a wildcard"""
    remap: _OneOrMany[str] | Mapping[str, _Path] | None
    """read links and listed URLs that start with FROM as starting with TO"""
    no_external: bool | None
    """do not request links to other hosts"""
    accept: _OneOrMany[str | int] | None
    """statuses that count as ok, such as 403,500-504 or 5xx"""
    rule: _OneOrMany[Mapping[str, Any]] | None
    """statuses, headers, rate and more for the URLs that match"""
    render: Literal["always", "auto", "off"] | str | bool | None
    """run pages' scripts in Chromium; with auto, only on empty shells (default: off)"""
    wait_for: _OneOrMany[str] | None
    """read a rendered page only once an element matches"""
    click: _OneOrMany[str] | None
    """press what matches until it is gone or brings nothing new"""
    scroll: int | None
    """scroll to the end up to N times, while that brings more"""
    render_pages: int | None
    """most pages open in the browser at once (default: 4)"""
    browser: _Path | None
    """the Chromium program (default: the one on PATH, else Playwright's)"""
    external_concurrency: int | None
    """most requests at once to each outside host; it starts with 2 (default: 6)"""
    processes: int | None
    """processes that fetch and parse (default: as many as help)"""
    max_outage: float | None
    """longest wait for a host of the site that has stopped answering (default: 90.0)"""
    allow_mass_change: bool | None
    """believe that much of the site has really gone or been replaced"""
    robots: Literal["all", "site", "off"] | str | None
    """where robots.txt is obeyed (default: site)"""
    secret_param: _OneOrMany[str] | None
    """also hide this parameter of a start, as a token is hidden"""
    public_param: _OneOrMany[str] | None
    """do not take this parameter of a start for a secret"""
    login_url: str | None
    """log in through the form on this page, and again when the session ends"""
    login_field: _OneOrMany[str] | Mapping[str, str] | None
    """a value for that form, such as the user name or the password"""
    login_check: str | Pattern[str] | None
    """stop unless the start page matches"""
    follow_actions: bool | None
    """with credentials, also request links such as log out and delete"""
    lease: float | None
    """silence after which a worker's shards go to the others (default: 15.0)"""
    name: str | None
    """of this worker (default: HOST-PID)"""
    ray: str | None
    """run the workers on this Ray cluster"""
    workers: int | None
    """how many workers --ray runs (default: one a node)"""
    metrics_port: str | int | None
    """serve Prometheus metrics; on 127.0.0.1 unless an address is given"""
    log_format: Literal["text", "json"] | str | None
    """log events to standard error (default: text for a worker)"""


class _Explore(_Run, total=False):
    """What a run takes that looks for all that is in scope."""

    sitemap: _OneOrMany[str] | bool | None
    """also start from a sitemap; alone, from those that the site names"""
    no_fragments: bool | None
    """do not check #fragments"""
    order: Literal["bfs", "dfs", "opic", "pagerank"] | str | Order | None
    """which URLs go first (default: bfs)"""
    priority: _OneOrMany[str] | Mapping[str, int] | None
    """URLs that match go before those with a lower N"""
    largest_site_first: bool | None
    """prefer the host with the most pending URLs"""
    prefer_lists: bool | None
    """fetch listing and pagination pages early"""
    ageing: int | None
    """after every N fetches, the N/20 longest-waiting URLs go first; 0 for never (default: 1000)"""
    ignore_warning: _OneOrMany[str] | None
    """leave out the warnings with this code"""


class _Start(_Explore, total=False):
    """What a run takes that is given starts."""

    store: _Path | None
    """keep the state here, so that the same command resumes"""
    input_file: _OneOrMany[_Path] | None
    """also start from the URLs in this list or table; - is standard input"""
    column: _OneOrMany[str] | None
    """the column of a table to read, by heading or number"""
    detach: bool | None
    """seed the store and exit, leaving the work to workers"""
    assign: _OneOrMany[str] | Mapping[str, str] | None
    """give the URLs that start so to this worker"""
    pin: bool | None
    """keep to --assign even when its worker is dead or swamped"""
    allow_incomplete: bool | None
    """exit with 0, not 3, when part of the site went unread"""
    audit: bool | None
    """also audit titles, canonical URLs, hreflang, the sitemap, alt text and more"""


class _Keep(_Run, total=False):
    """What a run takes that keeps pages."""

    min_items: int | None
    """for a spider: fewer records make the run incomplete (default: 1)"""
    keep_params: bool | None
    """keep the tracking and session parameters that a crawl drops"""
    assets: bool | None
    """keep images, styles, scripts and documents too"""
    documents: bool | None
    """keep PDFs and text, JSON and XML files too"""
    no_bodies: bool | None
    """keep only the link graph"""
    ignore_nofollow: bool | None
    """follow links that robots are asked not to follow"""


class CheckOptions(_Start, ReportOptions, total=False):
    """The keywords of `check` and `check_async`."""

    exclude_path: _OneOrMany[str] | None
    """do not read the files that match, written as in .gitignore"""
    follow_tools: bool | None
    """check the links of a site's tools and copies too, and sample nothing"""
    base_url: str | None
    """where a folder or file will be published"""
    changed: str | bool | None
    """report only what the change since REF broke (default: the main branch)"""
    staged: bool | None
    """check what Git's index holds, and report what committing it would break"""
    sources: _Path | None
    """the sources of the built site, to which its faults are traced"""
    generator: Literal["auto", "github", "mkdocs", "docusaurus", "docusaurus1", "vitepress", "mdbook", "hugo", "jekyll", "sphinx", "starlight", "nextra", "fumadocs", "mintlify", "quarto", "myst", "zola", "eleventy", "vuepress", "docsify", "docfx", "gitbook", "wiki", "obsidian"] | str | None
    """whose rules the links in source files follow (default: auto)"""
    site: _OneOrMany[Mapping[str, Any]] | None
    """how a folder is published: its pages, url, static and slugs"""
    max_age: float | str | timedelta | None
    """check: reuse a store's good outside results that are younger; refresh: pages unseen for longer go first (default:
    180d)"""
    fix: bool | None
    """write the safe fixes into the files"""
    unsafe_fixes: bool | None
    """with --fix or --diff, the other suggestions too"""
    diff: bool | None
    """print what --fix or mv would change, and write nothing"""


class CrawlOptions(_Start, _Keep, total=False):
    """The keywords of `crawl`, `crawl_async` and `Crawler`."""



class MoveOptions(TypedDict, total=False):
    """The keywords of `move`."""

    config: _Path | None
    """A config file. Keywords beat its settings."""
    exclude_path: _OneOrMany[str] | None
    """do not read the files that match, written as in .gitignore"""
    generator: Literal["auto", "github", "mkdocs", "docusaurus", "docusaurus1", "vitepress", "mdbook", "hugo", "jekyll", "sphinx", "starlight", "nextra", "fumadocs", "mintlify", "quarto", "myst", "zola", "eleventy", "vuepress", "docsify", "docfx", "gitbook", "wiki", "obsidian"] | str | None
    """whose rules the links in source files follow (default: auto)"""
    site: _OneOrMany[Mapping[str, Any]] | None
    """how a folder is published: its pages, url, static and slugs"""
    diff: bool | None
    """print what --fix or mv would change, and write nothing"""
    anyway: bool | None
    """move even if that may break what mv cannot mend, and list those things"""


class RefreshOptions(_Keep, total=False):
    """The keywords of `refresh` and `refresh_async`."""

    follow_tools: bool | None
    """check the links of a site's tools and copies too, and sample nothing"""
    column: _OneOrMany[str] | None
    """the column of a table to read, by heading or number"""
    budget: int | None
    """revisit at most N pages (default: all)"""
    policy: Literal["history", "importance", "sample", "uniform"] | str | RefreshPolicy | None
    """which pages the budget is spent on (default: history)"""
    weights: _Path | Mapping[str, float] | None
    """a table of URLs and their views, for --policy importance"""
    watch: bool | None
    """refresh again and again, until interrupted"""
    every: float | str | timedelta | None
    """with --watch, from the start of one round to the next, as in 90, 15m or 1d (default: 3600.0)"""
    max_age: float | str | timedelta | None
    """check: reuse a store's good outside results that are younger; refresh: pages unseen for longer go first (default:
    180d)"""
    detach: bool | None
    """seed the store and exit, leaving the work to workers"""


class DiffOptions(TypedDict, total=False):
    """The keywords of `diff` and `diff_async`."""

    config: _Path | None
    """A config file. Keywords beat its settings."""
    include: _OneOrMany[str | Pattern[str]] | None
    """read only the pages and files that match"""
    exclude: _OneOrMany[str | Pattern[str]] | None
    """never request the URLs that match"""
    max_pages: int | None
    """stop after N fetches in scope, counted across resumes"""
    max_time: float | None
    """stop after this long"""
    no_traps: bool | None
    """turn off the detection of endless URL spaces"""
    strip_param: _OneOrMany[str] | None
    """drop this query parameter from links; * is a wildcard"""
    base_url: str | None
    """where a folder or file will be published"""
    column: _OneOrMany[str] | None
    """the column of a table to read, by heading or number"""
    render: Literal["always", "auto", "off"] | str | bool | None
    """run pages' scripts in Chromium; with auto, only on empty shells (default: off)"""
    wait_for: _OneOrMany[str] | None
    """read a rendered page only once an element matches"""
    render_pages: int | None
    """most pages open in the browser at once (default: 4)"""
    browser: _Path | None
    """the Chromium program (default: the one on PATH, else Playwright's)"""
    concurrency: int | None
    """most requests at once (default: 64)"""
    host_concurrency: int | None
    """most requests at once to each host in scope (default: 8)"""
    delay: float | None
    """least gap between two requests to a host"""
    processes: int | None
    """processes that fetch and parse (default: as many as help)"""
    timeout: float | None
    """longest silence from a server (default: 20.0)"""
    max_request_time: float | None
    """longest whole request; for fetch, none unless given (default: 120.0)"""
    max_retries: int | None
    """retries after a transient failure (default: 2)"""
    max_outage: float | None
    """longest wait for a host of the site that has stopped answering (default: 90.0)"""
    robots: Literal["all", "site", "off"] | str | None
    """where robots.txt is obeyed (default: site)"""
    user_agent: str | None
    """the User-Agent header, and so the name in robots.txt"""
    proxy: _OneOrMany[str] | None
    """an http, https, socks4 or socks5 proxy; several share the work"""
    http2: bool | None
    """use HTTP/2 wherever a server offers it, not only where one needs it"""
    insecure: bool | None
    """do not verify certificates"""
    ca_file: _Path | None
    """also trust the authorities in this PEM file"""
    allow_private: bool | None
    """also connect to loopback, private and link-local addresses"""
    explore: bool | None
    """with a list as OLD, read the whole new site too, to suggest pages"""
    old_header: _OneOrMany[str] | Mapping[str, str] | None
    """as --header, for the old site only"""
    old_auth: str | None
    """as --auth, for the old site only"""
    old_cookies: _Path | None
    """as --cookies, for the old site only"""
    old_login_url: str | None
    """as --login-url, for the old site only"""
    old_login_field: _OneOrMany[str] | Mapping[str, str] | None
    """as --login-field, for the old site only"""
    new_header: _OneOrMany[str] | Mapping[str, str] | None
    """as --header, for the new site only"""
    new_auth: str | None
    """as --auth, for the new site only"""
    new_cookies: _Path | None
    """as --cookies, for the new site only"""
    new_login_url: str | None
    """as --login-url, for the new site only"""
    new_login_field: _OneOrMany[str] | Mapping[str, str] | None
    """as --login-field, for the new site only"""
    allow_incomplete: bool | None
    """exit with 0, not 3, when part of the site went unread"""
    fail_on_warnings: bool | None
    """fail on warnings too"""
    ignore_warning: _OneOrMany[str] | None
    """leave out the warnings with this code"""


class WorkerOptions(_Explore, _Keep, total=False):
    """The keywords of `work`."""

    follow_tools: bool | None
    """check the links of a site's tools and copies too, and sample nothing"""
    max_age: float | str | timedelta | None
    """check: reuse a store's good outside results that are younger; refresh: pages unseen for longer go first (default:
    180d)"""
