"""Parts that lie over each other in great numbers, or in an outline of very many points."""

import numpy as np
import pytest
import shapely

from citygen.themes.buildings.massing.parts.slivers import without_slivers
from citygen.themes.buildings.massing.parts.stacking import nearby_siblings, shared_areas


def test_the_rounds_give_every_pair_of_one_building_once():
    random = np.random.default_rng(0)
    corners, root = random.uniform(0, 100, (2, 400)), random.integers(0, 2, 400)
    shapes, is_open = shapely.box(*corners, *corners + 10), np.arange(400) < 50
    rounds = nearby_siblings(shapes, root, is_open, np.arange(50, 400), [corners[0]])
    found = sorted(pair for parts, others in rounds for pair in zip(parts.tolist(), others.tolist(), strict=True))
    meets = (np.abs(corners[:, :50, None] - corners[:, None, 50:]) <= 10).all(axis=0) & (root[:50, None] == root[50:])
    assert found == [(part, other + 50) for part, other in np.argwhere(meets).tolist()]


def test_copies_that_are_answered_at_once_make_one_pair_each():
    shapes, is_open, pairs = np.full(4000, shapely.box(0, 0, 9, 9)), np.arange(4000) < 2000, 0
    for parts, _ in nearby_siblings(shapes, np.zeros(4000, int), is_open, np.arange(2000, 4000), [np.zeros(4000)]):
        is_open[parts], pairs = False, pairs + len(parts)
    assert pairs == 2000


@pytest.mark.parametrize("points", [8, 5000])
def test_shared_areas(points):
    outline = np.full(3, shapely.segmentize(shapely.box(0, 0, 100, 100), 400 / points))
    parts = np.array(
        [shapely.box(5, 5, 15, 15), shapely.Polygon([(90, 0), (110, 0), (90, 20)]), shapely.box(100, 0, 110, 9)]
    )
    for first, second in (outline, parts), (parts, outline):
        assert shared_areas(first, second) == pytest.approx([100, 150, 0], rel=0.06)


@pytest.mark.parametrize("count", [4, 26])
def test_strips_between_parts_are_removed_however_many_there_are(count):
    x, y = np.indices((count, count)).reshape(2, -1) * 10.0 + 2
    pairs = shapely.union_all([shapely.box(x, y, x + 2, y + 5), shapely.box(x + 2.2, y, x + 4, y + 5)])
    rest = without_slivers(np.array([shapely.box(0, 0, 10 * count, 10 * count) - pairs, None]))
    assert (rest[0].area, len(rest[0].interiors), rest[1]) == (pytest.approx(80 * count**2), count**2, None)
