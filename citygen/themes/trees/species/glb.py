"""One tree as a GLB that holds its images."""

from citygen.dataset.contents import TileContents, primitive_of
from citygen.dataset.glb import MaterialSet
from citygen.dataset.scene import Scene
from citygen.geometry.instances import Instances
from citygen.themes.trees.species.species import Species
from citygen.themes.trees.species.vectors import join_by_material


def tree_scene(species: Species, seed: int, low: bool) -> Scene:
    """One mesh, and a node for each component of instanced leaves."""
    grown = [species.grow(seed, low=True).parts] if low else list(species.grow_components(seed).values())
    instances = [one for one in grown if isinstance(one, Instances)]
    parts = join_by_material([part for one in grown if not isinstance(one, Instances) for part in one])
    contents = TileContents(species.name, list(map(primitive_of, parts)), instances, instancing=True)
    return Scene(species.name, [0, 0, 0], contents.nodes(), species.materials)


def tree_glb(scene: Scene) -> bytes:
    return b"".join(scene.to_glb(MaterialSet([], "", {}, "")))
