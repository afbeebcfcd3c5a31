"""Real MongoDB servers on loopback, for tests and benchmarks."""

import contextlib
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

from pymongo import MongoClient
from pymongo.errors import PyMongoError

_INSTALLED = Path(__file__).resolve().parents[2] / ".cache/mongodb/bin"


def find_program(name):
    return shutil.which(name) or shutil.which(name, path=_INSTALLED)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, patience=90):
    """Gives the first true value of `condition()`."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


class Mongod(contextlib.AbstractContextManager):
    """Starts at once; entering waits until it answers."""

    def __init__(self, folder, *flags, program="mongod"):
        self.folder, self.port = Path(folder), free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self._command = [find_program(program), "--bind_ip", "127.0.0.1", "--port", str(self.port), *flags]
        self._command += ["--nounixsocket", "--setParameter", "diagnosticDataCollectionEnabled=false"]
        if program == "mongod":
            self._command += ["--dbpath", str(self.folder), "--wiredTigerCacheSizeGB", "0.25"]
        self.client = MongoClient(self.address, directConnection=True, serverSelectionTimeoutMS=500)
        self.start()

    def __enter__(self):
        try:
            wait_until(self.hello)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.client.close()
        self.kill()

    def start(self):
        with open(self.folder / "log", "ab") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, stdin=subprocess.DEVNULL)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def hello(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
        with contextlib.suppress(PyMongoError):
            return self.client.admin.command("hello")
        return {}

    def new_store(self):
        return f"mongodb://{self.address}/crawl_{os.urandom(4).hex()}"


@contextlib.contextmanager
def replica_set(folder, size, *flags, name="set"):
    """Gives the members, once one is primary."""
    with contextlib.ExitStack() as stack:
        flags = ("--replSet", name, "--oplogSize", "64", *flags)
        members = [stack.push(Mongod(Path(folder) / f"{name}{at}", *flags)) for at in range(size)]
        for member in members:
            wait_until(member.hello)
        hosts = [{"_id": at, "host": member.address} for at, member in enumerate(members)]
        settings = {"electionTimeoutMillis": 2_000, "heartbeatIntervalMillis": 500}
        config = {"_id": name, "members": hosts, "settings": settings, "configsvr": "--configsvr" in flags}
        members[0].client.admin.command("replSetInitiate", config)
        wait_until(lambda: primary_of(members))
        yield members


def primary_of(members):
    return next((member for member in members if member.hello().get("isWritablePrimary")), None)
