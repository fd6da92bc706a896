"""The table behind `citygen.fit_panels`: the panels on one footprint, without a build."""

import math
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from citygen.config.buildings import MAX_HEIGHT
from citygen.config.entries import MAX_FLOORS
from citygen.errors import InputError
from citygen.facades.panels.fitting import FILLER, PanelFitter, bearings_of, sides_of
from citygen.facades.panels.grammar import SIDES
from citygen.facades.scopes import MAX_SCOPES
from citygen.geometry.outlines import cleaned

if TYPE_CHECKING:
    import pandas

WIDEST = 10_000.0


def panel_table(
    fitter: PanelFitter, shape: Any, floors: int | None, height: float | None, front: float | None
) -> "pandas.DataFrame":
    """One row for each panel or filler on `shape`, a polygon or (width, depth). `front` is a bearing in degrees."""
    import pandas

    settings, floors = fitter.settings, _floors(fitter, floors, height)
    if front is not None and not (isinstance(front, Real) and math.isfinite(front)):
        raise InputError(f"front: {front!r} is no bearing. Write degrees clockwise from north.")
    size: dict[str, float] = {}
    if not isinstance(shape, shapely.Geometry):
        width, depth = (fitter.snap(side, length) for side, length in enumerate(_box(shape)))
        size, shape, front = {"width": width, "depth": depth}, shapely.box(0, 0, width, depth), 180.0
    elif front is None and not isinstance(settings.front, str):
        front = settings.front
    outlines = cleaned(np.array([shape])) if shape.is_valid and shape.length < 4 * WIDEST else None
    if not (outlines and len(outlines.x)):
        raise InputError("shape: is no valid polygon of a building's size. Give one in metres, or (width, depth).")
    if floors * outlines.edge_lengths.sum() / fitter.widths.min() > 10 * MAX_SCOPES:
        raise InputError(f"shape: would have over {10 * MAX_SCOPES:,} panels. Give a smaller one, or fewer floors.")

    sides = sides_of(outlines, None if front is None else np.radians([front]))
    fitted = fitter.fit(outlines.edge_lengths, sides, np.full(len(sides), floors))
    wall, is_filler = fitted.wall, fitted.layout == FILLER
    along = np.array(outlines.edges)[:, wall] * fitted.x / outlines.edge_lengths[wall]
    x, y = np.array([outlines.x, outlines.y])[:, wall] + along
    stretch = np.where(is_filler, 1.0, fitted.width / fitter.widths[fitted.layout])
    windows = [one.window for one in settings.layouts] + [None]
    table = pandas.DataFrame(
        {
            "id": np.array([*(one.id for one in settings.layouts), "filler"])[fitted.layout],
            "layout": fitted.layout,
            "side": np.array(SIDES)[sides[wall]],
            "floor": fitted.floor,
            **{"x": x, "y": y, "z": fitted.z, "bearing": np.degrees(bearings_of(outlines))[wall] % 360},
            **{"width": fitted.width, "height": fitted.height, "stretch": stretch},
            "window": [
                (box := windows[layout]) and (box[0] * by, box[1], box[2] * by, box[3])
                for layout, by in zip(fitted.layout.tolist(), stretch.tolist(), strict=True)
            ],
        }
    )
    table = table.iloc[np.argsort(sides[wall], kind="stable")].reset_index(drop=True)
    table.attrs = size | {"height": float(fitter.levels(floors)[-1] + settings.attic), "floors": floors}
    return table


def _floors(fitter: PanelFitter, floors: int | None, height: float | None) -> int:
    if height is None:
        floors = fitter.settings.floors if floors is None else floors
        if not (isinstance(floors, Integral) and 1 <= floors <= MAX_FLOORS):
            raise InputError(f"floors: {floors!r} is out of range. Write a whole number from 1 to {MAX_FLOORS}.")
        return int(floors)
    if floors is not None:
        raise InputError("floors and height are both given. Keep one.")
    if not (isinstance(height, Real) and 0 < height <= MAX_HEIGHT):
        raise InputError(f"height: {height!r} is out of range. Write metres, up to {MAX_HEIGHT:,.0f}.")
    return max(1, int(fitter.floors_in(np.array([height - fitter.settings.attic]))[0]))


def _box(shape: Any) -> tuple[float, float]:
    try:
        width, depth = map(float, shape)
    except (TypeError, ValueError):
        width = depth = math.nan
    if not (0 < width <= WIDEST and 0 < depth <= WIDEST):
        raise InputError(f"shape: {shape!r:.60} is no box. Give (width, depth) in metres, or a shapely polygon.")
    return width, depth
