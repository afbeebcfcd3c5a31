"""The html5lib encoding cases, through the code that reads pages."""

import pytest

from antcrawl.extract.html.tree import parse_tree
from tests.support.conformance import conformance_path


@pytest.mark.parametrize(("name", "count"), [("tests1.dat", 59), ("tests2.dat", 22), ("test-yahoo-jp.dat", 1)])
def test_pages_are_read_in_the_encoding_that_browsers_choose(name, count):
    blocks = (conformance_path("html5lib-encoding") / name).read_bytes().split(b"#data\n")[1:]
    wrong = []
    for block in blocks:
        data, _, expected = block.partition(b"\n#encoding\n")
        found = parse_tree(data).encoding.lower()
        if found != expected.split()[0].decode().lower():
            wrong.append((data[:80], found, expected))
    assert len(blocks) == count
    assert wrong == []
