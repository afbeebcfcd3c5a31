"""`--changed` and `--staged` report exactly what two whole checks differ by, however few files they read."""

import random
from pathlib import Path

import pytest

from antcrawl import check
from tests.support.repositories import commit_files, git

# Each has its config, the folder of its pages, and the line that includes a file.
SITES = {
    "github": ({}, "docs", ""),
    "mkdocs": ({"mkdocs.yml": "site_name: A\nmarkdown_extensions: [pymdownx.snippets]"}, "docs", '--8<-- "docs/{}"'),
    "hugo": ({"hugo.toml": "baseURL = 'https://a.test/'"}, "content", '{{{{% include "{}" %}}}}'),
    "jekyll": ({"_config.yml": "title: A"}, "docs", "{{% include_relative {} %}}"),
    "sphinx": ({"docs/conf.py": "extensions = ['myst_parser']\nhtml_theme = 'a'"}, "docs", "```{{include}} {}\n```"),
}
TITLES = ["Deep tunnels", "Queen", "Fungus garden", "Café 2", "Larvae", "蚂蚁"]
NAMES = [f"page{number}" for number in range(8)]


class Docs:
    """Pages whose links each have a text of their own."""

    def __init__(self, generator, seed):
        self.random, self.generator, self.count = random.Random(seed), generator, 0
        config, self.folder, self.include = SITES[generator]
        self.pages = {name: self.new_page() for name in NAMES[:6]}
        commit_files(config | {"README.md": "Ants.", f"{self.folder}/nest.png": ""} | self.files())

    def new_page(self):
        headings = [f"## {title}" for title in self.random.sample(TITLES, 4)]
        return ["---\ntitle: A\n---", *headings, *(self.link() for _ in range(5))]

    def link(self):
        self.count += 1
        name, anchor = self.random.choice(NAMES[:7]), self.random.choice(TITLES).lower().replace(" ", "-")
        anchor = self.random.choice([anchor, anchor, anchor.replace("u", "%75")])
        address = {"hugo": f"/{name}/", "jekyll": f"/docs/{name}.html"}.get(self.generator, f"{name}.md")
        if self.generator == "sphinx" and self.random.random() < 0.3:
            return f"{{ref}}`link {self.count} <label-{self.random.randrange(3)}>`"
        return f"[link {self.count}]({address}#{anchor})"

    def files(self):
        return {f"{self.folder}/{name}.md": "\n\n".join(lines) + "\n" for name, lines in self.pages.items()}

    def edit(self):
        name = self.random.choice(sorted(self.pages))
        lines, other = self.pages[name], self.random.choice(NAMES)
        removable = [at for at, line in enumerate(lines) if at and "link " not in line]
        match self.random.choice(["heading", "remove", "remove", "link", "link", "matter", "include", "label", "file"]):
            case "heading":
                lines.append(f"## {self.random.choice(TITLES)}")
            case "remove" if removable:
                del lines[self.random.choice(removable)]
            case "matter":
                lines[0] = f"---\n{self.random.choice(['slug: x', 'permalink: /x/', 'title: B', 'draft: true'])}\n---"
            case "include" if self.include and other != name and other in self.pages:
                lines.append(self.include.format(f"{other}.md"))
            case "label":
                lines.append(f"(label-{self.random.randrange(3)})=\n## Labelled")
            case "file" if other in self.pages and len(self.pages) > 3:
                del self.pages[other]
                Path(self.folder, f"{other}.md").unlink()
            case "file" if other not in self.pages:
                self.pages[other] = self.new_page()
            case _:
                lines.append(self.link())
        for path, text in self.files().items():
            Path(path).write_text(text)


def broken(report):
    return {(source.page, source.text) for link in report.broken for source in link.sources}


@pytest.mark.parametrize("generator", SITES)
def test_a_change_breaks_what_two_whole_checks_differ_by(generator, seed=0, edits=12):
    docs, options = Docs(generator, f"{generator}{seed}"), {"no_external": True, "processes": 1}
    before, breaking, narrowed = broken(check(".", **options)), 0, 0
    for number in range(edits):
        docs.edit()
        after = broken(check(".", **options))
        if staged := number % 2 == 1:
            git("add", "-A")
        report = check(".", changed="HEAD", staged=staged, **options)
        assert broken(report) == after - before, number
        breaking += bool(after - before)
        narrowed += any("could be affected" in note for note in report.notes)
        git("add", "-A")
        git("commit", "--allow-empty", "-m", "a")
        before = after
    assert breaking
    assert narrowed


SITE = {"mkdocs.yml": "site_name: A", "docs/a.md": "# Old\n", "docs/b.md": "[a](a.md#old)", "docs/c.md": "[b](b.md)"}
FIREBASE = '{"hosting": {"redirects": [{"source": "/x", "destination": "/02-nest/"}]}}'
SNIPPETS = SITES["mkdocs"][0]
NEST = {"docs/02-nest.md": "Ants.", "docs/c.md": "[x](02-nest.md)"}


@pytest.mark.parametrize(
    ("before", "after", "read"),
    [
        ({}, {"docs/a.md": "# Old\n\nMore.\n"}, 1),
        ({}, {"docs/a.md": "# New\n"}, 2),
        ({"main.c": "a"}, {"main.c": "b", "docs/new.png": ""}, 0),
        ({"main.c": "a", "docs/c.md": "[main](../main.c)"}, {"main.c": "b"}, 1),
        (SNIPPETS | {"part.txt": "# A", "docs/c.md": '--8<-- "part.txt"'}, {"part.txt": "# B"}, None),
        ({"docs/_redirects": "/x /a/#old"}, {"docs/a.md": "# New\n"}, None),
        ({"docs/c.md": "---\nredirect_to: a#old\n---"}, {"docs/a.md": "# New\n"}, None),
        ({}, {"docs/fresh.md": ""}, 1),
        ({"docs/c.md": "[x](fresh/#a)"}, {"docs/fresh.md": ""}, 2),
        ({}, {"docs/index.md": ""}, None),
        ({}, {"mkdocs.yml": "site_name: B"}, None),
        ({}, {"docs/c.md": None}, 0),
        (NEST, {"docs/02-nest.md": None}, 1),
        (NEST, {"docs/02-nest.md": None, "docs/burrow.md": "Ants."}, 2),
        (NEST | {"docs/d.md": "[up](../)", "docs/a.md": "[x](02-n%65st.md)"}, {"docs/02-nest.md": None}, 3),
        ({"docs/nest.png": "", "docs/c.md": "![](nest.png)"}, {"docs/nest.png": None}, 1),
        (NEST | {"docs/_redirects": "/x /02-nest/"}, {"docs/02-nest.md": None}, None),
        (NEST | SNIPPETS | {"docs/b.md": '--8<-- "docs/02-nest.md"'}, {"docs/02-nest.md": None}, None),
        (NEST | {"docs/b.md": "An important nest redirects.", "docs/a.css": ".nest {}"}, {"docs/02-nest.md": None}, 2),
        (NEST | SNIPPETS | {"docs/02-nest.md": '--8<-- "docs/a.md"'}, {"docs/02-nest.md": None}, 2),
        (NEST | {"docs/b.md": "---\nredirect_to:\n- 02-nest\n---"}, {"docs/02-nest.md": None}, None),
        (NEST | {"mkdocs.yml": "site_name: A\nnav: [02-nest.md]"}, {"docs/02-nest.md": None}, 1),
        (
            NEST | {"mkdocs.yml": "plugins: [redirects: {redirect_maps: {x.md: 02-nest.md}}]"},
            {"docs/02-nest.md": None},
            None,
        ),
        (NEST | {"firebase.json": FIREBASE}, {"docs/02-nest.md": None}, None),
        (NEST | {"tests/test_config.py": "nest"}, {"docs/02-nest.md": None}, 1),
        ({"docs/nest.png": "", "docs/a.css": "a {background: url(nest.png)}"}, {"docs/nest.png": None}, None),
        ({"docs/last/nest.md": ""}, {"docs/last/nest.md": None}, None),
        ({"docs/index.md": ""}, {"docs/index.md": None}, None),
        ({"docs/_redirects": ""}, {"docs/_redirects": None}, None),
    ],
)
def test_only_what_an_edit_can_affect_is_read(before, after, read):
    commit_files(SITE | before)
    commit_files(after)
    note = check(".", changed="HEAD~", processes=1).notes[-1]
    assert f"and {read} of " in note if read is not None else "affected" not in note


@pytest.mark.parametrize("staged", [False, True])
def test_a_deleted_page_breaks_only_its_own_entry_of_a_menu(staged):
    commit_files(SITE | {"mkdocs.yml": "site_name: A\nnav: [Nest: nest.md, Old: old.md]", "docs/nest.md": ""})
    git("rm", "docs/nest.md")
    report = check(".", changed="HEAD", staged=staged, processes=1)
    assert broken(report) == {("mkdocs.yml", "Nest")}
    assert "could be affected" in report.notes[-1]


def test_a_deleted_file_breaks_the_links_to_its_symbolic_link():
    Path("alias.png").symlink_to("nest.png")
    commit_files({"nest.png": "", "a.md": "![x](alias.png)"})
    commit_files({"nest.png": None})
    assert broken(check(".", changed="HEAD~", processes=1)) == {("a.md", "x")}


def test_a_deleted_page_takes_its_tag_along():
    config = {"hugo.toml": "baseURL = 'https://a.test/'\n[taxonomies]\nkind = 'kinds'"}
    pages = {"nest": "---\nkinds: Fire ants\n---", "b": "[x](/kinds/fire-ants/)", "c": ""}
    commit_files(config | {f"content/{name}.md": text for name, text in pages.items()})
    commit_files({"content/nest.md": None})
    report = check(".", changed="HEAD~", processes=1)
    assert broken(report) == {("content/b.md", "x")}
    assert "could be affected" in report.notes[-1]
