"""Runs each building's ruleset on it, and places its attachments."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely

from citygen.arrays import Bools, Bytes, Floats, Ints, equal_pairs, picked, stacked
from citygen.config.colours import read_colour
from citygen.digests import digest_bytes
from citygen.facades import filling, kit
from citygen.facades.catalogue import Catalogue
from citygen.facades.filling import MaterialBindings, MaterialSlot, Placements
from citygen.facades.loading import Facade
from citygen.facades.model import PLINTH, ROOF, WALL, Model
from citygen.facades.naming import Streets
from citygen.facades.occlusion import CLEAR
from citygen.facades.plotting import UP, lay_plot, lid_scopes, wall_scopes
from citygen.facades.rounding import bevelled, settle_corners
from citygen.facades.running import run
from citygen.facades.scattering import Spots, heights_on, place, scatter
from citygen.facades.schema import Mesh as MeshRule
from citygen.facades.schema import Quad
from citygen.facades.scopes import MOST_SCOPES, Filled, Measures, Plot, Rounding, Scopes
from citygen.geometry.covers import Covers, Volumes
from citygen.geometry.faces import Faces
from citygen.geometry.instances import Instances
from citygen.geometry.mesh import Mesh
from citygen.hashing import uniform
from citygen.materials.material import Role
from citygen.themes.buildings.massing.assignment import LINEAR, MaterialAssignment
from citygen.themes.buildings.massing.bands import Scales
from citygen.themes.buildings.massing.buildings import Buildings
from citygen.themes.buildings.massing.ground import UNDERGROUND
from citygen.themes.buildings.massing.parts import group_maximum
from citygen.themes.buildings.massing.places import OverlayFeatures, Places
from citygen.themes.buildings.massing.roofs import FLAT

CLEAR_OF_LID = 0.02  # metres, so that the two do not flicker


@dataclass
class FacadeMesher:
    """`run_rules` comes first. Places are in the build's CRS until they become meshes."""

    buildings: Buildings
    catalogue: Catalogue
    landmarks: OverlayFeatures
    volumes: Volumes
    covers: Covers
    filled: list[Filled] = field(default_factory=list)
    bare: dict[str, Bools] = field(default_factory=dict)  # for "roof" and "underside", where rules replace the polygon
    attached: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # the building of each point that found one

    @cached_property
    def plot(self) -> Plot:
        buildings, facts = self.buildings, self.buildings.facts
        heights, storeys, level = buildings.heights, buildings.storeys, buildings.ground.level
        floors, room = buildings.upper_band
        floor = np.where(floors > 0, room / np.maximum(floors, 1), storeys.upper)
        eave = level + heights.eave
        top = group_maximum(np.where(buildings.outlines.polygon_counts > 0, eave, np.nan), facts.root)
        measures = Measures(
            floor,
            storeys.lower,
            level,
            level + heights.bottom,
            eave,
            top,
            buildings.seeds[facts.root],
            heights.floors,
            buildings.roofs.shape == FLAT,
        )
        streets = Streets(shapely.from_wkb(self.landmarks.streets), self.landmarks.street_names)
        renamed = facts.inheriting("faces")
        return lay_plot(
            buildings.outlines, measures, buildings.seeds, self.volumes, self.covers, streets, renamed, buildings.crs
        )

    def run_rules(self) -> tuple[Bools, Rounding]:
        """Which buildings make too many scopes to be modelled, and the corners that are cut off."""
        buildings, plot = self.buildings, self.plot
        facades = [(one, buildings.ruleset == number) for number, one in enumerate(self.catalogue.facades.values())]
        facades = [(facade, wanted) for facade, wanted in facades if wanted.any()]
        for facade, wanted in facades:
            cuts = picked(self._roof_levels, wanted[self._roof_levels[0]] & facade.settings.split_at_roof_levels)
            self.filled += run(facade, {"walls": wall_scopes(plot, wanted, (cuts[0], cuts[1]))}, plot)
        corners = settle_corners(plot, plot.spent <= MOST_SCOPES)[0]
        plot.occluders = replace(plot.occluders, lids=bevelled(buildings.outlines, corners, plot.measures.eave)[0])
        self.bare = {name: np.zeros(len(buildings.facts), bool) for name in ("roof", "underside")}
        for facade, wanted in facades:
            lids = {name: self._lids(name, facade, wanted) for name in self.bare if name in facade.starts}
            self.filled += run(facade, lids, plot)

        unmodelled = plot.spent > MOST_SCOPES
        self.buildings = buildings.without_rulesets(unmodelled)
        is_modelled = self.buildings.ruleset >= 0
        corners, patches = settle_corners(plot, is_modelled)
        self.filled.append(Filled(patches, Quad.model_validate({})))
        self.filled = [
            one._replace(scopes=one.scopes.take(is_modelled[plot.buildings_of(one.scopes)])) for one in self.filled
        ]
        self.bare = {name: is_bare & is_modelled for name, is_bare in self.bare.items()}
        return unmodelled, corners

    def _lids(self, name: str, facade: Facade, wanted: Bools) -> Scopes:
        """A rule replaces the flat polygon only if it can cover all of it. Otherwise it runs just clear of it."""
        plot, buildings = self.plot, self.buildings
        if name == "roof":
            scopes = lid_scopes(plot, wanted & (buildings.roofs.shape == FLAT), plot.measures.eave, facing := 1)
        else:
            scopes = lid_scopes(plot, wanted & (buildings.heights.bottom > 0), plot.measures.bottom, facing := -1)
        is_bare = (plot.states(scopes) == CLEAR) & (not getattr(facade.settings, name).keep)
        self.bare[name][plot.buildings_of(scopes)] = is_bare
        plot.frames.origin[scopes.frame, 2] += facing * CLEAR_OF_LID * ~is_bare
        return scopes

    def meshes(self, outfits: MaterialBindings, places: Places, roofs: Faces) -> tuple[Mesh, list[Instances], Ints]:
        """The quads, the copies of meshes, and each building's number of triangles."""
        plot, shift = self.plot, np.column_stack([places.pivot, np.zeros(len(places.tile))])
        sets = defaultdict[tuple[str, int, bool, bool], list[Placements]](list)
        models = {id(one.model): one.model for one in self.filled if one.model}
        for model, is_solid, spots in self._attachments():
            models[id(model)] = model
            sets[model.name, id(model), False, is_solid].append(self._standing(spots, roofs, shift))
        plot.frames = plot.frames._replace(origin=plot.frames.origin - shift[plot.frames.building])
        plot.pivots = shift
        quads = [
            filling.quads_of(scopes, rule, plot, outfits) for scopes, rule, _ in self.filled if isinstance(rule, Quad)
        ]
        for scopes, rule, chosen in self.filled:
            if chosen and isinstance(rule, MeshRule):
                found = filling.placements_of(scopes, chosen, rule.mitre, plot)
                sets[chosen.name, id(chosen), rule.mitre, rule.collision].append(found)

        mesh, triangles = filling.mesh_quads(quads, outfits)
        copies: list[Instances] = []
        for (_, key, is_mitred, is_solid), tables in sets.items():
            placed = Placements(*stacked(*tables))
            copies += filling.copies_of(models[key], placed, is_mitred, is_solid, outfits)
            each = sum(len(piece.triangles) for piece in models[key].pieces)
            triangles += each * np.bincount(placed.building, minlength=len(triangles))
        return mesh, copies, triangles

    @cached_property
    def _roof_levels(self) -> tuple[Ints, Floats]:
        """Each building of a group, with the height of each roof in it."""
        root = self.buildings.facts.root
        members = np.flatnonzero(
            np.isin(root, root[self.buildings.facts.is_part]) & (self.buildings.outlines.polygon_counts > 0)
        )
        members = members[np.argsort(root[members], kind="stable")]
        one, other = equal_pairs(root[members], root[members])
        return members[one], self.plot.measures.eave[members[other]]

    def _attachments(self) -> Iterator[tuple[Model, bool, Spots]]:
        buildings, plot = self.buildings, self.plot
        for number, facade in enumerate(self.catalogue.facades.values()):
            wanted = buildings.ruleset == number
            for model, is_solid, spots in scatter(facade, plot, wanted, buildings.roofs.shape == FLAT):
                yield model, is_solid, Spots(*picked(spots, ~self._are_overbuilt(spots)))
        for model, (is_solid, points) in zip(self.catalogue.placed, self.landmarks.points, strict=True):
            spots = place(points, plot, self.volumes)
            self.attached = np.append(self.attached, spots.building)
            yield model, is_solid, spots

    def _are_overbuilt(self, spots: Spots) -> Bools:
        """Whether a higher building stands over each."""
        pairs = self.covers.overlaps[self.volumes.beat(*self.covers.overlaps.T[::-1])]
        spot, pair = equal_pairs(pairs[:, 0], spots.building)
        others, which = np.unique(pairs[pair, 1], return_inverse=True)
        within = shapely.intersects_xy(self.volumes.outlines.take(others).to_shapely()[which], *spots.place[spot].T)
        return np.bincount(spot[within], minlength=len(spots.building)) > 0

    def _standing(self, spots: Spots, roofs: Faces, shift: Floats) -> Placements:
        origin = np.column_stack([spots.place, heights_on(roofs, spots, self.plot.measures.eave[spots.building])])
        ones = np.ones((len(origin), 2))
        return Placements(spots.building, origin - shift[spots.building], spots.right, ones[:, :1] * UP, ones, 0 * ones)


def outfit(
    buildings: Buildings, looks: MaterialAssignment, scales: Scales, places: Places, catalogue: Catalogue, plot: Plot
) -> MaterialBindings:
    level, storeys, settings = buildings.ground.level, buildings.storeys, buildings.facts.settings
    upper, lower = (looks.family * len(Role) + role for role in (Role.UPPER_BLANK, Role.LOWER_BLANK))
    foot = level + np.where(buildings.heights.bottom > 0, buildings.heights.bottom, storeys.lower)
    width, roof_width = scales.width[upper] * storeys.upper / settings.floor_height, scales.width[looks.roof]
    own = {
        WALL: MaterialSlot(upper, looks.wall_colour, width, plot.measures.floor * scales.floors[upper], foot),
        PLINTH: MaterialSlot(
            lower, looks.wall_colour, scales.width[lower], UNDERGROUND + storeys.lower, level - UNDERGROUND
        ),
        ROOF: MaterialSlot(looks.roof, looks.roof_colour, roof_width, roof_width, level),
    }
    walls, roofs = (
        np.where(given[:, None], colour, np.uint8(255))
        for given, colour in ((looks.has_wall_colour, looks.wall_colour), (looks.has_roof_colour, looks.roof_colour))
    )
    indices = {material.name: index for index, material in enumerate(catalogue.palette.materials)}
    colours = _Colours(buildings, catalogue)
    return MaterialBindings(
        own, {WALL: walls, PLINTH: walls, ROOF: roofs}, indices, scales.width, colours, places.tile, places.feature
    )


class _Colours(dict[str, Bytes]):
    """Each building's linear colour for a parameter, or for a plain colour."""

    def __init__(self, buildings: Buildings, catalogue: Catalogue) -> None:
        self.buildings, self.catalogue = buildings, catalogue

    def __missing__(self, name: str) -> Bytes:
        buildings = self.buildings
        colours = np.tile(_linear([kit.COLOURS.get(name, name)]), (len(buildings.facts), 1))
        draws = uniform(buildings.seeds[buildings.facts.root], int(digest_bytes(name.encode()), 16) >> 2)
        for number, facade in enumerate(self.catalogue.facades.values()):
            if options := facade.colours.get(name):
                own = buildings.ruleset == number
                colours[own] = _linear(options)[(draws[own] * len(options)).astype(np.int64)]
        for building, given in buildings.facts.inheriting("colours").items():
            colours[building] = _linear([given[name]]) if name in given else colours[building]
        return self.setdefault(name, colours)


def _linear(colours: list[str]) -> Bytes:
    return LINEAR[np.array([(*(read_colour(colour) or (255, 255, 255)), 255) for colour in colours])]
