"""Fills walls with a design's panels, and hangs things on them."""

from collections.abc import Iterator

import numpy as np

from citygen.arrays import Floats, Ints, take_rows
from citygen.facades.model import Model
from citygen.facades.occlusion import BLOCKED, CLEAR
from citygen.facades.panels import looks
from citygen.facades.panels.appliances import DISH_REACH
from citygen.facades.panels.design import PanelDesign
from citygen.facades.panels.dishes import aims, can_see
from citygen.facades.panels.fitting import FILLER, TOLERANCE, FittedPanels, sides_of
from citygen.facades.panels.things import find_places
from citygen.facades.schema import MeshRule, Quad
from citygen.facades.scopes import EPSILON, FilledScopes, RuleContext, Scopes
from citygen.facades.start_scopes import UP
from citygen.facades.wall_names import WORDS
from citygen.hashing import mix, uniform
from citygen.sources.crs import true_north

PLAIN, MITRED = (MeshRule.model_validate({"pick": "panel", "mitre": mitre}) for mitre in (False, True))


def fill_panels(design: PanelDesign, walls: Scopes, context: RuleContext) -> Iterator[FilledScopes]:
    """Fills walls with basement, panels, attic, roof edge and things. `walls` reach from bottom to eaves."""
    settings, fitter, building = design.settings, design.fitter, context.buildings_of(walls)
    level, top = context.measures.level[building], walls.z + walls.height
    floors = np.minimum(fitter.floors_in(top - level), context.measures.floors[building])
    floors *= context.count_scopes(walls, floors * (2 + walls.width / fitter.widths.min())) > 0
    levels = fitter.levels(int(floors.max(initial=0)))

    fitted = fitter.fit(walls.width, _sides(design, context)[context.frames.edge[walls.frame]], floors)
    # A raised building starts at its first whole floor.
    first = np.minimum(np.searchsorted(levels, walls.z - level - TOLERANCE), floors)
    fitted = FittedPanels(*take_rows(fitted, fitted.floor >= first[fitted.wall]))
    start, attic = ((level + levels[floor]).clip(walls.z, top) - walls.z for floor in (first, floors))
    for rule, low, high in ((looks.BASEMENT, 0 * start, start), (looks.FILLER, attic, walls.height)):
        own = np.flatnonzero(high - low > EPSILON)
        yield FilledScopes(walls.slices("z", own, low[own], high[own], 0), Quad.model_validate(rule))
    if design.roof_edge:
        edge_height = 0 * top + design.roof_edge.size[1]
        edges = walls._replace(z=top, height=edge_height).take(context.measures.is_flat[building])
        yield FilledScopes(edges.take(context.occlusion(edges) != BLOCKED), MITRED, design.roof_edge)

    pieces = walls.slices("x", fitted.wall, fitted.x, fitted.x + fitted.width, np.rint(fitted.x * 100).astype(np.int64))
    bottom = level[fitted.wall] + fitted.z
    pieces = pieces._replace(z=bottom, height=fitted.height, seed=mix(pieces.seed + fitted.floor.astype(np.uint64)))
    is_panel = (fitted.layout != FILLER) & (context.occlusion(pieces) == CLEAR)
    yield FilledScopes(pieces.take(~is_panel), Quad.model_validate(looks.FILLER))
    panels, layout, floor = pieces.take(is_panel), fitted.layout[is_panel], fitted.floor[is_panel]
    for number, model in enumerate(design.panels):
        yield FilledScopes(panels.take(layout == number), PLAIN, model)
    if settings.things:
        yield from _things(design, panels, layout, floor, context)


def _sides(design: PanelDesign, context: RuleContext) -> Ints:
    """(edges,) Each wall's index into the grammar's sides, by the design's `front`."""
    front, outlines = design.settings.front, context.occluders.outlines
    if front == "street":
        names = context.frames.names[: len(outlines.x)]
        is_front, faces_street = ((names == WORDS.index(word)).any(axis=1) for word in ("front", "street"))
        return sides_of(outlines, favoured=is_front & faces_street)
    if front == "longest":
        return sides_of(outlines)
    bearing, present = np.full(len(outlines), np.radians(front)), outlines.polygon_counts > 0
    bearing[present] += true_north(context.crs, *outlines.centres[present].T)
    return sides_of(outlines, bearing)


def _things(
    design: PanelDesign, panels: Scopes, layout: Ints, floor: Ints, context: RuleContext
) -> Iterator[FilledScopes]:
    """Hangs each of the design's things on its share of the panels. `layout` and `floor` are (panels,)."""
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
            yield from _aimed(design, model, hung, context)
        else:
            yield _unscaled(model, hung)


def _aimed(design: PanelDesign, model: Model, hung: Scopes, context: RuleContext) -> Iterator[FilledScopes]:
    """Dishes with their brackets, where they can see the satellite. A building's dishes all point the same way."""
    if not (design.settings.satellite and len(hung.frame)):
        return
    outward = np.cross(context.frames.right[hung.frame], UP)
    pivots = context.corners_of(hung)[:, 0] + DISH_REACH * outward
    centres = context.occluders.outlines.centres[context.buildings_of(hung)]
    directions = aims(design.settings.satellite, context.crs, centres)
    facing = np.flatnonzero((directions * outward).sum(axis=1) > 0)
    seeing = facing[can_see(pivots[facing], directions[facing], context.volumes)]
    hung, pivots, directions = hung.take(seeing), pivots[seeing], directions[seeing]
    yield _unscaled(design.bracket, hung)

    right = np.cross(UP, directions)
    right /= np.hypot(right[:, :1], right[:, 1:2])
    frame = context.copy_frames(hung.frame, origin=pivots, right=right, up=np.cross(directions, right))
    yield _unscaled(model, hung._replace(frame=frame, x=0 * hung.x, z=0 * hung.x))


def _unscaled(model: Model, scopes: Scopes) -> FilledScopes:
    """Places a model at its own size, with its origin at each scope's bottom left."""
    width, height = (np.full(len(scopes.x), side, float) for side in model.size)
    return FilledScopes(scopes._replace(width=width, height=height), PLAIN, model)


def _size_of(model: Model) -> Floats:
    """The width and height of a rectangle that is centred on a model's origin and holds the model."""
    reach = np.max([np.abs(submesh.positions[:, :2]).max(axis=0) for submesh in model.submeshes], axis=0)
    return np.maximum(2 * reach, model.size)
