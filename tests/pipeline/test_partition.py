"""Handing points, lines and polygons to cells, in one reading of their layer."""

from itertools import product

import numpy as np
import pytest
import shapely
from helpers import box, config, frame

import citygen
from citygen.partition.cells import cell_of
from citygen.partition.clipping import clip_to_cells
from citygen.sources.readers.gdal import GdalLayer


@pytest.mark.parametrize("seed", range(5))
def test_each_cell_gets_all_of_each_shape_within_its_margin(seed):
    random = np.random.default_rng(seed)
    corners = random.uniform(-180, 180, (12, 5, 2))
    polygons = shapely.make_valid(shapely.polygons(corners[8:]), method="structure")
    shapes = np.array([*shapely.points(corners[:4, 0]), *shapely.linestrings(corners[4:8]), *polygons, None])
    margins = random.choice([0.0, 4.0, 30.0], len(shapes))
    owners, keys, pieces = clip_to_cells(shapes, 50, margins, "test")
    found = {(owner, cell_of(key)): piece for owner, key, piece in zip(owners, keys.tolist(), pieces, strict=True)}
    assert len(found) == len(owners)
    for (owner, shape), cell in product(enumerate(shapes[:-1]), product(range(-6, 6), repeat=2)):
        reach = box(50, 50, 50 * cell[0], 50 * cell[1]).buffer(margins[owner], join_style="mitre")
        assert ((owner, cell) in found) == shape.intersects(reach)
        if piece := found.get((owner, cell)):
            assert (piece & reach).length == pytest.approx((shape & reach).length)
            assert (piece & reach).area == pytest.approx((shape & reach).area)


def test_a_long_diagonal_line_reaches_only_the_cells_along_it():
    line = np.array([shapely.LineString([(1, 3), (1e5 - 3, 1e5 - 1)])])
    assert len(clip_to_cells(line, 10, np.zeros(1), "test")[0]) == 2 * 10_000 - 1


def test_a_layer_is_read_once_for_buildings_and_trees(monkeypatch):
    def counted(layer, columns, *arguments, real=GdalLayer.batches):
        read.extend([columns] if columns else [])
        return real(layer, columns, *arguments)

    read = []
    monkeypatch.setattr(GdalLayer, "batches", counted)
    frame([box(), box(30, 30, 200)], building=["yes", None], natural=[None, "wood"]).to_file("in.gpkg")
    city = citygen.build("in.gpkg", config({"trees": {"variants": 1}}, vector_tag="building"), jobs=1)
    assert (len(city.buildings), len(city.trees) > 5, len(read)) == (1, True, 1)
