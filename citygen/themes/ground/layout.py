"""The ground in plan: polygons that compete for each point by rank, and the paint and rails that lie on them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum
from typing import Any, Self

import numpy as np

from citygen.themes.ground.finishes import Finish

KERB = 0.12  # metres by which a carriageway lies below the land beside it
NATURAL = -1  # as a finish: whatever the terrain's height and slope make of the place
NO_FEATURE = -1
WHITE = (1.0, 1.0, 1.0)


class Rank(IntEnum):
    """Where surfaces overlap, the highest rank is built. Each name begins a range that runs up to the next."""

    LAND = 0
    COVER = 100
    BANK = 200
    WATER = 300
    SQUARE = 400
    PATH = 500
    SIDEWALK = 600
    RAIL = 700
    ROAD = 800
    ISLAND = 900
    BRIDGE = 1000  # added to the rank of what lies on a bridge, once for each `layer`


def _column(dtype: Any, default: Any, *shape: int) -> Any:
    return field(default=default, metadata={"dtype": dtype, "shape": shape})


@dataclass(frozen=True)
class Columns:
    """A table of arrays. The first gives the number of rows, and any other may be one value for all."""

    def __post_init__(self) -> None:
        first, *others = fields(self)
        rows = np.asarray(getattr(self, first.name), first.metadata["dtype"]).reshape(-1, *first.metadata["shape"])
        object.__setattr__(self, first.name, rows)
        for one in others:
            values = np.asarray(getattr(self, one.name), one.metadata["dtype"])
            object.__setattr__(self, one.name, np.broadcast_to(values, (len(rows), *one.metadata["shape"])))

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def take(self, rows: Any) -> Self:
        return type(self)(*(getattr(self, one.name)[rows] for one in fields(self)))

    @classmethod
    def joined(cls, tables: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(table, one.name) for table in (cls(), *tables)]) for one in fields(cls)))


@dataclass(frozen=True)
class Surfaces(Columns):
    """Valid polygons or multipolygons in the build's CRS. They may overlap, be empty, and reach beyond the cell.

    Of two with one rank, the later row wins. Where two that meet differ in height, an upright face joins them.
    """

    shapes: Any = _column(object, ())
    feature: Any = _column(np.int64, NO_FEATURE)  # as `Features.feature` numbers them
    finish: Any = _column(np.int64, NATURAL)
    rank: Any = _column(np.float64, Rank.LAND)
    lift: Any = _column(np.float64, 0.0)  # metres above the terrain: -KERB for a carriageway
    level: Any = _column(np.float64, np.nan)  # a height that it keeps whatever the terrain does, as the sea has
    is_sloped: Any = _column(np.bool_, False)  # it runs down to a lower neighbour with no step, as a bank does
    side: Any = _column(np.int64, Finish.PATH_KERB)  # the finish of the upright faces that rise from it
    axis: Any = _column(object, None)  # a line along which its texture's u runs, with v = 0.5 on the line
    start: Any = _column(np.float64, 0.0)  # metres of u at the axis's first point
    angle: Any = _column(np.float64, 0.0)  # with no axis, the direction of u, in radians anticlockwise from east
    tint: Any = _column(np.float32, WHITE, 3)  # linear factors from 0 to 1


@dataclass(frozen=True)
class Decals(Columns):
    """Convex quads that lie on the ground. A triangle repeats a corner. They may reach beyond the cell.

    Each is cut to the surfaces whose rank is from `lowest` up to, but not including, `highest`.
    """

    corners: Any = _column(np.float64, (), 4, 2)  # in either turning direction
    feature: Any = _column(np.int64, NO_FEATURE)
    finish: Any = _column(np.int64, Finish.MARKING_PAINT)
    lowest: Any = _column(np.float64, Rank.ROAD)
    highest: Any = _column(np.float64, Rank.ISLAND)
    thickness: Any = _column(np.float64, 0.0)  # metres. Over 0, edges 0-1 and 2-3 get upright sides, as a rail has
    uvs: Any = _column(np.float64, np.nan, 4, 2)  # metres, with v = 0 in the texture's middle; NaN for east and north
    tint: Any = _column(np.float32, WHITE, 3)


@dataclass(frozen=True)
class Layout:
    """Surfaces and decals. Layouts add up."""

    surfaces: Surfaces = field(default_factory=Surfaces)
    decals: Decals = field(default_factory=Decals)

    def __add__(self, other: "Layout") -> "Layout":
        return Layout(Surfaces.joined([self.surfaces, other.surfaces]), Decals.joined([self.decals, other.decals]))
