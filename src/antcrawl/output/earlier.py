"""Tells what antcrawl wrote earlier from the user's own files, by how each format begins or ends.

A file that is not known here counts as the user's, so a format that is missing costs a refusal and never a file.
"""

import os
import re

from antcrawl.output.formats import ALL_FORMATS

_HEAD_BYTES, _TAIL_BYTES = 2048, 65536
# These patterns know the summaries that the other commands write.
_BEGINNINGS = (
    rb'\{"store":"[^"]*","(?:scope|added)":',
    rb'\{"state":"\w+","fetched":',
    rb'\{"checked":\d+,"changed":\[',
    rb'\{"links":\[(?:\]\}\n\Z|\{"url":"[^"]*","line":)',
    rb'\{"urls":\[\{"url":"[^"]*","allowed":',
    rb"[^\n]* holds [\d,]+ URLs?\.\nScope: ",
    rb"(?:check|crawl) of [^\n]*\n\w+: [\d,]+ fetched, ",
    rb"Added [\d,]+ URLs? to ",
    rb"(?:allowed   |disallowed)  https?://",
)
_ENDINGS = (rb"Checked [\d,]+ pages?: [\d,]+ changed, [^\n]*\n",)


def is_replaceable(path: str) -> bool:
    """Tell whether writing to a file, or into a folder, can lose nothing but an earlier output."""
    if not os.path.isdir(path):
        return not os.path.lexists(path) or _is_own_output(path)
    for parent, folders, files in os.walk(path):
        if any(os.path.islink(os.path.join(parent, name)) for name in (*folders, *files)):
            return False
        if not all(_is_own_output(os.path.join(parent, name)) for name in files if not name.startswith(".")):
            return False
    return True


def _is_own_output(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open(path, "rb") as file:
            head = file.read(_HEAD_BYTES)
            file.seek(max(0, os.path.getsize(path) - _TAIL_BYTES))
            tail = file.read()
    except OSError:
        return False
    if not head:  # An export of no pages is empty, and so is many an `__init__.py`.
        return path.endswith((".json", ".jsonl", ".csv", ".sarif", ".xml"))
    # Git may have checked a committed report out with other line ends.
    head, tail = (part.replace(b"\r\n", b"\n") for part in (head, tail))
    formats = [one for table in ALL_FORMATS.values() for one in table.values()]
    beginnings = b"|".join([*_BEGINNINGS, *(one.begins for one in formats if one.begins)])
    endings = b"|".join([*_ENDINGS, *(one.ends for one in formats if one.ends)])
    # An ending must be the file's last words, since a document may quote a report and then go on.
    return bool(re.match(beginnings, head) or re.search(b"(?m)^(?:%b)\\Z" % endings, tail))


def first_keys(path: str) -> set[str]:
    """Give the JSON keys at a file's start, which tell a report from a baseline."""
    try:
        with open(path, "rb") as file:
            start = file.read(1024).replace(b"\0", b"")  # UTF-16 has these between the letters.
    except OSError:
        return set()
    return set(re.findall(r'"(\w+)"\s*:', start.decode("latin-1")))
