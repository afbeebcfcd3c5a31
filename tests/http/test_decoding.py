import gzip
import zlib

import brotli
import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from antcrawl.http.decoding import Decoder
from antcrawl.model.fetch_error import FetchError

FULL_HEADER = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\3\0a\0cname\0comment\0CC"
ENCODERS = [
    ("gzip", gzip.compress),
    ("gzip", lambda data: gzip.compress(data[:3]) + gzip.compress(data[3:])),
    ("gzip", lambda data: FULL_HEADER + gzip.compress(data)[10:] + b"\n<!-- cached -->"[: len(data) % 2 * 99]),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data)[2:-4]),
    ("br", lambda data: brotli.compress(data, quality=2)),
    ("zstd", zstandard.compress),
    ("zstd", lambda data: zstandard.compress(data[:3]) + zstandard.compress(data[3:])),
    ("gzip, br", lambda data: brotli.compress(gzip.compress(data), quality=2)),
]


def decode(name, encoded, step):
    decoder = Decoder(name)
    pieces = [piece for at in range(0, len(encoded), step) for piece in decoder.feed(encoded[at : at + step])]
    decoder.finish()
    return pieces


@given(st.sampled_from(ENCODERS), st.binary(min_size=4), st.sampled_from([1, 5000]), st.integers(1, 300))
def test_a_body_is_the_same_however_it_is_split(encoder, data, times, step):
    assert b"".join(decode(encoder[0], encoder[1](data * times), step)) == data * times


@pytest.mark.parametrize(("name", "encode"), ENCODERS)
def test_a_cut_body_is_never_taken_as_whole(name, encode):
    with pytest.raises(FetchError, match="cut off"):
        decode(name, encode(bytes(range(256)) * 9)[:-5], 50)


@pytest.mark.parametrize(("name", "encode"), ENCODERS)
def test_a_bomb_comes_in_small_pieces(name, encode):
    sizes = [len(piece) for piece in decode(name, encode(bytes(40 << 20)), 1 << 20)]
    assert sum(sizes) == 40 << 20
    assert max(sizes) <= 5 << 20
