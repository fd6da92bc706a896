"""The faces of 3D geometries as flat arrays, read from well-known binary."""

import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from citygen.arrays import Bools, Floats, Ints, expand, parents_of, reduce_groups, starts_of
from citygen.hashing import raw_bytes
from citygen.sources.wkb import (
    COLLECTION,
    HEADER,
    LITTLE_ENDIAN,
    M_FLAG,
    MULTIPOLYGON,
    POLYGON,
    SRID_FLAG,
    Z_FLAG,
    view_bytes,
)

MULTISURFACE, POLYHEDRAL_SURFACE, TIN, TRIANGLE = 12, 15, 16, 17
CONTAINERS = MULTIPOLYGON, COLLECTION, MULTISURFACE, POLYHEDRAL_SURFACE, TIN
MESHES = POLYHEDRAL_SURFACE, TIN, TRIANGLE  # which GEOS cannot read


@dataclass(frozen=True)
class SolidFaces:
    """Features hold rings, and rings hold points. A face is an outer ring and the holes that follow it."""

    points: Floats  # (points, 3); a ring may or may not repeat its first point
    ring_starts: Ints  # (rings + 1,) into points
    is_hole: Bools  # (rings,)
    feature_starts: Ints  # (features + 1,) into rings

    def __len__(self) -> int:
        return len(self.feature_starts) - 1

    @cached_property
    def feature_of_ring(self) -> Ints:
        return parents_of(np.diff(self.feature_starts))

    @cached_property
    def ring_of_point(self) -> Ints:
        return parents_of(np.diff(self.ring_starts))

    @cached_property
    def ring_levels(self) -> tuple[Floats, Floats]:
        """Each ring's lowest and highest Z."""
        z = self.points[:, 2]
        return reduce_groups(np.minimum, z, self.ring_starts), reduce_groups(np.maximum, z, self.ring_starts)

    @cached_property
    def levels(self) -> tuple[Floats, Floats]:
        """Each feature's lowest and highest Z; NaN if it has no face."""
        low, high = self.ring_levels
        starts = self.feature_starts
        return reduce_groups(np.minimum, low, starts, np.nan), reduce_groups(np.maximum, high, starts, np.nan)

    @cached_property
    def area_vectors(self) -> Floats:
        """(rings, 3) Each ring's normal, as long as its area."""
        offsets = self.points - self.points[self.ring_starts[self.ring_of_point]]
        # The step from one ring to the next ends at an offset of zero, so it adds nothing.
        return reduce_groups(np.add, np.cross(offsets, np.roll(offsets, -1, axis=0)), self.ring_starts) / 2


def may_be_solids(column: pa.Array) -> Ints:
    """The rows whose header allows a solid: a mesh, or several faces with Z."""
    data, starts = raw_bytes(column)
    rows = np.flatnonzero(np.diff(starts) >= HEADER)
    at = starts[rows]
    is_little = data[at] == LITTLE_ENDIAN
    code, count = (np.where(is_little, *(view_bytes(data, f"{o}u4")[at + step] for o in "<>")) for step in (1, 5))
    dimensions, kind = np.divmod(code & 0xFFFF, 1000)
    has_z = (dimensions % 2 == 1) | (code & Z_FLAG > 0)
    # A Shapefile's solid comes as one or two polygons, with its other faces as their holes.
    first_rings = data[np.minimum(at + HEADER + 5, len(data) - 1)]
    is_several = np.isin(kind, (POLYGON, *CONTAINERS)) & (count > 1)
    is_several |= (kind == COLLECTION) | ((kind == MULTIPOLYGON) & (first_rings != 1))
    return rows[(has_z & is_several) | np.isin(kind, MESHES)]


def read_faces(blobs: Sequence[bytes]) -> tuple[SolidFaces, Bools]:
    """The faces of each geometry, and whether it holds a mesh. One that is damaged, or not all faces, gets none."""
    found: list[tuple[int, ...]] = []
    counts, is_mesh, offset = np.zeros(len(blobs), np.int64), np.zeros(len(blobs), bool), 0
    for row, blob in enumerate(blobs):
        with suppress(struct.error, ValueError):
            rings, is_mesh[row] = _find_rings(blob, offset)
            found += rings
            counts[row] = len(rings)
        offset += len(blob)
    at, sizes, step, has_z, is_little, is_hole = np.array(found, np.int64).reshape(-1, 6).T
    ring, number = expand(np.zeros_like(sizes), sizes)
    places = (at[ring] + number * step[ring])[:, None] + [0, 8, 16]
    data = np.frombuffer(b"".join([*blobs, bytes(8)]), np.uint8)
    points = view_bytes(data, "<f8")[places]
    points[is_little[ring] == 0] = points[is_little[ring] == 0].byteswap()
    points[has_z[ring] == 0, 2] = 0
    return SolidFaces(points, starts_of(sizes), is_hole > 0, starts_of(counts)), is_mesh


def _find_rings(blob: bytes, offset: int) -> tuple[list[tuple[int, ...]], bool]:
    """For each ring: its place, its points, their size, and whether it has Z, is little-endian and is a hole."""
    rings, at, pending, is_mesh = list[tuple[int, ...]](), 0, 1, False
    while pending:
        order = "<I" if (is_little := blob[at : at + 1] == b"\x01") else ">I"
        (code,) = struct.unpack_from(order, blob, at + 1)
        at += HEADER + 4 * bool(code & SRID_FLAG)
        (count,) = struct.unpack_from(order, blob, at - 4)
        dimensions, kind = divmod(code & 0xFFFF, 1000)
        pending, is_mesh = pending - 1, is_mesh or kind in MESHES
        if kind in CONTAINERS:
            pending += count
            continue
        if kind not in (POLYGON, TRIANGLE):
            raise ValueError("not a face")
        has_z = dimensions % 2 == 1 or bool(code & Z_FLAG)
        step = 16 + 8 * has_z + 8 * (dimensions >= 2 or bool(code & M_FLAG))
        for number in range(count):
            (size,) = struct.unpack_from(order, blob, at)
            if size >= 3:
                rings.append((offset + at + 4, size, step, has_z, is_little, number > 0))
            at += 4 + size * step
    if at > len(blob):
        raise ValueError("cut off")
    return rings, is_mesh
