"""The images that a build needs: drawn if they are built in, and put where cells and tiles can reach them."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from citygen.dataset.files import write_file
from citygen.dataset.manifest import Table, Texture
from citygen.digests import digest_bytes
from citygen.materials.drawings import TextureJob
from citygen.materials.material import Image
from citygen.materials.pictures import read_pixels
from citygen.parallel.workers import Progress, Workers
from citygen.pipeline.recipe import Recipe

if TYPE_CHECKING:
    from citygen.pipeline.scenery.recipe import Scenery


@dataclass(frozen=True)
class Textures:
    recipes: "Mapping[str, Recipe | Scenery]"
    workers: Workers  # on this machine, where the cache is
    progress: Progress

    def recipe_with_files(self, name: str, scratch: Path) -> "Recipe | Scenery":
        """With copies of the images that cells read, where every worker can reach them."""
        recipe = self.recipes[name]
        self._draw(recipe.images_in_tiles)
        files = {image.name: scratch / f"{image.identity}-{image.name}" for image in recipe.images_in_tiles}
        for image in recipe.images_in_tiles:
            shutil.copyfile(_checked(image), files[image.name])
        return replace(recipe, files=files)

    def stage(self, tables: Iterable[Table], standing: dict[str, str], run: Path | None) -> list[Texture]:
        """The textures that these cells wear. Those that the folder lacks are written to `run`."""
        worn: dict[str, set[str]] = {}
        for table in tables:
            worn.setdefault(table.object, set()).update(table.bases)
        images = [(name, image) for name in worn for image in self.recipes[name].images_in_folder(worn[name])]
        self._draw(image for _, image in images)
        files = []
        for name, image in images:
            data = image.path.read_bytes()
            file = Texture(name, f"textures/{name}/{image.name}", len(data), digest_bytes(data), image.identity)
            files.append(file)
            if standing.get(file.path) != file.digest:
                _checked(image)
                if run:
                    (run / file.path).parent.mkdir(parents=True, exist_ok=True)
                    write_file(run / file.path, [data])
        return files

    def _draw(self, images: Iterable[Image]) -> None:
        missing = list({image.drawing: None for image in images if image.drawing and not image.path.exists()})
        for done, _ in enumerate(self.workers.map(TextureJob.save, missing), 1):
            self.progress("Drawing textures", done, len(missing))


def _checked(image: Image) -> Path:
    """A user's image must decode to its end before it goes into a city."""
    if not image.drawing:
        read_pixels(image.path)
    return image.path
