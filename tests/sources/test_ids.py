import re

import numpy as np
from helpers import box, build, contents, frame, problems

from citygen.hashing import mix

TWO = [box(), box(x=200)]


def ids(source, top=None):
    return list(build(source, top).buildings.id)


def test_order_of_preference():
    source = frame(TWO, osm_id=["45", None], osm_way_id=[None, "45"], ref=["A", None], id=[7, 8])
    assert ids(source, {"source": {"id_tag": "ref"}}) == ["A", "way/45"]
    assert ids(source) == ["relation/45", "way/45"]
    assert ids(source[["id", "geometry"]]) == ["7", "8"]


def test_without_an_id_the_geometry_names_the_building():
    names = ids(frame(TWO, id=None))
    assert len(set(names)) == 2
    assert all(re.fullmatch("[0-9a-f]{16}", name) for name in names)
    assert ids(frame(TWO[1], id=None))[0] in names


def test_repeated_ids_get_a_suffix_even_across_cells_and_are_listed():
    source = frame([box(), box(x=5000), box(x=5000), box(x=300)], id=["a", "a", "a", "b"], floors=[1, 2, 3, 4])
    city = build(source)
    assert [re.sub("[0-9a-f]{8}", "x", name) for name in city.buildings.id] == ["a#x", "b", "a#x", "a#x-2"]
    assert city.buildings.id.is_unique
    assert [problem[1:] for problem in problems(city)] == [("repaired", "the id repeats, so it got a suffix", "a")] * 3
    assert contents(build(source[::-1])) == contents(city)


def test_mix_is_splitmix64():
    """The generator's published first outputs for seed 0. Users' picks depend on these never changing."""
    assert [int(mix(np.zeros(1, np.uint64), salt)[0]) for salt in (0, 1)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]
