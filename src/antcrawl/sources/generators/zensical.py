"""Zensical builds MkDocs projects. This reads its `zensical.toml` as the `mkdocs.yml` that it stands for."""

from typing import Any

from antcrawl.sources.generators.files import table

# A project that names no extension has these, besides some that have no bearing on links.
_DEFAULT_EXTENSIONS = ("attr_list", "footnotes", "md_in_html", "toc", "arithmatex", "emoji", "magiclink", "tabbed")


def as_mkdocs_config(config: dict[str, Any]) -> dict[str, Any]:
    project = table(config.get("project", config))
    extensions = dict(table(project.get("markdown_extensions", dict.fromkeys(_DEFAULT_EXTENSIONS))))
    for package in ("pymdownx", "zensical"):  # TOML reads the dot in a name as a table within a table.
        extensions |= table(extensions.pop(package, None))
    return project | {"markdown_extensions": extensions | table(extensions.pop("blocks", None))}
