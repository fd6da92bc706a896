"""CityGML 1.0, 2.0 and 3.0, read one city object at a time. No schema or other file is ever opened."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

import numpy as np

from citygen.arrays import Floats
from citygen.sources.readers.layer import Layer, OpenRequest, reading
from citygen.sources.readers.models.city_objects import CityObject, ModelHeader, Ring, as_layer
from citygen.sources.readers.models.srs import crs_named, is_north_first

HREF = "{http://www.w3.org/1999/xlink}href"
IDS = "{http://www.opengis.net/gml}id", "{http://www.opengis.net/gml/3.2}id"
MEMBERS = {"cityObjectMember", "featureMember", "featureMembers"}
GEOMETRY = re.compile(r"lod(\d)(Solid|MultiSurface|FootPrint|RoofEdge)")
FACES = {"Polygon", "Triangle", "Rectangle", "PolygonPatch"}
PARTS, BOUNDARIES = {"consistsOfBuildingPart", "buildingPart"}, {"boundedBy", "boundary"}
NUMBERS = re.compile(r"measuredHeight|storey.*|(double|int|measure)Attribute", re.IGNORECASE)
NOT_ATTRIBUTES = re.compile(
    r"lod\d.*|appearance|address|externalReference|.*(Installation|Room|Subdivision|Furniture|Element)"
)
FEET = {"ft", "foot", "feet", "urn:ogc:def:uom:EPSG::9002", "urn:ogc:def:uom:EPSG::9003"}
AXIS_DOUBT = (
    "its srsName {} does not settle the order of its axes, so east is read first. "
    "If the city lies in the wrong place, spell that name as urn:ogc:def:crs:EPSG::CODE."
)
LOD_ORDER = 2, 1, 3, 4, 0  # LoD 3 and 4 add only openings, fittings and rooms


def open_citygml(location: Path, name: str, request: OpenRequest) -> Layer:
    header = ModelHeader()
    with reading(request.path, ParseError, RecursionError, LookupError, ValueError):
        return as_layer(_buildings(location, header), header, name, request)


@cache
def _name(tag: str) -> str:
    """A tag without its namespace, which is all that differs among the versions."""
    return tag.rpartition("}")[2]


def _id(element: Element) -> str | None:
    return element.get(IDS[0]) or element.get(IDS[1])


def _members(location: Path, header: ModelHeader) -> Iterator[Element]:
    """The file's city objects, each of which is forgotten once the next is asked for."""
    with location.open("rb") as file:
        for _, element in iterparse(file):
            name = _name(element.tag)
            if (srs_name := element.get("srsName")) and srs_name != header.srs_name:
                _take_crs(srs_name, name.endswith(("Solid", "Surface", "Polygon")), header)
            if name in MEMBERS:
                yield from element
            if name in MEMBERS or name == "appearanceMember":
                element.clear()


def _take_crs(srs_name: str, is_of_faces: bool, header: ModelHeader) -> None:
    """The CRS of the faces wins over that of an envelope. Raises ValueError if it changes once points are read."""
    crs = crs_named(srs_name)
    if not header.crs or (crs and is_of_faces and crs.split("+")[0] != header.crs.split("+")[0]):
        if header.is_north_first is not None:
            raise ValueError(f"it mixes {header.srs_name} and {srs_name}, and must have one CRS")
        header.srs_name, header.crs = srs_name, crs


def _buildings(location: Path, header: ModelHeader) -> Iterator[CityObject]:
    """The buildings. Those that link to another's surfaces come last, after two more readings of the file."""
    waiting, links = set[int](), set[str]()
    for number, member in enumerate(_members(location, header)):
        found = [one for one in member.iter() if _name(one.tag) == "Building"]
        found = [member] if _name(member.tag) == "BuildingPart" else found
        if not found:
            header.others[_name(member.tag)] += 1
        reader = _MemberReader(member, {}, header)
        buildings = list(map(reader.building, found))
        if reader.missing:
            waiting.add(number)
            links |= reader.missing
        else:
            yield from buildings
    if waiting:
        elements = (one for member in _members(location, header) for one in member.iter())
        shared = {_id(one): one for one in elements if _id(one) in links}
        for number, member in enumerate(_members(location, header)):
            if number in waiting:
                found = [one for one in member.iter() if _name(one.tag) == "Building"] or [member]
                yield from map(_MemberReader(member, shared, header).building, found)


class _MemberReader:
    """Reads the buildings in one city object, and follows the links to surfaces in it or among the `shared`."""

    def __init__(self, member: Element, shared: dict[str | None, Element], header: ModelHeader) -> None:
        self.member, self.shared, self.header = member, shared, header
        self.by_id: dict[str | None, Element] = {}
        self.missing = set[str]()  # the links that lead nowhere

    def building(self, element: Element) -> CityObject:
        building, pending, seen = self._city_object(element), [element], {element}
        while pending:
            for part in (one for held in pending.pop() if _name(held.tag) in PARTS for one in self._inside(held)):
                if part not in seen:
                    seen.add(part)
                    pending.append(part)
                    building.parts.append(self._city_object(part))
        return building

    def _inside(self, element: Element) -> list[Element]:
        """An element's children, or what it links to."""
        if not (link := element.get(HREF, "").rpartition("#")[2]):
            return list(element)
        self.by_id = self.by_id or {_id(one): one for one in self.member.iter()}
        if (target := self.by_id.get(link, self.shared.get(link))) is None:
            self.missing.add(link)
        return [] if target is None else [target]

    def _city_object(self, element: Element) -> CityObject:
        found, geometries = CityObject(_id(element)), defaultdict[int, list[tuple[Element, str]]](list)
        for child in element:
            if (name := _name(child.tag)) in BOUNDARIES:
                for surface, held in ((one, held) for one in self._inside(child) for held in one):
                    if match := GEOMETRY.fullmatch(_name(held.tag)):
                        geometries[int(match[1])].append((held, _name(surface.tag)))
            elif match := GEOMETRY.fullmatch(name):
                geometries[int(match[1])].append((child, match[2]))
            elif name not in PARTS and not NOT_ATTRIBUTES.fullmatch(name):
                _add_attribute(child, found)
        if any(kind != "RoofEdge" for _, kind in geometries[0]):
            geometries[0] = [pair for pair in geometries[0] if pair[1] != "RoofEdge"]
        try:
            for lod in LOD_ORDER:
                if rings := self._rings(geometries[lod]):
                    found.rings, found.lod, found.has_base = rings, lod, geometries[lod][0][1] != "RoofEdge"
                    break
        except ValueError:
            found.fault = "its coordinates are not triples of numbers"
        return found

    def _rings(self, geometries: list[tuple[Element, str]]) -> list[Ring]:
        """The rings of all faces in some geometries. A face that several of them share counts once."""
        rings, seen = list[Ring](), set[Element]()
        for geometry, kind in sorted(geometries, key=lambda pair: pair[1] != "GroundSurface"):
            pending = [geometry]
            while pending:
                if (element := pending.pop()) in seen:
                    continue
                seen.add(element)
                if (name := _name(element.tag)) in FACES:
                    sides = [
                        side
                        for side in element
                        if _name(side.tag).startswith(("exterior", "interior", "outerB", "innerB"))
                    ]
                    points = (self._points(ring) for side in sides for ring in self._inside(side))
                    rings += [
                        Ring(xyz, at > 0, kind == "GroundSurface") for at, xyz in enumerate(points) if len(xyz) >= 3
                    ]
                elif name != "interior":  # a solid's cavity
                    pending += self._inside(element)
        return rings

    def _points(self, ring: Element) -> Floats:
        """(points, 3) A ring's points, east first."""
        lists = [one for one in ring.iter() if _name(one.tag) in ("posList", "pos", "coordinates")]
        values = " ".join(one.text or "" for one in lists).replace(",", " ").split()
        if not values:
            return np.empty((0, 3))
        is_flat = values[:2] == values[-2:] and values[:3] != values[-3:] and len(values) % 2 == 0
        if int(lists[0].get("srsDimension") or 3 - is_flat) == 2:
            points = np.pad(np.array(values, float).reshape(-1, 2), ((0, 0), (0, 1)))
        else:
            points = np.array(values, float).reshape(-1, 3)
        return points[:, [1, 0, 2]] if self._is_north_first(points[0]) else points

    def _is_north_first(self, point: Floats) -> bool:
        """Settled by the file's first point. Where both orders fit, the short name `EPSG:4326` means east first."""
        header = self.header
        if header.is_north_first is None and header.crs:
            header.is_north_first = is_north_first(header.crs, *point[:2])
            if header.is_north_first is None:
                header.is_north_first = not str(header.srs_name).upper().startswith("EPSG:")
                header.doubts += [AXIS_DOUBT.format(header.srs_name)] * (not header.is_north_first)
        return bool(header.is_north_first)


def _add_attribute(element: Element, found: CityObject) -> None:
    """Adds a simple or generic attribute, or the simple ones inside a nested one. The first of a name stands."""
    name, children = _name(element.tag), {_name(child.tag): child for child in element}
    is_number = bool(NUMBERS.fullmatch(name))
    if "value" in children:
        label = element.get("name") or (children["name"].text if "name" in children else None)
        name, element = (label or ("measuredHeight" if name == "Height" else name)).strip(), children["value"]
        is_number |= name == "measuredHeight"
    elif children:
        for child in element:
            _add_attribute(child, found)
        return
    if (text := (element.text or "").strip()) and name not in found.words and name not in found.numbers:
        unit = element.get("uom")
        (found.numbers if is_number or unit else found.words)[name] = text + " ft" * (unit in FEET)
