"""Trees keep off streets, rails and water."""

import numpy as np
import pytest
import shapely
from helpers import EAST, NORTH, box, contents
from made_town import HOUSE, MAIN, TOWN, build_town, tree

POINTS = {"sources": [{"vector_tag": "natural=tree", "species": "poplar"}], "variants": 1, "lod": False}
WOODS = POINTS | {"sources": [{"vector_tag": "natural=wood", "species": "poplar", "spacing": 4}]}


def places(city):
    return city.trees.set_index("id").get_coordinates() - [EAST, NORTH]


def test_a_mapped_tree_moves_to_the_edge_or_is_listed():
    """The carriageway runs from y = 246 to 254, and the pond from y = 300 to 340."""
    mapped = {
        "sidewalk": (400, 255),
        "lane": (420, 252.2),
        "rails": (600, 149.6),
        "shore": (350, 338),
        "deep": (350, 320),
    }
    city = build_town([*TOWN, *(tree(name, *xy) for name, xy in mapped.items())], trees=POINTS)
    found = places(city)
    assert set(found.index) == mapped.keys() - {"deep"}
    assert found.loc["sidewalk"].tolist() == pytest.approx([400, 255])
    assert 254.4 < found.y["lane"] <= 255
    assert 146 < found.y["rails"] < 150 - 1.3  # beyond the end of a sleeper
    assert 340 < found.y["shore"] <= 341.01
    assert city.problems.set_index("id")[["action", "reason"]].T.to_dict("list") == {
        "lane": ["repaired", "it stood on a street, and was moved to the edge"],
        "rails": ["repaired", "it stood on a railway, and was moved to the edge"],
        "shore": ["repaired", "it stood in water, and was moved to the edge"],
        "deep": ["skipped", "it stands in water"],
    }


def test_a_wood_leaves_room_for_all_that_lies_in_it():
    others = [
        ("wood", box(150, 220, 300, 130), {"natural": "wood"}),
        ("cars", box(30, 30, 400, 180), {"amenity": "parking"}),
        ("path", shapely.LineString([(300, 280), (450, 280)]), {"highway": "footway"}),
        ("tunnel", shapely.LineString([(300, 225), (450, 225)]), {"highway": "primary", "tunnel": "yes"}),
    ]
    city = build_town([*TOWN, *others], trees=WOODS)
    x, y = places(city).to_numpy().T
    assert len(x) > 0.6 * 150 * 220 / (4 * 4)
    for middle, half_width in (250, 4 + 3), (150, 1.3 + 2.5), (280, 2):  # each with its verge
        assert half_width < np.abs(y - middle).min() < half_width + 3
    assert not shapely.intersects_xy(box(60, 40, 320, 300) | box(30, 30, 400, 180), x, y).any()
    assert np.abs(y - 225).min() < 1
    assert "trees" not in {table.kind for table in city._report.manifest.tables if table.skipped}


def test_a_moved_street_moves_its_trees_as_a_clean_build_would():
    trees, moved = (
        [tree("a", 420, 252), tree("b", 420, 232)],
        ("main", shapely.LineString([(300, 230), (700, 230)]), MAIN[2]),
    )
    assert places(build_town([HOUSE, MAIN, *trees], out="city", trees=POINTS)).y["b"] == pytest.approx(232)
    city = build_town([HOUSE, moved, *trees], out="city", trees=POINTS)
    assert places(city).y["a"] == pytest.approx(252)
    assert places(city).y["b"] > 234
    assert contents(city) == contents(build_town([HOUSE, moved, *trees], trees=POINTS))
