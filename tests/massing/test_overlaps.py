"""Finding the outlines that hold each part: the same answers as comparing every pair, with bounded work."""

import numpy as np
import pytest
import shapely
from helpers import box, build, frame

from citygen.themes.buildings import overlaps


def scattered(rng, count, size):
    corners = rng.uniform(0, 300, (count, 2))
    return shapely.box(*corners.T, *(corners + rng.uniform(1, size, (count, 2))).T)


@pytest.mark.parametrize("seed", range(3))
def test_no_outline_that_holds_half_a_part_is_missed(seed):
    rng = np.random.default_rng(seed)
    parts, outlines = scattered(rng, 100, 20), scattered(rng, 200, 40)
    shares = shapely.area(shapely.intersection(parts[:, None], outlines)) / shapely.area(parts)[:, None]
    part, outline = overlaps.candidate_pairs(parts, outlines, 0.5)
    assert set(zip(part, outline, strict=True)) >= set(zip(*np.nonzero(shares >= 0.5), strict=True)) != set()
    assert overlaps.shares_inside(parts, outlines, part, outline) == pytest.approx(shares[part, outline], abs=1e-6)


@pytest.mark.parametrize("shift", [0, 0.001])
def test_in_a_heap_each_part_keeps_the_first_outlines(shift):
    heap = np.array([box(x=shift * step) for step in range(500)])
    part, outline = overlaps.candidate_pairs(heap, heap, 0.5)
    assert (np.bincount(part) == overlaps.MAX_DEPTH).all()
    assert outline.max() == overlaps.MAX_DEPTH - 1


def test_a_wide_part_finds_its_outline_after_any_number_of_houses():
    outlines = np.array([*(box(1, 1, x, y) for x in range(30) for y in range(30)), box(30, 30, 0, 0)])
    assert overlaps.candidate_pairs(outlines[-1:], outlines, 0.5)[1].tolist() == [900]


def test_parts_meet_only_small_pieces_of_a_detailed_outline(monkeypatch):
    ring = shapely.Point(150, 150).buffer(140, 500) - shapely.Point(150, 150).buffer(60, 250)
    parts, points, measure = scattered(np.random.default_rng(0), 600, 15), [], overlaps._areas_inside

    def counted(parts, outlines):
        points.extend(shapely.get_num_coordinates(outlines))
        return measure(parts, outlines)

    monkeypatch.setattr(overlaps, "_areas_inside", counted)
    shares = overlaps.shares_inside(parts, np.array([ring]), np.arange(600), np.zeros(600, int))
    assert shares == pytest.approx(shapely.area(parts & ring) / shapely.area(parts), abs=1e-6)
    assert max(points) <= overlaps.PIECE_POINTS


@pytest.mark.parametrize(("gap", "parent"), [(0, "b0"), (60, "b0"), (150, "")])
def test_a_part_may_lie_beside_the_outline_that_it_names(gap, parent):
    rows = frame([box(x=80), box(x=90 + gap)], building=["yes", None], part=[None, "yes"], of=[None, "b0"])
    city = build(rows, vector_tag="building", part_tag="part", parent_tag="of", split_length=100)
    assert city.buildings.set_index("id").parent.fillna("")["b1"] == parent
