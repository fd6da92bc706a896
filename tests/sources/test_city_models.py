"""CityGML and CityJSON."""

import json
import shutil
from pathlib import Path

import pytest
import shapely
import yaml
from helpers import EAST, NORTH, build, contents, frame, problems, run
from pyproj import Transformer
from pytest import approx
from solid_files import (
    BLOCK,
    COURT,
    citygml,
    cityjson,
    gml_part,
    gml_polygon,
    gml_solid,
    gml_surfaces,
    level,
    moved,
    prism,
)

import citygen
from citygen.errors import InputError
from citygen.sources.readers.layer import WKB, OpenRequest
from citygen.sources.readers.opening import open_file

DEFAULT = {"objects": "default", "textures": {"size": 16}}
TOWER = shapely.box(EAST + 5, NORTH + 2, EAST + 10, NORTH + 8)
LINKS = "".join(f'<gml:surfaceMember xlink:href="#f{at}"/>' for at in range(10))
FOOTPRINT = f"<b:lod0FootPrint><gml:MultiSurface>{gml_polygon(level(BLOCK, 100))}</gml:MultiSurface></b:lod0FootPrint>"


def read(path):
    """The layer, and its rows by id."""
    (layer,) = open_file(OpenRequest(path, path.absolute(), Path("scratch")))
    return layer, {row["id"]: row for batch in layer.batches(list(layer.columns), None) for row in batch.to_pylist()}


def measures(row):
    return approx([row["geometry:z"], row["geometry:height"], shapely.from_wkb(row[WKB]).area])


@pytest.mark.parametrize(
    ("version", "content"),
    [
        ("1.0", gml_solid(prism(COURT))),
        ("2.0", gml_surfaces(prism(COURT))),
        ("2.0", gml_solid(LINKS, 2) + gml_surfaces(prism(COURT))),
        ("2.0", FOOTPRINT + gml_solid(prism(high=130)) + gml_solid(prism(COURT), 2)),
        ("2.0", gml_solid(prism(COURT), 4)),
        ("2.0", FOOTPRINT + gml_part("only", gml_solid(prism(COURT)))),
        ("3.0", gml_surfaces(prism(COURT), "boundary")),
    ],
    ids=["solid", "surfaces", "links", "several lods", "lod 4", "one part", "3.0"],
)
def test_each_form_of_citygml_geometry(version, content):
    rows = read(citygml({"a": content}, version=version))[1]
    assert (list(rows), measures(rows["a"])) == (["a"], [100, 40, 800])
    assert sorted(path.name for path in Path().iterdir()) == ["city.gml", "scratch"]


def test_points_as_pos_and_as_coordinates():
    def ring(points, spelling):
        inner = "".join(f"<gml:pos>{x} {y} {z}</gml:pos>" for x, y, z in points)
        if spelling:
            inner = f"<gml:coordinates>{' '.join(f'{x},{y},{z}' for x, y, z in points)}</gml:coordinates>"
        return f"<gml:Polygon><gml:exterior><gml:LinearRing>{inner}</gml:LinearRing></gml:exterior></gml:Polygon>"

    members = "".join(ring(face[0], at % 2) for at, face in enumerate(prism()))
    assert measures(read(citygml({"a": gml_solid(members)}))[1]["a"]) == [100, 40, 200]


def test_a_link_to_the_surfaces_of_a_later_building():
    rows = read(citygml({"a": gml_solid(LINKS, 2), "b": gml_surfaces(prism(COURT))}))[1]
    assert measures(rows["a"]) == [100, 40, 800]


def test_a_named_ground_surface_wins_over_the_lowest_faces():
    rows = read(citygml({"a": gml_surfaces([*prism(), level(moved(BLOCK, 20), 100.2)])}))[1]
    assert measures(rows["a"]) == [100, 40, 200]


@pytest.mark.parametrize(
    ("srs", "code", "place", "is_north_first"),
    [
        ("urn:adv:crs:ETRS89_UTM32*DE_DHHN2016_NH", 25832, (9, 50), False),
        ("urn:adv:crs:DE_DHDN_3GK3*DE_DHHN92_NH", 31467, (9, 50), False),
        ("urn:ogc:def:crs,crs:EPSG:6.12:25833,crs:EPSG:6.12:5783", 25833, (13, 52), False),
        ("urn:ogc:def:crs:EPSG::31467", 31467, (9, 50), True),
        ("urn:ogc:def:crs:EPSG::31467", 31467, (9, 50), False),
        ("http://www.opengis.net/def/crs/EPSG/0/6697", 6668, (139.7, 35.7), True),
        ("EPSG:6697", 6668, (139.7, 35.7), True),
        ("urn:ogc:def:crs:EPSG::4979", 4326, (9, 50), True),
        ("EPSG:4326", 4326, (9, 50), False),
        ("http://www.opengis.net/gml/srs/epsg.xml#3879", 3879, (25, 60.2), True),
    ],
)
def test_the_names_of_a_crs_and_the_order_of_its_axes(srs, code, place, is_north_first):
    x, y = Transformer.from_crs(4326, code, always_xy=True).transform(*place)
    size = 1e-4 if x < 200 else 10
    plan = shapely.box(x, y, x + 2 * size, y + size)
    layer, rows = read(
        citygml(
            {"a": gml_solid(prism(shapely.transform(plan, lambda xy: xy[:, ::-1]) if is_north_first else plan))},
            srs=srs,
        )
    )
    corner = Transformer.from_crs(layer.crs, 4326, always_xy=True).transform(
        *shapely.from_wkb(rows["a"][WKB]).bounds[:2]
    )
    assert (corner, rows["a"]["geometry:height"]) == (approx(place, abs=1e-5), 40)
    assert any("order of its axes" in note for note in layer.notes) == (srs == "EPSG:4326")


def test_attributes_of_each_version():
    old = (
        '<gml:name>Töölö</gml:name><gen:stringAttribute name="use"><gen:value>school</gen:value></gen:stringAttribute>'
        '<b:measuredHeight uom="ft">50</b:measuredHeight><b:storeysAboveGround>4</b:storeysAboveGround>'
        "<b:roofType>3100</b:roofType>"
    )
    new = (
        "<externalReference><externalObject><name>X1</name></externalObject></externalReference>"
        "<genericAttribute><gen:StringAttribute><gen:name>use</gen:name><gen:value>shop</gen:value>"
        "</gen:StringAttribute></genericAttribute><b:storeysAboveGround>9999</b:storeysAboveGround>"
        '<b:height><b:Height><b:status>measured</b:status><b:value uom="m">7</b:value></b:Height></b:height>'
    )
    source = citygml({"a": old + FOOTPRINT, "b": new + FOOTPRINT})
    built = citygen.build(source, DEFAULT | {"keep_tags": ["name", "use"]}, jobs=1).buildings.set_index("id")
    assert [*built.height, built.floors["a"]] == approx([15.24, 7, 4])
    assert [*built.use, *built.name.fillna(""), built.roof_shape["a"]] == ["school", "shop", "Töölö", "", "gabled"]


PARTS = {"podium": prism(high=110), "tower": prism(TOWER, 110, 160), "uphill": prism(moved(BLOCK, 20), 104, 112)}


@pytest.mark.parametrize("form", ["citygml", "1.0", "1.1", "2.0", "sequence"])
def test_parts_keep_their_own_tops_and_only_stacked_ones_are_raised(form):
    if form == "citygml":
        parts = "".join(gml_part(name, gml_solid(faces)) for name, faces in PARTS.items())
        source = citygml({"a": "<b:function>hotel</b:function>" + parts, "b": gml_solid(prism(moved(BLOCK, 99)))})
    else:
        objects = {name: {"type": "BuildingPart", "parents": ["a"], "lods": {2: one}} for name, one in PARTS.items()}
        objects["a"] = {"children": list(PARTS), "attributes": {"function": "hotel"}}
        source = cityjson(objects, version=form.replace("sequence", "2.0"), is_sequence=form == "sequence")
    built = build(source, vector_tag="function=hotel").buildings.set_index("id").sort_index()
    assert (list(built.index), list(built.parent[1:]), built.triangles["a"]) == (["a", *PARTS], ["a"] * 3, 0)
    assert [*built.height, *built.min_height, *built.base_z] == approx([60, 10, 60, 12, 0, 0, 10, 0, *[100] * 4])
    assert list(built.area) == approx([400, 200, 30, 200])


@pytest.mark.parametrize("own", [BLOCK, shapely.box(EAST + 19, NORTH, EAST + 20, NORTH + 10)], ids=["large", "small"])
def test_a_building_keeps_its_own_solid_beside_its_part(own):
    content = "<b:ref>r</b:ref>" + gml_solid(prism(own, high=130))
    source = citygml({"a": content + gml_part("p", gml_solid(prism(moved(BLOCK, 20), high=110)))})
    built = build(source, {"source": {"id_tag": "ref"}}).buildings
    assert sorted(built.height[built.triangles > 0]) == [10, 30]
    assert (built.id[built.parent.isna()].tolist(), set(built.parent.dropna())) == (["r"], {"r"})


def test_an_awning_hangs_and_a_shed_up_the_hill_does_not():
    awning, shed = gml_solid([level(moved(BLOCK, 20), 106)], 2), gml_surfaces(prism(moved(BLOCK, -20), 106, 109))
    rows = read(citygml({"a": gml_solid(prism()) + gml_part("awning", awning) + gml_part("shed", shed)}))[1]
    assert [measures(rows[name]) for name in ("a", "awning", "shed")] == [
        [100, 40, 600],
        [106, 0.3, 200],
        [100, 9, 200],
    ]


def test_a_tagged_underside_and_height_count_from_the_ground():
    tower = {"type": "BuildingPart", "parents": ["a"], "attributes": {"min_height": 10, "height": 60}}
    canopy = {"attributes": {"min_height": 4}, "lods": {2: prism(moved(BLOCK, 50), 104, 105)}}
    objects = {"a": {"lods": {2: PARTS["podium"]}}, "b": canopy, "t": tower | {"lods": {2: PARTS["tower"]}}}
    built = build(cityjson(objects), height_tag="height", min_height_tag="min_height").buildings.sort_values("id")
    assert [*built.height, *built.min_height, *built.base_z] == approx([10, 5, 60, 0, 4, 10, 100, 100, 100])


def test_a_building_of_3dbag_is_one_row_at_its_best_lod_and_other_objects_are_counted():
    lods = {1.2: prism(high=135), 2.2: prism(), 1.3: prism(high=137)}
    building = {"children": ["a-0"], "lods": {0: [level(COURT, 0)]}, "attributes": {"year": 1965, "gone": None}}
    roads = {name: {"type": "Road", "lods": {0: [level(COURT, 0)]}} for name in "xy"}
    layer, rows = read(cityjson({"a": building, "a-0": {"type": "BuildingPart", "lods": lods}} | roads))
    assert (list(rows), measures(rows["a"]), rows["a"]["year"]) == (["a"], [100, 40, 200], "1965")
    assert "2 Road" in layer.notes[0]


def test_a_building_with_no_usable_geometry_is_listed():
    source = cityjson({"good": {"lods": {1: prism()}}, "none": {}, "bad": {"lods": {1: prism()}}})
    document = json.loads(source.read_text())
    document["CityObjects"]["bad"]["geometry"][0]["boundaries"][0][0][0][0] = 10**6
    source.write_text(json.dumps(document))
    found = " ".join(map(str, problems(build(source))))
    assert "it has no surfaces" in found and "its geometry is not valid CityJSON" in found


@pytest.mark.parametrize(
    "write", [lambda: citygml({"a": gml_solid(prism())}), lambda: cityjson({"a": {"lods": {1: prism()}}})]
)
def test_a_file_that_is_cut_off_is_refused_by_name(write):
    source = write()
    source.write_bytes(source.read_bytes()[:-30])
    with pytest.raises(InputError, match=f"{source}: cannot be read"):
        read(source)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_cityjson_as_windows_saves_it(encoding):
    source = cityjson({"a": {"lods": {1: prism()}}})
    source.write_text(source.read_text(), encoding=encoding)
    assert measures(read(source)[1]["a"]) == [100, 40, 200]


def test_a_file_with_no_crs_needs_one_and_a_file_with_two_is_refused():
    source = citygml({"a": gml_solid(prism())}, srs=None)
    with pytest.raises(InputError, match=r"source\.crs"):
        build(source)
    assert list(build(source, {"source": {"crs": "EPSG:3067"}}).buildings.height) == [40]
    other = gml_solid(prism()).replace("<gml:Solid>", '<gml:Solid srsName="EPSG:25832">')
    with pytest.raises(InputError, match="mixes EPSG:3067 and EPSG:25832"):
        read(citygml({"a": gml_solid(prism()), "b": other}))


def test_an_external_entity_is_not_read():
    Path("secret.txt").write_text("secret")
    source = citygml({"a": "<gml:name>&x;</gml:name>" + gml_solid(prism())})
    doctype = '<!DOCTYPE CityModel [<!ENTITY x SYSTEM "secret.txt">]>'
    source.write_text(source.read_text().replace("<CityModel", doctype + "<CityModel"))
    with pytest.raises(InputError, match="cannot be read"):
        read(source)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_tiles_in_a_folder_or_a_zip_are_built_together():
    Path("tiles").mkdir()
    citygml({"a": gml_solid(prism())}, "tiles/1.gml")
    citygml({"b": gml_solid(prism(moved(BLOCK, 50), high=120))}, "tiles/2.xml")
    cityjson({"c": {"lods": {1: prism(moved(BLOCK, 100), high=110)}}}, "tiles/3.city.jsonl", is_sequence=True)
    citygml({}, "tiles/relief.gml", others="<ReliefFeature/>")
    Path("tiles/metadata.xml").write_text("<metadata/>")
    city = build(Path("tiles"))
    assert city.buildings.set_index("id").height.to_dict() == {"a": 40, "b": 20, "c": 10}
    assert contents(build(Path(shutil.make_archive("tiles", "zip", "tiles")))) == contents(city)


@pytest.mark.filterwarnings("error::UserWarning")
def test_init_drafts_a_config_that_keeps_the_heights():
    attributes = {"storeysAboveGround": 11, "roofType": "1000", "buildingID": "x1"}
    source = cityjson({"a": {"lods": {2: prism()}, "attributes": attributes}})
    draft = run("init", source).stdout
    assert "Heights come from the 3D shapes" in draft
    for settings in (yaml.safe_load(draft) | {"textures": {"size": 16}}, DEFAULT):  # a warning would fail the test
        built = citygen.build(source, settings, jobs=1).buildings
        assert [*built.height, *built.floors, *built.base_z] == [40, 11, 100]


def test_an_exported_city_is_read_back():
    shapes = [shapely.box(0, 0, 20, 10), shapely.box(40, 0, 70, 30) - shapely.box(50, 10, 60, 20)]
    build(frame(shapes, height=[12, 30])).export("cityjson", "out.city.json")
    built = build(Path("out.city.json")).buildings.sort_values("id")
    assert [*built.height, *built.area] == approx([12, 30, 200, 800])
