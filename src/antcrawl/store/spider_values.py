"""The values in which a store knows its spider and its round."""

import os
from contextlib import suppress
from typing import NamedTuple

import msgspec

from antcrawl.store.protocol import Store

LABELS_KEY = "labels"  # This value tells `antcrawl add` which labels have a handler.
FORM_ANSWER_PREFIX = "form_answer/"  # These say, by an answer's digest, which form gave it first.
PUBLISHED_KEY = "round/published"  # This is true while no run has touched the rows since they were published.
PAGE_LIMIT_KEY = "round/page_limit"  # This is the --max-pages of the last run that entered the starts.
_SOURCE_KEY, _CONSENT_KEY = "spider", "round/consent"


class SpiderSource(NamedTuple):
    name: str  # This is the name of its file.
    code: str  # This is a digest of that file, and of the modules that it has loaded from beside it.
    folder: str = ""  # This holds the file. A store keeps it relative to itself, so that a project can be copied.

    @property
    def path(self) -> str:
        return os.path.join(self.folder, self.name)


class Consent(msgspec.Struct):
    """When the user allowed a round to count in spite of its faults. 0 stands for never."""

    run: int
    incomplete: float = 0.0
    mass_change: float = 0.0
    page_limit: float = 0.0  # This is when a lower --max-pages ended it.


def load_source(store: Store) -> SpiderSource | None:
    if not (saved := store.get_value(_SOURCE_KEY)):
        return None
    source = SpiderSource(*saved)
    return source._replace(folder=os.path.normpath(os.path.join(_folder_of(store), source.folder)))


def save_source(store: Store, source: SpiderSource) -> None:
    if source.folder and not store.shared:
        with suppress(ValueError):  # It is on another drive.
            source = source._replace(folder=os.path.relpath(source.folder, _folder_of(store)))
    store.set_value(_SOURCE_KEY, list(source))


def _folder_of(store: Store) -> str:
    return "" if store.shared else os.path.dirname(os.path.abspath(store.label))


def load_consent(store: Store, run: int) -> Consent:
    saved = store.get_value(_CONSENT_KEY)
    return msgspec.convert(saved, Consent) if saved and saved["run"] == run else Consent(run)


def save_consent(store: Store, consent: Consent) -> None:
    store.set_value(_CONSENT_KEY, msgspec.to_builtins(consent))
