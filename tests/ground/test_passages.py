"""Ways that pass through buildings."""

import tempfile

import numpy as np
import pytest
import shapely
import trimesh
from helpers import box, config, contents, faces, frame, join, manifest, problems, save_terrain

import citygen

pytestmark = pytest.mark.filterwarnings("ignore:.*(feature has the tag|was left alone)")

HOUSE = box(20, 10)  # from (100, 100) to (120, 110)
THROUGH = shapely.LineString([(110, 100), (110, 110)])
PASSAGE = {"highway": "service", "tunnel": "building_passage", "width": "4", "maxheight": "3.3"}  # 3.5 m high


def town(houses=(HOUSE,), line=THROUGH, heights=None, **tags):
    count = len(houses)
    columns = {tag: [None] * count + [value] for tag, value in (PASSAGE | tags).items()}
    return frame(
        [*houses, line], building=["yes"] * count + [None], height=[*(heights or [12] * count), None], **columns
    )


def built(source, top=None, out=None, **settings):
    """Only the buildings."""
    keys = config({"roads": True} | (top or {}), vector_tag="building", height_tag="height", **settings)
    return citygen.build(source, keys, out=out or tempfile.mkdtemp(dir="."), only="b", jobs=1)


def walls(city):
    tiles = [tile["path"] for tile in manifest(city)["tiles"] if tile["kind"] == "buildings"]
    return join([one for tile in tiles for one in faces(city, tile).values()])


def first_hits(triangles, origins, directions):
    """Each ray's metres to the first triangle: negative if that faces away, and infinite if there is none."""
    corner, first, second = triangles[:, 0], triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    origins, directions = (np.atleast_2d(one)[:, None] for one in np.broadcast_arrays(origins, directions))
    normal, offset = np.cross(first, second), origins - corner
    with np.errstate(divide="ignore", invalid="ignore"):
        facing, turned = -(directions * normal).sum(axis=2), np.cross(offset, directions)
        u, v, far = (
            (one * other).sum(axis=2) / facing for one, other in ((second, turned), (-first, turned), (offset, normal))
        )
        far = np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (far > 0), far, np.inf)
    nearest = np.arange(len(far)), (far + 1e-4 * (facing < 0)).argmin(axis=1)
    return np.where(np.isinf(far[nearest]) | (facing[nearest] > 0), far[nearest], -far[nearest])


def test_a_passage_has_its_width_and_height():
    city = built(town())
    found = walls(city)
    assert found.facing(0, -1).area == found.facing(0, 1).area == pytest.approx(20 * 14 - 4 * 5.5)
    assert found.facing(1, 0).area == found.facing(-1, 0).area == pytest.approx(10 * 14 + 10 * 5.5)
    assert found.facing(0, 0, -1).area == pytest.approx(40)
    assert first_hits(found.points, [110.1, 105, 1], [[1, 0, 0], [-1, 0, 0], [0, 0, 1]]) == pytest.approx(
        [1.9, 2.1, 2.5]
    )
    assert city.buildings.set_index("id").loc["b0", "triangles"] == len(found.points)


def test_without_roads_a_building_stays_whole():
    assert walls(built(town(), {"roads": False})).facing(0, -1).area == pytest.approx(20 * 14)


@pytest.mark.parametrize(
    ("tags", "opening"),
    [
        ({"tunnel": None, "covered": "yes"}, 4 * 5.5),
        ({"highway": "footway", "width": None, "maxheight": "default"}, 2.5 * 5),
        ({"tunnel": "yes", "covered": "yes"}, 0),
        ({"tunnel": None, "covered": "yes", "layer": "-1"}, 0),
        ({"bridge": "yes"}, 0),
        ({"tunnel": None}, 0),
        ({"tunnel": None, "highway": "residential"}, 3 * 5.5),
        ({"tunnel": None, "highway": "residential", "line": shapely.LineString([(105, 90), (110, 100)])}, 0),
        ({"tunnel": None, "highway": "residential", "line": shapely.LineString([(90, 98.8), (130, 98.8)])}, 0),
        ({"tunnel": None, "highway": "residential", "line": shapely.LineString([(90, 99.5), (130, 99.5)])}, 20 * 5.5),
        ({"line": shapely.LineString([(110, 90), (110, 100)])}, 0),
    ],
)
def test_tags_decide_what_opens(tags, opening):
    found = walls(built(town(**tags))).facing(0, -1)
    assert found[found.points[:, 0, 1] == 100].area == pytest.approx(20 * 14 - opening)


def test_a_building_too_low_for_its_passage_is_listed():
    city = built(town(heights=[2.1]))
    assert walls(city).facing(0, -1).area == pytest.approx(20 * 4.1)
    assert "too low for the passage" in str(problems(city))


def test_headroom_counts_from_the_terrain():
    save_terrain(lambda x, y: 50 + 0 * x)
    ceiling = walls(built(town(), {"elevation": {"dem": "dem.tif"}})).facing(0, 0, -1)
    assert ceiling.span(2) == pytest.approx((53.5, 53.5))


@pytest.mark.parametrize(
    ("seed", "ruleset"), list(enumerate([None, None, "shops", "townhouse", "office", "warehouse"]))
)
def test_a_way_through_a_terrace_is_clear_and_shows_no_inside(seed, ruleset):
    random = np.random.default_rng(seed)
    houses = [HOUSE, box(20, 8, y=110), box(10, 18, x=120)]
    start, end = np.array([[random.uniform(113, 119), 100], [random.uniform(113, 119), 118]])
    source = town(houses, shapely.LineString([start, end]), [12, 3.4, 9], width="3")
    city = built(
        source, party_walls=True, **({"materials": [{"base": "brick", "ruleset": ruleset}]} if ruleset else {})
    )
    triangles, course = walls(city).points, np.append(end - start, 0)
    eyes = np.array([[*start, height] for height in (0.2, 0.6, 1.5, 2.9)]) - course / 2
    assert np.isinf(first_hits(triangles, eyes, course)).all()
    eyes = np.append(start, 1.5) + random.uniform(0.1, 0.9, (150, 1)) * course
    gazes = random.normal(size=(150, 3))
    assert (first_hits(triangles, eyes, np.column_stack([gazes[:, :2], abs(gazes[:, 2]) / 2])) > 0).all()


@pytest.mark.parametrize("engine", ["godot", "unreal"])
def test_collision_leaves_the_passage_open(engine):
    city = built(town(), collision=engine)
    [path] = (one["path"] for one in manifest(city)["companions"] if one["path"].startswith("tiles/b_"))
    scene = trimesh.load(city.path / path)
    pieces = [
        scene.geometry[scene.graph[name][1]] for name in scene.graph.nodes_geometry if "UCX" in name or "-" in name
    ]
    assert all(trimesh.Trimesh(one.vertices, one.faces).is_volume for one in pieces)
    assert sum(one.volume for one in pieces) == pytest.approx(200 * 14 - 40 * 5.5, abs=2)


def test_no_pier_stands_in_an_opening():
    city = built(town(width="12", maxheight="6"), materials=[{"base": "brick", "ruleset": "warehouse"}])
    eyes = [[x, 90, z] for x in np.arange(104.2, 115.9, 0.2) for z in (0.3, 3.9, 6.0)]
    assert np.isinf(first_hits(walls(city).points, eyes, [0, 1, 0])).all()


def test_a_moved_passage_rebuilds_as_a_clean_build():
    built(town(), out="city")
    for source in (town(line=shapely.LineString([(105, 100), (106, 110)])), town(tunnel=None)):
        assert contents(built(source, out="city")) == contents(built(source))


def test_a_passage_does_not_change_other_tiles():
    houses = [HOUSE, box(x=3100)]
    cut, whole = (contents(built(town(houses, tunnel=tunnel))) for tunnel in ("building_passage", None))
    assert cut["tiles/b_388_6672.glb"] == whole["tiles/b_388_6672.glb"]
    assert cut["tiles/b_385_6672.glb"] != whole["tiles/b_385_6672.glb"]
