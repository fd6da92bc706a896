"""Buildings measured from made surface models and point clouds, whose true roofs are formulas."""

import itertools

import numpy as np
import pytest
import rasters
import shapely
from helpers import build, faces, frame, join, problems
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
