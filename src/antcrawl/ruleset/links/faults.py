"""The rules for what a source file, or its site's generator, shows of a link. Each has the code of a `LinkFault`."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from antcrawl.index.destinations import Destination, Judgement
from antcrawl.model.finding import Finding, Severity
from antcrawl.model.result import Reason, Verdict
from antcrawl.ruleset.links.failures import FailureRule
from antcrawl.ruleset.rule import Example, LinkRule

_MKDOCS = {"mkdocs.yml": "site_name: Ants\nsite_url: https://example.com/ants/", "docs/nest.md": "# Nest"}


class FaultRule(LinkRule):
    severity = Severity.ERROR
    reason: ClassVar[Reason] = Reason.MISSING_FILE  # A link that the rule calls broken has this reason.
    message: ClassVar[str]

    def check_faults(self, links: Sequence[Destination]) -> Iterator[Finding]:
        for link in links:
            if link.fault != self.code or link.judgement.reason is Reason.EXCLUDED:
                continue
            if self.severity is Severity.WARNING:
                yield self.warning(link, self.message)
            elif self.severity is Severity.UNVERIFIED:
                yield self.failure(link, Judgement(Verdict.UNVERIFIED, Reason.GENERATED, self.message))
            else:
                yield self.failure(link, Judgement(Verdict.BROKEN, self.reason, self.message))


class NoPage(FaultRule):
    """The link names an address on the built site, and the generator publishes no source there. Correct the address,
    or add a redirect. Its reason is `missing-file`.
    """

    code = "no-page"
    summary = "The site has nothing at the link's address"
    message = "the site has no page or file at this address"
    examples = (Example({**_MKDOCS, "docs/index.md": "[Food](/ants/food/)"}, {"docs/food.md": "# Food"}),)


class RedLink(FaultRule):
    """The wiki marks the link as leading to a page that nobody has written, and a reader gets a form or an error.
    Correct the title, or write the page. A skin's own links, as to an empty talk page, do not count. Its reason is
    `missing-file`.
    """

    code = "red-link"
    summary = "A wiki links to a page that does not exist"
    message = "the wiki has no page with this title"
    examples = (
        Example(
            {"/": '<a class="new" href="/index.php?title=Nest&amp;action=edit&amp;redlink=1">Nest</a>'},
            {"/": '<a href="/wiki/Nest">Nest</a>', "/wiki/Nest": "<h1>Nest</h1>"},
        ),
    )


class NotPublished(FaultRule):
    """The link works on a code host, but the file is a draft, is excluded, or lies outside the site's folder. Publish
    the file, or link to it on the code host. Its reason is `missing-file`.
    """

    code = "not-published"
    summary = "The linked file exists, but the site leaves it out"
    message = "the file exists, but the site does not publish it at this address"
    examples = (
        Example(
            {**_MKDOCS, "docs/index.md": "[Food](../food.md)", "food.md": "# Food"},
            {"docs/index.md": "[Food](food.md)", "docs/food.md": "# Food"},
        ),
    )


class NoBase(FaultRule):
    """The site is published under a path such as `/ants/`, and the link leaves that out or has one `../` too many. Add
    the path, or link to the source file. Its reason is `missing-file`.
    """

    code = "no-base"
    summary = "The link leaves out the site's base path"
    message = "the site has this page, but under its base path, which the link leaves out"
    examples = (Example({**_MKDOCS, "docs/index.md": "[Nest](/nest/)"}, {"docs/index.md": "[Nest](/ants/nest/)"}),)


class Outside(FaultRule):
    """No clone has the file, so the build cannot find it. Usually the path has one `../` too many. Its reason is
    `missing-file`.
    """

    code = "outside"
    summary = "The link names a file above the repository"
    message = "the path climbs out of the repository"
    examples = (
        Example(
            {"docs/conf.py": "project = 'Ants'", "docs/index.rst": ".. include:: ../../food.txt", "food.txt": "Seeds"},
            {"docs/index.rst": ".. include:: ../food.txt"},
            is_checkout=True,
        ),
    )


class NoLabel(FaultRule):
    """Sphinx shows a `:ref:` or `:term:` with an unknown label as plain text. Correct the label, or define it. Its
    reason is `missing-fragment`.
    """

    code = "no-label"
    summary = "No page of the site defines the link's label"
    reason = Reason.MISSING_FRAGMENT
    message = "no page of the site defines this label"
    examples = (
        Example(
            {"docs/conf.py": "project = 'Ants'", "docs/index.rst": "See :ref:`food`."},
            {"docs/food.rst": ".. _food:\n\nFood\n===="},
        ),
    )


class Generated(FaultRule, FailureRule):
    """The target is not in the sources, but a plugin, a template or a script of the build may write it. Check the built
    site to be sure.
    """

    code = "generated"
    summary = "Only the site's build can tell whether the target exists"
    severity = Severity.UNVERIFIED
    message = "not in the sources, but the build may make it"
    examples = (
        Example(
            {"mkdocs.yml": "site_name: Ants\nplugins: [mkdocstrings]", "docs/index.md": "[Dig](#ants.dig)\n\n::: ants"},
            {"docs/index.md": "[Dig](#dig)\n\n## Dig"},
        ),
        Example({**_MKDOCS, "docs/index.md": "[API](api.md)", ".gitignore": "api.md"}, {"docs/index.md": "# Ants"}),
    )


class UnknownRules(FailureRule):
    """Most links that are written in this form fail in this part of the repository, and a plugin, a preprocessor or an
    unknown generator may resolve them. So the fault is more likely in antcrawl's model of the site than in the links. A
    note names the form and the likely setting. State the site with `[[site]]`, or check the built site.
    """

    code = "unknown-rules"
    summary = "Links of this form follow rules that antcrawl does not know"
    severity = Severity.UNVERIFIED
    examples = (
        Example(
            {
                "book.toml": "[preprocessor.rules]",
                "src/SUMMARY.md": "[Soil](soil.md)",
                "src/soil.md": "rule[soil.damp]\n\nKeep it [damp](soil.damp).",
            },
            {"src/soil.md": "# Damp\n\nKeep it [damp](#damp)."},
        ),
    )


class Fixture(FaultRule):
    """The file is a test's input or snapshot, the template of a project, or vendored text. Its links were written for
    another place, or to be dead. `--exclude-path` leaves such files out. Its reason is `generated`.
    """

    code = "fixture"
    summary = "A file that is not documentation links to one that does not exist"
    severity = Severity.UNVERIFIED
    message = "missing, but a test's input, a template or vendored text links to it"
    examples = (Example({"README.md": "# Ants", "testdata/a.md": "[Food](b.md)"}, {"testdata/b.md": "# Food"}),)


class OtherSite(FaultRule):
    """The link leaves the site's base path, so the sources cannot show what answers it. Check the published site, or
    write the full URL. Its reason is `generated`.
    """

    code = "other-site"
    summary = "The link leads to another part of the site's host"
    severity = Severity.UNVERIFIED
    message = "outside this site; another may be published beside it"
    examples = (
        Example({**_MKDOCS, "docs/index.md": "[Bees](/bees/)"}, {"docs/index.md": "[Bees](https://example.com/bees/)"}),
    )


class OtherComponent(FaultRule):
    """Antora joins components, versions and modules from several repositories, and the link names one that is not here.
    Check the built site to be sure. Its reason is `generated`.
    """

    code = "other-component"
    summary = "The link leads to a part of an Antora site that is not among the sources"
    severity = Severity.UNVERIFIED
    message = "in a part of the site that is not among these sources"
    examples = (
        Example(
            {"antora.yml": "name: ants", "modules/ROOT/pages/a.adoc": "xref:food:b.adoc[Food]"},
            {"modules/food/pages/b.adoc": "= Food"},
        ),
    )


class OtherProject(FaultRule):
    """The Sphinx site has no such label, term or document, and intersphinx may find it in another project. With outside
    links on, the projects' inventories decide, and a name that none lists is broken, with the reason
    `missing-fragment`. Otherwise its reason is `generated`.
    """

    code = "other-project"
    summary = "The reference is not the site's own, and no inventory was seen to list it"
    severity = Severity.UNVERIFIED
    message = "not in the sources, but intersphinx may find it in another project"
    examples = (
        Example(
            {
                "docs/conf.py": "extensions = ['sphinx.ext.intersphinx']\nintersphinx_mapping = PROJECTS",
                "docs/index.rst": "See :ref:`food`.",
            },
            {"docs/food.rst": ".. _food:\n\nFood\n===="},
        ),
    )

    def check_faults(self, links: Sequence[Destination]) -> Iterator[Finding]:
        for link in (link for link in links if link.fault == self.code):
            if link.judgement.verdict is Verdict.BROKEN:
                yield self.failure(link, link.judgement)
            elif link.judgement.verdict is not Verdict.OK:
                yield from super().check_faults([link])


class EmptyTarget(FaultRule):
    """A link such as `[text]()` in a source file leads back to its own page. Give it an address, or make it plain text.

    mdBook's draft chapters get no warning.
    """

    code = "empty-target"
    summary = "The link has no target"
    severity = Severity.WARNING
    message = "the link has no target, so it leads back to its own page"
    examples = (Example({"a.md": "[Nests]()"}, {"a.md": "Nests"}),)


class UndefinedReference(FaultRule):
    """Markdown's `[text][label]` or reStructuredText's `` `name`_ `` has no definition, so readers get no link. Define
    the label, or correct its spelling.

    Text such as `a[i][j]` or `[1][2]`, and pages with includes or mkdocstrings, get no warning.
    """

    code = "undefined-reference"
    summary = "The file does not define the link's label"
    severity = Severity.WARNING
    message = "the file does not define this label, so it is shown as plain text"
    examples = (Example({"a.md": "See [the guide][guide]."}, {"a.md": "See [the guide][guide].\n\n[guide]: a.md"}),)
