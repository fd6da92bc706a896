"""Solids as lists of faces, and writers of the 3D formats. A face is a list of rings."""

import json
import struct
from itertools import pairwise
from pathlib import Path

import numpy as np
import shapely
from helpers import EAST, NORTH

BLOCK = shapely.box(EAST, NORTH, EAST + 20, NORTH + 10)
COURT = shapely.box(EAST, NORTH, EAST + 30, NORTH + 30) - shapely.box(EAST + 10, NORTH + 10, EAST + 20, NORTH + 20)


def moved(plan, east, north=0):
    return shapely.transform(plan, lambda xy: xy + np.array([east, north]))


def level(plan, z):
    return [[(x, y, z) for x, y in ring.coords] for ring in shapely.get_rings(plan)]


def prism(plan=BLOCK, low=100, high=140):
    """The ground face, the roof, and then the walls."""
    edges = [edge for ring in shapely.get_rings(plan) for edge in pairwise(ring.coords)]
    walls = [[[(*a, low), (*b, low), (*b, high), (*a, high), (*a, low)]] for a, b in edges]
    return [[ring[::-1] for ring in level(plan, low)], level(plan, high), *walls]


def multipolygon(faces):
    return shapely.MultiPolygon([(face[0], face[1:]) for face in faces])


def in_triangles(faces):
    """Of faces that are convex and have no hole."""
    return [[[ring[0], a, b, ring[0]]] for (ring,) in faces for a, b in pairwise(ring[1:-1])]


def wkb(faces, kind=1015, member=1003, order="<"):
    mark = bytes([order == "<"])

    def face_bytes(face):
        rings = (struct.pack(f"{order}I", len(ring)) + np.array(ring, f"{order}f8").tobytes() for ring in face)
        return mark + struct.pack(f"{order}II", member, len(face)) + b"".join(rings)

    return mark + struct.pack(f"{order}II", kind, len(faces)) + b"".join(map(face_bytes, faces))


def gml_polygon(face, name=None):
    rings = (
        f"<gml:{side}><gml:LinearRing><gml:posList>{' '.join(map(str, np.ravel(ring)))}</gml:posList>"
        f"</gml:LinearRing></gml:{side}>"
        for side, ring in zip(["exterior", *["interior"] * len(face)], face, strict=False)
    )
    named = f' gml:id="{name}"' if name else ""
    return f"<gml:surfaceMember><gml:Polygon{named}>{''.join(rings)}</gml:Polygon></gml:surfaceMember>"


def gml_solid(members, lod=1):
    members = members if isinstance(members, str) else "".join(map(gml_polygon, members))
    shell = f"<gml:exterior><gml:CompositeSurface>{members}</gml:CompositeSurface></gml:exterior>"
    return f"<b:lod{lod}Solid><gml:Solid>{shell}</gml:Solid></b:lod{lod}Solid>"


def gml_surfaces(faces, holder="boundedBy", stem="f"):
    """The faces of a `prism` as boundary surfaces, named f0, f1 and so on."""
    kinds = ["Ground", "Roof", *["Wall"] * len(faces)]
    return "".join(
        f"<b:{holder}><b:{kind}Surface><b:lod2MultiSurface><gml:MultiSurface>{gml_polygon(face, f'{stem}{at}')}"
        f"</gml:MultiSurface></b:lod2MultiSurface></b:{kind}Surface></b:{holder}>"
        for at, (kind, face) in enumerate(zip(kinds, faces, strict=False))
    )


def gml_part(name, content, holder="consistsOfBuildingPart"):
    return f'<b:{holder}><b:BuildingPart gml:id="{name}">{content}</b:BuildingPart></b:{holder}>'


def citygml(buildings, path="city.gml", srs="EPSG:3067", version="2.0", others=""):
    """`buildings` has each one's content, by id."""
    members = [f'<b:Building gml:id="{name}">{content}</b:Building>' for name, content in buildings.items()]
    Path(path).write_text(
        '<?xml version="1.0" encoding="UTF-8"?>\n<!-- made <for> a test -->\n'
        f'<CityModel xmlns="http://www.opengis.net/citygml/{version}" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'xmlns:b="http://www.opengis.net/citygml/building/{version}" '
        f'xmlns:gen="http://www.opengis.net/citygml/generics/{version}" '
        f'xmlns:gml="http://www.opengis.net/gml{"/3.2" * (version == "3.0")}">'
        + (f'<gml:boundedBy><gml:Envelope srsName="{srs}"/></gml:boundedBy>' if srs else "")
        + "".join(f"<cityObjectMember>{member}</cityObjectMember>" for member in [*members, others] if member)
        + "</CityModel>",
        encoding="utf-8",
    )
    return Path(path)


def cityjson(objects, path="in.city.json", version="2.0", is_sequence=False):
    """Each object has its faces under `lods`, by level of detail. Version 1.0 gets no transform."""
    vertices, content = [], {}

    def indices(ring):
        vertices.extend(ring[:-1])
        return list(range(len(vertices) - len(ring) + 1, len(vertices)))

    for key, one in objects.items():
        content[key] = {"type": "Building"} | {name: value for name, value in one.items() if name != "lods"}
        for lod, faces in one.get("lods", {}).items():
            shell = [list(map(indices, face)) for face in faces]
            shape = {"type": "Solid", "boundaries": [shell]} if lod else {"type": "MultiSurface", "boundaries": shell}
            content[key].setdefault("geometry", []).append(shape | {"lod": lod if version == "1.0" else str(lod)})
    head = {"type": "CityJSON", "version": version, "metadata": {"referenceSystem": "urn:ogc:def:crs:EPSG::3067"}}
    if version != "1.0":
        head["metadata"] = {"referenceSystem": "https://www.opengis.net/def/crs/EPSG/0/3067"}
        head["transform"] = {"scale": [0.001, 0.001, 0.01], "translate": [EAST, NORTH, 50]}
        vertices = np.rint((np.reshape(vertices, (-1, 3)) - [EAST, NORTH, 50]) * [1000, 1000, 100]).astype(int).tolist()
    body = {"vertices": vertices, "CityObjects": content}
    lines = [head | {"vertices": [], "CityObjects": {}}, {"type": "CityJSONFeature"} | body]
    text = "\n".join(map(json.dumps, lines)) if is_sequence else json.dumps(body | head, indent=1)
    Path(path).write_text(text, encoding="utf-8")
    return Path(path)
