"""What is to be exported: the chosen tiles of a build, cut to an area."""

from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from citygen.dataset.manifest import Manifest, SidecarKind, Table, Tile, TileSidecar
from citygen.dataset.scene import Scene, read_scene
from citygen.dataset.tables import read_table
from citygen.digests import digest_code, digest_values
from citygen.export.reshaping import merged, reshaped

Kind = Literal["tile"] | SidecarKind


class Options(NamedTuple):
    compress: bool = False
    geoid: float | str | PathLike[str] | None = None
    tangents: bool = False
    lightmap_uvs: bool = False
    node_per_building: bool = False
    instancing: bool = True

    @property
    def merges(self) -> bool:
        """Whether instances become meshes."""
        return self.node_per_building or not self.instancing


class Piece(NamedTuple):
    """One tile."""

    tile: Tile
    table: Table
    companions: dict[SidecarKind, TileSidecar]
    features: list[int] | None = None  # those within the area, unless all are

    @property
    def name(self) -> str:
        return Path(self.tile.path).stem


@dataclass(frozen=True)
class Export:
    folder: Path
    manifest: Manifest
    out: Path  # a file or a folder, as the format has it
    options: Options
    pieces: list[Piece]
    warnings: list[str] = field(default_factory=list)

    def for_workers(self) -> "Export":
        """Without the lists of files, so that it is quick to send with each task."""
        kept = {key: value for key, value in vars(self.manifest).items() if not isinstance(value, list)}
        return Export(self.folder, Manifest(**kept), self.out, self.options, [])

    def scene(self, piece: Piece, kind: Kind = "tile") -> Scene:
        """With the options applied. Feature ids stay as they are in the build."""
        scene = read_scene(self.folder, piece.tile.path if kind == "tile" else piece.companions[kind].path)
        if piece.features is not None:
            scene = scene.only(np.isin(np.arange(piece.tile.features), piece.features))
        if kind == "tile":
            return reshaped(scene, self, piece)
        return merged(scene) if self.options.merges else scene  # the low detail of trees has instances

    def rows(self, piece: Piece, *, with_volumes: bool = False) -> pa.Table:
        """Those that were built, in feature order."""
        rows = read_table(self.folder / piece.table.path, with_volumes=with_volumes)
        if piece.features is None:
            return rows.filter(rows["feature"].is_valid())
        return rows.filter(pc.is_in(rows["feature"], pa.array(piece.features, pa.int32())))

    def ids(self, piece: Piece) -> list[str]:
        """By feature id. Those outside the area are empty."""
        rows, ids = self.rows(piece), np.full(piece.tile.features, "", object)
        ids[rows["feature"].to_numpy()] = rows["id"].to_numpy()
        return ids.tolist()

    def inputs(self, *pieces: Piece) -> str:
        """The digest of all that their scenes and rows depend on, but for the images in `textures/`."""
        files = [
            [one.tile.path, one.tile.digest, one.table.digest, *(file.digest for file in one.companions.values())]
            for one in pieces
        ]
        return digest_values(self._shared, files, [one.features for one in pieces])

    @cached_property
    def textures(self) -> dict[str, str]:
        """The digest of each image in `textures/`, by its `identity`."""
        return {file.path: file.digest for file in self.manifest.textures}

    @cached_property
    def _shared(self) -> str:
        return digest_values(
            digest_code(), self.options, self.manifest.crs, self.manifest.origin, self.manifest.attribution
        )
