"""A link that has long stood without ever having had a target counts against our model, and no other does."""

from pathlib import Path

import pytest

from antcrawl import check
from antcrawl.output.reports.baseline import render_baseline
from antcrawl.sources.git import past
from tests.support.repositories import commit_files, git, written

MATTER = "---\ntitle: Ants\n---\n"
SHOTS = "shots/a.png shots/b.png shots/c.png"
TEN = " ".join(f"/n{n}.md" for n in range(10))
PROPS = " ".join(f"index.md#prop-{name}" for name in "abcde")
MKDOCS = {"mkdocs.yml": "site_name: a", "docs/index.md": ""}
GATSBY = {"gatsby-config.js": "", "docs/b.md": "[x](/a) [x](/b) [x](/c)", "docs/c.md": ""}
HOOKED = {"mkdocs.yml": "site_name: a\nhooks: [a.py]", "docs/a.md": "[x](b.md#sand) [x](b.md#clay) [x](b.md#loam)"}
HUGO = {"hugo.toml": "", "content/a.md": '{{< ref "b" >}}'}
NO_SCHEME = "ants.com/in/x ants.com/in/y ants.com/in/z"
APP = {"README.md": "", "package.json": '{"devDependencies": {"vite": "7"}}', "index.html": "<img src=a.png>"}


@pytest.fixture(autouse=True)
def short_memory(monkeypatch):
    monkeypatch.setattr(past, "RECENT_COMMITS", 1)


def page(targets):
    return {"docs/a.md": " ".join(f"[x]({target})" for target in targets.split())}


def check_after(*commits):
    for number, files in enumerate(commits):
        commit_files(files | {"count.txt": str(number)})
    return check(".", no_external=True, processes=1)


def files_at(names, text=""):
    return {f"docs/{name}": text for name in names.split()}


@pytest.mark.parametrize(
    ("commits", "broken"),
    [
        # The build fills a folder. Links that are new, few, or to files that were there, show no such thing.
        ([MKDOCS | page(f"{SHOTS} gone.md"), {}], "gone.md"),
        ([MKDOCS, page(SHOTS)], SHOTS),
        ([MKDOCS | page("shots/a.png shots/b.png"), {}], "shots/a.png shots/b.png"),
        ([MKDOCS | page(SHOTS) | files_at(SHOTS), files_at(SHOTS, None), {}, {}], SHOTS),
        ([MKDOCS | page(SHOTS) | files_at(SHOTS.replace("shots", "art")), {}], SHOTS),
        ([page(SHOTS), {}], SHOTS),
        # The rest of the host may answer a route.
        ([MKDOCS | page("/shop/ /use/gone/") | files_at("use/a.md"), {}], "/use/gone/"),
        ([GATSBY | page("/shop gone.md"), {}], "gone.md"),
        ([GATSBY | page("/shop") | files_at("shop.md"), files_at("shop.md", None), {}, {}], "/shop"),
        # The build would have refused the link.
        ([{"docusaurus.config.js": ""} | page("b https://ants.test/"), {}], ""),
        ([{"docusaurus.config.js": "onBrokenLinks: 'warn'"} | page("b"), {}], "b"),
        ([{"docusaurus.config.js": ""} | page("b") | files_at("b.md"), files_at("b.md", None)], "b"),
        ([{"docusaurus.config.js": ""} | page("c") | files_at("b.md", "---\nslug: c\n---"), files_at("b.md")], "c"),
        ([{"docusaurus.config.js": "", "docs/a.mdx": "import B from './_b.md'"}, {}], ""),
        ([{"docusaurus.config.js": "", "docs/a.mdx": "import B from './_b.md'"}], "./_b.md"),
        ([MKDOCS | {"parts/a.md": "[x](/shop) [x](gone.md)", "README.md": "[x](/gone)"}, {}], "gone.md /gone"),
        ([{"hugo.toml": "", "content/a.md": '{{< ref "/new/a" >}}'}, {}], ""),
        ([{"hugo.toml": "refLinksErrorLevel = 'WARNING'", "content/a.md": '{{< ref "b" >}}'}, {}], "b"),
        ([{"conf.py": "", "index.rst": ":doc:`a`", "tox.ini": "commands = sphinx-build -nW . out"}, {}], ""),
        ([{"conf.py": "", "index.rst": ":doc:`a`", "tox.ini": "commands = sphinx-build . out"}, {}], "a"),
        ([MKDOCS | page("/shop/"), {"docs/b.md": "[x](/shop/)"}], ""),
        ([GATSBY | page("(https://ants.test/shop)"), {}], "(https://ants.test/shop)"),
        # Code may give pages more routes, and a plugin may add ids.
        ([GATSBY | files_at(TEN.replace("/", "use/")) | page(f"{TEN.replace('.md', '')} gone.md"), {}], "gone.md"),
        ([MKDOCS | page(f"{PROPS} index.md#gone"), {}], "index.md#gone"),
        ([MKDOCS | page(f"{PROPS} index.md#prop-z") | {"docs/index.md": "# Prop z"}, {}], PROPS),
        ([MKDOCS | {"docs/a.md": "# Café\n[x](#café) [x](#cafes)"}, {}], "#cafes"),
        # What a change took away is broken, whatever else may resolve its form.
        ([HOOKED | {"docs/b.md": "# sand, clay, loam"}], ""),
        (
            [HOOKED | {"docs/b.md": "# sand\n# clay\n# loam"}, {"docs/b.md": "# sand, clay, loam"}],
            "b.md#sand b.md#clay b.md#loam",
        ),
        ([APP | {"art/a.png": ""}], ""),
        ([APP | {"a.png": ""}, {"a.png": None}], "a.png"),
        # Age alone excuses no slip.
        ([APP, {}], "a.png"),
        ([APP | {"index.html": "<script src=app.js></script><script src=/src/main.js></script>"}], "/src/main.js"),
        ([{"README.md": "", "web/a.html": "<img src=a.png><script src=a.js></script>"}, {}], "a.png a.js"),
        ([GATSBY | page(NO_SCHEME), {}], NO_SCHEME),
        ([GATSBY | files_at("use/x.md use/y.md") | page("/use/x /use/y /use/z /shop/z"), {}], "/use/z"),
        ([GATSBY | files_at("use/x.md use/y.md code/z.ts") | page("/use/x /use/y /use/z"), {}], ""),
        ([MKDOCS | page("/shop/cart/"), page("/shop/cart/ /shop/car")], "/shop/car"),
        # A strict build excuses nothing that was taken away since.
        ([{"docusaurus.config.js": ""} | page("b") | files_at("01-b.md"), files_at("01-b.md", None)], "b"),
        ([HUGO | {"content/use/b.md": MATTER}, {"content/use/b.md": None}], "b"),
        ([HUGO | {"content/b.md": MATTER}, {"content/b.md": "---\ndraft: true\n---\n"}], "b"),
    ],
)
def test_only_the_dead_links_are_broken(commits, broken):
    assert written(check_after(*commits).broken) == set(broken.split())


def test_a_shallow_clone_shows_nothing(monkeypatch, tmp_path_factory):
    assert not check_after(MKDOCS | page(SHOTS), {}, {}).broken
    git("clone", "--depth=2", Path.cwd().as_uri(), clone := str(tmp_path_factory.mktemp("clone")))
    monkeypatch.chdir(clone)
    assert written(check(".", no_external=True, processes=1).broken) == set(SHOTS.split())


def test_a_baseline_knows_a_standing_link_whose_page_is_renamed(tmp_path_factory):
    baseline = tmp_path_factory.mktemp("baseline") / "known.json"
    baseline.write_text("".join(render_baseline(check_after(MKDOCS | page(SHOTS), {}))))
    git("mv", "docs/a.md", "docs/b.md")
    report = check(".", no_external=True, processes=1, baseline=str(baseline))
    assert [link.baseline for link in report.broken] == ["known"] * 3


@pytest.mark.parametrize(("later", "is_safe"), [([], True), ([{}], False)])
def test_no_fix_is_safe_for_a_form_that_has_long_failed(later, is_safe):
    old, new = ({f"docs/{folder}/{name}.md": f"# {name * 9}" for name in "xyz"} for folder in ("use", "howto"))
    report = check_after(MKDOCS | page("/use/x/ /use/y/ /use/z/") | old, dict.fromkeys(old) | new, *later)
    assert [source.fix.safe for link in report.broken for source in link.sources] == [is_safe] * 3


def test_a_link_is_not_safely_led_to_a_withdrawn_page():
    report = check_after(page("b.md") | {"docs/b.md": "# Bees"}, {"docs/b.md": None, "docs/_b.md": "# Bees"})
    assert [(one.fix.raw, one.fix.safe) for link in report.broken for one in link.sources] == [("_b.md", False)]
