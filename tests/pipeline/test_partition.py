"""Handing points, lines and polygons to cells, in one reading of their layer."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import box, build, config, frame, manifest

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


def test_a_long_street_is_spilled_once():
    frame(shapely.LineString(np.linspace((0, 90), (40_000, 90), 5000))).to_file("streets.gpkg")
    build(box(), {"streets": {"path": "streets.gpkg"}}, out="city")
    assert sum(file.stat().st_size for file in Path("city/.citygen/spills").iterdir()) < 2 * 5000 * 16


def test_a_new_species_leaves_the_other_cells_alone():
    def inputs(first):
        source = frame([shapely.Point(x, 5) for x in (5, 505)], genus=[first, "Betula"])
        city = citygen.build(source, {"trees": {"variants": 1, "sources": {"vector_tag": "genus"}}}, jobs=1)
        return np.array([table["inputs"] for table in manifest(city)["tables"]])

    assert (inputs("Betula") == inputs("Populus")).tolist() == [False, True]


def test_trees_in_the_wrong_crs_are_told_so():
    with pytest.raises(citygen.CitygenError, match="cannot be in EPSG:4326"):
        citygen.build(frame(shapely.Point(5, 5), n=["1"]), {"trees": [{"vector_tag": "n", "crs": "EPSG:4326"}]})


def test_a_layer_is_read_once_for_buildings_and_trees(monkeypatch):
    def counted(layer, columns, *arguments, real=GdalLayer.batches):
        read.extend([columns] if columns else [])
        return real(layer, columns, *arguments)

    read = []
    monkeypatch.setattr(GdalLayer, "batches", counted)
    frame([box(), box(30, 30, 200)], building=["yes", None], natural=[None, "wood"]).to_file("in.gpkg")
    city = citygen.build("in.gpkg", config({"trees": {"variants": 1}}, vector_tag="building"), jobs=1)
    assert (len(city.buildings), len(city.trees) > 5, len(read)) == (1, True, 1)
