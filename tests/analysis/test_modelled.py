"""Costs and drawings of buildings that a ruleset has modelled."""

from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import box, frame
from rulesets import modelled, save_block

BOX_TRIANGLES, BOX_AREA = 12, 2 * (5 * 4 + 5 * 0.2 + 4 * 0.2)  # of the mesh, scaled to a bay of 5 by 4 m


def bays(instancing):
    """Two houses of one floor, 4 m high, with a box in each 5 m of wall: six and eight of them."""
    walls = {"repeat": {"axis": "x", "max": 5, "each": {"mesh": "block"}}}
    source = frame([box(10, 5), box(15, 5, x=130)], floors=[1, 1])
    return modelled(walls, source, {"meshes": save_block()}, instancing=instancing)


@pytest.mark.parametrize("instancing", [False, True])
def test_stats_count_every_copy(instancing):
    city = bays(instancing)
    shell = 2 + 4 * 2  # the roof, and the foundation under each wall
    buildings = city.stats("building").set_index("id").sort_index()
    assert buildings.triangles.tolist() == [6 * BOX_TRIANGLES + shell, 8 * BOX_TRIANGLES + shell]
    assert buildings.instances.tolist() == ([6, 8] if instancing else [0, 0])
    [mesh] = city.stats("material").query("material.str.startswith('block')").itertuples()
    assert (mesh.triangles, mesh.draw_calls, mesh.instances) == (14 * BOX_TRIANGLES, 1, 14 * instancing)
    assert city.stats("tile").triangles.tolist() == [14 * BOX_TRIANGLES + 2 * shell]


@pytest.mark.parametrize(("instancing", "band"), [(False, "mesh"), (True, "instance")])
def test_meshes_lie_on_their_walls(instancing, band):
    house = bays(instancing).building("b0")
    meshes = house.shells[house.shells.band == band]
    assert house.shells.wall.nunique() == 4
    assert sorted(meshes.wall) == [0, 1, 2, 3]
    assert (meshes.triangles.sum(), meshes.area.sum()) == (6 * BOX_TRIANGLES, pytest.approx(6 * BOX_AREA, abs=0.01))
    assert set(zip(meshes.bottom, meshes.top, strict=True)) == {(0, 4)}
    np.testing.assert_allclose(house.to_trimesh().bounds, [[99.8, -2, -105.2], [110.2, 4, -99.8]], atol=1e-3)
    texts = [element.text for element in ElementTree.fromstring(house.to_svg()).iterfind(".//{*}text")]
    assert (texts.count("10 m"), texts.count("5 m"), band in texts) == (2, 2, True)
