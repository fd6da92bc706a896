"""The scopes that rules start with: walls, cut at their groups' roof levels, and flat roofs and undersides."""

from collections.abc import Mapping

import numpy as np

from citygen.arrays import Bools, Floats, Hashes, Ints, expand, first_in_groups, reduce_groups, stacked, take_rows
from citygen.facades.occlusion import Occluders
from citygen.facades.scopes import NO_EDGE, BuildingMeasures, Frames, RuleContext, Scopes
from citygen.facades.wall_names import StreetLines, name_walls
from citygen.geometry.adjacency import Adjacency, EdgeSpans, Volumes
from citygen.geometry.footprints import Footprints
from citygen.geometry.wall_rects import WallRects
from citygen.hashing import mix

MIN_CUT = 0.3  # metres of wall above and below a roof level, for it to be cut there
PARTY_SHARE = 0.5  # of a wall, that neighbours must face
UP = np.array([0.0, 0.0, 1.0])


def rule_context(
    outlines: Footprints,
    measures: BuildingMeasures,
    seeds: Hashes,
    volumes: Volumes,
    adjacency: Adjacency,
    streets: StreetLines | None,
    renamed: Mapping[int, Mapping[str, str]],
    crs: str,
) -> RuleContext:
    """The context for running rules on some buildings. Its first frames are the outlines' edges, in order."""
    building, lengths = outlines.feature_of_ring[outlines.ring_of_point], outlines.edge_lengths
    hidden = _boxes(adjacency.hidden, volumes.bottom, volumes.eave)
    faced = _boxes(EdgeSpans(*stacked(adjacency.faced, adjacency.hidden)), volumes.bottom, volumes.top)
    bottom, eave = measures.bottom[building], measures.eave[building]
    shared = _boxes(_party_spans(adjacency, building, measures), volumes.bottom, volumes.top)
    tall = np.minimum(shared.top, eave[shared.on]) - np.maximum(shared.bottom, bottom[shared.on])
    covered = np.zeros(len(lengths))
    np.maximum.at(covered, shared.on, (shared.right - shared.left) * tall)
    names, vocabulary = name_walls(outlines, covered > PARTY_SHARE * lengths * (eave - bottom), streets, renamed)

    zeros, rank = np.zeros(len(lengths)), np.arange(len(lengths)) - outlines.feature_point_starts[building]
    frames = Frames(
        building=building,
        origin=np.stack([outlines.x, outlines.y, zeros], axis=1),
        right=np.stack([*outlines.edges, zeros], axis=1) / lengths[:, None],
        up=np.tile(UP, (len(lengths), 1)),
        width=lengths,
        height=eave - bottom,
        edge=np.arange(len(lengths)),
        names=names,
        seed=mix(seeds[building] + rank.astype(np.uint64)),
    )
    occluders = Occluders(outlines, faced, hidden)
    return RuleContext(frames, measures, occluders, volumes, crs, vocabulary, np.zeros(len(outlines)))


def wall_scopes(context: RuleContext, wanted: Bools, levels: tuple[Ints, Floats]) -> Scopes:
    """The walls of the `wanted` buildings. `levels` are two arrays: buildings, and heights to cut their walls at."""
    outlines, measures = context.occluders.outlines, context.measures
    owner, height = levels
    is_inside = (height > measures.bottom[owner] + MIN_CUT) & (height < measures.eave[owner] - MIN_CUT)
    owner, bottom = np.append(np.arange(len(wanted)), owner[is_inside]), np.append(measures.bottom, height[is_inside])
    order = np.lexsort([bottom, owner])
    owner, bottom = owner[order], bottom[order]
    is_distinct = (np.diff(owner, prepend=-1) > 0) | (np.diff(bottom, prepend=0) > MIN_CUT)
    owner, bottom = owner[is_distinct & wanted[owner]], bottom[is_distinct & wanted[owner]]
    top = np.where(np.diff(owner, append=-1) == 0, np.roll(bottom, -1), measures.eave[owner])
    owner, bottom, top = take_rows((owner, bottom, top), top - bottom > 0.001)

    starts = outlines.feature_point_starts
    slab, edge = expand(starts[owner], np.diff(starts)[owner])
    (dx, dy), before = outlines.edges, outlines.previous_point
    turn = np.arctan2(outlines.turns, dx * dx[before] + dy * dy[before])
    seeds = mix(context.frames.seed[edge] + np.rint(bottom - measures.level[owner]).astype(np.uint64)[slab])
    sides = turn[edge], turn[outlines.next_point[edge]]
    width, height = outlines.edge_lengths[edge], (top - bottom)[slab]
    return Scopes(edge, np.zeros(len(edge)), bottom[slab], width, height, *sides, seeds)


def flat_face_scopes(context: RuleContext, wanted: Bools, height: Floats, facing: int) -> Scopes:
    """A horizontal scope at `height` round each `wanted` outline, aligned with the outline's longest edge.

    `facing` is 1 for a roof and -1 for an underside.
    """
    outlines = context.occluders.outlines
    building = np.flatnonzero(wanted & (outlines.polygon_counts > 0))
    own = outlines.take(building)
    starts, sizes, lengths = own.feature_point_starts, np.diff(own.feature_point_starts), own.edge_lengths.round(3)
    longest = first_in_groups(lengths == np.repeat(reduce_groups(np.maximum, lengths, starts), sizes), starts)
    right = np.stack([*own.edges, 0 * lengths], axis=1)[longest] / own.edge_lengths[longest, None]
    up = facing * np.cross(UP, right)
    spans = [
        own.x * np.repeat(direction[:, 0], sizes) + own.y * np.repeat(direction[:, 1], sizes)
        for direction in (right, up)
    ]
    left, bottom = (reduce_groups(np.minimum, span, starts) for span in spans)
    end, top = (reduce_groups(np.maximum, span, starts) for span in spans)
    origin = right * left[:, None] + up * bottom[:, None] + UP * height[building, None]

    count = len(building)
    seeds = mix(context.frames.seed[outlines.feature_point_starts[building]], 2 + facing)
    names = np.zeros((count, context.frames.names.shape[1]), np.int64)
    added = Frames(building, origin, right, up, end - left, top - bottom, np.full(count, NO_EDGE), names, seeds)
    none, zeros = np.full(count, np.nan), np.zeros(count)
    return Scopes(context.add_frames(added), zeros, zeros, added.width, added.height, none, none, seeds)


def _party_spans(adjacency: Adjacency, building: Ints, measures: BuildingMeasures) -> EdgeSpans:
    """The spans of wall that face a neighbour. A lower part of the same group is no neighbour, so that a tower
    has windows above its podium.
    """
    spans = EdgeSpans(*stacked(adjacency.faced, adjacency.hidden))
    own = building[spans.edge]
    other = np.where(spans.other < len(measures.seed), spans.other, own)
    return spans.where((measures.seed[other] != measures.seed[own]) | (measures.eave[other] >= measures.eave[own]))


def _boxes(spans: EdgeSpans, bottom: Floats, top: Floats) -> WallRects:
    """Spans as rectangles on their walls, as high as the neighbour of each, sorted by edge."""
    boxes = WallRects(spans.edge, spans.start, spans.end, bottom[spans.other], top[spans.other])
    return boxes.take(np.argsort(boxes.on, kind="stable"))
