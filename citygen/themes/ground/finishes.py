"""What the ground can be made of."""

from enum import IntEnum, auto


class Finish(IntEnum):
    """An index into the ground's materials. Its name, in lower case, is the material's.

    The first six are the terrain's own, in the order of `CoverKind`.
    """

    TERRAIN_SAND = 0
    TERRAIN_GRASS = auto()
    TERRAIN_ROCK = auto()
    TERRAIN_ICE = auto()
    TERRAIN_PAVING = auto()
    TERRAIN_WATER = auto()
    TERRAIN_BANK = auto()
    ROAD_ASPHALT = auto()
    ROAD_CONCRETE = auto()
    ROAD_SETTS = auto()
    ROAD_PAVING = auto()
    ROAD_GRAVEL = auto()
    ROAD_EARTH = auto()
    PATH_ASPHALT = auto()
    PATH_CONCRETE = auto()
    PATH_SETTS = auto()
    PATH_PAVING = auto()
    PATH_GRAVEL = auto()
    PATH_EARTH = auto()
    PATH_WOOD = auto()
    PATH_KERB = auto()
    PATH_STEPS = auto()
    RAIL_BALLAST = auto()
    WATER_LAKE = auto()
    WATER_RIVER = auto()
    WATER_SEA = auto()
    WATER_POOL = auto()
    COVER_LAWN = auto()
    COVER_MEADOW = auto()
    COVER_GARDEN = auto()
    COVER_WOOD = auto()
    COVER_SCRUB = auto()
    COVER_FIELD = auto()
    COVER_VINEYARD = auto()
    COVER_SAND = auto()
    COVER_ROCK = auto()
    COVER_CEMETERY = auto()
    COVER_ASPHALT = auto()
    COVER_CONCRETE = auto()
    COVER_PAVING = auto()
    COVER_GRAVEL = auto()
    COVER_EARTH = auto()
    COVER_TURF = auto()
    COVER_COURT = auto()
    MARKING_PAINT = auto()
    TRACK_RAIL = auto()
    TRACK_SLEEPERS = auto()
    WALL_STONE = auto()
    WALL_CONCRETE = auto()
    BRIDGE_CONCRETE = auto()
    BRIDGE_STEEL = auto()
    TUNNEL_ROAD = auto()
    TUNNEL_PATH = auto()
    TUNNEL_BED = auto()
    TUNNEL_LINING = auto()

    @property
    def material(self) -> str:
        return self.name.lower()
