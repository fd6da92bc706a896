"""The buildings of a city model, whatever its format, as rows: one for each building and for each of its parts."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import shapely

from citygen.arrays import Floats, starts_of
from citygen.config.objects import HEIGHT_TAG, PARENT_TAG, Z_TAG
from citygen.digests import digest_bytes
from citygen.errors import short_list
from citygen.sources.readers.layer import GIVE_FOOTPRINTS, WKB, Layer, NoFootprintsError, OpenRequest
from citygen.sources.readers.models.attributes import usual_tags
from citygen.sources.readers.models.table import save_rows
from citygen.sources.solids.faces import SolidFaces
from citygen.sources.solids.flattening import NO_FOOTPRINT
from citygen.sources.solids.plans import LEAST_HEIGHT, find_plans
from citygen.sources.solids.units import DEGREE, AxisUnits, units_of
from citygen.sources.wkb import placeholder_wkb

BUILDINGS_AT_ONCE = 500
LEAST_SUPPORT = 0.1  # the share of a part that must lie over a lower one, for it to be raised
LEAST_OWN = 0.12  # an outline is replaced by parts that leave less than about this share of it
THINNEST = 0.3  # metres, for a part that is only a roof
NO_FACES = "it has no surfaces"


class Ring(NamedTuple):
    """One ring of a face."""

    points: Floats  # (points, 3), east first
    is_hole: bool
    is_ground: bool  # whether the file calls its face a ground surface


@dataclass
class CityObject:
    """A building or one of its parts, with the faces of one level of detail."""

    id: str | None
    words: dict[str, str] = field(default_factory=dict)  # the attributes that are text, which parts inherit
    numbers: dict[str, str] = field(default_factory=dict)
    rings: list[Ring] = field(default_factory=list)
    lod: float = -1
    has_base: bool = True  # false for the outline of a roof, whose Z is not the ground's
    fault: str = NO_FACES  # why it has no rings
    parts: list["CityObject"] = field(default_factory=list)  # with the parts of those


@dataclass
class ModelHeader:
    """What a reader learns of a file. Its CRS is settled by the time the first building is given."""

    crs: str | None = None
    srs_name: str | None = None  # as the file has it
    is_north_first: bool | None = None  # None until a point has been seen
    doubts: list[str] = field(default_factory=list)
    others: Counter[str] = field(default_factory=Counter)  # the city objects that are not buildings, by type


class _ObjectRow(NamedTuple):
    tags: dict[str, str | None]
    footprint: shapely.Geometry
    low: float
    high: float  # NaN unless it is a solid
    fault: bytes = NO_FOOTPRINT


def as_layer(buildings: Iterator[CityObject], header: ModelHeader, name: str, request: OpenRequest) -> Layer:
    """Reads all the buildings, and keeps their attributes, footprints, bases and heights."""
    tables = []
    while some := list(islice(buildings, BUILDINGS_AT_ONCE)):
        tables.append(_table(list(map(_simplified, some)), header.crs))
    others = short_list([f"{count:,} {kind}" for kind, count in header.others.most_common()], 20)
    if not tables:
        raise NoFootprintsError(f"{request.path}: has no Building{others and ', only '}{others}. {GIVE_FOOTPRINTS}")
    notes = [*header.doubts, *([f"only its buildings are read, and not its {others}."] if others else [])]
    return save_rows(tables, request, name=name, crs=header.crs, notes=tuple(f"{request.path}: {one}" for one in notes))


def _simplified(building: CityObject) -> CityObject:
    """Without a shape of its own that its parts give in more detail, and merged with its part if it has only one."""
    if not building.parts:
        return building
    parts = [part for part in building.parts if part.rings or part.fault != NO_FACES]
    is_coarser = int(building.lod) < max((int(part.lod) for part in parts), default=-1)
    if (parts and building.lod < 1) or (building.rings and is_coarser and _lies_among(building, parts)):
        building = replace(building, rings=[])
    if len(parts) == 1 and not building.rings:
        words, numbers = parts[0].words | building.words, parts[0].numbers | building.numbers
        return replace(parts[0], id=building.id or parts[0].id, words=words, numbers=numbers)
    return replace(building, parts=parts)


def _lies_among(building: CityObject, parts: list[CityObject]) -> bool:
    """Whether over half of a building's own shape lies in its parts, each taken as its convex hull."""
    points = (np.concatenate([ring.points[:, :2] for ring in one.rings]) for one in (building, *parts) if one.rings)
    own, *others = (shapely.multipoints(xy[np.isfinite(xy).all(axis=1)]).convex_hull for xy in points)
    return bool((own & shapely.union_all(others)).area > own.area / 2)


def _table(buildings: list[CityObject], crs: str | None) -> pa.Table:
    objects = [one for building in buildings for one in (building, *building.parts)]
    rings = [ring for one in objects for ring in one.rings]
    faces = SolidFaces(
        np.concatenate([np.empty((0, 3)), *(ring.points for ring in rings)]),
        starts_of(np.array([len(ring.points) for ring in rings], np.int64)),
        np.array([ring.is_hole for ring in rings], bool),
        starts_of(np.array([len(one.rings) for one in objects], np.int64)),
    )
    is_ground = np.array([ring.is_ground for ring in rings], bool)
    footprints, is_solid, _ = find_plans(faces, units_of(crs) if crs else _likely_units(faces), is_ground)
    (low, high), lods = faces.levels, np.array([one.lod for one in objects])
    has_ground = np.bincount(faces.feature_of_ring, is_ground, len(faces)) > 0
    high = np.where((is_solid | has_ground) & (lods >= 1) & (high - low >= LEAST_HEIGHT), high, np.nan)
    is_part = np.array([at > 0 for building in buildings for at in range(1 + len(building.parts))])
    is_roof = is_part & np.isnan(high) & ~has_ground & (lods >= 2)  # such as a dormer or an awning
    high = np.where(is_roof, np.maximum(faces.levels[1], low + THINNEST), high)
    low = np.where([one.has_base for one in objects], low, np.nan)
    found = (
        _ObjectRow(_tags(one, not np.isnan(top)), footprint, base, top, _fault(one))
        for one, footprint, base, top in zip(objects, footprints, low, high, strict=True)
    )
    return _as_table([row for one in buildings for row in _grouped(one, next(found), islice(found, len(one.parts)))])


def _tags(one: CityObject, is_solid: bool) -> dict[str, str | None]:
    attributes = one.words | one.numbers
    return {**usual_tags(attributes, is_solid), **attributes, "id": one.id or attributes.get("id")}


def _fault(one: CityObject) -> bytes:
    return NO_FOOTPRINT if one.rings else placeholder_wkb(one.fault)


def _likely_units(faces: SolidFaces) -> AxisUnits:
    """For a file that names no CRS: degrees, if a face is typically far under a unit across."""
    is_tiny = len(faces.points) and np.median(np.abs(np.diff(faces.points[:, :2], axis=0)).max(axis=1)) < 0.005
    return AxisUnits(DEGREE) if is_tiny and (np.abs(faces.points[:, :2]) <= 360).all() else AxisUnits()


def _grouped(building: CityObject, own: _ObjectRow, part_rows: Iterable[_ObjectRow]) -> list[_ObjectRow]:
    """A building's outline, which holds all its parts, and then those parts."""
    if not (parts := list(part_rows)):
        return [own]
    covered = shapely.union_all(shapely.make_valid([part.footprint for part in parts]))
    outline = covered | shapely.make_valid(own.footprint)
    name = own.tags["id"] or parts[0].tags["id"] or digest_bytes(outline.wkb)[:16]
    if building.rings and outline.area - covered.area < LEAST_OWN * outline.area:
        parts.append(own._replace(tags=own.tags | {"id": f"{name}~0"}))
    base, top = np.fmin.reduce([row.low for row in (own, *parts)]), np.fmax.reduce([row.high for row in parts])
    rows = [_ObjectRow(own.tags | {"id": name}, outline, base, top if np.isnan(own.high) else own.high)]
    shapes, lows = (
        shapely.make_valid([row.footprint for row in (own, *parts)]),
        np.array([row.low for row in (own, *parts)]),
    )
    tree = shapely.STRtree(shapes)
    for source, part, shape in zip([*building.parts, building], parts, shapes[1:], strict=False):
        # A part that starts higher only because the ground does must not float.
        near = tree.query(shape)
        held = shapely.area(shapes[near[lows[near] < part.low]] & shape).sum() if part.low > base else 0
        hangs = part.low - base > part.high - part.low and not any(ring.is_ground for ring in source.rings)
        is_raised = hangs or held > LEAST_SUPPORT * shape.area
        tags = building.words | part.tags | {PARENT_TAG: name}
        rows.append(part._replace(tags=tags, low=part.low if is_raised else base))
    return rows


def _as_table(rows: list[_ObjectRow]) -> pa.Table:
    names = dict.fromkeys(["id", *(name for row in rows for name in row.tags)])
    columns = {name: pa.array([row.tags.get(name) for row in rows], pa.string()) for name in names}
    low, high = np.array([(row.low, row.high) for row in rows]).T
    columns |= {Z_TAG: pa.array(low, from_pandas=True), HEIGHT_TAG: pa.array(high - low, from_pandas=True)}
    blobs = [row.fault if row.footprint.is_empty else row.footprint.wkb for row in rows]
    return pa.table(columns | {WKB: pa.array(blobs, pa.large_binary())})
