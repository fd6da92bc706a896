"""Drives random routes over a build's collision meshes, with no code of citygen's.

    python tests/driving.py DIR SOURCE.osm.pbf [ROUTES]

A car follows the centre lines of OpenStreetMap's streets. A ray under each wheel finds the surface that the wheel is
on, and lines between the wheels, at two heights, find walls and roofs. A rise that is 5 cm out of line within one
stride is a step if it is sheer, and else a bump.
"""

import json
import struct
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import osmium
import pyproj
import shapely

DRIVEN = {"motorway", "trunk", "primary", "secondary", "tertiary", "unclassified", "residential"}
STRIDE = 0.5  # metres between rays
WHEELBASE, TRACK = 2.7, 1.6
HIGHEST_STEP = 0.05  # metres, beyond what the grade before and after explains
REACH = 1.0  # metres above a wheel at which its ray starts, and below it at which the ray ends
BODY = 0.3, 1.8  # metres above the wheels


class Route(NamedTuple):
    points: np.ndarray  # (points, 2)
    ways: list  # the id of the way from each point to the next


class Fault(NamedTuple):
    kind: str  # hole, step, bump, wall or building
    way: int
    x: float
    y: float
    z: float
    size: float = 0.0


class Collision:
    """The collision meshes of a build, read one tile at a time."""

    def __init__(self, folder):
        self.folder, manifest = Path(folder), json.loads(Path(folder, "manifest.json").read_text(encoding="utf-8"))
        self.crs, self.origin = manifest["crs"], manifest["origin"]
        self.tiles = manifest["tiles"]
        self.paths = {one["tile"]: one["path"] for one in manifest["companions"] if one["kind"] == "collision"}

    def triangles(self, kind):
        """Each tile's corners (triangles, 3, 3), as east, north and up."""
        for tile in (tile for tile in self.tiles if tile["kind"] == kind and tile["path"] in self.paths):
            data = (self.folder / self.paths[tile["path"]]).read_bytes()
            (size,) = struct.unpack_from("<I", data, 12)
            doc, corners = json.loads(data[20 : 20 + size]), []
            for node in (node for node in doc["nodes"] if "mesh" in node):
                for primitive in doc["meshes"][node["mesh"]]["primitives"]:
                    points = _array(doc, data, 28 + size, primitive["attributes"]["POSITION"]).astype(float)
                    points += node.get("translation", 0)
                    corners.append(points[_array(doc, data, 28 + size, primitive["indices"]).reshape(-1, 3)])
            if corners:
                x, y, z = np.moveaxis(np.concatenate(corners), -1, 0)
                yield np.stack([x + self.origin[0], self.origin[1] - z, y], axis=-1)

    def extent(self):
        boxes = [(*one[..., :2].min((0, 1)), *one[..., :2].max((0, 1))) for one in self.triangles("ground")]
        return shapely.union_all(shapely.box(*np.transpose(boxes)).tolist()).buffer(0.1).buffer(-10)


def _array(doc, data, start, index):
    accessor = doc["accessors"][index]
    view, width = doc["bufferViews"][accessor["bufferView"]], {"SCALAR": 1, "VEC3": 3}[accessor["type"]]
    kind = np.dtype({5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]])
    start += view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
    strides = view.get("byteStride", kind.itemsize * width), kind.itemsize
    return np.ndarray((accessor["count"], width), kind, data, start, strides)


def street_graph(source, crs, extent):
    """The places that can be driven to from each place, with the way's id; and the places where a route may start."""
    project, onward, stacked = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform, defaultdict(list), []
    shapely.prepare(extent)
    ways = osmium.FileProcessor(str(source)).with_locations().with_filter(osmium.filter.KeyFilter("highway", "railway"))
    for way in (one for one in ways if one.is_way() and all(node.location.valid() for node in one.nodes)):
        tags, (x, y) = way.tags, project(*np.transpose([(node.lon, node.lat) for node in way.nodes]))
        places, is_inside = list(zip(x.tolist(), y.tolist(), strict=True)), shapely.contains_xy(extent, x, y)
        if len(places) > 1 and any(tags.get(key, "no") != "no" for key in ("bridge", "tunnel")):
            stacked.append(shapely.LineString(places))
        if tags.get("highway", "").removesuffix("_link") in DRIVEN and "area" not in tags:
            is_implied = tags.get("junction") == "roundabout" or tags["highway"] == "motorway"
            oneway = tags.get("oneway", "yes" if is_implied else "no")
            for row in np.flatnonzero(is_inside[1:] & is_inside[:-1]):
                if oneway != "-1":
                    onward[places[row]].append((places[row + 1], way.id))
                if oneway != "yes":
                    onward[places[row + 1]].append((places[row], way.id))
    places = sorted(onward)
    ambiguous = set(shapely.STRtree(stacked).query(shapely.points(places), "dwithin", 20)[0].tolist())
    return dict(onward), [place for row, place in enumerate(places) if row not in ambiguous]


def random_routes(onward, starts, count, length=1000.0, seed=0):
    """Walks that keep to one-way streets, never turn back or by over 120 degrees, and drive no piece twice."""
    rng, routes = np.random.default_rng(seed), []
    for _ in range(1000 * count):
        places, ways, driven, heading, metres = [starts[rng.integers(len(starts))]], [], set(), 0j, 0.0
        while metres < length:
            here = places[-1]
            choices = [
                (place, way, step)
                for place, way in onward.get(here, ())
                if (step := complex(*place) - complex(*here))
                and frozenset((here, place)) not in driven
                and (step / abs(step) * heading.conjugate()).real > -0.5
            ]
            if not choices:
                break
            place, way, step = choices[rng.integers(len(choices))]
            driven.add(frozenset((here, place)))
            places, ways, heading, metres = [*places, place], [*ways, way], step / abs(step), metres + abs(step)
        if metres >= length:
            routes.append(Route(np.array(places), ways))
        if len(routes) == count:
            return routes
    raise ValueError(f"the streets give only {len(routes)} routes of {length:g} m")


def wheel_tracks(route):
    """The wheels (strides, 4, 2), in order round the car, and the way at each stride. Both axles keep to the line."""
    along = np.append(0, np.cumsum(np.hypot(*np.diff(route.points, axis=0).T)))
    rear = np.arange(2, along[-1] - WHEELBASE - 2, STRIDE)
    back, front = (np.interp(one, along, route.points @ [1, 1j]) for one in (rear, rear + WHEELBASE))
    left = 0.5j * TRACK * (front - back) / abs(front - back)
    wheels = np.stack([back + left, back - left, front - left, front + left], axis=1)
    return np.dstack([wheels.real, wheels.imag]), np.array(route.ways)[np.searchsorted(along, rear + WHEELBASE / 2) - 1]


def _pairs(corners, low, high):
    """Each of some boxes with each triangle whose bounds it meets, a batch at a time."""
    least, most = corners[..., :2].min(axis=1), corners[..., :2].max(axis=1)
    (west, south), (east, north) = least.min(axis=0), most.max(axis=0)
    near = np.flatnonzero((high[:, 0] >= west) & (high[:, 1] >= south) & (low[:, 0] <= east) & (low[:, 1] <= north))
    if len(near):
        tree = shapely.STRtree(shapely.linestrings(np.stack([least, most], axis=1)))
        for rows in np.array_split(near, len(near) // 20_000 + 1):
            row, triangle = tree.query(shapely.linestrings(np.stack([low[rows], high[rows]], axis=1)))
            yield rows[row], triangle


def _crossings(corners, origins, directions):
    """How many times its direction each ray goes to its triangle, or NaN (Möller and Trumbore)."""
    first, second, offsets = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0], origins - corners[:, 0]
    p, q = np.cross(directions, second), np.cross(offsets, first)
    with np.errstate(all="ignore"):
        u, v, t = (np.einsum("ij,ij->i", *one) for one in ((offsets, p), (directions, q), (second, q)))
        u, v, t = np.array([u, v, t]) / np.einsum("ij,ij->i", first, p)
        return np.where((u >= -1e-6) & (v >= -1e-6) & (u + v <= 1 + 1e-6), t, np.nan)


def surfaces_under(collision, xy):
    """(points, most surfaces) The heights of the ground's upward faces at each point, padded with NaN."""
    found = [(np.empty(0, int), np.empty(0))]
    for corners in collision.triangles("ground"):
        corners = corners[np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2] > 1e-7]
        for row, triangle in _pairs(corners, xy, xy):
            z = _crossings(corners[triangle], np.pad(xy[row], ((0, 0), (0, 1))), np.tile([0.0, 0, 1], (len(row), 1)))
            found.append((row[np.isfinite(z)], z[np.isfinite(z)]))
    row, z = map(np.concatenate, zip(*found, strict=True))
    row, z = np.sort(row), z[np.argsort(row, kind="stable")]
    column = np.arange(len(row)) - np.searchsorted(row, row)
    heights = np.full((len(xy), column.max(initial=0) + 1), np.nan)
    heights[row, column] = z
    return heights


def roll(surfaces):
    """The heights (strides, 4) that wheels take among surfaces (strides, 4, n), with NaN over a hole."""
    heights, current = np.full(surfaces.shape[:2], np.nan), np.fmax.reduce(surfaces[0], axis=1)
    for stride, here in enumerate(surfaces):
        heights[stride] = np.fmax.reduce(np.where(abs(here - current[:, None]) <= REACH, here, np.nan), axis=1)
        current = np.where(np.isnan(heights[stride]), current, heights[stride])
    return heights


def steps(heights):
    """(strides, 4) By how much each wheel's rise differs from the median of the five rises round it."""
    rises = np.diff(heights, axis=0, prepend=2 * heights[:1] - heights[1:2])
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(rises, ((2, 2), (0, 0)), "reflect"), 5, axis=0)
    return rises - np.median(windows, axis=-1)


def are_blocked(collision, kind, wheels):
    """Whether the outline of the car, or a post at one of its corners, cuts a triangle. wheels: (strides, 4, 3)"""
    blocked, bounds = np.zeros(len(wheels), bool), (wheels[..., :2].min(axis=1), wheels[..., :2].max(axis=1))
    low, high = (wheels + np.array([0, 0, height]) for height in BODY)
    for corners in collision.triangles(kind):
        bottom, top = corners[..., 2].min(axis=1), corners[..., 2].max(axis=1)
        for row, triangle in _pairs(corners, *bounds):
            is_near = (top[triangle] >= low[row, :, 2].min(axis=1)) & (bottom[triangle] <= high[row, :, 2].max(axis=1))
            row, near = row[is_near], corners[triangle[is_near]]
            for wheel in range(4):
                for start, end, other in (low, low, wheel - 1), (high, high, wheel - 1), (low, high, wheel):
                    share = _crossings(near, start[row, wheel], end[row, other] - start[row, wheel])
                    blocked[row[(share >= 0) & (share <= 1)]] = True
    return blocked


def are_sheer(collision, starts, ends):
    """Whether a wheel that goes from each start to its end (n, 3) meets a step within one tenth of the way."""
    points = starts[:, None] + (ends - starts)[:, None] * np.linspace(0, 1, 11)[:, None]
    surfaces = surfaces_under(collision, points[..., :2].reshape(-1, 2))
    heights = np.fmax.reduce(np.where(abs(surfaces - points[..., 2].reshape(-1, 1)) <= REACH, surfaces, np.nan), axis=1)
    rises = np.diff(heights.reshape(-1, 11))
    return ~(abs(rises - np.median(rises, axis=1, keepdims=True)) <= HIGHEST_STEP).all(axis=1)


def drive(collision, routes):
    """For each route, its first fault of each kind, in order. A route ends at a hole."""
    tracks, ways = zip(*map(wheel_tracks, routes), strict=True)
    xy, ways, starts = np.concatenate(tracks), np.concatenate(ways), np.cumsum([0, *map(len, tracks)])
    surfaces = surfaces_under(collision, xy.reshape(-1, 2)).reshape(len(xy), 4, -1)
    heights = [roll(one) for one in np.split(surfaces, starts[1:-1])]
    sizes, wheels = np.concatenate(list(map(steps, heights))), np.dstack([xy, np.concatenate(heights)])
    sizes[starts[:-1]] = 0
    stride, wheel = np.nonzero(abs(sizes) > HIGHEST_STEP)
    is_sheer, every = are_sheer(collision, wheels[stride - 1, wheel], wheels[stride, wheel]), np.arange(len(xy))
    found = {
        "hole": np.isnan(wheels).any(axis=(1, 2)),
        "step": np.isin(every, stride[is_sheer]),
        "bump": np.isin(every, stride[~is_sheer]),
        "wall": are_blocked(collision, "ground", wheels),
        "building": are_blocked(collision, "buildings", wheels),
    }
    z, sizes, faults = np.fmax.reduce(wheels[..., 2], axis=1), np.fmax.reduce(abs(sizes), axis=1), []
    for start, end in pairwise(starts):
        end = start + np.append(found["hole"][start : end - 1], True).argmax() + 1
        firsts = sorted((start + one[start:end].argmax(), kind) for kind, one in found.items() if one[start:end].any())
        faults.append([Fault(kind, ways[row], *xy[row].mean(axis=0), z[row - 1], sizes[row]) for row, kind in firsts])
    return faults


def drive_town(folder, source, count=200, length=1000.0):
    """The faults on each of some random routes."""
    collision = Collision(folder)
    return drive(collision, random_routes(*street_graph(source, collision.crs, collision.extent()), count, length))


def report(folder, results):
    degrees = pyproj.Transformer.from_crs(Collision(folder).crs, 4326, always_xy=True).transform
    faults = [fault for route in results for fault in route]
    examples = {one[:2]: one for one in faults}
    for key, times in Counter(one[:2] for one in faults).most_common():
        kind, way, x, y, z, size = examples[key]
        print(f"{times:3} {kind:8} way/{way} at {'{:.6f},{:.6f}'.format(*degrees(x, y))}, {z:.2f} m, by {size:.2f} m")
    print("Routes with each fault:", dict(Counter(one.kind for one in faults)))
    for allowed in ("bump", "building"), ("bump",), ():
        count = sum(all(one.kind in allowed for one in route) for route in results)
        print(f"{count} of {len(results)} routes are clean", *(["apart from:", *allowed] if allowed else []))


if __name__ == "__main__":
    results = drive_town(*sys.argv[1:3], *map(int, sys.argv[3:]))
    report(sys.argv[1], results)
    sys.exit(results.count([]) < 0.99 * len(results))
