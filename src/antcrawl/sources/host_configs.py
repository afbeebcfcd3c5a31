"""Finds and parses the files that configure a static host for a folder."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from antcrawl.sources.git.commands import repository_root
from antcrawl.support.errors import UsageError
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.saved_text import require_text
from antcrawl.support.workspace import MAX_PARSED_BYTES, Workspace

HOST_CONFIGS = {
    "_redirects": "",  # Several hosts read this file.
    "netlify.toml": "netlify",
    "vercel.json": "vercel",
    "firebase.json": "firebase",
    "wrangler.toml": "cloudflare",
    "wrangler.json": "cloudflare",
    "wrangler.jsonc": "cloudflare",
}
_STRING_SETTING = lazy_pattern(r"""(?m)^[ \t]*+(?:#|//).*|\b(\w++)"?[ \t]*[:=][ \t]*["']([^"'\n]*)["']""")


class HostConfig(NamedTuple):
    host: str
    path: str
    settings: dict[str, Any]  # For `_redirects`, its text is under "text".


def host_configs(folder: str, is_built: bool, workspace: Workspace) -> list[HostConfig]:
    """Give the configs that publish a folder. A site that is not built yet takes any. Raises `UsageError`."""
    found = []
    above = _folders_above(folder)
    for name, host in HOST_CONFIGS.items():
        paths = (os.path.join(one, name) for one in (above if host or not is_built else above[:1]))
        if not (path := next(filter(workspace.is_file, paths), None)):
            continue
        try:
            config = HostConfig(host, path, _parse(host, _read(path, folder, workspace)))
            outputs = [os.path.join(os.path.dirname(path), one) for one in _outputs(config)]
        except (ValueError, TypeError, AttributeError, RecursionError) as error:
            raise UsageError(f"{os.path.relpath(path)} is not valid: {error}") from None
        is_for_any = not is_built or os.path.dirname(path) == folder
        if any(is_for_any or one.endswith(os.sep) or workspace.real(one) == folder for one in outputs):
            found.append(config)
    return found


def _folders_above(folder: str) -> list[str]:
    """A host's config is usually above the built site: as high as the repository's top, or else the working folder."""
    above = [Path(folder), *Path(folder).parents]
    tops = [at for at, one in enumerate(above) if (one / ".git").exists()]
    top = tops[0] if tops else next((at for at, one in enumerate(above) if one == Path.cwd()), 0)
    return list(map(str, above[: top + 1]))


def _read(path: str, folder: str, workspace: Workspace) -> str:
    if not workspace.stays_in(path, workspace.real(repository_root(folder))):
        raise UsageError(f"{os.path.relpath(path)} is a symbolic link that leads elsewhere")
    try:
        return require_text(workspace.read(path, MAX_PARSED_BYTES)[0], path)
    except OSError as error:
        raise UsageError(f"cannot read the redirects file {path}: {str(error.strerror).lower()}") from None


def _parse(host: str, text: str) -> dict[str, Any]:
    if host == "netlify":
        import tomllib

        return tomllib.loads(text)
    if host == "cloudflare":  # The few settings that matter are strings, in TOML or in JSON with comments.
        return dict(reversed(_STRING_SETTING.findall(text)))
    if host == "firebase":  # Its other keys are for other services, and a list has several sites.
        sites = json.loads(text).get("hosting", [])
        return {"sites": sites if isinstance(sites, list) else [sites]}
    return dict(json.loads(text)) if host else {"text": text}


def _outputs(config: HostConfig) -> list[str]:
    """Give the folders that a config may publish, from its own. An empty name stands for any."""
    settings = config.settings
    if config.host == "netlify":
        build = settings.get("build", {})
        publish = build.get("publish", "").strip("/")
        return [publish, os.path.join(build.get("base", "").strip("/"), publish)]
    if config.host == "cloudflare":  # A Worker without a folder publishes no site.
        names = [settings[key] for key in ("directory", "pages_build_output_dir") if key in settings]
    elif config.host == "firebase":
        names = [site.get("public", "") for site in settings["sites"]]
    else:
        names = [str(settings.get("outputDirectory") or "")]
    return [re.sub(r"(?<=.)/+$", "", name) for name in names]
