"""Compares our verdicts on a site's sources with those on what its real generator builds.

Each link in the sources has a text of its own, such as "good alias" or "dead heading", which finds it in the output.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import antcrawl
from antcrawl.model.plan import SiteRoot
from antcrawl.sources.generators.registry import Sites
from antcrawl.support.workspace import WorkTree
from tests.support.folders import write_files

_LABEL = re.compile(r"\b(?:good|dead) [\w-]+")
_NO_TELEMETRY = dict.fromkeys(
    ("ASTRO_TELEMETRY_DISABLED", "NEXT_TELEMETRY_DISABLED", "DOTNET_CLI_TELEMETRY_OPTOUT"), "1"
)


def repository(folder, files):
    """Writes the files as a repository, and returns its folder."""
    (folder / ".git").mkdir(parents=True)
    return write_files(folder, files)


def verdicts(folder, **options):
    """{link as written: verdict} for all the links in a folder."""
    report = antcrawl.check(folder, no_external=True, all=True, **options)
    assert report.error is None, report.error
    return {source.raw: link.verdict for link in reversed(report.links) for source in link.sources}


def assert_agrees_with_build(folder, files, command, output, base_url=None, config=".", generator=None):
    """Checks the sources, runs `command` in `folder`, and checks the `output` folder that it makes.

    `config` is the folder of the site's config. With `generator`, which is for a command of another name, only the
    pages' and routes' URLs must be built, since such a generator may copy a file only if a page links to it.
    """
    if not (program := shutil.which(command[0])):
        pytest.skip(f"{command[0]} is not installed; see scripts/services")
    labels = {label for text in files.values() for label in _LABEL.findall(text)}
    expected = {label: "ok" if label.startswith("good") else "broken" for label in labels}
    from_sources = _verdicts_by_label(repository(folder, files))
    site = _site_in(folder, generator or command[0].removesuffix("-build"), config)
    paths = [path for path in site.files() if not generator or site.owns(path) or path.endswith("page.jsx")]
    urls = {url for path in paths for url in site.urls_of(path)} | site.redirects.keys()
    if (packages := Path(program).parent.parent).name == "node_modules":
        (folder / "node_modules").symlink_to(packages)
    built = subprocess.run(
        command,
        cwd=folder / config if generator == "docusaurus1" else folder,
        capture_output=True,
        text=True,
        timeout=170,
        env={**os.environ, "CI": "true", **_NO_TELEMETRY},
    )
    assert built.returncode == 0, built.stdout + built.stderr
    for name, found in ("output", _verdicts_by_label(folder / output, base_url=base_url)), ("sources", from_sources):
        wrong = {label: found.get(label) for label in found | expected if found.get(label) != expected.get(label)}
        assert not wrong, f"in the {name}: {wrong}"
    _assert_same_urls(site, urls, folder / output)


def _site_in(folder, generator, config):
    root = SiteRoot(generator, os.path.normpath(folder / config), str(folder))
    sites = Sites([root], WorkTree())
    return next(filter(None, (sites.site_of(str(path)) for path in folder.rglob("*.*"))))


def _assert_same_urls(site, urls, output):
    """Each URL that we give a source is built, and each built page is one of those or is known to be generated."""
    built = {"/" + path.relative_to(output).as_posix() for path in output.rglob("*") if path.is_file()}
    spellings = {url: {url, url + ".html", url.rstrip("/") + "/index.html"} for url in urls}
    assert {url for url in urls if built.isdisjoint(spellings[url])} == set()
    pages = (name for name in built.difference(*spellings.values()) if name.endswith(".html"))
    others = {re.sub(r"(?<=/)index\.html$", "", name) for name in pages}
    assert {url for url in others if site.at_url(url).fault == "no-page"} == set()


def _verdicts_by_label(folder, **options):
    """A report lists the worst verdicts first, and those count."""
    report = antcrawl.check(folder, no_external=True, all=True, processes=1, **options)
    assert report.error is None, report.error
    sources = ((source, link) for link in reversed(report.links) for source in link.sources)
    return {source.text: link.verdict for source, link in sources if _LABEL.fullmatch(source.text)}
