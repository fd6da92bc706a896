"""Terrain as a theme. It also gives the ground its shape, on which the other themes then stand."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from citygen.config.terrain import COVERS
from citygen.dataset.kinds import TERRAIN
from citygen.errors import InputError
from citygen.materials.replacements import Replacements
from citygen.themes.base import Theme

if TYPE_CHECKING:
    from citygen.sources.elevation import HeightSource
    from citygen.themes.planning import PlanContext, ThemePlan

MATERIALS = [f"terrain_{cover}" for cover in COVERS]
NOWHERE = "EPSG:4326", 3.0, 45.15  # where generated land lies if nothing places it: the middle of a UTM zone


class TerrainTheme(Theme):
    kind, traits, requires, modules = "terrain", TERRAIN, ("buildings",), ("citygen.themes.terrain.plan",)
    placing_advice = "Set `area`, or give the terrain a `preset`"

    def sources(self) -> Iterator[tuple[Any, str]]:
        yield from ()

    def files(self) -> Iterator[Path]:
        return Replacements(self.config).files(MATERIALS)

    def load_warnings(self) -> list[str]:
        return [] if self.config._has_ground else Replacements(self.config).warnings(MATERIALS)

    def default_place(self) -> tuple[str, float, float] | None:
        if self.settings._is_generated and self.config.crs and not self.config.origin:
            where = self.config._document.where("crs")
            raise InputError(f"{where}: generated land needs an `origin` in this CRS. Add one.")
        return NOWHERE if self.settings._is_generated else None

    def shape_ground(self, context: "PlanContext") -> "HeightSource | None":
        """The meshed surface, unless that is a plane."""
        from citygen.themes.terrain.plan import surface_of

        return surface_of(context) if context.ground or self.settings._is_generated else None

    def plan(self, context: "PlanContext", upstream: Mapping[str, Any]) -> "ThemePlan":
        from citygen.themes.terrain.plan import plan_terrain

        return plan_terrain(context, upstream.get("buildings"))
