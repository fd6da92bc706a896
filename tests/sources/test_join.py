import sqlite3
import warnings
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyogrio
import pytest
from helpers import EAST, NORTH, box, config, contents, frame, stamps, touched
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Transformer

import citygen
from citygen.errors import InputError
from citygen.pipeline.report import BuildRequest
from citygen.pipeline.watch import watch
from citygen.sources.joining.keys import match_keys
from citygen.sources.joining.tables import read_keyed_table
from citygen.sources.readers.layer import OpenRequest
from citygen.themes.buildings.joining import opening

JOIN = {"path": "t.csv", "key": "ref"}


def town(**columns):
    """Four buildings, each in a cell of its own."""
    return frame([box(x=100 + 1000 * step) for step in range(4)], **columns)


def own(join=JOIN, top=None, **settings):
    return config({"join": join} | (top or {}), **{"floor_number_tag": "floors"} | settings)


def built(source, text=None, settings=None, out="out"):
    """The buildings from west to east, and the warnings."""
    if text is not None:
        Path("t.csv").write_text(text, encoding="utf-8")
    with warnings.catch_warnings(record=True, action="always") as caught:
        rows = citygen.build(source, settings or own(), out=out, jobs=1).buildings
    return rows.iloc[rows.bounds.minx.argsort()], "\n".join(str(one.message) for one in caught)


def matched(table, features):
    found = match_keys(pa.array(table, pa.string()), pa.array(features, pa.string()))
    return {feature: table[row] for feature, row in zip(features, found.rows, strict=True) if row >= 0}


def read(path, layer=None):
    table = read_keyed_table(OpenRequest(Path(path), Path(path).absolute(), Path("scratch").absolute(), layer), "ref")
    return table.keys.to_pylist(), table.columns["floors"].to_pylist()


@pytest.mark.parametrize(
    ("key", "feature"),
    [
        *[(key, "7") for key in ("007", "7.0", "7,00", "7.000000", "'007", '="007"', "7\u200b", "\uff17")],
        ("7", "007"),
        ("0.0", "000"),
        ("ab-1", "AB-1"),
        ("1,234,567", "1234567"),
        ("1.2E+15", "1200000000000000"),
        ("5,03100000001234E+14", "0503100000001234"),
        ("123", "way/123"),
        ("123.0", "relation/123"),
        ("way/123", "123"),
        ("https://www.openstreetmap.org/way/123", "way/123"),
    ],
)
def test_spellings_of_one_key_match(key, feature):
    assert matched(["x", key, "y"], ["z", feature, "y"]) == {feature: key, "y": "y"}


@pytest.mark.parametrize(
    ("table", "features", "wanted"),
    [
        (["7"], ["007", "7"], {"7": "7"}),
        (["7", "007"], ["007", "7"], {"7": "7", "007": "007"}),
        (["7"], ["007", "07"], {}),
        (["7", "007"], ["07"], {}),
        (["a1"], ["A1", "a1"], {"a1": "a1"}),
        (["123"], ["way/123", "relation/123"], {}),
        (["way/123"], ["relation/123"], {}),
        (["Way/123"], ["relation/123", "way/123"], {"way/123": "Way/123"}),
        (["1.2E+15"], ["1200000000000000", "1200000000000001"], {}),
        (["1.23457E+15"], ["1234567890123456"], {}),
        (["9007199254740993"], ["9007199254740992"], {}),
        (["1.000", "12.10", "12e4", "70"], ["1", "12.1", "120000", "7"], {}),
    ],
)
def test_distinct_keys_are_never_merged(table, features, wanted):
    assert matched(table, features) == wanted


KEYS = st.lists(st.from_regex(r"(way/|relation/)?0{0,2}[1-3](\.0)?", fullmatch=True), unique=True, max_size=6)


@given(KEYS, KEYS)
def test_matching_is_one_to_one_and_ignores_order(table, features):
    found = matched(table, features)
    assert len(set(found.values())) == len(found) and found == matched(table[::-1], features[::-1])
    assert all(found[key] == key for key in set(table) & set(features))
    assert all(float(a.rpartition("/")[2]) == float(b.rpartition("/")[2]) for a, b in found.items())


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("ref,floors\n007,2\né,3\n", "utf-8"),
        ("sep=;\r\nFloors by ref\r\n\r\nRef;floors;\r\n 007 ;2;\r\né;3\r\n", "cp1252"),
        ('"floors"\t"ref"\n2\t007\nfloors\tref\n3\té', "utf-16"),
        (",ref,floors\r0,007,2\r1,é,3\r", "utf-8-sig"),
    ],
)
def test_csv_as_people_save_it(text, encoding):
    Path("t.csv").write_bytes(text.encode(encoding))
    assert read("t.csv") == (["007", "é"], ["2", "3"])


def write_xlsx(path, sheets):
    """By ECMA-376. Text is an inline string, and bytes are the digits of a number."""
    main, office = "http://schemas.openxmlformats.org/spreadsheetml/2006/main", "http://schemas.openxmlformats.org"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.worksheet+xml"

    def cell(name, value):
        if isinstance(value, bytes):
            return f'<c r="{name}"><v>{value.decode()}</v></c>'
        return f'<c r="{name}" t="inlineStr"><is><t>{value}</t></is></c>' if value else ""

    with zipfile.ZipFile(path, "w") as file:
        parts = "".join(f'<Override PartName="/xl/{name}.xml" ContentType="{kind}"/>' for name in sheets)
        file.writestr("[Content_Types].xml", f'<Types xmlns="{office}/package/2006/content-types">{parts}</Types>')
        listed = "".join(f'<sheet name="{name}" sheetId="{at}" r:id="{name}"/>' for at, name in enumerate(sheets, 1))
        spaces = f'xmlns="{main}" xmlns:r="{office}/officeDocument/2006/relationships"'
        file.writestr("xl/workbook.xml", f"<workbook {spaces}><sheets>{listed}</sheets></workbook>")
        kind = f"{office}/officeDocument/2006/relationships/worksheet"
        links = "".join(f'<Relationship Id="{name}" Type="{kind}" Target="{name}.xml"/>' for name in sheets)
        file.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, rows in sheets.items():
            cells = [[cell(f"{'ABC'[x]}{y}", one) for x, one in enumerate(row)] for y, row in enumerate(rows, 1)]
            data = "".join(f'<row r="{y}">{"".join(row)}</row>' for y, row in enumerate(cells, 1) if row)
            file.writestr(f"xl/{name}.xml", f'<worksheet xmlns="{main}"><sheetData>{data}</sheetData></worksheet>')


def test_a_workbook_with_a_title_mixed_cells_and_several_sheets():
    rows = [
        ["Survey"],
        [],
        ["", "ref", "floors"],
        ["", "007", b"2"],
        ["", b"7", b"3.3999999999999999"],
        ["", b"1.2E+15", "#N/A"],
    ]
    write_xlsx("t.xlsx", {"notes": [["Read me"]], "empty": [], "data": rows})
    assert read("t.xlsx") == (["007", "7", "1.2E+15"], ["2", "3.4", None])
    write_xlsx("t.xlsx", {"old": [["ref", "floors"], ["a", b"9"]], "data": rows})
    assert read("t.xlsx", "old") == (["a"], ["9"])
    with pytest.raises(InputError, match=r'old, data all have a column "ref". Name one as `layer`'):
        read("t.xlsx")
    with pytest.raises(InputError, match=r'no sheet or layer "dta". Did you mean "data"'):
        read("t.xlsx", "dta")


@pytest.mark.parametrize(
    "name", ["t.ods", "t.xlsx", "t.gpkg", "t.dbf", "t.parquet", "t.sqlite", "t.zip", "g.shp", "g.geojson", "g.parquet"]
)
def test_formats(name):
    table = pd.DataFrame({"ref": ["007", "7"], "floors": [2.0, 3.0]})
    layer = frame([box(), box(x=50)], id=None, **table)
    if name.endswith(".parquet"):
        (layer if name[0] == "g" else table).to_parquet(name)
    elif name == "t.zip":
        table.astype({"floors": int}).to_csv(name, index=False, compression={"method": "zip", "archive_name": "t.csv"})
    elif name == "t.sqlite":
        with closing(sqlite3.connect(name)) as database:
            table.to_sql("floors", database, index=False)
    else:
        pyogrio.write_dataframe(layer if name[0] == "g" else table, name)
    assert read(name) == (["007", "7"], ["2", "3"])


@pytest.mark.parametrize(
    ("data", "join", "message"),
    [
        (b"refs,floors\nb0,2", {}, r'join\[0\]: .*t.csv: has no column "ref" for `key`. Did you mean "refs"'),
        (b"ref,floors\nb0,2\nb1,2,5", {}, "t.csv:3: has 3 cells under 2 column names"),
        (b'ref,floors\nb0,"2\nb1,3', {}, "t.csv:3: .*Check its quotes"),
        (b"ref,floors,floors\nb0,2,3", {}, 'two columns called "floors"'),
        (b"ref\nb0", {}, 'no column besides "ref"'),
        (b"", {}, "t.csv: is empty"),
        (b"\xd0\xcf\x11\xe0", {}, "old Excel file"),
        (b"", {"path": "tt.csv"}, 'no such file. Did you mean "t.csv"'),
        (b"ref,floors\nb0,2", {"match": "cod"}, 'match: no feature has the tag "cod". Did you mean "code"'),
    ],
)
def test_faults(data, join, message):
    Path("t.csv").write_bytes(data)
    with pytest.raises(InputError, match=message):
        built(town(code="a"), settings=own(JOIN | join))


def test_every_kind_of_key_is_reported():
    text = "ref,floors\n7,2\n8,3\n8,4\n9,5\n9,5\n,6\n99,7\n5,8\n"
    rows, said = built(town(id=["007", "8", "05", "005"]), text)
    assert list(rows.floors) == [2, 3, 1, 1]
    assert said.replace("config: join: ", "").replace("config: join[0]: ", "").splitlines() == [
        't.csv has 1 row with no "ref", which cannot be joined.',
        't.csv repeats 1 key with different values, and the first row of each counts: "8".',
        't.csv repeats 1 key with the same values: "9".',
        'joined 1 key of t.csv in another spelling: "7" as "007".',
        'left 1 key of t.csv unmatched as ambiguous, since other keys are spelt alike: "5". '
        "Write each exactly as its feature has it.",
        'no feature matches 2 of the 5 keys of t.csv: "9", "99".',
        't.csv has no row for 2 of the 4 buildings: "005", "05".',
    ]


def test_a_filled_cell_wins_over_a_column_or_a_packed_tag_and_ids_stay():
    text = "ref,Floors,id\nb0,5,x\nb1,,y\nb2,NULL,z\nb3,6,w\n"
    for source in town(floors=[2, 3, 4, None]), town(other_tags=[f'"floors"=>"{one}"' for one in (2, 3, 4, 9)]):
        rows = built(source, text)[0]
        assert (list(rows.floors), list(rows.id)) == ([5, 3, 4, 6], ["b0", "b1", "b2", "b3"])


def test_joined_columns_select_and_feed_a_later_join():
    Path("zones.csv").write_text("zone,floors\nlow,2\nhigh,9\n")
    joins = [JOIN | {"match": "code"}, {"path": "zones.csv", "key": "zone", "match": "zone"}]
    text = "ref,zone,use\na,low,home\nb,high,home\nc,high,ruin\n"
    rows, said = built(town(code=list("aabc")), text, own(joins, vector_tag="use=home"))
    assert (list(rows.floors), said) == ([2, 2, 9], "")


def test_the_default_reads_joined_floors_and_heights_before_the_sources():
    source = town(building="yes", osm_way_id=list("1234"), id=None, **{"building:levels": ["2", "2", None, None]})
    text = "building_id,floors,height,storeys\n1,7,,1\n2,,,1\n3,4,,1\n4,,21.5,1\n"
    rows, said = built(source, text, {"join": JOIN | {"key": "building_id"}, "textures": {"size": 16}})
    assert (list(rows.floors[:3]), rows.height.iloc[3]) == ([7, 2, 4], 21.5)
    assert '"1" as "way/1"' in said and 'nothing reads "storeys"' in said


def test_the_unit_found_for_the_source_is_only_that_of_its_own_column():
    source, settings = town(HEIGHT_FT=[20, 30, 40, 50]), {"join": JOIN, "textures": {"size": 16}}
    rows = built(source, "ref,height,HEIGHT_FT\nb0,25,\nb1,,100\n", settings)[0]
    assert list(rows.height) == pytest.approx([25, 30.48, 12.192, 15.24])


@pytest.mark.parametrize("ids", [None, ["7"] * 4], ids=["hashed", "repeated"])
def test_the_ids_of_a_build_join_back(ids):
    names = built(town(id=ids), settings=config(), out="first")[0].id
    rows, said = built(town(id=ids), "ref,floors\n" + "".join(f"{name},{2 + at}\n" for at, name in enumerate(names)))
    assert (list(rows.floors), said) == ([2, 3, 4, 5], "")


@pytest.mark.parametrize("is_large", [False, True])
def test_an_area_changes_no_match(is_large, monkeypatch):
    monkeypatch.setattr(opening, "ALWAYS_READ", 0 if is_large else 10)
    town(id=["007", "1", "2", "7"]).to_file("in.gpkg")
    area = Transformer.from_crs(3067, 4326, always_xy=True).transform_bounds(EAST, NORTH, EAST + 1500, NORTH + 500)
    settings = own(top={"area": list(area)})
    rows, said = built("in.gpkg", "ref,floors\n7,5\n1,2\n2,3\n", settings)
    assert (list(rows.floors), said.count("join")) == ([1, 2], 1) and 'no row for 1 of the 2 buildings: "007"' in said
    said = built("in.gpkg", "ref,floors\n007,5\n1,2\n2,3\n", settings)[1]
    assert said.endswith('"2". They may lie outside it.') if is_large else said == ""


def test_an_edited_cell_rewrites_one_tile_and_equals_a_clean_build():
    town().to_file("in.gpkg")
    text = "ref,floors,note\nb0,2,a\nb1,3,b\nb2,4,c\nb3,5,d\n"
    built("in.gpkg", text)
    before = stamps("out")
    built("in.gpkg", text.replace("3,b", "3,other"))
    assert not touched(before, "out")
    Path("t.csv").write_text(text.replace("b2,4", "b2,8"))
    changes = citygen.plan("in.gpkg", own(), out="out", jobs=1)
    assert [(one.path, list(one.reasons)) for one in changes] == [("tiles/b_387_6672.glb", ["b2 floors 4 -> 8"])]
    built("in.gpkg")
    assert {name for name in touched(before, "out") if name.endswith(".glb")} == {"tiles/b_387_6672.glb"}
    built("in.gpkg", out="clean")
    assert contents("out") == contents("clean")


def test_watching_sees_the_table():
    town().to_file("in.gpkg")
    Path("t.csv").write_text("ref,floors\nb0,2\n")
    reports = watch(BuildRequest.of("in.gpkg", own(), "out", None, jobs=1))
    next(reports)
    Path("t.csv").write_text("ref,floors\nb0,12\n")
    next(reports)
    assert citygen.open("out").buildings.floors.max() == 12
