"""Heights from profiles, by arithmetic."""

import numpy as np
import pytest

from citygen.themes.ground.grading.field import SHOULDERS, SLOPE, Grading
from citygen.themes.ground.grading.profiles import DECK, HEADROOM, Profiles

HALF = 3.0
EDGE = HALF + SHOULDERS[0]


def eastward(north, height, grade=0.0, way=1, level=0):
    x = np.arange(-100, 100, 5.0)[:, None] + [0, 5]
    return Profiles(np.dstack([x, np.full_like(x, north)]), height + grade * x, way, HALF, level)


def across(*norths):
    return np.column_stack([np.full(len(norths), 11.0), norths])


def test_a_street_is_level_across_and_keeps_its_grade():
    xy = np.random.default_rng(0).uniform([-100, -5], [100, 5], (200, 2))
    heights = Grading(eastward(0, 20, 0.08)).street(xy, np.ones(200, int), 0)
    assert heights == pytest.approx(20 + 0.08 * xy[:, 0], abs=0.02)


def test_streets_at_different_heights_do_not_blend():
    grading = Grading(Profiles.joined([eastward(0, 10), eastward(6, 15, way=2)]))
    assert grading.street(across(3, 3), np.array([1, 2]), 0) == pytest.approx([10, 15])


@pytest.mark.parametrize("sign", [1, -1])
def test_land_slopes_from_an_embankment_or_a_cutting_to_its_own_height(sign):
    heights = Grading(eastward(0, 4 * sign)).land(across(0, EDGE, EDGE + 2, -EDGE - 2, 15, 60), np.zeros(6))
    assert heights * sign == pytest.approx([4, 4, 4 - 2 * SLOPE, 4 - 2 * SLOPE, 0, 0])


def test_land_with_no_room_for_a_slope_lies_between_two_streets():
    grading = Grading(Profiles.joined([eastward(0, 10), eastward(12, 18, way=2)]))
    assert grading.land(across(6), np.array([30.0])) == pytest.approx([14])


def test_land_keeps_over_a_tunnel_and_under_a_bridge():
    assert Grading(eastward(0, -2, level=-1)).land(across(0, 40), np.zeros(2)) == pytest.approx(
        [HEADROOM + DECK - 2, 0]
    )
    under, far = Grading(eastward(0, 5, level=1)).land(across(0, 40), np.full(2, 7.0))
    assert (4 < under < 5, far) == (True, 7)
