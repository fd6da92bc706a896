"""CityJSON 1.0 to 2.0, and CityJSONSeq, which has a header and then a feature on each line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from citygen.arrays import Floats
from citygen.sources.readers.layer import Layer, OpenRequest, reading, unreadable
from citygen.sources.readers.models.city_objects import CityObject, ModelHeader, Ring, as_layer
from citygen.sources.readers.models.srs import crs_named

# How many lists lie round the faces of each type of geometry.
DEPTHS = {"MultiSurface": 1, "CompositeSurface": 1, "Solid": 2, "MultiSolid": 3, "CompositeSolid": 3}
MALFORMED = ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError

Json = dict[str, Any]


def open_cityjson(location: Path, name: str, request: OpenRequest) -> Layer:
    header = ModelHeader()
    return as_layer(_buildings(location, header, request), header, name, request)


def _documents(location: Path) -> Iterator[Json]:
    """Each line of a sequence, or else the whole file."""
    with location.open("rb") as file:
        lines = filter(None, (line.strip(b"\x1e \t\r\n") for line in file))
        try:
            first = json.loads(next(lines))
        except ValueError:
            yield json.loads(location.read_bytes())
            return
        yield first
        yield from map(json.loads, lines)


def _buildings(location: Path, header: ModelHeader, request: OpenRequest) -> Iterator[CityObject]:
    transform = None
    with reading(request.path, json.JSONDecodeError):
        try:
            for document in _documents(location):
                if document.get("type") != "CityJSONFeature":
                    transform = document.get("transform") or {"scale": 1, "translate": 0}
                    if srs_name := (document.get("metadata") or {}).get("referenceSystem"):
                        header.srs_name, header.crs = srs_name, crs_named(srs_name)
                if transform is None:
                    raise unreadable(request.path, "its first line, with the CityJSON transform, is missing")
                vertices = np.array(document.pop("vertices", []), float).reshape(-1, 3)
                vertices = vertices * transform["scale"] + transform["translate"]
                yield from _in_document(document.get("CityObjects", {}), vertices, header)
        except json.JSONDecodeError:
            raise
        except MALFORMED as error:
            raise unreadable(request.path, f"it is not valid CityJSON ({type(error).__name__}: {error})") from None


def _in_document(objects: dict[str, Json], vertices: Floats, header: ModelHeader) -> Iterator[CityObject]:
    """The buildings, and any part whose building is not in the document."""
    children: dict[str, dict[str, None]] = {
        key: dict.fromkeys(one.get("children") or []) for key, one in objects.items()
    }
    for key, one in objects.items():
        for parent in one.get("parents") or []:
            children.get(parent, {})[key] = None
    taken = set[str]()

    def parts_of(parent: str) -> Iterator[CityObject]:
        for key in children[parent]:
            if key not in taken and objects.get(key, {}).get("type") == "BuildingPart":
                taken.add(key)
                yield _city_object(key, objects[key], vertices)
                yield from parts_of(key)

    for kind in ("Building", "BuildingPart"):
        for key, one in objects.items():
            if one.get("type") == kind and key not in taken:
                taken.add(key)
                building = _city_object(key, one, vertices)
                building.parts = list(parts_of(key))
                yield building
    header.others.update(str(one.get("type")) for key, one in objects.items() if key not in taken)


def _city_object(key: str, content: Json, vertices: Floats) -> CityObject:
    found = CityObject(key)
    for name, value in (content.get("attributes") or {}).items():
        if isinstance(value, str):
            found.words[name] = value.encode(errors="replace").decode()
        elif isinstance(value, bool):
            found.words[name] = "yes" if value else "no"
        elif value is not None:
            found.numbers[name] = json.dumps(value, ensure_ascii=False).removesuffix(".0")
    try:
        geometries = [one for one in content.get("geometry") or [] if one["type"] in DEPTHS]
        for geometry in sorted(geometries, key=_preference, reverse=True):
            if rings := list(_rings(geometry, vertices)):
                found.rings, found.lod = rings, float(geometry.get("lod", 1))
                break
    except MALFORMED:
        found.fault = "its geometry is not valid CityJSON"
    return found


def _preference(geometry: Json) -> tuple[bool, float]:
    """The most detail below LoD 3, which adds only openings and fittings; then the least above it; then LoD 0."""
    lod = float(geometry.get("lod", 1))
    return lod >= 1, lod if lod < 3 else -lod


def _rings(geometry: Json, vertices: Floats) -> Iterator[Ring]:
    semantics = geometry.get("semantics") or {}
    ground = [at for at, one in enumerate(semantics.get("surfaces") or []) if one.get("type") == "GroundSurface"]
    faces = [(geometry["boundaries"], semantics.get("values"))]
    for depth in range(DEPTHS[geometry["type"]], 0, -1):
        wanted = slice(1 if depth == 2 else None)  # of a solid's shells, the first is the outer one
        faces = [
            pair
            for held, values in faces
            for pair in zip(held[wanted], [*(values or []), *[None] * len(held)], strict=False)
        ]
    for face, surface in faces:
        for number, ring in enumerate(face):
            if len(ring) >= 3:
                yield Ring(vertices[ring].reshape(len(ring), 3), number > 0, surface in ground)
