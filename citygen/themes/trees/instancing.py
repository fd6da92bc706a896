"""Which tree goes in each place, and how large it is."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from citygen.arrays import Floats, Hashes, Ints, starts_of
from citygen.config.trees import TreeGrowthKeys
from citygen.digests import field_values
from citygen.errors import InputError
from citygen.geometry.instances import Instances
from citygen.hashing import uniform
from citygen.themes.trees.sites import patches

if TYPE_CHECKING:
    from citygen.themes.trees.species import Species, Tree

SIZES, STREET_SIZES = (0.7, 1.1), (0.5, 0.8)  # shares of a species' own height: in a wood, and alone or in a row
CRAMPING, OVERHANG = 12.0, 1.0  # metres within which a wall matters, and by which a crown may pass it
MIN_CRAMPED = 0.3  # a share of a species' own height
GROVE, MIXING = 150.0, 0.35  # metres across a patch of one species, and the share of its trees that are strays

TreeSalt = IntEnum("TreeSalt", ["SPECIES", "VARIANT", "SIZE", "TURN", "MIXED", "TREE_LINE"], start=0)


class TreeVariant(NamedTuple):
    """One variant of a species, with its parts in the materials of all the species."""

    name: str
    high: "Tree"
    low: "Tree"


class PlacedTrees(NamedTuple):
    """Trees with their place and size. Every array is (trees, ...)."""

    foot: Floats  # (trees, 3) east, north and up
    variant: Ints  # into TreeInstancer.grown
    height: Floats
    turn: Floats

    def within(self, box: Floats) -> Floats:
        """The feet in glTF's axes, from the middle of a cell."""
        (east, north), (x, y, z) = (box[:2] + box[2:]) / 2, self.foot.T
        return np.stack([x - east, z, north - y], axis=1)


@dataclass(frozen=True)
class TreeInstancer:
    """Grows a few variants of each species, and picks a variant, a height and a turn for each tree."""

    species: "list[Species]"
    choices: list[list[int]]  # into `species`
    growths: list[TreeGrowthKeys]
    variants: int
    seed: int

    def __cache_key__(self) -> object:
        """Without the species, which are the tiler's `resources`, and their numbers, which no cell shows."""
        return field_values(self) | {"species": None, "choices": None}

    @cached_property
    def grown(self) -> list[TreeVariant]:
        firsts = starts_of(np.array([len(one.materials) for one in self.species], np.int64)).tolist()

        def grow(species: "Species", first: int, variant: int, low: bool) -> "Tree":
            tree = species.grow(self.seed + variant, low=low)
            if not (tree.parts and tree.height > 0):
                raise InputError(
                    f'trees: nothing of "{species.name}" grows. Raise its counts, or give its trunk sides.'
                )
            return tree._replace(parts=[part._replace(material=part.material + first) for part in tree.parts])

        return [
            TreeVariant(f"{one.name}_{variant + 1}", grow(one, first, variant, False), grow(one, first, variant, True))
            for one, first in zip(self.species, firsts, strict=False)
            for variant in range(self.variants)
        ]

    def place(self, trees: pa.Table, feet: Floats, seeds: Hashes, room: Floats) -> PlacedTrees:
        """A tree that nothing gives a height is kept from growing through the nearest wall, `room` metres away."""
        choice, counts = trees["choice"].to_numpy(), np.array(list(map(len, self.choices)))
        is_alone = trees["is_surveyed"].to_numpy() | (uniform(seeds, TreeSalt.MIXED) < MIXING)
        draw = np.where(
            is_alone, uniform(seeds, TreeSalt.SPECIES), patches(feet[:, 0], feet[:, 1], GROVE, self.seed + 1)
        )
        species = np.concatenate(self.choices)[starts_of(counts)[choice] + (draw * counts[choice]).astype(np.int64)]
        variant = species * self.variants + (uniform(seeds, TreeSalt.VARIANT) * self.variants).astype(np.int64)

        natural, crown = np.array([[one.high.height, one.high.radius] for one in self.grown])[variant].T
        shares = np.where(trees["is_in_wood"].to_numpy(), *np.array([SIZES, STREET_SIZES])[..., None])
        shares = np.minimum(shares, np.maximum((room + OVERHANG) / crown, MIN_CRAMPED))
        ranges = np.array([one.height or [np.nan] * 2 for one in self.growths])[trees["growth"].to_numpy()].T
        low, high = np.where(np.isnan(ranges), shares * natural, ranges)
        tagged = trees["height"].to_numpy()
        height = np.where(np.isnan(tagged), low + (high - low) * uniform(seeds, TreeSalt.SIZE), tagged)
        return PlacedTrees(feet, variant, height, 2 * np.pi * uniform(seeds, TreeSalt.TURN))

    def instances(self, trees: PlacedTrees, box: Floats, *, low: bool = False) -> list[Instances]:
        """One batch for each variant that the trees have."""
        batches, origin = [], trees.within(box)
        cos, sin, none = np.cos(trees.turn), np.sin(trees.turn), 0 * trees.turn
        axes = np.array([[cos, none, -sin], [none, none + 1, none], [sin, none, cos]]).transpose(2, 0, 1)
        for number in np.unique(trees.variant).tolist():
            variant, own = self.grown[number], np.flatnonzero(trees.variant == number)
            parts, scale = (variant.low if low else variant.high).parts, trees.height[own, None] / variant.high.height
            batches.append(
                Instances(variant.name, parts, 0, False, own, origin[own], axes[own], scale.repeat(3, 1), None, 0)
            )
        return batches
