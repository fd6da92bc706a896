"""Inspecting builds with terrain and trees."""

import pytest
import shapely
from helpers import box, config, frame

import citygen


@pytest.mark.parametrize("buildings", [0, 1])
def test_trees_and_terrain_are_not_taken_for_buildings(buildings):
    shapes = [shapely.Point(300, 300), shapely.Point(320, 300), box()]
    source = frame(shapes, id=["t0", "t1", "hut"], natural=["tree", "tree", None], building=[None, None, "yes"])
    source[: 2 + buildings].to_file("all.gpkg")
    settings = config({"terrain": {"spacing": 100}, "trees": {"variants": 1}}, vector_tag="building")
    city = citygen.build(
        "all.gpkg", {key: one for key, one in settings.items() if buildings or key != "objects"}, jobs=1
    )

    assert city.stats("building").id.tolist() == ["hut"] * buildings
    assert city.stats("building").attrs["total"]["instances"] == 0
    assert city.stats().set_index("object").instances["trees"] == 2
    assert f"Buildings</div><div>{buildings}<" in city._repr_html_()
    assert "Trees</div><div>2<" in city._repr_html_()
    axes = city.plot("height")
    assert axes.get_xlim()[0] < city.trees.geometry.x.min() < city.trees.geometry.x.max() < axes.get_xlim()[1]
    with pytest.raises(citygen.CitygenError, match='"t0" is a tree'):
        city.building("t0")
