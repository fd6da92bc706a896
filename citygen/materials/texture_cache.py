"""The cache of procedural textures, shared by all of a user's builds."""

import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from citygen.digests import digest_values
from citygen.materials.material import Image
from citygen.materials.texture_job import TextureJob, save_image

__all__ = ["TextureJob", "cache_folder", "cached_image"]


def cached_image(name: str, identity: str, draw: Callable[[], Any]) -> Image:
    """The .png or .jpg `name`, rendered by `draw` only if the cache lacks it.

    `identity` must change whenever the pixels would.
    """
    path = cache_folder() / f"{digest_values(identity)}-{name}"
    if not path.exists():
        save_image(draw(), path)
    return Image(name, path, digest_values(identity, name))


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
