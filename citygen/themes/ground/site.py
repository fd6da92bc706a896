"""All that is known about one cell and its surroundings when its ground is laid out."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import Bools, Floats, Ints, Shapes
from citygen.dataset.tables import TAG
from citygen.problems import Action, Problems

MARGIN = 80.0  # metres. The ground at a point depends only on what lies this near, so that cells agree at borders.


@dataclass(frozen=True)
class Features:
    """The points, lines and polygons of one config key that come within MARGIN of a cell, in order of id.

    Their tags are OpenStreetMap's, whatever the source called them. A line is whole, and a polygon may be cut off
    beyond the margin. `rows` has `id`, `shape` (a hash of the whole), `area` and `angle` (of the whole polygon, and of
    its longest side), `node_ids` (a list with one for each point of a line, or null), and the tags.
    """

    rows: pa.Table
    shapes: Shapes  # valid, single and in the build's CRS
    feature: Ints  # each one's row in the cell's table
    problems: Problems  # of that table
    _words: dict[str, np.ndarray] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.shapes)

    @cached_property
    def dimensions(self) -> Ints:
        return shapely.get_dimensions(self.shapes)

    def text(self, tag: str) -> pa.Array:
        """A tag's values, with null where it is missing."""
        return self.rows[TAG + tag].combine_chunks()

    def words(self, tag: str) -> np.ndarray:
        """A tag's values in lower case, with "" where it is missing."""
        if tag not in self._words:
            text = self.text(tag)
            if text.null_count == len(text):
                self._words[tag] = np.full(len(text), "")
            else:
                lowered = pc.utf8_lower(pc.utf8_slice_codeunits(text, 0, 200)).fill_null("")
                self._words[tag] = lowered.to_numpy(zero_copy_only=False).astype(str)
        return self._words[tag]

    def has(self, tag: str) -> Bools:
        """Whether each has the tag, with a value other than "no"."""
        return (self.words(tag) != "") & (self.words(tag) != "no")

    def lookup(self, tag: str, table: Mapping[str, Any], default: Any) -> np.ndarray:
        """For each, what the table has for the tag's value."""
        distinct, which = np.unique(self.words(tag), return_inverse=True)
        return np.array([*(table.get(word, default) for word in distinct.tolist()), default])[which]

    def take(self, rows: Ints | Bools) -> "Features":
        rows = np.arange(len(self))[rows]
        return replace(self, rows=self.rows.take(rows), shapes=self.shapes[rows], feature=self.feature[rows])

    def report(self, rows: Ints | Bools, action: Action, reason: str, tag: str | None = None) -> None:
        """List some features as repaired, defaulted or skipped, with their values of the tag at fault."""
        if len(rows := np.arange(len(self))[rows]):
            self.problems.add(self.feature[rows], action, reason, self.text(tag).take(rows) if tag else None)


@dataclass(frozen=True)
class Site:
    """One cell, with the features and buildings within MARGIN of it."""

    box: Floats  # west, south, east and north
    roads: Features
    rails: Features
    water: Features
    landcover: Features
    buildings: Shapes  # the footprints of those that stand on the ground
    keeps_left: bool = False  # whether traffic does
    has_yellow_lines: bool = False  # between its two directions
    sea_level: float | None = None  # None on flat ground, where the sea lies a little below the land

    @cached_property
    def building_tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.buildings)
