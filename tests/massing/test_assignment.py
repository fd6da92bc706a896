import numpy as np
import pytest
from helpers import box, build, faces, frame


def row(count):
    return [box(x=10 + step % 40 * 20, y=10 + step // 40 * 20) for step in range(count)]


def materials(kinds, entries):
    city = build(frame(row(len(kinds)), kind=kinds), materials=entries)
    assert {name for name in faces(city) if "_" not in name} == set(city.buildings.material)
    return list(city.buildings.material)


def test_categories_ignore_case_and_spaces_and_the_first_match_wins():
    entries = [
        {"category": ["House", "hut"], "base": "timber"},
        {"category": "house", "base": "glass"},
        {"default": True, "base": "brick"},
    ]
    assert materials([" HOUSE ", "hut", "castle", None], entries) == ["timber", "timber", "brick", "brick"]


def test_accents_match_however_they_are_encoded():
    entries = [{"base": "brick"}, {"category": "caf\u00e9", "base": "glass"}]
    assert materials(["CAFE\u0301", "\uff43af\u00e9", "cafe"], entries) == ["glass", "glass", "brick"]


def test_first_entry_is_the_default_when_none_is_marked():
    entries = [{"category": "a", "base": "stone"}, {"category": "b", "base": "metal"}]
    assert materials(["b", "z", None], entries) == ["metal", "stone", "stone"]


@pytest.mark.parametrize("category", [3, 3.0, "3", "03"])
@pytest.mark.parametrize("kinds", [[3, 4], [3.0, 3.5], ["3.0", "30"]])
def test_numbers_match_as_numbers(category, kinds):
    assert materials(kinds, [{"base": "brick"}, {"category": category, "base": "glass"}]) == ["glass", "brick"]


def test_range_holds_its_min_but_not_its_max():
    entries = [
        {"base": "brick"},
        {"category": {"min": 10, "max": 30}, "base": "panel"},
        {"category": {"min": 30}, "base": "glass"},
    ]
    assert materials(["9.9", "10", "29.9", "30", "tall"], entries) == ["brick", "panel", "panel", "glass", "brick"]


def test_pick_among_bases_is_even_and_follows_the_id_alone():
    source, entries = frame(row(600)), [{"base": ["brick", "panel", "stone"]}]
    picks = build(source, materials=entries).buildings.set_index("id").material
    assert picks.value_counts().between(160, 240).all()  # 200 each, give or take 3.5 deviations
    some = source.sample(50, random_state=1)
    again = build(some.set_geometry(some.translate(5000, 0)), materials=entries).buildings.set_index("id").material
    assert again.to_dict() == picks[again.index].to_dict()


def test_each_building_has_one_slight_tint():
    walls = faces(build(row(50)))["plaster"]
    tints = np.unique(np.dstack([walls.features, walls.colors]).reshape(-1, 5), axis=0)
    assert len(tints) == 50
    assert len(np.unique(tints[:, 1:], axis=0)) > 40
    assert tints[:, 1:].min() > 0.7 * 255


def test_an_entry_may_ask_for_floors_as_well():
    entries = [
        {"default": True, "base": "brick"},
        {"category": "flats", "floors": {"min": 5}, "base": "panel"},
        {"floors": {"min": 10}, "base": "glass"},
    ]
    source = frame(row(4), kind=["flats", "flats", "hall", "hall"], floors=[4, 12, 9, 10])
    assert list(build(source, materials=entries).buildings.material) == ["brick", "panel", "brick", "glass"]
