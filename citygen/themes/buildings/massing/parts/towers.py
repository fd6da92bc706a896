"""Lowers an outline that is tagged with the height of its tower, as OpenStreetMap's Simple 3D Buildings asks."""

import numpy as np

from citygen.arrays import Bools, Ints
from citygen.geometry.footprints import Footprints
from citygen.themes.buildings.massing.attributes import AttributeResolver
from citygen.themes.buildings.massing.heights import HEIGHT_SOURCES, TALLEST_FLOOR, TaggedHeights
from citygen.themes.buildings.massing.parts.fitting import group_maximum, uncovered_outlines

LOWEST_TOWER = 25.0  # metres
SLENDERNESS = 1.5  # a tower is at least so many times as high as it is wide
SAME_TOP = 0.05  # the share of an outline's height by which its tallest part may differ from it
MIN_PODIUM = 0.1  # the share of an outline that a low part must take, to show the height of the rest
MAX_LONE_TOWER = 0.5  # the share that a tower may take where nothing shows the height of the rest
LONE_TOWER_FACTOR = 3  # such a tower is at least so many times as high as the guess for the rest


def lower_outlines(
    attributes: AttributeResolver,
    footprints: Footprints,
    tagged: TaggedHeights,
    guessed: Ints,
    rests: Bools,
    may_cover: Bools,
) -> TaggedHeights:
    """The heights, with each outline that has its tower's height brought down, and listed.

    For example, an outline of 300 m that holds a tower of 300 m and a podium of 8 m is built 8 m high. The height comes
    from a tower that `rests` on the outline, else the outline's floors, else its largest low part, else `guessed`.
    """
    root, top, storeys, areas = attributes.root, tagged.top, tagged.storeys, footprints.areas
    is_own = attributes.is_part & ~tagged.is_guessed & ~tagged.is_inherited
    tallest = group_maximum(np.where(is_own, top, np.nan), root)
    has_tower = may_cover & ~attributes.is_part & ~tagged.is_guessed & (np.abs(tallest - top) <= SAME_TOP * top)
    has_tower &= ~attributes.is_overridden("height") & ~attributes.is_overridden("floors") & ~tagged.is_measured
    if not has_tower.any():
        return tagged
    is_grounded, is_tall = is_own & (tagged.bottom <= tagged.bottom[root]), top > top[root] / 2
    tower_area = np.bincount(root, areas * ((is_grounded | rests) & is_tall), len(root))
    has_tower &= (tower_area > 0) & (top >= SLENDERNESS * np.sqrt(tower_area))

    underside = -group_maximum(
        np.where(rests & is_tall & ~(tagged.bottom > top[root] / 2), -tagged.bottom, np.nan), root
    )
    has_few_floors = top > TALLEST_FLOOR * storeys.top_of(tagged.floors)
    podium_area = np.where(is_grounded & ~is_tall & (areas >= MIN_PODIUM * areas[root]), areas, np.nan)
    podium = group_maximum(np.where(podium_area == group_maximum(podium_area, root), top, np.nan), root)
    guess = storeys.top_of(guessed)
    is_lone = (tower_area <= MAX_LONE_TOWER * areas) & (top >= LONE_TOWER_FACTOR * guess)
    evidence = [~np.isnan(underside), has_few_floors, ~np.isnan(podium), is_lone]
    lower = np.select(evidence, [underside, storeys.top_of(tagged.floors), podium, guess], np.nan)
    is_lowered = has_tower & (has_few_floors | (top >= LOWEST_TOWER)) & (lower > tagged.bottom)
    if is_lowered.any():  # an outline that its parts replace keeps its height, since nothing is built of it
        is_flat = np.zeros(len(root), bool)
        is_lowered &= (
            uncovered_outlines(footprints, root, tagged, may_cover & is_lowered[root], is_flat).polygon_counts > 0
        )
    attributes.note(is_lowered, "defaulted", "its height is that of its tower, so the rest of it is built lower")
    keeps_floors = has_few_floors & np.isnan(underside)
    source = np.where(keeps_floors, HEIGHT_SOURCES.index("floors"), HEIGHT_SOURCES.index("guess"))
    origins, reasons = attributes.origins, ["rule:it ends under its tower", "", "rule:that of its largest low part", ""]
    used = np.argmax(evidence, axis=0)
    origins.record_choice("height", is_lowered, reasons, used)
    origins.copy("height", is_lowered & keeps_floors, "floors")
    origins.copy("height", is_lowered & (used == len(evidence) - 1), "guess")
    origins.note("height", is_lowered, "the height that it is given is that of its tower")
    origins.record("floors", is_lowered & ~keeps_floors, "value:height")
    return tagged._replace(
        floors=np.where(is_lowered & ~keeps_floors, np.nan, tagged.floors),
        height=np.where(is_lowered, np.nan, tagged.height),
        top=np.where(is_lowered, lower, top),
        source=np.where(is_lowered, source, tagged.source),
    )
