"""One tree as a GLB that holds its images."""

from citygen.geometry.copies import Copies
from citygen.landscape.trees.species import Species
from citygen.landscape.trees.vectors import composite
from citygen.storage.glb import Wardrobe
from citygen.storage.instances import Contents, primitive_of
from citygen.storage.scene import Scene


def tree_scene(species: Species, seed: int, low: bool) -> Scene:
    """One mesh, and a node for each component of instanced leaves."""
    grown = [species.grow(seed, low=True).parts] if low else list(species.grow_apart(seed).values())
    copies = [one for one in grown if isinstance(one, Copies)]
    parts = composite([part for one in grown if not isinstance(one, Copies) for part in one])
    contents = Contents(species.name, list(map(primitive_of, parts)), copies, instancing=True)
    return Scene(species.name, [0, 0, 0], contents.nodes(), species.materials)


def tree_glb(scene: Scene) -> bytes:
    return b"".join(scene.to_glb(Wardrobe([], "", {}, "")))
