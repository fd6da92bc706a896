import zipfile
from pathlib import Path

import numpy as np
import pyproj
import pytest
import shapely
from helpers import box, build, config, faces, frame, join, manifest, problems, save_terrain, shared

import citygen

DEM = {"elevation": {"dem": "dem.tif"}}


def on_slope(slope, source, **settings):
    """The terrain is 50 m high at x = 100, and rises to the east."""
    save_terrain(lambda x, y: 50 + slope * (x - 100))
    return build(source, DEM | settings.pop("top", {}), **settings)


@pytest.mark.parametrize(
    ("slope", "floors", "level"),
    [
        (0.05, 1, 51),  # the highest
        (0.25, 3, 52),  # 2 m over the lowest
        (0.25, 1, 55 + 3 - 4),  # raised until 3 m of its 4 show at the top of the hill
        (1.0, 3, 70 + 3 - 10),
    ],
)
def test_the_level(slope, floors, level):
    city = on_slope(slope, frame(box(20, 10), floors=[floors]))
    assert (city.buildings.base_z[0], city.buildings.height[0]) == pytest.approx((level, 1 + 3 * floors))
    low, high = join(faces(city).values()).span(2)
    assert 48 <= low <= 50 + 1e-4
    assert high == pytest.approx(level + 1 + 3 * floors)
    assert faces(city)["plaster"].span(2) == pytest.approx((level - 2, level + 4))  # all below is blank


@pytest.mark.parametrize(("rule", "level"), [("lowest", 50), ("mean", 55), ("highest", 60)])
def test_a_rule_sets_the_level_and_walls_still_reach_the_soil(rule, level):
    city = on_slope(0.5, frame(box(20, 10)), ground=rule)
    assert city.buildings.base_z[0] == pytest.approx(level)
    assert join(faces(city).values()).span(2)[0] <= 50 + 1e-4


def test_a_tag_z_or_override_sets_the_level():
    source = frame([box(), box(x=200), box(x=300)], ele=["-3.5", "100 ft", "high"])
    city = build(source, ground_tag="ele")
    assert city.buildings.base_z.tolist() == pytest.approx([-3.5, 30.48, 0])
    assert set(city.problems.id) == {"b2"}
    city = on_slope(0, source, ground_tag="ele", top={"overrides": {"b0": {"ground": 7}, "b1": {"ground": "mean"}}})
    assert city.buildings.base_z.tolist() == [7, 50, 50]
    source.geometry = shapely.force_3d(source.geometry.to_numpy(), [12.5, 0, -4])
    assert build(source, ground="z").buildings.base_z.tolist() == [12.5, 0, -4]


def test_parts_share_their_outlines_level_and_the_lowest_one_shows():
    shapes = [box(40, 10), box(20, 10), box(20, 10, x=120)]
    source = frame(shapes, part=[None, "yes", "yes"], height=[30, 30, 5])
    assert on_slope(0.5, source, part_tag="part").buildings.base_z.tolist() == pytest.approx([70 + 3 - 5] * 3)


def test_a_step_does_not_lift_its_tower():
    source = frame([box(40, 10), box(5, 10, x=135)], part=[None, "yes"], height=[30, 0.3])
    assert on_slope(0.5, source, part_tag="part").buildings.base_z.tolist() == pytest.approx([52, 52])


def test_off_the_raster_and_on_nodata_are_listed():
    save_terrain(lambda x, y: np.where(x > 500, -9999, 50), nodata=-9999)
    city = build([box(), box(x=700), box(x=9000)], DEM)
    assert city.buildings.base_z.tolist() == [50, 0, 0]
    assert [(name, action, "nodata" in reason) for name, action, reason, _ in problems(city)] == [
        ("b1", "defaulted", True),
        ("b2", "defaulted", False),
    ]


def test_an_edit_to_the_raster_rebuilds_only_its_cells():
    frame([box(), box(x=1500), box(x=2500)]).to_file("in.gpkg")
    save_terrain(lambda x, y: 50 + 0 * x)
    before = manifest(build("in.gpkg", DEM, out="city"))["tables"]
    save_terrain(lambda x, y: np.where(abs(x - 1500) < 100, 60, 50))
    after = manifest(city := build("in.gpkg", DEM, out="city"))["tables"]
    assert [one["inputs"] != other["inputs"] for one, other in zip(before, after, strict=True)] == [False, True, False]
    assert (city.summary["tiles"]["written"], city.buildings.base_z.tolist()) == (1, [50, 60, 50])


def test_a_missing_raster_is_named():
    with pytest.raises(citygen.CitygenError, match=r"elevation\.dem.*dem\.tif"):
        build(box(), DEM)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_monaco_neither_floats_nor_sinks():
    tile = shared("data/N43E007.hgt.zip")
    settings = {"elevation": {"dem": tile}, "textures": {"size": 16}, "objects": "default"}
    city = citygen.build(shared("data/monaco.osm.pbf"), settings)
    with zipfile.ZipFile(tile) as archive:
        posts = np.frombuffer(archive.read(archive.namelist()[0]), ">i2").astype(float)
    posts = posts.reshape(round(len(posts) ** 0.5), -1)
    written = manifest(city)
    to_degrees = pyproj.Transformer.from_crs(written["crs"], 4326, always_xy=True)

    def terrain(points):
        longitude, latitude = to_degrees.transform(*(points[:, :2] + written["origin"]).T)
        (column, across), (row, down) = (np.divmod(at * (len(posts) - 1), 1) for at in (longitude - 7, 44 - latitude))
        corners = [posts[row.astype(int) + i, column.astype(int) + j] for i in (0, 1) for j in (0, 1)]
        assert min(map(np.min, corners)) > -1000
        return (1 - down) * ((1 - across) * corners[0] + across * corners[1]) + down * (
            (1 - across) * corners[2] + across * corners[3]
        )

    weights = np.random.default_rng(0).dirichlet([0.3] * 3, 12)
    checked = 0
    for path, rows in city.buildings[city.buildings.triangles > 0].groupby("tile"):
        found = faces(city, path)
        roofs = join([one for name, one in found.items() if name.endswith("_roof")])
        points = np.einsum("wc,tcx->twx", np.vstack([np.eye(3), weights]), roofs.points).reshape(-1, 3)
        assert (points[:, 2] > terrain(points)).all()
        everything = join(found.values())
        for row in rows[rows.min_height == 0].itertuples():
            along = shapely.get_coordinates(shapely.segmentize(row.geometry.boundary, 1)) - written["origin"]
            own = everything[everything.features[:, 0, 0] == row.feature]
            walls = own[np.abs(own.vectors[:, 2]) < 1e-6]
            if len(walls.points) and walls.span(2)[0] <= row.base_z:  # else neighbours hide all its foot
                assert walls.span(2)[0] <= terrain(along).min() + 0.01, row.id
                checked += 1
    assert checked > 1150
    assert city.buildings.base_z.max() > 150


@pytest.mark.parametrize("level", ["7", "-2.5", "+1e2", '"12"'])
def test_a_config_file_can_override_the_ground_with_a_level(level):
    Path("c.yaml").write_text(f"objects: [{{name: b}}]\ntextures: {{size: 16}}\noverrides: {{b0: {{ground: {level}}}}}")
    assert citygen.build(frame(box()), "c.yaml").buildings.base_z.tolist() == [float(level.strip('"'))]


def test_a_dry_run_names_a_changed_ground_rule():
    source = frame(box())
    save_terrain(lambda x, y: 0.1 * x)
    citygen.build(source, config(DEM, ground="lowest"))
    [change] = citygen.plan(source, config(DEM, ground="highest"))
    assert change.reasons[0] == "ground lowest -> highest"
