"""Projects that are laid out in a less usual way have their dead links found, and no others."""

import pytest

from tests.support.repositories import check_files, written

MKDOCS = {
    "mkdocs-common.yml": "site_name: Ants",
    "mkdocs-offline.yml": "INHERIT: mkdocs-common.yml",
    "mkdocs-online.yml": "INHERIT: mkdocs-common.yml\nsite_url: https://ants.test/\nnav: [a.md, lost.md]",
    "docs/a.md": '[x](img%2Fa.png)\n\n!!! note\n\n    [x](note.md)\n\n=== "Tab"\n\n    [x](tab.md)\n',
    "docs/img/a.png": "",
}
DOCUSAURUS = {
    "docusaurus.config.js": "export default {presets: [['classic', {docs: {sidebarPath: './sidebars.js'}}]]}",
    "env.js": "export const env = z.object({stage: z.enum(['production', 'preview'])})",
    "docs/a.md": "",
}
SIDEBAR = "import {env} from './env'\nexport default {docs: ['a', ...(%s)]}"
FLUTTER = '<script src="flutter_bootstrap.js"></script><script src="gone.js"></script>'


@pytest.mark.parametrize(
    ("files", "broken"),
    [
        (MKDOCS, "note.md tab.md lost.md"),
        ({"mkdocs-deploy.yml": "on: push", "docs/a.md": "[x](../b.md) [x](gone.md)", "b.md": ""}, "gone.md"),
        (DOCUSAURUS | {"sidebars.js": SIDEBAR % "env?.stage ? ['gone'] : ['lost']"}, "gone lost"),
        (DOCUSAURUS | {"sidebars.js": SIDEBAR % "env.stage && ['gone']"}, "gone"),
        ({"pubspec.yaml": "name: a", "README.md": "", "web/index.html": FLUTTER}, "gone.js"),
    ],
)
def test_only_the_dead_links_are_broken(files, broken):
    assert written(check_files(files).broken) == set(broken.split())
