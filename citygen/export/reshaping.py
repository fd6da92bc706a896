"""The options that change a tile's meshes."""

from typing import TYPE_CHECKING

from citygen.storage.scene import Scene

if TYPE_CHECKING:
    from citygen.export.request import Export, Piece


def reshaped(scene: Scene, export: "Export", piece: "Piece") -> Scene:
    return scene
