"""A small sample of a page's own text, from which the overlap of two texts can be estimated.

It holds the smallest hashes of the text's 16-byte shingles. Case, spaces and punctuation do not count, since a new
template or Markdown parser changes them. No store keeps a sketch, so the method may change freely.
"""

import re
import string

import numpy as np
from turbohtml import Node

SKETCH_SIZE = 256
_MOST_BYTES = 1 << 20
_SHINGLE = 16
_IGNORED = (string.whitespace + string.punctuation).encode()
_TYPOGRAPHY = re.compile(rb"\xe2\x80.|\xc2[\xa0-\xbf]", re.DOTALL)  # These are quotes, dashes, pilcrows and the like.
_MIX = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F), np.uint64(32)


def sketch_of(root: Node) -> bytes:
    """Give the sorted 32-bit hashes for a page's `own_root`. This removes its lists of links, which may be menus."""
    for link in root.select("li > a"):
        link.extract()
    text = root.text[:_MOST_BYTES].encode(errors="replace").lower().translate(None, _IGNORED)
    if not text.isascii():
        text = _TYPOGRAPHY.sub(b"", text)
    if len(text) < _SHINGLE:
        return b""
    first, second, half = _MIX
    words = np.ndarray((len(text) - 7,), "<u8", text, strides=(1,))
    hashes = words[:-8] * first
    hashes ^= hashes >> half
    hashes += words[8:]
    hashes *= second
    hashes ^= hashes >> half
    hashes *= first
    ordered = (hashes >> half).astype(np.uint32)
    ordered.sort()
    return np.concatenate((ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]))[:SKETCH_SIZE].tobytes()
