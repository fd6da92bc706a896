"""What each class of land cover is made of, and which of two overlapping areas wins."""

from enum import IntEnum, auto
from typing import NamedTuple

from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import WHITE


class Use(IntEnum):
    """How an area is laid out."""

    DISTRICT = auto()  # it says little about the ground, so it lies under other areas and under paved courtyards
    SCHOOL = auto()  # a paved yard if small, and otherwise a district
    PLAIN = auto()
    YARD = auto()  # vehicles drive onto it, so it is level with the carriageway
    PLANTED = auto()  # it also shows inside a square
    CROP = auto()  # its tone differs from its neighbour's
    PARKING = auto()
    BAY = auto()
    PITCH = auto()
    TRACK = auto()
    RUNWAY = auto()
    TAXIWAY = auto()
    HELIPAD = auto()


class CoverClass(NamedTuple):
    finish: int
    use: Use = Use.PLAIN
    tint: tuple[float, float, float] = WHITE


CLAY, TARTAN, HARD_COURT = (0.85, 0.3, 0.15), (0.62, 0.17, 0.12), (0.17, 0.33, 0.3)
MARSH, HEATH, MUD = (0.62, 0.74, 0.7), (1.0, 0.8, 0.85), (0.6, 0.62, 0.62)

# For each key, its values and their class. Where an area has several of these keys, the first decides.
_GROUPS: dict[str, dict[str, CoverClass]] = {
    "aeroway": {
        "runway stopway": CoverClass(Finish.COVER_ASPHALT, Use.RUNWAY),
        "taxiway taxilane": CoverClass(Finish.COVER_ASPHALT, Use.TAXIWAY),
        "apron": CoverClass(Finish.COVER_CONCRETE, Use.YARD),
        "helipad": CoverClass(Finish.COVER_CONCRETE, Use.HELIPAD),
        "aerodrome": CoverClass(Finish.COVER_MEADOW, Use.DISTRICT),
    },
    "golf": {
        "bunker": CoverClass(Finish.COVER_SAND),
        "green tee fairway": CoverClass(Finish.COVER_TURF),
    },
    "leisure": {
        "pitch": CoverClass(Finish.COVER_TURF, Use.PITCH),
        "track": CoverClass(Finish.COVER_COURT, Use.TRACK, TARTAN),
        "park common dog_park golf_course miniature_golf": CoverClass(Finish.COVER_LAWN, Use.PLANTED),
        "garden": CoverClass(Finish.COVER_GARDEN, Use.PLANTED),
        "playground": CoverClass(Finish.COVER_SAND, Use.PLANTED, (0.85, 0.8, 0.75)),
        "recreation_ground": CoverClass(Finish.COVER_LAWN),
        "sports_centre": CoverClass(Finish.COVER_LAWN, Use.DISTRICT),
        "marina": CoverClass(Finish.COVER_PAVING, Use.DISTRICT),
        "stadium": CoverClass(Finish.COVER_CONCRETE),
    },
    "natural": {
        "wood": CoverClass(Finish.COVER_WOOD, Use.PLANTED),
        "scrub shrubbery": CoverClass(Finish.COVER_SCRUB, Use.PLANTED),
        "heath": CoverClass(Finish.COVER_SCRUB, tint=HEATH),
        "grassland fell": CoverClass(Finish.COVER_MEADOW),
        "wetland": CoverClass(Finish.COVER_MEADOW, tint=MARSH),
        "mud": CoverClass(Finish.COVER_EARTH, tint=MUD),
        "sand beach dune": CoverClass(Finish.COVER_SAND),
        "bare_rock rock": CoverClass(Finish.COVER_ROCK),
        "scree shingle": CoverClass(Finish.COVER_GRAVEL),
        "glacier": CoverClass(Finish.TERRAIN_ICE),
    },
    "amenity": {
        "parking motorcycle_parking": CoverClass(Finish.COVER_ASPHALT, Use.PARKING),
        "parking_space": CoverClass(Finish.COVER_ASPHALT, Use.BAY),
        "fuel bus_station": CoverClass(Finish.COVER_CONCRETE, Use.YARD),
        "marketplace": CoverClass(Finish.COVER_PAVING),
        "grave_yard": CoverClass(Finish.COVER_CEMETERY),
        "school kindergarten college university hospital": CoverClass(Finish.COVER_LAWN, Use.SCHOOL),
    },
    "landuse": {
        "grass village_green": CoverClass(Finish.COVER_LAWN, Use.PLANTED),
        "recreation_ground": CoverClass(Finish.COVER_LAWN),
        "education religious": CoverClass(Finish.COVER_LAWN, Use.SCHOOL),
        "flowerbed greenery": CoverClass(Finish.COVER_GARDEN, Use.PLANTED),
        "allotments plant_nursery": CoverClass(Finish.COVER_GARDEN),
        "forest": CoverClass(Finish.COVER_WOOD, Use.PLANTED),
        "meadow greenfield orchard": CoverClass(Finish.COVER_MEADOW, Use.CROP),
        "farmland farm greenhouse_horticulture": CoverClass(Finish.COVER_FIELD, Use.CROP),
        "vineyard": CoverClass(Finish.COVER_VINEYARD, Use.CROP),
        "cemetery": CoverClass(Finish.COVER_CEMETERY),
        "construction brownfield landfill": CoverClass(Finish.COVER_EARTH),
        "quarry": CoverClass(Finish.COVER_ROCK),
        "farmyard": CoverClass(Finish.COVER_GRAVEL, Use.DISTRICT, (0.9, 0.84, 0.74)),
        "garages depot port": CoverClass(Finish.COVER_CONCRETE),
        "railway": CoverClass(Finish.COVER_GRAVEL, Use.DISTRICT, (0.72, 0.69, 0.65)),
        "industrial": CoverClass(Finish.COVER_CONCRETE, Use.DISTRICT),
        "commercial retail harbour": CoverClass(Finish.COVER_PAVING, Use.DISTRICT),
        "residential": CoverClass(Finish.COVER_LAWN, Use.DISTRICT),
    },
}

# What a `surface` tag makes of a car park, a pitch or any other area that is not planted.
_SURFACES = {
    "asphalt paved chipseal": CoverClass(Finish.COVER_ASPHALT),
    "concrete concrete:plates concrete:lanes": CoverClass(Finish.COVER_CONCRETE),
    "paving_stones sett cobblestone unhewn_cobblestone bricks grass_paver": CoverClass(Finish.COVER_PAVING),
    "gravel fine_gravel compacted pebblestone unpaved": CoverClass(Finish.COVER_GRAVEL),
    "dirt earth ground woodchips": CoverClass(Finish.COVER_EARTH),
    "sand": CoverClass(Finish.COVER_SAND),
    "grass": CoverClass(Finish.COVER_LAWN),
    "artificial_turf": CoverClass(Finish.COVER_TURF),
    "clay": CoverClass(Finish.COVER_COURT, tint=CLAY),
    "tartan rubber": CoverClass(Finish.COVER_COURT, tint=TARTAN),
    "acrylic": CoverClass(Finish.COVER_COURT, tint=HARD_COURT),
}
# What a pitch is made of when it has no `surface`.
_SPORTS = {
    "tennis padel pickleball": CoverClass(Finish.COVER_COURT, tint=HARD_COURT),
    "basketball multi handball netball volleyball": CoverClass(Finish.COVER_ASPHALT),
    "skateboard table_tennis chess ice_hockey ice_skating roller_skating": CoverClass(Finish.COVER_CONCRETE),
    "beachvolleyball equestrian horse_racing": CoverClass(Finish.COVER_SAND),
    "boules petanque fitness": CoverClass(Finish.COVER_GRAVEL),
    "motocross bmx": CoverClass(Finish.COVER_EARTH),
    "karting motor cycling": CoverClass(Finish.COVER_ASPHALT),
    "athletics running": CoverClass(Finish.COVER_COURT, tint=TARTAN),
}


def _by_word(groups: dict[str, CoverClass]) -> dict[str, CoverClass]:
    """The table with an entry for each word of its keys."""
    return {word: value for words, value in groups.items() for word in words.split()}


CLASSES = {key: _by_word(groups) for key, groups in _GROUPS.items()}
SURFACES, SPORTS = _by_word(_SURFACES), _by_word(_SPORTS)

SELECTORS = [f"{key}={'|'.join(values)}" for key, values in CLASSES.items()]
TAGS = [
    *CLASSES,
    "surface",
    "sport",
    "parking",
    "orientation",
    "width",
    "ref",
    "layer",
    "location",
    "indoor",
    "tunnel",
    "building",
]
