"""The table of streets, rails, water and land cover as users see it, in `City.ground`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.analysis.building_table import free_name
from citygen.dataset.tables import TAG, footprints_of

if TYPE_CHECKING:
    import pandas

BOUNDS = {"west": "min", "south": "min", "east": "max", "north": "max"}
NAME = TAG + "name"


def ground_table(rows: pa.Table) -> "pandas.DataFrame":
    """One row for each built feature, from the labelled rows that it has in each of its cells."""
    rows = rows.filter(pc.and_(rows["feature"].is_valid(), pc.not_equal(rows["material"], rows["object"])))  # no land
    tags = _sorted_tags(rows.column_names)
    rows = rows if NAME in rows.column_names else rows.append_column(NAME, pa.nulls(len(rows), pa.string()))
    pieces = rows.select(["id", "material", "shape", "triangles"]).append_column("row", [np.arange(len(rows))])
    for side, values in zip(BOUNDS, footprints_of(rows).bounds.T, strict=True):
        pieces = pieces.append_column(side, [values])
    totals = {"row": "min", "triangles": "sum"} | BOUNDS
    keys = ["material", "id", "shape"]
    features = pieces.group_by(keys).aggregate(list(totals.items())).sort_by([(key, "ascending") for key in keys])
    first = rows.take(features["row_min"])
    columns = {"id": first["id"], "layer": first["material"], "category": first["category"], "name": first[NAME]}
    columns |= {name: features[f"{name}_{total}"] for name, total in totals.items() if name != "row"}
    for tag in tags:
        columns[free_name(tag.removeprefix(TAG), TAG, set(columns), str)] = first[tag]
    return pa.table(columns).to_pandas()


def _sorted_tags(columns: Iterable[str]) -> list[str]:
    return sorted(name for name in columns if name.startswith(TAG) and name != NAME)
