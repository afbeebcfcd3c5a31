"""A running `antcrawl ui`, and a plain client of it."""

import contextlib
import functools
import http.client
import json
import os
import re
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

from tests.support.cli import finish, started
from tests.support.mongo import wait_until


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Interface:
    def __init__(self, url, folder):
        parts = urlsplit(url)
        self.url, self.folder, self.host = url, folder, parts.netloc
        self.origin, self.token = f"http://{parts.netloc}", parse_qs(parts.query)["token"][0]
        self.bearer = {"Authorization": f"Bearer {self.token}"}

    @functools.cached_property
    def prefix(self):
        """The path that a browser's pages are under."""
        cookie = self.send("GET", f"/api/tool?token={self.token}", {}).headers["Set-Cookie"]
        return re.search(r"Path=([^;]*)/", cookie)[1]

    @property
    def base(self):
        return self.origin + self.prefix

    def send(self, method, path, headers=None, body=None):
        with contextlib.closing(http.client.HTTPConnection(self.host, timeout=90)) as connection:
            connection.request(method, path, body, self.bearer if headers is None else headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def get(self, path, **query):
        answer = self.send("GET", f"/api{path}?{urlencode(query)}")
        assert answer.status == 200, answer.body
        return answer.json

    def post(self, path, **fields):
        return self.send("POST", "/api" + path, self.bearer | {"Content-Type": "application/json"}, json.dumps(fields))

    def start(self, url, **fields):
        """Gives the new crawl's path."""
        answer = self.post("/crawls", url=url, **fields)
        assert answer.status == 200, answer.body
        return "/crawls/" + answer.json["crawl"]["id"]

    def settle(self, path):
        """Waits until the crawl has stopped and is indexed."""

        def settled():
            crawl = self.get(path)["crawl"]
            assert crawl["index"]["error"] is None and crawl["state"] != "unreadable", crawl
            return crawl["state"] in ("paused", "finished") and crawl["index"]["current"] and crawl

        return wait_until(settled)


@contextlib.contextmanager
def running_interface(folder, place=".", *flags):
    """On the way out it stops the server, which must have printed no traceback."""
    # One for the whole session starts before the fixture that clears the developer's own settings.
    blanks = {name: "" for name in os.environ if name.lower().endswith("_proxy") or name.startswith("ANTCRAWL_")}
    blanks |= {"ANTCRAWL_MAX_OUTAGE": "1", "ANTCRAWL_PROCESSES": "1"}
    with started("ui", place, "--port", 0, "--no-open", *flags, cwd=folder, env=blanks) as process:
        url = process.stdout.readline().decode().strip()
        assert url, finish(process)
        yield Interface(url, folder)
        process.terminate()
        assert finish(process).code == 0
