"""Small sites with redirects, and what a check says of a change to one."""

import os
from pathlib import Path

from antcrawl import check
from tests.support.folders import write_files
from tests.support.repositories import commit_files

TEXT = "# Nests\n\nAnts dig them.\nThey are deep.\n"
MKDOCS = {"mkdocs.yml": "site_name: Ants\n", "docs/index.md": "# Ants\n", "docs/nest.md": TEXT}
HUGO = {"hugo.toml": "baseURL = 'https://ants.example/'\n", "content/_index.md": "# Ants\n", "layouts/a.html": ""}
JEKYLL = {"_config.yml": "plugins: [jekyll-redirect-from]\n", "index.md": "---\n---\n"}
MDBOOK = {
    "book.toml": "[book]\n",
    "src/SUMMARY.md": "- [A](a.md)\n- [N](nest.md)\n",
    "src/a.md": "A\n",
    "src/nest.md": TEXT,
}
SPHINX = {"docs/conf.py": "", "docs/index.rst": "Ants\n====\n", "docs/nest.rst": TEXT}
VITEPRESS = {"docs/.vitepress/config.ts": "export default {}\n", "docs/index.md": "# Ants\n", "docs/nest.md": TEXT}


def page(*lines, marks="---"):
    return "".join(f"{line}\n" for line in (marks, *lines, marks)) + TEXT


def mkdocs_map(*lines):
    return "site_name: Ants\nplugins:\n  - redirects:\n      redirect_maps:\n" + "".join(
        f"        {one}\n" for one in lines
    )


def docusaurus(options=None, more="", before=""):
    plugins = f"  plugins: [['@docusaurus/plugin-client-redirects', {options}]],\n" if options else ""
    config = f"{before}export default {{\n  baseUrl: '/',\n  presets: [['classic', {{}}]],\n{more}{plugins}}}\n"
    return {"docusaurus.config.js": config, "docs/a.md": "# A\n", "docs/nest.md": TEXT}


def change(files, then):
    """Commit the files, and then change the work tree. None deletes a file, and `<- NAME` moves that one here."""
    commit_files(files)
    for name, text in then.items():
        if text is None:
            Path(name).unlink()
            if not os.listdir(Path(name).parent):
                os.removedirs(Path(name).parent)
        elif isinstance(text, str) and text.startswith("<- "):
            os.renames(text[3:], name)
        else:
            write_files(Path(), {name: text})


def check_change(*targets, **options):
    return check(list(targets) or ".", **{"no_external": True, "processes": 1, "changed": "HEAD"} | options)


def removed(report):
    return sorted(one.url for one in report.ungrouped().findings if one.rule == "removed-url")
