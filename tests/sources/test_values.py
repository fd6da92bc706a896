import math

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from citygen.sources.values import read_floors, read_heights

MISSING = math.nan
FLOORS = [
    *[("5", 5, False), ("5.0", 5, False), ("05", 5, False), ("2.5", 3, False), ("2.1", 2, False)],
    *[("2,5", 3, True), ("3;5", 5, True), ("3-5", 5, True), ("5+", 5, True), ("\uff14", 4, False)],
    *[(None, MISSING, False), ("0", MISSING, True), ("-1", MISSING, True), ("yes", MISSING, True)],
    *[("NaN", MISSING, True), ("1985", MISSING, True), ("300", 300, False), ("+4", 4, False), ("1e999", MISSING, True)],
]
HEIGHTS = [
    *[("12", 12, False), ("12.13 m", 12.13, False), ("12m", 12, False), ("12 M", 12, False)],
    *[("12 meters", 12, False), ("12,5", 12.5, False), ("12,5 m", 12.5, False), ("0.5", 0.5, False)],
    *[("100 ft", 30.48, False), ("100'", 30.48, False), ("20'6\"", 6.2484, False), ("~15", 15, True)],
    *[("9;12", 12, True), ("-1", MISSING, True), ("-9999", MISSING, True), ("9999", MISSING, True)],
    *[("inf", MISSING, True), ("about as tall as the church", MISSING, True), ("1200", 1200, False)],
    *[("30-40 ft", 12.192, True), ("1,000 ft", 304.8, True), ("12 storeys", MISSING, True)],
]


@pytest.mark.parametrize(
    ("read", "text", "value", "listed"),
    [(read_floors, *case) for case in FLOORS] + [(read_heights, *case) for case in HEIGHTS],
)
def test_spellings(read, text, value, listed):
    readings = read(pa.array([text], pa.string()))
    assert readings.values[0] == pytest.approx(value, nan_ok=True)
    assert (readings.guessed[0] or readings.unusable[0]) == listed


@given(st.lists(st.text("0123456789.,;-+~ mft'\"e\uff14\u0663\u00b2\n", max_size=8) | st.text(max_size=8), max_size=30))
def test_any_text_gives_a_usable_value_or_is_listed(texts):
    for read, most in ((read_floors, 300), (read_heights, 1200)):
        readings = read(pa.array(texts, pa.string()))
        assert (readings.unusable == np.isnan(readings.values)).all()
        assert ((readings.values > 0) & (readings.values <= most) | readings.unusable).all()
