"""A link in the prop of an MDX component is checked at its own place."""

from tests.support.repositories import check_files

PAGE = """# Ants

<Props
  data={[
    { text: <b>It's <a href="./gone.md">x</a>
      <Link to="./b.md#gone">y</Link> <a href="./b.md">z</a></b> },
    { code: `<a href="./no.md">`, more: '<a href="./no.md">' }, // <a href="./no.md">
  ]}
/>

See <Tip text={<a href="./lost.md">x</a>} /> and [y](last.md).
"""


def test_links_in_props_keep_their_places():
    report = check_files({"a.mdx": PAGE, "b.md": ""})
    places = {one.raw: (one.line, one.column) for link in report.broken for one in link.sources}
    assert places == {"./gone.md": (5, 21), "./b.md#gone": (6, 7), "./lost.md": (11, 16), "last.md": (11, 50)}
