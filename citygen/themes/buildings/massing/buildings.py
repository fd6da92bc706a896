"""All that is decided about each building before it has triangles."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.arrays import Bools, Floats, Hashes, Ints
from citygen.facades.catalogue import Catalogue
from citygen.geometry.covers import Volumes
from citygen.geometry.footprints import Footprints
from citygen.geometry.solids.closing import Blocks
from citygen.sources.elevation import HeightSource
from citygen.sources.values import Categories
from citygen.themes.buildings.massing.assignment import Traits, choose_rulesets
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.ground import Ground, find_ground
from citygen.themes.buildings.massing.heights import (
    Heights,
    Storeys,
    TaggedHeights,
    find_heights,
    find_storeys,
    guess_floors,
    read_stated,
)
from citygen.themes.buildings.massing.parts import carried, group_maximum, lifted, remainders
from citygen.themes.buildings.massing.prefabs import with_panels
from citygen.themes.buildings.massing.roofs import FLAT, Roofs, choose_shapes, find_parapets, raise_roofs

HANGING = ["bridge", "skybridge"]  # nothing stands under the parts of these
UNSPECIFIC = ["yes"]  # as a part's category, this says nothing against its outline's


@dataclass(frozen=True)
class Buildings:
    """Every array is (buildings,). A part is a building too."""

    facts: AttributeResolver
    footprints: Footprints
    outlines: Footprints  # what is built of each footprint; nothing, if parts replace it
    seeds: Hashes
    category: pa.Array
    is_canopy: Bools
    storeys: Storeys
    stated: TaggedHeights
    heights: Heights
    plain_eave: Floats  # where the walls would end with no ruleset, whose own parapet may move that
    roofs: Roofs
    has_guessed_roof: Bools
    ground: Ground
    ruleset: Ints  # into the catalogue's facades, or -1
    crs: str

    @property
    def traits(self) -> Traits:
        root = self.facts.root
        floors = group_maximum(self.heights.floors.astype(float), root)
        return Traits(
            Categories(self.category), floors, self.footprints.areas[root], self.roofs.shape, self.seeds[root]
        )

    @property
    def bottom(self) -> Floats:
        """The level at which the walls start."""
        return self.ground.level + np.where(self.heights.bottom > 0, self.heights.bottom, self.ground.foot)

    @property
    def blocks(self) -> Blocks:
        """Nothing here depends on a ruleset."""
        roofs, is_pitched = self.roofs, self.roofs.shape != FLAT
        return Blocks(
            outlines=self.outlines,
            bottom=self.bottom,
            eave=self.ground.level + self.plain_eave,
            shape=roofs.shape,
            rise=roofs.rise,
            direction=np.where(is_pitched, roofs.pitch.direction if roofs.pitch else np.nan, np.nan),
            across=is_pitched & (roofs.pitch.across if roofs.pitch else False),
        )

    @property
    def upper_band(self) -> tuple[np.ndarray, Floats]:
        """Its floors, and its height."""
        heights, is_raised = self.heights, self.heights.bottom > 0
        floors = np.where(is_raised, heights.shown, heights.floors - 1)
        return floors, heights.eave - np.where(is_raised, heights.bottom, self.storeys.lower)

    def without_rulesets(self, unmodelled: Bools) -> "Buildings":
        """A copy in which the `unmodelled` buildings have no ruleset. Their heights and roofs stay."""
        return replace(self, ruleset=np.where(unmodelled, -1, self.ruleset))

    def volumes(self, owner: int, is_near: Bools) -> Volumes:
        """`owner` stands for the object. `is_near` is false where a building's neighbours are not at hand."""
        level, heights = self.ground.level, self.heights
        return Volumes(
            outlines=self.outlines,
            is_solid=is_near,
            is_canopy=self.is_canopy,
            bottom=self.bottom,
            eave=level + heights.eave,
            top=level + heights.top,
            roof=self.roofs.shape,
            owner=np.full(len(level), owner),
            seed=self.seeds,
        )


def mass(
    facts: AttributeResolver,
    footprints: Footprints,
    seeds: Hashes,
    is_whole: Bools,
    catalogue: Catalogue,
    crs: str,
    dem: HeightSource | None,
) -> Buildings:
    """An outline that `is_whole` is built in full, whatever parts it has."""
    settings, root = facts.settings, facts.root
    category = facts.text("category", settings.category_tag)
    if facts.is_part.any():
        category = facts.inherited(
            pc.if_else(Categories(category).are_any_of(UNSPECIFIC) & facts.is_part, None, category)
        )
    categories, storeys = Categories(category), find_storeys(facts)
    stated = read_stated(facts, storeys, guess_floors(categories, footprints.areas, seeds, settings))
    stated = lifted(footprints, root, stated)

    is_canopy = facts.flag("canopy", settings.canopy_tag)
    stated, rests = carried(footprints, root, stated, is_whole | is_canopy | categories.are_any_of(HANGING))
    is_plain = is_canopy | facts.is_part | (stated.bottom > 0) | np.isin(np.arange(len(root)), root[facts.is_part])
    floors = group_maximum(np.where(np.isnan(stated.floors), storeys.floors_in(stated.stature), stated.floors), root)
    ruleset = np.where(is_canopy, -1, choose_rulesets(facts, categories, floors, list(catalogue.facades)))
    storeys, stated, has_panels = with_panels(storeys, stated, ruleset, catalogue)
    shapes = choose_shapes(facts, categories, footprints.areas, seeds, storeys, stated, is_plain | has_panels)
    parapets = np.array([*(facade.settings.parapet for facade in catalogue.facades.values()), None], float)[ruleset]
    ruled = shapes._replace(parapet=np.where(np.isnan(parapets), shapes.parapet, parapets))
    outlines = remainders(footprints, root, stated, ~(is_whole | is_canopy)[root] & ~rests, shapes.shape != FLAT)
    roofs = raise_roofs(facts, outlines, ruled, storeys, stated, is_plain, crs)
    heights = find_heights(facts, storeys, stated, roofs.rise, is_canopy)
    plain_eave = heights.eave
    if (is_moved := ~np.isnan(parapets + stated.height) & (shapes.shape == FLAT) & ~has_panels).any():
        plain_parapets = find_parapets(facts, outlines, shapes, storeys, stated, is_plain)
        plain_eave = np.where(is_moved, stated.stature - plain_parapets, plain_eave)
    is_built = outlines.polygon_counts > 0
    ground = find_ground(facts, footprints, is_built, storeys, heights._replace(eave=plain_eave), dem)
    return Buildings(
        facts,
        footprints,
        outlines,
        seeds,
        category,
        is_canopy,
        storeys,
        stated,
        heights,
        plain_eave,
        roofs,
        shapes.is_guessed,
        ground,
        ruleset,
        crs,
    )
