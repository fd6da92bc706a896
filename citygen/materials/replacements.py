"""Users' files that replace or adjust single materials by name, as those of the ground."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from citygen.config.models import Config
from citygen.errors import suggest
from citygen.materials.library import open_folders
from citygen.materials.material import Material

LIKENESS = 0.8  # from which a file's name is taken for a misspelling, as difflib measures it


class SizedMaterial(NamedTuple):
    """A material with the size of its images on the ground."""

    material: Material
    size: tuple[float, float]  # metres of one repeat along u and v
    is_replaced: bool  # it has the user's own colours


class Replacements:
    """The files in a config's `material_dirs`."""

    def __init__(self, config: Config) -> None:
        self._folders = open_folders(config)

    def apply(self, material: Material, width: float) -> SizedMaterial:
        """A built-in material of `width` metres after the user's files.

        An albedo or a colour replaces it, with all its maps. Other files change only what they give.
        An albedo that is not square keeps its proportions.
        """
        if not self._folders:
            return SizedMaterial(material, (width, width), False)
        own = self._folders.define(material.name)
        width = own.settings.get("width") or width
        if not own.has_base_color:
            settings = {
                key: own.settings[key] for key in ("roughness", "metallic") if own.settings.get(key) is not None
            }
            settings = ({"roughness": 1.0} if "roughness" in own.maps else {}) | settings
            return SizedMaterial(
                replace(material, maps=material.maps | own.images(), **settings), (width, width), False
            )
        if "roughness" not in own.maps:
            own = replace(own, settings={"roughness": material.roughness} | own.settings)
        return SizedMaterial(own.resolve(own), (width, width / own.aspect), True)

    def files(self, names: Sequence[str]) -> Iterator[Path]:
        """The files of the materials with these names."""
        for name in names if self._folders else ():
            assert self._folders
            yield from filter(None, [self._folders.settings_file(name)])
            yield from self._folders.define(name).maps.values()

    def warnings(self, names: Sequence[str]) -> list[str]:
        """A message for each file that is not used, but whose name is nearly one of these."""
        from difflib import get_close_matches

        if not self._folders:
            return []
        used = set(self.files(names))
        unused = ((path, name) for path, name in self._folders.named() if path not in used and name not in names)
        return [
            f'{path}: no surface is called "{name}", so the file is not used.{suggest(name, names)}'
            for path, name in unused
            if get_close_matches(name, names, 1, LIKENESS)
        ]
