"""What stands in the way in each tile, named as an engine expects."""

from dataclasses import dataclass

from citygen.massing.places import Places
from citygen.pipeline.features import Features
from citygen.pipeline.recipe import Recipe
from citygen.storage.instances import Contents
from citygen.storage.scene import Scene


@dataclass(frozen=True)
class Colliders:
    """Of one batch of cells."""

    features: Features
    places: Places
    recipe: Recipe

    def scene(self, tile: int, contents: Contents, translation: list[float]) -> Scene:
        raise NotImplementedError
