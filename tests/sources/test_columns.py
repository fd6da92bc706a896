import pyarrow as pa
import pytest
from helpers import box, build, frame, problems
from hypothesis import given
from hypothesis import strategies as st

from citygen.sources.tags import read_tag, unpack_all


@pytest.mark.parametrize("column", ["BUILDING_LEVELS", "Building Levels", "buildingLevels", "building_l", "BUILDING_L"])
def test_a_column_spelt_otherwise_is_used_and_named(column):
    with pytest.warns(UserWarning, match=f'"building:levels" is read from the column "{column}"'):
        assert build(frame(box(), **{column: [4]}), floor_number_tag="building:levels").buildings.floors[0] == 4


@pytest.mark.parametrize(
    ("columns", "floors"),
    [
        ({"building:levels": 2, "building_levels": 3}, 2),
        ({"building_levels": 3, "building_l": 4}, 3),
        ({"building": 5, "building_1": 6}, 1),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_closest_spelling_wins_and_a_mere_prefix_is_none(columns, floors):
    assert build(frame(box(), **columns), floor_number_tag="building:levels").buildings.floors[0] == floors


def test_two_columns_that_fit_are_not_guessed_between(recwarn):
    assert build(frame(box(), HEIGHT=[20], Height=[30]), height_tag="height").buildings.height[0] == 4
    assert '"height" could be any of HEIGHT, Height, so none is read' in str(recwarn[0].message)


def test_height_unit_covers_only_values_that_name_none():
    source = frame([box(x=x) for x in (100, 200, 300, 400)], height=["100", "12,5", "12 m", "3000"])
    assert list(build(source, height_unit="ft").buildings.height) == pytest.approx([30.48, 3.81, 12, 914.4])


def test_missing_values_are_missing_without_a_problem():
    source = frame([box(), box(x=200)], height=[999.0, -9999.0], floors=["2", "N/A"], kind=["n/a", "shop"])
    city = build(source, missing_values=[999, -9999, "n/a"])
    assert (list(city.buildings.height), problems(city)) == ([7, 4], [])
    assert list(city.buildings.category.isna()) == [True, False]


@given(st.lists(st.text('"\\=>,:{}a1 u\ud7ff', max_size=20), max_size=20), st.text(min_size=1, max_size=4))
def test_any_packed_text_gives_text_or_nothing(texts, tag):
    packed = pa.array(texts, pa.string())
    for key in ("a", tag):
        values = read_tag(pa.record_batch({"other_tags": packed}), key).to_pylist()
        assert [value is None or bool(value.strip()) for value in values] == [True] * len(texts)
    assert all(counts.total() > 0 for counts in unpack_all(packed).values())
