import pytest

import antcrawl
from antcrawl.extract.extractor import Resource
from antcrawl.extract.registry import extract
from antcrawl.extract.rst.parser import MAX_RST_CHARACTERS
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.links import unpack_places
from tests.support.generators import repository, verdicts

TEXT = """\
Title with `a <in-title>`_
==========================

`same <same>`_ and `same <same>`__, then ``same`` `two
lines <second-line>`_ https://bare.example/a_b. named_ anonymous__ |badge|_ `<only>`_ `a <escaped\\_>`_

.. _named: https://named.example/
.. _badge:
   next-line
.. _unused: unused
__ anonymous-target

.. |badge| image:: badge.svg

*\tAfter\ta tab `a <tabbed>`_

+---------------+---------------+
| `a <cell>`_   | `a <cell>`_   |
| 蟻 `b <l>`_   | `c <right>`_  |
+---------------+---------------+

===========  ===========
`a <one>`_   `b <two>`_
===========  ===========

.. note:: `a <first-line>`_

   .. figure:: figure.png
      :target: larger.png

      `a <caption>`_

.. csv-table::

   "`a <csv>`_", b

.. raw:: html

   <p id="raw"><a href="in-html">in-html</a>

.. include:: part.rst

:field: `a <in-field>`_

term `a <in-term>`_
   Code follows::

      `a <literal>`_

.. code:: rst

   `a <code>`_

.. A comment `a <comment>`_

.. unknown::

   `a <not-shown>`_ :doc:`role`
"""
LINKS = """in-title same same second-line https://bare.example/a_b only escaped\\_ https://named.example/ next-line
anonymous-target badge.svg tabbed cell l cell right one two first-line figure.png larger.png caption csv in-html
part.rst in-field in-term"""


def places(data):
    return unpack_places(extract(Resource("file:///a/b.rst", data), "text/x-rst").links.packed_places())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_link_is_found_as_written_at_its_own_line_and_column(encoding, line_end):
    found, lines = places(TEXT.replace("\n", line_end).encode(encoding)), TEXT.split("\n")
    assert [place.raw for place in found] == LINKS.split()
    assert len({place.position for place in found}) == len(found)
    for place in found:
        assert lines[place.position[0] - 1].startswith(place.raw, place.position[1]), place


def test_a_url_may_be_wrapped():
    assert [place.raw for place in places(b"`a <https://a.example/\nb>`_")] == ["https://a.example/b"]


def test_anchors_are_githubs_and_docutils(tmp_path):
    links = dict.fromkeys(["#version-10", "#version-1-0", "#my-label", "a\\_"], "ok") | {"b.rst#gone": "broken"}
    text = ".. _My label:\n\nVersion 1.0\n===========\n\n" + " ".join(f"`a <{link}>`__" for link in links)
    assert verdicts(repository(tmp_path, {"a.rst": text, "b.rst": "", "a_": ""})) == links


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (".. antcrawl-ignore\n\n`a <a>`_\n\n`b <b>`_", ["b"]),
        (".. antcrawl-ignore-start\n\n`a <a>`_\n\n`b <b>`_\n\n.. antcrawl-ignore-end\n\n`c <c>`_", ["c"]),
        ("`a <a>`_\n\n.. antcrawl-ignore-file", []),
    ],
)
def test_comments_ignore_links(text, kept):
    assert [place.raw for place in places(text.encode())] == kept


@pytest.mark.parametrize("config", [{}, {"conf.py": ""}], ids=["github", "sphinx"])
def test_a_name_without_a_target_is_a_warning(tmp_path, config):
    files = {"index.rst": "Nests\n=====\n\nNests_ and `dry soil`_, but not a_name.", **config}
    report = antcrawl.check(repository(tmp_path, files), no_external=True)
    found = [(link.sources[0].raw, [warning.code for warning in link.warnings]) for link in report.links]
    assert found == [("dry soil", ["undefined-reference"])]


def test_a_paragraph_may_hold_thousands_of_urls():
    assert len(places(b"https://a.example/ `two\nlines <a>`__\n" * 1500)) == 3000


@pytest.mark.parametrize("text", ["a" * (MAX_RST_CHARACTERS + 1), "- " * 2000 + "a"], ids=["long", "deep"])
def test_too_much_is_refused(text):
    with pytest.raises(FetchError, match="its links were not read"):
        places(text.encode())
