"""Fits the heights of panel buildings to their panels."""

import numpy as np

from citygen.arrays import Bools, Ints
from citygen.facades.catalogue import Catalogue
from citygen.themes.buildings.massing.heights import Storeys, TaggedHeights


def with_panels(tagged: TaggedHeights, ruleset: Ints, catalogue: Catalogue) -> tuple[TaggedHeights, Bools]:
    """The heights, with panel buildings' floors as high as their panels, and which buildings those are.

    A tagged height stays, and the attic takes what whole floors leave of it.
    """
    has_panels = np.zeros(len(ruleset), bool)
    for number, design in catalogue.designs.items():
        if not (own := ruleset == number).any():
            continue
        fitter, settings, storeys = design.fitter, design.settings, tagged.storeys
        has_panels |= own
        has_height, floor_height = ~np.isnan(tagged.height), fitter.floor_height(None)
        fitting = np.maximum(1, fitter.floors_in(np.where(has_height, tagged.height, 0)))
        floors = np.where(tagged.is_guessed & np.isnan(tagged.floors), settings.floors, tagged.floor_counts)
        floors = np.where(has_height, np.fmin(fitting, tagged.floors), floors)
        levels = fitter.levels(int(floors.max()))
        top = np.maximum(levels[floors.astype(np.int64)] + settings.attic, tagged.bottom + floor_height)
        storeys = Storeys(np.where(own, levels[1], storeys.lower), np.where(own, floor_height, storeys.upper))
        floors = np.where(own & ~(tagged.is_guessed & (tagged.bottom > 0)), floors, tagged.floors)
        tagged = tagged._replace(storeys=storeys, floors=floors, top=np.where(own & ~has_height, top, tagged.top))
    return tagged, has_panels
