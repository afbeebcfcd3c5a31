"""antcrawl worker"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", help="the crawl's database: mongodb://HOST/NAME")


def run(arguments: argparse.Namespace, options: dict[str, object]) -> int:

    from antcrawl.app.startup import prepare_process
    from antcrawl.app.working import run_worker
    from antcrawl.cli.console import Console
    from antcrawl.features.monitoring.event_log import FetchLog
    from antcrawl.features.monitoring.heartbeat import worker_name
    from antcrawl.model.ending import Ending
    from antcrawl.model.errors import AntcrawlError
    from antcrawl.model.events import events_shown, log_event
    from antcrawl.model.loop import run_loop

    options = {"log_format": None if arguments.quiet else "text", **options, "store": arguments.store}

    async def work(console: Console) -> Ending:
        console.catch_signals()  # also while it waits for the seeds
        extensions = [console, FetchLog()] if arguments.verbose else [console]
        return await run_worker(options, console.interrupted, extensions=extensions)

    try:
        prepare_process(None, options)
        with Console(quiet=True) as console:
            return 130 if run_loop(work(console)) is Ending.INTERRUPTED else 0
    except AntcrawlError as error:
        if options["log_format"] != "json":
            raise
        with events_shown("json", worker_name(options.get("name"))):
            log_event("error", message=str(error))
        return 2
