"""Reads a site's config files and front matter as data. Nothing in them is ever run."""

import os
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

from antcrawl.extract.front_matter import split_front_matter
from antcrawl.support.errors import UsageError
from antcrawl.support.workspace import Kind, Workspace

_HIDDEN_AND_READ = (".md", ".mdx", ".rst", ".yaml", ".yml", ".pages")


def may_read(path: str, repository: str, workspace: Workspace) -> bool:
    """Tell whether a site may include or inherit a file. No page or config needs one such as `.env`."""
    name = path.rpartition(os.sep)[2]
    return (not name.startswith(".") or name.endswith(_HIDDEN_AND_READ)) and workspace.stays_in(path, repository)


def read_config(path: str, repository: str, workspace: Workspace) -> dict[str, Any]:
    """A YAML, TOML or JSON file, or nothing if there is none. Raises `UsageError` if it is malformed."""
    if workspace.is_file(path) and not may_read(path, repository, workspace):
        raise UsageError(f"cannot read {os.path.relpath(path)}: it leads out of the repository, or to a hidden file")
    try:
        return _parse(workspace.text(path), is_toml=path.endswith(".toml"))
    except ValueError as error:
        problem = " ".join(str(error).split())[:200]
        raise UsageError(f"cannot read {os.path.relpath(path)}: {problem}") from None


def front_matter(text: str) -> dict[str, Any] | None:
    """The front matter's values, or None if the text has none. Malformed front matter counts as empty."""
    if not (matter := split_front_matter(text)):
        return None
    return _parse_matter(matter.text, matter.is_toml)


@lru_cache(maxsize=4096)
def _parse_matter(text: str, is_toml: bool) -> dict[str, Any]:
    """A page's versions and translations often have the same front matter. Callers do not change the values."""
    try:
        return _parse(text, is_toml)
    except ValueError:
        return {}


def setting(config: object, *keys: str) -> Any:
    """A value in nested tables, or None."""
    for key in keys:
        config = table(config).get(key)
    return config


def strings(value: object) -> list[str]:
    """The strings of a setting that may be one or a list."""
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)]


def table(value: object) -> dict[Any, Any]:
    """A setting that should be a table, or an empty table if it is not one."""
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[dict[str, Any]]:
    """The tables of a setting that may be one or a list."""
    return [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]


def merged(base: dict[str, Any], own: dict[str, Any], depth: int = 10) -> dict[str, Any]:
    """Lay one config over another, table by table."""
    shared = [key for key in own if depth and isinstance(own[key], dict) and isinstance(base.get(key), dict)]
    return base | own | {key: merged(base[key], own[key], depth - 1) for key in shared}


def walk(folder: str, repository: str, workspace: Workspace) -> Iterator[str]:
    """Every file below a folder. Symbolic links are followed if they stay in the repository, and not round loops."""
    pending = [(folder, frozenset[str]())]
    while pending:
        here, above = pending.pop()
        if (real := workspace.real(here)) in above or not workspace.stays_in(real, repository):
            continue
        start = os.path.join(here, "")
        for name, kind in sorted(workspace.listing(here).items()):
            if kind is Kind.FILE or not workspace.is_folder(start + name):
                yield start + name
            elif name not in (".git", "node_modules") and (kind is Kind.FOLDER or real == here):
                pending.append((start + name, above | {real}))


def is_within(path: str, folder: str) -> bool:
    return path.startswith(folder) and (path[len(folder) :][:1] in ("", os.sep) or folder.endswith(os.sep))


def relative(path: str, folder: str) -> str:
    """The path from a folder, with forward slashes on any system."""
    is_below = folder and path.startswith(folder + os.sep) and os.path.normpath(path) == path  # `relpath` is slow.
    return (path[len(folder) + 1 :] if is_below else os.path.relpath(path, folder)).replace(os.sep, "/")


def _parse(text: str, is_toml: bool) -> dict[str, Any]:
    import tomllib

    import yaml

    try:
        data = tomllib.loads(text) if is_toml else yaml.load(text, _yaml_loader())
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(error) from None
    if "*" in text and _is_larger_than(data, 100 * len(text)):
        raise ValueError("its YAML aliases repeat without end, or nearly so")
    return table(data)


def _is_larger_than(data: object, count: int) -> bool:
    """Whether the data holds more values than this. A value counts each time that an alias repeats it."""
    pending = [data]
    while pending and count >= 0:
        value = pending.pop()
        if isinstance(value, dict | list | tuple):
            pending += value.values() if isinstance(value, dict) else value
            count -= len(value)
    return count < 0


@cache
def _yaml_loader() -> Any:
    """A safe loader that reads a value with an unknown tag, such as `!!python/name:`, as plain data."""
    import yaml

    def untagged(loader: Any, tag: str, node: Any) -> object:
        if tag == "!ENV":  # The build's variables are unknown, so its default counts.
            has_default = isinstance(node, yaml.SequenceNode) and len(node.value) > 1
            return loader.construct_object(node.value[-1], deep=True) if has_default else None
        if isinstance(node, yaml.ScalarNode):
            return node.value or tag
        is_list = isinstance(node, yaml.SequenceNode)
        return loader.construct_sequence(node) if is_list else loader.construct_mapping(node)

    base: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

    def construct_object(loader: Any, node: Any, deep: bool = False) -> object:
        """Most values are strings, which need none of the bookkeeping for aliases."""
        is_string = node.tag == "tag:yaml.org,2002:str" and node.id == "scalar"
        return node.value if is_string else base.construct_object(loader, node, deep)

    loader: Any = type("Loader", (base,), {"construct_object": construct_object})
    loader.add_multi_constructor("", untagged)
    return loader


def with_languages(path: str, new_path: str, default: str, others: Iterable[str]) -> Iterator[tuple[str, str]]:
    """For `a.md` or `a.en.md`, and its new path, yield both as they are in each other language: `a.de.md`."""
    parts = [os.path.splitext(one) for one in (path, new_path)]
    for language in others:
        old, new = (f"{stem.removesuffix(f'.{default}')}.{language}{suffix}" for stem, suffix in parts)
        yield old, new
