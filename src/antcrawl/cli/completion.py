"""Completion scripts, written from the parsers. They never call antcrawl, so Tab answers at once."""

import argparse
import re
from collections.abc import Iterator
from shlex import quote
from typing import NamedTuple

from antcrawl.cli.parser import COMMANDS, command_parser
from antcrawl.config.settings import OPTIONS

_PATH_WORDS = ("FILE", "FOLDER", "DIR", "PATH", "STORE", "TARGET")


class Argument(NamedTuple):
    flags: tuple[str, ...]  # none for an operand
    help: str
    takes_value: bool
    value_is_optional: bool
    choices: tuple[str, ...]
    is_path: bool


Commands = dict[str, list[Argument]]


def describe_commands() -> Commands:
    return {command: [_describe(action) for action in command_parser(command)._actions] for command in COMMANDS}


def _describe(action: argparse.Action) -> Argument:
    option = OPTIONS.get(action.dest.removeprefix("option.")) if "." in action.dest else None
    choices = option.choices if option else tuple(map(str, action.choices or ()))
    is_path = any(word in str(action.metavar) for word in _PATH_WORDS)
    text = (action.help or "").replace("%%", "%")
    return Argument(tuple(action.option_strings), text, action.nargs != 0, action.nargs == "?", choices, is_path)


def _operand(arguments: list[Argument]) -> Argument:
    return next((one for one in arguments if not one.flags), Argument((), "", True, False, (), False))


def bash_script(commands: Commands) -> Iterator[str]:
    def offer(argument: Argument) -> str:
        return "paths=1" if argument.is_path else f"words={quote(' '.join(argument.choices))}"

    yield "_antcrawl() {"
    yield '  local current=$2 previous=$3 words="" paths=""'
    yield "  # bash splits --flag=value into three words."
    yield "  if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD-2]}; fi"
    yield "  if ((COMP_CWORD == 1)); then"
    yield f"    words={quote(' '.join([*commands, '--help', '--version']))}"
    yield "  elif [[ $current == -* ]]; then"
    yield "    case ${COMP_WORDS[1]} in"
    for command, arguments in commands.items():
        yield f"      {command}) words={quote(' '.join(flag for one in arguments for flag in one.flags))} ;;"
    yield "    esac"
    yield "  else"
    yield '    case "${COMP_WORDS[1]} $previous" in'
    for command, arguments in commands.items():
        for one in arguments:
            if one.flags and one.takes_value:
                yield f"      {'|'.join(quote(f'{command} {flag}') for flag in one.flags)}) {offer(one)} ;;"
        yield f"      {quote(command + ' ')}*) {offer(_operand(arguments))} ;;"
    yield "    esac"
    yield "  fi"
    yield "  # shellcheck disable=SC2207  # the words hold no spaces, and bash 3 has no mapfile"
    yield '  COMPREPLY=($(compgen -W "$words" -- "$current"))'
    yield "  if [[ -z $paths ]]; then compopt +o default 2>/dev/null; fi"
    yield "  return 0"
    yield "}"
    yield "complete -o default -F _antcrawl antcrawl"


def zsh_script(commands: Commands) -> Iterator[str]:
    def offer(argument: Argument) -> str:
        return "_files" if argument.is_path else f"({' '.join(argument.choices)})" if argument.choices else " "

    yield "#compdef antcrawl"
    yield "_antcrawl() {"
    yield "  if ((CURRENT == 2)); then"
    yield f"    local -a subcommands=({' '.join(quote(f'{name}:{COMMANDS[name]}') for name in commands)})"
    yield "    _describe command subcommands"
    yield "    return"
    yield "  fi"
    yield "  shift words"
    yield "  ((CURRENT--))"
    yield "  case $words[1] in"
    for command, arguments in commands.items():
        yield f"    {command}) _arguments \\"
        for one in arguments:
            text = re.sub(r"[\\\[\]:]", r"\\\g<0>", one.help)
            value = f"{':' * (1 + one.value_is_optional)}value:{offer(one)}" if one.takes_value else ""
            for flag in one.flags:
                joiner = ("=" if flag.startswith("--") else "+") * one.takes_value
                yield f"      {quote(f'*{flag}{joiner}[{text}]{value}')} \\"
        yield f"      {quote(f'*:argument:{offer(_operand(arguments))}')} ;;"
    yield "  esac"
    yield "}"
    yield "# Either loaded from a folder in $fpath, or sourced."
    yield 'if [[ $funcstack[1] == _antcrawl ]]; then _antcrawl "$@"; else compdef _antcrawl antcrawl; fi'


def fish_script(commands: Commands) -> Iterator[str]:
    def quoted(text: str) -> str:
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"

    def offer(argument: Argument) -> str:
        return " -F" if argument.is_path else f" -f -a {quoted(' '.join(argument.choices))}"

    yield "function __antcrawl_runs"
    yield "    set -l words (commandline -opc)"
    yield '    test "$words[2]" = "$argv[1]"'
    yield "end"
    yield "complete -c antcrawl -e"
    for command, arguments in commands.items():
        yield f"complete -c antcrawl -n __antcrawl_runs -f -a {command} -d {quoted(COMMANDS[command])}"
        start = f"complete -c antcrawl -n '__antcrawl_runs {command}'"
        if not _operand(arguments).is_path:
            yield start + offer(_operand(arguments))
        for one in arguments:
            if one.flags:
                names = "".join(f" -l {flag[2:]}" if flag[1] == "-" else f" -s {flag[1:]}" for flag in one.flags)
                value = " -r" * (not one.value_is_optional) + offer(one) if one.takes_value else ""
                yield f"{start}{names}{value} -d {quoted(one.help)}"


SCRIPTS = {"bash": bash_script, "zsh": zsh_script, "fish": fish_script}
