"""What workers are asked to build, and what they report."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from citygen.config.shaping import Override
from citygen.dataset.manifest import POSTFIXES, File, SidecarKind, Table, Tile, TileSidecar
from citygen.pipeline.differences import Edit
from citygen.pipeline.recipe import Recipe
from citygen.themes.buildings.massing.places import NO_OVERLAYS, OverlayFeatures

if TYPE_CHECKING:
    from citygen.pipeline.scenery.recipe import Scenery


@dataclass(frozen=True)
class Order:
    """One cell that the source calls for."""

    key: int
    object: str
    stem: str
    inputs: str
    members: str = ""
    features: int = 0
    points: int = 0  # which stand for the work that it takes
    repeated_ids: list[int] = field(default_factory=list)
    overrides: dict[str, Override] = field(default_factory=dict)
    box: list[float] | None = None  # how far its features reach, if they look for neighbours
    around: list[int] = field(default_factory=list)  # the keys of the other cells within that reach
    landmarks: OverlayFeatures = NO_OVERLAYS

    @property
    def table_path(self) -> str:
        return f"tables/{self.stem}.arrow"

    @property
    def tile_path(self) -> str:
        return f"tiles/{self.stem}.glb"

    def companion_path(self, kind: SidecarKind) -> str:
        return f"tiles/{self.stem}{POSTFIXES[kind]}.glb"

    @property
    def paths(self) -> list[str]:
        """Of all the files that it may have."""
        return [self.tile_path, self.table_path, *map(self.companion_path, POSTFIXES)]


@dataclass(frozen=True)
class Outcome:
    """A cell's files, and the run that staged those that differ from the folder's."""

    table: Table
    tile: Tile | None
    companions: list[TileSidecar] = field(default_factory=list)
    run: str = ""
    edits: list[Edit] = field(default_factory=list)

    @property
    def files(self) -> list[File]:
        return [self.tile, *self.companions, self.table] if self.tile else [self.table]

    @property
    def receipt(self) -> dict[str, Any]:
        companions = list(map(vars, self.companions))
        return {"table": vars(self.table), "tile": self.tile and vars(self.tile), "companions": companions}


@dataclass(frozen=True)
class Job:
    recipe: "Recipe | Scenery"
    orders: list[Order]  # in key order
    near: list[Order]  # the cells that they reach
    others: dict[int, Recipe]  # of those cells' objects, by number
    spills: list[Path]
    standing: dict[str, str]  # the digest of each of their files that need not be written again
    run: Path | None  # where to stage; None for a dry run
    compare_with: Path | None  # the folder, if edits are wanted


def in_groups(orders: list[Order], points: int) -> Iterator[list[Order]]:
    """Consecutive orders that together have about this many points."""
    group: list[Order] = []
    total = 0
    for order in orders:
        if group and total + order.points > points:
            yield group
            group, total = [], 0
        group.append(order)
        total += order.points
    if group:
        yield group
