"""Real applications with planted faults, on loopback. `python -m tests.support.applications NAME` starts one by hand.

Each is filled or built once, under .cache/, and again when the files in its folder here change.
"""

import contextlib
import fcntl
import hashlib
import os
import shutil
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.mongo import free_port, wait_until

HERE = Path(__file__).parent
CACHE = (HERE.parents[2] / ".cache").resolve()
DEBIAN = CACHE / "php_applications/usr/share"
NEXT = CACHE / "nextjs/node_modules/.bin/next"
MARIADB = ["--no-defaults", "--skip-innodb", "--default-storage-engine=MyISAM", "--skip-networking"]
QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@dataclass
class Application:
    url: str
    log: Path | None = None

    def requests(self):
        """The target of each request so far. Next.js keeps no log."""
        return self.log.read_text().splitlines()


def _require(*programs):
    if not all(shutil.which(program) or Path(program).is_dir() for program in programs):
        pytest.skip("needs an application; see scripts/services/applications.sh")


def _run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def _built(name, build, cache=CACHE / "applications"):
    """Return the folder that `build` has filled from the files in `name`."""
    files = sorted(file for file in (HERE / name).rglob("*") if file.is_file())
    folder = cache / f"{name}-{hashlib.sha256(b''.join(map(Path.read_bytes, files))).hexdigest()[:12]}"
    cache.mkdir(exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "built").exists():
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(HERE / name, folder)
            build(folder)
            (folder / "built").touch()
    return folder


@contextlib.contextmanager
def _serving(command, address, **options):
    """Run a server until the block ends. `address` is its port or its socket's path."""

    def listens():
        assert server.poll() is None, f"{command[0]} has ended"
        is_port = isinstance(address, int)
        with socket.socket(socket.AF_INET if is_port else socket.AF_UNIX) as client:
            return client.connect_ex(("127.0.0.1", address) if is_port else address) == 0

    with subprocess.Popen(command, start_new_session=True, **QUIET, **options) as server:
        try:
            wait_until(listens)
            yield
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, 15)


@contextlib.contextmanager
def _mariadb(data):
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        path = f"{folder}/socket"
        command = ["mariadbd", *MARIADB, f"--datadir={data}", f"--socket={path}", "--skip-grant-tables"]
        with _serving([*command, f"--user={data.owner()}"], path):
            yield path


@contextlib.contextmanager
def _php(folder, root, port, **variables):
    port = port or free_port()
    site = Application(f"http://127.0.0.1:{port}", folder / "requests.log")
    site.log.touch()
    env = {**os.environ, "SITE_URL": site.url, "PHP_CLI_SERVER_WORKERS": "2", **variables}
    with _serving(["php", "-S", f"127.0.0.1:{port}", "-t", root, folder / "router.php"], port, env=env):
        yield site


@contextlib.contextmanager
def _copy_of(folder):
    with tempfile.TemporaryDirectory() as temporary:
        yield shutil.copytree(folder, Path(temporary, "site"))


def _fill_wordpress(folder):
    (folder / "data/wordpress").mkdir(parents=True)
    # WordPress looks for its settings beside its own files.
    (DEBIAN / "wordpress/wp-config.php").write_text("<?php require getenv('SITE_SETTINGS');\n")
    with _mariadb(folder / "data") as path:
        env = {"SITE_URL": "http://127.0.0.1", "SITE_DATABASE": path, "SITE_SETTINGS": str(folder / "settings.php")}
        _run("php", folder / "fill.php", DEBIAN / "wordpress", env={**os.environ, **env})


@contextlib.contextmanager
def wordpress(port=0, permalinks=None):
    """A blog with paged comments. wordpress/fill.php lists its faults. `permalinks` is another structure for them."""
    _require("php", "mariadbd", DEBIAN / "wordpress")
    with _copy_of(_built("wordpress", _fill_wordpress)) as folder, _mariadb(folder / "data") as path:
        variables = {"SITE_DATABASE": path, "SITE_SETTINGS": str(folder / "settings.php")}
        if permalinks is not None:
            update = f"UPDATE wp_options SET option_value = '{permalinks}' WHERE option_name = 'permalink_structure'"
            _run("mariadb", "--no-defaults", f"--socket={path}", "wordpress", "--execute", update)
        with _php(folder, DEBIAN / "wordpress", port, **variables) as site:
            yield site


def _fill_mediawiki(folder):
    scripts = DEBIAN / "mediawiki/maintenance"
    places = (f"--dbpath={folder}/data", f"--confpath={folder}/data")
    _run("php", scripts / "install.php", "--dbtype=sqlite", *places, "--pass=a long enough one", "Ants", "Admin")
    env = {**os.environ, "SITE_URL": "http://127.0.0.1", "MW_CONFIG_FILE": str(folder / "settings.php")}
    _run("php", folder / "fill.php", env={**env, "MW_INSTALL_PATH": str(scripts.parent)})


@contextlib.contextmanager
def mediawiki(port=0):
    """A wiki whose articles have histories. mediawiki/fill.php lists its faults."""
    _require("php", DEBIAN / "mediawiki")
    with (
        _copy_of(_built("mediawiki", _fill_mediawiki)) as folder,
        _php(folder, DEBIAN / "mediawiki", port, MW_CONFIG_FILE=str(folder / "settings.php")) as site,
    ):
        yield site


@contextlib.contextmanager
def nextjs(port=0):
    """A shop that streams its pages. nextjs/app/layout.js lists its faults."""
    _require(NEXT)
    env, port = {**os.environ, "NEXT_TELEMETRY_DISABLED": "1"}, port or free_port()
    folder = _built("nextjs", lambda folder: _run(NEXT, "build", cwd=folder, env=env), CACHE / "nextjs")
    with _serving([NEXT, "start", "--hostname", "127.0.0.1", "--port", str(port)], port, cwd=folder, env=env):
        yield Application(f"http://127.0.0.1:{port}")
