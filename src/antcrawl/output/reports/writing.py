"""Writes a report to its files and to standard output, and renews the baselines among those files."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from antcrawl.output.earlier import first_keys
from antcrawl.output.files import Output
from antcrawl.output.formats import COMPARISONS, REPORTS, Format, format_of_file
from antcrawl.support.errors import UsageError
from antcrawl.support.saved_text import read_saved_bytes
from antcrawl.support.text import plural, printable, without_line_commands

if TYPE_CHECKING:
    from antcrawl.index.index import Index
    from antcrawl.model.report import Entry, ReportData
    from antcrawl.output.reports.renewal import Earlier


class ReportOutputs:
    """The places that a report goes to. Build it before the run, so that a bad file name fails early."""

    def __init__(self, formats: Mapping[str, Format], asked: str | None, options: Mapping[str, object]) -> None:
        """`formats` has the format of each path, and `asked` is the one that the user named."""
        self._baseline = options.get("baseline")
        self._shows_diff = options.get("diff")
        self._earlier: dict[Output, Earlier] = {}  # This has each output that replaces a baseline.
        self._unseen: dict[Output, list[Entry]] = {}
        self._outputs = [(Output(path), chosen) for path, chosen in formats.items()]
        for at, (output, chosen) in enumerate(self._outputs):
            if _is_file(output, options.get("store")):
                raise UsageError(f"cannot write {output.path}: it is the store")
            if chosen.module == "redirects" and _has_rules(output):
                advice = "write the ones that the site lacks to another file, and add them"
                raise UsageError(f"will not overwrite {output.path}: it has rules; {advice}")
            _refuse_edited_review(output, chosen)
            if earlier := self._baseline_at(output, chosen):
                self._earlier[output] = earlier
                chosen = chosen if chosen.name == asked else REPORTS["baseline"]
                if chosen.name not in ("baseline", "json"):
                    raise UsageError(f"will not overwrite {output.path} with a {chosen.name} report: it is a baseline")
                self._outputs[at] = output, chosen
            flag = next(filter(options.get, ("staged", "changed")), None)
            if flag and (chosen.name == "baseline" or earlier):
                raise UsageError(f"a baseline holds every finding, so it cannot be written with --{flag}")

    def _baseline_at(self, output: Output, chosen: Format) -> Earlier | None:
        """Read the output's file if it is a baseline. A whole JSON report is one only where it is used as one."""
        is_named = chosen.name == "baseline" or _is_file(output, self._baseline)
        if not (output.path and os.path.isfile(output.path) and (is_named or _may_be_baseline(output.path))):
            return None
        from antcrawl.output.reports.renewal import read_earlier

        earlier = read_earlier(output.path)
        return earlier if earlier and (is_named or not earlier.is_whole_report) else None

    def compare(self, report: ReportData, index: Index) -> None:
        """Note which findings of the baselines that are replaced the check did not see. Call it before `finish`."""
        self._unseen = {output: earlier.unseen_by(report, index) for output, earlier in self._earlier.items()}

    @property
    def use_edits(self) -> bool:
        return any(chosen.needs == "edits" for _, chosen in self._outputs)

    @property
    def are_text(self) -> bool:
        return all(chosen.name == "text" for _, chosen in self._outputs)

    def finish(self, report: ReportData, note: Callable[[str], None], quiet: bool, verbose: bool) -> int:
        """Write every output, even after one has failed, and return the exit code."""
        from antcrawl.output.reports.wording import headline, remarks

        failed, written = False, []
        # Files go first: standard output may be a pipe that closes early.
        for output, chosen in sorted(self._outputs, key=lambda pair: pair[0].path is None):
            if output in self._earlier and (report.error or report.interrupted or output not in self._unseen):
                why = "did not finish" if report.error or report.interrupted else "checked nothing"
                note(f"{output.path} is left as it was: a run that {why} makes no baseline")
                continue
            if self._shows_diff and output.path is None and chosen.name == "text":
                write_patch(report.diff, output)
                continue
            style = {"colour": output.colour, "verbose": verbose} if chosen.name == "text" else {}
            try:
                _refuse_edited_review(output, chosen)  # It may have been edited during the run.
                output.write(chosen.render(self._renewed(report, output), **style))
            except UsageError as error:
                note(str(error))
                failed = True
                continue
            written.append(output.path)
            if (unseen := self._unseen.get(output)) and not quiet:
                note(
                    f"{output.path} keeps what it knew of {plural(len(unseen), 'finding')} that this check did not see"
                )
        if report.error:
            note(report.error)
        elif self._shows_diff and not quiet:
            for line in (headline(report), *(text for label, text in remarks(report) if label in ("Fixes", "Note"))):
                note(line)
        elif written and all(written) and not (quiet or failed):
            note(f"{headline(report)}; wrote {', '.join(map(str, written))}")
        return 2 if failed else report.exit_code

    def _renewed(self, report: ReportData, output: Output) -> ReportData:
        if output not in self._unseen:
            return report
        from antcrawl.filters.comparison import with_unseen

        return with_unseen(report, self._unseen[output])


def write_patch(patch: str, output: Output) -> None:
    """Print the patch: for a terminal without control characters, and otherwise with the very bytes for `patch`.

    A pipe may lead to `patch` or to a job's log. So on GitHub two lines that `patch` skips turn the runner's commands
    off and on again.
    """
    if sys.stdout.isatty():
        output.write(printable(line.expandtabs()) + "\n" for line in patch.splitlines())
        return
    lines = [patch]
    has_commands = "##[" in patch or without_line_commands(patch) != patch
    if has_commands and os.environ.get("GITHUB_ACTIONS") and not sys.stdout.seekable():
        token = os.urandom(16).hex()
        lines = [f"::stop-commands::{token}\n", patch, f"::{token}::\n"]
    output.write(line.encode("utf-8", "surrogateescape") for line in lines)


def _may_be_baseline(path: str) -> bool:
    """Tell from the file's start, which spares reading the last run's report, however large that is."""
    return first_keys(path) & {"links", "summary"} == {"links"}


def _has_rules(output: Output) -> bool:
    """A comparison gives only the redirects that are lacking, so those that a file has already would be lost.

    Rules that are commented out count too, unless the file is an earlier output.
    """
    if not (output.path and os.path.isfile(output.path)):
        return False
    lines = read_saved_bytes(output.path, "file of rules").splitlines()
    if any(lines) and not lines[0].startswith(b"# Redirects by antcrawl diff."):
        return True
    return any(line.strip()[:1] not in b"#" and line != b"RewriteEngine On" for line in lines)


def _refuse_edited_review(output: Output, chosen: Format) -> None:
    if chosen is COMPARISONS["csv"] and output.path and os.path.isfile(output.path):
        from antcrawl.output.reports.compared_urls import is_untouched_review

        if not is_untouched_review(read_saved_bytes(output.path, "review")):
            advice = "name another file, or delete it"
            raise UsageError(f"will not overwrite {output.path}: it has been edited, or is no review; {advice}")


def _is_file(output: Output, path: object) -> bool:
    return bool(output.path and path and os.path.realpath(output.path) == os.path.realpath(str(path)))


def formats_by_path(
    paths: Sequence[str], name: str | None, precedence: int = 0, formats: Mapping[str, Format] = REPORTS
) -> dict[str, Format]:
    """Choose each output's format. The one that is named beats the extension only for one file set in the same layer.

    `precedence` is above 0 if the name comes from a stronger layer than the paths, as a flag is to the config file.
    """
    asked = formats.get(name or "")
    by_path = {path: format_of_file(formats, path) for path in paths}
    if asked and len(by_path) == 1 and precedence == 0:
        return {paths[0]: asked}
    if asked and precedence >= 0 and all(by_path.values()):
        by_path["-"] = asked  # No file takes the format that was asked for.
    return {path: chosen or asked or formats["text"] for path, chosen in by_path.items()}
