"""The files that are about the whole city, each staged only if what it is made from has changed."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from citygen.dataset.files import write_file
from citygen.dataset.folder import Folder
from citygen.dataset.manifest import File, Manifest
from citygen.digests import digest_file
from citygen.pipeline.problem_map import PROBLEM_MAP, has_problems, problem_map

if TYPE_CHECKING:
    from citygen.themes.terrain.surface import TerrainSurface

HEIGHTS = "terrain.tif"


@dataclass(frozen=True)
class WholeCity:
    city: Manifest
    previous: Manifest
    standing: dict[str, str]
    run: Path

    def problems(self, folder: Folder, moves: dict[str, str], intact: set[str]) -> list[File]:
        """`moves` gives the run that holds each new table."""
        listed = [one for one in self.city.tables if has_problems(one) and (one.path in moves or one.path in intact)]
        before = [table.digest for table in self.previous.tables if has_problems(table)]
        if not listed:
            return []
        if before == [table.digest for table in listed] and PROBLEM_MAP in self.standing:
            return self._kept(PROBLEM_MAP)
        homes = (folder.private / moves[table.path] if table.path in moves else folder.path for table in listed)
        files = ((table, home / table.path) for table, home in zip(listed, homes, strict=True))
        write_file(self.run / PROBLEM_MAP, problem_map(files, self.city.crs))
        return [self._staged("", PROBLEM_MAP)]

    def heights(self, relief: "TerrainSurface | None") -> list[File]:
        """The GeoTIFF of a generated heightfield. `relief` is None unless the terrain is being built."""
        is_same = self.city.objects.get("terrain") == self.previous.objects.get("terrain")
        if is_same and (HEIGHTS in self.standing or not relief):
            return self._kept(HEIGHTS)
        if not relief or relief.is_volume or not relief.settings._is_generated:
            return []
        write_file(self.run / HEIGHTS, [relief.geotiff(self.city.crs)])
        return [self._staged("terrain", HEIGHTS)]

    def _kept(self, path: str) -> list[File]:
        return [file for file in self.previous.reports if file.path == path]

    def _staged(self, owner: str, path: str) -> File:
        return File(owner, path, (self.run / path).stat().st_size, digest_file(self.run / path))
