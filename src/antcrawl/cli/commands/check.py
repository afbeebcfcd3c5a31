"""antcrawl check"""

import argparse

from antcrawl.cli.reporting import ReportOutputs, add_report_arguments
from antcrawl.config.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "targets",
        nargs="*",
        metavar="TARGET",
        help="a URL, a folder, a file or a glob; - reads a list of files from standard input",
    )
    add_report_arguments(parser)


def run(arguments: argparse.Namespace, options: dict[str, object]) -> int:
    from antcrawl.app.startup import prepare_process
    from antcrawl.cli.other_tools import lychee_patterns

    if not arguments.no_config and (patterns := lychee_patterns()):
        options["exclude_link"] = (*Settings.of(options).exclude_link, *patterns)
    outputs = ReportOutputs(arguments, options, options.get("store"))
    prepare_process(arguments.targets, options)
    from antcrawl.app.checking import run_check
    from antcrawl.cli.console import Console
    from antcrawl.cli.request_log import RequestLog
    from antcrawl.model.loop import run_loop

    with Console(arguments.quiet or arguments.verbose, only_while_running=True) as console:
        extensions = [console, RequestLog()] if arguments.verbose and not arguments.quiet else [console]
        report = run_loop(
            run_check(
                arguments.targets,
                options,
                on_progress=console.on_progress,
                extensions=extensions,
                may_spill=True,
                finds_edits=outputs.use_edits,
            )
        )
    if Settings.of(options).detach and report.summary.urls:
        label = console.crawl.store.label
        print(f"Seeded. On each machine, run: antcrawl worker {label}")
        print(f"Then: antcrawl report {label}")
        return 0
    return outputs.finish(report)
