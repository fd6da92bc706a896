"""The terrain's tiles, read as bare triangles by shapely and trimesh."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
import trimesh
from helpers import EAST, NORTH, save_terrain

from citygen.config.terrain import PRESETS, load_terrain
from citygen.geometry.footprints import Footprints
from citygen.sources.elevation import open_dem
from citygen.themes.terrain.surface import landforms, open_surface

CRS = "EPSG:3067"
SAND, GRASS, ROCK, ICE, PAVING, WATER = range(6)
ROUGH = {"seed": 5, "size": 120, "frequency": 0.02, "amplitude": 40, "spacing": 3.3, "split_length": 50, "sea_level": 9}
MODES = {
    "heightfield": ROUGH | {"ridges": 0.5, "erosion": 0.5},
    "volume": ROUGH | {"mode": "volume", "overhang": 8, "cave_frequency": 0.03},
}
both_modes = pytest.mark.parametrize("keys", MODES.values(), ids=MODES)


def relief_of(keys, raster=None):
    dem = raster and open_dem([Path(raster)], CRS, where="dem", scratch=Path("scratch")).with_voids_filled()
    return open_surface(load_terrain(keys), dem, (EAST, NORTH), "terrain", 16)


def on_raster(height, nodata=None, **keys):
    save_terrain(height, nodata)
    return relief_of({"split_length": 200} | keys, "dem.tif")


def parts(relief, cells=None, kinds=(SAND, GRASS, ROCK, ICE)):
    """Each primitive's cell, and its triangles as (n, 3, 9): east, north and up from the origin, normal and colour."""
    length = relief.settings.split_length
    for cell in cells or relief.cells():
        centre = (cell[0] + 0.5) * length - EAST, (cell[1] + 0.5) * length - NORTH, 0
        for one in (one for one in relief.tile(cell) if one.material in kinds):
            points, normals = (one.attributes[name][:, [0, 2, 1]] * [1, -1, 1] for name in ("POSITION", "NORMAL"))
            yield cell, np.hstack([points + centre, normals, one.attributes["COLOR_0"][:, :3]])[one.triangles]


def triangles(relief, cells=None, **choice):
    return np.concatenate([np.empty((0, 3, 3)), *(part[..., :3] for _, part in parts(relief, cells, **choice))])


def cells_in(relief, west, south, east, north):
    return relief.cells((EAST + west, NORTH + south, EAST + east, NORTH + north))


def topmost(corners, points):
    """The height and the slope of the highest triangle over each point."""
    normals = trimesh.triangles.cross(corners)
    corners, normals = corners[normals[:, 2] > 1e-9], trimesh.unitize(normals[normals[:, 2] > 1e-9])
    point, face = shapely.STRtree(shapely.polygons(corners[..., :2])).query(shapely.points(points), "intersects")
    weights = trimesh.triangles.points_to_barycentric(corners[face] * [1, 1, 0], np.c_[points[point], 0 * point])
    heights, found = (weights * corners[face, :, 2]).sum(axis=1), np.full((2, len(points)), np.nan)
    order = np.argsort(heights)
    found[:, point[order]] = heights[order], np.degrees(np.arccos(normals[face[order], 2]))
    return found


def as_bytes(relief, cell):
    return [array.tobytes() for one in relief.tile(cell) for array in (*one.attributes.values(), one.triangles)]


@both_modes
def test_equal_seeds_give_equal_bytes_in_any_order(keys):
    relief = relief_of(keys)
    cells = relief.cells()[5:7]
    first = [as_bytes(relief, cell) for cell in cells]
    landforms._broad_map.cache_clear()
    copy = pickle.loads(pickle.dumps(relief))
    assert [as_bytes(copy, cell) for cell in reversed(cells)] == first[::-1]
    assert as_bytes(relief_of(keys | {"seed": 6}), cells[0]) != first[0]


@pytest.mark.parametrize("source", [*MODES, "raster"])
def test_neighbours_share_their_borders_points_normals_and_colours(source):
    if source == "raster":
        relief = on_raster(lambda x, y: 60 + 50 * np.sin(x / 23) * np.cos(y / 31), spacing=7, split_length=50)
    else:
        relief = relief_of(MODES[source])
    vertices = {cell: set() for cell in cells_in(relief, -50, -50, 50, 50)}
    for cell, part in parts(relief, list(vertices)):
        vertices[cell].update(map(tuple, part.reshape(-1, 9)))
    pairs = [(cell, (cell[0] + 1 - axis, cell[1] + axis), axis) for cell in vertices for axis in (0, 1)]
    for cell, other, axis in (pair for pair in pairs if pair[1] in vertices):
        line = other[axis] * 50 - (EAST, NORTH)[axis]
        ours, theirs = ({vertex for vertex in vertices[one] if vertex[axis] == line} for one in (cell, other))
        assert len(ours) > 2
        assert ours == theirs


def test_a_volume_is_closed_but_for_its_base_and_has_roofs():
    corners = triangles(relief_of(MODES["volume"]))
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners))
    rim = mesh.edges[trimesh.grouping.group_rows(mesh.edges_sorted, require_count=1)]
    assert set(mesh.vertices[rim, 2].ravel()) == {corners[..., 2].min()}
    assert mesh.is_winding_consistent
    assert mesh.area_faces[mesh.face_normals[:, 2] < -0.7].sum() > 0.02 * 120**2


@both_modes
def test_normals_are_whole_and_face_as_their_triangles_do(keys):
    part = np.concatenate([part for _, part in parts(relief_of(keys))])
    assert np.linalg.norm(part[..., 3:6], axis=2) == pytest.approx(1, abs=1e-5)
    agreement = (trimesh.triangles.cross(part[..., :3]) * part[..., 3:6].mean(axis=1)).sum(axis=1)
    assert (agreement > 0).mean() > 0.99


@both_modes
def test_heights_and_slopes_are_those_of_the_topmost_triangles(keys):
    relief, points = relief_of(keys), np.random.default_rng(1).uniform(-70, 70, (1500, 2))
    heights, slopes = topmost(triangles(relief), points)
    x, y = (points + np.array([EAST, NORTH])).T
    assert 0.6 < np.isfinite(heights).mean() < 0.8
    assert relief.slopes(x, y) == pytest.approx(slopes, abs=0.1, nan_ok=True)


def test_the_very_edge_of_the_land_has_a_height():
    relief = relief_of({"size": 100, "spacing": 10, "amplitude": 0})
    x, y = np.meshgrid([-50, 0, 50], [-50, 0, 50])
    assert relief.heights(EAST + x, NORTH + y).tolist() == [[0] * 3] * 3
    assert np.isnan(relief.heights(np.array([EAST + 50.01, np.nan]), np.array([NORTH, NORTH]))).all()


@pytest.mark.parametrize(("mode", "tolerance"), [("heightfield", 0.06), ("volume", 0.5)])
def test_levels_are_those_of_the_triangles(mode, tolerance):
    relief = relief_of(MODES[mode] | {"caves": 0, "overhang": 2})
    corners = triangles(relief)
    shapes = [shapely.Point(-20, 9).buffer(25, 2) - shapely.box(-22, 5, -15, 12), shapely.box(0, 0, 10, 20)]
    beyond = [shapely.box(50, 0, 70, 9), shapely.box(80, 0, 90, 9)]
    placed = shapely.transform(np.array(shapes + beyond), lambda points: points + np.array([EAST, NORTH]))
    levels = relief.levels(Footprints.from_shapely(placed))
    for index, shape in enumerate(shapes):
        outline = shapely.line_interpolate_point(shape.boundary, np.arange(0, shape.length, 0.02))
        heights = topmost(corners, shapely.get_coordinates(outline))[0]
        inner = corners[shapely.contains_xy(shape, corners[..., 0], corners[..., 1])][:, 2]
        expected = heights.min(), heights.max(), heights.mean(), max(heights.max(), inner.max())
        assert [column[index] for column in levels[:4]] == pytest.approx(expected, abs=tolerance)
    assert (levels.outside.tolist(), np.isnan(levels.mean).tolist()) == ([0, 0, 1, 1], [0, 0, 0, 1])


def test_a_mesh_matches_its_raster():
    def saddle(x, y):  # bilinear, so the raster holds it exactly between its pixels too
        return 30 + 0.1 * x - 0.05 * y + 0.0004 * x * y

    relief = on_raster(saddle)
    corners = triangles(relief, cells_in(relief, 0, 0, 400, 200))
    assert len(corners) == 2 * 40 * 20
    assert corners[..., 2] == pytest.approx(saddle(corners[..., 0], corners[..., 1]), abs=1e-4)


@pytest.mark.parametrize("half", [20, 170])
def test_a_void_is_closed(half):
    relief = on_raster(lambda x, y: np.where((abs(x - 200) < half) & (abs(y - 200) < half), -99, 9 + x / 10), -99)
    corners = triangles(relief, cells_in(relief, 0, 0, 400, 400))
    assert shapely.area(shapely.polygons(corners[..., :2])).sum() == 400 * 400
    assert corners[..., 2] == pytest.approx(9 + corners[..., 0] / 10, abs=1e-4)


def test_an_open_sea_of_nodata_is_a_hole_and_nothing_lies_beyond_the_raster():
    relief = on_raster(lambda x, y: np.where(x > 50, -99, 5), -99)
    flat = shapely.union_all(shapely.polygons(triangles(relief, cells_in(relief, 0, 0, 200, 200))[..., :2]))
    assert flat.bounds == (0, 0, 60, 200)  # the shore is carried on for 10 m
    assert relief.heights(EAST + np.array([100, 29]), NORTH + 100) == pytest.approx([np.nan, 5], nan_ok=True)
    assert relief.tile(cells_in(relief, -900, 0, -800, 100)[0]) == []
    levels = relief.levels(Footprints.from_shapely(np.array([shapely.box(EAST, NORTH, EAST + 90, NORTH + 90)])))
    assert (levels.nodata[0], levels.outside[0], levels.peak[0]) == (True, False, 5)


def test_water_replaces_a_sea_that_is_exactly_level_with_it():
    relief = on_raster(lambda x, y: np.maximum(x - 85, 0) / 10)
    cells = cells_in(relief, 0, 0, 200, 200)
    ground, water = triangles(relief, cells), triangles(relief, cells, kinds=[WATER])
    assert (water[..., 0].max(), ground[..., 0].min(), np.abs(water[..., 2]).max()) == (80, 80, 0)
    assert trimesh.triangles.area(water).sum() == 80 * 200


def test_no_edge_of_a_pit_in_such_a_sea_lies_in_the_water():
    relief = on_raster(lambda x, y: -1.0 * ((abs(x - 100) < 30) & (abs(y - 100) < 30)))
    heights = triangles(relief, cells_in(relief, 0, 0, 200, 200))[..., 2]
    assert (heights.min(), (heights == 0).sum(axis=1).max()) == (-1, 1)


def test_water_covers_just_what_is_below_sea_level():
    relief = on_raster(lambda x, y: x / 10, sea_level=7.5)
    water = triangles(relief, cells_in(relief, 0, 0, 200, 200), kinds=[WATER])
    assert (water[..., 0].max(), set(water[..., 2].ravel())) == (80, {7.5})


def test_with_no_raster_the_ground_is_flat_dry_grass():
    relief = relief_of({})
    (cell,) = cells_in(relief, 1, 1, 2, 2)
    assert ([one.material for one in relief.tile(cell)], relief.sea_level) == ([GRASS], None)
    assert trimesh.triangles.cross(triangles(relief, [cell])).sum(axis=0).tolist() == [0, 0, 2 * 1000**2]


def test_cover_follows_the_thresholds():
    """A ramp of 1 in 10, with a cliff of 63 degrees from x = 300 to 340."""
    keys = {"sand_height": 10, "rock_height": 140, "ice_height": 170, "rock_slope": 45}
    relief = on_raster(lambda x, y: x / 10 + 2 * np.clip(x - 300, 0, 40), **keys)
    cells = cells_in(relief, 0, 0, 1200, 200)
    areas = [abs(trimesh.triangles.cross(triangles(relief, cells, kinds=[kind]))[:, 2]).sum() / 2 for kind in range(4)]
    assert np.divide(areas, 200) == pytest.approx([100, 200 + 260, 40 + 300, 300], abs=25)


def test_the_geotiff_reads_back_as_the_same_ground():
    relief = relief_of(MODES["heightfield"])
    Path("land.tif").write_bytes(relief.geotiff(CRS))
    corners = triangles(relief).reshape(-1, 3)
    with rasterio.open("land.tif") as raster:
        assert raster.read(1)[rasterio.transform.rowcol(raster.transform, *(corners[:, :2] + [EAST, NORTH]).T)] == (
            pytest.approx(corners[:, 2], abs=0)
        )
    x, y = np.random.default_rng(2).uniform(-59, 59, (2, 300)) + np.array([[EAST], [NORTH]])
    assert relief_of({"split_length": 50}, "land.tif").heights(x, y) == pytest.approx(relief.heights(x, y), abs=1e-4)


def test_a_digest_changes_with_the_tile():
    """The pixel at x = 205 is in the second cell, and bends the first one's normals."""
    boxes = np.array([[0, 0, 200, 200], [200, 0, 400, 200], [400, 0, 600, 200]]) + np.tile([EAST, NORTH], 2)
    states = []
    for bump in (0, 9):
        relief = on_raster(lambda x, y, bump=bump: 5 + bump * ((x == 205) & (y == 105)))
        states.append([relief.digests(boxes), [as_bytes(relief, cell) for cell in cells_in(relief, 0, 0, 600, 200)]])
    for before, after in zip(*states, strict=True):
        assert [one != other for one, other in zip(before, after, strict=True)] == [True, True, False]
    first, second = (relief_of(ROUGH | {"seed": seed}).digests(boxes) for seed in (1, 2))
    assert np.not_equal(first, second).tolist() == [True, False, False]


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_has_its_cover(preset):
    relief = relief_of({"preset": preset, "spacing": load_terrain(preset).size / 50, "split_length": 5000})
    areas = np.array([trimesh.triangles.area(triangles(relief, kinds=[kind])).sum() for kind in range(6)])
    least = {"mountains": {ICE: 0.03, ROCK: 0.1}, "islands": {WATER: 0.6, GRASS: 0.05}, "canyon": {ROCK: 0.3}}
    least |= {"plains": {GRASS: 0.8}, "hills": {GRASS: 0.8}, "caves": {ROCK: 0.5}}
    assert all(areas[kind] > share * relief.settings.size**2 for kind, share in least[preset].items())


def test_land_far_wider_than_its_hills_keeps_its_amplitude():
    relief = relief_of({"size": 100_000, "frequency": 0.01, "amplitude": 100, "split_length": 10_000})
    heights = relief.heights(*np.random.default_rng(3).uniform(-40_000, 40_000, (2, 500)) + np.c_[[EAST, NORTH]])
    assert 0 < heights.min() < 30 < 70 < heights.max() < 100
