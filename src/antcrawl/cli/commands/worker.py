"""antcrawl worker"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", help="the crawl's database: mongodb://HOST/NAME")


def run(arguments: argparse.Namespace, options: dict[str, object]) -> int:
    import asyncio

    from antcrawl.api.working import run_worker, worker_name
    from antcrawl.app.run import Run
    from antcrawl.app.startup import prepare_process
    from antcrawl.cli.console import Console
    from antcrawl.features.monitoring.event_log import log_fetches
    from antcrawl.model.ending import Ending
    from antcrawl.model.errors import AntcrawlError
    from antcrawl.model.events import events_shown, log_event
    from antcrawl.model.loop import run_loop

    options = {"log_format": None if arguments.quiet else "text", **options, "store": arguments.store}

    async def work(console: Console) -> Ending:
        interrupted = asyncio.Event()
        console.on_interrupt(interrupted.set)

        def prepare(run: Run) -> None:
            console.attach(run)
            if interrupted.is_set():
                run.engine.stop(Ending.INTERRUPTED)
            if arguments.verbose:
                run.engine.listeners.append(log_fetches)

        return await run_worker(options, prepare, interrupted)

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
