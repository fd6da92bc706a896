"""Land cover: which area wins, and the bays, pitch lines and runway markings on it."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from shapely import affinity, box
from sites import make_site, owner_at

from citygen.config.fields import Selector
from citygen.themes.ground.cover import SELECTORS, land_cover
from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import KERB, Rank

PARKING, AISLE = {"amenity": "parking"}, {"highway": "service", "service": "parking_aisle"}


def lay(*landcover, **others):
    return land_cover(make_site(landcover=landcover, **others))


def finish_at(layout, x, y):
    row = owner_at(layout.surfaces, x, y)
    return None if row is None else layout.surfaces.finish[row]


def paint(layout):
    return shapely.union_all(shapely.polygons(layout.decals.corners))


def lengths(layout):
    return np.linalg.norm(layout.decals.corners[:, 1] - layout.decals.corners[:, 0], axis=1)


def test_every_selected_value_has_a_class():
    tags = [{key: value} for key, values, _ in map(Selector.parse, SELECTORS) for value in values]
    site = make_site(landcover=[(box(0, 0, 40, 20), one) for one in tags])
    surfaces = land_cover(site).surfaces
    assert set(surfaces.feature) == set(range(len(tags)))
    assert ((surfaces.rank >= Rank.COVER) & (surfaces.rank < Rank.BANK)).all()
    assert not any(site.landcover.problems.by_row().to_pylist())


@pytest.mark.parametrize("order", [1, -1])
def test_smaller_and_more_specific_areas_win(order):
    areas = [
        (box(-90, -90, 90, 90), {"landuse": "forest"}),
        (box(-50, -50, 50, 50), {"leisure": "park"}),
        (box(0, 0, 20, 20), {"natural": "wood"}),
        (box(-40, -40, -10, -10), {"landuse": "grass"}),
        (box(-41, -41, -9, -9), PARKING),
        (box(60, 60, 95, 95), {"landuse": "residential"}),
    ]
    layout = lay(*areas[::order])
    found = [finish_at(layout, at, at) for at in (-80, 40, 10, -20, 70, 93)]
    assert [Finish(one).name[6:] for one in found] == ["WOOD", "LAWN", "WOOD", "ASPHALT", "WOOD", "LAWN"]


def test_a_cut_area_of_unknown_size_still_lies_over_the_land():
    site = make_site(landcover=[(box(0, 0, 90, 60), {"leisure": "pitch", "sport": "soccer"})])
    rows = site.landcover.rows.drop_columns("area").append_column("area", [[np.inf]])
    layout = land_cover(replace(site, landcover=replace(site.landcover, rows=rows)))
    assert layout.surfaces.rank[0] > Rank.COVER
    assert not len(layout.decals)


def test_a_lawn_shows_in_a_square_but_a_square_shows_in_a_park():
    square = box(-30, -30, 30, 30), {"highway": "pedestrian"}
    lawn, park = (box(0, 0, 10, 10), {"landuse": "grass"}), (box(-90, -90, 90, 90), {"leisure": "park"})
    surfaces = lay(lawn, park, roads=[square], water=[(box(1, 1, 3, 3), {"natural": "water"})]).surfaces
    on_lawn, in_pond, beside = (surfaces.rank[owner_at(surfaces, at, at)] for at in (5, 2, -5))
    assert Rank.SQUARE + 50 < on_lawn < Rank.PATH
    assert max(in_pond, beside) < Rank.BANK


def test_rows_run_along_a_field_and_neighbours_differ():
    fields = [affinity.rotate(box(0, 9 * k, 90, 9 * k + 9), 30, (0, 0)) for k in range(9)]
    surfaces = lay(*((field, {"landuse": "farmland"}) for field in fields)).surfaces
    assert np.degrees(surfaces.angle) % 180 == pytest.approx(30)
    assert len(np.unique(surfaces.tint, axis=0)) > 2


def test_what_is_not_built_is_listed():
    lot = box(0, 0, 30, 16)
    site = make_site(
        landcover=[
            (lot, PARKING | {"parking": "underground"}),
            (lot, {"leisure": "pitch", "location": "roof"}),
            ([(0, 0), (9, 9)], {"landuse": "grass"}),
            (lot, {"landuse": "moon"}),
            ([(0, 0), (90, 0)], {"aeroway": "taxiway", "width": "wide"}),
        ]
    )
    assert set(land_cover(site).surfaces.feature) == {3, 4}
    actions = [[one["action"] for one in row] for row in site.landcover.problems.by_row().to_pylist()]
    assert actions == [["skipped"]] * 3 + [["defaulted"]] * 2


@pytest.mark.parametrize("degrees", [0, 37])
@pytest.mark.parametrize(("width", "rows"), [(5, 1), (11, 1), (16, 2), (27, 3), (32, 4)])
def test_bays_fill_a_car_park_in_rows(width, rows, degrees):
    """Bays are 2.5 by 5 m, and each row needs an aisle of 6 m, which two can share."""
    lot = affinity.rotate(box(0, 0, 50, width), degrees)
    layout = lay((lot, PARKING))
    assert lengths(layout) == pytest.approx([5] * rows * 21)
    assert lot.buffer(0.07).contains(paint(layout))
    assert layout.surfaces.lift == [-KERB]
    assert ((layout.decals.lowest <= layout.surfaces.rank) & (layout.surfaces.rank < layout.decals.highest)).all()


def test_bays_follow_a_mapped_aisle_across_the_short_side():
    layout = lay((box(-9, 0, 21, 25), PARKING), roads=[([(0, 0), (0, 25)], AISLE)])
    spans = shapely.bounds(shapely.polygons(layout.decals.corners))[:, ::2].round(6).tolist()
    assert spans.count([3, 8]) == spans.count([-8, -3]) == 11


def test_bays_keep_out_of_buildings_and_crossing_aisles():
    roads = [([(-40, 0), (40, 0)], AISLE), ([(0, -20), (0, 20)], AISLE)]
    lines = paint(lay((box(-40, -20, 40, 20), PARKING), roads=roads, buildings=[box(20, 2, 30, 9)]))
    assert lines.intersects(box(20, -9, 30, -2))
    assert not lines.intersects(box(21, 2, 29, 9) | box(-2, -20, 2, 20) | box(-40, -2, 40, 2))


def test_cars_stand_along_a_narrow_strip_which_cuts_into_the_sidewalk():
    layout = lay((box(0, 0, 22, 2), PARKING | {"parking": "street_side"}))
    assert lengths(layout) == pytest.approx([2] * 5)
    assert Rank.SIDEWALK < layout.surfaces.rank[0] < Rank.RAIL


def test_mapped_bays_replace_rows_and_gravel_has_none():
    space = box(0, 0, 2.5, 5), {"amenity": "parking_space"}
    assert sorted(lengths(lay((box(0, 0, 12, 5), PARKING), space))) == pytest.approx([2.5, 2.5, 5, 5])
    assert not len(lay((box(0, 0, 50, 16), PARKING | {"surface": "gravel"})).decals)


def test_a_soccer_pitch_has_the_lines_of_the_laws():
    layout = lay((box(-55, -36, 55, 36), {"leisure": "pitch", "sport": "soccer;rugby"}))
    points = [(52.5, 30), (20, -34), (0, 20), (9.15, 0), (36, 15), (-36, -15), (47, 5), (41.5, 0), (-32.35, 0)]
    assert shapely.intersects_xy(paint(layout), points).all()
    ends = 2 * (2 * 16.5 + 40.32 + 2 * 5.5 + 18.32 + 2 * 9.15 * np.arccos(5.5 / 9.15) + 0.3)
    assert lengths(layout).sum() == pytest.approx(2 * 105 + 3 * 68 + 2 * np.pi * 9.15 + ends, abs=0.5)


@pytest.mark.parametrize(("size", "courts"), [((36, 18), 1), ((36, 47), 3), ((36, 31), 2), ((72, 18), 2)])
def test_a_polygon_holds_as_many_tennis_courts_as_fit(size, courts):
    layout = lay((box(0, 0, *size), {"leisure": "pitch", "sport": "tennis"}))
    assert lengths(layout).sum() == pytest.approx(courts * (4 * 23.77 + 3 * 10.97 + 2 * 8.23 + 12.8))
    assert all(np.diff(court.bounds[::2]) > 23.77 for court in shapely.get_parts(paint(layout)))


def test_american_football_has_a_line_every_five_yards():
    layout = lay((box(-56, -26, 56, 26), {"leisure": "pitch", "sport": "american_football"}))
    crossed = shapely.get_parts(paint(layout) & shapely.LineString([(-60, 3), (60, 3)]))
    yards = np.sort(shapely.get_x(shapely.centroid(crossed))) / 0.9144
    assert yards == pytest.approx([-60, *range(-50, 51, 5), 60])


def test_a_running_track_has_eight_lanes_round_turf():
    layout = lay((shapely.LineString([(-42, 0), (42, 0)]).buffer(47), {"leisure": "track", "sport": "running"}))
    assert shapely.get_num_geometries(paint(layout) & shapely.LineString([(0, 0), (0, 60)])) == 9
    assert [finish_at(layout, 0, y) for y in (0, 42)] == [Finish.COVER_TURF, Finish.COVER_COURT]


def test_the_infield_lies_at_the_corner_of_a_baseball_ground():
    fan = shapely.Point(0, 0).buffer(95) & box(-99, 0, 0, 99)
    layout = lay((fan, {"leisure": "pitch", "sport": "baseball"}))
    assert [Finish(finish_at(layout, -at, at)).name[6:] for at in (4, 18, 33, 55)] == ["EARTH", "TURF", "EARTH", "TURF"]


def test_a_runway_is_marked_as_icao_says():
    layout = lay(([(0, 0), (2000, 0)], {"aeroway": "runway", "width": "45", "ref": "09/27"}))
    assert shapely.area(layout.surfaces.shapes) == pytest.approx([2000 * 45])
    for x in (20, 1980):  # 12 threshold stripes and two side stripes
        assert shapely.get_num_geometries(paint(layout) & shapely.LineString([(x, -30), (x, 30)])) == 14
    # Seen from the west the 0 is on the left, with no bar across its middle. From the east, the 2 is, and has one.
    middles = [(52.5, 2.75), (52.5, -2.75), (1947.5, -2.75)]
    assert shapely.intersects_xy(paint(layout), middles).tolist() == [False, True, True]


def test_a_runway_mapped_as_a_polygon_is_marked_once():
    polygon, line = (box(0, -15, 900, 15), {"aeroway": "runway"}), ([(0, 0), (900, 0)], {"aeroway": "runway"})
    assert lengths(lay(polygon)).sum() == pytest.approx(lengths(lay(line)).sum())
    assert lengths(lay((polygon[0].exterior.coords, polygon[1]))).sum() == pytest.approx(lengths(lay(line)).sum())
    assert len(lay(polygon, line).decals) == len(lay(line).decals) > 20


def houses(size, step):
    return [box(x, y, x + size, y + size) for x in range(-170, 170, step) for y in range(-170, 170, step)]


@pytest.mark.parametrize(
    ("buildings", "share"),
    [(houses(25, 40), 1), (houses(12, 28), 0), (houses(18, 34), 0), ([box(0, 0, 60, 30)], 0), ([], 0)],
)
def test_a_centre_is_paved_but_not_a_suburb_or_a_lone_building(buildings, share):
    open_ground = box(-100, -100, 100, 100) - shapely.union_all(buildings or [shapely.Polygon()])
    paved = shapely.union_all([shapely.Polygon(), *lay(buildings=buildings).surfaces.shapes])
    assert (paved & open_ground).area / open_ground.area == pytest.approx(share, abs=1e-6)


def test_a_garden_in_a_centre_stays_green_and_a_residential_district_does_not():
    areas = (box(-900, -900, 900, 900), {"landuse": "residential"}), (box(16, 0, 29, 60), {"leisure": "garden"})
    layout = lay(*areas, buildings=houses(25, 40))
    assert [finish_at(layout, x, 20) for x in (20, -20)] == [Finish.COVER_GARDEN, Finish.COVER_PAVING]


@pytest.mark.parametrize("seed", range(6))
def test_neighbouring_cells_agree_at_their_border(seed):
    """Each cell gets only what is near it, with the large car park cut as the scan cuts it."""
    random = np.random.default_rng(seed)

    def scattered(count, least, most):
        corners = random.uniform(-220, 220, (count, 2))
        shapes = shapely.box(*corners.T, *(corners + random.uniform(least, most, (count, 2))).T)
        return [affinity.rotate(shape, random.uniform(0, 180)) for shape in shapes]

    buildings, huge = scattered(120, 8, 32), affinity.rotate(box(-700, -60, 700, 90), random.uniform(-30, 30))
    lots = [huge, *scattered(14, 15, 150)]
    aisles = [shapely.LineString(random.uniform(-220, 220, (3, 2))) for _ in range(4)]
    border, found = box(-1, -200, 1, 200), []
    for west in (-400, 0):
        reach = box(west - 80, -280, west + 480, 280)
        near_buildings, near_lots, near_aisles = (
            [one for one in shapes if one.intersects(reach)] for shapes in (buildings, lots, aisles)
        )
        roads, landcover = [(one, AISLE) for one in near_aisles], [(one, PARKING) for one in near_lots]
        site = make_site((west, -200, west + 400, 200), near_buildings, roads=roads, landcover=landcover)
        site.landcover.shapes[0] &= reach
        layout = land_cover(site)
        paving = shapely.union_all(layout.surfaces.shapes[layout.surfaces.finish == Finish.COVER_PAVING])
        lines = shapely.polygons(layout.decals.corners)
        found.append((paving & border, shapely.union_all(lines[border.intersects(lines)]) & border))
    for one, other in zip(*found, strict=True):
        assert one.area > 1
        assert (one ^ other).area < 1e-6


@pytest.mark.parametrize("seed", range(3))
def test_odd_outlines_give_valid_surfaces_and_finite_paint(seed):
    random = np.random.default_rng(seed)
    sports = "soccer", "tennis", "baseball", "running", "curling"
    kinds = [{"leisure": "pitch", "sport": sport} for sport in sports] + [PARKING, {"amenity": "parking_space"}]
    kinds += [{"aeroway": one, "ref": "0/99x"} for one in ("runway", "taxiway", "helipad")] + [{"leisure": "track"}]
    features = []
    for tags in kinds * 6:
        points = random.uniform(-1, 1, (random.integers(3, 8), 2)) * random.choice([0.05, 5, 150], 2)
        shapes = [shapely.LineString(points), shapely.multipoints(points).convex_hull]
        shapes += [shapely.LineString([*points, points[0]]), *shapely.get_parts(shapely.Polygon(points).buffer(0))[:1]]
        features += [(shape, tags) for shape in shapes if not shape.is_empty]
    for group in (features[start::7] for start in range(7)):
        layout = lay(*group)
        assert shapely.is_valid(layout.surfaces.shapes).all()
        assert (shapely.get_dimensions(layout.surfaces.shapes) == 2).all()
        assert np.isfinite(layout.decals.corners).all()
