"""Serves three of Debian's documentation sites from one nginx, and reads its log to see what a tool fetched."""

import http.client
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote

from benchmarks.loopback import free_ports

ROOTS = {
    "python": Path("/usr/share/doc/python3.11/html"),
    "postgresql": Path("/usr/share/doc/postgresql-doc-15/html"),
    "jdk": Path("/usr/share/doc/openjdk-17-doc/api"),
}

# One process that never changes user also starts inside a user namespace.
_CONFIG = """
daemon off;
master_process off;
user root root;
pid nginx.pid;
events {{ worker_connections 1000; }}
http {{
    include /etc/nginx/mime.types;
    default_type application/octet-stream;
    sendfile on;
    tcp_nopush on;
    gzip off;
    disable_symlinks off;
    keepalive_requests 1000000;
    open_file_cache off;
    log_not_found off;
    log_format traffic '$status $body_bytes_sent $request_uri';
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    {servers}
}}
"""
_SERVER = """
    server {{
        listen 127.0.0.1:{port};
        root "{root}";
        access_log {name}.log traffic;
        location = /.ping {{ access_log off; return 204; }}
    }}
"""


@dataclass(frozen=True)
class Traffic:
    """What the server saw. `urls` is distinct URLs whatever the answer; `pages` is distinct HTML files served."""

    requests: int
    urls: int
    pages: int
    body_bytes: int


@dataclass(frozen=True)
class Site:
    name: str
    root: Path
    port: int
    log: Path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}/"

    @cached_property
    def files(self) -> frozenset[str]:
        """Every HTML file, relative to the root, whether or not a page links to it."""
        return frozenset(
            Path(folder, name).relative_to(self.root).as_posix()
            for folder, _, names in os.walk(self.root, followlinks=True)
            for name in names
            if name.endswith(".html")
        )

    @property
    def pages(self) -> list[str]:
        """The URL of every HTML file."""
        return [self.url + quote(file) for file in sorted(self.files)]

    def ping(self) -> None:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=10)) as connection:
            connection.request("GET", "/.ping")
            connection.getresponse()

    def take_traffic(self) -> Traffic:
        """The traffic since the last call."""
        self.ping()  # nginx is one process: once it answers, it has logged the requests that ended earlier
        rows = [line.split(" ", 2) for line in self.log.read_text().splitlines()]
        os.truncate(self.log, 0)
        served = {_file_of(target) for status, _, target in rows if status == "200"}
        return Traffic(
            requests=len(rows),
            urls=len({unquote(target) for _, _, target in rows} - {"/robots.txt"}),
            pages=len(served & self.files),
            body_bytes=sum(int(size) for _, size, _ in rows),
        )


def _file_of(target: str) -> str:
    path = unquote(target.partition("?")[0])
    return (path + "index.html" if path.endswith("/") else path).lstrip("/")


@contextmanager
def serve_sites(roots: Mapping[str, Path] = ROOTS) -> Iterator[dict[str, Site]]:
    """Serves each folder at the root of a port of its own."""
    for root in roots.values():
        if not (root / "index.html").is_file():
            raise SystemExit(f"{root}/index.html is missing; does a dpkg path-exclude rule drop /usr/share/doc?")
    with tempfile.TemporaryDirectory(prefix="antcrawl-nginx-") as folder:
        sites = {
            name: Site(name, root, port, Path(folder, f"{name}.log"))
            for (name, root), port in zip(roots.items(), free_ports(len(roots)), strict=True)
        }
        servers = "".join(_SERVER.format(name=site.name, port=site.port, root=site.root) for site in sites.values())
        Path(folder, "nginx.conf").write_text(_CONFIG.format(servers=servers))
        with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
            try:
                for site in sites.values():
                    _wait_until_up(site, nginx)
                yield sites
            finally:
                nginx.terminate()


def _wait_until_up(site: Site, nginx: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + 10
    while nginx.poll() is None and time.monotonic() < deadline:
        try:
            return site.ping()
        except ConnectionError:
            time.sleep(0.02)
    raise SystemExit("nginx did not start")


def warm_page_cache(site: Site) -> None:
    """Reads every page once, so that the first tool does not pay for the disk."""
    for file in site.files:
        (site.root / file).read_bytes()
