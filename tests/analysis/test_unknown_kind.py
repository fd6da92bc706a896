"""A kind of object that the analysis knows only by its traits."""

import base64
import io
import re

import numpy as np
import pytest
from helpers import EAST, NORTH, manifest
from matplotlib.figure import Figure
from PIL import Image
from unknown_kinds import fenced

import citygen


@pytest.mark.parametrize("houses", [False, True])
def test_stats_count_it_but_not_as_buildings(houses):
    city = fenced(houses=houses)
    triangles = sum(tile["triangles"] for tile in manifest(city)["tiles"] if tile["kind"] == "fences")
    for by in ("object", "tile", "material"):
        assert city.stats(by).query("object == 'rails'").triangles.sum() == triangles > 0
    assert city.stats("building").id.tolist() == ["house"] * houses
    with pytest.raises(citygen.CitygenError, match='"f0" is a feature, and has no walls'):
        city.building("f0")


@pytest.mark.parametrize("houses", [False, True])
@pytest.mark.parametrize("most_tables", [1, 1000])
def test_the_overview_counts_and_maps_it(houses, most_tables, monkeypatch):
    monkeypatch.setattr("citygen.analysis.overview.MAX_TABLES", most_tables)
    page = fenced(houses=houses)._repr_html_()
    assert "Fences</div><div>3<" in page
    assert f"Buildings</div><div>{houses:d}<" in page
    (data,) = re.findall('src="data:image/png;base64,([^"]*)"', page)
    pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB"))
    assert (pixels[:, -100:] != pixels[0, 0]).any()  # only the last fence is so far east


@pytest.mark.parametrize("houses", [False, True])
def test_the_plot_draws_it(houses):
    city = fenced(houses=houses)
    ax = city.plot(ax=Figure().subplots())
    paths = [path for drawn in ax.collections if drawn.zorder == 2 for path in drawn.get_paths()]
    is_drawn = [any(path.contains_point((EAST + x, NORTH + 101)) for path in paths) for x in (105, 210, 225, 1210)]
    assert is_drawn == [houses, True, False, True]
    assert ax.get_xlim()[0] < EAST + 200 < EAST + 1220 < ax.get_xlim()[1]
