"""The first pass: read a piece of a layer, give each feature an object and a cell, and spill it."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Bools, Hashes, Ints, keep_freed_memory
from citygen.export.tables import TAG
from citygen.geometry.footprints import Footprints
from citygen.hashing import hash_text, mix
from citygen.pipeline import cells
from citygen.pipeline.feeds import Feed
from citygen.pipeline.placement import Spread
from citygen.pipeline.spill import Tally, write_spill
from citygen.problems import Problems
from citygen.sources.crs import Projection
from citygen.sources.ids import SUFFIX_MARK, hash_shapes, read_ids, with_suffix
from citygen.sources.layers import WKB
from citygen.sources.repair import FARTHEST, load_footprints
from citygen.sources.tags import read_tag
from citygen.sources.values import Categories
from citygen.sources.wkb import geometry_types, read_wkb

SPILL_BYTES = 32 << 20  # rows are held until they come to this much
# A footprint lies within this share of its diagonal from its centre: a half, with room for a grid's shear.
REACH = 0.6


@dataclass(frozen=True)
class ScanTask:
    feed: Feed  # with a piece of the layer
    projections: list[Projection]  # all that the build needs
    split_lengths: list[float | None]  # by object number
    spill_stem: Path

    @property
    def which(self) -> int:
        """The projection that this piece needs."""
        return [projection.source for projection in self.projections].index(self.feed.crs)


@dataclass
class Scanned:
    """What was found. `add` gives the same sum in any order."""

    spills: list[Path] = field(default_factory=list)
    tally: Tally = field(default_factory=lambda: Tally.merge([]))
    spread: Spread = field(default_factory=Spread.empty)
    tags_found: Counter[tuple[int, str]] = field(default_factory=Counter)  # by an object's number
    misfits: Counter[str] = field(default_factory=Counter)  # by layer: features off the Earth, less those on it
    excluded: int = 0
    ids_found: set[str] = field(default_factory=set)  # of `exclude.ids`

    def add(self, other: "Scanned") -> None:
        self.spills += other.spills
        self.tally = Tally.merge([self.tally, other.tally])
        self.spread = self.spread.merge(other.spread)
        self.misfits.update(other.misfits)
        self.tags_found += other.tags_found
        self.excluded += other.excluded
        self.ids_found |= other.ids_found


def scan(task: ScanTask) -> Scanned:
    keep_freed_memory()
    found, held = Scanned(), list[pa.RecordBatch]()

    def spill() -> None:
        found.spills.append(task.spill_stem.with_suffix(f".{len(found.spills)}.arrow"))
        write_spill(found.spills[-1], held)

    for batch in task.feed.layer.batches(task.feed.columns, task.feed.box):
        if rows := _scan_batch(batch, task, found):
            held.append(rows)
        if sum(rows.nbytes for rows in held) > SPILL_BYTES:
            spill()
    if held:
        spill()
    return found


def _scan_batch(batch: pa.RecordBatch, task: ScanTask, found: Scanned) -> pa.RecordBatch | None:
    feed = task.feed
    tags = {selector.key: None for settings in feed.objects.values() for selector in settings._selectors}
    selecting = {tag: read_tag(batch, tag) for tag in tags}
    _count_tags(selecting, feed, found)
    objects = _select(selecting, feed, len(batch))
    batch, objects = _keep(batch, objects >= 0), objects[objects >= 0]

    footprints = read_wkb(batch.column(WKB))
    shapes = hash_shapes(footprints)
    ids = read_ids(batch, feed.id_tags, feed.layer.name, shapes)
    wanted = _wanted(footprints, ids, shapes, feed, found)
    if not wanted.any():
        return None
    if not wanted.all():
        batch, objects, shapes, ids = (batch.filter(wanted), objects[wanted], shapes[wanted], ids.filter(wanted))
        footprints = footprints.take(np.flatnonzero(wanted))

    values = {tag: read_tag(batch, tag) for tag in feed.tags}
    _count_tags(values | {tag: read_tag(batch, tag) for tag in feed.id_tags}, feed, found)
    wkb = batch.column(WKB).cast(pa.large_binary())
    keys, spread = _place(wkb, footprints, objects, task)
    found.misfits[str(feed.layer)] += int(np.isfinite(footprints.bounds).all(axis=1).sum() - 2 * spread.counts.sum())
    id_hashes = hash_text(ids)
    points = np.diff(footprints.feature_point_starts)
    contents = mix(mix(id_hashes + hash_text(pa.array([feed.crs]))) + np.where(points > 0, shapes, _hash_faults(wkb)))
    contents = _with_tags(contents, values, objects, feed)
    tally = Tally(keys, np.ones_like(keys), points, contents, id_hashes)
    found.add(Scanned(tally=tally, spread=spread))
    columns = {"key": keys, "id_hash": id_hashes, "id": ids, "shape": shapes, "contents": contents, "wkb": wkb}
    columns["projection"] = np.full(len(keys), task.which, np.int16)
    return pa.record_batch(columns | {TAG + tag: column for tag, column in values.items()})


def _count_tags(tags: dict[str, pa.Array], feed: Feed, found: Scanned) -> None:
    for tag, values in tags.items():
        found.tags_found.update({(number, tag): len(values) - values.null_count for number in feed.objects})


def _keep(batch: pa.RecordBatch, mask: Bools) -> pa.RecordBatch:
    return batch if mask.all() else batch.filter(mask)


def _select(tags: dict[str, pa.Array], feed: Feed, count: int) -> Ints:
    """The number of the first object that selects each row, or -1."""
    categories = {tag: Categories(values) for tag, values in tags.items()}
    objects = np.full(count, -1)
    for number, settings in reversed(feed.objects.items()):
        if not settings.vector_tag:
            objects[:] = number
        for key, values, negated in settings._selectors:
            listed = categories[key].are_any_of(values)
            objects[categories[key].are_present() & ~listed if negated else listed] = number
    return objects


def _wanted(footprints: Footprints, ids: pa.Array, shapes: Hashes, feed: Feed, found: Scanned) -> Bools:
    """Whether each feature is in the area and not excluded."""
    inside = feed.area.holds(footprints) if feed.area else np.ones(len(ids), bool)
    excluded = feed.excluded_area.holds(footprints) if feed.excluded_area else np.zeros(len(ids), bool)
    if feed.excluded_ids:
        suffixed = any(SUFFIX_MARK in name for name in feed.excluded_ids)
        for spelling in [ids, with_suffix(ids, shapes)] if suffixed else [ids]:
            listed = pc.is_in(spelling, pa.array(feed.excluded_ids))
            found.ids_found.update(spelling.filter(listed).to_pylist())
            excluded |= listed.to_numpy(zero_copy_only=False)
    found.excluded += int(np.count_nonzero(inside & excluded))
    return inside & ~excluded


def _hash_faults(wkb: pa.Array) -> Hashes:
    """All that `problems` says about a geometry that has no polygon."""
    return (2 * geometry_types(wkb) + wkb.is_null().to_numpy(zero_copy_only=False)).astype(np.uint64)


def _with_tags(contents: Hashes, values: dict[str, pa.Array], objects: Ints, feed: Feed) -> Hashes:
    """Mix into each row's hash the tags that its own object stores."""
    hashes = {}
    for tag, column in values.items():
        encoded = column.dictionary_encode(null_encoding="encode")
        hashes[tag] = hash_text(encoded.dictionary)[encoded.indices.to_numpy()]
    for number, settings in feed.objects.items():
        rows = np.flatnonzero(objects == number)
        for tag in feed.tags_of(settings):
            contents[rows] = mix(contents[rows] + hashes[tag][rows])
    return contents


def _place(wkb: pa.Array, footprints: Footprints, objects: Ints, task: ScanTask) -> tuple[Ints, Spread]:
    """Each feature's key. Two corners settle most; only those near a border are projected whole."""
    projection, bounds = task.projections[task.which], footprints.bounds
    with np.errstate(invalid="ignore", over="ignore"):
        corners = np.array([projection.apply(*bounds[:, corner].T) for corner in (slice(0, 2), slice(2, 4))])
        centres = corners.mean(axis=0)  # (2, features)
        reach = REACH * np.sqrt(((corners[1] - corners[0]) ** 2).sum(axis=0))
        placed = (np.abs(corners) < FARTHEST).all(axis=(0, 1))
        spread = Spread.of(bounds, corners, placed, task.feed.crs)

        lengths = np.array([length or np.inf for length in task.split_lengths])[objects]
        is_split = np.isfinite(lengths)
        first, last = (np.floor((centres + side * reach) / lengths) for side in (-1, 1))
        doubtful = np.flatnonzero(is_split & (first != last).any(axis=0) & ~np.isnan(bounds[:, 0]))
    exact = load_footprints(wkb.take(doubtful), [projection], np.zeros_like(doubtful), Problems()).centres
    built = ~np.isnan(exact[:, 0])
    centres[:, doubtful[built]] = exact[built].T
    placed[doubtful[built]] = True

    east, north = np.where(placed, centres, 0)
    cell = cells.cells_at(east, north, lengths)
    return cells.keys_for(objects, np.select([~is_split, ~placed], [cells.WHOLE, cells.UNPLACED], cell)), spread
