"""Warnings of rough datum shifts. The accuracies and grids are those of the EPSG registry."""

import warnings

import geopandas
import numpy as np
import pytest
import shapely
from helpers import build
from pyproj import Transformer
from pyproj.transformer import TransformerGroup
from rasterio import Affine
from rasters import write

from citygen.sources.datums import shift_warning

LONDON, WUHAN, NEW_YORK = (-0.1, 51.5), (114.3, 30.6), (-74.0, 40.7)
with warnings.catch_warnings(action="ignore"):
    without_grids = pytest.mark.skipif(TransformerGroup(27700, 4326).best_available, reason="OSTN15 is installed")


@without_grids
@pytest.mark.parametrize(
    ("source", "target", "place", "words"),
    [
        (27700, 4326, LONDON, ["good to 2 m", "pyproj sync --file uk_os_OSTN15_NTv2_OSGBtoETRS.tif"]),
        (4326, 27700, LONDON, ["uk_os_OSTN15"]),
        (2383, 32650, WUHAN, ["ballpark", "no grid"]),
        (26718, 26918, NEW_YORK, ["pyproj sync --file us_noaa_"]),
    ],
)
def test_rough_shifts(source, target, place, words):
    warning = shift_warning(f"EPSG:{source}", f"EPSG:{target}", *place)
    assert [word for word in words if word not in warning] == []


@pytest.mark.parametrize(
    ("source", "target", "place"),
    [
        ("EPSG:25832", "EPSG:4326", (9, 49)),
        ("EPSG:2263", "EPSG:32618", NEW_YORK),
        ("EPSG:6539", "EPSG:26918", NEW_YORK),
        ("EPSG:7855", "EPSG:3857", (145, -37.8)),
        ("EPSG:4490", "EPSG:32650", WUHAN),
        ("EPSG:28992", "EPSG:4326", (4.4, 52)),
        ("EPSG:2056", "EPSG:4326", (7.4, 47)),
        ("EPSG:4277", "EPSG:27700", LONDON),
        ("EPSG:4610", "EPSG:2383", WUHAN),
        ("+proj=longlat +ellps=airy +towgs84=446,-125,542", "EPSG:32630", LONDON),
    ],
)
def test_no_false_alarm(source, target, place):
    assert shift_warning(source, target, *place) is None


def shifts(action):
    with warnings.catch_warnings(record=True, action="always") as caught:
        action()
    return [str(one.message) for one in caught if "datum shift" in str(one.message)]


def house(crs, place):
    x, y = Transformer.from_crs(4326, crs, always_xy=True).transform(*place)
    return geopandas.GeoDataFrame(geometry=[shapely.box(x, y, x + 20, y + 10)], crs=crs)


@without_grids
def test_a_build_warns_of_each_input_that_is_shifted():
    source = house(27700, LONDON)
    write(np.ones((9, 9)), transform=Affine(0.01, 0, -0.15, 0, -0.01, 51.55), crs="EPSG:4326")
    geopandas.GeoDataFrame({"natural": ["tree"]}, geometry=[shapely.Point(-0.1005, 51.5)], crs=4326).to_file("t.gpkg")
    (warning,) = shifts(lambda: build(source, {"area": [-0.2, 51.4, 0, 51.6]}))
    assert "longitude and latitude" in warning and "OSTN15" in warning
    for top, name in [
        ({"crs": "EPSG:32630"}, "EPSG:27700 to EPSG:32630"),
        ({"elevation": {"dem": "dem.tif"}}, "elevation.dem"),
        ({"trees": {"sources": [{"path": "t.gpkg"}]}}, "t.gpkg"),
    ]:
        (warning,) = shifts(lambda top=top: build(source, top))
        assert name in warning and "OSTN15" in warning


def test_a_ballpark_is_warned_of_for_an_area_and_on_the_globe():
    source = house(2383, WUHAN)
    (warning,) = shifts(lambda: build(source, {"area": [114.2, 30.5, 114.4, 30.7]}))
    assert "area" in warning and "ballpark" in warning
    built, exported = shifts(lambda: build(source).export("3dtiles", "globe"))
    assert "manifest" in built and "ballpark" in built and "globe" in exported and "ballpark" in exported


@pytest.mark.parametrize(("crs", "place"), [(25832, (9, 49)), (28992, (4.4, 52)), (2263, NEW_YORK), (4326, WUHAN)])
def test_a_build_in_a_well_known_datum_does_not_warn(crs, place):
    x, y = Transformer.from_crs(4326, crs, always_xy=True).transform(*place)
    size = 2e-4 if crs == 4326 else 20
    source = geopandas.GeoDataFrame(geometry=[shapely.box(x, y, x + size, y + size)], crs=crs)
    assert shifts(lambda: build(source)) == []
