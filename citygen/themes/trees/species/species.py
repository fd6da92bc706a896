"""A species, and the trees that grow from it."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from citygen.digests import digest_code, digest_file, digest_values
from citygen.errors import InputError
from citygen.geometry.instances import Instances, Part
from citygen.materials.material import Material
from citygen.themes.trees.species.dressing import Dress
from citygen.themes.trees.species.leaves import Foliage, scatter
from citygen.themes.trees.species.loading import BUILT_IN, Definition, Reader, find, growing_order
from citygen.themes.trees.species.looks import file_safe
from citygen.themes.trees.species.low import LOW_TRIANGLES, WOOD_TRIANGLES, low_leaves, low_wood
from citygen.themes.trees.species.schema import AnyComponent, Branches, Leaves, Trunk
from citygen.themes.trees.species.stems import Dice, Stems, grow_branches, grow_trunks, joined
from citygen.themes.trees.species.tubes import tubes
from citygen.themes.trees.species.vectors import composite

MOST_TRIANGLES = 1_000_000  # growing that many takes about 550 MB
BREAST_HEIGHT = 1.3  # metres, where foresters measure a trunk


class Tree(NamedTuple):
    """With its foot at the origin. The sizes are those of the full form, in metres."""

    parts: list[Part]  # one for each material
    height: float
    radius: float  # of the crown, from the foot
    trunk_radius: float


class Growth(NamedTuple):
    """By component."""

    stems: dict[str, Stems]
    foliage: dict[str, Foliage]


@dataclass(frozen=True)
class Species:
    name: str
    digest: str  # of all that shapes or colours it
    files: list[Path]
    components: dict[str, AnyComponent]  # those that show, each after its parents
    dress: Dress

    @property
    def materials(self) -> list[Material]:
        return self.dress.materials

    @property
    def _feet(self) -> list[str]:
        return [name for name, keys in self.components.items() if not keys.parent]

    def grow(self, seed: int, *, low: bool = False) -> Tree:
        growth = self._growth(seed)
        parts = composite([part for parts in self._parts(growth).values() for part in parts])
        x, y, z = np.concatenate([np.zeros((1, 3)), *(part.positions for part in parts)]).T
        trunks = [growth.stems[name] for name in self._feet]
        girth = max(np.interp(BREAST_HEIGHT, np.append(0, np.cumsum(one.steps)), one.radii[0]) for one in trunks)
        parts = composite(self._low(growth)) if low else parts
        return Tree(parts, float(y.max()), float(np.hypot(x, z).max()), float(girth))

    def grow_apart(self, seed: int) -> dict[str, list[Part] | Instances]:
        """Each component by itself, with instanced leaves as copies."""
        growth = self._growth(seed)
        return self._parts(growth) | {name: one.copies for name, one in growth.foliage.items() if one.keys.instanced}

    def _growth(self, seed: int) -> Growth:
        growth = Growth({}, {})
        for name, keys in self.components.items():
            dice = Dice((str(seed), name, str(keys.seed)))
            parents = {parent: growth.stems[parent] for parent in keys.parent if parent in growth.stems}
            if isinstance(keys, Leaves):
                if foliage := scatter(name, keys, self.dress.leaves[name], parents, dice):
                    growth.foliage[name] = foliage
            elif isinstance(keys, Branches):
                growth.stems[name] = joined([grow_branches(keys, parents[one], dice.on(one)) for one in parents])
            else:
                trunks = [grow_trunks(keys, parents[one], dice.on(one)) for one in parents]
                growth.stems[name] = joined(trunks or [grow_trunks(keys, None, dice)])
        return growth

    def _bark(self, name: str, stems: Stems, sides: int | None = None) -> Part:
        keys = self.components[name]
        assert not isinstance(keys, Leaves)
        return tubes(stems, keys, *self.dress.barks[name], sides or keys.sides)

    def _parts(self, growth: Growth) -> dict[str, list[Part]]:
        wood = {name: [self._bark(name, growth.stems[name])] for name in self.dress.barks}
        return wood | {name: foliage.merged() for name, foliage in growth.foliage.items()}

    def _low(self, growth: Growth) -> list[Part]:
        wood = {name: growth.stems[name] for name in self.dress.barks}
        parts = low_wood(wood, self._feet, self._bark, WOOD_TRIANGLES if growth.foliage else LOW_TRIANGLES)
        room = LOW_TRIANGLES - sum(len(part.triangles) for part in parts)
        return parts + low_leaves(growth.foliage, self.dress.clumps, room)


def load_species(name_or_path: str, where: str) -> Species:
    """A built-in species or a YAML file. `where` starts the message if there is no such."""
    path, reader = find(name_or_path, where), Reader()
    tree = reader.read(path, where)
    components = growing_order(tree, str(path))
    dress = Dress(file_safe(path.stem), path.parent == BUILT_IN)
    for name, keys in components.items():
        dress.add(tree, name, keys)
    _check_size(tree, components, dress)
    files = list(dict.fromkeys([*reader.files, *dress.files]))
    contents = [digest_file(file) for file in files if file.is_file()]
    return Species(
        path.stem, digest_values(path.stem, contents, digest_code("themes/trees/species")), files, components, dress
    )


def _check_size(tree: Definition, components: dict[str, AnyComponent], dress: Dress) -> None:
    """With every count at its greatest. Wood that is not drawn counts as one-sided."""
    counts: dict[str, int] = {}
    total = 0
    for name, keys in components.items():
        parents = sum(counts.get(parent, 0) for parent in set(keys.parent)) if keys.parent else 1
        counts[name] = parents * (1 if isinstance(keys, Trunk) else keys.count[1])
        if isinstance(keys, Leaves):
            total += counts[name] * sum(len(part.triangles) for part in dress.leaves[name])
        else:
            total += counts[name] * 2 * keys.segments * max(keys.sides, 1)
        if total > MOST_TRIANGLES:
            raise InputError(
                f"{tree.where(name, 'count')}: up to {counts[name]:,} of these bring the tree to {total:,} triangles, "
                f"and the most is {MOST_TRIANGLES:,}. Lower this count or a parent's."
            )
