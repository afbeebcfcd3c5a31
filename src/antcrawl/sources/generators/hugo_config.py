"""A Hugo site's settings, and the folders that it mounts."""

import os
from typing import Any, NamedTuple

from antcrawl.sources.generators.files import merged, read_config, setting, strings, tables, walk
from antcrawl.support.workspace import Workspace

_FORMATS = ("toml", "yaml", "yml", "json")


class HugoMount(NamedTuple):
    source: str  # on disk
    target: str  # such as "content/docs" or "static"
    language: str = ""


def read_hugo_config(folder: str, repository: str, workspace: Workspace) -> dict[str, Any]:
    """Read the config, with every key in lower case, since Hugo ignores their case."""
    names = (os.path.join(folder, f"{name}.{kind}") for name in ("hugo", "config") for kind in _FORMATS)
    config = lower_keys(read_config(next(filter(workspace.is_file, names), ""), repository, workspace))
    split = os.path.join(folder, "config", "_default")
    for path in sorted(walk(split, repository, workspace)):  # Hugo also reads the folders within.
        name = os.path.basename(path)
        key, *language, kind = name.lower().split(".") if "." in name else ("", "")
        if kind in _FORMATS and key not in ("params", "menu", "menus"):
            part = lower_keys(read_config(path, repository, workspace))
            part = part if key in ("hugo", "config") or key in part else {key: part}
            if language:
                part = {"languages": {language[0]: part.get("languages", part)}}
            config = merged(config, part)
    return config


def lower_keys(settings: dict[Any, Any], depth: int = 5) -> dict[str, Any]:
    """The depth is bounded because YAML can hold loops."""

    def lowered(value: Any) -> Any:
        return lower_keys(value, depth - 1) if depth and isinstance(value, dict) else value

    return {
        str(key).lower(): list(map(lowered, value)) if isinstance(value, list) else lowered(value)
        for key, value in settings.items()
    }


def languages_of(config: dict[str, Any]) -> list[str]:
    """The default language comes first."""
    named = [name for one in tables(config.get("languages")) for name in one]
    default = str(config.get("defaultcontentlanguage") or ("en" if "en" in named or not named else named[0]))
    return list(dict.fromkeys([default.lower(), *named]))


def mounts_of(folder: str, config: dict[str, Any], workspace: Workspace) -> list[HugoMount]:
    """A mount of a kind replaces the usual folder of that kind. Themes that are present come last."""
    mounts = []
    for one in tables(setting(config, "module", "mounts")):
        languages = strings(one.get("lang") or setting(one, "sites", "matrix", "languages"))
        source, target = str(one.get("source")), str(one.get("target")).strip("/")
        mounts += [HugoMount(source, target, name.lower()) for name in languages or [""]]
    for kind in {"content", "static", "assets", "layouts"} - {mount.target.partition("/")[0] for mount in mounts}:
        key = kind.removesuffix("s") + "dir"
        usual = strings(config.get(key)) or [kind]
        for language in languages_of(config):
            own = strings(setting(config, "languages", language, key))
            mounts += [HugoMount(name, kind, language if own else "") for name in own or usual]
    for theme in themes_of(folder, config, workspace):
        mounts += [HugoMount(os.path.join(theme, kind), kind) for kind in ("content", "static", "assets", "layouts")]
    return [one._replace(source=os.path.normpath(os.path.join(folder, one.source))) for one in dict.fromkeys(mounts)]


def themes_of(folder: str, config: dict[str, Any], workspace: Workspace) -> list[str]:
    """The folders where its themes and modules would be, if they were downloaded."""
    modules = [str(one.get("path")) for one in tables(setting(config, "module", "imports"))]
    themes = os.path.join(folder, str(config.get("themesdir") or "themes"))
    vendored = {name: os.path.join(folder, "_vendor", name) for name in strings(config.get("theme")) + modules}
    return [path if workspace.is_folder(path) else os.path.join(themes, name) for name, path in vendored.items()]
