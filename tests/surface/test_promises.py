"""Names, arguments, flags, routes and JSON keys are added to, and never renamed or removed."""

import pytest

from tests.surface.facts import PARTS, promised


@pytest.mark.parametrize("part", PARTS)
def test_all_that_was_promised_still_holds(part):
    assert promised(part)
    assert sorted(promised(part) - set(PARTS[part]())) == []
