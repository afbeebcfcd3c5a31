"""The formats of reports and exports. Flags, help, the reference and the interface all list them from here.

A format's module is imported only when it is used, so that `--help` stays quick.
"""

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from antcrawl.support.errors import UsageError

if TYPE_CHECKING:
    from antcrawl.model.report import ReportData


class Format(NamedTuple):
    name: str
    title: str
    summary: str
    endings: str  # These file names ask for it, separated by spaces. The first is for a file that we name.
    media_type: str
    writes: Literal["text", "binary", "folder"] = "text"
    needs: Literal["bodies", "items", "edits"] | None = None  # "edits" are those of the fixes, for a report to show.
    takes: str = ""  # These options of `export`, separated by spaces, are refused for a format that does not name them.
    begins: bytes = b""  # This pattern or the next tells an earlier output from a user's own file.
    ends: bytes = b""
    module: str = ""  # The default is its name.

    @property
    def extension(self) -> str:
        return self.endings.partition(" ")[0]

    def render(self, report: "ReportData", **style: bool) -> Iterator[str]:
        """Give a report in pieces, to be encoded as UTF-8. `style` is for the format's own function."""
        from antcrawl.model.urls import mask_link_passwords

        return map(mask_link_passwords, self._function("reports", "render")(report, **style))

    def write(self, export: object) -> None:
        """Hand an `Export` to the format's own function."""
        self._function("exports", "write")(export)

    def _function(self, package: str, verb: str) -> Callable[..., Any]:
        name = self.name.replace("-", "_")
        module = import_module(f"antcrawl.output.{package}.{self.module or name}")
        function: Callable[..., Any] = getattr(module, f"{verb}_{name}")
        return function


def _by_name(*formats: Format) -> dict[str, Format]:
    return {one.name: one for one in formats}


_COUNTS = rb"[^\n]*: [\d,]+ broken, [\d,]+ unverified, [\d,]+ ok, [\d,]+ skipped"
_OF_TABLES = "items links with select content drop"
_OF_TEXTS = "content drop with_noindex with_copies"

# fmt: off
# The first format of each table is its default.
# The function of each is `render_NAME(report)`, in `reports/`.
REPORTS = _by_name(
    Format("text", "Text", "As the terminal shows it", ".txt", "text/plain", needs="edits",
           ends=_COUNTS + rb"[^\n]*\n(?:[A-Z][^\n]*\n)+"),
    Format("json", "JSON", "For scripts", ".json", "application/json",
           begins=rb'\{\s*"version": ?\d+,\s*"summary": ?\{\s*"pages"'),
    Format("html", "HTML", "One file to send to someone", ".html .htm", "text/html", needs="edits",
           begins=rb'<!doctype html>\n<html lang="en">\n(?:[^\n]*\n){1,8}<title>Link report'),
    Format("markdown", "Markdown", "For an issue or a pull request", ".md .markdown", "text/markdown", needs="edits",
           begins=rb"# Link report\n\n" + _COUNTS),
    Format("csv", "CSV", "For a spreadsheet", ".csv", "text/csv", begins=rb'"url","verdict","reason",'),
    Format("junit", "JUnit", "For a CI test view", ".xml .junit", "application/xml", needs="edits",
           begins=rb'<\?xml[^>]*>\n<testsuites name="antcrawl"'),
    Format("sarif", "SARIF", "For code scanning", ".sarif .sarif.json", "application/sarif+json", needs="edits",
           begins=rb'\{"\$schema":[^\n]*"driver":\{"name":"antcrawl"'),
    Format("github", "GitHub", "Annotations for Actions", ".github", "text/plain", needs="edits",
           ends=rb"::\w+ title=antcrawl::[^\n]*\n?"),
    Format("baseline", "Baseline", "To fail only on what is new", ".baseline.json", "application/json",
           begins=rb'\{\s*"version": ?\d+,\s*"root":[^\n]*,\s*"links": ?\['),
)

# These are the formats of `diff`. Those that it shares with a check list its findings.
COMPARISONS = _by_name(
    REPORTS["text"]._replace(ends=rb"[^\n]*: [\d,]+ kept, [\d,]+ moved, [^\n]*\n(?:[A-Z][^\n]*\n)+"),
    Format("json", "JSON", "Every URL, for scripts", ".json", "application/json", module="compared_urls",
           begins=rb'\{"version":\d+,"summary":\{"kept"'),
    REPORTS["html"],
    REPORTS["markdown"]._replace(begins=rb"# Link report\n\n[^\n]*: [\d,]+ kept, "),
    Format("csv", "CSV", "The lost URLs and their suggestions, for review", ".csv", "text/csv", module="compared_urls",
           begins=rb'"path","suggestion","sure",'),
    *(REPORTS[name] for name in ("junit", "sarif", "github")),
    # People add their own rules to such files, so none of these counts as an earlier output that may be replaced.
    Format("netlify", "Netlify", "Rules for _redirects", ".redirects _redirects", "text/plain", module="redirects"),
    Format("nginx", "nginx", "Rules for a server block", ".nginx.conf .nginx", "text/plain", module="redirects"),
    Format("apache", "Apache", "Rules for mod_rewrite", ".apache.conf .htaccess", "text/plain", module="redirects"),
)

# The function of each is `write_NAME(export)`, in `exports/`.
EXPORTS = _by_name(
    Format("jsonl", "JSON Lines", "A line for each fetched URL", ".jsonl .ndjson .jl .json", "application/jsonl",
           takes=_OF_TABLES, module="tables",
           begins=rb'\{"url":"[^"]*","status":\w+,"depth":|\{"source":"[^"]*","target":"[^\n]*","element":'),
    Format("csv", "CSV", "A row for each fetched URL", ".csv", "text/csv",
           takes=_OF_TABLES, begins=rb"url,status,depth,fetched_at,|source,target,text,element,rel,", module="tables"),
    Format("markdown", "Markdown", "A file with each page's main text", "", "text/markdown", "folder", "bodies",
           takes=f"{_OF_TEXTS} prune", begins=rb'---\nurl: "[^\n]*\n(?:[^\n]+\n)?fetched_at: "'),
    Format("chunks", "Chunks", "Sections for a search index", ".chunks.jsonl chunks.jsonl", "application/jsonl",
           needs="bodies", takes=f"{_OF_TEXTS} chunk_size", begins=rb'\{"id":"[0-9a-f]+-\d+","(?:url|gone)":'),
    Format("llms", "llms.txt", "A list of the pages for a language model", ".llms.txt llms.txt", "text/markdown",
           needs="bodies", takes=_OF_TEXTS, begins=rb"# [^\n]*\n\n(?:> [^\n]*\n\n)?The pages of <"),
    Format("llms-full", "llms-full.txt", "All pages' text in one file", ".llms-full.txt llms-full.txt", "text/markdown",
           needs="bodies", takes=_OF_TEXTS, begins=rb"# [^\n]*\n\n(?:> [^\n]*\n\n)?The text of <", module="llms"),
    Format("site", "Site", "A copy to browse offline", "", "text/html", "folder", "bodies",
           takes="prune", module="site.writing"),
    Format("warc", "WARC", "A web archive", ".warc.gz .warc", "application/warc", "binary", "bodies",
           begins=rb"WARC/1\.1\n(?:[^\n]*\n){1,8}software: antcrawl/"),
    Format("sitemap", "Sitemap", "XML for search engines", ".xml", "application/xml"),
    Format("parquet", "Parquet", "A spider's records", ".parquet", "application/vnd.apache.parquet", "binary", "items",
           takes="items", module="items"),
)
# fmt: on

FORMATS = {"report": REPORTS, "export": EXPORTS}  # A store can be written in these.
ALL_FORMATS = {**FORMATS, "diff": COMPARISONS}


def format_named(command: str, name: str) -> Format:
    formats = ALL_FORMATS[command]
    if name not in formats:
        raise UsageError(f"unknown {command} format {name!r}; expected one of {', '.join(formats)}")
    return formats[name]


def format_of_file(formats: Mapping[str, Format], path: str) -> Format | None:
    """Find the format that a file's name asks for. The longest ending wins, so `a.sarif.json` is SARIF."""
    by_ending = {ending: one for one in formats.values() for ending in one.endings.split()}
    return by_ending.get(max(filter(path.lower().endswith, by_ending), key=len, default=""))


def exports_taking(option: str) -> list[str]:
    return [name for name, one in EXPORTS.items() if option in one.takes.split()]
