"""Our array reader against GEOS."""

import numpy as np
import pyarrow as pa
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from citygen.sources.wkb import read_wkb

HOLED = shapely.box(0, 0, 9, 9) - shapely.box(1, 1, 2, 2) - shapely.box(4, 4, 6, 5)
MULTI = shapely.MultiPolygon([shapely.box(20, 0, 21, 1), HOLED, shapely.box(30, 0, 31, 1)])
NESTED = shapely.GeometryCollection([shapely.Point(0, 0), shapely.GeometryCollection([MULTI])])
SHAPES = [HOLED, None, MULTI, shapely.Point(1, 2), shapely.Polygon(), NESTED, shapely.MultiPolygon()]
POLYGONS = [shapely.MultiPolygon([HOLED]), None, MULTI, None, None, MULTI, None]


def read(blobs):
    return [None if shape.is_empty else shape for shape in read_wkb(pa.array(blobs, pa.binary())).to_shapely()]


@pytest.mark.parametrize("flavor", ["iso", "extended"])
@pytest.mark.parametrize("byte_order", [0, 1])
@pytest.mark.parametrize("lift", [shapely.force_2d, shapely.force_3d])
def test_every_encoding(flavor, byte_order, lift):
    assert read(shapely.to_wkb(lift(SHAPES), byte_order=byte_order, flavor=flavor)) == POLYGONS


def test_measures_and_srids():
    measured = shapely.from_wkt("POLYGON ZM ((0 0 1 2, 4 0 1 2, 4 3 1 2, 0 0 1 2))")
    blobs = [shapely.to_wkb(measured, output_dimension=4, flavor=flavor) for flavor in ("iso", "extended")]
    blobs.append(shapely.to_wkb(shapely.set_srid(measured, 3067), include_srid=True))
    assert read(blobs) == [shapely.MultiPolygon([shapely.Polygon([(0, 0), (4, 0), (4, 3)])])] * 3


def test_a_slice_of_a_column():
    footprints = read_wkb(pa.array(shapely.to_wkb(SHAPES), pa.large_binary())[2:3])
    assert list(footprints.to_shapely()) == [MULTI]


@given(st.lists(st.tuples(st.integers(0, len(MULTI.wkb) - 1), st.integers(0, 255)), max_size=3), st.integers(0, 600))
def test_a_damaged_geometry_never_harms_its_neighbours(changes, length):
    damaged = bytearray(MULTI.wkb)
    for position, value in changes:
        damaged[position] = value
    footprints = read_wkb(pa.array([HOLED.wkb, bytes(damaged[:length]), MULTI.wkb]))
    assert list(footprints.take(np.array([0, 2])).to_shapely()) == [POLYGONS[0], MULTI]
