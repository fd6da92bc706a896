"""Layers of streets, water and land cover whose columns are not OpenStreetMap's."""

import json

import geopandas
import pyarrow as pa
import pytest
from grounds import build, ground_rows, line, materials_at, plan_areas, save
from helpers import box, faces, frame, manifest, shared
from hypothesis import given
from hypothesis import strategies as st

from citygen.errors import InputError
from citygen.sources.tag_pairs import TagPairs
from citygen.sources.tags import read_tag

EAST_WEST = line((200, 250), (300, 250))


def tags_by_id(city, *names):
    rows = ground_rows(city).query("material != 'terrain'").reindex(columns=["id", *(f"tag:{one}" for one in names)])
    return {row[0]: [value if isinstance(value, str) else None for value in row[1:]] for row in rows.to_numpy()}


def test_centre_lines_take_their_width_class_surface_and_name_from_columns():
    features = [
        (EAST_WEST, {"W": 9.0, "TYPE": "A", "PAVE": "Stone", "STR": "High Street", "NO": 7}),
        (line((200, 280), (300, 280)), {"W": 2.0, "TYPE": "walk", "NO": 8}),
        (line((200, 210), (300, 210)), {"TYPE": "ferry", "NO": 9}),
    ]
    block = {"path": save(features), "width_tag": "W", "class_tag": "TYPE", "name_tag": "STR", "id_tag": "NO"}
    block |= {"classes": {"a": "primary", "walk": "footway", "ferry": "none"}}
    city = build(None, roads=block | {"surface_tag": "PAVE", "surfaces": {"stone": "sett"}})
    assert tags_by_id(city, "highway", "name") == {"7": ["primary", "High Street"], "8": ["footway", None]}
    assert faces(city)["road_setts"].span(1) == pytest.approx((250 - 4.5, 250 + 4.5), abs=0.01)
    assert [name[:4] for name in materials_at(city, (250, 280.9), (250, 281.5), (250, 210))] == ["path", "terr", "terr"]


def test_a_feature_with_no_class_is_plain_and_an_unknown_class_is_listed():
    roads = save([(EAST_WEST, {"class": None}), (line((200, 280), (300, 280)), {"class": "Ring"})], "roads.shp")
    water = save([(box(20, 20, 210, 210), {"id": "pond"}), (line((260, 210), (290, 210)), {"id": "brook"})], "w.gpkg")
    city = build(None, roads={"path": roads}, water={"path": water})
    assert tags_by_id(city, "highway", "natural", "waterway") == {
        "b0": ["road", None, None],
        "b1": ["road", None, None],
        "pond": [None, "water", None],
        "brook": [None, None, "stream"],
    }
    assert city.problems[["id", "reason"]].to_numpy().tolist() == [["b1", 'unknown class "Ring": add it to `classes`']]


def test_the_source_itself_may_hold_centre_lines_with_widths_in_feet():
    features = [(line((200, y), (300, y)), {"W": width}) for y, width in ((220, "20"), (250, "7,5 m"), (280, "wide"))]
    city = build(save(features, "roads.shp"), roads={"width_tag": "W", "width_unit": "ft"})
    assert tags_by_id(city, "width") == {"b0": ["6.096"], "b1": ["7.5"], "b2": ["wide"]}
    assert city.problems.value.tolist() == ["wide"]


def test_columns_that_resemble_a_known_schema_lose_no_feature_silently():
    roads = save([(EAST_WEST, {"id": "street", "CLASS": "primary", "SUBTYPE": 3})], "roads.gpkg")
    land = save([(box(20, 20, 210, 210), {"id": kind, "landuse": kind}) for kind in ("forest", "Wald")], "land.gpkg")
    water = save([(box(9, 9, 240, 210), {"id": "pond", "fclass": "7"}), (EAST_WEST.centroid, {"id": "well"})])
    with pytest.warns(UserWarning) as caught:
        city = build(None, roads={"path": roads}, landcover={"path": land}, water={"path": water})
    assert sorted(tags_by_id(city)) == ["forest", "pond", "street"]
    assert [str(one.message).split(" of ")[0] for one in caught] == [
        f"config: {key}: leaves out 1 feature" for key in ("water", "landcover")
    ]


def test_geofabrik_columns():
    features = [
        (EAST_WEST, {"fclass": "track_grade2", "oneway": "T", "bridge": "F", "tunnel": "F"}),
        (line((200, 280), (300, 280)), {"fclass": "primary", "oneway": "F", "bridge": "T", "tunnel": "F"}),
    ]
    features = [(shape, tags | {"id": f"b{row}", "osm_id": f"b{row}"}) for row, (shape, tags) in enumerate(features)]
    land = [
        (box(20, 20, 210, 210), {"id": kind, "osm_id": kind, "fclass": kind}) for kind in ("nature_reserve", "forest")
    ]
    city = build(None, roads={"path": save(features, "roads.shp")}, landcover={"path": save(land, "land.shp")})
    assert tags_by_id(city, "highway", "oneway", "bridge", "landuse") == {
        "b0": ["track", "-1", "no", None],
        "b1": ["primary", "yes", "yes", None],
        "forest": [None, None, None, "forest"],
    }


@pytest.mark.parametrize("nested", [True, False])
def test_overture_segments_are_cut_where_their_rules_change(nested):
    columns = {
        "names": [{"primary": "High Street"}, None],
        "width_rules": [[{"value": 8.0, "between": None}], None],
        "road_surface": [[{"value": "paving_stones", "between": None}], None],
        "road_flags": [
            [{"values": ["is_tunnel"], "between": [0.4, 0.6]}, {"values": ["is_link"], "between": None}],
            None,
        ],
        "access_restrictions": [[{"access_type": "denied", "when": {"heading": "backward", "mode": None}}], None],
    }
    columns = columns if nested else {name: [json.dumps(first), None] for name, (first, _) in columns.items()}
    columns |= {"subtype": ["road", "rail"], "class": ["primary", "standard_gauge"]}
    frame([EAST_WEST, line((200, 280), (300, 280))], **columns).to_crs(4326).to_parquet("segments.parquet")
    water = frame(
        [box(20, 20, 210, 210), box(90, 90, 205, 205)], id=["pool", "bay"], subtype=["human_made", "physical"]
    )
    water.assign(version=1, **{"class": ["swimming_pool", "bay"]}).to_parquet("water.parquet")
    segments = {"path": "segments.parquet"}
    city = build(None, roads=segments, rails=segments, water={"path": "water.parquet"})
    assert tags_by_id(city, "highway", "name", "oneway", "railway", "leisure") == {
        "b0": ["primary_link", "High Street", "yes", None, None],
        "b1": [None, None, None, "rail", None],
        "pool": [None, None, None, None, "swimming_pool"],
    }
    found = materials_at(city, (239, 253.9), (250, 250), (261, 246.1), (230, 254.1))
    assert [name == "road_paving" for name in found] == [True, False, True, False]


def test_a_level_column_makes_bridges_and_tunnels():
    levels = {220: "0", 250: "1,0", 280: "-1", 205: "up"}
    features = [(line((200, y), (300, y)), {"lev": level, "way": "TF"}) for y, level in levels.items()]
    city = build(None, roads={"path": save(features), "level_tag": "lev", "oneway_tag": "way"})
    assert city.problems.set_index("id").reason["b3"] == "its level is not a number"
    assert tags_by_id(city, "oneway")["b0"] == ["-1"]
    assert [tags_by_id(city, "bridge")[name] for name in ("b0", "b1")] == [[None], ["yes"]]
    assert materials_at(city, (250, 280)) == ["terrain_grass"]


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"layer": "a", "width_tag": "widht"}, 'roads: width_tag: .* has no column "widht". Did you mean "width"'),
        ({"layer": "a", "classes": {"x": "primery"}}, 'roads: classes: no class "primery". Did you mean "primary"'),
        (
            {"layer": "a", "class_tag": "id", "classes": {"x": "highway=primery"}},
            'nothing for the tag "highway=primery"',
        ),
        ({"layer": "a", "classes": {"x": "primary"}}, "roads: classes: name their column .* with `class_tag`"),
        ({}, "roads: .* has the layers a, b. Name one with `layer`"),
        ({"layer": "c"}, 'roads: .* has no layer "c"'),
        ({"path": "absent.gpkg"}, "roads: .*absent.gpkg"),
    ],
)
def test_a_faulty_block_is_named(block, message):
    for layer in "ab":
        save([(EAST_WEST, {"width": 5})], layer=layer)
    with pytest.raises(InputError, match=message):
        build(None, roads={"path": "in.gpkg"} | block)


def test_surveyed_polygons_of_delft_keep_their_areas():
    roads, water, green = (shared(f"data/delft/bgt_{one}deel.sqlite") for one in ("weg", "water", "begroeidterrein"))
    classes = {"rijbaan lokale weg": "residential", "parkeervlak": "service", "voetpad": "footway"}
    classes |= {"voetpad op trap": "steps", "voetgangersgebied": "pedestrian"}
    city = build(
        None,
        crs="EPSG:28992",
        origin=None,
        roads={"path": roads, "class_tag": "function", "classes": classes, "level_tag": "relatievehoogteligging"},
        water={"path": water, "default_class": "canal"},
        landcover={"path": green, "default_class": "grass"},
    )
    streets, canals = (geopandas.read_file(path) for path in (roads, water))
    is_driven = streets["function"].isin(["rijbaan lokale weg", "parkeervlak"])
    assert plan_areas(city, "road_") == pytest.approx(streets[is_driven].area.sum(), rel=0.01)
    assert plan_areas(city, "path_") == pytest.approx(streets[~is_driven].area.sum(), rel=0.02)
    assert plan_areas(city, "water_") == pytest.approx((canals.union_all() - streets.union_all()).area, rel=0.02)
    assert not len(city.problems) and manifest(city)["tiles"]


TEXT = st.text('ab ,"\\=>{:é\n', max_size=6)


@given(st.lists(st.none() | st.dictionaries(st.sampled_from(["a", "b", 'a"', "c"]), TEXT)), st.booleans())
def test_pairs_of_tags_equal_the_tags_read_one_by_one(rows, as_json):
    def packed(tags):
        pairs = (f"{json.dumps(key)}=>{json.dumps(value, ensure_ascii=False)}" for key, value in tags.items())
        return json.dumps(tags) if as_json else ",".join(pairs)

    own = ["column" if number % 3 == 0 else None for number in range(len(rows))]
    texts = [None if tags is None else packed(tags) for tags in rows]
    batch = pa.record_batch({"other_tags": pa.array(texts, pa.string()), "b": pa.array(own, pa.string())})
    pairs = TagPairs.from_lists(*TagPairs.of(batch, ["a", "b", 'a"']).as_lists())
    for tag in ("a", "b", 'a"'):
        wanted = [
            (tag == "b" and first) or (tags or {}).get(tag, "").strip() or None
            for first, tags in zip(own, rows, strict=True)
        ]
        assert pairs.column(tag).to_pylist() == wanted == read_tag(batch, tag).to_pylist()
    assert pairs.column("c").null_count == len(rows)
