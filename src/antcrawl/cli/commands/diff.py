"""antcrawl diff"""

import argparse
import os

from antcrawl.app.diffing import run_diff
from antcrawl.cli.commands.report import report_outputs
from antcrawl.cli.console import Console, RequestLog
from antcrawl.cli.output import note
from antcrawl.output.earlier import is_replaceable
from antcrawl.output.formats import COMPARISONS
from antcrawl.support.errors import UsageError
from antcrawl.support.loop import run_loop


def run(arguments: argparse.Namespace, options: dict[str, object]) -> int:
    outputs = report_outputs(arguments, options, COMPARISONS)
    for path in arguments.output or ():
        if path != "-":
            _refuse_part_of_side(path, "old", arguments.old)
            _refuse_part_of_side(path, "new", arguments.new)
    with Console(arguments.quiet or arguments.verbose, only_while_running=True) as console:
        extensions = [console, RequestLog()] if arguments.verbose and not arguments.quiet else [console]
        old, new = arguments.old, arguments.new
        comparison = run_loop(
            run_diff(old, new, options, on_progress=console.on_progress, extensions=extensions, may_spill=True)
        )
    return outputs.finish(comparison, note, arguments.quiet, arguments.verbose)


def _refuse_part_of_side(path: str, name: str, side: str) -> None:
    file, top = os.path.realpath(path), os.path.realpath(side)
    if file == top:
        raise UsageError(f"cannot write {path}: it is the {name} side")
    if file.startswith(os.path.join(top, "")) and not is_replaceable(file):
        raise UsageError(f"will not overwrite {path}: it is a file of the {name} side")
