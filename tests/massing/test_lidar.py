"""Buildings measured from made surface models and point clouds, whose true roofs are formulas."""

import itertools

import clouds
import numpy as np
import pytest
import rasters
import shapely
from helpers import build, contents, faces, frame, join, problems
from shapely import affinity

GROUND = 40.0
PLOT = 40  # metres: each building stands in the middle of a square of its own
# The length, width, eaves and top of each roof, and its height from 0 to 1 along (u) and across (v) the building.
ROOFS = {
    "flat": (16, 10, 9.0, 9.0, lambda u, v: 0 * u),
    "gabled": (16, 10, 6.0, 10.0, lambda u, v: 1 - abs(v) / 5),
    "hipped": (18, 10, 6.0, 9.5, lambda u, v: np.minimum(5 - abs(v), 9 - abs(u)) / 5),
    "pyramidal": (11, 11, 5.0, 9.0, lambda u, v: 1 - np.maximum(abs(u), abs(v)) / 5.5),
    "skillion": (14, 9, 5.0, 7.0, lambda u, v: 0.5 - v / 9),
}


def rectangle(length, width, u=0, v=0):
    return shapely.box(u - length / 2, v - width / 2, u + length / 2, v + width / 2)


class Plot:
    """A building, drawn round its own middle: a footprint, and the height of its roof at u, v."""

    def __init__(self, outline, roof, turn=0, tree=None, slip=(0, 0)):
        self.outline, self.roof, self.turn, self.tree, self.slip = outline, roof, turn, tree, slip

    @classmethod
    def of(cls, shape, **more):
        length, width, eave, top, relief = ROOFS[shape]

        def roof(u, v):  # with a chimney
            return eave + (top - eave) * relief(u, v) + 2 * ((abs(u + 2) < 0.5) & (abs(v - 1) < 0.5))

        return cls(rectangle(length, width), roof, **more)

    def footprint(self, number):
        turned = affinity.rotate(self.outline, self.turn, (0, 0))
        return affinity.translate(turned, (number + 0.5) * PLOT + self.slip[0], PLOT / 2 + self.slip[1])

    def heights(self, x, y, random):
        cos, sin = np.cos(np.radians(self.turn)), np.sin(np.radians(self.turn))
        u, v = x * cos + y * sin, y * cos - x * sin
        z = np.where(shapely.contains_xy(self.outline, u, v), self.roof(u, v), 0)
        if self.tree is not None:  # a round crown over one corner, as rough as `tree` says
            depth = 4.5**2 - (u - self.outline.bounds[2] + 0.5) ** 2 - (v - self.outline.bounds[3] + 0.5) ** 2
            z = np.where(depth > 0, 12 + np.sqrt(abs(depth)) + random.normal(0, self.tree, z.shape), z)
        return z


def surface(plots, x, y, noise=0.08):
    random, z = np.random.default_rng(1), np.zeros_like(x)
    for number, plot in enumerate(plots):
        own = x // PLOT == number
        z[own] = plot.heights(x[own] - (number + 0.5) * PLOT, y[own] - PLOT / 2, random)
    return z + random.normal(0, noise, z.shape)


def survey(plots, pixel=0.5, slope=0.0, columns=None, top=None, **settings):
    """A build from a DSM and a DEM. The ground falls northward by `slope`; roofs count from its level in the middle."""
    rows, cells = np.indices((round(PLOT / pixel), round(PLOT * len(plots) / pixel))) + 0.5
    x, y, place = cells * pixel, PLOT - rows * pixel, rasters.north_up(pixel, 0, PLOT)
    ground, heights = GROUND - slope * (y - PLOT / 2), surface(plots, x, y)
    rasters.write(ground, "dem.tif", place)
    rasters.write(np.where(heights > 1, GROUND, ground) + heights, "dsm.tif", place)
    source = frame([plot.footprint(number) for number, plot in enumerate(plots)], **columns or {})
    return build(source, {"elevation": {"dem": "dem.tif", "dsm": "dsm.tif"}} | (top or {}), **settings)


def by_id(city):
    return city.buildings.reset_index().set_index("id")


def built_heights(city, plot, number, u, v):
    """The level of the built roofs, above GROUND, at points of a plot."""
    points = affinity.rotate(shapely.multipoints(np.stack([u, v], axis=1)), plot.turn, (0, 0))
    xy = shapely.get_coordinates(points) + np.array([(number + 0.5) * PLOT + plot.slip[0], PLOT / 2 + plot.slip[1]])
    roofs = join(faces(city).values())
    roofs = roofs[roofs.vectors[:, 2] > 1e-6]
    point, face = shapely.STRtree(shapely.polygons(roofs.points[..., :2])).query(shapely.points(xy), "intersects")
    corner, normal = roofs.points[face, 0], roofs.vectors[face]
    heights = np.full(len(u), -np.inf)
    np.maximum.at(heights, point, corner[:, 2] - ((xy[point] - corner[:, :2]) * normal[:, :2]).sum(1) / normal[:, 2])
    return heights - GROUND


def assert_roofs(city, plots, shapes):
    table = by_id(city)
    assert len(table) == len(plots)  # neither a tree nor a chimney is a part
    assert problems(city) == []
    rows = table.loc[[f"b{number}" for number in range(len(plots))]]
    assert list(rows.roof_shape) == shapes
    assert set(rows.height_source) == {"lidar"}
    eaves, tops = np.array([ROOFS[shape][2:4] for shape in shapes]).T
    assert (rows.base_z + rows.height).to_numpy() - GROUND == pytest.approx(tops, abs=0.3)
    assert (rows.base_z + rows.height - rows.roof_height).to_numpy() - GROUND == pytest.approx(eaves, abs=0.3)
    for number, plot in enumerate(plots):  # so the ridges run the right way, and the slopes fall the right way
        u, v = np.array([0, 4.0, 0, 0]), np.array([0, 0, 4.0, -4.0])
        assert built_heights(city, plot, number, u, v) == pytest.approx(plot.roof(u, v), abs=0.3)


@pytest.mark.parametrize("pixel", [0.25, 0.5, 1.0])
def test_simple_roofs_under_trees_on_footprints_that_are_a_metre_off(pixel):
    cases = [(0, 1.0, (0, 0)), (27, 0.0, (0, 1)), (90, 0.4, (0.7, -0.7)), (222, 0.1, (-1, 0))]
    shapes = [shape for shape in ROOFS for _ in cases]
    plots = [
        Plot.of(shape, turn=turn, tree=tree, slip=slip) for shape, (turn, tree, slip) in itertools.product(ROOFS, cases)
    ]
    assert_roofs(survey(plots, pixel), plots, shapes)


@pytest.mark.filterwarnings("ignore:.*no point has the ground class")
@pytest.mark.parametrize(("density", "is_classified"), [(2, True), (8, False)])
def test_simple_roofs_in_a_point_cloud(density, is_classified):
    plots = [Plot.of(shape, turn=50 * number, tree=1.0, slip=(0.5, 0.5)) for number, shape in enumerate(ROOFS)]
    x, y = clouds.scattered((0, 0, PLOT * len(plots), PLOT), density)
    z = surface(plots, x, y)
    classes = np.select([z < 1, z > 11.5], [2, 5], 6) if is_classified else 1
    clouds.write_cloud("town.laz", x, y, GROUND + z, classes)
    source = frame([plot.footprint(number) for number, plot in enumerate(plots)])
    assert_roofs(build(source, {"elevation": {"points": "town.laz"}}), plots, list(ROOFS))


def test_a_ridge_may_run_across_a_house_or_along_each_wing():
    across = Plot(rectangle(14, 8), lambda u, v: 10 - 4 * abs(u) / 7, turn=20)
    ell = rectangle(24, 8, 0, -8) | rectangle(8, 20, 8, -2)
    winged = Plot(ell, lambda u, v: 9 - 0.75 * np.where(v > -u, abs(u - 8), abs(v + 8)), turn=110)
    city = survey([across, winged])
    assert list(by_id(city).roof_shape) == ["gabled", "gabled"]
    for number, (plot, u, v) in enumerate(
        [(across, [0, 0, 6], [3, -3, 0]), (winged, [-11, -5, 8, 11], [-8, -11, 7, 0])]
    ):
        u, v = np.array([u, v], float)
        assert built_heights(city, plot, number, u, v) == pytest.approx(plot.roof(u, v), abs=0.3)


def test_rarer_roofs_are_found_where_they_fit():
    plots = {
        "gambrel": Plot(rectangle(16, 12), lambda u, v: 5 + np.interp(abs(v), [0, 4, 6], [6, 4, 0])),
        "saltbox": Plot(rectangle(18, 15), lambda u, v: 5 + np.interp(v, [-7.5, 2.5, 7.5], [0, 6, 0])),
        "round": Plot(rectangle(24, 14), lambda u, v: 5 + np.sqrt(abs(49 - v**2)) * 6 / 7),
    }
    table = by_id(survey(list(plots.values())))
    assert list(table.roof_shape) == list(plots)
    assert list(table.height) == pytest.approx([11] * 3, abs=0.3)


def tower(**more):
    """A podium of 30 by 20 m and 8 m high, with a tower of 10 by 8 m and 30 m high."""
    return Plot(rectangle(30, 20), lambda u, v: np.where((abs(u - 3) < 5) & (abs(v) < 4), 30.0, 8.0), **more)


def house_with_annex(**more):
    """A gabled house of 12 by 8 m, with eaves at 7 m and its ridge at 10 m, and a flat annex of 5 by 6 m and 3 m."""
    outline = rectangle(12, 8) | rectangle(5, 6, -3.5, 7)
    return Plot(outline, lambda u, v: np.where(v > 4, 3, 10 - 0.75 * abs(v)), **more)


@pytest.mark.parametrize("pixel", [0.5, 1.0])
def test_clearly_different_levels_become_parts(pixel):
    plots = [tower(turn=33, tree=1.0), house_with_annex(turn=200)]
    city = survey(plots, pixel)
    table = by_id(city)
    assert list(table.index) == ["b0", "b0#part1", "b0#part2", "b1", "b1#part1", "b1#part2"]
    assert list(table.parent.fillna("")) == ["", "b0", "b0", "", "b1", "b1"]
    assert list(table.height) == pytest.approx([30, 30, 8, 10, 10, 3], abs=0.3)
    assert list(table.triangles > 0) == [False, True, True] * 2
    assert list(table.floors[["b1", "b1#part1"]]) == [2, 2]
    parts = table[table.parent.notna()]
    assert list(parts.roof_shape) == ["flat", "flat", "gabled", "flat"]
    assert list(parts.area) == pytest.approx([80, 520, 96, 30], abs=10 * pixel)
    assert [len(shapely.get_coordinates(one)) for one in parts.geometry] == [5, 10, 5, 5]
    for name, own in parts.groupby("parent"):
        assert own.area.sum() == pytest.approx(table.geometry[name].area, abs=0.01)
        assert own.union_all().symmetric_difference(table.geometry[name]).area < 0.01
    assert problems(city) == []


def test_a_neighbours_roof_under_a_misplaced_footprint_is_no_part():
    low = Plot(rectangle(20, 10), lambda u, v: np.where(u < 0, 15.0, 6.0))
    survey([low])
    source = frame([rectangle(10, 10, PLOT / 2 + 4, PLOT / 2)])
    table = by_id(build(source, {"elevation": {"dem": "dem.tif", "dsm": "dsm.tif"}}))
    assert list(table.height) == pytest.approx([6], abs=0.1)


def test_overrides_and_tags_reach_the_parts():
    overrides = {"b0": {"base": "brick"}, "b0#part2": {"height": 4}}
    columns = {"floors": ["3"], "form": ["hipped"]}
    city = survey([house_with_annex()], columns=columns, top={"overrides": overrides}, roof={"shape_tag": "form"})
    parts = by_id(city).loc[["b0#part1", "b0#part2"]]
    assert list(parts.material) == ["brick", "brick"]
    assert list(parts.roof_shape) == ["hipped", "flat"]
    assert list(parts.floors) == [3, 1]
    assert list(parts.height) == pytest.approx([10, 4], abs=0.2)


def test_mapped_parts_are_measured_where_they_have_no_tags():
    survey([tower()])
    shapes = [affinity.translate(one, PLOT / 2, PLOT / 2) for one in (rectangle(30, 20), rectangle(10, 8, 3))]
    source = frame([*shapes, shapes[1]], whole=["yes", None, None], part=[None, "yes", "yes"], floors=[None, None, "2"])
    top = {"elevation": {"dem": "dem.tif", "dsm": "dsm.tif"}}
    table = by_id(build(source, top, vector_tag="whole", part_tag="part"))
    assert list(table.height) == pytest.approx([8, 30, 7], abs=0.1)
    assert list(table.height_source) == ["lidar", "lidar", "floors"]


def test_what_cannot_be_measured_is_listed_and_guessed():
    def bare(u, v):
        return 0 * u

    def wood(u, v):
        return np.random.default_rng(2).uniform(8, 14, u.shape)

    plots = [Plot(rectangle(12, 8), bare), Plot(rectangle(12, 8), wood), Plot.of("flat", slip=(0, 200))]
    plots += [Plot(rectangle(12, 8), lambda u, v: 0 * u - 30), Plot(rectangle(12, 8), bare)]
    city = survey(plots, columns={"height": [None] * 4 + ["5"]}, default_floors=2)
    assert list(by_id(city).height_source) == ["guess"] * 4 + ["tag"]
    assert list(by_id(city).height) == [7] * 4 + [5]
    listed = city.problems[city.problems.reason.str.contains("lidar")]
    assert list(listed["id"]) == ["b0", "b1", "b2", "b3"]
    for reason, words in zip(listed.reason, ["nothing standing", "only trees", "too few points", "datum"], strict=True):
        assert words in reason


TAGGED = {
    "height": ["14", None, None, None, None, None, None],
    "floors": [None, "2", "9", None, None, None, None],
    "form": [None, None, None, "hipped", None, None, None],
    "rise": [None, None, None, None, "2", None, None],
    "facing": [None, None, None, None, None, "90", None],
}
ROOF_TAGS = {"shape_tag": "form", "height_tag": "rise", "direction_tag": "facing"}


def tagged_houses(**settings):
    plots, overrides = [Plot.of("gabled")] * 7, {"overrides": {"b6": {"height": 20}}}
    return survey(plots, columns=TAGGED, top=overrides, roof=ROOF_TAGS, **settings), plots[0]


def test_tags_win_and_lidar_gives_the_rest():
    city, plot = tagged_houses()
    table = by_id(city)
    assert list(table.height_source) == ["tag", "lidar", "floors", "lidar", "lidar", "lidar", "override"]
    assert list(table.height) == pytest.approx([14, 10, 28, 10, 10, 10, 20], abs=0.1)
    assert list(table.roof_shape) == ["gabled", "gabled", "flat", "hipped", "gabled", "gabled", "gabled"]
    assert list(table.roof_height) == pytest.approx([4, 4, 0, 4, 2, 4, 4], abs=0.15)
    assert list(table.floors[["b1", "b2"]]) == [2, 9]
    assert built_heights(city, plot, 5, np.array([0, 4.0]), np.array([4.0, 0])) == pytest.approx([10, 8], abs=0.3)
    assert [row[0] for row in problems(city)] == ["b2"]


def test_lidar_can_win_over_tags_but_not_over_overrides():
    table = by_id(tagged_houses(lidar={"over_tags": True})[0])
    assert list(table.height_source) == ["lidar"] * 6 + ["override"]
    assert list(table.height) == pytest.approx([10] * 6 + [20], abs=0.1)
    assert set(table.roof_shape) == {"gabled"}
    assert list(table.roof_height) == pytest.approx([4] * 7, abs=0.15)
    assert list(table.floors[["b1", "b2"]]) == [2, 2]


def test_too_few_tagged_floors_stay_under_the_measured_height():
    city = survey([Plot(rectangle(16, 10), lambda u, v: 0 * u + 25)], columns={"floors": ["2"]})
    assert (by_id(city).floors["b0"], by_id(city).height["b0"]) == (2, pytest.approx(25, abs=0.1))
    assert "floors do not fit" in city.problems.reason.item()


@pytest.mark.parametrize(
    ("lidar", "heights", "shapes"),
    [
        ({"parts": False}, [8, 10], ["flat", "gabled"]),  # the largest level
        ({"roofs": False}, [30, 30, 8, 10, 10, 3], ["flat"] * 6),
        (False, [4, 4], None),
    ],
)
def test_an_object_can_leave_out_parts_roofs_or_all(lidar, heights, shapes):
    table = by_id(survey([tower(), house_with_annex()], lidar=lidar))
    assert list(table.height) == pytest.approx(heights, abs=0.2)
    assert shapes is None or list(table.roof_shape) == shapes


def test_a_measured_roof_keeps_its_level_on_a_slope():
    # The ground rises 3 m to the south wall, whose eaves then stand only 2 m over it.
    plots = [Plot(rectangle(16, 12), lambda u, v: 0 * u + 5)]
    city = survey(plots, slope=0.5, roof={"parapet": 0.6})
    row = by_id(city).loc["b0"]
    assert (row.base_z, row.base_z + row.height) == pytest.approx((GROUND - 1, GROUND + 5), abs=0.05)
    assert built_heights(city, plots[0], 0, *np.zeros((2, 1))) == pytest.approx([5], abs=0.05)


def test_neither_windows_nor_batches_nor_cells_change_the_result(monkeypatch):
    plots = [Plot.of("hipped", turn=10, tree=1.0), tower(turn=70), house_with_annex(turn=5), Plot.of("skillion")]
    whole = survey(plots)
    monkeypatch.setattr("citygen.themes.buildings.survey.sampling.WINDOW", 32)
    monkeypatch.setattr("citygen.themes.buildings.survey.step.SAMPLES_AT_ONCE", 1)
    assert contents(survey(plots).path) == contents(whole.path)
    columns = ["height", "roof_height", "roof_shape", "geometry"]
    assert by_id(survey(plots, split_length=50))[columns].sort_index().equals(by_id(whole)[columns].sort_index())


def test_a_courtyard_block_and_a_footprint_of_two_polygons():
    ring = rectangle(30, 26) - rectangle(14, 10)
    block = Plot(ring, lambda u, v: 16 - 0.75 * abs(np.minimum(15 - abs(u), 13 - abs(v)) - 4), turn=15)
    pair = Plot(rectangle(10, 8, -8) | rectangle(8, 6, 8), lambda u, v: np.where(u < 0, 9.0, 4.0))
    twins = Plot(pair.outline, lambda u, v: 0 * u + 6)
    table = by_id(survey([block, pair, twins]))
    assert list(table.index) == ["b0", "b1", "b1#part1", "b1#part2", "b2"]
    assert list(table.height) == pytest.approx([16, 9, 9, 4, 6], abs=0.2)
    assert list(table.roof_height) == pytest.approx([3, 0, 0, 0, 0], abs=0.2)
    assert list(table.area[["b1#part1", "b1#part2"]]) == pytest.approx([80, 48], abs=0.01)


def test_cells_with_nothing_to_measure_are_built():
    survey([Plot.of("flat")])
    shapes = [rectangle(16, 10, PLOT / 2, PLOT / 2), rectangle(10, 8, 1500, 20), shapely.Point(2500, 20), None]
    city = build(frame(shapes), {"elevation": {"dem": "dem.tif", "dsm": "dsm.tif"}})
    assert list(by_id(city).height_source) == ["lidar", "guess"]


def test_a_coarse_surface_gives_a_height_and_leaves_the_roof_to_the_object():
    table = by_id(survey([Plot(rectangle(12, 8), lambda u, v: 0 * u + 9)], pixel=4, roof={"shape": "hipped"}))
    assert (table.roof_shape.item(), table.height.item()) == ("hipped", pytest.approx(9, abs=0.2))


def test_the_default_builds_measured_roofs_and_says_why():
    city = survey(
        [Plot.of("flat"), house_with_annex()], columns={"building": ["house"] * 2}, top={"objects": "default"}
    )
    table = by_id(city).loc[["b0", "b1#part1", "b1#part2"]]
    assert list(table.roof_shape) == ["flat", "gabled", "flat"]
    assert list(table.roof_height) == pytest.approx([0, 3, 0], abs=0.1)
    assert table.guessed.isna().all()
    assert list(table.volume) == pytest.approx([160 * 9, 96 * 8.5, 30 * 3], rel=0.03)
    assert str(city.building("b1#part1").explain()).count("lidar") >= 4  # height, and the roof's shape, rise and way


def test_a_measured_part_is_explained_by_its_outlines_tags():
    stepped = Plot(rectangle(30, 14), lambda u, v: np.where(u < 0, 7.0, 19.0))
    city = survey([stepped], columns={"floors": ["5"], "top": ["gabled"]}, roof={"shape_tag": "top"})
    outline, highest, lowest = (city.building(one).explain()["values"] for one in ("b0", "b0#part1", "b0#part2"))
    assert outline["floors"]["origin"] == 'the tag floors="5"'
    assert highest["floors"]["origin"] == 'as its outline b0: the tag floors="5"'
    assert (highest["roof_shape"]["text"], highest["roof_shape"]["outline"]) == ("gabled", "b0")
    assert lowest["floors"]["source"] == "lidar"


def test_a_part_under_its_outlines_ground_level_is_listed():
    stepped = Plot(rectangle(14, 30), lambda u, v: np.where(v > 0, 1.5, 12.0))  # the low half lies downhill
    assert problems(survey([stepped], slope=0.2)) == []
    [(name, action, reason, _)] = problems(survey([stepped], slope=0.2, ground="highest"))
    assert (name, action, "under its outline's ground" in reason) == ("b0#part2", "repaired", True)


def test_a_surface_model_that_measures_nothing_is_warned_of():
    with pytest.warns(UserWarning, match="elevation.dsm: no building can be measured.*nothing standing"):
        survey([Plot(rectangle(12, 8), lambda u, v: 0 * u)])
