import msgspec
import pytest

from antcrawl.model.layout import Layout
from antcrawl.model.plan import Plan, SiteRoot
from antcrawl.sources.generators.files import relative
from antcrawl.sources.generators.layout import LayoutSite
from antcrawl.support.workspace import WorkTree
from tests.support.generators import repository

FILES = {
    "pages/index.md": "",
    "pages/care/feeding.md": "",
    "pages/care/01-Damp Soil.md": "",
    "pages/care/nest.md": "---\nslug: hill\nurl: /far/away/\naliases: [/old/, mound]\n---\n",
    "pages/care/ant.png": "",
    "public/img/logo.png": "",
}
MANUAL = {"url": "/manual/"}


@pytest.mark.parametrize(
    ("rules", "link", "expected"),
    [
        ({}, "/care/feeding", "pages/care/feeding.md"),
        ({}, "/care/gone/", "no-page"),
        ({}, "/img/logo.png", "public/img/logo.png"),
        ({}, "nest.md", "pages/care/nest.md"),
        ({"source_links": False}, "nest.md", "no-page"),
        ({}, "nest", "pages/care/nest.md"),
        ({}, "../nest/", "pages/care/nest.md"),
        ({"relative_links": "url"}, "nest", "no-page"),
        ({"relative_links": "url", "ending": ""}, "nest", "pages/care/nest.md"),
        ({"ending": ".html"}, "/care/nest.html", "pages/care/nest.md"),
        ({"names": "slug", "dropped": r"\d+-"}, "/care/damp-soil/", "pages/care/01-Damp Soil.md"),
        ({"slug_keys": ("slug",)}, "/care/hill/", "pages/care/nest.md"),
        ({"slug_keys": ("slug",)}, "/care/nest/", "no-page"),
        ({"url_keys": ("url",)}, "/far/away/", "pages/care/nest.md"),
        ({"alias_keys": ("aliases",)}, "/old/", "pages/care/nest.md"),
        ({"alias_keys": ("aliases",)}, "/care/mound/", "pages/care/nest.md"),
        ({"excluded": ("**/nest.md",)}, "/care/nest/", "no-page"),
        ({"copies_files": False}, "/care/ant.png", "no-page"),
        ({"generated": "/tags/.*"}, "/tags/soil/", "generated"),
        ({"shares_host": True}, "/shop/ants", "other-site"),
        ({"shares_host": True}, "/care/gone", "no-page"),
        (MANUAL, "/manual/", "pages/index.md"),
        (MANUAL, "/manual/gone/", "no-page"),
        (MANUAL, "/img/gone.png", "no-page"),
        (MANUAL, "/pricing/", "other-site"),
        ({"base": "/ants/"}, "/care/nest/", "no-base"),
        ({"base": "/ants/", "adds_base": True}, "/care/nest/", "pages/care/nest.md"),
    ],
)
def test_a_layout_decides_where_a_link_leads(tmp_path, rules, link, expected):
    top = str(repository(tmp_path, FILES))
    site = LayoutSite(top, top, WorkTree(), Layout(pages="pages", static=("public",), **rules))
    page = f"{top}/pages/care/feeding.md"
    target = site.find(page, link, "a")
    assert (target.fault or relative(target.path, top)) == expected


def test_a_stored_plan_keeps_a_layout_and_opens_without_one():
    plan = Plan("check", [], sites=[SiteRoot("stated", "/a", "/a", Layout(url=None, static=("public",)))])
    assert set(msgspec.json.decode(msgspec.json.encode(plan), type=Plan).sites) == set(plan.sites)
    old = b'{"mode": "check", "starts": [], "sites": [{"generator": "hugo", "folder": "/a", "repository": "/a"}]}'
    assert msgspec.json.decode(old, type=Plan).sites == [SiteRoot("hugo", "/a", "/a")]
