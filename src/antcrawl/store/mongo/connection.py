"""Reaching the database, and retrying through its restarts and elections.

Whatever is passed to `Connection.attempt` may run more than once, also after it has taken effect.
"""

import re
import threading
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import parse_qs

from bson.errors import BSONError
from pymongo import MongoClient, ReadPreference, errors
from pymongo.collection import Collection

from antcrawl.model.errors import StoreError

T = TypeVar("T")
Document = dict[str, Any]

_OLDEST_WIRE_VERSION = 21  # MongoDB 7.0, for bitwise expressions
_DUPLICATE_KEY = 11000
_UNAUTHORIZED, _AUTHENTICATION_FAILED = 13, 18
# A node is unreachable, shutting down, stepping down or not yet elected, or a cursor went with it.
_PASSING_CODES = frozenset({6, 7, 43, 64, 89, 91, 133, 175, 189, 237, 262, 9001, 10107, 11600, 11602, 13435, 13436})
_RETRY_SECONDS = 0.2
_DEFAULTS: dict[str, Any] = {
    "w": "majority",
    "serverSelectionTimeoutMS": 4_000,
    "connectTimeoutMS": 4_000,
    "appname": "antcrawl",
}


class Connection:
    def __init__(self, url: str, patience: float) -> None:
        """`patience` is how many seconds of outage to wait out, once the database has answered."""
        self.label = label_of(url)
        self.patience = 0.0
        self.on_outage: Callable[[str], None] = lambda why: None  # called by each thread that meets one
        self._closed = threading.Event()
        self._client = self._make_client(url)
        try:
            self._database = self._client.get_default_database(read_preference=ReadPreference.PRIMARY)
        except (errors.ConfigurationError, errors.InvalidName):
            self.close()
            raise StoreError(f"{self.label} names no database; write it as mongodb://HOST/NAME") from None
        try:
            if self.attempt(lambda: self._database.command("hello"))["maxWireVersion"] < _OLDEST_WIRE_VERSION:
                raise StoreError(f"cannot use {self.label}: MongoDB 7.0 or newer is needed")
        except BaseException:
            self.close()
            raise
        self.patience = patience

    def __getitem__(self, name: str) -> Collection[Document]:
        return self._database[name]

    def attempt(self, work: Callable[[], T]) -> T:
        failing_since = None
        while True:
            try:
                return work()
            except (errors.PyMongoError, BSONError) as error:
                if failing_since is None and self.patience and _is_passing(error):
                    self.on_outage(self._explain(error))
                failing_since = failing_since or time.monotonic()
                too_long = time.monotonic() - failing_since >= self.patience  # which another thread may shorten
                if not _is_passing(error) or too_long or self._closed.wait(_RETRY_SECONDS):
                    raise StoreError(self._explain(error)) from None

    def find(self, name: str, query: Mapping[str, Any], fields: Any = None, **options: Any) -> list[Document]:
        return self.attempt(lambda: list(self[name].find(query, fields, **options)))

    def get(self, name: str, key: object) -> Document | None:
        return self.attempt(lambda: self[name].find_one({"_id": key}))

    def aggregate(self, name: str, pipeline: Sequence[Document], **options: Any) -> list[Document]:
        return self.attempt(lambda: list(self[name].aggregate(pipeline, **options)))

    def write(self, name: str, operations: Sequence[Any], ordered: bool = False) -> set[int]:
        """One bulk write. Return the positions of the operations that met a duplicate key."""

        def send() -> set[int]:
            try:
                self[name].bulk_write(operations, ordered=ordered)
            except errors.BulkWriteError as error:
                if any(fault["code"] != _DUPLICATE_KEY for fault in _faults(error)):
                    raise
                return {fault["index"] for fault in _faults(error)}
            return set()

        return self.attempt(send) if operations else set()

    def collection_names(self) -> list[str]:
        return self.attempt(self._database.list_collection_names)

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _make_client(self, url: str) -> "MongoClient[Document]":
        given = {name.lower() for name in parse_qs(url.partition("?")[2])}
        defaults = {name: value for name, value in _DEFAULTS.items() if name.lower() not in given}
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", UserWarning)  # the driver only warns of a mistyped option
                warnings.filterwarnings("ignore", "You appear to be connected")
                return MongoClient(url, **defaults)
        except (errors.PyMongoError, ValueError, OSError, UserWarning) as error:
            # The driver's message may quote a password that it took for a host or a port.
            badly_escaped = "@" in url and isinstance(error, ValueError | errors.InvalidURI)
            why = "check its form, and percent-encode the user name and password" if badly_escaped else error
            raise StoreError(f"{self.label} is not a usable MongoDB URL: {why}") from None

    def _explain(self, error: Exception) -> str:
        if isinstance(error, errors.ConnectionFailure):
            return f"cannot reach {self.label}: {str(error).partition(' (configured')[0].partition(', Timeout:')[0]}"
        if isinstance(error, errors.BulkWriteError):
            return f"cannot write to {self.label}: {_faults(error)[0].get('errmsg')}"
        if isinstance(error, errors.OperationFailure):
            if error.code == _AUTHENTICATION_FAILED:
                return f"cannot log in to {self.label}: authentication failed (wrong user name, password or authSource)"
            if error.code == _UNAUTHORIZED:
                return f"cannot use {self.label}: not authorized; name a user with the readWrite role in the URL"
        return f"cannot use {self.label}: {str(error).partition(', full error')[0]}"


def label_of(url: str) -> str:
    """The URL without its options, which may hold secrets, and with its password masked."""
    scheme, _, rest = url.partition("://")
    userinfo, at, place = rest.rpartition("@")
    if re.search(r"/[^?]*\?\w+=", userinfo):
        return f"{scheme}://{rest.partition('?')[0]}"  # that @ is in an option
    user, colon, _ = userinfo.partition(":")
    return f"{scheme}://{user}{colon and ':***'}{at}{place.partition('?')[0]}"


def _faults(error: errors.BulkWriteError) -> list[Document]:
    return [*error.details.get("writeErrors", ()), *error.details.get("writeConcernErrors", ())]


def _is_passing(error: Exception) -> bool:
    if isinstance(error, errors.BulkWriteError):
        return all(fault["code"] in _PASSING_CODES or fault["code"] == _DUPLICATE_KEY for fault in _faults(error))
    if isinstance(error, errors.OperationFailure):
        return error.code in _PASSING_CODES or error.has_error_label("RetryableWriteError")
    return isinstance(error, errors.ConnectionFailure)
