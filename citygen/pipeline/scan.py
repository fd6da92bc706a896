"""The first pass: read a piece of a layer, give each feature an object and a cell, and spill it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Bools, Floats, Hashes, Ints, keep_freed_memory
from citygen.config.objects import Z_TAG
from citygen.dataset.tables import TAG
from citygen.digests import digest_bytes, digest_values
from citygen.geometry.footprints import Footprints
from citygen.hashing import hash_text, mix
from citygen.partition.spread import Spread
from citygen.pipeline import cells
from citygen.pipeline.cells import LOOSE
from citygen.pipeline.extents import PLACE
from citygen.pipeline.feeds import Feed
from citygen.pipeline.findings import Findings
from citygen.pipeline.recipe import generator
from citygen.pipeline.selection import KIND, Kind, count_excluded, mark_unwanted, may_be_grouped, select
from citygen.pipeline.spill import Tally, write_spill
from citygen.problems import Problems
from citygen.sources.crs import Projection
from citygen.sources.ids import hash_shapes, read_ids
from citygen.sources.readers.layer import WKB
from citygen.sources.readers.part_lines import as_areas
from citygen.sources.repair import FARTHEST, are_placed, is_plainly_valid, load_footprints
from citygen.sources.tags import count_cut, read_tag
from citygen.sources.wkb import UNREAD, lowest_z, read_with_remarks

CHUNK_ROWS, CHUNK_BYTES = 1 << 16, 64 << 20  # of the source, to one spill; whichever is reached first
# A footprint lies within this share of its diagonal from its centre: a half, with room for a grid's shear.
REACH = 0.6


@dataclass(frozen=True)
class ScanTask:
    feed: Feed  # with a piece of the layer
    projections: list[Projection]  # all that the build needs
    split_lengths: list[float | None]  # by object number
    has_places: bool  # whether later steps must know where each row lies
    scratch: Path  # for new spills
    kept: Path | None  # where the last build's spills are

    @property
    def which(self) -> int:
        """The projection that this piece needs."""
        return [projection.source for projection in self.projections].index(self.feed.crs)


def scan(task: ScanTask) -> Findings:
    """A chunk's spill is named after all that goes into it, so one from the last build can stand in."""
    keep_freed_memory()
    found, settings = (
        Findings(),
        digest_values(task.feed.identity, task.projections, task.split_lengths, task.has_places, generator()),
    )
    for chunk in _chunks(task.feed.batches()):
        name = digest_values(settings, [_digest_batch(batch) for batch in chunk]) + ".json"
        earlier = Findings.load(task.kept / name) if task.kept else None
        found.add(earlier or _scan_chunk(chunk, task, task.scratch / name))
    return found


def _chunks(batches: Iterator[pa.RecordBatch]) -> Iterator[list[pa.RecordBatch]]:
    chunk: list[pa.RecordBatch] = []
    for batch in batches:
        chunk.append(batch)
        if sum(map(len, chunk)) >= CHUNK_ROWS or sum(held.nbytes for held in chunk) >= CHUNK_BYTES:
            yield chunk
            chunk = []
    if chunk:
        yield chunk


def _digest_batch(batch: pa.RecordBatch) -> str:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return digest_bytes(sink.getvalue())


def _scan_chunk(chunk: list[pa.RecordBatch], task: ScanTask, path: Path) -> Findings:
    found = Findings()
    if selected := [rows for batch in chunk if (rows := _scan_batch(batch, task, found))]:
        found.files.append(path.with_suffix(".arrow"))
        write_spill(found.files[0], selected)
    found.save(path)
    return found


def _scan_batch(batch: pa.RecordBatch, task: ScanTask, found: Findings) -> pa.RecordBatch | None:
    feed = task.feed
    selecting = {tag: read_tag(batch, tag) for tag in sorted(feed.selecting_tags)}
    _count_tags(selecting, feed, found)
    objects, kinds = select(selecting, feed, len(batch))
    unread = pc.equal(batch.column(WKB), UNREAD).fill_null(False).to_numpy(zero_copy_only=False)
    if not feed.has_only_parts:
        objects[unread] = min(feed.objects)  # they have no tags to be selected by, and must be counted
    batch, objects, kinds, count = _keep(batch, objects >= 0), objects[objects >= 0], kinds[objects >= 0], len(batch)
    if feed.has_only_parts:
        batch = batch.set_column(batch.schema.get_field_index(WKB), WKB, as_areas(batch.column(WKB)))

    footprints, remarks = read_with_remarks(batch.column(WKB))
    shapes = hash_shapes(footprints, batch.column(WKB))
    ids = read_ids(batch, feed.id_tags, feed.layer.name, shapes)
    marks = mark_unwanted(footprints, ids, shapes, feed, found)
    wanted, kinds = marks == 0, kinds | marks
    if marks.any():
        wanted |= may_be_grouped(footprints, objects, feed)
        found.excluded += count_excluded(marks[~wanted])
    if not wanted.any():
        return None
    if not wanted.all():
        batch, objects, shapes, ids = (batch.filter(wanted), objects[wanted], shapes[wanted], ids.filter(wanted))
        footprints, remarks, kinds = footprints.take(np.flatnonzero(wanted)), remarks[wanted], kinds[wanted]

    found.cut_tags += count_cut(batch)
    known = selecting if len(batch) == count else {}
    values = {tag: known[tag] if tag in known else _read(batch, tag) for tag in feed.readable_tags}
    _count_tags(values | {tag: read_tag(batch, tag) for tag in feed.id_tags}, feed, found)
    wkb = batch.column(WKB).cast(pa.large_binary())
    keys, places, spread = _place(wkb, footprints, objects, kinds <= KIND, task)
    keys |= LOOSE * (kinds != Kind.BUILDING)
    found.misfits[str(feed.layer)] += int(
        np.isfinite(footprints.bounds[kinds <= KIND]).all(axis=1).sum() - 2 * spread.counts.sum()
    )
    id_hashes = hash_text(ids)
    points = np.diff(footprints.feature_point_starts)
    contents = mix(mix(id_hashes + hash_text(pa.array([feed.crs]))) + mix(shapes + remarks.astype(np.uint64)))
    contents = _with_tags(contents, values, objects, kinds, feed)
    tally = Tally(keys, np.ones_like(keys), points, contents, id_hashes)
    found.add(Findings(tally=tally, spread=spread))
    columns = {"key": keys, "id_hash": id_hashes, "id": ids, "shape": shapes, "contents": contents, "wkb": wkb}
    columns["projection"] = np.full(len(keys), task.which, np.int16)
    if task.has_places:
        columns |= {"kind": kinds} | dict(zip(PLACE, places, strict=True))
    return pa.record_batch(columns | {TAG + tag: column for tag, column in values.items()})


def _count_tags(tags: dict[str, pa.Array], feed: Feed, found: Findings) -> None:
    for tag, values in tags.items():
        found.tags.update({(number, tag): len(values) - values.null_count for number in feed.objects})


def _keep(batch: pa.RecordBatch, mask: Bools) -> pa.RecordBatch:
    return batch if mask.all() else batch.filter(mask)


def _read(batch: pa.RecordBatch, tag: str) -> pa.Array:
    return lowest_z(batch.column(WKB)) if tag == Z_TAG else read_tag(batch, tag)


def _with_tags(contents: Hashes, values: dict[str, pa.Array], objects: Ints, kinds: np.ndarray, feed: Feed) -> Hashes:
    """Mix into each row's hash the tags that its own object stores. A part may end up in any object."""
    hashes = {}
    for tag, column in values.items():
        encoded = column.dictionary_encode(null_encoding="encode")
        hashes[tag] = hash_text(encoded.dictionary)[encoded.indices.to_numpy()]
    is_loose = kinds != Kind.BUILDING
    for number, settings in feed.objects.items():
        rows = np.flatnonzero(objects == number)
        for tag in feed.steady_tags_of(settings):
            contents[rows] = mix(contents[rows] + hashes[tag][rows])
    for tag, column in values.items():
        users = [number for number, settings in feed.objects.items() if tag in feed.optional_tags_of(settings)]
        if (users or is_loose.any()) and column.null_count < len(column):
            rows = np.flatnonzero(
                column.is_valid().to_numpy(zero_copy_only=False) & (np.isin(objects, users) | is_loose)
            )
            contents[rows] = mix(contents[rows] + mix(hashes[tag][rows]) + hash_text(pa.array([tag])))
    return np.where(is_loose, mix(contents + kinds.astype(np.uint64)), contents)


def _exact_centres(wkb: pa.Array, footprints: Footprints, rows: Ints, projection: Projection) -> Floats:
    """(rows, 2) The centres of what will be built, which a repair may move; NaN where nothing will be."""
    chosen = footprints.take(rows)
    chosen = chosen.moved(*projection.apply(chosen.x, chosen.y))
    with np.errstate(invalid="ignore", over="ignore"):
        centres = chosen.centres
        unproven = ~is_plainly_valid(chosen) | ~(np.abs(centres) < FARTHEST).all(axis=1)
    rows = rows[unproven]
    centres[unproven] = load_footprints(wkb.take(rows), [projection], np.zeros_like(rows), Problems(len(rows))).centres
    return centres


def _place(
    wkb: pa.Array, footprints: Footprints, objects: Ints, wanted: Bools, task: ScanTask
) -> tuple[Ints, Floats, Spread]:
    """Each feature's key, and its PLACE (3, features).

    Two corners settle most keys. Only features near a border are projected whole.
    """
    projection, bounds = task.projections[task.which], footprints.bounds
    with np.errstate(invalid="ignore", over="ignore"):
        corners = projection.corners(bounds)
        centres = corners.mean(axis=0)  # (2, features)
        reach = REACH * np.sqrt(((corners[1] - corners[0]) ** 2).sum(axis=0))
        placed = are_placed(corners)
        spread = Spread.of(bounds, corners, placed & wanted, task.feed.crs)

        lengths = np.array([length or np.inf for length in task.split_lengths])[objects]
        is_split = np.isfinite(lengths)
        first, last = (np.floor((centres + side * reach) / lengths) for side in (-1, 1))
        wraps = bounds[:, 2] - bounds[:, 0] > 180  # in degrees, its corners are those of the whole globe
        doubtful = np.flatnonzero(is_split & ((first != last).any(axis=0) | wraps) & ~np.isnan(bounds[:, 0]))
    places = np.where(placed, [*centres, reach], np.nan)
    exact = _exact_centres(wkb, footprints, doubtful, projection)
    built = ~np.isnan(exact[:, 0])
    centres[:, doubtful[built]] = exact[built].T
    placed[doubtful[built]] = True

    east, north = np.where(placed, centres, 0)
    cell = cells.cells_at(east, north, lengths)
    return cells.keys_for(objects, np.select([~is_split, ~placed], [cells.WHOLE, cells.UNPLACED], cell)), places, spread
