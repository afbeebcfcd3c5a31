"""Runs a function in a process that gets SIGKILL at a chosen write to its store.

The processes are forks of one server that has antcrawl loaded, so each costs only its work.
"""

import itertools
import multiprocessing
import os
import signal

from antcrawl.store.mongo.connection import Connection
from antcrawl.store.sqlite import file as sqlite_file

_LOADED = (
    "pytest",
    "antcrawl.api.spider",
    "antcrawl.cluster.setup",
    "antcrawl.crawling.workers.web_reader",
    "antcrawl.extract.html.extractor",
)
_DATA = ("urls", "blobs", "state", "roots")  # MongoDB's other collections are written by the clock.


def run_until_write(writes, function, *arguments):
    """Tell whether the kill came. On SQLite each statement counts as a write, so most kills fall in a transaction."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_LOADED)
    process = context.Process(target=_run, args=(writes, function, arguments), daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode in (0, -signal.SIGKILL)
    return bool(process.exitcode)


def _run(writes, function, arguments):
    made, connect, write = itertools.count(), sqlite_file.connect, Connection.write

    def count(is_write):
        if is_write and next(made) >= writes:
            os.kill(os.getpid(), signal.SIGKILL)

    def connect_and_watch(*given):
        connection = connect(*given)
        connection.set_trace_callback(lambda statement: count(not statement.lstrip().startswith("SELECT")))
        return connection

    def watch_and_write(self, name, requests, *rest, **more):
        count(name in _DATA and requests)
        return write(self, name, requests, *rest, **more)

    sqlite_file.connect, Connection.write = connect_and_watch, watch_and_write
    function(*arguments)
