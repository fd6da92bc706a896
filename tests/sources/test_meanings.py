"""Columns are judged by their names and values. Every town here has the heights HEIGHTS, however it stores them."""

import json
from itertools import pairwise
from pathlib import Path

import geopandas
import numpy as np
import pyarrow as pa
import pytest
import shapely
import yaml
from helpers import box, contents, frame, run

import citygen
from citygen.inspection.draft import draft_config
from citygen.inspection.source import inspect_source
from citygen.sources.columns import match_columns, with_tag_names
from citygen.sources.meanings.judgement import judge_columns
from citygen.sources.meanings.names import read_name
from citygen.sources.meanings.sample import sample_columns
from citygen.sources.readers.frames import open_frame
from citygen.sources.readers.layer import WKB

FLOORS = np.array([1, 2, 2, 3, 3, 4, 5, 6, 2, 8, 3, 4])
HEIGHTS = FLOORS * 3.0 + 1.5
FEET = HEIGHTS / 0.3048
HILL = 400 + 2.5 * np.arange(12)
SHORE = np.linspace(-1.5, 1.5, 12).round(2)
DEFAULT = {"objects": "default", "textures": {"size": 16}}


def town(place=None, **columns):
    """Twelve footprints of 50 m2, in Finland unless `place` gives a CRS and a point in it."""
    found = frame([box(x=30 * step) for step in range(12)], **columns)
    if place:
        west, south = found.total_bounds[:2]
        found.geometry = found.translate(place[1] - west, place[2] - south)
        found = found.set_crs(place[0], allow_override=True)
    return found


def judged(place=None, **columns):
    source = town(place, **columns)
    return judge_columns(sample_columns([open_frame(source)], source.crs.to_string(), 100))


NAMES = {
    "floors": "numberOfFloorsAboveGround storeysAboveGround Floor NB_ETAGES nombre_d_etages b3_bouwlagen floors_ag "
    "AnzahlDerOberirdischenGeschosse i_kerrlkm NUM_PLANTAS NumFloors building_l LICZBA_KONDYGNACJI Этажность 层数 "
    "地上階数 지상층수 GRND_FLR FLOOR_COUNT våningar floors_abo",
    "top": "measuredHeight heightAboveGround RelHMax AbsH2 HAUTEUR Z_MAX_TOIT b3_h_dak_70p Gebäudehöhe Traufhoehe "
    "hoogte ALTURA altezza wysokość výška høyde Высота 建物高さ 높이 BLDG_HEIGH heightroof hgt_median_m roof_level",
    "ground": "GROUNDELEV GROUND_ELE Z_MIN_SOL altitude_minimale_sol b3_h_maaiveld AbsHMin height_absolutemin_m "
    "Bodenhöhe BASE_ELEV ground_level DTM",
    "": "numberOfFloorsBelowGround storeysBelowGround floors_bg height_bg Untergeschosse 地下階数 floor_area "
    "Geschossfläche floor_height heightAboveGround_accuracy height_source precision_altimetrique maxheight level "
    "roof:height min_floor weight FIRST_FLOOR_ELEV more_than_3_floors history storage z_order ZINDEX",
}


@pytest.mark.parametrize("kind", NAMES)
def test_names_of_public_schemas_and_major_languages(kind):
    assert [name for name in NAMES[kind].split() if read_name(name).kind != kind] == []


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"AbsHMin": HILL, "AbsHMax": HILL + HEIGHTS, "RelH2": HEIGHTS - 1, "RelHMax": HEIGHTS}, "RelHMax"),
        ({"height": HILL + HEIGHTS, "ground": HILL, "bldg_hgt": HEIGHTS}, "bldg_hgt"),
        ({"MAXHEIGHT": HEIGHTS + 2, "MINHEIGHT": HEIGHTS - 2, "AVGHEIGHT": HEIGHTS}, "AVGHEIGHT"),
        ({"height_bg": 3.0, "storey_height": 3.0, "height_ag": HEIGHTS}, "height_ag"),
        ({"Z_MIN_SOL": HILL, "Z_MIN_TOIT": HILL + HEIGHTS, "HAUTEUR": HEIGHTS}, "HAUTEUR"),
        ({"GROUND_ELEV": SHORE + 2, "ROOF_HEIGHT": HEIGHTS}, "ROOF_HEIGHT"),
        ({"roof_height": 2.0, "total_height": HEIGHTS}, "total_height"),
        ({"height": ["tall"] * 12, "h_mean": HEIGHTS}, "h_mean"),
        ({"elevation": HEIGHTS, "floors": FLOORS}, "elevation"),
    ],
)
def test_the_height_is_the_column_that_counts_from_the_foot(columns, expected):
    found = judged(**columns)
    assert (found.tags["height_tag"], found.unit.name, "roof_level_tag" in found.tags) == ([expected], "m", False)


@pytest.mark.parametrize(
    ("columns", "ground", "roof", "eave"),
    [
        ({"AbsHMin": HILL, "AbsH2": HILL + HEIGHTS - 1, "AbsHMax": HILL + HEIGHTS}, "AbsHMin", "AbsHMax", ["AbsH2"]),
        ({"b3_h_maaiveld": SHORE, "b3_h_dak_70p": SHORE + HEIGHTS}, "b3_h_maaiveld", "b3_h_dak_70p", None),
        ({"ground-0.00": HILL, "roof-0.25": HILL + 3, "roof-0.75": HILL + HEIGHTS}, "ground-0.00", "roof-0.75", None),
        ({"GELAENDE": HILL, "DACH_MIN": HILL + 3, "DACH_MAX": HILL + HEIGHTS}, "GELAENDE", "DACH_MAX", ["DACH_MIN"]),
        ({"GROUNDZ": HILL, "ROOFZ": HILL + HEIGHTS}, "GROUNDZ", "ROOFZ", None),
        ({"ELEVATION": HILL, "HEIGHT": HILL + HEIGHTS}, "ELEVATION", "HEIGHT", None),
        ({"T_KOTE": HILL - 1, "HOEHE_DGM": HILL, "O_KOTE": HILL + HEIGHTS}, "HOEHE_DGM", "O_KOTE", None),
        ({"Z_Min": HILL, "Z_Max": HILL + HEIGHTS}, "Z_Min", "Z_Max", None),
        ({"ground_height": HILL, "height": HILL + HEIGHTS}, "ground_height", "height", None),
        (
            {"Bodenhöhe": HILL, "Traufhöhe": HILL + 3, "Firsthöhe": HILL + HEIGHTS},
            "Bodenhöhe",
            "Firsthöhe",
            ["Traufhöhe"],
        ),
        ({"base": 20.0, "top_height": 20 + HEIGHTS, "floors": FLOORS}, "base", "top_height", None),
    ],
)
def test_levels_are_told_from_heights(columns, ground, roof, eave):
    found = judged(**columns)
    keys = "ground_tag", "roof_level_tag", "eave_level_tag", "height_tag"
    assert ([found.tags.get(key) for key in keys], found.unit.name) == ([[ground], [roof], eave, None], "m")


@pytest.mark.parametrize("column", ["height", "roof_elevation"])
def test_a_level_with_no_ground_is_not_used_and_both_readings_are_shown(column):
    found = judged(**{column: HILL + HEIGHTS})
    assert (found.tags, len(found.doubts)) == ({}, 1)
    assert all(words in found.doubts[0] for words in (column, "roof_level_tag", "height_tag"))


@pytest.mark.parametrize(("ground", "key", "other"), [(40, "roof_level_tag", "10.0"), (20, "height_tag", "30.0")])
def test_a_column_that_may_be_a_height_or_a_level_shows_both_readings(ground, key, other):
    found = judged(ground=ground, height=50)
    assert found.tags[key] == ["height"]
    assert "50.0 m" in found.doubts[0] and f"{other} m" in found.doubts[0]


def test_solids_keep_the_heights_of_their_shapes():
    corners = box().exterior.coords[:]
    walls = [[(*a, 0), (*b, 0), (*b, 9), (*a, 9)] for a, b in pairwise(corners)]
    solid = shapely.MultiPolygon([*map(shapely.Polygon, walls), *(shapely.force_3d(box(), z) for z in (0, 9))])
    source = geopandas.GeoDataFrame({"height": [29.5] * 3, "stories": 3, "h_mean": 7.0}, geometry=[solid] * 3, crs=3067)
    found = judge_columns(sample_columns([open_frame(source)], "EPSG:3067", 100))
    assert (found.tags, list(found.misleading)) == ({"floor_number_tag": ["stories"]}, ["height"])


def test_an_estate_of_towers_keeps_its_heights():
    source = frame([box(30, 30, x=60 * step) for step in range(12)], HEIGHT=100 + HEIGHTS)
    assert judge_columns(sample_columns([open_frame(source)], "EPSG:3067", 100)).tags == {"height_tag": ["HEIGHT"]}


DENVER, TORONTO, NEW_YORK = (32613, 500_000, 4_400_000), (32617, 630_000, 4_835_000), (2263, 990_000, 200_000)


@pytest.mark.parametrize(
    ("place", "columns", "unit", "other"),
    [
        (None, {"hgt": FEET, "stories": FLOORS}, "ft", None),
        (None, {"hgt": HEIGHTS * 10, "stories": FLOORS}, "dm", None),
        (None, {"hgt": HEIGHTS * 100, "stories": FLOORS}, "cm", None),
        (None, {"hgt": HEIGHTS * 100}, "cm", None),
        (None, {"hgt": HEIGHTS * 10}, "m", "dm"),
        (None, {"hgt_stdcm": 180, "hgt_maxcm": HEIGHTS * 20}, "cm", None),
        (None, {"hgt": HEIGHTS * 1000}, "mm", None),
        (None, {"HeightFt": FEET}, "ft", None),
        (None, {"hgt": FEET, "Shape_Area": 50 / 0.3048**2}, "ft", None),
        (None, {"hgt": HEIGHTS, "Shape_Area": 50.0}, "m", None),
        (None, {"HEIGHT": HEIGHTS, "sq_ft_area": 50 / 0.3048**2, "area": 50.0}, "m", None),
        (None, {"height": FEET, "height_unit": "ft"}, "ft", None),
        (None, {"heightAboveGround_value": FEET, "heightAboveGround_uom": "Foot"}, "ft", None),
        (None, {"height": HEIGHTS, "height_units": ["m"] * 9 + ["feet"] * 3}, "m", "ft"),
        (NEW_YORK, {"hgt": HEIGHTS * 2, "hgt_uom": "metres", "elevation_unit": "ft"}, "m", None),
        (None, {"hgt": 9.0, "stories": 1}, "m", None),  # halls
        (NEW_YORK, {"hgt": FEET}, "ft", None),
        (NEW_YORK, {"hgt_m": HEIGHTS * 2}, "m", None),
        (NEW_YORK, {"hgt": HEIGHTS, "stories": FLOORS}, "m", None),
        (NEW_YORK, {"hgt": HEIGHTS / 2}, "m", None),
        (DENVER, {"hgt": FEET}, "ft", "m"),
        (DENVER, {"height": FEET}, "m", "ft"),
        (TORONTO, {"hgt": HEIGHTS * 3}, "m", None),
    ],
)
def test_the_unit_follows_the_evidence(place, columns, unit, other):
    found = judged(place, **columns)
    assert (found.unit.name, found.unit.other, len(found.doubts)) == (unit, other, bool(other))


def test_a_unit_in_doubt_shows_both_heights():
    (doubt,) = judged(DENVER, hgt=FEET).doubts
    assert "10.5 m tall with height_unit: ft" in doubt and "34.4 m tall with height_unit: m" in doubt


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"MIN_HEIGHT": HEIGHTS - 2, "AVG_HEIGHT": HEIGHTS}, None),
        ({"min_height": HEIGHTS - 2, "height": HEIGHTS}, None),
        ({"min_height": [0] * 11 + [2], "max_height": HEIGHTS}, None),
        ({"min_height": [0] * 11 + [6], "height": HEIGHTS}, ["min_height"]),
        ({"hauteur_mi": [None] * 11 + [6], "hauteur": HEIGHTS}, ["hauteur_mi"]),
    ],
)
def test_an_underside_raises_few_buildings_and_has_no_statistics_beside_it(columns, expected):
    assert judged(**columns).tags.get("min_height_tag") == expected


@pytest.mark.parametrize("through_init", [False, True], ids=["default", "init"])
@pytest.mark.parametrize(
    "columns",
    [
        {"HEIGHT": FEET, "NUM_STORIES": FLOORS, "BUILDING": ["Library"] + [None] * 11},
        {"MIN_HEIGHT": HEIGHTS - 1, "MAX_HEIGHT": HEIGHTS, "storeysAboveGround": FLOORS, "storeysBelowGround": 1},
        {"roof_height": HEIGHTS * 100, "floors": FLOORS},
        {"height": HILL + HEIGHTS, "ground_elev": HILL, "NB_ETAGES": FLOORS, "building": "yes"},
    ],
)
def test_init_and_the_default_build_the_true_heights(columns, through_init):
    town(**columns).to_file("in.gpkg")
    if through_init:
        config = yaml.safe_load(draft_config(inspect_source("in.gpkg", None, None), crs_given=False))
        city = citygen.build("in.gpkg", config | {"textures": {"size": 16}})
    else:
        with pytest.warns(UserWarning, match="citygen init"):
            city = citygen.build("in.gpkg", DEFAULT)
    built = city.buildings.set_index("id").loc[[f"b{row}" for row in range(12)]]
    assert list(built.height) == pytest.approx(list(HEIGHTS), abs=0.01)
    assert (list(built.floors), max(built.get("min_height", [0]))) == (list(FLOORS), 0)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_rebuild_follows_a_changed_judgement():
    """The rows of the far cell stay the same, while the others come to show that the heights are in feet."""
    source = frame([box(x=30 * step) for step in range(11)] + [box(x=5000)], height=FEET, floors=[None] * 12)
    source.to_file("in.gpkg")
    citygen.build("in.gpkg", DEFAULT, out="again")
    source.assign(floors=[*map(str, FLOORS[:11]), None]).to_file("in.gpkg")
    rebuilt, clean = (citygen.build("in.gpkg", DEFAULT, out=out) for out in ("again", "clean"))
    assert contents(rebuilt) == contents(clean)
    assert rebuilt.buildings.set_index("id").height["b11"] == pytest.approx(HEIGHTS[11], abs=0.01)


def test_the_default_counts_what_it_leaves_out_and_names_an_unused_height():
    source = town(building=["yes"] * 9 + [None, None, "no"], h_lidar=HEIGHTS, **{"building:levels": FLOORS})
    with pytest.warns(UserWarning) as caught:
        assert len(citygen.build(source, DEFAULT).buildings) == 9
    unused, left_out = (str(one.message) for one in caught)
    assert "h_lidar" in unused and "citygen init" in unused and "3 polygons" in left_out


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_init_falls_back_from_overtures_class_to_its_subtype():
    frame(box(48, 30), subtype="industrial", num_floors=[None], **{"class": "brewery"}).to_parquet("in.parquet")
    config = yaml.safe_load(draft_config(inspect_source("in.parquet", None, None), crs_given=False))
    assert citygen.build("in.parquet", config | {"textures": {"size": 16}}).buildings.floors[0] <= 2


def test_init_selects_by_no_tag_that_most_buildings_lack():
    town(building=["house"] * 3 + [None] * 9, **{"building:levels": FLOORS}).to_file("in.gpkg")
    drafted = yaml.safe_load(draft_config(inspect_source("in.gpkg", None, None), False))
    assert len(citygen.build("in.gpkg", drafted | {"textures": {"size": 16}}).buildings) == 12


@pytest.mark.parametrize("page", ["gbk", "cp932"])
def test_a_shapefile_with_no_code_page_gets_a_hint_from_inspect_and_init(page):
    town(name="市役所").to_file("in.shp", encoding=page)
    Path("in.cpg").unlink()
    assert "source.encoding" in run("init" if page == "gbk" else "inspect", "in.shp").stderr


@pytest.mark.parametrize(
    "names",
    [
        pa.array([{"primary": "Mill"}, None, {"primary": None}]),
        pa.array([[("primary", "Mill")], None, []], pa.map_(pa.string(), pa.string())),
        pa.array(['{"primary": "Mill", "rules": []}', "not JSON", "[1]"]),
    ],
)
def test_nested_columns_are_read_by_dotted_name(names):
    batch = pa.record_batch([names, pa.nulls(3)], ["names", WKB])
    read = with_tag_names(batch, match_columns(["name", "names.primary", "names.none"], ["names"])).to_pydict()
    assert (read["name"], read["names.primary"], read["names.none"]) == (["Mill", None, None],) * 2 + ([None] * 3,)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("path", ["in.parquet", "in.geojson"])
def test_overtures_name(path):
    source = frame([box(), box(x=50)], names=[{"primary": "Mühle"}, None], subtype="industrial", num_floors=2)
    source.to_parquet("in.parquet")
    Path("in.geojson").write_text(json.dumps(source.to_crs(4326).__geo_interface__))
    drafted = yaml.safe_load(draft_config(inspect_source(path, None, None), crs_given=False))
    assert drafted["keep_tags"] == ["name"]
    assert citygen.build(path, DEFAULT).buildings.set_index("id").name["b0"] == "Mühle"


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_registers_own_building_id_names_no_parent():
    """The small building lies in the large one, whose id happens to be its BUILDING_ID."""
    source = frame([box(30, 30), box()], building="yes", BUILDING_ID=["7", "b0"], height=[9, 20])
    built = citygen.build(source, DEFAULT).buildings
    assert (len(built), built.parent.notna().sum()) == (2, 0)


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_draft_for_an_openstreetmap_file_builds_with_no_warning():
    tags = ['"roof:shape"=>"flat"', '"parking"=>"underground","layer"=>"-1"']
    frame([box(), box(x=200)], building=["yes", None], other_tags=tags).to_file("in.gpkg")
    config = yaml.safe_load(draft_config(inspect_source("in.gpkg", None, None), crs_given=False))
    assert len(citygen.build("in.gpkg", config | {"textures": {"size": 16}}).buildings) == 1
