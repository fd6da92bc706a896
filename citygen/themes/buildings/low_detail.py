"""Each tile's low detail."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from citygen.baking.atlas import NoRoomError
from citygen.baking.low_detail import PlainVolumes, bake
from citygen.baking.thumbnails import thumbnail_of
from citygen.config.objects import LowDetail
from citygen.dataset.contents import TileContents
from citygen.dataset.manifest import POSTFIXES
from citygen.dataset.nodes import primitives_of
from citygen.dataset.scene import Scene
from citygen.errors import InputError
from citygen.geometry.mesh import Mesh
from citygen.themes.buildings.tiler_base import BuildingTilerBase


@dataclass(frozen=True)
class LowDetailBaker:
    """Bakes the low detail of one batch of cells, a tile at a time."""

    meshes: tuple[list[Mesh], ...]  # as `PlainVolumes` groups them
    tiler: BuildingTilerBase
    settings: LowDetail

    @cached_property
    def _plain(self) -> dict[int, PlainVolumes]:
        tiles = defaultdict[int, PlainVolumes](lambda: PlainVolumes([], [], []))
        for group, meshes in enumerate(self.meshes):
            for tile, primitive in (found for mesh in meshes for found in primitives_of(mesh)):
                tiles[tile][group].append(primitive)
        return tiles

    def scene(self, tile: int, contents: TileContents, translation: list[float]) -> Scene:
        name, materials, plain = contents.name + POSTFIXES["lod"], self.tiler.palette.materials, self._plain[tile]
        if not (plain.walls or plain.roofs):
            return Scene(name, translation, [], [])
        try:
            node, material = bake(
                name,
                plain,
                contents,
                lambda index: thumbnail_of(materials[index], self.tiler.image_files),
                self.settings,
            )
        except NoRoomError as error:
            raise InputError(
                f"tiles/{name}.glb: its {error.args[0]:,} faces do not fit its images. "
                f'Give "{self.tiler.name}" a larger lod.size, or a shorter split_length.'
            ) from None
        return Scene(name, translation, [node], [material])
