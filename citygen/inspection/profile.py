"""One pass over a layer: its extent, its tags and its faults."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.hashing import hash_text
from citygen.partition.spread import LocationHistogram
from citygen.problems import Problems
from citygen.sources.columns import match_columns, with_tag_names
from citygen.sources.crs import Projection, first_true_crs
from citygen.sources.ids import ID_COLUMNS, hash_shapes, read_ids
from citygen.sources.readers.layer import WKB, Layer
from citygen.sources.repair import are_placed, load_footprints
from citygen.sources.solids.flattening import flatten_solids
from citygen.sources.solids.units import units_of
from citygen.sources.tags import PACKED, as_text, unpack_all
from citygen.sources.wkb import TYPE_NAMES, geometry_types, read_wkb

MAX_VALUES = 2000  # distinct values counted for one tag; beyond that only the commonest are kept
MAX_TAGS = 5000
EXAMPLES = 3
UNPLACED = "unknown"  # in place of a CRS; projecting from it to itself changes nothing


@dataclass
class TagCounts:
    """How many features have a tag, and how often each value occurs."""

    count: int = 0
    values: Counter[str] = field(default_factory=Counter)
    is_complete: bool = True  # whether `values` holds them all

    def add(self, values: dict[str, int]) -> None:
        self.count += sum(values.values())
        self.values.update(values)
        if len(self.values) > 2 * MAX_VALUES:
            self.values, self.is_complete = Counter(dict(self.values.most_common(MAX_VALUES))), False


@dataclass
class FaultCount:
    """How many features have one problem, and the ids of the first few."""

    count: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass
class LayerProfile:
    """What one pass over a layer found."""

    layer: Layer
    crs: str | None
    features: int = 0
    extent: list[float] | None = None  # west, south, east, north in the layer's CRS
    spread: LocationHistogram = field(default_factory=LocationHistogram.empty)
    true_crs: str | None = None  # in which `spread` has its extents
    geometry: Counter[str] = field(default_factory=Counter)
    tags: dict[str, TagCounts] = field(default_factory=dict)
    faults: dict[tuple[str, str], FaultCount] = field(default_factory=dict)  # by action and reason
    repeated_ids: int = 0


def profile_of(layers: list[Layer], crs: str | None, target: str | None = None) -> LayerProfile:
    """Profile layers that share the CRS `crs`. Lengths are judged in `target`, else in a CRS of true metres."""
    profile, ids = LayerProfile(layers[0], crs, true_crs=target), [np.empty(0, np.uint64)]
    for layer in layers:
        for name in layer.columns:
            if name.lower() not in PACKED:
                profile.tags.setdefault(name, TagCounts())
        for batch in layer.batches(list(layer.columns), None):
            batch = flatten_solids(batch, units_of(crs, layer.crs))
            _add_tags(profile, batch)
            id_columns = with_tag_names(batch, match_columns(ID_COLUMNS, layer.columns))
            ids.append(hash_text(_add_geometry(profile, id_columns, layer)))
    hashes = np.concatenate(ids)
    profile.repeated_ids = len(hashes) - len(np.unique(hashes))
    return profile


def _add_tags(profile: LayerProfile, batch: pa.RecordBatch) -> None:
    profile.features += len(batch)
    for name in batch.schema.names[:-1]:
        texts = as_text(batch.column(name)).drop_null()
        if name.lower() in PACKED:
            found = unpack_all(texts)
        else:
            values, counts = pc.value_counts(texts).flatten()
            found = {name: Counter(dict(zip(values.to_pylist(), counts.to_pylist(), strict=True)))}
        for tag, tally in found.items():
            if tag in profile.tags or len(profile.tags) < MAX_TAGS:
                profile.tags.setdefault(tag, TagCounts()).add(tally)


def _add_geometry(profile: LayerProfile, batch: pa.RecordBatch, layer: Layer) -> pa.Array:
    """Add a batch's extent, geometry types and faults to the profile. Returns the rows' ids."""
    wkb, footprints = batch.column(WKB), read_wkb(batch.column(WKB))
    names = np.where(wkb.is_null().to_numpy(zero_copy_only=False), "none", np.array(TYPE_NAMES)[geometry_types(wkb)])
    profile.geometry.update(names.tolist())
    bounds = footprints.bounds[np.isfinite(footprints.bounds).all(axis=1)]
    if len(bounds):
        seen = np.vstack([bounds, profile.extent or bounds[0]])
        profile.extent = [*seen[:, :2].min(axis=0).tolist(), *seen[:, 2:].max(axis=0).tolist()]

    # With no CRS, faults are still judged in metres if the numbers can only be degrees.
    crs = profile.crs or ("EPSG:4326" if len(bounds) and (np.abs(bounds) <= [180, 90] * 2).all() else None)
    profile.true_crs = profile.true_crs or (crs and first_true_crs(crs, bounds))
    projection = Projection(UNPLACED, UNPLACED)
    if crs and profile.true_crs:
        projection = Projection(crs, profile.true_crs)
        corners = projection.corners(bounds)
        profile.spread = profile.spread.merge(LocationHistogram.of(bounds, corners, are_placed(corners), crs))

    problems, ids = Problems(len(batch)), read_ids(batch, [], layer.name, hash_shapes(footprints, wkb))
    load_footprints(wkb, [projection], np.zeros(len(batch), np.int64), problems)
    listed = problems.by_row()
    names = ids.take(pc.list_parent_indices(listed)).to_pylist()
    for name, problem in zip(names, listed.flatten().to_pylist(), strict=True):
        fault = profile.faults.setdefault((problem["action"], problem["reason"]), FaultCount())
        fault.count += 1
        fault.examples = [*fault.examples, name][:EXAMPLES]
    return ids
