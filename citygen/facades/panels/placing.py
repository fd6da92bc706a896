"""Fills walls with a design's panels, and hangs things on them."""

from collections.abc import Iterator

import numpy as np

from citygen.arrays import Floats, Ints, picked, stacked
from citygen.facades.model import Model
from citygen.facades.naming import WORDS
from citygen.facades.occlusion import BLOCKED, CLEAR
from citygen.facades.panels import looks
from citygen.facades.panels.dishes import aims, can_see
from citygen.facades.panels.fitting import FILLER, TOLERANCE, Fitted, sides_of
from citygen.facades.panels.loading import Design
from citygen.facades.panels.things import find_places
from citygen.facades.schema import Mesh, Quad
from citygen.facades.scopes import NO_EDGE, SLACK, Filled, Frames, Plot, Scopes
from citygen.hashing import mix, uniform
from citygen.sources.crs import true_north

PLAIN, MITRED = (Mesh.model_validate({"pick": "panel", "mitre": mitre}) for mitre in (False, True))
UP = np.array([0.0, 0.0, 1.0])


def fill_panels(design: Design, walls: Scopes, plot: Plot) -> Iterator[Filled]:
    """`walls` are whole, from their bottom to the eaves."""
    settings, fitter, building = design.settings, design.fitter, plot.buildings_of(walls)
    level, top = plot.measures.level[building], walls.z + walls.height
    floors = np.minimum(fitter.floors_in(top - level), plot.measures.floors[building])
    floors *= plot.afford(walls, floors * (2 + walls.width / fitter.widths.min())) > 0
    levels = fitter.levels(int(floors.max(initial=0)))

    fitted = fitter.fit(walls.width, _sides(design, plot)[plot.frames.edge[walls.frame]], floors)
    # A raised building starts at its first whole floor.
    first = np.minimum(np.searchsorted(levels, walls.z - level - TOLERANCE), floors)
    fitted = Fitted(*picked(fitted, fitted.floor >= first[fitted.wall]))
    start, attic = ((level + levels[floor]).clip(walls.z, top) - walls.z for floor in (first, floors))
    for rule, low, high in ((looks.BASEMENT, 0 * start, start), (looks.ATTIC, attic, walls.height)):
        own = np.flatnonzero(high - low > SLACK)
        yield Filled(walls.slices("z", own, low[own], high[own], 0), Quad.model_validate(rule))
    if design.roof_edge:
        edges = walls._replace(z=top, height=0 * top + design.roof_edge.size[1]).take(plot.measures.is_flat[building])
        yield Filled(edges.take(plot.states(edges) != BLOCKED), MITRED, design.roof_edge)

    pieces = walls.slices("x", fitted.wall, fitted.x, fitted.x + fitted.width, np.rint(fitted.x * 100).astype(np.int64))
    bottom = level[fitted.wall] + fitted.z
    pieces = pieces._replace(z=bottom, height=fitted.height, seed=mix(pieces.seed + fitted.floor.astype(np.uint64)))
    is_panel = (fitted.layout != FILLER) & (plot.states(pieces) == CLEAR)
    yield Filled(pieces.take(~is_panel), Quad.model_validate(looks.FILLER))
    panels, layout, floor = pieces.take(is_panel), fitted.layout[is_panel], fitted.floor[is_panel]
    for number, model in enumerate(design.panels):
        yield Filled(panels.take(layout == number), PLAIN, model)
    if settings.things:
        yield from _things(design, panels, layout, floor, plot)


def _sides(design: Design, plot: Plot) -> Ints:
    front, outlines = design.settings.front, plot.occluders.outlines
    if front == "street":
        names = plot.frames.names[: len(outlines.x)]
        return sides_of(
            outlines,
            favoured=(names == WORDS.index("front")).any(axis=1) & (names == WORDS.index("street")).any(axis=1),
        )
    if front == "longest":
        return sides_of(outlines)
    bearing, present = np.full(len(outlines), np.radians(front)), outlines.polygon_counts > 0
    bearing[present] += true_north(plot.crs, *outlines.centres[present].T)
    return sides_of(outlines, bearing)


def _things(design: Design, panels: Scopes, layout: Ints, floor: Ints, plot: Plot) -> Iterator[Filled]:
    settings, sizes = design.settings, np.stack([panels.width, panels.height], axis=1)
    windows = np.array([one.window or [np.nan] * 4 for one in settings.layouts])[layout]
    windows[:, 2:] += windows[:, :2]
    windows[:, ::2] *= (panels.width / design.fitter.widths[layout])[:, None]
    taken = [windows]
    for number, (thing, model) in enumerate(zip(settings.things, design.things, strict=True)):
        seeds = mix(panels.seed, number)
        suits = np.array([one.id in thing.layouts or not thing.layouts for one in settings.layouts])[layout]
        wanted = suits & (floor >= thing.min_floor) & (uniform(seeds, 2) < thing.share)
        taken.append(boxes := find_places(sizes, taken, wanted, np.array(thing.size or _size_of(model)), seeds))
        own = np.flatnonzero(~np.isnan(boxes[:, 0]))
        hosts, (x, z) = panels.take(own), ((boxes[own, :2] + boxes[own, 2:]) / 2).T
        hung = hosts._replace(x=hosts.x + x, z=hosts.z + z)
        if design.is_aimed(thing):
            yield from _aimed(design, model, hung, plot)
        else:
            yield _unscaled(model, hung)


def _aimed(design: Design, model: Model, hung: Scopes, plot: Plot) -> Iterator[Filled]:
    """All of one building's dishes point one way, as seen from its middle."""
    if not (design.settings.satellite and len(hung.frame)):
        return
    outward = np.cross(plot.frames.right[hung.frame], UP)
    pivots = plot.corners_of(hung)[:, 0] + looks.DISH_REACH * outward
    ways = aims(design.settings.satellite, plot.crs, plot.occluders.outlines.centres[plot.buildings_of(hung)])
    facing = np.flatnonzero((ways * outward).sum(axis=1) > 0)
    seeing = facing[can_see(pivots[facing], ways[facing], plot.volumes)]
    hung, pivots, ways = hung.take(seeing), pivots[seeing], ways[seeing]
    yield _unscaled(design.bracket, hung)

    right = np.cross(UP, ways)
    right /= np.hypot(right[:, :1], right[:, 1:2])
    like, first, zeros = Frames(*picked(plot.frames, hung.frame)), len(plot.frames.building), 0 * hung.x
    added = like._replace(origin=pivots, right=right, up=np.cross(ways, right), edge=0 * like.edge + NO_EDGE)
    plot.frames = Frames(*stacked(plot.frames, added))
    yield _unscaled(model, hung._replace(frame=first + np.arange(len(seeing)), x=zeros, z=zeros))


def _unscaled(model: Model, scopes: Scopes) -> Filled:
    return Filled(
        scopes._replace(width=0 * scopes.x + model.size[0], height=0 * scopes.x + model.size[1]), PLAIN, model
    )


def _size_of(model: Model) -> Floats:
    """Of the rectangle round its origin that holds it."""
    reach = np.max([np.abs(piece.positions[:, :2]).max(axis=0) for piece in model.pieces], axis=0)
    return np.maximum(2 * reach, model.size)
