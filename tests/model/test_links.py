from hypothesis import given, seed
from hypothesis import strategies as st

from antcrawl.model.links import LinkColumns, Place, pack_numbers, pack_places, pack_positions, unpack_places
from antcrawl.model.packing import pack

INDEXES = st.sampled_from([0, 1, 2, 3, 4, 5, 256, 257, 65_536])  # the bytes of some straddle two others


@seed(1)
@given(st.lists(INDEXES, max_size=12), st.none() | st.sets(INDEXES))
def test_the_places_of_some_targets_are_found_wherever_they_stand(indexes, wanted):
    places = [Place(one, str(at), (at + 1, 7), "a", f"{one}#{at}", "a b" * (at % 2)) for at, one in enumerate(indexes)]
    image = Place(1, "", None, "img", "1", "")
    raws, texts = "".join(f"{place.raw} " for place in places), "\0".join(place.text for place in places)
    columns = LinkColumns(pack_numbers(indexes), " " + raws, pack_positions([one.position for one in places]), texts)
    expected = [place for place in (image, *places) if wanted is None or place.target in wanted]
    assert unpack_places(pack_places([image], columns), wanted) == expected


def test_places_of_format_1_are_read():
    positions = bytes([3, 0, 0, 0, 9, 0, 0, 0]) + bytes(8) + bytes([4, 0, 0, 0, 0, 0, 0, 0])
    stored = pack([{"a.html": 1, "": 0}, " a.html#x #top a.html ", positions, "A\0Top\0", []])
    assert unpack_places(stored, {1}) == [
        Place(1, "x", (3, 9), "a", "a.html#x", "A"),
        Place(1, "", (4, 0), "a", "a.html", ""),
    ]
    assert unpack_places(stored)[1] == Place(0, "top", None, "a", "#top", "Top")
