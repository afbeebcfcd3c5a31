"""The entry point: picks the command, and turns every expected failure into one line and an exit code."""

import atexit
import contextlib
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NoReturn

from antcrawl.support.errors import AntcrawlError, UsageError
from antcrawl.support.process import own_process
from antcrawl.support.text import quoted_traceback


def main(words: Sequence[str], adjust: Callable[[str, dict[str, object]], dict[str, object]] | None = None) -> int:
    """Run a command and return its exit code. `adjust` gets the command and its options, and may change them."""
    own_process()  # It calms the garbage collector, so the imports come after it.
    from antcrawl.cli.layers import read_options
    from antcrawl.cli.output import note, replace_closed_streams
    from antcrawl.config.settings import COMMANDS
    from antcrawl.output.files import discard

    replace_closed_streams()
    try:
        if not words or words[0] not in COMMANDS:
            return _without_command(list(words))
        command = words[0]
        arguments, options = read_options(command, list(words[1:]))
        module = import_module(f"antcrawl.cli.commands.{command}")
        exit_code: int = module.run(arguments, adjust(command, options) if adjust else options)
        _flush_output()
    except AntcrawlError as error:
        note(str(error))
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader has gone, as `| head` does.
        discard(sys.stdout)
        return 141
    except Exception as error:
        print(quoted_traceback(error), file=sys.stderr)
        return 2  # Python's usual 1 would mean that links are broken.
    return exit_code


def run(program: Callable[[Sequence[str]], int] = main) -> NoReturn:
    exit_code: int | None = None

    @atexit.register  # Being the first, it runs after the other exit handlers and after all threads have ended.
    def skip_clean_up() -> None:
        """Exit without freeing every module and object, which would only take time."""
        with contextlib.suppress(OSError, ValueError):
            if exit_code is not None:
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(exit_code)

    exit_code = program(sys.argv[1:])
    sys.exit(exit_code)


def _flush_output() -> None:
    from antcrawl.output.files import output_failure

    try:
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise output_failure(error) from None


def _without_command(words: list[str]) -> int:
    from antcrawl.cli.parser import top_parser
    from antcrawl.config.options import nearest_hint
    from antcrawl.config.settings import COMMANDS

    parser = top_parser()
    if words and not words[0].startswith("-"):
        hint = nearest_hint(words[0], list(COMMANDS)) or f"; to check its links, run antcrawl check {words[0]}"
        raise UsageError(f"unknown command {words[0]!r}{hint}")
    parser.parse_args(words)
    parser.print_help(sys.stderr)
    return 2
