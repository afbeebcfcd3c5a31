import json
import subprocess

import pytest

from tests.support.generators import assert_agrees_with_build, repository, verdicts

CELL = """(in-notebook)=
# Get data

[good from-notebook](dry-soil) {doc}`good notebook-role <index>` [dead from-notebook](guide/gone.rst)
"""
NOTEBOOK = {
    "cells": [{"cell_type": "markdown", "metadata": {}, "source": CELL.splitlines(keepends=True)}],
    "metadata": {},
    "nbformat": 4,
    "nbformat_minor": 4,
}
SITE = {
    "docs/data.ipynb": json.dumps(NOTEBOOK, indent=1),
    "docs/conf.py": """extensions = ['myst_nb']
nb_execution_mode = 'off'
extensions += ['sphinx.ext.extlinks']
html_static_path = ['_static']
html_extra_path = ['extra']
exclude_patterns = ['drafts/*']
myst_heading_anchors = 2
myst_enable_extensions = ['colon_fence']
extlinks = {'page': ('guide/%s.html', '%s')}
""",
    "docs/index.rst": """Start
=====

.. toctree::

   good entry <guide/nests>
   notes

:doc:`good climbing <../notes>`
:doc:`good doc <guide/nests>` :doc:`good markdown </notes>` :ref:`good label <Dry-Soil>`
:ref:`good included-label <changes>` :ref:`good myst-label <food>` :term:`good term <Worker ant>`
:download:`good download <../data.csv>` :page:`good extlink <nests>` :page:`dead extlink <gone>`
`good page <guide/nests.html>`_ `dead page <guide/gone.html>`_ `dead source <guide/nests.rst>`_
`good heading <guide/nests.html#the-vec-t-type>`_ `dead heading <guide/nests.html#the-vect-type>`_
`good label-id <guide/nests.html#dry-soil>`_ `good included-heading <guide/nests.html#version-1-0>`_
`good term-id <guide/nests.html#term-Worker-ant>`_ `good myst-id <notes.html#seeds-0-9-mm>`_
`good static <_static/a.txt>`_ `dead static <_static/gone.txt>`_ `good extra <ants.txt>`_
`dead excluded <drafts/a.html>`_ `dead uncopied <ant.png>`_ `good named`_
:term:`good other-script <蚂蚁>` `good spelt-id <guide/nests.html#term-Grosze-Ameise>`_
:ref:`good notebook-label <in-notebook>` `good notebook-id <data.html#get-data>`_ `dead notebook-id <data.html#gone>`_

.. _good named: notes.html

.. versionadded:: 1.0
   `dead in-directive <gone.html>`_

.. code-block:: rst

   `code <gone.html>`_

.. image:: /ant.png
   :alt: good image

.. image:: gone.png
   :alt: dead image
""",
    "docs/guide/nests.rst": """.. _dry-soil:

The ``Vec<T>`` type
===================

.. glossary::

   Worker ant
      Digs.

   蚂蚁
      An ant.

   Große Ameise
      A large one.

.. include:: ../../CHANGES.rst
""",
    "CHANGES.rst": ".. _changes:\n\nVersion 1.0\n-----------\n\n:doc:`good from-include <nests>`\n",
    "docs/notes.md": """# Notes

(food)=
(notes/food)=
## Seeds 0.9 mm

[good file](guide/nests.rst) [good name](guide/nests) [good bare-label](dry-soil) [good hash-label](#changes)
[good slashed](notes/food)
[good slug](#seeds-09-mm) [dead slug](#gone) [dead file](gone.md) [good offered](../data.csv)
{doc}`good role <guide/nests>` {ref}`good ref-role <food>` `` {doc}`gone` ``

:::{note}
[dead in-note](lost.md)
:::

````{admonition} Title
:class: tip

[good in-admonition](index.rst)

```python
[code](gone.md)
```
````

```{image} ant.png
:alt: good myst-image
```

```{eval-rst}
:doc:`good in-rst <index>`
```

% [comment](gone.md)
""",
    "docs/drafts/a.rst": "A\n=\n",
    "docs/_static/a.txt": "",
    "docs/extra/ants.txt": "",
    "docs/ant.png": "",
    "data.csv": "",
}


@pytest.mark.service
def test_verdicts_equal_those_on_the_built_site(tmp_path):
    assert_agrees_with_build(tmp_path, SITE, ["sphinx-build", "-q", "docs", "built"], "built", config="docs")


def check(folder, conf, index, **more):
    return verdicts(repository(folder, {"docs/conf.py": conf, "docs/index.rst": index, **more}))


def test_a_name_that_leads_nowhere_is_broken(tmp_path):
    """Sphinx warns of these and leaves plain text, so its output has no link to compare."""
    index = ":doc:`a` :ref:`b` :term:`c` :term:`蜜蜂` :download:`d.zip` :class:`E` :ref:`!f`\n"
    index += "\n.. toctree::\n\n   g\n   self\n   x/*\n"
    index += "\n.. include:: h.rst\n\n.. literalinclude:: i.py\n"
    index += "\n.. glossary::\n\n   蚂蚁\n      An ant.\n"
    notes = {"docs/notes.md": "{doc}`j` [k](k)\n\n```{toctree}\n:hidden:\nl\n```\n\n```{include} m.md\n```\n"}
    names = ["a", "b", "c", "蜜蜂", "d.zip", "g", "h.rst", "i.py", "j", "k", "l", "m.md"]
    assert check(tmp_path, "extensions = ['myst_parser']", index, **notes) == dict.fromkeys(names, "broken")


def test_what_extensions_may_make_is_unverified(tmp_path):
    conf = (
        "extensions = ['sphinx.ext.autosummary', 'sphinx.ext.intersphinx']\nintersphinx_mapping = {'py': (URL, None)}"
    )
    index = """:doc:`py:library/os` :ref:`elsewhere` :doc:`api/ants.Nest` :doc:`written` :doc:`gone`
`a <#ants.Nest.dig>`_ `b <#gone>`_ `c <genindex.html>`_

.. autoclass:: Nest

.. autosummary::
   :toctree: api
"""
    unverified = ["py:library/os", "elsewhere", "api/ants.Nest", "written", "#ants.Nest.dig", "genindex.html"]
    expected = dict.fromkeys(unverified, "unverified") | {"gone": "broken", "#gone": "broken"}
    assert check(tmp_path, conf, index, **{".gitignore": "docs/written.rst"}) == expected


def test_nbsphinx_lets_a_link_name_a_source(tmp_path):
    links = {"a.ipynb#Get-data": "ok", "index.rst#Dry-Soil": "ok", "a.ipynb#Gone": "broken", "gone.ipynb": "broken"}
    index = "Dry Soil\n========\n\n" + " ".join(f"`a <{link}>`__" for link in links)
    notebook = json.dumps({"cells": [{"cell_type": "markdown", "source": "# Get data"}]})
    assert check(tmp_path, "extensions = ['nbsphinx']", index, **{"docs/a.ipynb": notebook}) == links


def test_a_notebook_may_have_another_format(tmp_path):
    conf = "extensions = ['myst_nb']\nnb_custom_formats = {'.Rmd': ['jupytext.reads', {}]}"
    assert check(tmp_path, conf, ":doc:`a` :ref:`b`", **{"docs/a.Rmd": "(b)=\n# A"}) == {"a": "ok", "b": "ok"}


def test_headings_are_labels_with_autosectionlabel(tmp_path):
    conf = "extensions = ['sphinx.ext.autosectionlabel']\nautosectionlabel_prefix_document = True"
    found = check(tmp_path, conf, "Dry soil\n========\n\n:ref:`index:Dry soil` :ref:`Dry soil`")
    assert found == {"index:Dry soil": "ok", "Dry soil": "broken"}


def test_the_config_is_not_run_and_nothing_outside_the_repository_is_included(tmp_path):
    (tmp_path / "outside.rst").write_text(".. _outside:\n\nText\n")
    conf = f"open({str(tmp_path / 'ran')!r}, 'w')"
    found = check(
        tmp_path / "repository", conf, ".. include:: ../../outside.rst\n.. include:: index.rst\n\n:ref:`outside`"
    )
    assert found == {"../../outside.rst": "unverified", "index.rst": "ok", "outside": "broken"}
    assert not (tmp_path / "ran").exists()


def test_a_readme_that_a_page_includes_stays_githubs(tmp_path):
    more = {"README.rst": "`terms <LICENSE>`_", "LICENSE": ""}
    assert check(tmp_path, "print 'old'", ".. include:: ../README.rst", **more) == {
        "../README.rst": "ok",
        "LICENSE": "ok",
    }


def test_a_misspelt_or_lost_label_is_broken_in_spite_of_intersphinx(tmp_path):
    def git(*words):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words], cwd=tmp_path, check=True)

    conf = "extensions = ['sphinx.ext.intersphinx']\nintersphinx_mapping = {'py': (URL, None)}"
    labels = ["dry-soil", "whatsnew-2", "committed", "staged"]
    check(tmp_path, conf, "".join(f".. _{label}:\n\nText\n\n" for label in labels))
    git("init", "-q")
    broken, unverified = ["dry-siol", "dry_soil", "committed", "staged"], ["whatsnew-3", "tut-classes"]
    links = " ".join(f":ref:`{label}`" for label in broken + unverified)
    for kept in labels[:2] + labels[3:], labels[:2]:
        git("add", ".")
        git("commit", "-qm", "Edit")
        (tmp_path / "docs/index.rst").write_text("".join(f".. _{label}:\n\nText\n\n" for label in kept) + links)
    git("add", ".")
    assert verdicts(tmp_path) == dict.fromkeys(broken, "broken") | dict.fromkeys(unverified, "unverified")
