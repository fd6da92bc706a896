import json

import pyarrow as pa
import pytest
from helpers import box, build, config, frame
from hypothesis import given
from hypothesis import strategies as st

import citygen
from citygen.sources.tags import read_tag

TEXT = st.text('ab:,="\\>{} .*ä/', min_size=1, max_size=6)


def hstore(tags):
    def quoted(text):
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    return ",".join(f"{quoted(key)}=>{quoted(value)}" for key, value in tags.items())


@pytest.mark.parametrize("pack", [hstore, json.dumps, lambda tags: json.dumps(tags, ensure_ascii=False)])
@given(rows=st.lists(st.dictionaries(st.sampled_from(["a", "a:b", "b", "ä/.*", 'q"']), TEXT), min_size=1, max_size=5))
def test_packed_tags_come_back_as_they_went_in(pack, rows):
    batch = pa.record_batch({"other_tags": [pack(tags) for tags in rows]})
    for key in {"a", "zz", *(key for tags in rows for key in tags)}:
        assert read_tag(batch, key).to_pylist() == [tags.get(key, "").strip() or None for tags in rows]


def test_a_column_comes_before_packed_tags():
    batch = pa.record_batch({"h": ["1", "", None], "other_tags": ['"h"=>"7"', '{"h": 8.5}', None]})
    assert read_tag(batch, "h").to_pylist() == ["1", "8.5", None]


@pytest.mark.parametrize(
    ("column", "texts"),
    [
        (pa.array([3.0, 2.5, float("nan"), 12345678901234.0]), ["3", "2.5", None, "12345678901234"]),
        (pa.array([12.13], pa.float32()), ["12.13"]),
        (pa.array([True, False, None]), ["yes", "no", None]),
        (pa.array([" a ", ""]).dictionary_encode(), ["a", None]),
        (pa.array([b"caf\xe9"]), ["caf\ufffd"]),
        (pa.array([[1, 2]]), ["[1, 2]"]),
        (pa.nulls(1), [None]),
    ],
)
def test_any_column_reads_as_text(column, texts):
    assert read_tag(pa.record_batch({"tag": column}), "tag").to_pylist() == texts


SOURCE = frame(
    [box(x=100 + 20 * step) for step in range(5)],
    building=["house", "Garage", "no", None, "yes"],
    other_tags=[None, None, None, '"man_made"=>"tower"', None],
)


@pytest.mark.parametrize(
    ("selection", "rows"),
    [
        (None, "01234"),
        ("building", "014"),
        ("building=house|garage", "01"),
        ("building != house | no", "14"),
        (["building=house", "man_made"], "03"),
    ],
)
def test_selection(selection, rows):
    assert list(build(SOURCE, vector_tag=selection).buildings.id) == [f"b{row}" for row in rows]


def test_a_feature_belongs_to_the_first_object_that_selects_it():
    objects = [{"name": "homes", "vector_tag": "building=house"}, {"name": "rest", "vector_tag": "building"}]
    city = citygen.build(SOURCE, config({"objects": objects}))
    assert city.buildings.set_index("id").object.to_dict() == {"b0": "homes", "b1": "rest", "b4": "rest"}


def test_a_tag_that_no_feature_has_is_a_warning_with_the_nearest_name():
    with pytest.warns(UserWarning, match='height_tag: no feature has the tag "manmade". Did you mean "man_made"'):
        build(SOURCE, height_tag="manmade")


def test_stored_tags_are_those_used_or_kept():
    source = frame(box(), height=["9 m"], name=["Hall"], unused=["x"])
    buildings = build(source, {"keep_tags": ["name"]}).buildings
    assert list(buildings.columns) == [
        *["id", "object", "tile", "feature", "category", "material", "floors", "height", "base_z"],
        *["triangles", "footprint_area", "floor_area", "volume", "height_source", "geometry", "tag:height", "name"],
    ]
    assert list(buildings.loc[0, ["height", "tag:height", "name"]]) == [9, "9 m", "Hall"]
