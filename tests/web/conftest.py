import threading
import time

import pytest

import antcrawl
from tests.support.browser import launched_browser
from tests.support.cli import run_cli
from tests.support.replies import anchors, moved
from tests.support.server import Server
from tests.web.interface import running_interface


@pytest.fixture(scope="session")
def ui(tmp_path_factory):
    """A module whose tests ignore links overrides this with `own_ui`, since all sites share the config file."""
    with running_interface(tmp_path_factory.mktemp("ui")) as interface:
        yield interface


@pytest.fixture(scope="module")
def own_ui(tmp_path_factory):
    with running_interface(tmp_path_factory.mktemp("own")) as interface:
        yield interface


@pytest.fixture(scope="session")
def museum():
    with Server() as site:
        site["/"] = "<title>Home</title>\n" + anchors("/docs/a", "/docs/b", "/docs/deep/c", "/old", "/big", "/twin")
        site["/docs/a"] = "<title>A</title>\r\n<p>ants\r\n" + anchors("/", "/gone", "/docs/b#lost", "/100%25_")
        site["/docs/b"] = "<title>B</title>\n" + anchors("/", "/gone", "mailto:queen@localhost")
        site["/docs/deep/c"] = site["/twin"] = "<title>C</title>\n" + anchors("/")
        site["/big"] = "<title>Big</title>\n" + anchors("/", *(f"/many/{n}" for n in range(60))) + "<p>x\n" * 900
        for number in range(60):
            site[f"/many/{number}"] = f"<title>Ant {number}</title>" + anchors("/")
        site["/old"], site["/older"] = moved("/older", 301), moved("/nowhere")
        yield site


@pytest.fixture(scope="session")
def stored(ui, museum):
    """The path of a crawl of `museum` that the interface did not start. Tests leave it as it is."""
    antcrawl.crawl(museum.url, store=ui.folder / "museum.antcrawl", processes=1, no_traps=True)
    ui.settle("/crawls/museum.antcrawl")
    return "/crawls/museum.antcrawl"


@pytest.fixture
def hurry(site):
    """Gives `site` 300 pages, which are slow until this event is set. Line 2 of the first has a broken link."""
    event = threading.Event()

    def slow(request):
        time.sleep(0 if event.is_set() else 0.3)
        return f"<title>Ant {request.target[6:]}</title><p>{request.target}"  # Pages that are alike would be doubted.

    pages = [f"/page-{number}" for number in range(300)]
    site.routes.update(dict.fromkeys(pages, slow))
    site["/"] = anchors(pages[0], "/planted", "/also-gone", *pages[1:])
    yield event
    event.set()


@pytest.fixture(scope="session")
def shop():
    """Ten of its 216 pages hold nearly all the broken links, and share the one that is last by its address."""
    with Server() as site:
        wares, posts = [f"/wares/{n}" for n in range(200)], [f"/blog/{n}" for n in range(10)]
        top = '<title>Привет</title><a href="/guide/">Handbook</a><a href="/über">Straße ΟΔΟΣ İstanbul</a>'
        site["/"] = top + anchors("/安装", "/x%E2%80%AEy", "/old", "/empty", "/blank", "/none", "/fine", *wares, *posts)
        site["/guide/"], site["/old"] = '<title>Guide</title><h1 id="top">', moved("/fine", 301)
        site["/empty"] = "<title></title>" + anchors("/guide/#lost")
        site["/blank"] = "<title> \n </title>" + anchors("/guide/#lost", "/guide/#top")
        site["/none"], site["/fine"] = "<p>none", "<title>Fine</title>"
        for path in wares:
            site[path] = f"<title>{path}</title>"
        for number, path in enumerate(posts):
            lost = [f"/lost/{number}-{n}" for n in range(number + 1)]
            site[path] = f'<title>{path}</title>{anchors(*lost, *lost)}<a href="/zz-terms">Terms of use</a>'
        yield site


@pytest.fixture(scope="session")
def shop_check(ui, shop):
    """The path of a check of `shop`. Tests leave it as it is."""
    assert run_cli("check", shop.url, "--no-traps", "--store", ui.folder / "shop.antcrawl").code == 1
    ui.settle("/crawls/shop.antcrawl")
    return "/crawls/shop.antcrawl"


@pytest.fixture(scope="module")
def browser():
    """It keeps this thread's loop running, so it must be gone before another module's async tests."""
    with launched_browser() as browser:
        yield browser


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect


@pytest.fixture
def page(browser, ui):
    """At the printed URL. A script error, or anything that the content policy had to block, fails the test."""
    faults = []
    # A spinner that turns would cost CPU for as long as a test waits.
    with browser.new_context(viewport={"width": 1280, "height": 800}, reduced_motion="reduce") as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.goto(ui.url)
        yield page
    assert not faults
