"""Uses the antcrawl that this interpreter has installed, on a small site on loopback. It needs no other package."""

import contextlib
import functools
import json
import os
import pkgutil
import re
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import antcrawl

PROGRAM = str(Path(sysconfig.get_path("scripts"), "antcrawl"))
SOURCE = Path(__file__).resolve().parents[1] / "src/antcrawl"
STORE = "site.antcrawl"
SITE = {
    "index.html": '<title>Home</title><link rel=stylesheet href=a.css><a href="a.html#top">A</a><a href=gone>Gone</a>',
    "a.html": "<title>Café</title><h1 id=top>Café</h1><a href=./>Home</a>",
    "a.css": "p { color: red }",
    "notes.md": "[lost](lost.md)",
    "robots.txt": "User-agent: *\nDisallow: /private",
}
# A module that only an extra installs, that extra, and options that need it.
EXTRAS = [
    ("pymongo", "cluster", ["--store", "mongodb://127.0.0.1:1/site"]),
    ("prometheus_client", "cluster", ["--metrics-port", "1"]),
    ("playwright", "browser", ["--render"]),
    ("ray", "ray", ["--store", "mongodb://127.0.0.1:1/site", "--ray", "127.0.0.1:1"]),
]


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def expect(code, text, *words):
    done = subprocess.run([PROGRAM, *words], capture_output=True, encoding="utf-8", errors="replace", timeout=120)
    said = done.stdout + done.stderr
    if done.returncode != code or text not in said or "Traceback" in said:
        sys.exit(f"antcrawl {' '.join(words)}: expected exit code {code} and {text!r}, got {done.returncode}:\n{said}")
    return said


def try_package():
    home = Path(antcrawl.__file__).parent
    assert home != SOURCE, "this is the checkout, not an installation"
    for file in SOURCE.rglob("*"):
        if file.is_file() and file.suffix not in (".py", ".pyc", ".so", ".pyd"):
            assert (home / file.relative_to(SOURCE)).is_file(), f"{file} is not packaged"
    skipped = ["antcrawl.__main__"]
    if not find_spec("antcrawl.extract.html.scanner.core"):
        skipped.append("antcrawl.extract.html.scanner.reading")
    for module in pkgutil.walk_packages(antcrawl.__path__, "antcrawl."):
        try:
            if module.name not in skipped:
                import_module(module.name)
        except ModuleNotFoundError as error:
            if error.name not in ("bson", "cryptography", "pypdfium2", *(name for name, *_ in EXTRAS)):
                raise


def try_commands(url):
    expect(0, antcrawl.__version__, "--version")
    expect(1, "/gone", "check", url, "--no-external", "--processes", "3")
    expect(1, "lost.md", "check", "site/notes.md", "--no-external")
    expect(0, "a.html", "links", url)
    expect(0, "Disallow: /private", "robots", url + "private")
    expect(0, "Café", "fetch", url + "a.html")
    expect(0, "", "crawl", url, "--store", STORE, "--order", "pagerank", "--scope", "domain")
    expect(0, "finished", "status", STORE)
    expect(0, '"checked"', "refresh", STORE, "--format", "json")
    expect(1, "/gone", "report", STORE, "--format", "html")
    expect(0, "# Café", "export", STORE, "--with", "markdown")
    expect(0, "", "export", STORE, "--format", "warc", "--output", "site.warc.gz")
    assert [link.url for link in antcrawl.check(url, no_external=True, processes=2).broken] == [url + "gone"]


def try_missing_extras(url):
    for module, extra, words in EXTRAS:
        if find_spec(module) is None:
            said = expect(2, f"needs the {extra} extra", "check", url, "--no-external", *words)
            assert said.count("\n") == 1, said


def try_interface():
    with subprocess.Popen([PROGRAM, "ui", "--no-open", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            origin, token = server.stdout.readline().strip().split("/?token=")

            def get(path):
                request = Request(origin + path, headers={"Authorization": f"Bearer {token}"})
                for _ in range(600):
                    with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
                        if response.status != 202:  # which says that the store is still being indexed
                            return response.read().decode()
                    time.sleep(0.1)
                sys.exit(f"{path} never became ready")

            assets = re.findall(r'"(/static/[^"]+)"', get("/"))
            assert assets and all(map(get, assets))
            assert json.loads(get("/api/crawls"))
            assert "/gone" in get(f"/api/crawls/{STORE}/links")
            for view in ("", "/links", "/pages", "/map", "/downloads"):
                assert "</html>" in get(f"/crawls/{STORE}{view}")
        finally:
            server.terminate()


def main():
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("ANTCRAWL_"):
            del os.environ[name]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.mkdir("site")
        for name, text in SITE.items():
            Path("site", name).write_text(text, encoding="utf-8")
        site = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory="site"))
        threading.Thread(target=site.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{site.server_port}/"
        try_package()
        try_commands(url)
        try_missing_extras(url)
        try_interface()
    print("The commands, the library and the web interface work.")


if __name__ == "__main__":
    main()
