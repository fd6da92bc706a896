"""Loads or draws the materials and leaf meshes that a species' components use."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from citygen.digests import digest_file, digest_values
from citygen.facades.mesh_files import files_of_mesh, load_model
from citygen.geometry.instances import MeshPart
from citygen.materials.material import Material
from citygen.materials.texture_cache import cache_folder
from citygen.themes.trees.species import materials
from citygen.themes.trees.species.leaves import card
from citygen.themes.trees.species.loading import SpeciesDefinition
from citygen.themes.trees.species.low_detail import is_frond
from citygen.themes.trees.species.schema import AnyComponent, Leaves


@dataclass
class SpeciesAssets:
    """A species' materials and leaf meshes. The dicts are by component, and hold indices into `materials`."""

    prefix: str  # of the materials' names
    is_built_in: bool
    materials: list[Material] = field(default_factory=list)
    barks: dict[str, tuple[int, float]] = field(default_factory=dict)  # with the metres that the image covers
    leaves: dict[str, list[MeshPart]] = field(default_factory=dict)  # the mesh of one leaf
    clumps: dict[str, int] = field(default_factory=dict)  # the material of the low-detail cards
    files: list[Path] = field(default_factory=list)
    indices: dict[str, int] = field(default_factory=dict)  # by the digest of a material's settings and images

    def add(self, tree: SpeciesDefinition, name: str, settings: AnyComponent) -> None:
        """Loads what the component `name` needs."""
        if isinstance(settings, Leaves):
            mesh = settings.mesh
            leaf = self._mesh(tree, name, mesh) if mesh else [card(settings, self._material_of(tree, name))]
            self.leaves[name] = leaf
            if not is_frond(settings):
                main = self.materials[max(leaf, key=lambda part: len(part.triangles)).material]
                self.clumps[name] = self._index(materials.clump_material(main, not mesh))
        elif settings.sides:
            self.barks[name] = self._material_of(tree, name), tree.materials[str(settings.material)].width

    def _index(self, material: Material) -> int:
        """The material's index in `materials`, to which it is added if it is new."""
        if material not in self.materials:
            self.materials.append(material)
        return self.materials.index(material)

    def _material_of(self, tree: SpeciesDefinition, component: str) -> int:
        """The index of the material that a component names. Equal settings give one material.

        A user's material has its digest in its name, so that equal names in a build mean equal materials.
        """
        settings = tree.components[component]
        name, on_leaves = str(settings.material), isinstance(settings, Leaves)
        given = tree.materials[name]
        digest = digest_values(materials.digest_material(given), on_leaves)
        if digest not in self.indices:
            full_name = f"{self.prefix}_{materials.file_safe(name)}" + ("" if self.is_built_in else f"_{digest[:8]}")
            material = materials.make_material(full_name, given, tree.places["materials", name], on_leaves)
            self.indices[digest] = self._index(material)
            self.files += materials.files_of(given).values()
        return self.indices[digest]

    def _mesh(self, tree: SpeciesDefinition, component: str, path: Path) -> list[MeshPart]:
        """A leaf from a mesh file, in the component's material or else in the file's own."""
        files = files_of_mesh(path)
        self.files += files
        contents = digest_values([digest_file(file) for file in files if file.is_file()])
        model = load_model(path, contents, (1, 1), cache_folder(), tree.where(component, "mesh"))
        parts = []
        for piece in model.submeshes:
            if tree.components[component].material:
                number = self._material_of(tree, component)
            else:
                own = piece.material
                own = own if isinstance(own, Material) else Material(f"{own}_mesh_{contents[:8]}")
                cutout = materials.CLUMP_CUTOUT if "albedo" in own.maps else None
                number = self._index(replace(own, cutout=cutout, double_sided=True))
            parts.append(MeshPart(number, piece.positions, piece.normals, piece.uvs, piece.colors, piece.triangles))
        return parts
