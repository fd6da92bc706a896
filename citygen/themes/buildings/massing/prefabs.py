"""Buildings of panels, whose floors are as high as their panels."""

import numpy as np

from citygen.arrays import Bools, Ints
from citygen.facades.catalogue import Catalogue
from citygen.themes.buildings.massing.heights import Storeys, TaggedHeights


def with_panels(
    storeys: Storeys, stated: TaggedHeights, ruleset: Ints, catalogue: Catalogue
) -> tuple[Storeys, TaggedHeights, Bools]:
    """Also which buildings have panels. A tagged height stays, and the attic takes what whole floors leave of it."""
    has_panels = np.zeros(len(ruleset), bool)
    for number, design in catalogue.designs.items():
        if not (own := ruleset == number).any():
            continue
        fitter, settings = design.fitter, design.settings
        has_panels |= own
        has_height = ~np.isnan(stated.height)
        room = np.maximum(1, fitter.floors_in(np.where(has_height, stated.height, 0)))
        floors = np.where(stated.is_guessed, settings.floors, storeys.floors_in(stated.stature))
        floors = np.where(
            has_height, np.fmin(room, stated.floors), np.where(np.isnan(stated.floors), floors, stated.floors)
        )
        levels = fitter.levels(int(floors.max()))
        stature = np.maximum(
            levels[floors.astype(np.int64)] + settings.attic, stated.bottom + fitter.floor_height(None)
        )
        storeys = Storeys(
            np.where(own, levels[1], storeys.lower), np.where(own, fitter.floor_height(None), storeys.upper)
        )
        stature = np.where(own & ~has_height, stature, stated.stature)
        stated = stated._replace(
            floors=np.where(own & ~(stated.is_guessed & (stated.bottom > 0)), floors, stated.floors), stature=stature
        )
    return storeys, stated, has_panels
