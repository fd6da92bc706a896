"""The procedural panels are sound, light and closed, at any size that a panel file allows."""

from typing import get_args

import numpy as np
import pytest
import shapely

from citygen.facades import kit
from citygen.facades.panels import looks
from citygen.facades.panels.appliances import DISH_REACH
from citygen.facades.panels.loading import built_in_designs, read_panels
from citygen.facades.panels.schema import PanelLayout, PanelLook

MAX_TRIANGLES = {"blank": 20, "window": 100, "stairwell": 100, "balcony": 200, "loggia": 200, "entrance": 200}


@pytest.fixture(scope="module")
def materials(tmp_path_factory):
    return kit.materials(16, False, tmp_path_factory.mktemp("kit"))


def triangles_of(model):
    return np.concatenate([piece.positions[piece.triangles] for piece in model.submeshes]).astype(float)


def crosses(triangles):
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])


def assert_sound(model):
    for piece in model.submeshes:
        assert all(np.isfinite(values).all() for values in (piece.positions, piece.normals, piece.uvs))
        winding = crosses(piece.positions[piece.triangles].astype(float))
        winding /= np.linalg.norm(winding, axis=1, keepdims=True)
        assert np.allclose(piece.normals[piece.triangles], winding[:, None], atol=0.01)
    colours = {piece.colour for piece in model.submeshes} - {None}
    assert len(colours) <= 2
    assert colours <= looks.COLOURS.keys()


def uncovered(model, lean):
    """The area of the panel's rectangle where a sight line, leaning so far in x and y, meets no front face."""
    triangles = triangles_of(model)
    facing = triangles[crosses(triangles) @ [*lean, 1] > 1e-12]
    seen = shapely.polygons(facing[..., :2] - facing[..., 2:] * lean)
    return shapely.box(0, 0, *model.size).difference(shapely.union_all(seen, grid_size=1e-6)).area


def seeded_layouts(look):
    """From the least size to the greatest, with openings from the least to the whole panel, often at its edges."""
    random, least, most = np.random.default_rng(9), np.array([0.3, 1.0]), np.array([30.0, 30.0])
    for size in [least, most, *least * (most / least) ** random.random((8, 2))]:
        share, place = random.uniform(-0.3, 1.3, (2, 2)).clip(0, 1)
        some = 0.2 + share * (size - 0.2)
        for corner, opening in ((0 * size, size), (size - 0.2, [0.2, 0.2]), (place * (size - some).clip(0), some)):
            window = [float(value) for value in (*corner, *opening)]
            yield PanelLayout(id=look, width=float(size[0]), height=float(size[1]), window=window, look=look)


@pytest.mark.parametrize("look", get_args(PanelLook))
def test_every_look_is_sound_and_closes_its_rectangle(look, materials):
    for number, layout in enumerate(seeded_layouts(look)):
        model = looks.panel(layout, (0, 0.8, 10, 0.05)[number % 4], materials)
        assert model.size == (layout.width, layout.height)
        assert_sound(model)
        assert max(uncovered(model, lean) for lean in ((0, 0), (0.9, 0.6), (-0.9, -0.6))) < 1e-4, layout


@pytest.mark.parametrize("name", built_in_designs())
def test_the_built_in_panels_are_light_and_distinct(name, materials):
    settings = read_panels(name)[0].settings
    models = [looks.panel(layout, settings.basement, materials) for layout in settings.layouts]
    assert len({model.name for model in models}) == len(models)
    for layout, model in zip(settings.layouts, models, strict=True):
        assert len(triangles_of(model)) < MAX_TRIANGLES[layout._look], layout.id


def test_the_seams_are_dark_and_the_face_matches_the_filler(materials):
    (piece,) = looks.panel(PanelLayout(id="blank", width=3, height=2), 0, materials).submeshes
    on_edge = np.isin(piece.positions[:, 0], (0, 3))
    assert (piece.colors[on_edge, 0].max() < 80, piece.colors[:, 0].max() > 250) == (True, True)
    assert {"material": piece.material.name, "colour": piece.colour} == looks.FILLER


@pytest.mark.parametrize("basement", [0, 0.8, 10])
def test_steps_reach_the_ground(basement, materials):
    layout = PanelLayout(id="door", width=2.6, height=2.7, window=[0.6, 0, 1.4, 2.2], look="entrance")
    assert triangles_of(looks.panel(layout, basement, materials))[..., 1].min() == pytest.approx(-basement)


@pytest.mark.parametrize("overhang", [0.01, 0.45, 2])
def test_the_roof_edge_is_closed_and_stands_on_the_walls(overhang, materials):
    model = looks.roof_edge(overhang, materials)
    assert_sound(model)
    triangles = triangles_of(model)
    low, high = triangles.min(axis=(0, 1)), triangles.max(axis=(0, 1))
    assert (*low[:2], *high) == pytest.approx((0, 0, *model.size, overhang))
    assert low[2] < 0
    assert crosses(triangles).sum(axis=0) == pytest.approx([0, 0, 0], abs=1e-6)


@pytest.mark.parametrize("name", ["conditioner", "dish", "bracket"])
def test_a_thing_keeps_to_its_size_round_its_origin(name, materials):
    model = looks.thing(name, materials)
    assert_sound(model)
    assert (np.abs(triangles_of(model)[..., :2]) <= np.array(model.size) / 2 + 1e-6).all()


def test_a_dish_is_seen_from_both_sides_and_turns_clear_of_the_wall(materials):
    dish, bracket = (triangles_of(looks.thing(name, materials)) for name in ("dish", "bracket"))
    areas = crosses(dish)[:, 2] / 2
    assert (areas[areas > 0].sum(), -areas[areas < 0].sum()) == pytest.approx([np.pi * 0.3**2] * 2, rel=0.1)
    assert np.hypot(dish[..., 0], dish[..., 1]).max() < DISH_REACH
    assert bracket[..., 2].max() == pytest.approx(DISH_REACH)
