"""The command line's grammar, built from the declared settings."""

import argparse
import os
import re
from collections.abc import Iterator
from functools import partial
from typing import Any, NoReturn

from antcrawl.cli.arguments import add_arguments
from antcrawl.config.options import Option, flag_of, nearest_hint
from antcrawl.config.settings import COMMANDS, OPTIONS, options_of
from antcrawl.model.urls import mask_password
from antcrawl.model.version import __version__
from antcrawl.support.errors import UsageError
from antcrawl.support.patterns import lazy_pattern

_NAMES_SITEMAP = lazy_pattern(r"\.(xml|gz|txt|rss|atom)$|/.*(sitemap|feed|rss)|^auto$", re.IGNORECASE)
_NAMES_SITE = lazy_pattern(r"^(https?://|localhost\b|[\d.]+:\d)")


class Parser(argparse.ArgumentParser):
    def __init__(self, formatter_class: type[argparse.HelpFormatter] = argparse.HelpFormatter, **details: Any) -> None:
        """Fix the width until help is shown, or the formatter that argparse makes for each flag imports shutil."""
        super().__init__(formatter_class=partial(formatter_class, width=80), **details)
        self._formatter_for_help = formatter_class

    def format_help(self) -> str:
        self.formatter_class = self._formatter_for_help
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{mask_password(message)} (see {self.prog} --help)")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from antcrawl.extract.html.scanner import why_unused

        reason = why_unused()
        print(f"antcrawl {__version__}\nHTML scanner: {f'not in use, because {reason}' if reason else 'compiled'}")
        parser.exit()


def top_parser() -> Parser:
    listing = "\n".join(f"  {name:<12}{summary}" for name, summary in COMMANDS.items())
    parser = Parser(
        prog="antcrawl",
        usage="antcrawl COMMAND [options]",
        description=f"A fast web crawler and site link checker that never loses work.\n\ncommands:\n{listing}",
        epilog="Run antcrawl COMMAND --help for a command's options.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    return parser


def command_parser(command: str) -> Parser:
    # Flags cannot be abbreviated, since a later one would make a user's script ambiguous.
    summary = COMMANDS[command]
    parser = Parser(prog=f"antcrawl {command}", description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False)
    add_arguments(parser, command)
    parser.add_argument("-q", "--quiet", action="store_true", help="no progress and no notes")
    parser.add_argument("-v", "--verbose", action="store_true", help="say more")
    parser.add_argument("--config", metavar="FILE", help="trust and read this file, not the nearest antcrawl.toml")
    parser.add_argument("--no-config", action="store_true", help="read no config file")
    operands = " ".join(_operand(action) for action in parser._actions if not action.option_strings)
    parser.usage = f"antcrawl {command} {operands} [options]"
    groups: dict[str, Any] = {}
    for name, option in options_of(command).items():
        if option.group not in groups:
            groups[option.group] = parser.add_argument_group(option.group)
        flags = [*filter(None, [option.short]), flag_of(name)]
        groups[option.group].add_argument(*flags, dest=f"option.{name}", default=None, **_details(name, option))
    return parser


def parse_command(parser: Parser, words: list[str]) -> tuple[argparse.Namespace, dict[str, object]]:
    """Return the command's own arguments, and the settings that were given as flags."""
    arguments, unknown = parser.parse_known_intermixed_args(list(_close_bare_flags(_mark_files(parser, words))))
    if unknown:
        from antcrawl.cli.other_tools import equivalent_hint

        word = next((word for word in unknown if word.startswith("-")), unknown[0]).partition("=")[0]
        problem = "unknown option" if word.startswith("-") else "unexpected argument"
        hint = equivalent_hint(word) if parser.prog.endswith(" check") else ""
        parser.error(f"{problem} {word}{hint or nearest_hint(word, list(parser._option_string_actions))}")
    given = {
        name.removeprefix("option."): value for name, value in vars(arguments).items() if name.startswith("option.")
    }
    return arguments, {name: value for name, value in given.items() if value is not None}


def key_of(action: argparse.Action) -> str:
    """Give a flag's key in a config file."""
    return action.option_strings[-1].lstrip("-").replace("-", "_")


def _mark_files(parser: Parser, words: list[str]) -> list[str]:
    """Write `-a.md` as `./-a.md`, if it comes after `--` or is a file: a hook appends names with no `--`."""
    if not any(action.metavar == "TARGET" for action in parser._actions):
        return words
    end = words.index("--") if "--" in words else len(words)
    return [
        os.path.join(os.curdir, word)
        if re.match("-.", word) and (at > end or (word not in parser._option_string_actions and os.path.exists(word)))
        else word
        for at, word in enumerate(words)
        if at != end
    ]


def _close_bare_flags(words: list[str]) -> Iterator[str]:
    """Keep a flag whose value is optional from swallowing the target, as in `check --render URL`."""
    bare = {flag_of(name): option for name, option in OPTIONS.items() if option.bare is not None}
    for at, word in enumerate(words):
        option, following = bare.get(word), words[at + 1 : at + 2]
        if option is None or not following:
            yield word
            continue
        if option.choices:
            is_value = following[0] in option.choices
        elif option.metavar == "REF":
            is_value = not (re.search(r"^-|://|\*", following[0]) or os.path.exists(following[0]))
        else:  # It is --sitemap.
            is_value = bool(_NAMES_SITEMAP.search(following[0])) or any(
                map(_NAMES_SITE.search, words[:at] + words[at + 2 :])
            )
        yield word if is_value else f"{word}={option.bare}"


def _operand(action: argparse.Action) -> str:
    name = str(action.metavar or action.dest.upper())
    return {"+": f"{name}...", "*": f"{name}...", "?": f"[{name}]"}.get(str(action.nargs), name)


def _details(name: str, option: Option) -> dict[str, Any]:
    default = option.default
    shown = f"{default:g}" if isinstance(default, float) else default
    text = option.help + (f" (default: {shown})" if default and name != "user_agent" else "")
    details: dict[str, Any] = {"help": (text + "; repeatable" * option.many).replace("%", "%%")}
    if option.kind is bool:
        return details | {"action": "store_true"}
    details["metavar"] = option.metavar or "|".join(option.choices)
    if option.many:
        details["action"] = "append"
    if option.bare is not None:
        details |= {"nargs": "?", "const": option.bare}
    return details
