"""One small site for each generator that a `Layout` describes. Each link's text says whether it works."""

import json
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import pytest

import antcrawl
from tests.support.browser import launched_browser
from tests.support.declared_sites import SITES
from tests.support.generators import assert_agrees_with_build, repository
from tests.support.installed_generators import CACHE, conda_command, node_program

BUILDS = {
    "starlight": ([node_program("more_generators", "astro"), "build"], "dist", "https://ants.example/manual/"),
    "nextra": ([node_program("next_generators", "next"), "build", "--no-lint"], "out", None),
    "fumadocs": ([node_program("next_generators", "next"), "build", "--no-lint"], "out", None),
    "eleventy": ([node_program("more_generators", "eleventy")], "_site", None),
    "vuepress": ([node_program("vuepress", "vuepress"), "build", "docs"], "docs/.vuepress/dist", None),
    "docusaurus1": (
        [node_program("docusaurus1", "docusaurus-build"), "--skip-image-compression"],
        "website/build/ants",
        "https://ants.example/ants/",
    ),
    "quarto": (conda_command("quarto", "render"), "_book", None),
    "docfx": (conda_command("docfx", "build"), "_site", None),
    "zensical": ([str(CACHE / "zensical/bin/zensical"), "build"], "site", None),
}
LABEL = re.compile(r"\b(?:good|dead|unsure) [\w-]+")
VERDICTS = {"good": "ok", "dead": "broken", "unsure": "unverified"}


def expected(name):
    return {label: VERDICTS[label.split()[0]] for text in SITES[name].values() for label in LABEL.findall(text)}


@pytest.mark.parametrize("name", SITES)
def test_verdicts_on_the_sources(tmp_path, name):
    report = antcrawl.check(repository(tmp_path / name, SITES[name]), no_external=True, all=True, processes=1)
    places = [(source, link.verdict) for link in reversed(report.links) for source in link.sources]
    assert {source.text: verdict for source, verdict in places if LABEL.fullmatch(source.text)} == expected(name)
    # What has no text, such as an include, is dead only if it is called so.
    others = {source.raw: verdict for source, verdict in places if not LABEL.fullmatch(source.text)}
    lost = {raw for text in SITES[name].values() for raw in re.findall(r"[\w@./-]*lost[\w.]*", text)}
    assert {raw for raw, verdict in others.items() if verdict == "broken"} == lost


@pytest.mark.service
@pytest.mark.timeout(400)
@pytest.mark.parametrize("name", BUILDS)
def test_the_real_build_agrees(tmp_path, name):
    """A file with `unbuilt` in its name holds the faults that would stop the build."""
    files = {path: text for path, text in SITES[name].items() if "unbuilt" not in path}
    config = {"vuepress": "docs", "docusaurus1": "website"}.get(name, ".")
    generator = "mkdocs" if name == "zensical" else name
    # Astro takes a package's path for a URL unless it has a folder in common with the site's.
    with TemporaryDirectory(dir=CACHE if name == "starlight" else tmp_path) as folder:
        assert_agrees_with_build(Path(folder), files, *BUILDS[name], config, generator)


@pytest.mark.service
def test_the_real_myst_resolves_the_same_links(tmp_path):
    """MyST's HTML needs a theme from the network, so this reads the syntax trees that a theme is given."""
    if not Path(program := node_program("more_generators", "myst")).exists():
        pytest.skip("myst is not installed; see scripts/services")
    folder = repository(tmp_path, {path: text for path, text in SITES["myst"].items() if "unbuilt" not in path})
    subprocess.run([program, "build", "--site"], cwd=folder, check=True, capture_output=True, timeout=170)
    pages = {
        f"/{path.stem}": json.loads(path.read_text())["mdast"] for path in folder.glob("_build/site/content/*.json")
    }

    def nodes(node):
        return [node, *(inner for child in node.get("children", ()) for inner in nodes(child))]

    found = {}
    for node in (node for page in pages.values() for node in nodes(page)):
        text = "".join(inner.get("value", "") for inner in nodes(node))
        if node["type"] in ("link", "crossReference") and LABEL.fullmatch(text):
            is_link = node["type"] == "link" and (node.get("internal") or node.get("static") or node["url"] in pages)
            found[text] = "ok" if is_link or node.get("resolved") else "broken"
    assert found == {label: verdict for label, verdict in expected("myst").items() if verdict != "unverified"}


@pytest.mark.service
@pytest.mark.timeout(200)
def test_mintlifys_own_checker_finds_the_same_links(tmp_path):
    """Only Mintlify's service builds a site. The checker of `mint broken-links` has its rules for pages and ids."""
    if not (CACHE / "mintlify/node_modules/@mintlify/link-rot").exists():
        pytest.skip("Mintlify's checker is not installed; see scripts/services")
    script = """import {getBrokenInternalLinks} from '@mintlify/link-rot'
for (const one of await getBrokenInternalLinks(process.argv[1], {checkAnchors: true})) console.log(one.originalPath)"""
    command = ["node", "--input-type=module", "--eval", script, repository(tmp_path, SITES["mintlify"])]
    done = subprocess.run(command, cwd=CACHE / "mintlify", check=True, capture_output=True, text=True, timeout=170)
    links = dict(re.findall(r"\[((?:good|dead) [\w-]+)\]\((\S+)\)", "\n".join(SITES["mintlify"].values())))
    differing = {label for label, link in links.items() if (link in done.stdout.split()) != label.startswith("dead")}
    # The checker follows no snippet or wildcard, and takes any file for a page.
    assert differing == {"good imported", "good redirect", "good star", "dead suffix"}


@pytest.mark.service
def test_the_real_docsify_shows_the_same_pages(tmp_path):
    if not (script := CACHE / "more_generators/node_modules/docsify/lib/docsify.min.js").exists():
        pytest.skip("docsify is not installed; see scripts/services")
    folder = repository(tmp_path, SITES["docsify"] | {"docs/docsify.min.js": script.read_text()}) / "docs"

    def serve(route):
        path = folder / (urlsplit(route.request.url).path[1:] or "index.html")
        route.fulfill(path=path) if path.is_file() else route.fulfill(status=404)

    def visit(address):
        page.goto("about:blank")
        page.goto(f"http://127.0.0.1/{address}")
        page.wait_for_function("window.isShown || document.body.innerText.includes('404')")

    with launched_browser() as browser:
        page = browser.new_page()
        page.route("**/*", serve)
        links, found = {}, {}
        for start in ("#/", "#/care/feeding"):
            visit(start)
            links |= dict(page.eval_on_selector_all("article a", "all => all.map(a => [a.textContent, a.hash])"))
        for label in filter(LABEL.fullmatch, links):
            visit(links[label])
            name = links[label].partition("?id=")[2]
            has_heading = not name or page.evaluate("name => !!document.getElementById(decodeURIComponent(name))", name)
            found[label] = "ok" if has_heading and "404" not in page.inner_text("body") else "broken"
    assert found == expected("docsify")
