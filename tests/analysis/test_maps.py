import base64
import io
import re
import shutil
import sys

import numpy as np
import pytest
from helpers import EAST, NORTH, box, build, frame
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

import citygen

YARD = box(300, 300, 100, 100) - box(100, 100, 200, 200)


@pytest.fixture
def city(_in_temporary_folder):
    shapes = [YARD, box(300, 300, 1100, 100), box(300, 300, 100, 1100)]
    source = frame(shapes, floors=[1, 9, 1], use=["$x_$", "_shop", "_shop"], year=["1900", None, "2000"])
    return build(source, {"keep_tags": ["use", "year"], "attribution": "<b>Us</b>"}, out="a&b")


def plotted(city, column=None):
    """The axes, and the colour drawn at a place."""
    canvas = FigureCanvasAgg(Figure())
    ax = city.plot(column, ax=canvas.figure.subplots())
    canvas.draw()
    pixels = np.asarray(canvas.buffer_rgba())[::-1, :, :3].astype(int)

    def color(x, y):
        column, row = ax.transData.transform((EAST + x, NORTH + y)).astype(int)
        return tuple(pixels[row, column])

    return ax, color


def summary_map(city):
    (data,) = re.findall('src="data:image/png;base64,([^"]*)"', city._repr_html_())
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB")).astype(int)


def test_numbers_get_a_ramp_and_courtyards_stay_open(city):
    ax, color = plotted(city, "floors")
    assert color(150, 150) == color(250, 1250)
    assert sum(color(1250, 250)) < sum(color(150, 150)) < sum(color(700, 700))
    assert color(250, 250) == color(700, 700)
    assert ax.child_axes[0].get_ylim() == (1, 9)


def test_a_stored_tag_of_numbers_counts_as_numbers(city):
    ax, color = plotted(city, "year")
    assert ax.child_axes[0].get_ylim() == (1900, 2000)
    assert len({color(150, 150), color(250, 1250), color(1250, 250), color(700, 700)}) == 4


def test_categories_are_listed_as_they_are_spelt(city):
    ax, color = plotted(city, "use")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_shop (2)", "$x_$ (1)"]
    assert color(1250, 250) == color(250, 1250) != color(150, 150)


def test_rare_categories_are_grouped():
    city = build(frame([box(x=20 * row) for row in range(16)], kind=[*"abcdefghijklmno", None]))
    labels = [text.get_text() for text in plotted(city, "category")[0].get_legend().get_texts()]
    assert labels[12:] == ["3 others (3)", "no value (1)"]


def test_the_cells_with_a_tile_are_drawn_and_named(city):
    ax, color = plotted(city)
    assert {text.get_text() for text in ax.texts} == {"385_6672", "386_6672", "385_6673"}
    assert color(700, 700) != color(1250, 1250) == (255, 255, 255)


def test_plot_explains_a_wrong_column_and_a_missing_extra(city, monkeypatch):
    with pytest.raises(citygen.CitygenError, match=r'no column "flors".*Did you mean "floors"'):
        city.plot("flors")
    monkeypatch.delitem(sys.modules, "citygen.analysis.plot")
    monkeypatch.setitem(sys.modules, "matplotlib.axes", None)
    with pytest.raises(citygen.CitygenError, match='needs the extra "notebook"'):
        city.plot()
    assert "<img" in city._repr_html_()


def test_the_summary_keeps_text_as_text(city):
    page = city._repr_html_()
    assert ("&lt;b&gt;Us&lt;/b&gt;" in page, "a&amp;b" in page, "<b>" in page) == (True, True, False)
    assert "1,300 \N{MULTIPLICATION SIGN} 1,300 m" in page


@pytest.mark.parametrize("most_outlines", [3, 2])
def test_the_summarys_map_has_north_up_and_tall_buildings_dark(city, monkeypatch, most_outlines):
    monkeypatch.setattr("citygen.analysis.overview.MAX_OUTLINES", most_outlines)
    brightness = summary_map(city).sum(axis=2)
    half = len(brightness) // 2
    (north_west, north_east), (_, south_east) = brightness.reshape(2, half, 2, half).min(axis=(1, 3))
    assert south_east < north_west < north_east == brightness[0, 0]


def test_format_1(format_1):
    assert "1 skipped, 1 repaired, 1 defaulted" in format_1._repr_html_()
    for column in format_1.buildings.columns.drop("geometry"):
        _, color = plotted(format_1, column)
        assert color(204, 115) != color(500, 115)


def test_a_city_of_many_tiles_is_mapped_without_its_tables(city, monkeypatch):
    monkeypatch.setattr("citygen.analysis.overview.MAX_TABLES", 2)
    shutil.rmtree(city.path / "tables")
    pixels = summary_map(city)
    (north_west, north_east), (south_west, south_east) = pixels[[50, -50]][:, [50, -50]].sum(axis=2)
    assert north_west == south_west == south_east < north_east
    assert "buildings/km²" in city._repr_html_()


def test_the_summary_says_why_it_has_no_map(city):
    shutil.rmtree(city.path / "tables")
    assert "b_385_6672.arrow: missing or damaged" in city._repr_html_()
