"""The cache of drawn built-in textures, shared by all of a user's builds."""

import os
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from citygen.digests import digest_code, digest_values
from citygen.materials import builtin
from citygen.materials.builtin import Storeys

if TYPE_CHECKING:
    from citygen.materials.material import Image

DETAIL = "_roof_detail"
# Without chroma subsampling, which would smear mortar joints and bend normals.
JPEG: dict[str, Any] = {"quality": 90, "subsampling": 0, "optimize": True}


@dataclass(frozen=True)
class TextureJob:
    """All the maps of one built-in material, or a family's roof detail."""

    family: str
    postfix: str
    storeys: Storeys
    size: int
    cache: Path

    @cached_property
    def identity(self) -> str:
        return digest_values(self.family, self.postfix, self.storeys, self.size, JPEG, digest_code("materials/builtin"))

    def path(self, kind: str) -> Path:
        return self.cache / f"{self.family}-{self.identity}-{kind}{'.png' if kind == 'detail' else '.jpg'}"

    def pictures(self) -> dict:
        """The pixels of each kind of map."""
        if self.postfix == DETAIL:
            return {"detail": builtin.draw_roof_detail(self.family)}
        maps = builtin.draw(self.family, self.postfix, self.storeys, self.size)
        return {kind: pixels for kind, pixels in maps._asdict().items() if pixels is not None}

    def save(self) -> None:
        for kind, pixels in self.pictures().items():
            _save(pixels, self.path(kind))


def cached_image(name: str, identity: str, draw: Callable[[], Any]) -> "Image":
    """A .png or .jpg that is drawn only if the cache lacks it. `identity` changes whenever its pixels would."""
    from citygen.materials.material import Image

    path = cache_folder() / f"{digest_values(identity)}-{name}"
    if not path.exists():
        _save(draw(), path)
    return Image(name, path, digest_values(identity, name))


def _save(pixels: Any, path: Path) -> None:
    import PIL.Image

    partial = path.with_name(f"{uuid.uuid4().hex}{path.suffix}")  # another build may be drawing it too
    try:
        PIL.Image.fromarray(pixels).save(partial, **(JPEG if path.suffix == ".jpg" else {}))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def cache_folder() -> Path:
    """CITYGEN_CACHE or the user's cache folder; a temporary one if that cannot be written."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("CITYGEN_CACHE") or user_cache_path("citygen")).absolute() / "textures"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return Path(_temporary_cache().name)
    return folder if os.access(folder, os.W_OK) else Path(_temporary_cache().name)


@cache
def _temporary_cache() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="citygen-")
