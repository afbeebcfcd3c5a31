import threading
import time

import pytest

pytest.register_assert_rewrite("tests.web.interface")

import antcrawl  # noqa: E402
from tests.support.replies import anchors, moved  # noqa: E402
from tests.support.server import Server  # noqa: E402
from tests.web.interface import running_interface  # noqa: E402


@pytest.fixture(scope="session")
def ui(tmp_path_factory):
    with running_interface(tmp_path_factory.mktemp("ui")) as interface:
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
        return f"<p>{request.target}"

    pages = [f"/page-{number}" for number in range(300)]
    site.routes.update(dict.fromkeys(pages, slow))
    site["/"] = anchors(pages[0], "/planted", "/also-gone", *pages[1:])
    yield event
    event.set()
