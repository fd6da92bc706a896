"""How much of a building's height its roof may take: all of a part that is a roof, and none over low floors."""

import numpy as np

from citygen.arrays import Bools
from citygen.sources.values import are_selected, read_heights
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.heights import LOWEST_FLOOR, LOWEST_SURVEYED, SLAB, TaggedHeights

LOWEST_GUESSED_ROOF = 1.0  # metres that a guessed roof or a parapet takes from a tagged height


def fit_roof_parts(
    attributes: AttributeResolver, tagged: TaggedHeights, is_canopy: Bools
) -> tuple[TaggedHeights, Bools]:
    """The heights, with each part that is a roof filling the space from its underside to its top, and those parts.

    With no underside tagged, it starts its roof's height below its top. With neither, it stays a canopy on posts.
    """
    settings, roof = attributes.settings, attributes.settings.roof
    if not is_canopy.any():
        return tagged, is_canopy
    is_roof = is_canopy & (attributes.is_part | are_selected(settings.part_tag, attributes.tags, len(attributes)))
    rise = read_heights(attributes.text(None, roof.height_tag), settings.height_unit).values
    starts_at_eaves = is_roof & attributes.is_part & (tagged.bottom == 0) & (tagged.height > rise)
    bottom = np.where(starts_at_eaves, tagged.height - rise, tagged.bottom)
    is_roof &= bottom > 0
    has_pitch = attributes.text(None, roof.angle_tag).is_valid().to_numpy(zero_copy_only=False)
    has_pitch |= ~np.isnan(np.fmax(rise, tagged.rise))
    origins, fills = attributes.origins, "rule:a part that is a roof fills the space from its underside to its top"
    origins.record("min_height", starts_at_eaves, "rule:a part that is a roof starts at its eaves")
    origins.record("height", is_roof & tagged.is_guessed, "rule:a part that is a roof lies on its underside")
    origins.record("floors", is_roof & tagged.is_guessed, "value:height")
    origins.record("rise", is_roof & ~has_pitch, fills)
    return tagged._replace(
        bottom=bottom,
        top=np.where(is_roof & tagged.is_guessed, bottom + SLAB, tagged.top),
        rise=np.where(is_roof & ~has_pitch, tagged.height - bottom, tagged.rise),
    ), is_roof


def are_too_low(attributes: AttributeResolver, tagged: TaggedHeights) -> Bools:
    """Whether each building's tagged floors leave no room in its height for a guessed roof or a parapet."""
    lowest_eave = np.minimum(
        LOWEST_SURVEYED * tagged.floors, tagged.storeys.top_of(1 + LOWEST_FLOOR * (tagged.floors - 1))
    )
    is_low = (tagged.floors > 1) & tagged.has_room & (tagged.height - LOWEST_GUESSED_ROOF < lowest_eave)
    has_rise = attributes.text(None, attributes.settings.roof.height_tag).is_valid().to_numpy(zero_copy_only=False)
    return is_low & ~has_rise & np.isnan(tagged.rise)
