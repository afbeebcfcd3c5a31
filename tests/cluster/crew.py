"""Worker processes on one store, and sites for them to crawl."""

import contextlib
import json
import tempfile
import threading
import time

import antcrawl
from antcrawl.model.body import decompress
from antcrawl.store.connect import connect_store
from tests.support.cli import finish, started
from tests.support.mongo import wait_until
from tests.support.replies import anchors

NAMES = ("w1", "w2", "w3")


class Crew(contextlib.ExitStack):
    def __init__(self, store):
        super().__init__()
        self.store = store
        self.processes, self._logs = {}, {}

    def seed(self, *urls, **options):
        assert antcrawl.crawl(list(urls), store=self.store, detach=True, **options).ending == "detached"

    def start(self, *names, flags=(), **popen):
        for name in names:
            log = self._logs[name] = self.enter_context(tempfile.NamedTemporaryFile("ab"))  # noqa: SIM115
            words = ("worker", self.store, "--name", name, "--log-format", "json", "--processes", 1, *flags)
            self.processes[name] = self.enter_context(started(*words, stderr=log, **popen))

    def start_together(self, *urls, names=NAMES, **options):
        """Seeds once the workers wait, so that the first to start does not get a head start of seconds."""
        self.start(*names)
        wait_until(lambda: all(self.events(name, "waiting") for name in names))
        self.seed(*urls, **options)

    def log(self, name):
        with open(self._logs[name].name) as file:
            return file.read()

    def events(self, name, event):
        return [line for line in map(json.loads, self.log(name).split("\n")[:-1]) if line["event"] == event]

    def workers(self):
        return {worker.name: worker for worker in antcrawl.status(self.store).workers}

    def wait_until_all_fetch(self, names=NAMES):
        wait_until(lambda: {name for name, worker in self.workers().items() if worker.fetched} >= set(names))

    def coordinator(self):
        return wait_until(lambda: next((name for name, worker in self.workers().items() if worker.coordinator), None))

    def finish(self, *names, code=0):
        for name in names or self.processes:
            assert finish(self.processes[name], timeout=120).code == code, self.log(name)


class Pace:
    """Answers slowly until it is released, so that a crawl is still under way whenever a test gets to strike."""

    def __init__(self, slow, fast=0.01):
        self.slow, self._fast, self._released = slow, fast, threading.Event()

    def release(self):
        self._released.set()

    def __call__(self, answer):
        def wait(_):
            self._released.wait(self.slow)
            time.sleep(self._fast)
            return answer

        return wait


def plant_tree(server, pages, wrap=lambda answer: answer, folder="/", fan=30):
    """Each page is linked from one other only, so a page whose links were lost takes its subtree with it."""
    for number in range(pages):
        children = range(number * fan + 1, min(pages, (number + 1) * fan + 1))
        links = anchors(folder, *(f"{folder}{child}" for child in children))
        server[f"{folder}{number or ''}"] = wrap(f"<title>Page {number}</title>{links}")


def pages_of(location):
    """What a store holds, in a form that is equal for equal crawls."""
    with contextlib.closing(connect_store(location)) as store:
        assert not store.counts().pending
        return {
            row.url: (page.status, page.title, page.location, row.links, _body(store, page.digest))
            for row in store.scan(["links"])
            if (page := row.current)
        }


def fetchers_of(location):
    with contextlib.closing(connect_store(location)) as store:
        return {row.url: row.result.worker for row in store.scan() if row.current}


def _body(store, digest):
    return digest and b"".join(decompress(store.body(digest), store.body))
