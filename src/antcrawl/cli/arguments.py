"""Each command's operands, and its flags that are no settings. `--help` loads this, and no command."""

import argparse
from collections.abc import Callable, Mapping

from antcrawl.output.formats import COMPARISONS, EXPORTS, REPORTS, Format, exports_taking
from antcrawl.support.text import listed

_Add = Callable[..., object]

_SHELLS = ("bash", "zsh", "fish")
_STORE_HELP = "a store file, or a mongodb:// address"


def add_arguments(parser: argparse.ArgumentParser, command: str) -> None:
    add = parser.add_argument
    match command:
        case "check":
            kinds = "a URL, a folder, a file or a glob; - reads a list of files from standard input"
            add("targets", nargs="*", metavar="TARGET", help=kinds)
            _add_report(add)
        case "diff":
            add("old", metavar="OLD", help="a store, a built folder or a URL; or a list of URLs, or a sitemap")
            add("new", metavar="NEW", help="a store, a built folder or a URL")
            _add_report(add, COMPARISONS)
        case "mv":
            add("old", metavar="OLD_PATH", help="a page, a picture, any other file, or a folder")
            add("new", metavar="NEW_PATH", help="its new path, or a folder to move it into")
            _add_output(add, "summary")
        case "crawl":
            add("urls", nargs="*", metavar="URL", help="where to start; none is needed to resume a --store")
            _add_output(add, "summary")
        case "run":
            add("spider", metavar="FILE", help="a Python file that makes an antcrawl.Spider")
            add("--rerun", action="store_true", help="run the handlers again over the stored pages")
            add("--refresh", action="store_true", help="scrape again into the same store, or finish the last round")
            add("--retry-failed", action="store_true", help="also send again the failed requests that are not GETs")
            add("--try", dest="try_url", metavar="URL", help="print one page's records and requests; store nothing")
            add("--label", metavar="NAME", help="which handler gets the page of --try")
            add("--context", metavar="JSON", help="an object for that handler's page.context")
            _add_output(add, "summary")
        case "add":
            _arguments_of_add(add)
        case "refresh":
            add("store", metavar="STORE", help=_STORE_HELP)
            _add_output(add, "changes")
        case "status":
            add("store", metavar="STORE", help=_STORE_HELP)
            _add_output(add, "status")
        case "export":
            _arguments_of_export(add)
        case "worker":
            add("store", metavar="STORE", help="the crawl's database: mongodb://HOST/NAME")
            add("--spider", metavar="FILE", help="the Python file that antcrawl run was given")
        case "pause":
            add("store", metavar="STORE", help=_STORE_HELP)
            _add_output(add, "status")
            add("--no-wait", action="store_true", help="return without waiting for the workers to stop")
        case "report":
            add("store", metavar="STORE", help="the store of a check or a crawl, which may still be running")
            _add_report(add)
        case "rules":
            add("code", nargs="?", metavar="CODE", help="the rule to explain")
            _add_output(add, "rules")
        case "ui":
            add("place", nargs="?", default=".", metavar="FOLDER_OR_STORE", help="where the stores are (default: here)")
            add("--port", type=_port, metavar="N", help="on 127.0.0.1 (default: 8340, or a free one if that is taken)")
            add("--no-open", action="store_true", help="print the URL without opening a browser")
        case "links":
            add("target", metavar="TARGET", help="a page, sitemap or feed, as a URL or a file")
            _add_output(add, "list")
        case "fetch":
            _arguments_of_fetch(add)
        case "robots":
            add("urls", nargs="+", metavar="URL", help="a URL to ask about")
            _add_output(add, "answers")
        case "completion":
            add("shell", metavar="SHELL", choices=_SHELLS, help=", ".join(_SHELLS))


def _arguments_of_add(add: _Add) -> None:
    add("store", metavar="STORE", help=_STORE_HELP)
    add("urls", nargs="*", metavar="URL", help="a further start")
    add("-i", "--input-file", action="append", metavar="FILE", help="a list or table of them; - is standard input")
    add("--column", action="append", metavar="NAME", help="the column of a table to read, by heading or number")
    add("--label", metavar="NAME", help="which of a spider's handlers gets their pages")
    add("--context", metavar="JSON", help="an object for that handler's page.context")
    add("--priority", type=int, default=0, metavar="N", help="they go before the URLs with a lower one (default: 0)")
    _add_output(add, "summary")


def _arguments_of_export(add: _Add) -> None:
    add("store", metavar="STORE", help=_STORE_HELP)
    folders = listed([name for name, one in EXPORTS.items() if one.writes == "folder"])
    items, pruned = listed(exports_taking("items"), "or"), listed(exports_taking("prune"))
    add("-f", "--format", choices=tuple(EXPORTS), help="default: as the output's name suggests, else jsonl")
    add("-o", "--output", metavar="FILE", help=f"write here; for {folders}, a folder")
    add("--items", action="store_true", help=f"write a spider's records, as {items}")
    add("--links", action="store_true", help="write a row for each place where a page links to a URL")
    add("--files", metavar="FOLDER", help="write a spider's downloads here")
    fields = "text,markdown,html,headers,metadata"
    add("--with", dest="with_", action="append", metavar="FIELDS", help=f"add some of {fields}")
    add("--select", action="append", metavar="NAME=CSS", help="add the matches' texts; CSS@ATTR takes an attribute")
    add("--content", action="append", metavar="CSS", help="where the main content is, on the pages that have a match")
    add("--drop", action="append", metavar="CSS", help="take these parts out of the main content")
    add("--with-noindex", action="store_true", help="also take the text of pages that ask not to be indexed")
    add("--with-copies", action="store_true", help="also take the text of pages that repeat another")
    add("--chunk-size", type=int, metavar="N", help="for chunks: the most characters in one (default: 2000)")
    add("--changed-since", metavar="TIME", help="only what is new or changed since a date, a time, or a span like 12h")
    add("--prune", action="store_true", help=f"for {pruned}: delete the exported files of pages that are gone")
    add("--published-at", metavar="URL", help="the folder that will serve the sitemap (default: the site's root)")


def _arguments_of_fetch(add: _Add) -> None:
    add("urls", nargs="*", metavar="URL", help="what to get")
    add("--input-file", action="append", metavar="FILE", help="also the URLs in a list or table; - is standard input")
    add("--column", action="append", metavar="NAME", help="the column of a table to read, by heading or number")
    add("-o", "--output", metavar="FILE", help="save the body here; - prints it unchanged, even on a terminal")
    add("--output-dir", metavar="FOLDER", help="save each body here, under the name that its server or URL gives")
    add("--markdown", action="store_true", help="give the main content of a page or a document, as Markdown")
    add("-c", "--continue", action="store_true", dest="resume", help="go on with downloads that were interrupted")
    add("-X", "--request", metavar="METHOD", help="the method (default: GET, or POST with a body)")
    add("-d", "--data", action="append", metavar="DATA", help="a form body, joined with & if repeated; @FILE reads it")
    add("--json", metavar="JSON", help="a JSON body; @FILE reads it, and @- reads standard input")
    add("-T", "--upload-file", metavar="FILE", help="send this file as the body (default method: PUT)")
    add("-i", "--show-headers", action="store_true", help="print the status and the headers first")
    add("-I", "--head", action="store_true", help="the same as -X HEAD -i")
    add("--no-redirects", action="store_true", help="report a redirect instead of following it")
    add("--retry-any-method", action="store_true", help="retry POST, PATCH and CONNECT too")
    add("--events", action="store_true", help="print each job event as a line of JSON")


def _add_output(add: _Add, what: str) -> None:
    add("-f", "--format", choices=("text", "json"), default="text", help=f"of the {what} (default: text)")
    add("-o", "--output", metavar="FILE", help=f"write the {what} here")


def _add_report(add: _Add, formats: Mapping[str, Format] = REPORTS) -> None:
    add("-f", "--format", choices=tuple(formats), help="of the report (default: by the file's extension, else text)")
    add("-o", "--output", metavar="FILE", action="append", help="write a report here; - is standard output; repeatable")


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"expected a port from 0 to 65535, not {text!r}")
    return int(text)
