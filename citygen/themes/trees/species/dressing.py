"""Which material or mesh each component wears."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from citygen.digests import digest_file, digest_values
from citygen.facades.mesh_files import files_of_mesh, load_model
from citygen.geometry.instances import Part
from citygen.materials.drawings import cache_folder
from citygen.materials.material import Material
from citygen.themes.trees.species import looks
from citygen.themes.trees.species.leaves import card
from citygen.themes.trees.species.loading import Definition
from citygen.themes.trees.species.low import is_frond
from citygen.themes.trees.species.schema import AnyComponent, Leaves


@dataclass
class Dress:
    """Materials are indices, by the name of the component."""

    prefix: str
    is_built_in: bool
    materials: list[Material] = field(default_factory=list)
    barks: dict[str, tuple[int, float]] = field(default_factory=dict)  # with the metres that the image covers
    leaves: dict[str, list[Part]] = field(default_factory=dict)  # one leaf
    clumps: dict[str, int] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    numbers: dict[str, int] = field(default_factory=dict)  # by the digest of a material's look

    def add(self, tree: Definition, name: str, keys: AnyComponent) -> None:
        if isinstance(keys, Leaves):
            self.leaves[name] = self._mesh(tree, name, keys.mesh) if keys.mesh else [card(keys, self._own(tree, name))]
            if not is_frond(keys):
                main = max(self.leaves[name], key=lambda part: len(part.triangles))
                self.clumps[name] = self._number(looks.clump_material(self.materials[main.material], not keys.mesh))
        elif keys.sides:
            self.barks[name] = self._own(tree, name), tree.materials[str(keys.material)].width

    def _number(self, material: Material) -> int:
        if material not in self.materials:
            self.materials.append(material)
        return self.materials.index(material)

    def _own(self, tree: Definition, component: str) -> int:
        """Equal looks are one material. A user's has its digest in its name, so equal names mean equal materials."""
        keys = tree.components[component]
        name, on_leaves = str(keys.material), isinstance(keys, Leaves)
        look = tree.materials[name]
        digest = digest_values(looks.describe(look), on_leaves)
        if digest not in self.numbers:
            full_name = f"{self.prefix}_{looks.file_safe(name)}" + ("" if self.is_built_in else f"_{digest[:8]}")
            material = looks.make_material(full_name, look, tree.places["materials", name], on_leaves)
            self.numbers[digest] = self._number(material)
            self.files += looks.files_of(look).values()
        return self.numbers[digest]

    def _mesh(self, tree: Definition, component: str, path: Path) -> list[Part]:
        files = files_of_mesh(path)
        self.files += files
        contents = digest_values([digest_file(file) for file in files if file.is_file()])
        model = load_model(path, contents, (1, 1), cache_folder(), tree.where(component, "mesh"))
        parts = []
        for piece in model.pieces:
            if tree.components[component].material:
                number = self._own(tree, component)
            else:
                own = piece.material
                own = own if isinstance(own, Material) else Material(f"{own}_mesh_{contents[:8]}")
                cutout = looks.CLUMP_CUTOUT if "albedo" in own.maps else None
                number = self._number(replace(own, cutout=cutout, double_sided=True))
            parts.append(Part(number, piece.positions, piece.normals, piece.uvs, piece.colors, piece.triangles))
        return parts
