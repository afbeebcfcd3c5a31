"""antcrawl mv"""

import argparse
import signal
from collections.abc import Iterator

from antcrawl.app.moving import MoveSummary, run_move
from antcrawl.cli.output import ResultOutput, tell
from antcrawl.config.settings import Settings
from antcrawl.output.reports.writing import write_patch
from antcrawl.support.errors import AntcrawlError
from antcrawl.support.text import plural


def run(arguments: argparse.Namespace, options: dict[str, object]) -> int:
    settings, output = Settings.of(options), ResultOutput(arguments)
    # These would end the process at once, and leave the move for the next run to take back.
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    handlers = {
        stop: signal.signal(stop, signal.default_int_handler)
        for stop in stops
        if signal.getsignal(stop) is signal.SIG_DFL
    }
    try:
        summary = run_move(arguments.old, arguments.new, settings)
    except AntcrawlError as error:
        tell([str(error), *getattr(error, "__notes__", ())], None, False)
        return 2
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
    lines = _describe(summary, settings.diff, arguments.verbose)
    if settings.diff and arguments.format == "text":
        write_patch(summary.diff, output)
        tell(lines, None, arguments.quiet)
    else:
        output.show(summary, lines)
    tell(summary.notes, None, arguments.quiet)
    return 0


def _describe(summary: MoveSummary, is_shown: bool, is_verbose: bool) -> Iterator[str]:
    moved, rewrote, added = (
        ("Would move", "Would rewrite", "Would write") if is_shown else ("Moved", "Rewrote", "Wrote")
    )
    count = f" ({plural(len(summary.files), 'file')})" if list(summary.files) != [summary.old] else ""
    yield f"{moved} {summary.old} to {summary.new}{count}."
    yield from (f"  {old} -> {new}" for old, new in summary.files.items() if is_verbose and count)
    for verb, noun, edits in ((rewrote, "link", summary.links), (added, "redirect", summary.redirects)):
        if edits:
            yield f"{verb} {plural(len(edits), noun)} in {plural(len({one.file for one in edits}), 'file')}."
        for one in edits if is_verbose else ():
            yield f"  {one.file}{f':{one.line}' if one.line else ''}: {one.old} -> {one.new}"
    if summary.staged:
        yield "Staged the change in Git."
    if summary.lost:
        yield f"No redirect answers {plural(len(summary.lost), 'old URL')}:"
        yield from (f"  {url}" for url in summary.lost)
    yield from summary.advice
    if summary.unproved:
        yield "The move may break these, which are left to you:"
        yield from (f"  {line}" for line in summary.unproved)
