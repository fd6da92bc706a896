"""The carriageway round each node where streets meet or bend sharply, and how far it reaches along each arm."""

import numpy as np
import shapely

from citygen.arrays import Bools, Floats, Ints, equal_pairs, stacked
from citygen.themes.ground import tags
from citygen.themes.ground.lines import polygons_of
from citygen.themes.ground.site import Site
from citygen.themes.ground.streets.classes import TURNING_PLACES
from citygen.themes.ground.streets.corners import Corners, street_corners
from citygen.themes.ground.streets.kerbs import LEFT, RIGHT, Kerbs
from citygen.themes.ground.streets.network import Arms, Junctions, Nodes, Sections, Stretches

LONGEST_MAIN_TRIM = 15.0  # metres. A street with priority is not given up to the whole length of a slip road's gore.
LONGEST_SLANT = 8.0  # metres from the node within which a slanting cut across an arm stays on its carriageway
DIAMETER_RANGE = 3.0, 50.0


def street_junctions(
    site: Site, stretches: Stretches, sections: Sections, nodes: Nodes, arms: Arms, is_joined: Bools
) -> tuple[Junctions, Floats, Ints]:
    """The junctions, the stretches' trims, and the nodes that may have a speck of land beside them.

    `is_joined` tells which arms run on into another with no gap.
    """
    degree = nodes.degree[arms.node]
    first = np.flatnonzero((degree > 2) | (degree == 2) & ~is_joined)
    kerbs = Kerbs.of(stretches, sections, arms)
    corners = street_corners(site, stretches, nodes, arms, kerbs, first)
    node, shapes = np.unique(arms.node[first]), _outlines(stretches, arms, kerbs, corners)
    circle_node, radii, island_radii = _turning_places(site, stretches, nodes, arms)

    trims = _trims(stretches, arms, corners) * (degree > 2)
    circle, arm = equal_pairs(arms.node, circle_node)
    np.maximum.at(trims, arm, radii[circle])
    by_stretch = np.zeros((len(stretches), 2))
    by_stretch[arms.stretch, arms.end] = trims

    centres = shapely.points(nodes.xy[circle_node])
    islands = np.append(np.full(len(node), None), shapely.buffer(centres, island_radii, quad_segs=3))
    node, shapes = np.append(node, circle_node), np.append(shapes, shapely.buffer(centres, radii, quad_segs=4))

    # A junction is like its main street, but on the ground if any of its arms is.
    level, order = abs(stretches.rank_offset[arms.stretch]), stretches.order[arms.stretch]
    main = np.lexsort((arms.stretch, -order, ~arms.is_main, level, arms.node))[np.searchsorted(arms.node, node)]
    return Junctions(node, arms.stretch[main], shapes, islands), by_stretch, arms.node[first[corners.is_tight]]


def _outlines(stretches: Stretches, arms: Arms, kerbs: Kerbs, corners: Corners) -> np.ndarray:
    """A polygon for each node: across each arm, in along its left kerb, round the corner, and out along the next."""
    ends = np.full(len(arms), 0.5)
    np.maximum.at(ends, corners.arms, corners.distances)
    ends = np.minimum(ends, kerbs.reaches)

    # Only where streets meet must an arm be cut square. Elsewhere the cut runs from one corner's end to the other's.
    streets = np.bincount(arms.node, ~stretches.is_alley[arms.stretch])[arms.node]
    is_alike = stretches.finish[arms.stretch] == stretches.finish[arms.stretch[np.searchsorted(arms.node, arms.node)]]
    is_mixed = np.bincount(arms.node, ~is_alike)[arms.node] > 0
    is_square = (streets > 2) | is_mixed | (ends <= 0.5) | (ends > LONGEST_SLANT)
    parts: list[tuple[np.ndarray, ...]] = [
        (corners.owners, np.ones(len(corners.owners)), np.arange(len(corners.owners)), corners.points)
    ]
    for side, stage, sign in ((LEFT, 0, -1), (RIGHT, 2, 1)):
        arm = corners.arms[:, side]
        near = corners.distances[:, side]
        corner, distances, points = kerbs.between(arm, side, near, np.where(is_square[arm], ends[arm], near))
        parts.append((corner, np.full(len(corner), stage), sign * distances, points))
    corner, stages, places, points = stacked(*parts)
    order = np.lexsort((places, stages, corner))
    ring = np.unique(arms.node[corners.arms[:, 0]], return_inverse=True)[1]
    points, ring = points[order], ring[corner[order]]
    is_kept = np.ones(len(ring), bool)
    is_kept[1:] = (np.abs(np.diff(points, axis=0)).sum(axis=1) > 1e-6) | (ring[1:] != ring[:-1])
    is_kept |= np.bincount(ring, is_kept)[ring] < 4
    return polygons_of(points[is_kept], ring[is_kept])


def _trims(stretches: Stretches, arms: Arms, corners: Corners) -> Floats:
    """Metres of each arm that lie in its junction. An alley takes nothing from a street."""
    trims, is_alley = np.zeros(len(arms)), stretches.is_alley[arms.stretch]
    counts = corners.is_inside[:, None] & (is_alley[corners.arms] | ~is_alley[corners.arms[:, ::-1]])
    np.maximum.at(trims, corners.arms, corners.distances * counts)
    trims = np.where(arms.is_main, np.minimum(trims, LONGEST_MAIN_TRIM), trims)

    # An alley between two streets hides their corner, so each arm at least clears the width of all that cross it.
    one, other = equal_pairs(arms.node, arms.node)
    crosses = (one != other) & (arms.onward[one] != other) & (is_alley[one] | ~is_alley[other])
    crosses &= is_alley[one] | (np.bincount(arms.node, ~is_alley)[arms.node[one]] != 2)
    np.maximum.at(trims, one, crosses * stretches.width[arms.stretch[other]] / 2)
    return trims


def _turning_places(site: Site, stretches: Stretches, nodes: Nodes, arms: Arms) -> tuple[Ints, Floats, Floats]:
    """The nodes of turning circles and mini roundabouts, their radii, and those of their islands."""
    places = site.roads.take((site.roads.dimensions == 0) & site.roads.has_any("highway", TURNING_PLACES))
    if not len(places):
        return np.empty(0, np.int64), np.empty(0), np.empty(0)
    place, node = shapely.STRtree(shapely.points(nodes.xy)).query(places.shapes, "dwithin", 0.01)
    places.report(~np.isin(np.arange(len(places)), place), "skipped", "the turning place is on no street that is built")
    half = np.zeros(len(nodes))
    np.maximum.at(half, arms.node, stretches.width[arms.stretch] / 2)
    extra, island_share = places.lookup("highway", TURNING_PLACES, (0.0, 0.0))[place].T
    radii = half[node] + extra
    near, building = site.building_tree.query(places.shapes[place], "dwithin", radii)
    np.minimum.at(radii, near, shapely.distance(places.shapes[place[near]], site.buildings[building]))
    tagged = tags.metres(places, "diameter", *DIAMETER_RANGE)[place] / 2
    radii = np.maximum(np.where(np.isnan(tagged), radii, tagged), half[node])
    return node, radii, radii * island_share
