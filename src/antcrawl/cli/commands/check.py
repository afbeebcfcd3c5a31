"""antcrawl check"""

import argparse

from antcrawl.cli.reporting import ReportOutputs, add_report_arguments
from antcrawl.cli.request_log import log_requests


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="a URL, a folder or a file")
    add_report_arguments(parser)


def run(arguments: argparse.Namespace, options: dict[str, object]) -> int:
    from antcrawl.api.checking import run_check
    from antcrawl.app.run import Run
    from antcrawl.app.startup import prepare_process
    from antcrawl.cli.console import Console
    from antcrawl.model.loop import run_loop

    detached: str | bool = False

    def prepare(run: Run) -> None:
        nonlocal detached
        detached = run.engine.settings.detach and run.store.label
        console.attach(run)
        if arguments.verbose and not arguments.quiet:
            run.engine.listeners.append(log_requests)

    outputs = ReportOutputs(arguments, options, options.get("store"))
    prepare_process(arguments.targets, options)
    with Console(arguments.quiet or arguments.verbose) as console:
        report = run_loop(run_check(arguments.targets, options, prepare))
    if detached:
        print(f"Seeded. On each machine, run: antcrawl worker {detached}")
        print(f"Then: antcrawl report {detached}")
        return 0
    return outputs.finish(report)
