import contextlib
import gc
import os
import socket
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from antcrawl.support.cores import core_count

pytest.register_assert_rewrite("tests.support", "tests.web.interface")

from tests.support.browser import write_lean_chromium  # noqa: E402
from tests.support.proxies import HttpProxy, SocksProxy  # noqa: E402
from tests.support.resolver import StubResolver  # noqa: E402
from tests.support.server import Server  # noqa: E402
from tests.support.simulated_time import Simulation  # noqa: E402

pytest_plugins = ["tests.support.selection"]

settings.register_profile(
    "repeatable", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")

DISPLAY_VARIABLES = {"NO_COLOR", "FORCE_COLOR", "CLICOLOR_FORCE", "TTY_COMPATIBLE", "TTY_INTERACTIVE", "COLUMNS"}
TOKEN_VARIABLES = {"GITHUB_TOKEN", "GITHUB_SERVER_URL"}


def pytest_make_parametrize_id(val, argname):
    """Parallel workers must agree on test ids, and bytes may hold the time, as gzip's do."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """A third of a full run is spent waiting for servers, leases and browsers, so one more worker fills the cores."""
    return None if config.getoption("quick") else core_count() + 1


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Collected tests and their modules last for the whole run, so the garbage collector need never visit them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session", autouse=True)
def quick_programs(tmp_path_factory):
    """Makes Chromium and Node cheaper to start, since hundreds of tests do so."""
    write_lean_chromium(folder := tmp_path_factory.mktemp("programs"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder), prepend=os.pathsep)
        patch.setenv("NODE_COMPILE_CACHE", str(Path(__file__).parents[1] / ".cache/node_bytecode"))
        yield


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    """Keeps the developer's own settings out of the tests."""
    for name in list(os.environ):
        if (
            name.lower().endswith("_proxy")
            or name.startswith("ANTCRAWL_")
            or name in DISPLAY_VARIABLES | TOKEN_VARIABLES
        ):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    """No config file is picked up, and stray files can be seen."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def resolver(monkeypatch):
    """Answers this process's look-ups, and fails a test that causes one it did not declare."""
    stub = StubResolver()
    monkeypatch.setattr(socket, "getaddrinfo", stub.getaddrinfo)
    yield stub
    assert not stub.strays, f"looked up names outside loopback: {stub.strays}"


@pytest.fixture
def closing():
    """`closing(thing)` enters a context manager until the test ends."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def serve(closing):
    """`serve(address, port, tls)` starts one more `Server`."""
    return lambda *args, **kwargs: closing(Server(*args, **kwargs))


@pytest.fixture
def site(serve):
    return serve()


@pytest.fixture
def outside(serve):
    """Another host than `site`, by name as well as by port."""
    return serve("127.0.0.2")


@pytest.fixture
def simulation(closing):
    """Servers and checks in simulated time."""
    return closing(Simulation())


@pytest.fixture
def dead_url():
    """An origin that refuses connections."""
    with Server("127.0.0.3") as server:
        return server.url


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    from tests.support.tls import Authority  # importing cryptography is slow

    return Authority(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def secure_site(serve, authority):
    """An https server that clients trust once they are given `authority.file`."""
    return serve(tls=authority.context("127.0.0.1", "localhost"))


@pytest.fixture
def http_proxy(closing):
    return closing(HttpProxy())


@pytest.fixture
def socks_proxy(closing):
    return closing(SocksProxy())
