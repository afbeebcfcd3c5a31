"""Every option, declared once: this gives the flags, file keys, variables, Python keywords and help.

`traits.py` explains the `traits`. A config file that was only found may set an option only as far as its `untrusted`
permits: see `trust.py`.
"""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from antcrawl.config import options as checks
from antcrawl.config.ignored_links import check_ignored_link
from antcrawl.config.options import Group, Option, convert, nearest_hint, option
from antcrawl.config.rules import read_rule, read_statuses, without_headers
from antcrawl.config.stated_sites import read_site
from antcrawl.config.traits import (
    ACCESS,
    BROWSER_ACTION,
    CHANGES_REACH,
    CHANGES_READING,
    CHANGES_SCOPE,
    CHOOSES_FINDINGS,
    COMPARED,
    CONNECTS,
    FIXED,
    HOLDS_URL,
    IN_DIFF,
    IN_FORM,
    LOGIN,
    NEEDS_CLUSTER,
    ORDERS,
    RESTRAINS,
    SECRET,
    SENT_TO_RAY,
    UNSAVED,
    WHOLE_RUN,
)
from antcrawl.config.trust import ALWAYS, HEADER, PATH, REMAP, RULE, SITE, SITEMAP, STORE
from antcrawl.model.plan import GENERATORS
from antcrawl.model.version import __version__
from antcrawl.support.errors import UsageError

DEFAULT_USER_AGENT = f"antcrawl/{__version__} (link checker and crawler)"

COMMANDS = {
    "check": "find the broken links of a site, a folder or a file",
    "diff": "say what has become of each URL of an old site on a new one, and write the redirects",
    "mv": "move a page, a picture or a folder, and keep every link and published URL working",
    "crawl": "crawl a site and keep its pages in a store; run it again to resume",
    "run": "scrape with the spider in a Python file; it takes the options of crawl",
    "add": "give further starts to the crawl in a store, also while it runs",
    "refresh": "revisit the stored pages most worth revisiting, and say what changed",
    "status": "show how far the crawl in a store has come",
    "export": "write out the pages of a store, or a spider's records",
    "worker": "join a crawl whose store is MongoDB",
    "pause": "stop every worker of a crawl cleanly",
    "report": "print the link report of a store",
    "rules": "list the rules that a check applies, or explain one",
    "ui": "start, watch and explore crawls in a browser",
    "links": "print the links of one page or file, without checking them",
    "fetch": "get resources to standard output or to files",
    "robots": "say whether robots.txt allows each URL, and by which rule",
    "completion": "print the completion script for bash, zsh or fish",
}

_STARTERS = ("check", "crawl")
_RESUMERS = ("refresh", "worker")
_RUNNERS = (*_STARTERS, *_RESUMERS)
_REQUESTERS = (*_RUNNERS, "links", "robots", "fetch")
_SCOPE = Group("scope", _STARTERS, keyword_of=_RESUMERS)
_CHECKING = Group("checking", ("check",))
_KEEPING = Group("keeping", ("crawl",), keyword_of=_RESUMERS)
_ORDER = Group("order", _STARTERS, keyword_of=("worker",))
_REFRESH = Group("refresh", ("refresh",))
_PACE = Group("pace", _RUNNERS)
_PACE_OF_JOBS = Group("pace", (*_RUNNERS, "fetch"))
_ACCESS = Group("access", _REQUESTERS)
_CLUSTER = Group("cluster (with a mongodb:// store)", _RUNNERS)
_MONITORING = Group("monitoring", _RUNNERS)
_SCRIPTS = Group("JavaScript", (*_RUNNERS, "links"))
_FIXING = Group("fixing", ("check",))
_REPORT = Group("report", ("check", "report"))
_COMPARING = Group("comparing", ("diff",))


def _for_side(side: str, flag: str, declared: Any) -> Any:
    """Declare an option of access again, for one side of a comparison."""
    details = {"group": _COMPARING.heading, "commands": _COMPARING.commands, "keyword_of": (), "short": None}
    return replace(
        declared, help=f"as {flag}, for the {side} site only", traits=declared.traits & SECRET | UNSAVED, **details
    )


# fmt: off
class Settings:
    """The value of every option; read-only. It is no dataclass, because one of this size is slow to define."""

    scope: str = option("prefix", str, "whose links are followed", _SCOPE,
        choices=("page", "prefix", "host", "domain", "any"), traits=CHANGES_SCOPE | COMPARED | IN_FORM,
        untrusted=ALWAYS)
    include: tuple[str, ...] = option((), str, "read only the pages and files that match", _SCOPE,
        metavar="REGEX", check=checks.check_regex, traits=CHANGES_SCOPE | IN_FORM | IN_DIFF, untrusted=ALWAYS)
    exclude: tuple[str, ...] = option((), str, "never request the URLs that match", _SCOPE,
        metavar="REGEX", check=checks.check_regex, traits=RESTRAINS | CHANGES_SCOPE | IN_FORM | IN_DIFF,
        untrusted=ALWAYS)
    exclude_prefix: tuple[str, ...] = option((), str, "never request the URLs that start so", _SCOPE,
        metavar="URL", traits=RESTRAINS | HOLDS_URL | CHANGES_SCOPE, untrusted=ALWAYS)
    exclude_link: tuple[str, ...] = option((), str, "as --exclude, but never a start; .lycheeignore adds to it", _SCOPE,
        metavar="REGEX", check=checks.check_link_regex, commands=("check",), keyword_of=_RUNNERS, traits=CHANGES_SCOPE,
        untrusted=ALWAYS)
    exclude_path: tuple[str, ...] = option((), str, "do not read the files that match, written as in .gitignore",
        _SCOPE, metavar="GLOB", commands=("check", "mv"), keyword_of=(), untrusted=ALWAYS)
    depth: int | None = option(None, int, "read pages up to N clicks from a start", _SCOPE,
        metavar="N", traits=CHANGES_SCOPE | WHOLE_RUN | IN_FORM, untrusted=ALWAYS)
    max_pages: int | None = option(None, int, "stop after N fetches in scope, counted across resumes", _SCOPE,
        metavar="N", least=1, traits=UNSAVED | IN_FORM | IN_DIFF, untrusted=ALWAYS)
    min_items: int = option(1, int, "for a spider: fewer records make the run incomplete", _KEEPING,
        metavar="N", least=0, untrusted=ALWAYS)
    max_time: float | None = option(None, float, "stop after this long", _SCOPE,
        metavar="SECONDS", least=0.001, commands=_RUNNERS, traits=UNSAVED | IN_DIFF, untrusted=ALWAYS)
    no_traps: bool = option(False, bool, "turn off the detection of endless URL spaces", _SCOPE,
        traits=CHANGES_SCOPE | IN_DIFF, untrusted=ALWAYS)
    follow_tools: bool = option(False, bool, "check the links of a site's tools and copies too, and sample nothing",
        _SCOPE, commands=("check",), traits=CHANGES_SCOPE | CHANGES_READING, untrusted=ALWAYS)
    sitemap: tuple[str, ...] = option((), str, "also start from a sitemap; alone, from those that the site names",
        _SCOPE, metavar="URL", bare="auto", keyword_of=("worker",),
        traits=HOLDS_URL | CHANGES_REACH | WHOLE_RUN | IN_FORM, untrusted=SITEMAP)
    strip_param: tuple[str, ...] = option((), str, "drop this query parameter from links; * is a wildcard", _SCOPE,
        metavar="NAME", traits=FIXED | CHANGES_READING | IN_DIFF, untrusted=ALWAYS)
    remap: tuple[str, ...] = option((), str, "read links and listed URLs that start with FROM as starting with TO",
        _SCOPE, metavar="FROM=TO", check=checks.check_remap, commands=(*_STARTERS, "links"),
        traits=FIXED | CHANGES_READING | ACCESS, untrusted=REMAP)
    store: str | None = option(None, str, "keep the state here, so that the same command resumes", _SCOPE,
        metavar="STORE", traits=UNSAVED | SENT_TO_RAY, untrusted=STORE)

    no_external: bool = option(False, bool, "do not request links to other hosts", _SCOPE,
        traits=CHANGES_SCOPE | IN_FORM, untrusted=ALWAYS)
    no_fragments: bool = option(False, bool, "do not check #fragments", _CHECKING,
        keyword_of=("crawl", "worker"), traits=CHANGES_SCOPE | COMPARED | IN_FORM, untrusted=ALWAYS)
    accept: tuple[str, ...] = option((), str, "statuses that count as ok, such as 403,500-504 or 5xx", _CHECKING,
        metavar="STATUSES", check=read_statuses, keyword_of=_RUNNERS, untrusted=ALWAYS)
    rule: tuple[dict[str, Any], ...] = option((), dict, "statuses, headers, rate and more for the URLs that match",
        _CHECKING, metavar="TABLE", check=read_rule, commands=(*_RUNNERS, "links"),
        traits=UNSAVED | CHANGES_REACH | ACCESS, untrusted=RULE)
    base_url: str | None = option(None, str, "where a folder or file will be published", _CHECKING,
        metavar="URL", commands=("check", "links"), traits=HOLDS_URL | COMPARED | IN_DIFF, untrusted=ALWAYS)
    changed: str | None = option(None, str, "report only what the change since REF broke (default: the main branch)",
        _CHECKING, metavar="REF", bare="auto", check=checks.check_one_line, traits=UNSAVED, untrusted=ALWAYS)
    staged: bool = option(False, bool, "check what Git's index holds, and report what committing it would break",
        _CHECKING, traits=UNSAVED, untrusted=ALWAYS)
    sources: str | None = option(None, str, "the sources of the built site, to which its faults are traced", _CHECKING,
        metavar="DIR", traits=UNSAVED, untrusted=PATH)
    generator: str = option("auto", str, "whose rules the links in source files follow", _CHECKING,
        choices=("auto", "github", *GENERATORS), commands=("check", "links", "mv"), traits=COMPARED, untrusted=ALWAYS)
    site: tuple[dict[str, Any], ...] = option((), dict, "how a folder is published: its pages, url, static and slugs",
        _CHECKING, metavar="TABLE", check=read_site, commands=("check", "links", "mv"), traits=UNSAVED | COMPARED,
        untrusted=SITE)

    input_file: tuple[str, ...] = option((), str, "also start from the URLs in this list or table; - is standard input",
        _SCOPE, metavar="FILE", short="-i", keyword_of=(), traits=UNSAVED)
    column: tuple[str, ...] = option((), str, "the column of a table to read, by heading or number", _SCOPE,
        metavar="NAME", commands=(*_STARTERS, "refresh"), keyword_of=(), traits=UNSAVED | IN_DIFF, untrusted=ALWAYS)
    keep_params: bool = option(False, bool, "keep the tracking and session parameters that a crawl drops", _KEEPING,
        traits=FIXED, untrusted=ALWAYS)
    assets: bool = option(False, bool, "keep images, styles, scripts and documents too", _KEEPING,
        traits=FIXED | IN_FORM, untrusted=ALWAYS)
    documents: bool = option(False, bool, "keep PDFs and text, JSON and XML files too", _KEEPING,
        traits=FIXED, untrusted=ALWAYS)
    no_bodies: bool = option(False, bool, "keep only the link graph", _KEEPING,
        traits=FIXED | WHOLE_RUN, untrusted=ALWAYS)
    ignore_nofollow: bool = option(False, bool, "follow links that robots are asked not to follow", _KEEPING,
        traits=CHANGES_SCOPE, untrusted=ALWAYS)

    order: str = option("bfs", str, "which URLs go first", _ORDER,
        choices=("bfs", "dfs", "opic", "pagerank"), traits=ORDERS | IN_FORM, untrusted=ALWAYS)
    priority: tuple[str, ...] = option((), str, "URLs that match go before those with a lower N", _ORDER,
        metavar="REGEX=N", check=checks.check_priority, traits=ORDERS, untrusted=ALWAYS)
    largest_site_first: bool = option(False, bool, "prefer the host with the most pending URLs", _ORDER,
        traits=ORDERS, untrusted=ALWAYS)
    prefer_lists: bool = option(False, bool, "fetch listing and pagination pages early", _ORDER,
        traits=ORDERS, untrusted=ALWAYS)

    render: str = option("off", str, "run pages' scripts in Chromium; with auto, only on empty shells", _SCRIPTS,
        choices=("always", "auto", "off"), bare="always", traits=CHANGES_READING | IN_FORM | IN_DIFF)
    wait_for: tuple[str, ...] = option((), str, "read a rendered page only once an element matches", _SCRIPTS,
        metavar="CSS", check=checks.check_selector, traits=CHANGES_READING | BROWSER_ACTION | IN_DIFF)
    click: tuple[str, ...] = option((), str, "press what matches until it is gone or brings nothing new", _SCRIPTS,
        metavar="CSS", check=checks.check_selector, traits=CHANGES_READING | BROWSER_ACTION)
    scroll: int = option(0, int, "scroll to the end up to N times, while that brings more", _SCRIPTS,
        metavar="N", traits=CHANGES_READING | BROWSER_ACTION)
    render_pages: int = option(4, int, "most pages open in the browser at once", _SCRIPTS,
        metavar="N", least=1, traits=IN_DIFF, untrusted=ALWAYS)
    browser: str | None = option(None, str, "the Chromium program (default: the one on PATH, else Playwright's)",
        _SCRIPTS, metavar="PATH", traits=UNSAVED | ACCESS | COMPARED | IN_DIFF)

    ageing: int = option(1000, int, "after every N fetches, the N/20 longest-waiting URLs go first; 0 for never",
        _ORDER, metavar="N", untrusted=ALWAYS)

    budget: int | None = option(None, int, "revisit at most N pages (default: all)", _REFRESH,
        metavar="N", least=1, traits=UNSAVED, untrusted=ALWAYS)
    policy: str | None = option(None, str, "which pages the budget is spent on (default: history)", _REFRESH,
        choices=("history", "importance", "sample", "uniform"), traits=UNSAVED, untrusted=ALWAYS)
    weights: str | None = option(None, str, "a table of URLs and their views, for --policy importance", _REFRESH,
        metavar="FILE", traits=UNSAVED, untrusted=PATH)
    watch: bool = option(False, bool, "refresh again and again, until interrupted", _REFRESH,
        traits=UNSAVED, untrusted=ALWAYS)
    every: float = option(3600.0, float, "with --watch, from the start of one round to the next, as in 90, 15m or 1d",
        _REFRESH, metavar="DURATION", least=0.001, traits=UNSAVED, untrusted=ALWAYS)
    max_age: float | None = option(None, float, "check: reuse a store's good outside results that are younger; "
        "refresh: pages unseen for longer go first (default: 180d)", _REFRESH, metavar="DURATION",
        commands=("check", "refresh"), keyword_of=("worker",), traits=UNSAVED, untrusted=ALWAYS)

    concurrency: int = option(64, int, "most requests at once", _PACE_OF_JOBS, metavar="N", least=1, traits=IN_DIFF,
        untrusted=ALWAYS)
    host_concurrency: int = option(8, int, "most requests at once to each host in scope", _PACE_OF_JOBS,
        metavar="N", least=1, traits=RESTRAINS | IN_FORM | IN_DIFF, untrusted=ALWAYS)
    external_concurrency: int = option(6, int, "most requests at once to each outside host; it starts with 2", _PACE,
        metavar="N", least=1, untrusted=ALWAYS)
    delay: float = option(0.0, float, "least gap between two requests to a host", _PACE_OF_JOBS,
        metavar="SECONDS", traits=RESTRAINS | IN_FORM | IN_DIFF, untrusted=ALWAYS)
    processes: int | None = option(None, int, "processes that fetch and parse (default: as many as help)", _PACE,
        metavar="N", least=1, traits=UNSAVED | SENT_TO_RAY | COMPARED | IN_DIFF, untrusted=ALWAYS)
    timeout: float = option(20.0, float, "longest silence from a server", _PACE,
        metavar="SECONDS", least=0.001, commands=_REQUESTERS, traits=CONNECTS | ACCESS | IN_FORM | IN_DIFF,
        untrusted=ALWAYS)
    max_request_time: float = option(120.0, float, "longest whole request; for fetch, none unless given", _PACE_OF_JOBS,
        metavar="SECONDS", least=0.001, traits=IN_DIFF, untrusted=ALWAYS)
    max_retries: int = option(2, int, "retries after a transient failure", _PACE,
        metavar="N", commands=_REQUESTERS, traits=IN_DIFF, untrusted=ALWAYS)
    max_outage: float = option(90.0, float, "longest wait for a host of the site that has stopped answering", _PACE,
        metavar="SECONDS", traits=IN_DIFF, untrusted=ALWAYS)
    allow_mass_change: bool = option(False, bool, "believe that much of the site has really gone or been replaced",
        _PACE, commands=(*_RUNNERS, "export"), traits=UNSAVED | SENT_TO_RAY)
    robots: str = option("site", str, "where robots.txt is obeyed", _PACE,
        choices=("all", "site", "off"), traits=RESTRAINS | CHANGES_SCOPE | IN_FORM | IN_DIFF,
        untrusted=ALWAYS)
    max_body_size: int = option(64 << 20, int, "most bytes read of one body, after decoding", _PACE,
        metavar="BYTES", least=1, keyword_of=("fetch",), traits=CHANGES_REACH | COMPARED, untrusted=ALWAYS)

    header: tuple[str, ...] = option((), str, "a header for the site's own hosts", _ACCESS,
        metavar="'NAME: VALUE'", short="-H", check=checks.check_header, traits=SECRET | LOGIN | IN_FORM,
        untrusted=HEADER)
    auth: str | None = option(None, str, "basic authentication for the site's own hosts", _ACCESS,
        metavar="USER:PASSWORD", check=checks.check_auth, traits=SECRET | LOGIN | IN_FORM, untrusted=ALWAYS)
    auth_host: tuple[str, ...] = option((), str, "another host that gets the headers and --auth", _ACCESS,
        metavar="HOST", traits=HOLDS_URL | LOGIN)
    secret_param: tuple[str, ...] = option((), str, "also hide this parameter of a start, as a token is hidden",
        _ACCESS, metavar="NAME", commands=(*_STARTERS, "links"), keyword_of=_RESUMERS, untrusted=ALWAYS)
    public_param: tuple[str, ...] = option((), str, "do not take this parameter of a start for a secret", _ACCESS,
        metavar="NAME", commands=(*_STARTERS, "links"), keyword_of=_RESUMERS)
    cookies: str | None = option(None, str, "cookies in Netscape format or a browser's JSON export", _ACCESS,
        metavar="FILE", traits=SECRET | LOGIN)
    login_url: str | None = option(None, str, "log in through the form on this page, and again when the session ends",
        _ACCESS, metavar="URL", commands=(*_RUNNERS, "links"), traits=LOGIN | SENT_TO_RAY | IN_FORM)
    login_field: tuple[str, ...] = option((), str, "a value for that form, such as the user name or the password",
        _ACCESS, metavar="NAME=VALUE", check=checks.check_login_field, commands=(*_RUNNERS, "links"),
        traits=SECRET | LOGIN)
    login_check: str | None = option(None, str, "stop unless the start page matches", _ACCESS,
        metavar="REGEX", check=checks.check_regex, commands=_STARTERS, keyword_of=_RESUMERS, traits=WHOLE_RUN,
        untrusted=ALWAYS)
    follow_actions: bool = option(False, bool, "with credentials, also request links such as log out and delete",
        _ACCESS, commands=_STARTERS, keyword_of=_RESUMERS, traits=CHANGES_SCOPE)
    user_agent: str = option(DEFAULT_USER_AGENT, str, "the User-Agent header, and so the name in robots.txt", _ACCESS,
        metavar="TEXT", check=checks.check_one_line, traits=CONNECTS | ACCESS | IN_FORM | IN_DIFF,
        untrusted=ALWAYS)
    proxy: tuple[str, ...] = option((), str, "an http, https, socks4 or socks5 proxy; several share the work", _ACCESS,
        metavar="URL", traits=CONNECTS | SECRET | ACCESS | IN_DIFF)
    http2: bool = option(False, bool, "use HTTP/2 wherever a server offers it, not only where one needs it", _ACCESS,
        traits=IN_DIFF, untrusted=ALWAYS)
    insecure: bool = option(False, bool, "do not verify certificates", _ACCESS,
        traits=CONNECTS | ACCESS | IN_FORM | IN_DIFF)
    ca_file: str | None = option(None, str, "also trust the authorities in this PEM file", _ACCESS,
        metavar="FILE", traits=CONNECTS | ACCESS | IN_DIFF)
    allow_private: bool = option(False, bool, "also connect to loopback, private and link-local addresses", _ACCESS,
        commands=_REQUESTERS, traits=CHANGES_SCOPE | ACCESS | IN_FORM | IN_DIFF)

    explore: bool = option(False, bool, "with a list as OLD, read the whole new site too, to suggest pages", _COMPARING,
        traits=UNSAVED, untrusted=ALWAYS)
    old_header: tuple[str, ...] = _for_side("old", "--header", header)
    old_auth: str | None = _for_side("old", "--auth", auth)
    old_cookies: str | None = _for_side("old", "--cookies", cookies)
    old_login_url: str | None = _for_side("old", "--login-url", login_url)
    old_login_field: tuple[str, ...] = _for_side("old", "--login-field", login_field)
    new_header: tuple[str, ...] = _for_side("new", "--header", header)
    new_auth: str | None = _for_side("new", "--auth", auth)
    new_cookies: str | None = _for_side("new", "--cookies", cookies)
    new_login_url: str | None = _for_side("new", "--login-url", login_url)
    new_login_field: tuple[str, ...] = _for_side("new", "--login-field", login_field)

    detach: bool = option(False, bool, "seed the store and exit, leaving the work to workers", _CLUSTER,
        commands=_STARTERS, keyword_of=("refresh",), traits=UNSAVED | NEEDS_CLUSTER, untrusted=ALWAYS)
    assign: tuple[str, ...] = option((), str, "give the URLs that start so to this worker", _CLUSTER,
        metavar="URL_PREFIX=WORKER", check=checks.check_pair, commands=_STARTERS, traits=NEEDS_CLUSTER,
        untrusted=ALWAYS)
    pin: bool = option(False, bool, "keep to --assign even when its worker is dead or swamped", _CLUSTER,
        commands=_STARTERS, traits=NEEDS_CLUSTER, untrusted=ALWAYS)
    lease: float = option(15.0, float, "silence after which a worker's shards go to the others", _CLUSTER,
        metavar="SECONDS", least=1, untrusted=ALWAYS)
    name: str | None = option(None, str, "of this worker (default: HOST-PID)", _CLUSTER,
        metavar="NAME", check=checks.check_one_line, traits=UNSAVED, untrusted=ALWAYS)
    ray: str | None = option(None, str, "run the workers on this Ray cluster", _CLUSTER,
        metavar="ADDRESS", commands=(*_STARTERS, "worker"), keyword_of=("refresh",), traits=UNSAVED | NEEDS_CLUSTER)
    workers: int | None = option(None, int, "how many workers --ray runs (default: one a node)", _CLUSTER,
        metavar="N", least=1, commands=(*_STARTERS, "worker"), keyword_of=("refresh",), traits=UNSAVED,
        untrusted=ALWAYS)
    metrics_port: str | None = option(None, str, "serve Prometheus metrics; on 127.0.0.1 unless an address is given",
        _MONITORING, metavar="[ADDRESS:]PORT", traits=UNSAVED)
    log_format: str | None = option(None, str, "log events to standard error (default: text for a worker)", _MONITORING,
        choices=("text", "json"), traits=UNSAVED | SENT_TO_RAY, untrusted=ALWAYS)

    fix: bool = option(False, bool, "write the safe fixes into the files", _FIXING, traits=UNSAVED)
    unsafe_fixes: bool = option(False, bool, "with --fix or --diff, the other suggestions too", _FIXING, traits=UNSAVED)
    diff: bool = option(False, bool, "print what --fix or mv would change, and write nothing", _FIXING,
        commands=("check", "mv"), traits=UNSAVED, untrusted=ALWAYS)
    anyway: bool = option(False, bool, "move even if that may break what mv cannot mend, and list those things",
        _FIXING, commands=("mv",), traits=UNSAVED, untrusted=ALWAYS)

    all: bool = option(False, bool, "list good and skipped links too", _REPORT, traits=UNSAVED, untrusted=ALWAYS)
    allow_incomplete: bool = option(False, bool, "exit with 0, not 3, when part of the site went unread", _REPORT,
        commands=(*_STARTERS, "report"), traits=UNSAVED | IN_DIFF, untrusted=ALWAYS)
    baseline: str | None = option(None, str, "an earlier JSON report; fail only on what it does not hold", _REPORT,
        metavar="FILE", traits=UNSAVED, untrusted=PATH)
    strict_baseline: bool = option(False, bool, "fail on a new link to a URL that the baseline holds, too", _REPORT,
        traits=UNSAVED, untrusted=ALWAYS)
    group_by: str = option("link", str, "how the text and Markdown reports list findings", _REPORT,
        choices=("link", "file"), traits=UNSAVED, untrusted=ALWAYS)
    fail_on_warnings: bool = option(False, bool, "fail on warnings too", _REPORT, traits=UNSAVED | IN_DIFF,
        untrusted=ALWAYS)
    ignore_link: tuple[dict[str, Any], ...] = option((), dict, "count this finding as skipped: its url, and a reason",
        _REPORT, metavar="TABLE", check=check_ignored_link, traits=UNSAVED | CHOOSES_FINDINGS, untrusted=ALWAYS)
    ignore_warning: tuple[str, ...] = option((), str, "leave out the warnings with this code", _REPORT,
        metavar="CODE", keyword_of=("crawl", "worker"), traits=COMPARED | CHOOSES_FINDINGS | IN_DIFF, untrusted=ALWAYS)
    warn: tuple[str, ...] = option((), str, "turn on a rule that is off by default; antcrawl rules lists them", _REPORT,
        metavar="CODE", traits=COMPARED | CHOOSES_FINDINGS, untrusted=ALWAYS)
    audit: bool = option(False, bool, "also audit titles, canonical URLs, hreflang, the sitemap, alt text and more",
        _REPORT, commands=("check", "crawl", "report"), traits=COMPARED | CHOOSES_FINDINGS | IN_FORM, untrusted=ALWAYS)
    strict: bool = option(False, bool, "fail on unverified links too", _REPORT, traits=UNSAVED, untrusted=ALWAYS)
    # fmt: on

    def __init__(self, **values: Any) -> None:
        """The values are already valid, and of their options' types."""
        if unknown := values.keys() - OPTIONS.keys():
            raise TypeError(f"unknown options: {sorted(unknown)}")
        vars(self).update(_DEFAULT_VALUES, **values)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("settings are read-only; see `replace`")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("settings are read-only; see `replace`")

    def replace(self, **values: Any) -> "Settings":
        return Settings(**vars(self) | values)

    @classmethod
    def of(cls, *layers: Mapping[str, object]) -> "Settings":
        """Validate raw values. A later layer beats an earlier one, and None means "not given"."""
        values: dict[str, Any] = {}
        for layer in layers:
            for name, value in layer.items():
                if name not in OPTIONS:
                    raise UsageError(f"unknown option {name!r}{nearest_hint(name, list(OPTIONS))}")
                if value is not None:
                    values[name] = convert(name, OPTIONS[name], value)
        return cls(**values)

    def non_default(self) -> dict[str, object]:
        """The values that differ from their defaults, secrets included."""
        return {name: value for name, value in vars(self).items() if value != _DEFAULT_VALUES[name]}

    def differences(self, other: "Settings", traits: int) -> list[str]:
        """Name the options that have one of these traits, and another value in `other`."""
        return [name for name in options_with(traits) if getattr(self, name) != getattr(other, name)]

    def to_save(self) -> dict[str, object]:
        return rememberable(self.non_default())


OPTIONS = {name: declared for name, declared in vars(Settings).items() if isinstance(declared, Option)}
_DEFAULT_VALUES = {name: declared.default for name, declared in OPTIONS.items()}
DEFAULTS = Settings()


def rememberable(values: Mapping[str, Any]) -> dict[str, Any]:
    """Keep what a store may remember. A forged store could otherwise name a program, a proxy or a variable."""
    kept = {name: value for name, value in values.items() if name not in OPTIONS or OPTIONS[name].saved}
    return kept | {"rule": without_headers(values["rule"])} if values.get("rule") else kept


def options_of(command: str) -> dict[str, Option]:
    """Give the options that a command has flags for. `run` has those of `crawl`."""
    taker = "crawl" if command == "run" else command
    return {name: option for name, option in OPTIONS.items() if taker in option.commands}


def options_with(traits: int) -> list[str]:
    """Name the options that have any of these traits."""
    return [name for name, option in OPTIONS.items() if option.traits & traits]


def keywords_of(command: str) -> list[str]:
    """Name the options that have an effect on a command's function in the library."""
    return [name for name, option in OPTIONS.items() if command in option.commands or command in option.keyword_of]


def refuse_idle_keywords(function: str, command: str, keywords: Mapping[str, object]) -> None:
    """Raise `UsageError` for an option that has no effect on `function`, which does the work of `command`."""
    effective = keywords_of(command)
    for name, value in keywords.items():
        if value is not None and name in OPTIONS and name not in effective:
            takers = ", ".join(OPTIONS[name].commands)
            raise UsageError(f"{name} has no effect on {function}(); it is an option of {takers}")
