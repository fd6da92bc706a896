from pathlib import Path

import pytest
import shapely
from helpers import box, build, config, contents, frame

import citygen
from citygen import CitygenError


def package(**layers):
    for name, shape in layers.items():
        frame(shape, id=[name]).to_file("in.gpkg", layer=name)
    return Path("in.gpkg")


@pytest.mark.parametrize(
    ("layers", "chosen"),
    [
        ({"trees": shapely.Point(1, 1), "plots": box()}, "plots"),
        ({"plots": box(), "Buildings_2020": box(), "multipolygons": box()}, "Buildings_2020"),
        ({"plots": box(), "multipolygons": box()}, "multipolygons"),
    ],
)
def test_layer_choice(layers, chosen):
    assert list(build(package(**layers)).buildings.id) == [chosen]


def test_several_candidates_are_listed_and_one_can_be_named():
    path = package(plots=box(), roofs=box())
    with pytest.raises(
        CitygenError, match=r"several layers that may hold buildings: plots, roofs\. Name one with source\.layer"
    ):
        build(path)
    with pytest.raises(CitygenError, match=r'source\.layer: in\.gpkg has no layer "roof". Did you mean "roofs"'):
        build(path, {"source": {"layer": "roof"}})
    assert list(build(path, {"source": {"layer": "roofs"}}).buildings.id) == ["roofs"]


def test_an_area_file_with_several_layers_says_what_to_do():
    with pytest.raises(CitygenError, match=r"area: .*plots, roofs\. Save the area to a file that holds no other\.$"):
        build(box(), {"area": package(plots=box(), roofs=box())})


def test_an_object_may_have_its_own_source():
    frame(box(x=300), id=["far"]).to_crs(4326).to_file("other.gpkg")
    objects = [
        {"name": "a"},
        {"name": "b", "source": {"layer": "roofs"}},
        {"name": "c", "source": {"path": "other.gpkg"}},
    ]
    city = citygen.build(package(plots=box(), roofs=box()), config({"objects": objects, "source": {"layer": "plots"}}))
    assert city.buildings.set_index("object").id.to_dict() == {"a": "plots", "b": "roofs", "c": "far"}
    assert city.buildings.bounds.minx[2] == pytest.approx(385_300, abs=0.001)


def test_a_file_and_a_frame_give_the_same_city():
    source = frame([box(), box(x=2000)], floors=[2, None], kind=[1, "two"])
    source.astype({"kind": str}).to_file("in.gpkg")
    assert contents(build(Path("in.gpkg"), floor_number_tag="floors", category_tag="kind")) == contents(build(source))


def test_a_geopackage_read_in_pieces_gives_each_row_once(monkeypatch):
    monkeypatch.setattr("citygen.partition.scan.MIN_PIECE", 2)
    row_ids = [-3, 1, 2, 50, 51, 900, 901, 902, 2**40]
    source = frame([box(x=20 * step) for step in range(9)], id=row_ids)
    source.to_file("in.gpkg", layer='odd "name"; --', FID="id")
    assert sorted(map(int, build(Path("in.gpkg")).buildings.id)) == row_ids


def test_missing_crs_is_an_error_until_the_config_gives_one():
    source = frame(box()).set_crs(None, allow_override=True)
    with pytest.raises(CitygenError, match=r"Set source\.crs"):
        build(source)
    assert build(source, {"source": {"crs": "EPSG:3067"}}).summary["built"] == 1


@pytest.mark.parametrize("length", [0, 50, 20_000, 100_000])
def test_a_truncated_file_is_one_clear_error(length):
    frame([box(x=step) for step in range(900)]).to_file("whole.gpkg")
    Path("cut.gpkg").write_bytes(Path("whole.gpkg").read_bytes()[:length])
    with pytest.raises(CitygenError, match=r"^cut\.gpkg: [^\n]*$"):
        build(Path("cut.gpkg"))
