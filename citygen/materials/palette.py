"""All the materials that one object may wear."""

from dataclasses import dataclass, field
from functools import cached_property

from citygen.materials.material import POSTFIXES, Family, Material, Role

ROOF = POSTFIXES[Role.ROOF]


@dataclass(frozen=True)
class Palette:
    """A material's index is its family's * len(Role) + its role. Roofs that have no family here follow."""

    families: list[Family]
    roofs: list[Material] = field(default_factory=list)
    pale: dict[str, str] = field(default_factory=dict)  # the base that a coloured wall or roof wears instead
    albedo: dict[str, float] = field(default_factory=dict)  # of the pale bases that are not taken to be white
    extras: list[Material] = field(default_factory=list)  # that rulesets and meshes wear

    @cached_property
    def materials(self) -> list[Material]:
        return [*(material for family in self.families for material in family), *self.roofs, *self.extras]

    @cached_property
    def bases(self) -> list[str]:
        return [family[0].name for family in self.families]

    @cached_property
    def roof_indices(self) -> dict[str, int]:
        """By base."""
        first = len(self.families) * len(Role)
        own = {base: number * len(Role) + Role.ROOF for number, base in enumerate(self.bases)}
        return own | {roof.name.removesuffix(ROOF): first + number for number, roof in enumerate(self.roofs)}

    def names_of(self, materials: list[int]) -> list[str]:
        """The bases of these materials' families. What is worn without its walls goes by its own name."""
        in_families = set(materials) & set(range(len(self.families) * len(Role)))
        walls = {index // len(Role) for index in in_families - set(self.roof_indices.values())}
        apart = (self.materials[index].name for index in materials if index // len(Role) not in walls)
        return sorted({*(self.bases[family] for family in walls), *apart})

    def named(self, names: set[str]) -> list[Material]:
        """The materials that `names_of` stands for."""
        worn = {material.name for family in self.families if family[0].name in names for material in family}
        return [material for material in self.materials if material.name in worn | names]
