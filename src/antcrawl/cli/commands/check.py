"""antcrawl check"""

import argparse
import signal

from antcrawl.app.startup import prepare_process
from antcrawl.cli.commands.report import report_outputs
from antcrawl.cli.other_tools import lychee_patterns
from antcrawl.cli.output import note
from antcrawl.config.settings import Settings
from antcrawl.model.finding import Source


def run(arguments: argparse.Namespace, options: dict[str, object]) -> int:
    rewritten: list[Source] = []
    if not Settings.of(options).fix:
        return _check(arguments, options, rewritten)
    # SIGTERM would end the process at once, with a draft left behind and nothing said.
    exit_code, on_sigterm = None, signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        exit_code = _check(arguments, options, rewritten)
    finally:
        signal.signal(signal.SIGTERM, on_sigterm)
        if rewritten and exit_code in (None, 2, 130):
            from antcrawl.app.checking import describe_stopped_fix

            for line in describe_stopped_fix(rewritten):
                note(line)
    return exit_code


def _check(arguments: argparse.Namespace, options: dict[str, object], rewritten: list[Source]) -> int:
    if not arguments.no_config and (patterns := lychee_patterns()):
        options["exclude_link"] = (*Settings.of(options).exclude_link, *patterns)
    outputs = report_outputs(arguments, options)
    prepare_process(arguments.targets, options)
    from antcrawl.app.checking import run_check
    from antcrawl.cli.console import Console, RequestLog
    from antcrawl.support.loop import run_loop_if_needed

    with Console(arguments.quiet or arguments.verbose, only_while_running=True) as console:
        extensions = [console, RequestLog()] if arguments.verbose and not arguments.quiet else [console]
        report = run_loop_if_needed(
            run_check(
                arguments.targets,
                options,
                on_progress=console.on_progress,
                extensions=extensions,
                on_report=outputs.compare,
                may_spill=True,
                finds_edits=outputs.use_edits,
                is_brief=outputs.are_text and not arguments.verbose,
                rewritten=rewritten,
            )
        )
    if Settings.of(options).detach and report.summary.urls:
        label = console.crawl.store.label
        print(f"Seeded. On each machine, run: antcrawl worker {label}")
        print(f"Then: antcrawl report {label}")
        return 0
    return outputs.finish(report, note, arguments.quiet, arguments.verbose)
