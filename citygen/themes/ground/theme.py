"""The ground as a theme. Its object is called `terrain`, since its tiles take the place of the terrain's."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from citygen.config.ground import GROUND_KEYS, GROUND_OBJECT
from citygen.config.models import Config
from citygen.dataset.kinds import GROUND
from citygen.materials.replacements import Replacements
from citygen.themes.base import Theme
from citygen.themes.ground.finishes import Finish

if TYPE_CHECKING:
    from citygen.sources.elevation import HeightSource
    from citygen.themes.ground.reading.query import GroundQuery
    from citygen.themes.planning import PlanContext, ThemePlan
MATERIALS = [finish.material for finish in Finish]


class GroundTheme(Theme):
    kind, traits, requires, modules = "ground", GROUND, ("buildings", "terrain"), ("citygen.themes.ground.plan",)

    def __init__(self, config: Config, source: Any) -> None:
        super().__init__(config, source)
        self.where = config._document.where("terrain")

    @property
    def objects(self) -> dict[str, bool]:
        return {GROUND_OBJECT: True} if self.config._has_ground else {}

    def sources(self) -> Iterator[tuple[Any, str]]:
        for key in GROUND_KEYS:
            where = self.config._document.where(key)
            yield from ((one.path or self.source, where) for one in getattr(self.config, key) or [])

    def files(self) -> Iterator[Path]:
        return Replacements(self.config).files(MATERIALS)

    def load_warnings(self) -> list[str]:
        return Replacements(self.config).warnings(MATERIALS)

    @property
    def queries(self) -> "list[GroundQuery]":
        return [self._query]

    def shape_ground(self, context: "PlanContext") -> "HeightSource | None":
        """The terrain, cut and filled to meet the streets. On flat ground, buildings stay at 0."""
        from citygen.themes.ground.grading.surface import GradedSurface
        from citygen.themes.ground.water.harbours import with_low_quays
        from citygen.themes.terrain.plan import surface_of

        if not context.ground:
            return None
        return GradedSurface.of(context, self._query, with_low_quays(context, self._query.name, surface_of(context)))

    def plan(self, context: "PlanContext", upstream: Mapping[str, Any]) -> "ThemePlan":
        from citygen.themes.ground.plan import plan_ground

        return plan_ground(context, self._query, upstream.get("buildings"), upstream["terrain"])

    @cached_property
    def _query(self) -> "GroundQuery":
        from citygen.themes.ground.reading.query import GroundQuery

        return GroundQuery.of(self.config, GROUND_OBJECT, self.where)
