"""Random moves, renamings and deletions, on each kind of redirect. The test works the URLs out by itself."""

import json
import os
import posixpath
import random
import re
import shutil
import subprocess
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urljoin

import pytest

from antcrawl import check, move
from tests.support.changes import check_change, removed
from tests.support.repositories import commit_files

HOST = "https://ants.example"
FOLDERS = ("", "care/", "care/food/", "species/")
PAGES = 8


@dataclass
class Kind:
    """A generator with a way to redirect. In its files, `MENU` stands for a line of `item` for each page."""

    files: dict
    sources: str
    command: str
    output: str
    url: str = "/{}/"
    link: str = "[{text}]({path}.md)"  # This is the generator's own way to link.
    item: str = ""
    in_pages: bool = False  # The redirects to a page are in that page.
    rules: str = ""  # This file has the host's rules.


def mkdocs(config="", **more):
    files = {"mkdocs.yml": f"site_name: Ants\nsite_url: {HOST}/\n{config}nav:\n- index.md\nMENU"} | more.pop(
        "files", {}
    )
    return Kind(files, "docs", "mkdocs build --strict", "site", item="- {}.md\n", **more)


def sphinx(config):
    files = {"docs/conf.py": config, "docs/index.md": "# Ants\n\n```{toctree}\nMENU```\n"}
    return Kind(files, "docs", "sphinx-build -qW docs built", "built", "/{}.html", item="{}\n")


DOCUSAURUS = f"""export default {{
  title: 'Ants', url: '{HOST}', baseUrl: '/',
  future: {{faster: true, v4: {{removeLegacyPostBuildHeadAttribute: true}}}},
  themes: ['@docusaurus/theme-classic'],
  plugins: [
    ['@docusaurus/plugin-content-docs', {{routeBasePath: '/', sidebarPath: './sidebars.js'}}],
    ['@docusaurus/plugin-client-redirects', {{redirects: []}}],
  ],
}};
"""
KINDS = {
    "aliases": Kind(
        {
            "hugo.toml": f"baseURL = '{HOST}/'\ndisableKinds = ['taxonomy', 'term']\n"
            "markup.goldmark.renderer.unsafe = true\n",
            "layouts/single.html": "{{ .Content }}",
            "layouts/list.html": "{{ .Content }}",
            "content/_index.md": "# Ants\n",
        },
        "content",
        "hugo",
        "public",
        link='[{text}]({{{{< relref "{path}.md" >}}}})',
        in_pages=True,
    ),
    "redirect_from": Kind(
        {"_config.yml": f"url: {HOST}\nplugins: [jekyll-redirect-from]\n", "index.md": "---\n---\n"},
        ".",
        "jekyll build",
        "_site",
        "/{}.html",
        "[{text}]({{% link {name}.md %}})",
        in_pages=True,
    ),
    "redirect_maps": mkdocs("plugins:\n- redirects:\n    redirect_maps: {}\n"),
    "client-redirects": Kind(
        {"docusaurus.config.js": DOCUSAURUS, "sidebars.js": "export default {all: [\n'index',\nMENU]};\n"},
        "docs",
        "docusaurus build --no-minify",
        "build",
        "/{}",
        item="'{}',\n",
    ),
    "book.toml": Kind(
        {"book.toml": "[book]\ntitle = 'Ants'\n", "src/SUMMARY.md": "- [Ants](index.md)\nMENU"},
        "src",
        "mdbook build",
        "book",
        "/{}.html",
        item="- [Page]({}.md)\n",
    ),
    "reredirects": sphinx("extensions = ['myst_parser', 'sphinx_reredirects']\nredirects = {}\n"),
    "rediraffe": sphinx("extensions = ['myst_parser', 'sphinxext.rediraffe']\nrediraffe_redirects = {}\n"),
    "_redirects": mkdocs(files={"docs/_redirects": "# Old URLs\n"}, rules="site/_redirects"),
    "vercel.json": mkdocs(files={"vercel.json": '{"redirects": []}\n'}, rules="vercel.json"),
    "netlify.toml": Kind(
        {
            "netlify.toml": "[build]\npublish = 'docs/.vitepress/dist'\n",
            "docs/.vitepress/config.mjs": "export default {themeConfig: {sidebar: [\nMENU]}}\n",
        },
        "docs",
        "vitepress build docs",
        "docs/.vitepress/dist",
        "/{}.html",
        item="{{text: 'Page', link: '/{}'}},\n",
        rules="netlify.toml",
    ),
}


@dataclass
class Site:
    """A site in the working folder. Page N has the words `page N`, and a link to it has the words `to N`."""

    kind: Kind
    random: random.Random
    names: list = field(default_factory=list)  # Each page's path lacks the suffix.
    earlier: dict = field(default_factory=dict)  # This has the page for each URL that there has been.
    count: int = 0

    def __post_init__(self):
        kind = self.kind
        self.names = [self.random.choice(FOLDERS) + f"n{number}" for number in range(PAGES)]
        menu = "".join(map(kind.item.format, self.names))
        files = {} if kind.in_pages else {f"{kind.sources}/index.md": "# Ants\n"}
        files |= {name: text.replace("MENU", menu) for name, text in kind.files.items()}
        commit_files(files | {self.path(name): self._text(number) for number, name in enumerate(self.names)})

    def path(self, name):
        return f"{self.kind.sources}/{name}.md"

    def urls(self):
        return {self.kind.url.format(name): number for number, name in enumerate(self.names) if name}

    def sections(self):
        """Hugo gives each top folder a page that lists it. That page has no file, which could hold an alias."""
        return {f"/{name.split('/')[0]}/" for name in self.names if "/" in name and self.kind.command == "hugo"}

    def other_name(self, number):
        """Give the page another folder, another name, or both. Its number stays in it, so no two pages meet."""
        folder, name = posixpath.split(self.names[number])
        folders = [one for one in FOLDERS if one != posixpath.join(folder, "")]
        choices = [self.random.choice(folders) + name, *(f"{self.random.choice(FOLDERS)}{one}{number}" for one in "nm")]
        return self.random.choice([one for one in choices if one != self.names[number]])

    def move_at_random(self, times):
        """Use `mv` on pages and folders."""
        for _ in range(times):
            self.earlier |= self.urls()
            number, sections = self.random.randrange(PAGES), self.sections()
            if (folder := self.names[number].rpartition("/")[0]) and self.random.random() < 0.25:
                self.count += 1
                paths = (f"{self.kind.sources}/{one}" for one in (folder, f"part{self.count}/all"))
                self.names = [re.sub(f"^{folder}/", f"part{self.count}/all/", name) for name in self.names]
            else:
                paths = self.path(self.names[number]), self.path(name := self.other_name(number))
                self.names[number] = name
            assert move(*paths).lost == sorted(sections - self.sections())

    def move_there_and_back(self):
        self.earlier |= self.urls() | {self.kind.url.format("away"): 0}
        for paths in ((self.names[0], "away"), ("away", self.names[0])):
            move(*map(self.path, paths))

    def _text(self, number):
        name, links = self.names[number], []
        for other in self.random.sample(range(PAGES), 3):
            path = posixpath.relpath(self.names[other], posixpath.dirname(name) or ".")
            path = path if path.startswith("../") else "./" + path
            links.append(self.kind.link.format(text=f"to {other}", path=path, name=self.names[other]))
            links.append(f'<a href="{self.kind.url.format(self.names[other])}">to {other}</a>')
        lines = (f"Line {line} of page {number} has {self.random.random()} ants." for line in range(12))
        return f"---\ntitle: Nest {number}\n---\n# Nest {number}\n\n" + "\n\n".join([*lines, *links]) + "\n"


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", KINDS)
def test_removed_url_names_exactly_the_lost_urls(name, seed):
    site = Site(KINDS[name], random.Random(f"{name} {seed}"))
    sections = site.sections()
    site.move_at_random(2)
    report = check_change()
    assert (report.broken, removed(report)) == ([], sorted(sections - site.sections()))
    commit_files({})
    urls, sections = site.urls(), site.sections()
    aliases = {url: number for url, number in site.earlier.items() if url not in urls and site.kind.in_pages}
    for number in site.random.sample(range(PAGES), 4):
        old = site.path(site.names[number])
        if site.random.random() < 0.4:
            site.names[number] = ""
            os.unlink(old)
        else:
            site.names[number] = f"{site.random.choice(FOLDERS)}{site.random.choice('xy')}{number}"
            os.renames(old, site.path(site.names[number]))
    lost = urls.keys() - site.urls().keys() | {url for url, number in aliases.items() if not site.names[number]}
    assert removed(check_change()) == sorted(lost | sections - site.sections())


@pytest.mark.service
@pytest.mark.parametrize("name", KINDS)
def test_the_build_after_mv_answers_every_old_url_and_has_no_broken_link(name):
    kind = KINDS[name]
    if not (program := shutil.which(kind.command.split()[0])):
        pytest.skip(f"{kind.command.split()[0]} is not installed; see scripts/services")
    site = Site(kind, random.Random(name))
    site.move_at_random(12)
    site.move_there_and_back()
    if (packages := Path(program).parent.parent).name == "node_modules":
        Path("node_modules").symlink_to(packages)
    environment = {**os.environ, "CI": "true"}
    built = subprocess.run(kind.command.split(), capture_output=True, text=True, timeout=170, env=environment)
    assert built.returncode == 0, built.stdout + built.stderr
    report = check(kind.output, base_url=HOST + "/", exclude_path="404.html", no_external=True, processes=1)
    assert report.broken == []  # mdBook's page for errors has a dead link of its own.

    rules, links = _rules(kind.rules), 0
    assert len(site.earlier) > PAGES + 4
    for url, number in (site.earlier | site.urls()).items():
        if url not in site.urls():  # One step must be enough.
            url = urljoin(url, rules[url] if rules else re.search(r"(?i)url=([^\"'>]+)", _built(kind, url))[1])
        assert f"of page {number} has" in _built(kind, url), url
    for url in site.urls():
        for href, number in re.findall(r'href="?([^"\s<>]*)[^<>]*>(?:<span[^<>]*>)?to (\d)<', _built(kind, url)):
            assert f"of page {number} has" in _built(kind, urljoin(url, href)), (url, href)
            links += 1
    assert links == PAGES * 6


def _built(kind, url):
    path = Path(kind.output, url.removeprefix(HOST).partition("#")[0].lstrip("/"))
    return (path / "index.html" if path.is_dir() else path).read_text()


def _rules(path):
    if path.endswith("_redirects"):
        return dict(line.split()[:2] for line in Path(path).read_text().splitlines() if line.startswith("/"))
    if not path:
        return {}
    rules = (json if path.endswith(".json") else tomllib).loads(Path(path).read_text())["redirects"]
    return {rule.get("from") or rule["source"]: rule.get("to") or rule["destination"] for rule in rules}
