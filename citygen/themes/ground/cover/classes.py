"""What each class of land cover is made of, and which of two overlapping areas wins."""

from enum import Enum, auto
from typing import NamedTuple

from citygen.themes.ground.finishes import Finish
from citygen.themes.ground.layout import NATURAL, WHITE


class Use(Enum):
    """How an area is laid out."""

    DISTRICT = auto()  # says little about the ground: it lies under all else, and is paved where densely built
    GROUNDS = auto()  # of a school or a firm: like a district, but it competes with other areas by size
    PLAIN = auto()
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


CLAY, TARTAN = (0.95, 0.3, 0.14), (0.72, 0.17, 0.12)
MARSH, HEATH, MUD = (0.62, 0.74, 0.7), (1.0, 0.8, 0.85), (0.6, 0.62, 0.62)

# For each key, its values and their class. Where an area has several of these keys, the first decides.
_GROUPS: dict[str, dict[str, CoverClass]] = {
    "aeroway": {
        "runway stopway": CoverClass(Finish.COVER_ASPHALT, Use.RUNWAY),
        "taxiway taxilane": CoverClass(Finish.COVER_ASPHALT, Use.TAXIWAY),
        "apron": CoverClass(Finish.COVER_CONCRETE),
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
        "sports_centre recreation_ground": CoverClass(Finish.COVER_LAWN, Use.GROUNDS),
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
        "fuel bus_station": CoverClass(Finish.COVER_CONCRETE),
        "marketplace": CoverClass(Finish.COVER_PAVING),
        "grave_yard": CoverClass(Finish.COVER_CEMETERY),
        "school kindergarten college university hospital": CoverClass(Finish.COVER_LAWN, Use.GROUNDS),
    },
    "landuse": {
        "grass village_green": CoverClass(Finish.COVER_LAWN, Use.PLANTED),
        "recreation_ground education religious": CoverClass(Finish.COVER_LAWN, Use.GROUNDS),
        "flowerbed greenery": CoverClass(Finish.COVER_GARDEN, Use.PLANTED),
        "allotments plant_nursery": CoverClass(Finish.COVER_GARDEN),
        "forest": CoverClass(Finish.COVER_WOOD, Use.PLANTED),
        "meadow greenfield": CoverClass(Finish.COVER_MEADOW, Use.CROP),
        "orchard": CoverClass(Finish.COVER_MEADOW, Use.CROP),
        "farmland farm greenhouse_horticulture": CoverClass(Finish.COVER_FIELD, Use.CROP),
        "vineyard": CoverClass(Finish.COVER_VINEYARD, Use.CROP),
        "cemetery": CoverClass(Finish.COVER_CEMETERY),
        "construction brownfield landfill": CoverClass(Finish.COVER_EARTH),
        "quarry": CoverClass(Finish.COVER_ROCK),
        "farmyard": CoverClass(NATURAL, Use.GROUNDS),
        "garages depot port": CoverClass(Finish.COVER_CONCRETE),
        "railway": CoverClass(Finish.COVER_GRAVEL, Use.DISTRICT, (0.72, 0.69, 0.65)),
        "industrial": CoverClass(NATURAL, Use.DISTRICT),
        "commercial retail": CoverClass(NATURAL, Use.DISTRICT),
        "residential": CoverClass(Finish.COVER_LAWN, Use.DISTRICT),
    },
}
CLASSES = {
    key: {value: cover for values, cover in groups.items() for value in values.split()}
    for key, groups in _GROUPS.items()
}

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
    "building",
]
