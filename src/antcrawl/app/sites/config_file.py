"""The config file of the interface's folder, and the ignored links in it. No request ever names a path.

The file is trusted only if `antcrawl ui` was told to read it. ANTCRAWL_CONFIG carries that to every process.
"""

import contextlib
import hashlib
import os
import re
import tomllib
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from antcrawl.config.file import Config, config_at, find_config, read_config
from antcrawl.config.ignored_links import IgnoredLinks, absolute_url, relative_url
from antcrawl.config.settings import Settings, options_with
from antcrawl.config.traits import CHOOSES_FINDINGS
from antcrawl.config.variables import PREFIX
from antcrawl.fixes.editing.saved_file import Replacement, SavedFile
from antcrawl.support.errors import AntcrawlError, UsageError
from antcrawl.support.trees import stays_in

_OWN_NAME, _SHARED_NAME = "antcrawl.toml", "pyproject.toml"
_KEYS = ("ignore-link", "ignore_link")
_SECTION = re.compile(
    r"^\n?[ \t]*\[\[[ \t]*(?:tool\.antcrawl\.)?ignore[-_]link[ \t]*\]\].*\n"
    r"(?P<body>(?:(?![ \t]*\[|\n[ \t]*\[).*\n)*)",
    re.M,
)
_VARIABLE = f"{PREFIX}CONFIG"


def name_config(path: str) -> None:
    """Have the interface and its runs read this file, and trust it. `os.devnull` stands for no file."""
    os.environ[_VARIABLE] = path if path == os.devnull else os.path.abspath(path)


def named_config() -> str | None:
    return os.environ.get(_VARIABLE) or None


def config_flags(folder: Path) -> list[str]:
    """Give the flags with which a command that runs in the folder reads the same file, with the same trust."""
    if (path := config_path(folder)) is None:
        return ["--no-config"]
    return [f"--config={path}"] if named_config() else []


def config_settings(folder: Path, command: str, overridden: Collection[str] = ()) -> dict[str, Any]:
    """Give the file's settings for a command. Raises `UsageError` if it is faulty, or needs a trust that it lacks."""
    config = _read(path) if (path := config_path(folder)) else None
    return config.settings(command, resuming=False, overridden=overridden) if config else {}


def _read(path: Path) -> Config | None:
    return read_config(str(path)) if named_config() else config_at(str(path))


def config_path(folder: Path) -> Path | None:
    """Find the file that was named, or else the one in this folder that the command line would read."""
    if named := named_config():
        return None if named == os.devnull else Path(named)
    if (folder / _OWN_NAME).is_file():
        return folder / _OWN_NAME
    with contextlib.suppress(AntcrawlError):
        if (folder / _SHARED_NAME).is_file() and config_at(str(folder / _SHARED_NAME)):
            return folder / _SHARED_NAME
    return None


def config_name(folder: Path) -> str:
    """Give the name of the file that holds the ignored links, or will hold them."""
    return path.name if (path := config_path(folder)) else _OWN_NAME


def config_mark(folder: Path) -> str:
    """Give a text that changes with the file."""
    with contextlib.suppress(OSError):
        if path := config_path(folder):
            return hashlib.sha256(path.read_bytes()).hexdigest()
    return ""


def report_options(folder: Path) -> dict[str, Any]:
    """Give the file's options that choose which findings are listed."""
    options = config_settings(folder, "report")
    return {name: options[name] for name in options_with(CHOOSES_FINDINGS) if name in options}


def ignored_links(folder: Path) -> IgnoredLinks:
    """Give what the file ignores, which is nothing if it is faulty. The report's notes say so."""
    with contextlib.suppress(AntcrawlError):
        return IgnoredLinks(Settings.of(report_options(folder)).ignore_link)
    return IgnoredLinks([])


def reason_for_ignoring(folder: Path, url: str) -> str | None:
    return ignored_links(folder).reason_for(url)


def ignore(folder: Path, urls: list[str], reason: str, finding: Mapping[str, str] | None = None) -> None:
    """Ignore links. With a `finding`, which has a `rule` and perhaps `about`, ignore that on these pages."""
    path, finding = _editable_path(folder), finding or {}
    _edit(path, urls, finding, [{"url": relative_url(url, path.parent), **finding, "reason": reason} for url in urls])


def stop_ignoring(folder: Path, urls: list[str], finding: Mapping[str, str] | None = None) -> None:
    _edit(_editable_path(folder), urls, finding or {}, [])


def _edit(path: Path, urls: list[str], finding: Mapping[str, str], entries: list[dict[str, str]]) -> None:
    """Put `entries` in place of those for `urls` and `finding`. Comments, layout, encoding and line ends stay."""
    folder, is_new = path.parent, not path.exists()
    if not is_new and (config := _read(path)):
        _refuse_other_forms(config)
    dropped = IgnoredLinks({"url": url} for url in urls)

    def is_dropped(entry: Mapping[str, Any]) -> bool:
        is_alike = all(entry.get(key) == finding.get(key) for key in ("rule", "about"))
        return is_alike and dropped.reason_for(absolute_url(str(entry["url"]), folder)) is not None

    try:
        if is_new:
            path.touch()
        saved = SavedFile(str(path), is_html=False)
        start = int(saved.text.startswith("\ufeff"))
        before = saved.text[start:].replace("\r\n", "\n")
        text = _changed(before, is_dropped, entries)
        _verify(text, before)
        text = text.replace("\n", "\r\n") if "\r\n" in saved.text else text
        if not saved.can_hold(text):
            raise ValueError(f"it is saved as {saved.codec}, which cannot hold this text")
        if not os.access(path, os.W_OK):
            raise ValueError("it is read-only")
        if not saved.replace(saved.edited([Replacement(start, len(saved.text), text)])):
            raise ValueError("it was edited at the same moment; try again")
    except (OSError, ValueError) as error:
        with contextlib.suppress(OSError):
            if is_new and not path.stat().st_size:
                path.unlink()
        raise UsageError(f"cannot change {path.name}: {getattr(error, 'strerror', None) or error}") from None


def _changed(text: str, is_dropped: Callable[[Mapping[str, Any]], bool], entries: list[dict[str, str]]) -> str:
    """Edit the tables one by one, since writing the whole document would gather them and displace comments."""
    import tomlkit

    def drop(section: re.Match[str]) -> str:
        entry = tomlkit.parse(section["body"])
        if not is_dropped(entry):
            return section[0]
        entry.clear()
        return tomlkit.dumps(entry)  # This keeps the comments below it, which are usually about what follows.

    document = tomlkit.parse(text)
    table: Any = document.get("tool", {}).get("antcrawl", document)
    key = next((key for key in _KEYS if key in table), _KEYS[0])
    if isinstance(listed := table.get(key), tomlkit.items.Array):
        for at in reversed(range(len(listed))):
            if is_dropped(listed[at]):
                del listed[at]
        listed.extend(entries)
        return tomlkit.dumps(document)
    text = _SECTION.sub(drop, text.removesuffix("\n") + "\n").lstrip("\n") if text else ""
    header = key if table is document else f"tool.antcrawl.{key}"
    added = "".join(f"\n[[{header}]]\n{tomlkit.dumps(entry)}" for entry in entries)
    return text + added if text else added[1:]


def _verify(text: str, before: str) -> None:
    """Check that the command line's parser reads the new text, and finds all else as it was."""
    tables = [tomllib.loads(one) for one in (text, before)]
    for table in tables:
        for key in _KEYS:
            table.get("tool", {}).get("antcrawl", table).pop(key, None)
    if tables[0] != tables[1]:
        raise ValueError("its layout is one that cannot be edited safely; add [[ignore-link]] by hand")


def _editable_path(folder: Path) -> Path:
    path = config_path(folder)
    if named_config():
        if path is None:
            raise UsageError("ignored links are kept in a config file; start the interface without --no-config")
        return path
    if path is None and (above := find_config(str(folder))):  # A new file here would hide that one.
        raise UsageError(
            f"the settings for this folder are in {os.path.normpath(above.path)}, which is outside it; "
            "start the interface in that folder, or add [[ignore-link]] there by hand"
        )
    path = path or folder / _OWN_NAME
    if not stays_in(path, str(folder)):
        raise UsageError(f"{path.name} is a link to a file outside this interface's folder")
    return path


def _refuse_other_forms(config: Config) -> None:
    name = os.path.basename(config.path)
    config.shared()  # This raises if a key or value is faulty.
    for command in ("check", "report"):
        if "ignore_link" in config.of_command(command):
            raise UsageError(f"{name} has ignore-link under [{command}], which hides the top-level one; move it there")
    listed: object = next((config.table[key] for key in _KEYS if key in config.table), [])
    if not (isinstance(listed, list) and all(isinstance(entry, dict) for entry in listed)):
        raise UsageError(f"{name} must have ignore-link as a list of tables, each written [[ignore-link]]")
