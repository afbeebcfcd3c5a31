"""antcrawl check"""

import argparse

from antcrawl.cli.output import Output, note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="a URL, a folder or a file")
    parser.add_argument(
        "-f", "--format", choices=("text", "json"), default="text", help="of the report (default: text)"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="write the report here")


def run(arguments: argparse.Namespace, options: dict[str, object]) -> int:
    from antcrawl.api.checking import run_check
    from antcrawl.cli.console import Console
    from antcrawl.net.preload import own_process, run_loop
    from antcrawl.report.json_format import render_json
    from antcrawl.report.text import render_text

    own_process()
    output = Output(arguments.output)
    with Console(arguments.quiet) as console:
        report = run_loop(run_check(arguments.targets, options, console.attach))
    as_json = arguments.format == "json"
    output.write(render_json(report) if as_json else render_text(report, output.colour, arguments.verbose))
    if report.error:
        note(report.error)
    return report.exit_code
