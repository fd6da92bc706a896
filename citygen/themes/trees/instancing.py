"""Which tree goes in each place, and how large it is."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from citygen.arrays import Floats, Hashes, Ints, starts_of
from citygen.config.planting import Growth
from citygen.errors import InputError
from citygen.geometry.instances import Instances
from citygen.hashing import uniform
from citygen.themes.trees.sites import patches

if TYPE_CHECKING:
    from citygen.themes.trees.species import Species, Tree

SIZES, STREET_SIZES = (0.7, 1.1), (0.5, 0.8)  # shares of a species' own height: in a wood, and alone or in a row
CRAMPING, OVERHANG = 12.0, 1.0  # metres within which a wall matters, and by which a crown may pass it
LEAST_CRAMPED = 0.3  # a share of a species' own height
GROVE, MIXING = 150.0, 0.35  # metres across a patch of one species, and the share of its trees that are strays

Salt = IntEnum("Salt", ["SPECIES", "VARIANT", "SIZE", "TURN", "MIXED", "TREE_LINE"], start=0)


class Form(NamedTuple):
    """One variant of a species, with its parts in the materials of all the species."""

    name: str
    high: "Tree"
    low: "Tree"


class Stand(NamedTuple):
    """Every array is (trees, ...)."""

    foot: Floats  # (trees, 3) east, north and up
    form: Ints
    height: Floats
    turn: Floats

    def within(self, box: Floats) -> Floats:
        """The feet in glTF's axes, from the middle of a cell."""
        (east, north), (x, y, z) = (box[:2] + box[2:]) / 2, self.foot.T
        return np.stack([x - east, z, north - y], axis=1)


@dataclass(frozen=True)
class TreeInstancer:
    species: "list[Species]"
    choices: list[list[int]]  # into `species`
    growths: list[Growth]
    variants: int
    seed: int

    @cached_property
    def forms(self) -> list[Form]:
        firsts = starts_of(np.array([len(one.materials) for one in self.species], np.int64)).tolist()

        def grown(species: "Species", first: int, variant: int, low: bool) -> "Tree":
            tree = species.grow(self.seed + variant, low=low)
            if not (tree.parts and tree.height > 0):
                raise InputError(
                    f'trees: nothing of "{species.name}" grows. Raise its counts, or give its trunk sides.'
                )
            return tree._replace(parts=[part._replace(material=part.material + first) for part in tree.parts])

        return [
            Form(f"{one.name}_{variant + 1}", grown(one, first, variant, False), grown(one, first, variant, True))
            for one, first in zip(self.species, firsts, strict=False)
            for variant in range(self.variants)
        ]

    def stand(self, trees: pa.Table, feet: Floats, seeds: Hashes, room: Floats) -> Stand:
        """A tree that nothing gives a height is kept from growing through the nearest wall, `room` metres away."""
        choice, counts = trees["choice"].to_numpy(), np.array(list(map(len, self.choices)))
        is_alone = trees["is_surveyed"].to_numpy() | (uniform(seeds, Salt.MIXED) < MIXING)
        draw = np.where(is_alone, uniform(seeds, Salt.SPECIES), patches(feet[:, 0], feet[:, 1], GROVE, self.seed + 1))
        species = np.concatenate(self.choices)[starts_of(counts)[choice] + (draw * counts[choice]).astype(np.int64)]
        form = species * self.variants + (uniform(seeds, Salt.VARIANT) * self.variants).astype(np.int64)

        natural, crown = np.array([[one.high.height, one.high.radius] for one in self.forms])[form].T
        shares = np.where(trees["is_in_wood"].to_numpy(), *np.array([SIZES, STREET_SIZES])[..., None])
        shares = np.minimum(shares, np.maximum((room + OVERHANG) / crown, LEAST_CRAMPED))
        ranges = np.array([one.height or [np.nan] * 2 for one in self.growths])[trees["growth"].to_numpy()].T
        low, high = np.where(np.isnan(ranges), shares * natural, ranges)
        tagged = trees["height"].to_numpy()
        height = np.where(np.isnan(tagged), low + (high - low) * uniform(seeds, Salt.SIZE), tagged)
        return Stand(feet, form, height, 2 * np.pi * uniform(seeds, Salt.TURN))

    def copies(self, stand: Stand, box: Floats, *, low: bool = False) -> list[Instances]:
        """One set for each form that is there."""
        copies, origin = [], stand.within(box)
        cos, sin, none = np.cos(stand.turn), np.sin(stand.turn), 0 * stand.turn
        axes = np.array([[cos, none, -sin], [none, none + 1, none], [sin, none, cos]]).transpose(2, 0, 1)
        for number in np.unique(stand.form).tolist():
            form, own = self.forms[number], np.flatnonzero(stand.form == number)
            parts, scale = (form.low if low else form.high).parts, stand.height[own, None] / form.high.height
            copies.append(
                Instances(form.name, parts, 0, False, own, origin[own], axes[own], scale.repeat(3, 1), None, 0)
            )
        return copies
