"""A loaded panel file: its grammar and settings, with a mesh for each part."""

from dataclasses import dataclass

from citygen.config.entries import MAX_FLOORS
from citygen.facades.model import Model
from citygen.facades.panels.fitting import PanelFitter
from citygen.facades.panels.schema import Panels, Thing


@dataclass(frozen=True)
class PanelDesign:
    """A panel file, with its meshes."""

    fitter: PanelFitter
    panels: list[Model]  # one for each of `settings.layouts`
    things: list[Model]  # one for each of `settings.things`
    bracket: Model  # holds an aimed thing away from the wall
    roof_edge: Model | None  # None without an overhang

    @property
    def settings(self) -> Panels:
        return self.fitter.settings

    @property
    def heights(self) -> list[object]:
        """The values that decide a building's height, for the cache keys of the cells next to it."""
        return [self.fitter.levels(MAX_FLOORS).tolist(), self.settings.attic, self.settings.floors]

    def is_aimed(self, thing: Thing) -> bool:
        return self.settings._is_aimed(thing)
