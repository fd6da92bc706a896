"""Adds a row for each measured part to the rows of some cells, as if the source had mapped it."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from citygen.arrays import expand, starts_of
from citygen.dataset.tables import TAG
from citygen.geometry.footprints import Footprints
from citygen.geometry.outlines import cleaned
from citygen.hashing import hash_text
from citygen.problems import Problems
from citygen.sources.ids import SUFFIX_MARK
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.selection import BuildingRole
from citygen.themes.buildings.survey.columns import ROOF_FIELDS
from citygen.themes.buildings.survey.precedence import blanked, roof_tags, settle_survey


class SurveyedRows(NamedTuple):
    """Rows, with all that massing reads about each."""

    rows: pa.RecordBatch
    footprints: Footprints
    tags: dict[str, pa.Array]
    derived: dict[str, pa.Array]
    problems: Problems


def with_survey(rows: pa.RecordBatch, footprints: Footprints, attributes: AttributeResolver) -> SurveyedRows:
    """The rows with what is used of their survey, and each divided footprint followed by its parts.

    The parts of `way/7` are `way/7#part1` and so on, from the highest down. They have no tags of their own, except
    that the outline's tags for floors and for the roof's form describe the highest.
    """
    columns = dict(zip(rows.schema.names, rows.columns, strict=True))
    contents, settings = rows["contents"].to_numpy(), attributes.settings
    parent, role = (
        rows[name].to_numpy() if name in columns else np.zeros(len(rows), np.uint64) for name in ("parent", "role")
    )
    tags, derived, is_divided = settle_survey(
        attributes, footprints.polygon_counts > 0, parent != 0, np.isin(contents, parent)
    )
    lists = derived.pop("lidar:parts").filter(is_divided)
    if not len(lists):
        return SurveyedRows(rows, footprints, tags, derived, attributes.problems)
    parts, counts = lists.flatten(), np.ones(len(rows), np.int64)
    counts[is_divided] += pc.list_value_length(lists).to_numpy()
    source, number = expand(np.zeros_like(counts), counts)
    is_new = number > 0

    columns = {name: column.take(source) for name, column in columns.items()}
    columns |= {name: blanked(column, is_new) for name, column in columns.items() if name.startswith(TAG)}
    ids = pc.binary_join_element_wise(columns["id"], pa.array(number).cast(pa.string()), f"{SUFFIX_MARK}part")
    role = np.where(is_divided & (role == BuildingRole.BUILDING_OR_PART), BuildingRole.BUILDING, role)
    salt = hash_text(ids) * is_new
    columns |= {
        "id": pc.if_else(is_new, ids, columns["id"]),
        "contents": pa.array(contents[source] ^ salt),
        "shape": pa.array(columns["shape"].to_numpy() ^ salt),
        "parent": pa.array(np.where(is_new, contents[source], parent[source])),
        "role": pa.array(np.where(is_new, BuildingRole.PART, role[source])),
    }
    shared = {*settings.floor_number_tag, *roof_tags(settings)}
    tags = {name: blanked(tag.take(source), number > (name in shared)) for name, tag in tags.items()}

    own = {name: parts.field(name) for name in ROOF_FIELDS}
    own["rise"] = pc.subtract(own["top"], own["eave"])
    has_no_roof = derived["lidar:shape"].is_null().to_numpy(zero_copy_only=False)[source] & (number == 1)
    has_no_roof |= not (settings.lidar and settings.lidar.roofs)
    own |= {name: blanked(own[name], has_no_roof[is_new]) for name in ("shape", "direction", "rise")}
    derived = {name: column.take(source) for name, column in derived.items()}
    derived |= {f"lidar:{name}": pc.replace_with_mask(derived[f"lidar:{name}"], is_new, own[name]) for name in own}
    derived["lidar:divided"] = pa.array(is_divided[source])

    outlines = cleaned(shapely.from_wkb(parts.field("wkb").to_numpy(zero_copy_only=False)))
    footprints = footprints.take(source).replace_features(np.flatnonzero(is_new), outlines)
    problems = attributes.problems.spread(starts_of(counts)[:-1], source)
    return SurveyedRows(pa.record_batch(columns), footprints, tags, derived, problems)
