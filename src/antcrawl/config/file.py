"""Settings from `antcrawl.toml`, or from `[tool.antcrawl]` in `pyproject.toml`."""

import os
import re
from collections.abc import Collection, Mapping
from typing import Any, cast

import msgspec

from antcrawl.config.ignored_links import absolute_url
from antcrawl.config.options import OptionError, convert, nearest_hint
from antcrawl.config.settings import COMMANDS, OPTIONS, options_of
from antcrawl.config.stated_sites import with_folders
from antcrawl.config.trust import Found, Permit, objection_to, reads_variables
from antcrawl.support.errors import UsageError
from antcrawl.support.trees import stays_in

TABLES = [command for command in COMMANDS if command != "completion"]
DISPLAY_KEYS = ("format", "output", "quiet", "verbose")  # the command line's own; the library has no use for them

_OWN_PATHS = ("output", "output_dir", "upload_file")  # These flags of commands are no settings, and name a path.
_FILE_NAMES = ("antcrawl.toml", "pyproject.toml")


class Config(msgspec.Struct, frozen=True):
    path: str
    table: dict[str, Any]
    is_trusted: bool  # The user named it. One that was only found may set no more than `trust.py` permits.

    @property
    def tree(self) -> str:
        return os.path.realpath(os.path.dirname(self.path))

    def shared(self) -> dict[str, object]:
        """The top-level keys."""
        # `robots` is both an option and a command.
        keys = {key: value for key, value in self.table.items() if not (key in TABLES and isinstance(value, dict))}
        return self._read(keys, [*OPTIONS, *DISPLAY_KEYS], "")

    def of_command(self, command: str, own_keys: Collection[str] = DISPLAY_KEYS) -> dict[str, object]:
        """The keys of the command's table. `own_keys` are those that it takes besides its settings."""
        keys = self.table.get(command)
        return self._read(keys, [*options_of(command), *own_keys], command) if isinstance(keys, dict) else {}

    def settings(
        self, command: str, resuming: bool, own_keys: Collection[str] = DISPLAY_KEYS, overridden: Collection[str] = ()
    ) -> dict[str, object]:
        """Give the file's settings for a command, without those that a stronger layer has `overridden`."""
        chosen = self._chosen(command, resuming, own_keys)
        settings = {name: value for name, value in chosen.items() if name not in overridden}
        for name, value in () if self.is_trusted else settings.items():
            option = OPTIONS[name]
            if name == "rule" and reads_variables(value):  # Converting it would read them.
                raise self.refusal(command, name, "read a variable")
            if (converted := convert(name, option, value)) != option.default:
                # A spider may name no start, and leave that to a sitemap.
                self.require_permit(command, name, option.untrusted, converted, not resuming and command != "run")
        return settings

    def require_permit(self, command: str, name: str, permit: Permit, value: object, names_starts: bool = True) -> None:
        """Raise `UsageError` unless the file is trusted, or the permit covers this converted value."""
        if not self.is_trusted and (objection := objection_to(permit, value, Found(self.tree, names_starts))):
            raise self.refusal(command, name, objection)

    def refusal(self, command: str, name: str, objection: str) -> UsageError:
        """Make the error for a key that needs a trusted file. It quotes the key as the file spells it."""
        own = self.table.get(command)
        tables = ((f"[{command}] ", own if isinstance(own, dict) else {}), ("", self.table))
        key = next(place + key for place, table in tables for key in table if key.replace("-", "_") == name)
        return UsageError(f"{self.path}: {key}: {_distrust(self.path, objection)}")

    def _chosen(self, command: str, resuming: bool, own_keys: Collection[str]) -> dict[str, object]:
        """Pick the keys that apply. When a run resumes with no start named, the stored settings win."""
        own = {name: value for name, value in self.of_command(command, own_keys).items() if name not in own_keys}
        shared = {name: value for name, value in self.shared().items() if name in options_of(command)}
        if command == "check":  # a top-level seed list is a crawl's; a check takes one from its own table
            shared.pop("input_file", None)
        if command in ("refresh", "worker"):  # these always resume, so only their own table overrides the store
            return _forgotten(shared) | own
        both = shared | own
        return _forgotten(both) if resuming and command in ("check", "crawl") and not both.get("input_file") else both

    def _read(self, keys: Mapping[str, object], known: list[str], command: str) -> dict[str, object]:
        found: dict[str, object] = {}
        for key, value in keys.items():
            name = key.replace("-", "_")
            where = f"{self.path}: {f'[{command}] ' if command else ''}{key}"
            if name not in known:
                raise self._unknown(key, value, known, command)
            if name in found:
                raise UsageError(f"{where} is given twice, with '-' and with '_'")
            option = OPTIONS.get(name)
            is_setting = option and (not command or name in options_of(command))  # else a command's own flag
            if is_setting and (self.is_trusted or name != "rule" or not reads_variables(value)):
                check_setting(name, value, where)
            is_on_path = name == "browser" and not os.path.dirname(str(value))  # A bare name is looked up on PATH.
            if name in _OWN_PATHS or (option and option.is_path and not is_on_path):
                value = [self._path(item) for item in value] if isinstance(value, list) else self._path(value)
            elif name == "remap":
                value = [self._remapping(rule) for rule in cast("tuple[str, ...]", convert(name, OPTIONS[name], value))]
            elif name == "site":
                sites = cast("tuple[dict[str, Any], ...]", convert(name, OPTIONS[name], value))
                value = [with_folders(table, self._path) for table in sites]
            elif name == "ignore_link":
                tables = cast("tuple[dict[str, str], ...]", convert(name, OPTIONS[name], value))
                value = [table | {"url": absolute_url(table["url"], os.path.dirname(self.path))} for table in tables]
            found[name] = value
        return found

    def _unknown(self, key: str, value: object, known: list[str], command: str) -> UsageError:
        name = key.replace("-", "_")
        if name in OPTIONS:
            takers = ", ".join(OPTIONS[name].commands)
            return UsageError(f"{self.path}: {key} in [{command}] does not apply to {command}; it is for {takers}")
        if name in TABLES and not command:
            return UsageError(f"{self.path}: {key} must be a table, written [{key}]")
        hint = nearest_hint(name, [*known, *(TABLES if isinstance(value, dict) and not command else ())])
        place = f" in [{command}]" if command else ""
        return UsageError(f"{self.path}: unknown key {key!r}{place}{hint if '_' in key else hint.replace('_', '-')}")

    def _remapping(self, rule: str) -> str:
        """If a remap's destination is a folder and not a URL, make it relative to the config file."""
        old, _, new = rule.partition("=")
        folder = str(self._path(new))
        return f"{old}={os.path.join(os.curdir, folder)}" if new.startswith(".") or os.path.isdir(folder) else rule

    def _path(self, value: object) -> object:
        if not isinstance(value, str) or value in ("", "-") or "://" in value:
            return value
        if "\0" in value:
            raise UsageError(f"{self.path}: {value!r} is not a valid file name")
        return os.path.join(os.path.dirname(self.path), os.path.expanduser(value))


def check_setting(name: str, value: object, where: str) -> None:
    """Validate a value, naming the place that it came from instead of the flag."""
    try:
        convert(name, OPTIONS[name], value)
    except OptionError as error:
        raise UsageError(f"{where}: {error.problem}") from None


def with_config(
    command: str, options: Mapping[str, object], resuming: bool = False, own_keys: Collection[str] = DISPLAY_KEYS
) -> dict[str, object]:
    """A library call's options, on top of those of the file that `config=` names. No other file is read."""
    given = {name: value for name, value in options.items() if name != "config"}
    path = options.get("config")
    if path is None:
        return given
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"config: expected the path of a file, not {type(path).__name__}")
    from_file = read_config(os.fspath(path)).settings(command, resuming and not given.get("input_file"), own_keys)
    return from_file | {name: value for name, value in given.items() if value is not None}


def read_config(path: str) -> Config:
    """Read a file that the user named, and so trusts."""
    config = config_at(path, is_trusted=True)
    if config is None:
        raise UsageError(f"{path} has no [tool.antcrawl] table")
    return config


def find_config(start: str = "") -> Config | None:
    """The nearest one, from `start` or the working folder up to the top of its Git repository.

    Outside a repository only the working folder counts: a file in /tmp must not steer everyone's runs below it.
    """
    try:
        folders = [start or os.getcwd()]
    except OSError:
        return None
    while not os.path.exists(os.path.join(folders[-1], ".git")):
        if (parent := os.path.dirname(folders[-1])) == folders[-1]:
            del folders[1:]
            break
        folders.append(parent)
    for steps in range(len(folders)):
        for name in _FILE_NAMES:
            path = os.path.join(start, *[os.pardir] * steps, name)
            if os.path.isfile(path) and (config := config_at(path, top=folders[-1])):
                return config
    return None


def config_at(path: str, is_trusted: bool = False, top: str | None = None) -> Config | None:
    """None for a `pyproject.toml` without our table. An untrusted file must lie in `top`, or in its own folder."""
    from antcrawl.support.saved_text import read_saved_text

    text = read_saved_text(path, "config file")
    is_shared = os.path.basename(path) == "pyproject.toml"
    if is_shared and not re.search(r"""tool\s*\.\s*["']?antcrawl|\[\s*tool\s*\]""", text):
        return None  # not parsed, so a syntax error in another tool's table does not stop us
    if not (is_trusted or stays_in(path, os.path.realpath(top or os.path.dirname(path)))):
        raise UsageError(f"{path}: {_distrust(path, 'be a symbolic link that leads elsewhere')}")
    import tomllib

    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "; put patterns and paths with a backslash in 'single quotes'" if "Unescaped" in str(error) else ""
        place = re.search(r"at line (\d+), column (\d+)", str(error))
        if place and not (found := text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1]).isascii():
            hint = f"; U+{ord(found):04X} stands there, perhaps pasted for a plain space or quote"
        raise UsageError(f"{path} is not valid TOML: {error}{hint}") from None
    tools = table.get("tool")
    if not isinstance(tools, dict) or "antcrawl" not in tools:
        return None if is_shared else Config(path, table, is_trusted)
    if not isinstance(tools["antcrawl"], dict):
        raise UsageError(f"{path}: tool.antcrawl must be a table")
    if os.path.basename(path) == "antcrawl.toml" and len(table) > 1:
        raise UsageError(f"{path} has keys both inside and outside [tool.antcrawl]; it needs no such table")
    return Config(path, tools["antcrawl"], is_trusted)


def _distrust(path: str, objection: str) -> str:
    return f"a config file that was only found may not {objection}; if you trust it, name it with --config {path}"


def _forgotten(settings: Mapping[str, object]) -> dict[str, object]:
    """The settings that a store does not remember."""
    return {name: value for name, value in settings.items() if not OPTIONS[name].saved}
