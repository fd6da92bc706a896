"""Rendering one built-in material into the texture cache."""

import uuid
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from citygen.digests import digest_code, digest_values
from citygen.materials.builtin import StoreyHeights

DETAIL = "_roof_detail"
# Without chroma subsampling, which would smear mortar joints and bend normals.
JPEG: dict[str, Any] = {"quality": 90, "subsampling": 0, "optimize": True}


class ImageJob:
    """Built-in images that are drawn together, once a build is found to need one. It is hashable."""

    jpeg: ClassVar[dict[str, Any]] = JPEG

    def path(self, kind: str) -> Path:
        """Where the cache keeps one kind of map."""
        raise NotImplementedError

    def render(self) -> dict:
        """The pixels of each kind of map."""
        raise NotImplementedError

    def save(self) -> None:
        for kind, pixels in self.render().items():
            save_image(pixels, self.path(kind), self.jpeg)


@dataclass(frozen=True)
class TextureJob(ImageJob):
    """What to render: all the maps of one built-in material, or a family's roof detail map."""

    family: str
    postfix: str
    storeys: StoreyHeights
    size: int
    cache: Path

    @cached_property
    def identity(self) -> str:
        """A digest of all that the pixels depend on, including the drawing code."""
        return digest_values(self.family, self.postfix, self.storeys, self.size, JPEG, digest_code("materials/builtin"))

    def path(self, kind: str) -> Path:
        return self.cache / f"{self.family}-{self.identity}-{kind}{'.png' if kind == 'detail' else '.jpg'}"

    def render(self) -> dict:
        from citygen.materials.builtin import textures

        if self.postfix == DETAIL:
            return {"detail": textures.draw_roof_detail(self.family)}
        maps = textures.draw(self.family, self.postfix, self.storeys, self.size)
        return {kind: pixels for kind, pixels in maps._asdict().items() if pixels is not None}


def save_image(pixels: Any, path: Path, jpeg: dict[str, Any] = JPEG) -> None:
    """Write an image atomically, in the format of the path's suffix."""
    import PIL.Image

    partial = path.with_name(f"{uuid.uuid4().hex}{path.suffix}")  # another build may be drawing it too
    try:
        PIL.Image.fromarray(pixels).save(partial, **(jpeg if path.suffix == ".jpg" else {}))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
